package ranges_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

func quantilesOf[T ranges.Number](xs []T, qs ...float64) []float64 {
	sorted := slices.Sorted(slices.Values(xs))
	return mapped(qs, func(q float64) float64 {
		rank, t := math.Modf(q * float64(len(xs)-1))
		a, b := float64(sorted[int(rank)]), float64(sorted[min(int(rank)+1, len(xs)-1)])
		if t < 0.5 {
			return a + float64((b-a)*t)
		}
		return b - float64((b-a)*(1-t))
	})
}

func TestQuantilesAreThoseOfASort(t *testing.T) {
	few, many := []float64{0.5, 0, 1, 0.999, 0.25, 0.5}, tabulate(101, func(i int) float64 { return float64(i) / 100 })
	for _, n := range []int{1, 2, 100, 40_001} {
		floats, dice := drawn(n, (*rand.Rand).NormFloat64), drawn(n, func(r *rand.Rand) int8 { return int8(r.IntN(6)*51 - 128) })
		eachWay(t, func(t *testing.T, w way) {
			for _, qs := range [][]float64{few, many, nil} {
				expect(t, w, ranges.Quantiles(ranges.From(floats), qs...), quantilesOf(floats, qs...))
				expect(t, w, ranges.Quantiles(ranges.FromSeq(slices.Values(dice)), qs...), quantilesOf(dice, qs...))
			}
			expect(t, w, ranges.Quantiles(ranges.Iota(0, n).Filter(isEven), few...), quantilesOf(filtered(upTo(n), isEven), few...))
		})
	}
}

func TestQuantilesOfAwkwardInput(t *testing.T) {
	spoilt := drawn(40_000, (*rand.Rand).Float64)
	spoilt[31_234] = math.NaN()
	for want, xs := range map[string][]float64{
		"[NaN NaN]": spoilt, "[NaN NaN] ": {1, math.NaN()}, "[1 +Inf]": {1, math.Inf(1)}, "[-Inf -Inf]": {math.Inf(-1), math.Inf(-1), 3},
		"[-1.7976931348623157e+308 0]": {math.MaxFloat64, -math.MaxFloat64},
	} {
		if got, err := ranges.Quantiles(ranges.From(xs), 0, 0.5).Run(t.Context()); err != nil || !strings.HasPrefix(want, fmt.Sprint(got)) {
			t.Errorf("got %v, %v; want %s", got, err, want)
		}
	}
	expectError(t, way{}, ranges.Quantiles(of[int](), 0.5), ranges.ErrEmpty, "Quantiles")
	for _, q := range []float64{-0.1, 50, math.NaN()} {
		expectError(t, way{}, ranges.Quantiles(of(1), 0.5, q), nil, "want 0 to 1")
	}
	unsorted := []int{3, 1, 2}
	if expect(t, way{}, ranges.Quantiles(ranges.From(unsorted), 0.5), []float64{2}); unsorted[0] != 3 {
		t.Errorf("the source is now %v", unsorted)
	}
}

func summaryOf[T ranges.Number](xs []T, exact func(T) *big.Rat) ranges.Summary[T] {
	sum, squares, n := new(big.Rat), new(big.Rat), int64(len(xs))
	for _, x := range xs {
		sum.Add(sum, exact(x))
		squares.Add(squares, new(big.Rat).Mul(exact(x), exact(x)))
	}
	mean := new(big.Rat).Mul(sum, big.NewRat(1, n))
	squares.Sub(squares, sum.Mul(sum, mean))
	s := ranges.Summary[T]{Count: len(xs), Min: slices.Min(xs), Max: slices.Max(xs)}
	s.Mean, _ = mean.Float64()
	s.Variance, _ = squares.Mul(squares, big.NewRat(1, max(n-1, 1))).Float64()
	return s
}

func expectSummary[T ranges.Number](t *testing.T, xs []T, exact func(T) *big.Rat) {
	want := summaryOf(xs, exact)
	eachWay(t, func(t *testing.T, w way) {
		for _, r := range []ranges.Range[T]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
			got, err := ranges.Summarize(r).Run(t.Context(), w.strictly().opts...)
			meanIsNear := math.Abs(got.Mean-want.Mean) <= 1e-12*(math.Abs(want.Mean)+math.Sqrt(want.Variance))
			if err != nil || got.Count != want.Count || got.Min != want.Min || got.Max != want.Max || !meanIsNear || !(math.Abs(got.Variance-want.Variance) <= 1e-11*want.Variance) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
	})
}

func TestASummaryIsAccurateWhenTheMeanIsHugeBesideTheSpread(t *testing.T) {
	ofFloat := func(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }
	ofInt := func(x int64) *big.Rat { return big.NewRat(x, 1) }
	for _, n := range []int{1, 2, 9001} {
		expectSummary(t, drawn(n, func(r *rand.Rand) float64 { return 1e15 + r.NormFloat64() }), ofFloat)
		expectSummary(t, drawn(n, func(r *rand.Rand) int64 { return math.MaxInt64 - r.Int64N(9) }), ofInt)
	}
	expectSummary(t, append(drawn(9001, (*rand.Rand).NormFloat64), -1e6), ofFloat)
	expectSummary(t, drawn(9001, func(r *rand.Rand) int64 { return int64(r.Uint64()) }), ofInt)
	expectSummary(t, slices.Repeat([]float64{0.1}, 9001), ofFloat)
	expectSummary(t, []float64{1e-153, 2e-153, 3e-153}, ofFloat)
	expectSummary(t, append([]float64{-1e9}, slices.Repeat([]float64{1000.1}, 9000)...), ofFloat)
	expectSummary(t, []int64{math.MinInt64, math.MaxInt64, 1025}, ofInt)
}

func TestASummaryOfAwkwardInput(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expect(t, w, ranges.Summarize(of(1).Filter(isEven)), ranges.Summary[int]{})
		for want, xs := range map[string][]float64{"{3 NaN NaN NaN NaN}": {1, math.NaN(), 2}, "{2 1 +Inf +Inf NaN}": {1, math.Inf(1)}} {
			if got, err := ranges.Summarize(ranges.From(xs)).Run(t.Context(), w.opts...); fmt.Sprint(got) != want || err != nil {
				t.Errorf("got %v, %v; want %s", got, err, want)
			}
		}
	})
}

func TestFoldMergesItsPiecesInOrder(t *testing.T) {
	type rises struct{ first, last, count, n int }
	add := func(a rises, x int) rises {
		if a.n == 0 {
			a.first = x
		} else if x > a.last {
			a.count++
		}
		a.last, a.n = x, a.n+1
		return a
	}
	merge := func(a, b rises) rises {
		if a.last < b.first {
			a.count++
		}
		return rises{a.first, b.last, a.count + b.count, a.n + b.n}
	}
	for _, n := range []int{0, 1, 20_001} {
		xs := drawn(n, func(r *rand.Rand) int { return r.IntN(50) })
		var want rises
		counts := map[int]int{}
		for _, x := range xs {
			want = add(want, x)
			counts[x]++
		}
		eachWay(t, func(t *testing.T, w way) {
			for _, r := range []ranges.Range[int]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
				expect(t, w, ranges.Fold(r, func() rises { return rises{} }, add, merge), want)
				expect(t, w, ranges.Fold(r, func() int { return 0 }, func(sum, x int) int { return sum + x*x }, ranges.Add), fold(0, xs, func(sum, x int) int { return sum + x*x }))
				expect(t, w, ranges.Fold(r, func() map[int]int { return map[int]int{} }, func(m map[int]int, x int) map[int]int { m[x]++; return m }, func(a, b map[int]int) map[int]int {
					for x, n := range b {
						a[x] += n
					}
					return a
				}), counts)
			}
		})
	}
}

func TestFoldMakesFewAccumulators(t *testing.T) {
	const n = 1 << 20
	var made atomic.Int64
	start := func() *[64]int { made.Add(1); return new([64]int) }
	add := func(bins *[64]int, x int) *[64]int { bins[x%64]++; return bins }
	merge := func(a, b *[64]int) *[64]int {
		for i := range a {
			a[i] += b[i]
		}
		return a
	}
	if expect(t, way{}, ranges.Fold(ranges.Iota(0, n), start, add, merge), (*[64]int)(slices.Repeat([]int{n / 64}, 64))); made.Load() > n/1000 {
		t.Errorf("%d elements took %d accumulators", n, made.Load())
	}
}

func TestPromise3FloatsOfAFoldDoNotDependOnWorkers(t *testing.T) {
	xs := drawn(300_000, (*rand.Rand).Float32)
	q := ranges.Fold(ranges.From(xs), func() *float32 { return new(float32) }, func(sum *float32, x float32) *float32 { *sum += x; return sum }, func(a, b *float32) *float32 { *a += *b; return a })
	want, err := q.Run(t.Context(), on(cpu.Device{Workers: 1})...)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, way{opts: on(cpu.Device{Workers: 7})}, q, want)
}

func TestAPanicInAFoldIsAnError(t *testing.T) {
	none, all := func() []int { return nil }, func(a, b []int) []int { return append(a, b...) }
	eachWay(t, func(t *testing.T, w way) {
		err := errorOf(t, w, ranges.Fold(ranges.Iota(0, 9000), none, func(a []int, x int) []int { return append(a, failsAt(8000, "add")(x)) }, all), nil, "Fold at", "add")
		if p, ok := errors.AsType[*ranges.PanicError](err); !ok || p.Index != 8000 {
			t.Errorf("got %#v", err)
		}
		merges := ranges.Fold(ranges.Iota(0, 300_000), none, func(a []int, _ int) []int { return a }, func(_, _ []int) []int { panic("merge") })
		if p, ok := errors.AsType[*ranges.PanicError](errorOf(t, w, merges, nil, "merge")); !ok || p.Index != -1 {
			t.Errorf("got %#v for a merge, which is of no element", p)
		}
		expectError(t, w, ranges.Fold(of[int](), func() int { panic("start") }, ranges.Add, ranges.Add), nil, "Fold at", "start")
		expectError(t, w, ranges.Fold(of(1), nil, ranges.Add[int], ranges.Add), nil, "the func is nil")
	})
}

func TestSortEachBeforeTakeEachSelects(t *testing.T) {
	xs := drawn(200_000, (*rand.Rand).Int)
	var calls atomic.Int64
	compare := func(a, b int) int { calls.Add(1); return cmp.Compare(a, b) }
	want := mapped(slices.Collect(slices.Chunk(xs, 10_000)), func(g []int) []int { return slices.Sorted(slices.Values(g))[:3] })
	if expect(t, way{}, ranges.From(xs).Chunk(10_000).SortEach(compare).TakeEach(3).Collect(), want); int(calls.Load()) > 2*len(xs) {
		t.Errorf("%d elements took %d comparisons", len(xs), calls.Load())
	}
}

func TestTheFirstPiecesOfLongLines(t *testing.T) {
	lines := tabulate(40, func(i int) string { return strings.Join(tabulate(i*3, strconv.Itoa), ", ") })
	eachWay(t, func(t *testing.T, w way) {
		for _, separator := range []string{",", ", "} {
			pieces := ranges.SplitEach(ranges.Lines(ranges.Text(strings.Join(lines, "\n"))), []byte(separator)...).DropEach(1).TakeEach(20)
			expectAll(t, w, ranges.TransformGroups(pieces, func(some [][]byte) string { return string(bytes.Join(some, []byte("|"))) }), mapped(lines, func(line string) string {
				all := strings.Split(line, separator)
				return strings.Join(all[1:min(len(all), 21)], "|")
			})...)
		}
	})
}
