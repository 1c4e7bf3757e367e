package algorithms

import (
	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Histogram returns [kernel.Histogram].
func Histogram[I constraints.Integer]() prim.Algorithm {
	b := binning[I]{alone: count[I], shared: countShared[I], combine: func(a, b int) int { return a + b }}
	return prim.Algorithm{Method: kernel.Histogram, Checks: true, Go: b.run}
}

func count[I constraints.Integer](bins []int, in []I, lo, hi int) {
	for _, x := range in[lo:hi] {
		*binOf(bins, x)++
	}
}

// countShared adds a run of one integer at once, so that workers don't queue at its bin.
func countShared[I constraints.Integer](bins []int, in []I, lo, hi int) {
	for i := lo; i < hi; i++ {
		if i+1 == hi || in[i+1] != in[i] {
			atomically(binOf(bins, in[i])).Add(uintptr(i + 1 - lo))
			lo = i + 1
		}
	}
}
