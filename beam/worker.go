package rangebeam

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/shard"
)

// A spec is all that travels to a worker, but for carries and summaries.
type spec struct {
	Name, Params string
	Positions    bool
	Input        manifest
	Shape        shape
}

// A shape is what the graph of Beam transforms assumes of a plan.
type shape struct {
	Rounds           int
	Shuffles, Spread bool
}

func shapeOf(p program) shape { return shape{p.Rounds(), p.Shuffles(), p.Spread()} }

// A worker is what every DoFn has: a spec, and the plan that it makes of it.
type worker struct {
	Spec spec

	recipe  *recipe
	program program
	carries *shard.Carries // once they are read
}

// target is this machine's GPU, or else its CPU.
var target = sync.OnceValue(func() exec.Target {
	dev, err := gpu.Open()
	if err == nil {
		return dev
	}
	if !errors.Is(err, gpu.ErrNoDevice) {
		log.Warnf(context.Background(), "rangebeam: using the CPU: %v", err)
	}
	return cpu.Device{}
})

// Setup builds and plans the query.
func (w *worker) Setup() (err error) {
	if w.recipe = recipes[w.Spec.Name]; w.recipe == nil {
		return fmt.Errorf("rangebeam: %s: it isn't registered in the worker's program", w.Spec.Name)
	}
	if w.program, err = w.recipe.plan(w.Spec.Params, w.Spec.Positions, target()); err == nil && shapeOf(w.program) != w.Spec.Shape {
		err = fmt.Errorf("a worker plans it as %+v, but the launcher as %+v: build the same query on both, for the same architecture",
			shapeOf(w.program), w.Spec.Shape)
	}
	return w.recipe.blame(err)
}

// onShard calls do with the input, as it is read for one shard, and with the carries in a side input.
func (w *worker) onShard(ctx context.Context, index int, side func(*[]byte) bool, do func(shard.Input, shard.Carries) error) error {
	if w.carries == nil {
		carries, err := readCarries(side)
		if err != nil {
			return w.recipe.blame(err)
		}
		w.carries = &carries
	}
	m := &w.Spec.Input
	r := &reader{ctx: ctx, files: m.Files, start: index * m.ShardLen * m.Size}
	defer r.close()
	return w.recipe.blame(do(m.input(r), *w.carries))
}

func (w *worker) shards() int { return w.Spec.Input.input(nil).Shards() }

func readCarries(side func(*[]byte) bool) (carries shard.Carries, err error) {
	var packed []byte
	if side(&packed) && len(packed) > 0 { // before the first round it is an impulse
		err = unpack(packed, &carries)
	}
	return carries, err
}

// A report is what a step tells the one that gathers its round.
type report struct {
	Summary *shard.Summary
	Draft   draft        // of the summary's shard, if it wrote one
	Merged  *shard.Piece // instead
}

// gathered are the reports of a round.
type gathered struct {
	summaries []shard.Summary
	drafts    []draft
	merged    []shard.Piece
}

func gather(side func(*[]byte) bool) (all gathered, err error) {
	for packed := []byte(nil); side(&packed); {
		var r report
		if err := unpack(packed, &r); err != nil {
			return all, err
		}
		if r.Merged != nil {
			all.merged = append(all.merged, *r.Merged)
		} else {
			all.summaries, all.drafts = append(all.summaries, *r.Summary), append(all.drafts, r.Draft)
		}
	}
	return all, nil
}

// finish returns the query's results, from the reports of its last round.
func (w *worker) finish(ctx context.Context, side func(*[]byte) bool) ([]exec.Result, gathered, error) {
	all, err := gather(side)
	if err != nil {
		return nil, all, err
	}
	results, err := w.program.Finish(ctx, w.shards(), all.summaries, all.merged)
	return results, all, err
}

// send hands emit a value in the form that travels.
func send(emit func([]byte), value any) error {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(value)
	if err == nil {
		emit(b.Bytes())
	}
	return err
}

func unpack(packed []byte, value any) error {
	return gob.NewDecoder(bytes.NewReader(packed)).Decode(value)
}
