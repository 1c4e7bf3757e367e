package distribute

import (
	"errors"
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A launch runs all the lanes of a pass, or of the Form of one batch, on a back end.
type launch struct {
	*run
	pass  *Pass
	lanes value
	cost  Cost

	device   memory.Device   // where its code runs, or nil
	args     []Arg           // nil for Go loops
	copies   []*memory.Array // of captured tables
	transfer *transfer       // or nil
	table    *Table          // or nil
}

// launchPass runs p, and tells the job's Probe. If its code faults the real funcs run, so
// that the panic is Go's own and the earliest. Unless fallBack, it returns ErrFault instead.
func launchPass(r *run, p *Pass, fallBack bool) error {
	l := launch{run: r, pass: p}
	start := probeBefore(&l)
	err := p.Label.Do(r.ctx, func() error {
		if p.Algorithm != nil {
			return runAlgorithm(&l)
		}
		if err := l.runLanes(fallBack); err != nil || r.Streams || l.table != nil {
			return err
		}
		for _, s := range p.Sinks {
			l.cost.Temporary += int(r.feedings[s.Algorithm].reserved.Load())
			if err := drain(r, s.Algorithm, true); err != nil {
				return err
			}
		}
		return nil
	})
	if r.calledGo = r.calledGo || l.device == nil; err != nil {
		return err
	}
	probeAfter(&l, start)
	return r.Associative(r.Stages)
}

// ready finds the pass's lanes, and returns the error of a uniform that it needs.
func (l *launch) ready() error {
	for _, n := range l.pass.Uniforms {
		if v, _ := l.evaluate(n); v.err != nil {
			return v.err
		}
	}
	l.lanes, _ = l.evaluate(l.pass.Domains[0].Count)
	return nil
}

// followsFailure reports whether the pass reads something that an error has cut off.
func (l *launch) followsFailure() bool {
	return l.lanes.err != nil || slices.ContainsFunc(l.pass.Reads, func(a *prim.Array) bool { return l.arrays[a].err != nil })
}

func (l *launch) runLanes(fallBack bool) error {
	if err := l.ready(); err != nil {
		return err
	}
	tabulates := l.pass.tabulates()
	if tabulates && !l.followsFailure() {
		if err := l.tabulate(); !errors.Is(err, ErrFault) || l.pass.Code.Only {
			return err
		}
		l.table = nil
	} else if tabulates && l.pass.Code.Only {
		return ErrFault
	}
	if err := openSinks(l); err != nil {
		return err
	}
	if code := l.pass.Code; tabulates {
		l.forget(l.pass.Outputs())
	} else if code != nil && code.Calls == nil {
		err := ErrFault
		if !l.followsFailure() {
			err = l.generated()
		}
		if !errors.Is(err, ErrFault) || code.Only || !fallBack {
			return err
		}
	} else if l.pass.Generated() != nil && !l.followsFailure() {
		if err := l.mixed(); !errors.Is(err, ErrFault) {
			return err
		}
	}
	if err := l.bring(l.pass.Reads, nil); err != nil {
		return err
	}
	l.device, l.args, l.transfer = nil, nil, nil
	for _, s := range l.pass.Sinks {
		l.feedings[s.Algorithm].rewind()
	}
	lend(l)
	e, tile := l.Host.Loops(l.pass, l.run, l.lanes.int, l.Settings)
	defer e.Close()
	return l.execute(e, tile)
}

func (l *launch) mixed() error {
	defer l.unbind()
	args, err := l.bind(l.pass.Generated(), l.pass.Reads)
	if err != nil {
		return err
	}
	if front := l.pass.Front; front != nil && front.LeavesFuncs {
		lend(l)
	}
	e, tile := l.Host.Mixed(l.pass, args, l.run, l.lanes.int, l.Settings)
	defer e.Close()
	return l.execute(e, tile)
}

func (l *launch) generated() (err error) {
	l.device = l.pass.Code.Backend.Memory()
	whole := l.pass.Reads
	if l.transfer = newTransfer(l); l.transfer != nil {
		defer l.transfer.close()
		whole = slices.DeleteFunc(slices.Clone(whole), l.transfer.brings)
	}
	defer l.unbind()
	if l.args, err = l.bind(l.pass.Code, whole); err != nil {
		return err
	}
	if expands(l.pass) {
		return l.expand()
	}
	e, err := l.start()
	if err != nil {
		return err
	}
	defer e.Close()
	return l.execute(e, l.pass.Code.Program.Tile())
}

// bind brings arrays and captured tables to where code runs, and returns its arguments.
func (l *launch) bind(code *Code, arrays []*prim.Array) ([]Arg, error) {
	if err := l.bring(arrays, l.device); err != nil {
		return nil, err
	}
	args := make([]Arg, len(code.Params))
	for i, p := range code.Params {
		var a *memory.Array
		var err error
		switch {
		case p.Uniform != nil:
			args[i].Bits = prim.Bits(l.Uniform(p.Uniform), p.Field)
		case p.Array != nil:
			a = &l.arrays[p.Array].Array
		default:
			args[i].Bits = l.captured[p.Lift][p.Capture].Bits
			a, err = l.capturedTable(p)
		}
		if err != nil {
			return nil, fmt.Errorf("ranges: a captured table: %w", err)
		}
		if a == nil {
			continue
		}
		if args[i].Extent = a.Len * a.Elem.Size; l.device != nil && a.Block == nil { // the transfer will bring it
			args[i].Skip = args[i].Extent
		} else {
			args[i].Bits = uint64(a.Addr(l.device))
		}
	}
	return args, nil
}

// capturedTable returns the captured table that p stands for, or nil if that is a scalar.
func (l *launch) capturedTable(p Param) (*memory.Array, error) {
	c := &l.captured[p.Lift][p.Capture]
	if c.Pack != nil {
		table, ok := c.Pack(l.budget.Left())
		if !ok || l.budget.Take(len(table)) != nil {
			return nil, fmt.Errorf("its copy is %w", memory.ErrTooLarge)
		}
		if c.Pack = nil; table != nil {
			c.Table = table
		}
	}
	if c.Table == nil {
		return nil, nil
	}
	a := &memory.Array{Budget: &l.budget, Elem: prim.TypeOf[byte](), Host: unsafe.Pointer(unsafe.SliceData(c.Table)), Len: len(c.Table)}
	l.copies = append(l.copies, a)
	return a, a.Bring(l.device)
}

// unbind frees the copies that bind made of tables.
func (l *launch) unbind() {
	for _, a := range l.copies {
		a.Free()
	}
}

// start begins an execution of the pass's code, which the first start compiles.
func (l *launch) start() (Execution, error) {
	if l.Probe != nil {
		defer func(start time.Time) { l.cost.Compiling += time.Since(start) }(time.Now())
	}
	e, err := l.pass.Code.Program.Start(l.args)
	if err != nil {
		return nil, fmt.Errorf("ranges: %w", err)
	}
	return e, nil
}

// execute takes e through the lanes. That is one batch, unless an output has to grow or a transfer ends sooner.
func (l *launch) execute(e Execution, tile int) error {
	outs, err := newOutputs(l)
	if err != nil {
		return err
	}
	batch := Batch{Outputs: make([]Output, len(outs)), Table: l.table}
	for {
		batch.From, batch.To = batch.To, l.lanes.int
		if err := outs.makeRoom(l, &batch, tile); err != nil {
			return err
		}
		if err := l.transfer.arrive(&batch, outs); err != nil {
			return err
		}
		batch.Last = batch.To == l.lanes.int && l.lanes.err == nil

		l.Meter.begin(l.span.part(batch.From, batch.To, l.lanes.int))
		progress, err := e.Advance(l.ctx, batch)
		if progress.Called {
			lend(l)
		}
		var failed error
		if f, ok := errors.AsType[*Failed](err); ok {
			failed = f.Err
		} else if err != nil {
			return err
		} else if !progress.Finished && batch.To == l.lanes.int {
			failed = l.lanes.err
		}
		if err := l.transfer.takeBack(progress, outs); err != nil {
			return err
		}
		for i, total := range progress.Totals {
			l.setTotal(l.pass.Totals[i], total, cutoff{err: failed})
		}
		for _, s := range l.pass.Sinks {
			if l.table == nil {
				l.feedings[s.Algorithm].failed = failed
			}
		}
		if err := outs.record(progress, failed); err != nil || progress.Finished || failed != nil {
			outs.finish()
			return err
		}
	}
}

func expands(p *Pass) bool { return len(p.Stores) > 0 && p.Stores[0].Of.Domain.Kind == prim.Expand }

// expand runs a pass whose lanes may each store any number of elements, so
// that no batch is sure to fit. Unless the user has given it room, it first
// runs with none, which only adds up the counts.
func (l *launch) expand() error {
	a, room := l.pass.Stores[0], 0
	if a.Into != nil {
		room = a.Into.Len
	}
	for {
		out, err := newOutput(l.run, a, l.device, room, true)
		if err != nil {
			return err
		}
		e, err := l.start()
		if err != nil {
			return err
		}
		progress, err := e.Advance(l.ctx, Batch{To: l.lanes.int, Last: true, Outputs: []Output{out.place()}})
		if e.Close(); err != nil {
			return err
		}
		if out.Len = progress.Stored[0]; out.Len <= room {
			return nil
		}
		room = out.Len
	}
}
