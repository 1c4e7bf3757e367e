package ranges

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/fuse/explain"
	"github.com/rangefuse/rangefuse/internal/agree"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// After a warm-up, a plan is timed at least minRuns times, and then until it has had maxRuns or enough.
const minRuns, maxRuns, enough = 2, 10, 250 * time.Millisecond

func (q *query) compare(ctx context.Context, opts []Option) (*Comparison, error) {
	settings, err := ready(ctx, configure(opts))
	if err != nil {
		return nil, err
	}
	c, job := &Comparison{trace: new(explain.Trace)}, &distribute.Job{Dry: true}
	settings.Naive, settings.Buffered = false, true
	fused, plan, err := q.measure(ctx, settings, job, &c.Fused, c.trace)
	if err != nil {
		return nil, err
	}
	rounding, err := q.checkOperators(ctx, plan, job, fused)
	if err != nil {
		return nil, err
	}
	settings.Naive = true
	naive, _, err := q.measure(ctx, settings, job, &c.Naive, nil)
	if err != nil {
		return nil, err
	}
	if diff := rounding.Differ(fused, naive); diff != nil {
		return nil, fmt.Errorf("ranges: Compare: the fused and the naive result differ: %w", diff)
	}
	c.Naive.Plan = fuse.NewPlan(c.Naive.described, func() *explain.Plan { return c.Fused.described })
	c.Fused.Plan = fuse.NewPlan(c.Fused.described, func() *explain.Plan { return c.Naive.described })
	return c, nil
}

// produce runs q for all that it produces.
func (q *query) produce(ctx context.Context, settings distribute.Settings, job *distribute.Job, probe distribute.Probe) (any, *distribute.Plan, error) {
	job.Probe = &probe
	results, plan, err := q.execute(ctx, settings, job)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := q.stage.Outcome(results)
	return outcome, plan, err
}

// measure runs q once to compile it and to fill in trace, if there is one, and then to time it.
func (q *query) measure(ctx context.Context, settings distribute.Settings, job *distribute.Job, best *Measurement, trace *explain.Trace) (outcome any, plan *distribute.Plan, err error) {
	defer job.KeepResults()
	start := time.Now()
	if plan, err = q.plan(ctx, settings, nil); err != nil {
		return nil, nil, err
	}
	compile := time.Since(start)
	q.latest.Store(plan)
	warmUp := distribute.Probe{After: func(_ int, cost distribute.Cost) { compile += cost.Compiling }}
	if trace != nil {
		warmUp.Before = trace.Watch
	}
	if _, _, err = q.produce(ctx, settings, job, warmUp); err != nil {
		return nil, nil, err
	}
	runs := 0
	for start = time.Now(); runs < minRuns || runs < maxRuns && time.Since(start) < enough; runs++ {
		var costs []distribute.Cost
		timed := distribute.Probe{After: func(pass int, cost distribute.Cost) { costs = append(costs[:pass], cost) }}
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

func measurementOf(costs []distribute.Cost) (m Measurement) {
	for _, c := range costs {
		m.Passes = append(m.Passes, Cost{c.Time, c.Read + c.Written, c.Temporary})
		m.Cost = Cost{m.Time + c.Time, m.Bytes + c.Read + c.Written, max(m.Temporary, c.Temporary)}
		m.Copies += c.Copying
	}
	return m
}

// checkOperators fails if plan, whose outcome is got, has an operator that is seen not to be associative.
func (q *query) checkOperators(ctx context.Context, plan *distribute.Plan, job *distribute.Job, got any) (*agree.Rounding, error) {
	rounding := new(agree.Rounding)
	if !slices.ContainsFunc(plan.Stages, func(s *prim.Stage) bool {
		return slices.ContainsFunc(s.Funcs, func(f *prim.Func) bool { return f.Fold != nil })
	}) {
		return rounding, nil
	}
	defer job.KeepResults()
	settings := plan.Settings
	settings.LoopsOnly, settings.InOrder = true, true
	want, _, err := q.produce(ctx, settings, job, distribute.Probe{Folding: rounding.Watch})
	if err != nil {
		return nil, err
	}
	if s, example := distribute.Refuted(plan.Stages); s != nil {
		return nil, fmt.Errorf("ranges: Compare: the operator of %s at %s isn't associative: %s", s.Name, s.Site(), example)
	}
	if diff := rounding.Differ(got, want); diff != nil {
		return nil, fmt.Errorf("ranges: Compare: the fused result and a fold from left to right differ: %w; a func has effects, or an operator isn't associative", diff)
	}
	return rounding, nil
}
