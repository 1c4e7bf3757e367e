package exec

import (
	"context"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Result is a count, an array of Len elements at Data, or at Data the fold of Len elements.
type Result struct {
	Type *prim.Type // of what is at Data
	Data unsafe.Pointer
	Len  int
}

// A Job is what several runs of one query on one input share. Its zero value is ready to use.
type Job struct {
	// Dry leaves the user's outputs untouched. Results lie in stand-ins, which
	// the next run overwrites.
	Dry bool

	Costs  []Cost        // of each pass of the latest run
	Copies time.Duration // and of its copies to and from a device

	// Folded is how many operands the operators of plans that are InOrder have
	// had, and Largest the greatest finite float among those and their results.
	// Together they bound what another grouping can change by rounding.
	Folded  int
	Largest float64

	streams  map[*prim.Place]storage
	standIns map[*prim.Place]unsafe.Pointer
}

// KeepResults stops later runs from overwriting the results so far.
func (j *Job) KeepResults() { j.standIns = nil }

// A Cost is what a pass took.
type Cost struct {
	Time          time.Duration
	Read, Written int // bytes
}

// A run is the state of one execution of a plan.
type run struct {
	*Plan
	*Job
	ctx      context.Context
	captured map[*Lift][]ir.Captured
	arrays   map[*prim.Array]*storage
	uniforms map[*prim.Node]uniform
	held     int // bytes of Go memory in arrays
}

// Run executes p. It returns ErrFault if a pass faulted that Go loops can't repeat.
func (p *Plan) Run(ctx context.Context, job *Job) ([]Result, error) {
	r := &run{Plan: p, Job: job, ctx: ctx, arrays: map[*prim.Array]*storage{}, uniforms: map[*prim.Node]uniform{}}
	defer r.release()
	job.Costs, job.Copies = job.Costs[:0], 0
	if err := r.prepare(); err != nil {
		return nil, err
	}
	for i, pass := range p.Passes {
		if err := r.require(false); err != nil {
			return nil, err
		}
		start, copies := time.Now(), r.Copies
		if err := r.pass(pass); err != nil {
			return nil, err
		}
		job.Costs = append(job.Costs, r.cost(pass, time.Since(start)-(r.Copies-copies)))
		r.retire(pass, p.Passes[i+1:])
	}
	return r.results()
}

// prepare reads what may have changed since the last run.
func (r *run) prepare() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	for _, l := range r.Lifts {
		if l.Captured == nil {
			continue
		}
		values, ok := l.Captured()
		if !ok {
			return ErrStale
		}
		if len(values) > 0 {
			set(&r.captured, l, values)
		}
	}
	for _, a := range r.Sources {
		if err := r.open(a); err != nil {
			return err
		}
	}
	return nil
}

// require checks the requirements that can be checked by now.
func (r *run) require(last bool) error {
	for _, req := range r.Requires {
		switch u, ok := r.evaluate(req.Holds); {
		case !ok || u.failed != nil && !last:
		case u.failed != nil:
			return u.failed
		case u.int == 0:
			return req.Err
		}
	}
	return nil
}

func (r *run) results() ([]Result, error) {
	results := make([]Result, len(r.Results))
	for i, n := range r.Results {
		u, _ := r.evaluate(n)
		if u.failed != nil {
			return nil, u.failed
		}
		results[i] = Result{Type: n.Type, Data: u.data, Len: u.int}
	}
	if err := r.require(true); err != nil {
		return nil, err
	}
	for i, n := range r.Results {
		if n.Op == prim.Len && n.Array.Result {
			var err error
			results[i].Type = n.Array.Elem
			if results[i].Data, err = r.deliver(n.Array); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// Observe implements Inputs.
func (r *run) Observe(t *prim.Type, column unsafe.Pointer, n int) {
	r.Folded += n
	for _, f := range t.Fields {
		for i := 0; i < n && f.Type.IsFloat(); i++ {
			if x := math.Abs(f.Type.Float(bitsOf(t.At(column, i), f))); x > r.Largest && !math.IsInf(x, 0) {
				r.Largest = x
			}
		}
	}
}

// cost counts each element that a pass can have read once.
func (r *run) cost(p *Pass, took time.Duration) Cost {
	cost := Cost{Time: took}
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
		cost.Read += elements * a.Elem.Size
	}
	for _, a := range p.Stores {
		cost.Written += r.arrays[a].len * a.Elem.Size
	}
	return cost
}

// retire frees the temporaries that p was the last to read.
func (r *run) retire(p *Pass, later []*Pass) {
	for _, a := range slices.Concat(p.Reads, p.Stores) {
		if a.Source == nil && !a.Result && !slices.ContainsFunc(later, func(p *Pass) bool { return slices.Contains(p.Reads, a) }) {
			r.free(r.arrays[a])
		}
	}
}

func (r *run) release() {
	for _, s := range r.arrays {
		r.free(s)
	}
}

// set stores in a map that may be nil.
func set[K comparable, V any](m *map[K]V, k K, v V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[k] = v
}
