package exec

import (
	"context"
	"slices"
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

	Probe *Probe // if set, it is told how runs go
	Claim *Claim // on the query's buffers, whose turn has come

	// Yield is handed the elements of an array that is Consumed. Its error ends the run.
	Yield func(data unsafe.Pointer, n int) error

	streams  map[*prim.Place]storage
	standIns map[*prim.Place]unsafe.Pointer
}

// KeepResults stops later runs from overwriting the results so far.
func (j *Job) KeepResults() { j.standIns = nil }

// A run is the state of one execution of a plan.
type run struct {
	*Plan
	*Job
	ctx      context.Context
	captured map[*Lift][]ir.Captured
	arrays   map[*prim.Array]*storage
	known    map[*prim.Node]uniform // totals, and what a streaming run sets
	uniforms map[*prim.Node]uniform // what follows from those
	held     int                    // bytes of Go memory in arrays
	spent    Cost                   // by the pass under way
}

// Run executes p. It returns ErrFault if a pass faulted that Go loops can't repeat.
func (p *Plan) Run(ctx context.Context, job *Job) ([]Result, error) {
	r := &run{Plan: p, Job: job, ctx: ctx, arrays: map[*prim.Array]*storage{}, known: map[*prim.Node]uniform{}, uniforms: map[*prim.Node]uniform{}}
	defer r.release()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	if p.Streams {
		return r.stream()
	}
	for i, pass := range p.Passes {
		if err := r.require(false); err != nil {
			return nil, err
		}
		if err := r.probed(pass); err != nil {
			return nil, err
		}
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
		case !ok || u.failed != nil && (!last || req.Waived || isWaiting(u.failed)):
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
