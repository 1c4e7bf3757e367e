package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	random, scores := rand.New(rand.NewPCG(1, 2)), make([]float32, 70_001) // the last row is short
	for i := range scores {
		scores[i] = -500 + 20*random.Float32()
	}
	for _, columns := range []int{3, 256, 1000} {
		var want []float64
		for row := range slices.Chunk(scores, columns) {
			most, sum := slices.Max(row), 0.0
			for _, x := range row {
				sum += math.Exp(float64(x - most))
			}
			for _, x := range row {
				want = append(want, math.Exp(float64(x-most))/sum)
			}
		}
		demotest.Check(t, softmax(ranges.From(scores), columns).Collect(), 1, func(t *testing.T, got []float32) {
			if len(got) != len(want) {
				t.Fatalf("got %d values, want %d", len(got), len(want))
			}
			for i := range want {
				demotest.Near(t, float64(got[i]), want[i], 1e-5)
			}
		})
	}
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "row 0: column 81 is likeliest, at 0.0868\n")
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "ZipEach") }
