package exec

import (
	"slices"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Probe is told how runs go. Any of its funcs may be nil.
type Probe struct {
	// Before is shown a pass of so many lanes that is about to run, with all that
	// it reads in Go memory. It isn't shown an algorithm, or a pass that follows a failure.
	Before func(plan *Plan, p *Pass, in Inputs, lanes int)

	// After is told what each pass took, and its index in the plan.
	After func(pass int, cost Cost)

	// Folding is shown each n operands that a plan that is InOrder is about to fold
	// into acc, and then with no operands the result. If acc is nil, the operands
	// are of many folds.
	Folding func(op *prim.Func, acc, operands unsafe.Pointer, n int)
}

// A Cost is what a pass took.
type Cost struct {
	Time      time.Duration // apart from the next two
	Compiling time.Duration // making its code ready to start
	Copying   time.Duration // to and from a device

	Read, Written int // bytes, counting once each element that it can have read
	Temporary     int // bytes of temporaries and scratch, its own and those kept for later passes
}

// probed runs p, and tells the job's Probe.
func (r *run) probed(p *Pass) error {
	pass := func() error { return r.pass(p) }
	if r.Probe == nil {
		return p.Label.Do(r.ctx, pass)
	}
	if r.Probe.Before != nil && p.Algorithm == nil {
		r.show(p)
	}
	r.spent = Cost{}
	start := time.Now()
	if err := p.Label.Do(r.ctx, pass); err != nil || r.Probe.After == nil {
		return err
	}
	r.spent.Time = time.Since(start) - r.spent.Compiling - r.spent.Copying
	r.countBytes(p)
	r.Probe.After(slices.Index(r.Passes, p), r.spent)
	return nil
}

func (r *run) show(p *Pass) {
	for _, n := range p.Uniforms {
		if u, _ := r.evaluate(n); u.failed != nil {
			return
		}
	}
	for _, a := range p.Reads {
		if s := r.arrays[a]; s.failed != nil || r.bring(s, nil) != nil {
			return
		}
	}
	if lanes, _ := r.evaluate(p.Domains[0].Count); lanes.failed == nil {
		r.Probe.Before(r.Plan, p, r, lanes.int)
	}
}

// start begins a sweep of p's code, which the first start compiles.
func (r *run) start(p *Pass, args []Arg) (Sweep, error) {
	if r.Probe != nil {
		defer func(start time.Time) { r.spent.Compiling += time.Since(start) }(time.Now())
	}
	return p.Code.Program.Start(args)
}

// Observe implements Inputs.
func (r *run) Observe(op *prim.Func, acc, operands unsafe.Pointer, n int) {
	if r.Probe != nil && r.Probe.Folding != nil {
		r.Probe.Folding(op, acc, operands, n)
	}
}

func (r *run) countBytes(p *Pass) {
	for _, a := range p.Reads {
		elements, all := 0, r.arrays[a].len
		if p.Algorithm != nil {
			elements = all
		}
		for _, n := range p.Nodes {
			if n.Array == a && n.Op == prim.Load {
				elements += min(r.bound(n.Domain), all-elements)
			} else if n.Array == a {
				elements = all
			}
		}
		r.spent.Read += elements * a.Elem.Size
	}
	for _, a := range p.Stores {
		r.spent.Written += r.arrays[a].len * a.Elem.Size
	}
	for a, s := range r.arrays {
		if a.Source == nil && !a.Result && (s.host != nil || s.block != nil) {
			r.spent.Temporary += s.cap * a.Elem.Size
		}
	}
}
