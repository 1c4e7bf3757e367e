package vector

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/cpu/internal/tiles"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A sweep is one run of a program.
type sweep struct {
	*program
	args    []exec.Arg
	carries []uint64
	turns   []turn    // one for each step
	workers []*worker // nil until they get a tile

	ctx    context.Context // of the present window
	window exec.Window

	faulted, stopped atomic.Bool
}

// A turn guards the carries of a step.
type turn struct {
	inOrder  tiles.Relay
	anyOrder sync.Mutex
	spoilt   bool // a tile that failed has had it
}

func newSweep(p *program, args []exec.Arg) *sweep {
	return &sweep{
		program: p,
		args:    slices.Clone(args),
		carries: make([]uint64, len(p.schedule.Carries)),
		turns:   make([]turn, len(p.schedule.Steps)),
		workers: make([]*worker, p.backend.Workers),
	}
}

func (s *sweep) Advance(ctx context.Context, w exec.Window) (exec.Progress, error) {
	s.ctx, s.window = ctx, w
	tile := s.schedule.Tile
	count := (w.To-w.From)/tile + min((w.To-w.From)%tile, 1)
	err := tiles.Each(ctx, len(s.workers), count, func(worker, i int) bool {
		from := w.From + i*tile
		s.worker(worker).tile(from, min(tile, w.To-from))
		return !s.faulted.Load() && !s.stopped.Load()
	})
	// Tiles are claimed in order, so those that ran are the first so many.
	for _, w := range s.workers {
		if w != nil {
			s.carries[schedule.RootCount] = max(s.carries[schedule.RootCount], uint64(w.reached))
		}
	}

	progress := exec.Progress{Finished: w.Last || s.stopped.Load()}
	switch {
	case err != nil || s.faulted.Load():
	case progress.Finished:
		s.worker(0).finish(&progress)
		err = ctx.Err()
	default:
		for _, store := range s.schedule.Stores {
			progress.Stored = append(progress.Stored, int(s.carries[store.Count]))
		}
	}
	if err == nil && s.faulted.Load() {
		err = exec.ErrFault
	}
	return progress, err
}

// abandoned reports whether the run's result no longer matters.
func (s *sweep) abandoned() bool { return s.faulted.Load() || s.ctx.Err() != nil }

// limit returns the value of a Param or a Const.
func (s *sweep) limit(v *ir.Value) int {
	if p, ok := v.Ref.(*kernel.Param); ok {
		return int(s.args[p.Index].Bits)
	}
	return int(v.Imm)
}

func (s *sweep) worker(i int) *worker {
	if s.workers[i] == nil {
		s.workers[i] = hire(s)
	}
	return s.workers[i]
}

func (s *sweep) Close() {
	for _, w := range s.workers {
		if w != nil {
			w.sweep = nil
			s.scratch.Put(w)
		}
	}
	clear(s.workers)
}
