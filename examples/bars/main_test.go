package main

import (
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
)

func TestMatchesAPlainLoop(t *testing.T) {
	trades := append(randomWalk(100_000), trade{millisecond: 23 * 3_600_000, cents: 7, shares: 1})
	var want []bar
	for _, t := range trades {
		if minute := t.millisecond / 60_000; len(want) == 0 || want[len(want)-1].minute != minute {
			want = append(want, bar{minute: minute, open: t.cents, low: t.cents})
		}
		b := &want[len(want)-1]
		b.high, b.low, b.close = max(b.high, t.cents), min(b.low, t.cents), t.cents
		b.volume += int64(t.shares)
	}
	demotest.Check(t, barsOf(trades).Collect(), 1, demotest.Equal(want))
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "1000000 trades are 384 bars\n        open   high    low  close  volume\n09:30  20000  20058  19997  20057  649882\n")
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "ChunkBy") }
