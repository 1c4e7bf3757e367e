package rangebeam

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/rangefuse/rangefuse/internal/shard"
)

func init() {
	register.DoFn5x1[context.Context, int, func(*[]byte) bool, func([]byte), func(int, []byte), error](&runFn{})
	beam.RegisterType(reflect.TypeFor[mergeFn]())
	beam.RegisterType(reflect.TypeFor[bucket]())
	register.DoFn4x1[context.Context, []byte, func(*[]byte) bool, func(beam.T), error](&resultFn{})
	register.Emitter2[int, []byte]()
	register.Emitter1[beam.T]()
}

func (j *job) reduce() (beam.PCollection, error) {
	if err := carried(j.recipe.out); err != nil {
		return beam.PCollection{}, j.recipe.blame(err)
	}
	reports := j.run()
	return beam.ParDo(j.scope, &resultFn{j.worker}, j.once, reports, j.output()), nil
}

// output says that beam.T is the recipe's result or element.
func (j *job) output() beam.TypeDefinition {
	return beam.TypeDefinition{Var: beam.TType, T: j.recipe.out}
}

// run adds the rounds of a query whose results are found on one worker, and returns what that needs.
func (j *job) run() beam.SideInput {
	carries := j.rounds()
	reports, pieces := beam.ParDo2(j.scope, &runFn{j.worker}, j.each, carries)
	if j.Spec.Shape.Shuffles {
		merged := beam.DropKey(j.scope, beam.CombinePerKey(j.scope, &mergeFn{j.worker}, pieces))
		reports = beam.Flatten(j.scope, reports, merged)
	}
	return beam.SideInput{Input: reports}
}

// runFn runs the last round on a shard, and shares out its tables of keys by bucket.
type runFn struct{ worker }

func (fn *runFn) ProcessElement(ctx context.Context, index int, carries func(*[]byte) bool, emit func([]byte), share func(int, []byte)) error {
	return fn.onShard(ctx, index, carries, func(in shard.Input, carries shard.Carries) error {
		summary, pieces, err := fn.program.Run(ctx, in, index, carries)
		if err != nil {
			return err
		}
		for _, piece := range pieces {
			if err := send(func(packed []byte) { share(piece.Bucket, packed) }, piece); err != nil {
				return err
			}
		}
		return send(emit, report{Summary: &summary})
	})
}

// mergeFn combines the pieces of a bucket. Beam combines in any order, and an
// operator need not commute, so pieces stay apart until all are there.
type mergeFn struct{ worker }

type bucket struct{ Pieces [][]byte }

func (*mergeFn) AddInput(b bucket, piece []byte) bucket { return bucket{append(b.Pieces, piece)} }

func (*mergeFn) MergeAccumulators(a, b bucket) bucket { return bucket{append(a.Pieces, b.Pieces...)} }

func (fn *mergeFn) ExtractOutput(ctx context.Context, b bucket) (out []byte, err error) {
	pieces := make([]shard.Piece, len(b.Pieces))
	for i, packed := range b.Pieces {
		if err := unpack(packed, &pieces[i]); err != nil {
			return nil, err
		}
	}
	merged, err := fn.program.Merge(ctx, pieces)
	if err != nil {
		return nil, fn.recipe.blame(err)
	}
	err = send(func(packed []byte) { out = packed }, report{Merged: &merged})
	return out, err
}

// resultFn emits the query's result.
type resultFn struct{ worker }

func (fn *resultFn) ProcessElement(ctx context.Context, _ []byte, reports func(*[]byte) bool, emit func(beam.T)) error {
	results, _, err := fn.finish(ctx, reports)
	if err != nil {
		return fn.recipe.blame(err)
	}
	result, err := fn.program.finish(results)
	if err == nil {
		emit(result)
	}
	return fn.recipe.blame(err)
}
