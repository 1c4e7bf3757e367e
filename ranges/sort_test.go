package ranges_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// keyLengths lie on either side of the tiny tiles, and past a few of the GPU's.
var keyLengths = []int{0, 1, 2, 64, 65, 700, 9001}

// drawn returns n results of draw, the same on every run.
func drawn[T any](n int, draw func(*rand.Rand) T) []T {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	return tabulate(n, func(int) T { return draw(r) })
}

// awkwardFloat is often a NaN of either sign, a zero of either sign, or at an end of the floats.
func awkwardFloat(r *rand.Rand) float64 {
	special := []float64{0, math.NaN(), math.Inf(1), math.SmallestNonzeroFloat64, math.SmallestNonzeroFloat32, math.MaxFloat32, 1}
	if i := r.IntN(2 * len(special)); i < len(special) {
		return math.Copysign(special[i], r.Float64()-0.5)
	}
	return r.NormFloat64()
}

func shortWord(r *rand.Rand) string {
	stem := []string{"", "\x00", "a", "a\x00", "\xff", "precisely", "precisely so"}[r.IntN(7)]
	return stem + strings.Repeat("z", r.IntN(3)) + fmt.Sprint(r.IntN(40))[1:]
}

// expectSame is expectAll for elements that == can't check: it tells -0 from +0, and finds a NaN to be itself.
func expectSame[T any](t *testing.T, w way, r ranges.Range[T], want []T) {
	t.Helper()
	got, err := r.Collect().Run(context.Background(), w.opts...)
	if err != nil || len(got) != len(want) {
		t.Fatalf("got %d of %T and error %v, want %d", len(got), got, err, len(want))
	}
	for i := range got {
		if any(got[i]) != any(want[i]) || isFloatZero(got[i]) {
			if fmt.Sprint(got[i]) != fmt.Sprint(want[i]) {
				t.Fatalf("element %d of %d is %T %[3]v, want %v", i, len(got), got[i], want[i])
			}
		}
	}
}

func isFloatZero(x any) bool { return x == 0.0 || x == float32(0) }

func stablySorted[T any](xs []T, compare func(a, b T) int) []T {
	return slices.SortedStableFunc(slices.Values(xs), compare)
}

func positionsByKey[K cmp.Ordered](keys []K) []int {
	return stablySorted(tabulate(len(keys), func(i int) int { return i }), func(i, j int) int { return cmp.Compare(keys[i], keys[j]) })
}

// sortsOf checks Sort and SortBy, whole and before a Take.
func sortsOf[K cmp.Ordered](t *testing.T, name string, draw func(*rand.Rand) K) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		var inputs [][]K
		var orders [][]int
		for _, n := range keyLengths {
			inputs = append(inputs, drawn(n, draw))
			orders = append(orders, positionsByKey(inputs[len(inputs)-1]))
		}
		eachWay(t, func(t *testing.T, w way) {
			for i, keys := range inputs {
				n, order := len(keys), orders[i]
				want := tabulate(n, func(i int) K { return keys[order[i]] })
				sorted := ranges.Sort(ranges.From(keys))
				by := ranges.SortBy(ranges.Iota(0, n), func(i int) K { return keys[i] })
				expectSame(t, w, sorted, want)
				expectAll(t, w, by, order...)
				k := n/20 + 1
				expectSame(t, w, sorted.Take(k), want[:min(k, n)])
				expectAll(t, w, by.Take(k), order[:min(k, n)]...)
			}
		})
	})
}

func TestSortOrdersKeysStably(t *testing.T) {
	sortsOf(t, "uint32", (*rand.Rand).Uint32)
	sortsOf(t, "int32 about zero", func(r *rand.Rand) int32 { return r.Int32N(600) - 300 })
	sortsOf(t, "int64", func(r *rand.Rand) int64 { return int64(r.Uint64()) >> r.IntN(64) })
	sortsOf(t, "int64 at its ends", func(r *rand.Rand) int64 { return math.MaxInt64 + r.Int64N(4) - 1 })
	sortsOf(t, "uint64 with few bits that vary", func(r *rand.Rand) uint64 { return r.Uint64()&0x8000_0ff0_0000_0100 | 0xaa })
	sortsOf(t, "all equal", func(*rand.Rand) uint32 { return math.MaxUint32 })
	sortsOf(t, "float64", awkwardFloat)
	sortsOf(t, "string", shortWord)
	sortsOf(t, "string with a long stem", func(r *rand.Rand) string {
		return strings.Repeat("/shop/\x00", r.IntN(4)) + "https://shop.example/"[:r.IntN(4)*7] + shortWord(r)
	})
}

// A padded has bytes that belong to no field.
type padded struct {
	rank int8
	id   int32
}

func byRank(a, b padded) int { return int(a.rank) - int(b.rank) }

func ranked(n int) []padded {
	r := rand.New(rand.NewPCG(2, 3))
	return tabulate(n, func(i int) padded { return padded{int8(r.IntN(50) - 25), int32(i)} })
}

func TestSortFuncIsStable(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for _, n := range keyLengths {
			xs := ranked(n)
			want, sorted := stablySorted(xs, byRank), ranges.From(xs).SortFunc(byRank)
			expectAll(t, w.strictly(), sorted, want...)
			for _, k := range []int{0, 1, n / 8, n - 1, n + 1} {
				expectAll(t, w.strictly(), sorted.Take(max(k, 0)), want[:max(0, min(k, n))]...)
			}
		}
	})
}

func TestSortFuncReadsWhatItCapturesOnEachRun(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		weights, sign := drawn(256, (*rand.Rand).Int32), 1
		byWeight := func(a, b uint8) int { return sign * cmp.Compare(weights[a], weights[b]) }
		xs := drawn(3000, func(r *rand.Rand) uint8 { return uint8(r.Int()) })
		q := ranges.From(xs).SortFunc(byWeight).Collect()
		expect(t, w.strictly(), q, stablySorted(xs, byWeight))
		sign, weights[7] = -1, 0
		expect(t, w.strictly(), q, stablySorted(xs, byWeight))
	})
}

func TestSortsOfPatterns(t *testing.T) {
	const n = 70_001 // past the CPU's own tiles
	patterns := []func(i int) int{
		func(i int) int { return i },
		func(i int) int { return -i },
		func(i int) int { return min(i, n-i) },
		func(i int) int { return i % 264 << 40 }, // in step with the sample of a top-k
	}
	for _, pattern := range patterns {
		xs := tabulate(n, pattern)
		want := slices.Sorted(slices.Values(xs))
		eachWay(t, func(t *testing.T, w way) {
			for _, sorted := range []ranges.Range[int]{ranges.Sort(ranges.From(xs)), ranges.From(xs).SortFunc(cmp.Compare)} {
				expectAll(t, w, sorted, want...)
				expectAll(t, w, sorted.Take(300), want[:300]...)
			}
		})
	}
}

func TestSortsComposeWithOtherStages(t *testing.T) {
	xs := drawn(1000, func(r *rand.Rand) int { return r.IntN(500) })
	isOdd := func(x int) bool { return x%2 != 0 }
	want := slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(xs), func(x int) bool { return !isOdd(x) })))
	eachWay(t, func(t *testing.T, w way) {
		w = w.strictly()
		sorted := ranges.Sort(ranges.From(xs).Filter(isOdd))
		expectAll(t, w, ranges.Unique(sorted), slices.Compact(slices.Clone(want))...)
		expectAll(t, w, sorted.Drop(3).Take(2), want[3:5]...)
		expectAll(t, w, sorted.Reverse().Take(1), want[len(want)-1])
		expectAll(t, w, sorted.Take(2).Concat(sorted), slices.Concat(want[:2], want)...)
		least := sorted.Take(5)
		expectAll(t, w, least.Take(2).Concat(least), slices.Concat(want[:2], want[:5])...)
		expect(t, w, ranges.Both(sorted.Take(2).Collect(), sorted.Count()), ranges.Pair[[]int, int]{want[:2], len(want)})

		inPlace := slices.Clone(xs)
		expect(t, w, ranges.Sort(ranges.From(inPlace)).Into(inPlace), len(xs))
		if !slices.Equal(inPlace, slices.Sorted(slices.Values(xs))) {
			t.Error("sorting a slice into itself didn't sort it")
		}
	})
}

func TestInconsistentComparisonsLoseNoElement(t *testing.T) {
	comparisons := []func(a, b int) int{
		func(a, b int) int { return -1 },
		func(a, b int) int { return (a*31+b*17)%3 - 1 },
	}
	want := tabulate(5000, func(i int) int { return i })
	eachWay(t, func(t *testing.T, w way) {
		for _, compare := range comparisons {
			shuffled := ranges.From(want).SortFunc(compare)
			expectAll(t, w, ranges.Sort(shuffled), want...)
			expect(t, w, ranges.Unique(ranges.Sort(shuffled.Take(40))).Count(), 40)
		}
	})
}

func TestGroupByGroupsInOrderOfKey(t *testing.T) {
	groupsOf(t, func(r *rand.Rand) int16 { return int16(r.IntN(90) - 45) })
	groupsOf(t, awkwardFloat)
	groupsOf(t, shortWord)
}

func groupsOf[K cmp.Ordered](t *testing.T, draw func(*rand.Rand) K) {
	eachWay(t, func(t *testing.T, w way) {
		for _, n := range []int{0, 1, 700} {
			keys := drawn(n, draw)
			var want [][]int
			var lasts []int
			for _, i := range positionsByKey(keys) {
				if len(want) == 0 || cmp.Compare(keys[i], keys[lasts[len(lasts)-1]]) != 0 {
					want, lasts = append(want, nil), append(lasts, 0)
				}
				want[len(want)-1], lasts[len(lasts)-1] = append(want[len(want)-1], i), i
			}
			groups := ranges.GroupBy(ranges.Iota(0, n), func(i int) K { return keys[i] })
			expect(t, w, groups.Collect(), want)
			expectAll(t, w, groups.Reduce1(func(_, b int) int { return b }), lasts...)
			expectAll(t, w, groups.Sizes(), tabulate(len(want), func(i int) int { return len(want[i]) })...)
		}
	})
}

func TestBoundsAreThoseOfABinarySearch(t *testing.T) {
	boundsOf(t, func(r *rand.Rand) int8 { return int8(r.Int()) })
	boundsOf(t, awkwardFloat)
	boundsOf(t, shortWord)
}

func TestSearchesThatRiseAreMerged(t *testing.T) {
	sorted := slices.Sorted(slices.Values(append(drawn(3000, func(r *rand.Rand) float64 { return float64(r.IntN(2000)) }), math.NaN(), math.NaN())))
	dense := tabulate(5000, func(i int) float64 { return float64(i/2 - 100) })
	queries := slices.Concat(dense, []float64{math.NaN()}, strided(dense, 700), dense[:900], slices.Repeat([]float64{math.NaN()}, 1100))
	count := func(passed func(element, x float64) bool) []int {
		return mapped(queries, func(x float64) int {
			return sort.Search(len(sorted), func(i int) bool { return !passed(sorted[i], x) })
		})
	}
	less, atMost := count(cmp.Less), count(func(element, x float64) bool { return !cmp.Less(x, element) })
	eachWay(t, func(t *testing.T, w way) {
		for _, xs := range []ranges.Range[float64]{ranges.From(queries), ranges.FromSeq(slices.Values(queries))} {
			expectAll(t, w.strictly(), ranges.LowerBound(ranges.From(sorted), xs), less...)
			expectAll(t, w.strictly(), ranges.UpperBound(ranges.From(sorted), xs), atMost...)
		}
	})
}

func TestSortsNoticeInputThatIsInOrderOrReversed(t *testing.T) {
	const n = 20_001
	for _, key := range []func(i int) int{itself[int], func(i int) int { return -i }, func(i int) int { return -i / 3 }, func(i int) int { return -i / 9000 }} {
		order := positionsByKey(tabulate(n, key))
		eachWay(t, func(t *testing.T, w way) {
			expectAll(t, w, ranges.SortBy(ranges.Iota(0, n), key), order...)
			expectAll(t, w, ranges.Sort(ranges.Iota(0, n).Transform(key)), mapped(order, key)...)
			expectAll(t, w, ranges.Iota(0, n).SortFunc(func(i, j int) int { return key(i) - key(j) }), order...)
		})
		var calls atomic.Int64
		if expectAll(t, way{}, ranges.Iota(0, n).SortFunc(func(i, j int) int { calls.Add(1); return key(i) - key(j) }), order...); calls.Load() > 2*n {
			t.Errorf("%d elements took %d comparisons", n, calls.Load())
		}
	}
}

func boundsOf[T cmp.Ordered](t *testing.T, draw func(*rand.Rand) T) {
	queries := drawn(333, draw)
	eachWay(t, func(t *testing.T, w way) {
		for _, n := range []int{0, 1, 2, 3, 64, 700} {
			xs := drawn(n, draw)
			sorted := slices.Sorted(slices.Values(xs))
			want := tabulate(len(queries), func(i int) int {
				at, _ := slices.BinarySearch(sorted, queries[i])
				return at
			})
			expectAll(t, w, ranges.LowerBound(ranges.Sort(ranges.From(xs)), ranges.From(queries)), want...)
			for i, x := range queries {
				for want[i] < n && cmp.Compare(sorted[want[i]], x) == 0 {
					want[i]++
				}
			}
			expectAll(t, w, ranges.UpperBound(ranges.From(sorted), ranges.From(queries)), want...)
		}
	})
}

func TestASmallElementIsSortedWithItsKey(t *testing.T) {
	type small struct {
		flag  bool
		key   float64
		low   int16
		share float32
	}
	xs := drawn(30_001, func(r *rand.Rand) small { return small{r.IntN(2) == 0, awkwardFloat(r), int16(r.Int()), r.Float32()} })
	key, computed := func(x small) float64 { return x.key }, func(x small) int { return int(x.low) % 100 }
	byKey := mapped(positionsByKey(mapped(xs, key)), func(i int) small { return xs[i] })
	eachWay(t, func(t *testing.T, w way) {
		expectSame(t, w, ranges.SortBy(ranges.From(xs), key), byKey)
		expectSame(t, w, ranges.SortBy(ranges.From(xs), key).Take(5000), byKey[:5000])
		expectSame(t, w, ranges.GroupBy(ranges.From(xs), key).Join(), byKey)
		expectSame(t, w, ranges.SortBy(ranges.From(xs), computed), mapped(positionsByKey(mapped(xs, computed)), func(i int) small { return xs[i] }))
	})
}
