package distribute

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/distribute/tiles"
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

	Probe *Probe        // if set, it is told how runs go
	Claim *memory.Claim // on the query's buffers, which is no longer waiting

	Meter *Meter // if set, it is told how far runs have come

	// Yield is handed the elements of an array that is Consumed. Its error ends the run.
	Yield func(data unsafe.Pointer, n int) error

	// Known has the elements of stages that a run found before it guessed wrong, for the plans that follow.
	Known map[*prim.Stage]*prim.Place

	streams  map[*prim.Place]array
	standIns map[*prim.Place]unsafe.Pointer
}

// KeepResults stops later runs from overwriting the results so far.
func (j *Job) KeepResults() { j.standIns = nil }

// A run is the state of one execution of a plan.
type run struct {
	*Plan
	*Job
	values
	ctx      context.Context
	budget   memory.Budget
	captured map[*Lift][]ir.Captured
	cursors  []cursor // one for each pass
	makers   map[*prim.Array]*cursor
	feeds    map[*prim.Stage]prim.Feed
	writer   writer
	span     span // of the progress, that the work in hand makes
	feedings map[*prim.Algorithm]*Feeding
	calledGo bool // some pass may have called the real funcs
	busy     bool // some pass has had a full batch in this round
}

func newRun(ctx context.Context, p *Plan, job *Job) *run {
	r := &run{Plan: p, Job: job, ctx: job.Meter.watching(ctx), cursors: make([]cursor, len(p.Passes))}
	r.values = values{arrays: map[*prim.Array]*array{}, known: map[*prim.Node]value{}, sharded: p.Sharded}
	r.budget.Limit = p.MemoryLimit
	for i, pass := range p.Passes {
		r.cursors[i].begin(r, pass)
	}
	return r
}

// Run executes p. It returns ErrFault if a pass faulted that Go loops can't repeat.
func Run(ctx context.Context, p *Plan, job *Job) ([]Result, error) {
	if p.Streams {
		ctx = tiles.WithStandby(ctx)
		defer tiles.StandbyOf(ctx).End()
	}
	r := newRun(ctx, p, job)
	defer r.release()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	results, err := r.conclude()
	return results, cmp.Or(r.writer.wait(), err) // what it was writing came first
}

// conclude takes the passes as far as the results need, and returns those.
func (r *run) conclude() ([]Result, error) {
	if err := r.drive(onDemand(r)); err != nil {
		return nil, err
	}
	results := make([]Result, len(r.Results))
	for i, n := range r.Results {
		v := r.now(n)
		if results[i] = (Result{Type: n.Type, Data: v.data, Len: v.int}); n.Op == prim.Len && n.Array.Result {
			var err error
			results[i].Type = n.Array.Elem
			if results[i].Data, err = deliver(r, n.Array); err != nil {
				return nil, err
			}
		}
	}
	return results, nil
}

// A policy chooses the next range of lanes. It makes more of the input exist, or reports that the run is over.
type policy func() (more bool, err error)

// drive runs in rounds. In each, next supplies some input, and every pass in turn catches up with it.
// So between rounds all is as if the input had ended there, but that lengths are cut off.
func (r *run) drive(next policy) error {
	for {
		if more, err := next(); err != nil || !more {
			return err
		}
		r.busy = false
		round := r.Meter.round(r)
		for i := range r.cursors {
			r.span = round.part(i, i+1, len(r.cursors))
			r.Meter.begin(r.span.part(0, 0, 1))
			if err := r.cursors[i].advance(); err != nil {
				return err
			}
		}
		if err := r.ctx.Err(); err != nil {
			return err
		}
	}
}

// prepare reads what may have changed since the last run, and finds the sources.
func (r *run) prepare() error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if !r.capture() {
		return ErrStale
	}
	for _, a := range r.Sources {
		if err := r.open(a); err != nil {
			return err
		}
	}
	if err := protectResults(r); err != nil || !r.Streams {
		return err
	}
	for _, n := range r.Results {
		if a := n.Array; a != nil && a.Into != nil && a.Into.Buffer == nil {
			stored := r.arrays[a]
			if stored.Cap = a.Into.Len; aim(r, a, nil) != nil || !stored.direct {
				r.newArray(a).Host = a.Elem.Make(0)
			}
		}
	}
	return nil
}

// capture reports whether the plan still holds, and takes the values that its funcs have captured.
func (r *run) capture() bool {
	for _, l := range r.Lifts {
		if l.Captured == nil {
			continue
		}
		values, ok := l.Captured()
		if !ok {
			return false
		}
		if len(values) > 0 {
			set(&r.captured, l, values)
		}
	}
	for op, g := range r.Groupings {
		if g.Is != prim.InOrder && op.Counterexample.Load() != nil && !r.Sharded {
			return false
		}
	}
	return !slices.ContainsFunc(r.Assumes, func(holds func() bool) bool { return !holds() })
}

// open finds a source's elements.
func (r *run) open(a *prim.Array) (err error) {
	from, stored := a.Source, r.newArray(a)
	switch stored.Host, stored.Len = from.Data, from.Len; {
	case from.Buffer != nil:
		stored.Block, err = r.Claim.Borrow(from)
	case from.Stream != nil && !r.Sharded:
		return openStream(r, a)
	}
	return blame(a, err)
}

// newArray gives a an empty array, in place of any that it has.
func (r *run) newArray(a *prim.Array) *array {
	r.forget([]*prim.Array{a})
	r.arrays[a] = &array{Array: memory.Array{Budget: &r.budget, Elem: a.Elem}}
	return r.arrays[a]
}

// cursorOf returns the cursor of the pass that stores a, or nil.
func (r *run) cursorOf(a *prim.Array) *cursor {
	if r.makers == nil {
		r.makers = map[*prim.Array]*cursor{}
		for i, p := range slices.Backward(r.Passes) {
			for _, out := range p.Outputs() {
				r.makers[out] = &r.cursors[i]
			}
		}
	}
	return r.makers[a]
}

// isRead reports whether a pass that reads a has yet to finish, or another plan may need it.
func (r *run) isRead(a *prim.Array) bool {
	for i := range slices.Backward(r.cursors) {
		if c := &r.cursors[i]; !c.finished && slices.Contains(c.Reads, a) {
			return true
		}
	}
	return r.keeps(a)
}

func (r *run) release() {
	for _, f := range r.feeds {
		f.Close()
	}
	for _, a := range r.arrays {
		a.Free()
	}
}

// Grouping implements Inputs.
func (r *run) Grouping(op *prim.Func) Grouping { return r.Groupings[op] }

// Reserve implements Inputs.
func (r *run) Reserve(bytes int) error { return r.budget.Take(bytes) }

// Observe implements Inputs.
func (r *run) Observe(t *prim.Type, values unsafe.Pointer, n int) {
	if r.Probe != nil && r.Probe.Folding != nil {
		r.Probe.Folding(t, values, n)
	}
}
