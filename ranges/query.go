package ranges

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/explain"
)

// A Query is a pipeline with its terminal, ready to plan or run. It can be run
// any number of times, and by many goroutines at once. The zero Query is an error.
type Query[R any] struct {
	stage   *adaptors.Query
	results int // how many the stage has
	finish  func([]exec.Result) (R, error)
	outcome func([]exec.Result) (any, error) // all that a run produces, for Compare
	latest  *atomic.Pointer[exec.Plan]
}

func newQuery[R any](stage *adaptors.Query, results int, finish func([]exec.Result) (R, error)) Query[R] {
	outcome := func(results []exec.Result) (any, error) { return finish(results) }
	return Query[R]{stage, results, finish, outcome, new(atomic.Pointer[exec.Plan])}
}

// Run runs q and returns its result. Running it again with the same options
// reuses the plan and its code. It waits for the runs begun before it that write
// a buffer that it uses, or read one that it writes.
func (q Query[R]) Run(ctx context.Context, opts ...Option) (R, error) {
	return q.run(ctx, new(exec.Job), opts)
}

func (q Query[R]) run(ctx context.Context, job *exec.Job, opts []Option) (result R, err error) {
	settings, err := ready(ctx, opts)
	if err != nil {
		return result, err
	}
	results, _, err := q.execute(ctx, settings, job)
	if err != nil {
		return result, err
	}
	return q.finish(results)
}

// Plan returns how Run would run q with the same options, or the error that
// a bad argument or [Strict] would give. It runs nothing.
func (q Query[R]) Plan(opts ...Option) (*fuse.Plan, error) {
	settings, err := configure(opts).settings()
	if err != nil {
		return nil, err
	}
	plan, err := q.plan(settings)
	if err != nil {
		return nil, err
	}
	return fuse.NewPlan(explain.Describe(plan), q.otherWay(settings)), nil
}

// otherWay returns a func that describes q as naive if settings are fused, and as fused if they are naive.
func (q Query[R]) otherWay(settings exec.Settings) func() *explain.Plan {
	settings.Naive = !settings.Naive
	return func() *explain.Plan {
		plan, err := q.plan(settings)
		if err != nil {
			return nil
		}
		return explain.Describe(plan)
	}
}

func (q Query[R]) plan(settings exec.Settings) (*exec.Plan, error) {
	if q.stage == nil {
		return nil, errors.New("ranges: the Query is the zero one, which no terminal made")
	}
	primitives, err := q.stage.Primitives()
	if err != nil {
		return nil, err
	}
	return fuse.Passes(primitives, settings)
}

// claim gives q its place among the users of its buffers.
func (q Query[R]) claim() *exec.Claim {
	if q.stage == nil {
		return nil
	}
	return exec.NewClaim(q.stage.Buffers)
}

// execute runs the latest plan if that still fits, and otherwise a new one.
func (q Query[R]) execute(ctx context.Context, settings exec.Settings, job *exec.Job) (results []exec.Result, plan *exec.Plan, err error) {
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
	if q.latest != nil {
		plan = q.latest.Load()
	}
	err = exec.ErrStale
	if plan != nil && plan.Settings == settings {
		results, err = plan.Run(ctx, job)
	}
	if errors.Is(err, exec.ErrStale) {
		if plan, err = q.plan(settings); err != nil {
			return nil, nil, err
		}
		q.latest.Store(plan)
		results, err = plan.Run(ctx, job)
	}
	if errors.Is(err, exec.ErrFault) { // every func is lifted, so none can tell that it runs twice
		settings.LoopsOnly = true
		if plan, err = q.plan(settings); err == nil {
			results, err = plan.Run(ctx, job)
		}
	}
	return results, plan, exported(err)
}
