package ranges_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// setOperation is the loop of std::set_union and its like. It keeps what is only in a, only in b or in both.
func setOperation[T cmp.Ordered](a, b []T, onlyA, onlyB, both bool) (out []T) {
	keep := func(wanted bool, from []T) []T {
		if wanted {
			out = append(out, from[0])
		}
		return from[1:]
	}
	for len(a)+len(b) > 0 {
		switch {
		case len(b) == 0 || len(a) > 0 && cmp.Less(a[0], b[0]):
			a = keep(onlyA, a)
		case len(a) == 0 || cmp.Less(b[0], a[0]):
			b = keep(onlyB, b)
		default:
			a, b = keep(both, a), b[1:]
		}
	}
	return out
}

func TestMergesAreThoseOfCpp(t *testing.T) {
	mergesOf(t, func(r *rand.Rand) int8 { return int8(r.IntN(7) - 3) })
	mergesOf(t, func(r *rand.Rand) uint32 { return r.Uint32N(3000) << 20 })
	mergesOf(t, awkwardFloat)
	mergesOf(t, shortWord)
}

func mergesOf[T cmp.Ordered](t *testing.T, draw func(*rand.Rand) T) {
	for _, lengths := range [][2]int{{0, 0}, {0, 5}, {5, 0}, {1, 700}, {63, 65}, {3000, 2001}} {
		a, b := stablySorted(drawn(lengths[0], draw), cmp.Compare), stablySorted(drawn(lengths[1], draw), cmp.Compare)
		x, y, merged := ranges.From(a), ranges.From(b), stablySorted(slices.Concat(a, b), cmp.Compare)
		eachWay(t, func(t *testing.T, w way) {
			expectSame(t, w, ranges.Merge(x, y), merged)
			expectSame(t, w, ranges.Union(x, y), setOperation(a, b, true, true, true))
			expectSame(t, w, ranges.Intersection(x, y), setOperation(a, b, false, false, true))
			expectSame(t, w, ranges.Difference(x, y), setOperation(a, b, true, false, false))
			expectSame(t, w, ranges.SymmetricDifference(x, y), setOperation(a, b, true, true, false))
		})
	}
}

func TestMergesOfDiscoveredAndSharedRanges(t *testing.T) {
	all := ranges.Iota(0, 600)
	evens, thirds := all.Filter(func(x int) bool { return x%2 == 0 }), all.Stride(3)
	eachWay(t, func(t *testing.T, w way) {
		w = w.strictly()
		expectAll(t, w, ranges.Intersection(evens, thirds), tabulate(100, func(i int) int { return 6 * i })...)
		expect(t, w, ranges.Union(evens, thirds).Count(), 400)
		expectAll(t, w, ranges.Merge(evens, evens).Take(5), 0, 0, 2, 2, 4)
		expectAll(t, w, ranges.Difference(evens, evens))
	})
}

func TestMergeOfUnsortedRangesLosesNoElement(t *testing.T) {
	a, b := drawn(3000, (*rand.Rand).Uint32), drawn(4000, (*rand.Rand).Uint32)
	want := slices.Sorted(slices.Values(slices.Concat(a, b)))
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, ranges.Sort(ranges.Merge(ranges.From(a), ranges.From(b))), want...)
	})
}
