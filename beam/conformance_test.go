package rangebeam

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/internal/conformance"
	"github.com/rangefuse/rangefuse/ranges"
)

var (
	elementsOfCase = RegisterRange("elementsOfCase", func(r ranges.Range[int64], stages []conformance.Stage) ranges.Range[int64] {
		return conformance.Build(r, stages).Range
	})
	groupsOfCase = RegisterQuery("groupsOfCase", func(r ranges.Range[int64], stages []conformance.Stage) ranges.Query[[][]int64] {
		return conformance.Build(r, stages).Groups.Collect()
	})
)

func TestConformsToOneMachine(t *testing.T) {
	// Prism spins while it waits for a worker, which on few cores keeps that from running.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(16, runtime.NumCPU())))
	const perJob = 10
	ran, refused := 0, 0
	for job, cases := range slices.Collect(slices.Chunk(conformance.Cases(t, ".."), perJob)) {
		if testing.Short() && job%8 != 0 {
			continue
		}
		trial := newTrial(t)
		for i, c := range cases {
			shardLen := []int{1, 2, 3, 5, 1, 8, 13}[(ran+i)%7]
			if c.N > 0 {
				shardLen = c.N/(2+i) + 1
			}
			err := addCase(trial, c, shardLen, i%3 == 0)
			if err == nil {
				ran++
			} else if refused++; !slices.ContainsFunc(c.Stages, conformance.Stage.IsOutOfOrder) || !strings.Contains(err.Error(), "can't be sharded") {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
		if len(trial.checks) > 0 {
			trial.run()
		}
	}
	t.Logf("%d cases ran, and %d that reverse or zip were refused", ran, refused)
}

func addCase(t *trial, c conformance.Case, shardLen int, positions bool) error {
	what := fmt.Sprintf("%s in shards of %d", c.Name, shardLen)
	in := Records[int64](t.file(bytesOf(c.Elements()))).ShardLen(shardLen)
	switch p := conformance.Build(ranges.From(c.Elements()), c.Stages); {
	case p.Grouped:
		groups, err := groupsOfCase.Reduce(t.Context(), t.scope, in, c.Stages)
		if err == nil {
			t.expectResult(what, groups, onOneMachine(t, p.Groups.Collect()))
		}
		return err
	case positions && c.N == 0:
		elements, err := elementsOfCase.Elements(t.Context(), t.scope, in, c.Stages)
		if err == nil {
			expectElements(t, what, elements, onOneMachine(t, p.Range.Collect()))
		}
		return err
	default:
		prefix := t.path()
		_, err := elementsOfCase.Write(t.Context(), t.scope, in, c.Stages, prefix)
		if err == nil {
			t.expectFiles(what, prefix, bytesOf(onOneMachine(t, p.Range.Collect())))
		}
		return err
	}
}
