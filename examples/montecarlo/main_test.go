package main

import (
	"math"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	const seed, n = 7, 100_001
	o := option{spot: 42, strike: 40, rate: 0.1, volatility: 0.2, years: 0.5}
	state, sum := uint64(seed), 0.0
	for range n {
		state += 0x9e3779b97f4a7c15 // splitmix64
		z := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		growth := (o.rate-o.volatility*o.volatility/2)*o.years + o.volatility*math.Sqrt(o.years)*normal(z^z>>31)
		sum += max(o.spot*math.Exp(growth)-o.strike, 0)
	}
	want := math.Exp(-o.rate*o.years) * sum / n
	demotest.Near(t, want, o.exact(), 0.01)
	demotest.Check(t, ranges.Mean(o.payoffs(seed, n)), 1, func(t *testing.T, got float64) { demotest.Near(t, got, want, 1e-11) })
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "simulated  8.0200 ± 0.0042\nexact      8.0214\n")
}
