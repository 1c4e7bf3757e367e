package rangebeam

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/rangefuse/rangefuse/internal/shard"
)

func init() {
	register.DoFn2x0[[]byte, func(int)](&numberFn{})
	register.DoFn4x1[context.Context, int, func(*[]byte) bool, func([]byte), error](&summariseFn{})
	register.DoFn4x1[[]byte, func(*[]byte) bool, func(*[]byte) bool, func([]byte), error](&foldFn{})
	register.Iter1[[]byte]()
	register.Emitter1[[]byte]()
	register.Emitter1[int]()
}

// A job adds the transforms of one query to a Beam pipeline.
type job struct {
	worker
	scope beam.Scope
	once  beam.PCollection // of one element, for the steps that gather
	each  beam.PCollection // of the shards' numbers
}

// newJob checks all that can be checked, and adds nothing yet.
func newJob(ctx context.Context, s beam.Scope, r *recipe, in source, params any, positions bool) (*job, error) {
	p, encoded, err := r.prepare(params, positions)
	if err != nil {
		return nil, err
	}
	if ctx == nil || !s.IsValid() {
		return nil, r.blame(errors.New("the context is nil, or the scope is of no pipeline"))
	}
	m, err := in.list(ctx)
	if err != nil {
		return nil, r.blame(err)
	}
	return &job{worker: worker{Spec: spec{r.name, encoded, positions, m, shapeOf(p)}, recipe: r}, scope: s}, nil
}

// rounds adds all but the last, and returns the carries that they find.
func (j *job) rounds() beam.SideInput {
	j.scope = j.scope.Scope("rangebeam." + j.Spec.Name)
	j.once = beam.Impulse(j.scope)
	if !j.each.IsValid() {
		j.each = beam.Reshuffle(j.scope, beam.ParDo(j.scope, &numberFn{j.shards()}, j.once))
	}
	carries := beam.SideInput{Input: j.once}
	for round := 1; round < j.Spec.Shape.Rounds; round++ {
		s := j.scope.Scope(fmt.Sprint("round ", round))
		summaries := beam.ParDo(s, &summariseFn{j.worker, round}, j.each, carries)
		carries.Input = beam.ParDo(s, &foldFn{j.worker, round}, j.once, carries, beam.SideInput{Input: summaries})
	}
	return carries
}

// numberFn emits the number of each shard.
type numberFn struct{ Shards int }

func (fn *numberFn) ProcessElement(_ []byte, emit func(int)) {
	for index := range fn.Shards {
		emit(index)
	}
}

// summariseFn reports a shard's summary in a round.
type summariseFn struct {
	worker
	Round int
}

func (fn *summariseFn) ProcessElement(ctx context.Context, index int, carries func(*[]byte) bool, emit func([]byte)) error {
	return fn.onShard(ctx, index, carries, func(in shard.Input, carries shard.Carries) error {
		summary, err := fn.program.Summarise(ctx, in, fn.Round, index, carries)
		if err != nil {
			return err
		}
		return send(emit, report{Summary: &summary})
	})
}

// foldFn folds a round's summaries into the carries so far.
type foldFn struct {
	worker
	Round int
}

func (fn *foldFn) ProcessElement(_ []byte, earlier, reports func(*[]byte) bool, emit func([]byte)) error {
	carries, err := readCarries(earlier)
	if err != nil {
		return err
	}
	all, err := gather(reports)
	if err != nil {
		return err
	}
	if carries, err = fn.program.Fold(fn.Round, fn.shards(), all.summaries, carries); err != nil {
		return fn.recipe.blame(err)
	}
	return send(emit, carries)
}
