package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	random, xs, sum := rand.New(rand.NewPCG(1, 2)), make([]float64, 100_001), 0.0
	for i := range xs {
		xs[i] = 1e5 + random.ExpFloat64() // far enough from 0 to ruin sums of powers
		sum += xs[i] - 1e5
	}
	want := summary{n: float64(len(xs)), min: slices.Min(xs), max: slices.Max(xs), mean: 1e5 + sum/float64(len(xs))}
	for _, x := range xs {
		d := x - want.mean
		want.m2, want.m3, want.m4 = want.m2+d*d, want.m3+d*d*d, want.m4+d*d*d*d
	}
	demotest.Check(t, summarize(ranges.From(xs)), 1, func(t *testing.T, got summary) {
		if got.n != want.n || got.min != want.min || got.max != want.max {
			t.Errorf("got %v, want %v", got, want)
		}
		demotest.Near(t, got.mean, want.mean, 1e-13)
		demotest.Near(t, got.m2, want.m2, 1e-8)
		demotest.Near(t, got.m3, want.m3, 1e-8)
		demotest.Near(t, got.m4, want.m4, 1e-8)
	})
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "count     10000000\nmin       2.22e-07\nmax       17.483\nmean      1.000\nvariance  1.001\nskewness  1.999\nkurtosis  8.990\n")
}
