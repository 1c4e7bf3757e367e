package ranges

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/fuse/explain"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A query is all of a [Query] that doesn't depend on its type. That of the zero Query is nil.
//
// A program compiles every method of a generic type again for each element type,
// with all that it inlines. So those methods only call funcs that aren't inlined.
type query struct {
	stage  *adaptors.Query
	latest atomic.Pointer[distribute.Plan]
}

//go:noinline
func newQuery(stage *adaptors.Query) *query { return &query{stage: stage} }

// run puts the value of q at out.
func (q *query) run(ctx context.Context, claim *memory.Claim, opts []Option, out unsafe.Pointer) error {
	results, err := q.reporting(ctx, opts, &distribute.Job{Claim: claim})
	if err != nil {
		return err
	}
	return exported(q.stage.Finish(results, out))
}

var errGoexit = errors.New("ranges: a func called runtime.Goexit")

// start is run on another goroutine.
func (q *query) start(ctx context.Context, opts []Option, p *progress, out unsafe.Pointer) {
	opts, claim := slices.Clone(opts), q.claim()
	*p = progress{make(chan struct{}), errGoexit}
	go func() {
		defer close(p.done)
		defer claim.End()
		p.err = q.run(ctx, claim, opts, out)
	}()
}

// yield runs q, and hands its elements to block as it finds them.
// Once block has returned errBreak, nothing is an error.
func (q *query) yield(ctx context.Context, opts []Option, block func(data unsafe.Pointer, n int) error) error {
	ended := false
	_, err := q.reporting(ctx, opts, &distribute.Job{Yield: func(data unsafe.Pointer, n int) error {
		err := block(data, n)
		ended = ended || errors.Is(err, errBreak)
		return err
	}})
	if ended {
		return nil
	}
	return err
}

func (q *query) describe(opts []Option) (*fuse.Plan, error) {
	settings, err := configure(opts).settings()
	if err != nil {
		return nil, err
	}
	plan, err := q.plan(context.Background(), settings, nil)
	if err != nil {
		return nil, err
	}
	return fuse.NewPlan(explain.Describe(plan), q.otherWay(settings)), nil
}

func (q *query) trace(ctx context.Context, opts []Option) (*Trace, error) {
	settings, err := ready(ctx, configure(opts))
	if err != nil {
		return nil, err
	}
	settings.Buffered = true
	t := &Trace{other: q.otherWay(settings)}
	_, plan, err := q.execute(ctx, settings, &distribute.Job{Dry: true, Probe: &distribute.Probe{Before: t.trace.Watch}})
	if err != nil {
		return nil, err
	}
	t.plan = explain.Describe(plan)
	return t, nil
}

// otherWay returns a func that describes q as naive if settings are fused, and as fused if they are naive.
func (q *query) otherWay(settings distribute.Settings) func() *explain.Plan {
	settings.Naive = !settings.Naive
	return func() *explain.Plan {
		plan, err := q.plan(context.Background(), settings, nil)
		if err != nil {
			return nil
		}
		return explain.Describe(plan)
	}
}

func (q *query) plan(ctx context.Context, settings distribute.Settings, known map[*prim.Stage]*prim.Place) (*distribute.Plan, error) {
	primitives, err := q.primitives()
	if err != nil {
		return nil, err
	}
	primitives.Known = known
	return fuse.Passes(ctx, primitives, settings)
}

func (q *query) primitives() (prim.Query, error) {
	if q == nil {
		return prim.Query{}, errors.New("ranges: the Query is the zero one, which no terminal made")
	}
	return q.stage.Primitives()
}

//go:noinline
func (q *query) parts() (prim.Query, func([]distribute.Result) (any, error), error) {
	primitives, err := q.primitives()
	if err != nil {
		return primitives, nil, err
	}
	return primitives, q.stage.Value, nil
}

// claim gives q its place among the users of its buffers.
func (q *query) claim() *memory.Claim {
	if q == nil {
		return nil
	}
	return memory.NewClaim(q.stage.Buffers)
}

// execute runs the latest plan if that still fits, and otherwise a new one.
func (q *query) execute(ctx context.Context, settings distribute.Settings, job *distribute.Job) (results []distribute.Result, plan *distribute.Plan, err error) {
	if job.Claim == nil {
		job.Claim = q.claim()
		defer func() {
			job.Claim.End()
			job.Claim = nil
		}()
	}
	if err := job.Claim.Wait(ctx); err != nil {
		return nil, nil, err
	}
	if q != nil {
		plan = q.latest.Load()
	}
	results, err = nil, distribute.ErrStale
	if plan != nil && plan.Settings == settings {
		results, err = distribute.Run(ctx, plan, job)
	}
	for tries := 0; errors.Is(err, distribute.ErrStale) && tries < 3 || errors.Is(err, distribute.ErrWrongGuess); {
		if errors.Is(err, distribute.ErrStale) { // whereas no guess is made twice
			tries++
		}
		if plan, err = q.plan(ctx, settings, job.Known); err != nil {
			return nil, nil, err
		}
		if job.Known == nil {
			q.latest.Store(plan)
		} else {
			q.latest.Store(nil)
		}
		results, err = distribute.Run(ctx, plan, job)
	}
	if errors.Is(err, distribute.ErrFault) { // every func is lifted, so none can tell that it runs twice
		settings.LoopsOnly = true
		if plan, err = q.plan(ctx, settings, job.Known); err == nil {
			results, err = distribute.Run(ctx, plan, job)
		}
	}
	return results, plan, exported(err)
}
