package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

var errExecutionOver = errors.New("gpu: the execution is over")

// A launch has at most this many lanes, which take a millisecond or so, and the
// host checks for cancellation between launches. An execution that may stop early starts with
// firstStopLanes and grows, so it runs at most a few times what it must.
const (
	maxLaunchLanes = 1 << 31
	firstStopLanes = 1 << 22
	stopGrowth     = 4
)

// An execution runs a program's batches, each as one launch or more.
type execution struct {
	*program
	args      []distribute.Arg
	workspace *workspace // nil once closed
	table     *table     // nil unless the kernel has one, and has had a batch

	launches int
	tiles    int // the most in the next launch
	words    []uint64
	progress distribute.Progress
	stopped  bool // a Stop has been reached
}

func newExecution(p *program, args []distribute.Arg, w *workspace) *execution {
	e := &execution{program: p, args: slices.Clone(args), workspace: w}
	e.tiles = e.maxTiles()
	if len(p.kernel.Stops) > 0 {
		e.tiles = min(e.tiles, firstStopLanes/p.code.Tile)
	}
	return e
}

func (e *execution) maxTiles() int {
	return min(e.device.maxTiles, maxLaunchLanes/e.code.Tile, e.code.MaxTiles(statusWords))
}

func (e *execution) Close() {
	if e.workspace != nil {
		e.device.workspaces.put(e.workspace)
		e.workspace = nil
		e.table.release()
	}
}

func (e *execution) Advance(ctx context.Context, b distribute.Batch) (distribute.Progress, error) {
	switch {
	case e.workspace == nil || e.progress.Finished:
		return distribute.Progress{}, errExecutionOver
	case len(b.Outputs) != len(e.kernel.Stores):
		return distribute.Progress{}, fmt.Errorf("gpu: %d outputs for a kernel of %d", len(b.Outputs), len(e.kernel.Stores))
	}
	if copy(e.args, b.Args); e.launches == 0 {
		e.progress.Stored = make([]int, len(b.Outputs))
	}
	if e.kernel.Table != nil && e.table == nil {
		if err := e.openTable(b.Table); err != nil {
			return distribute.Progress{}, err
		}
	}
	err := e.device.do(func(t driver.Thread) error {
		report := e.workspace.report()
		report.Cancelled, report.Faulted, report.NeedsHelp = 0, 0, 0
		if e.code.Loops { // any other kernel ends soon enough by itself
			cancel := func() { atomic.StoreUint64(&report.Cancelled, 1) }
			defer whenDone(ctx, cancel)()
			defer whenDone(e.device.open, cancel)()
		}
		return e.run(ctx, t, b)
	})
	if err == nil && e.table != nil && e.progress.Finished {
		err = e.outputTable(ctx, b.Table)
	}
	if err != nil {
		return distribute.Progress{}, err
	}
	return e.progress, nil
}

// whenDone calls f when ctx is done, but never after the func that it returns has.
func whenDone(ctx context.Context, f func()) (stop func()) {
	called := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(called)
		f()
	})
	return func() {
		if !prevent() {
			<-called
		}
	}
}

// run launches until the batch is done. The lanes of Close domains simply
// follow the root's, so to run them early is to cut the root short.
func (e *execution) run(ctx context.Context, t driver.Thread, b distribute.Batch) error {
	tile := uint64(e.code.Tile)
	for from := uint64(b.From); ; {
		if err := cmp.Or(ctx.Err(), e.device.Err()); err != nil {
			return err
		}
		lanes := uint64(b.To) - from // from may be past To, among the lanes that follow
		if b.Last {
			lanes = max(1, lanes+uint64(e.code.Closes))
		}
		if lanes == 0 {
			return nil
		}
		needed := (lanes + tile - 1) / tile
		tiles := min(needed, uint64(e.tiles))
		if err := e.launch(ctx, t, from, int(tiles), b); err != nil {
			if errors.Is(err, distribute.ErrFault) { // which is also how loops give up
				return cmp.Or(ctx.Err(), e.device.Err(), err)
			}
			return err
		}
		from += tiles * tile
		switch {
		case b.Last && tiles == needed, e.overflowed(b):
			e.progress.Finished = true
			return nil
		case e.stopped && from <= uint64(b.To):
			b.To, b.Last = int(from), true
		}
	}
}

func (e *execution) launch(ctx context.Context, t driver.Thread, from uint64, tiles int, b distribute.Batch) error {
	l, err := e.workspace.next(t, e.launches)
	if err != nil {
		return err
	}
	l.From, l.Length = from, uint64(b.To)
	uniforms, err := e.code.Uniforms(e.args)
	if err != nil {
		return err
	}
	report := e.workspace.report()
	blocks := func(n int) error {
		if l.Tiles = n; e.table != nil {
			n, l.Table = e.table.shareOut(n)
		}
		e.words = append(l.Arguments(e.words[:0], e.kernel, e.args, b.Outputs), uniforms...)
		if err := e.execute(t, n, e.words); err != nil {
			return err
		}
		if report.Faulted != 0 {
			return distribute.ErrFault
		}
		return nil
	}
	if err := blocks(tiles); err != nil {
		return err
	}
	if e.table != nil && !e.table.count(report) {
		return distribute.ErrTableFull
	}
	e.launches++
	e.tiles = min(e.tiles*stopGrowth, e.maxTiles())
	before := e.progress.Stored
	if e.readResults(); report.NeedsHelp == 0 {
		return nil
	}

	// A helper for each multiple of Piece among the copies that this launch has counted.
	report.NeedsHelp, l.Helped = 0, tiles
	pieces := func(copies int) int { return (min(copies, b.Outputs[0].Cap) + e.code.Piece - 1) / e.code.Piece }
	most, end := maxLaunchLanes/e.code.Piece, pieces(e.progress.Stored[0])
	for l.FirstPiece = pieces(before[0]); l.FirstPiece < end && err == nil; l.FirstPiece += most {
		err = cmp.Or(ctx.Err(), blocks(min(most, end-l.FirstPiece)))
	}
	return err
}

func (e *execution) readResults() {
	results := &e.workspace.report().Results
	e.progress = distribute.Progress{Stored: make([]int, len(e.code.Stored)), Totals: make([]distribute.Total, len(e.code.Counts))}
	for i, place := range e.code.Stored {
		e.progress.Stored[i] = int(results[place])
	}
	for i, place := range e.code.Counts {
		total := &e.progress.Totals[i]
		total.Count = int(results[place])
		for _, place := range e.code.Fields[i] {
			total.Fields = append(total.Fields, results[place])
		}
	}
	for i, place := range e.code.Stops {
		e.stopped = e.stopped || int64(results[place]) >= e.uniform(e.kernel.Stops[i].Count)
	}
}

// uniform returns a Param or a Const.
func (e *execution) uniform(v *ir.Value) int64 {
	if p, ok := v.Ref.(*kernel.Param); ok {
		return int64(e.args[p.Index].Bits)
	}
	return int64(v.Imm)
}

// overflowed reports whether a store that compacts has run out of room.
// An expansion counts on.
func (e *execution) overflowed(b distribute.Batch) bool {
	for i, store := range e.kernel.Stores {
		if store.At == nil && e.code.Piece == 0 && e.progress.Stored[i] > b.Outputs[i].Cap {
			return true
		}
	}
	return false
}
