package ranges

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/internal/agree"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Comparison is what one query cost when run naively and when fused.
type Comparison struct{ Naive, Fused Measurement }

// A Measurement is what one way of running a query cost.
type Measurement struct {
	Plan  *fuse.Plan
	Time  time.Duration // of its passes, with their code already compiled
	Bytes int           // that its passes read and wrote

	copies time.Duration // to and from a device
}

// Compare runs q naively and fused, a few times each, and returns the fastest
// run of each. It leaves the dst of Into untouched, and buffers a stream.
//
// It returns an error if the two results differ by more than rounding. If q has
// operators it also folds them from left to right, and returns an error if that
// gives another result, which is how to find one that isn't associative.
func (q Query[R]) Compare(ctx context.Context, opts ...Option) (*Comparison, error) {
	settings, err := ready(ctx, opts)
	if err != nil {
		return nil, err
	}
	var c Comparison
	job := &exec.Job{Dry: true}
	settings.Buffered = true
	var folds agree.Folds
	settings.Naive = false
	fused, plan, err := q.measure(ctx, settings, job, &c.Fused)
	if err != nil {
		return nil, err
	}
	operators := operatorsOf(plan)
	if len(operators) > 0 {
		inOrder := settings
		inOrder.LoopsOnly, inOrder.InOrder = true, true
		job.Probe = &exec.Probe{Folding: folds.Watch}
		want, _, err := q.produce(ctx, inOrder, job)
		if err != nil {
			return nil, err
		}
		if diff := folds.Differ(fused, want); diff != nil {
			return nil, fmt.Errorf("ranges: Compare: the fused result and a fold from left to right differ: %w; the operator of %s isn't associative",
				diff, strings.Join(operators, " or "))
		}
		job.KeepResults()
	}
	settings.Naive = true
	naive, _, err := q.measure(ctx, settings, job, &c.Naive)
	if err != nil {
		return nil, err
	}
	if diff := folds.Differ(fused, naive); diff != nil {
		return nil, fmt.Errorf("ranges: Compare: the fused and the naive result differ: %w", diff)
	}
	return &c, nil
}

// produce runs q for all that it produces.
func (q Query[R]) produce(ctx context.Context, settings exec.Settings, job *exec.Job) (any, *exec.Plan, error) {
	results, plan, err := q.execute(ctx, settings, job)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := q.outcome(results)
	return outcome, plan, err
}

// measure runs q once to compile it, and then to time it.
func (q Query[R]) measure(ctx context.Context, settings exec.Settings, job *exec.Job, best *Measurement) (outcome any, plan *exec.Plan, err error) {
	const runs, enough = 5, 500 * time.Millisecond
	defer job.KeepResults()
	for run, start := 0, time.Now(); run < 2 || run < runs && time.Since(start) < enough; run++ {
		var m Measurement
		job.Probe = &exec.Probe{After: func(cost exec.Cost) {
			m.Time, m.Bytes, m.copies = m.Time+cost.Time, m.Bytes+cost.Read+cost.Written, m.copies+cost.Copying
		}}
		if outcome, plan, err = q.produce(ctx, settings, job); err != nil {
			return nil, nil, err
		}
		if run == 0 || m.Time < best.Time {
			*best = m
		}
	}
	best.Plan = fuse.Describe(plan)
	return outcome, plan, nil
}

// operatorsOf names the stages of plan whose results depend on how operands are grouped.
func operatorsOf(plan *exec.Plan) (stages []string) {
	for _, s := range plan.Stages {
		if slices.ContainsFunc(s.Funcs, func(f *prim.Func) bool { return f.Fold != nil }) {
			stages = append(stages, s.Name+" at "+s.Site())
		}
	}
	return stages
}

// String is a table of the time, passes and bytes moved, each way.
func (c *Comparison) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(w, "\ttime\tpasses\tbytes moved\t")
	row := func(name string, m Measurement) {
		if m.Plan != nil {
			fmt.Fprintf(w, "%s\t%.3f ms\t%d\t%s\t\n", name, milliseconds(m.Time), len(m.Plan.Passes), inUnits(m.Bytes))
		}
	}
	row("naive", c.Naive)
	row("fused", c.Fused)
	w.Flush()
	if c.Fused.Time > 0 {
		fmt.Fprintf(&text, "fused is %.1f times as fast", float64(c.Naive.Time)/float64(c.Fused.Time))
		if c.Fused.copies > 0 {
			fmt.Fprintf(&text, ", not counting %.3f ms of copies to and from the device", milliseconds(c.Fused.copies))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

func inUnits(bytes int) string {
	switch {
	case bytes >= 1e9:
		return fmt.Sprintf("%.2f GB", float64(bytes)/1e9)
	case bytes >= 1e6:
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	case bytes >= 1e4:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprint(bytes, " B")
}
