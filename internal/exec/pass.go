package exec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// pass runs p as generated code if it can. That code only notices a fault, so
// after one the real funcs run, and the panic is Go's own and the earliest.
func (r *run) pass(p *Pass) error {
	if p.Algorithm != nil {
		return r.algorithm(p)
	}
	for _, n := range p.Uniforms {
		if u, _ := r.evaluate(n); u.failed != nil {
			return u.failed
		}
	}
	lanes, _ := r.evaluate(p.Domains[0].Count)
	afterFailure := lanes.failed != nil || slices.ContainsFunc(p.Reads, func(a *prim.Array) bool { return r.arrays[a].failed != nil })
	if p.Code != nil {
		err := ErrFault
		if !afterFailure {
			err = r.generated(p, lanes)
		}
		if !errors.Is(err, ErrFault) || p.Code.Only {
			return err
		}
	}
	if err := r.bringAll(p.Reads, nil); err != nil {
		return err
	}
	sweep, tile := r.Host.Loops(p, r, lanes.int, r.Settings)
	defer sweep.Close()
	return r.sweep(p, course{Sweep: sweep, tile: tile}, lanes)
}

func (r *run) bringAll(arrays []*prim.Array, m Memory) error {
	for _, a := range arrays {
		if err := r.bring(r.arrays[a], m); err != nil {
			return blame(a, err)
		}
	}
	return nil
}

func (r *run) generated(p *Pass, lanes uniform) error {
	m := p.Code.Backend.Memory()
	belt := r.newConveyor(p, lanes.int)
	defer belt.close()
	whole := p.Reads
	if belt != nil {
		whole = slices.DeleteFunc(slices.Clone(whole), belt.brings)
	}
	if err := r.bringAll(whole, m); err != nil {
		return err
	}
	budget := math.MaxInt
	if m == nil && !p.Code.Only { // about what Go loops would take for these lanes
		budget = 1<<18 + min(lanes.int, math.MaxInt>>8)*8/r.Host.Workers()
	}
	args, release, err := r.args(p.Code.Params, m, budget)
	defer release()
	if err != nil {
		return err
	}
	if expands(p) {
		return r.expansion(p, args, lanes.int)
	}
	sweep, err := r.start(p, args)
	if err != nil {
		return fmt.Errorf("ranges: %w", err)
	}
	defer sweep.Close()
	return r.sweep(p, course{sweep, p.Code.Program.Tile(), m, belt, args}, lanes)
}

func expands(p *Pass) bool { return len(p.Stores) > 0 && p.Stores[0].Of.Domain.Kind == prim.Expand }

// expansion runs a pass whose lanes may each store any number of elements, so
// that no window is sure to fit. Unless the user has given it room, it first
// runs with none, which only adds up the counts.
func (r *run) expansion(p *Pass, args []Arg, lanes int) error {
	a, m := p.Stores[0], p.Code.Backend.Memory()
	attempt := func(room int) (stored int, err error) {
		out, err := r.create(a, m, room, true)
		if err != nil {
			return 0, err
		}
		sweep, err := r.start(p, args)
		if err != nil {
			return 0, fmt.Errorf("ranges: %w", err)
		}
		defer sweep.Close()
		progress, err := sweep.Advance(r.ctx, Window{To: lanes, Last: true, Outputs: []Output{{out.addr(m), out.cap}}})
		if err != nil {
			return 0, err
		}
		out.len = progress.Stored[0]
		return out.len, nil
	}
	room := 0
	if a.Into != nil {
		room = a.Into.Len
	}
	stored, err := attempt(room)
	if err == nil && stored > room {
		_, err = attempt(stored)
	}
	return err
}

// args returns the values of params for code that runs in m, and a func that
// frees the captured tables that had to be copied there. If packing a map
// or a slice of slices would cost more than budget, it leaves the work to Go loops.
func (r *run) args(params []Param, m Memory, budget int) (args []Arg, release func(), err error) {
	var tables []*storage
	release = func() {
		for _, s := range tables {
			r.free(s)
		}
	}
	args = make([]Arg, len(params))
	for i, p := range params {
		s := r.arrays[p.Array]
		if p.Uniform != nil {
			args[i].Bits = bitsOf(r.Uniform(p.Uniform), p.Field)
		} else if p.Lift != nil {
			c := r.captured[p.Lift][p.Capture]
			if c.Pack != nil {
				var ok bool
				if c.Table, ok = c.Pack(budget); !ok {
					return nil, release, ErrFault
				}
			}
			if args[i].Bits = c.Bits; c.Table != nil {
				s = &storage{elem: prim.TypeOf[byte](), host: unsafe.Pointer(unsafe.SliceData(c.Table)), len: len(c.Table)}
				tables = append(tables, s)
				if err := r.bring(s, m); err != nil {
					return nil, release, fmt.Errorf("ranges: a captured table: %w", err)
				}
			}
		}
		if s == nil {
			continue
		}
		if args[i].Extent = s.len * s.elem.Size; m != nil && s.block == nil { // a conveyor will bring it
			args[i].Skip = args[i].Extent
		} else {
			args[i].Bits = uint64(s.addr(m))
		}
	}
	return args, release, nil
}

// A course is a sweep and what it runs on.
type course struct {
	Sweep
	tile   int
	memory Memory
	belt   *conveyor // or nil
	args   []Arg     // nil for Go loops
}

func (c course) canCount() bool { return c.args != nil && c.memory == nil }

// sweep takes a pass through its lanes. That is one window, unless an output
// has to grow on the way, or an input comes by conveyor.
func (r *run) sweep(p *Pass, c course, lanes uniform) error {
	outs, err := r.outputs(p, c, lanes)
	if err != nil {
		return err
	}
	closing := len(p.Domains) // more than the lanes that Close domains add
	window := Window{Outputs: make([]Output, len(outs))}
	for {
		window.From = window.To
		size := lanes.int - window.From
		if c.canCount() && slices.ContainsFunc(outs, func(out output) bool { return r.looksTooLarge(out, window.From, lanes.int) }) {
			if err := r.census(p, c, outs, lanes.int); err != nil {
				return err
			}
		}
		for i, out := range outs {
			if out.grows {
				room, err := r.reserve(out, 4*r.Host.Workers()*c.tile+closing, window.From, lanes.int)
				if err != nil {
					return err
				}
				if room-closing < size {
					size = (room - closing) / c.tile * c.tile
				}
			}
			window.Outputs[i] = Output{out.addr(out.memory), out.cap}
		}
		window.To += size
		window.Last = window.To == lanes.int && lanes.failed == nil

		var progress Progress
		if c.belt == nil {
			progress, err = c.Advance(r.ctx, window)
		} else {
			progress, err = c.belt.advance(c.Sweep, &window, c.args, outs)
		}
		var failed error
		if f, ok := errors.AsType[*Failed](err); ok {
			failed = f.Err
		} else if err != nil {
			return err
		} else if !progress.Finished && window.To == lanes.int {
			failed = lanes.failed
		}
		if err := r.record(p, outs, progress, failed); err != nil || progress.Finished || failed != nil {
			return err
		}
	}
}

func (r *run) outputs(p *Pass, c course, lanes uniform) ([]output, error) {
	outs := make([]output, len(p.Stores))
	for i, a := range p.Stores {
		n, exact := r.bound(a.Of.Domain), a.Of.Domain.APriori && lanes.failed == nil
		if a.At != nil {
			size, _ := r.evaluate(a.Size)
			n, exact = size.int, true
		}
		m := c.memory
		if c.belt.takes(a) {
			m = nil
		}
		var err error
		if outs[i], err = r.create(a, m, n, exact); err != nil {
			return nil, err
		}
	}
	return outs, nil
}

func (r *run) record(p *Pass, outs []output, progress Progress, failed error) error {
	for i, out := range outs {
		if out.len, out.failed = progress.Stored[i], failed; out.len > out.cap {
			return short(out.array)
		}
	}
	for i, total := range progress.Totals {
		r.total(p.Totals[i], total, failed)
	}
	return nil
}
