package ranges

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/internal/agree"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/explain"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// After a warm-up, a plan is timed at least minRuns times, and then until it has had maxRuns or enough.
const minRuns, maxRuns, enough = 2, 10, 250 * time.Millisecond

// An operator is regrouped at this many steps of its fold, or once it is suspected at this many.
const quickTries, thoroughTries = 1 << 10, 1 << 22

// Compare runs q naively and fused, several times each after a warm-up, and
// returns the fastest run of each. It leaves the dst of Into untouched, and
// buffers a stream.
//
// It returns an error if the two results differ by more than rounding. If q has
// operators it also folds them from left to right, and returns an error if
// another grouping gives another result, with a counter-example where it finds
// one. That is how to find an operator that isn't associative.
func (q Query[R]) Compare(ctx context.Context, opts ...Option) (*Comparison, error) {
	return q.core.compare(ctx, opts)
}

func (q *query) compare(ctx context.Context, opts []Option) (*Comparison, error) {
	settings, err := ready(ctx, opts)
	if err != nil {
		return nil, err
	}
	c, job := &Comparison{trace: new(explain.Trace)}, &exec.Job{Dry: true}
	settings.Naive, settings.Buffered = false, true
	fused, plan, err := q.measure(ctx, settings, job, &c.Fused, c.trace)
	if err != nil {
		return nil, err
	}
	folds, err := q.checkOperators(ctx, plan, job, fused)
	if err != nil {
		return nil, err
	}
	settings.Naive = true
	naive, _, err := q.measure(ctx, settings, job, &c.Naive, nil)
	if err != nil {
		return nil, err
	}
	if diff := folds.Differ(fused, naive); diff != nil {
		return nil, q.blame(ctx, plan, job, fmt.Errorf("the fused and the naive result differ: %w", diff))
	}
	c.Naive.Plan = fuse.NewPlan(c.Naive.described, func() *explain.Plan { return c.Fused.described })
	c.Fused.Plan = fuse.NewPlan(c.Fused.described, func() *explain.Plan { return c.Naive.described })
	return c, nil
}

// produce runs q for all that it produces.
func (q *query) produce(ctx context.Context, settings exec.Settings, job *exec.Job, probe exec.Probe) (any, *exec.Plan, error) {
	job.Probe = &probe
	results, plan, err := q.execute(ctx, settings, job)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := q.outcome(results)
	return outcome, plan, err
}

// measure runs q once to compile it and to fill in trace, if there is one, and then to time it.
func (q *query) measure(ctx context.Context, settings exec.Settings, job *exec.Job, best *Measurement, trace *explain.Trace) (outcome any, plan *exec.Plan, err error) {
	defer job.KeepResults()
	start := time.Now()
	if plan, err = q.plan(settings); err != nil {
		return nil, nil, err
	}
	compile := time.Since(start)
	q.latest.Store(plan)
	warmUp := exec.Probe{After: func(_ int, cost exec.Cost) { compile += cost.Compiling }}
	if trace != nil {
		warmUp.Before = trace.Watch
	}
	if _, _, err = q.produce(ctx, settings, job, warmUp); err != nil {
		return nil, nil, err
	}
	runs := 0
	for start = time.Now(); runs < minRuns || runs < maxRuns && time.Since(start) < enough; runs++ {
		var costs []exec.Cost
		timed := exec.Probe{After: func(pass int, cost exec.Cost) { costs = append(costs[:pass], cost) }}
		if outcome, plan, err = q.produce(ctx, settings, job, timed); err != nil {
			return nil, nil, err
		}
		if m := measurementOf(costs); runs == 0 || m.Time < best.Time {
			*best = m
		}
	}
	best.Compile, best.runs, best.described = compile, runs, explain.Describe(plan)
	return outcome, plan, nil
}

func measurementOf(costs []exec.Cost) (m Measurement) {
	for _, c := range costs {
		m.Passes = append(m.Passes, Cost{c.Time, c.Read + c.Written, c.Temporary})
		m.Cost = Cost{m.Time + c.Time, m.Bytes + c.Read + c.Written, max(m.Temporary, c.Temporary)}
		m.Copies += c.Copying
	}
	return m
}

// checkOperators fails if plan, whose outcome is got, has an operator that is seen not to be associative.
func (q *query) checkOperators(ctx context.Context, plan *exec.Plan, job *exec.Job, got any) (*agree.Folds, error) {
	folds := &agree.Folds{Tries: quickTries}
	if len(folding(plan, func(*prim.Func) bool { return true })) == 0 {
		return folds, nil
	}
	want, err := q.foldInOrder(ctx, plan, job, folds)
	if err != nil {
		return nil, err
	}
	if folds.Found != nil {
		return nil, notAssociative(plan, folds.Found)
	}
	if diff := folds.Differ(got, want); diff != nil {
		return nil, q.blame(ctx, plan, job, fmt.Errorf("the fused result and a fold from left to right differ: %w", diff))
	}
	return folds, nil
}

func (q *query) foldInOrder(ctx context.Context, plan *exec.Plan, job *exec.Job, folds *agree.Folds) (outcome any, err error) {
	defer job.KeepResults()
	settings := plan.Settings
	settings.LoopsOnly, settings.InOrder = true, true
	outcome, _, err = q.produce(ctx, settings, job, exec.Probe{Folding: folds.Watch})
	return outcome, err
}

// blame looks for the cause of diff among the user's operators.
func (q *query) blame(ctx context.Context, plan *exec.Plan, job *exec.Job, diff error) error {
	suspects := folding(plan, func(op *prim.Func) bool { return !op.Builtin })
	if len(suspects) == 0 {
		return fmt.Errorf("ranges: Compare: %w", diff)
	}
	folds := &agree.Folds{Tries: thoroughTries, Suspect: true}
	if _, err := q.foldInOrder(ctx, plan, job, folds); err != nil {
		return err
	}
	if folds.Found != nil {
		return fmt.Errorf("%w; %w", notAssociative(plan, folds.Found), diff)
	}
	return fmt.Errorf("ranges: Compare: %w; a func has effects, or the operator of %s isn't associative", diff, strings.Join(suspects, " or "))
}

func notAssociative(plan *exec.Plan, e *agree.CounterExample) error {
	stages := folding(plan, func(op *prim.Func) bool { return op == e.Op })
	return fmt.Errorf("ranges: Compare: the operator of %s isn't associative: %v", strings.Join(stages, " and "), e)
}

// folding names the stages of plan that have an operator for which which holds.
func folding(plan *exec.Plan, which func(op *prim.Func) bool) (stages []string) {
	for _, s := range plan.Stages {
		if slices.ContainsFunc(s.Funcs, func(f *prim.Func) bool { return f.Fold != nil && which(f) }) {
			stages = append(stages, s.Name+" at "+s.Site())
		}
	}
	return stages
}
