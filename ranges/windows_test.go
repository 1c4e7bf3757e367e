package ranges_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

func foldedWindows[T any](xs []T, width int, op func(T, T) T) []T {
	return mapped(slid(xs, width), func(w []T) T { return fold(w[0], w[1:], op) })
}

func TestWindowsAreFoldedInOrder(t *testing.T) {
	xs := tabulate(orIfShort(9001, 3001), func(i int) affine { return affine{uint32(2*i + 1), uint32(i * i)} })
	ints := drawn(len(xs), func(r *rand.Rand) int16 { return int16(r.Uint32()) })
	for _, width := range []int{33, 64, 127, 500, len(xs) - 300, len(xs), len(xs) + 1} {
		maps, most := foldedWindows(xs, width, affine.then), foldedWindows(ints, width, ranges.Larger)
		eachWay(t, func(t *testing.T, w way) {
			expectAll(t, w, ranges.From(xs).Slide(width).Reduce1(affine.then), maps...)
			expectAll(t, w, ranges.FromSeq(slices.Values(xs)).Slide(width).Reduce(xs[5], affine.then), mapped(maps, xs[5].then)...)
			expectAll(t, w.strictly(), ranges.From(ints).Slide(width).Reduce1(ranges.Larger), most...)
			expectAll(t, w, ranges.From(ints).Slide(width).Stride(3).Reduce1(ranges.Larger), strided(most, 3)...)
		})
	}
}

func TestWindowsComposeWithOtherStages(t *testing.T) {
	xs := drawn(5000, func(r *rand.Rand) int { return r.IntN(1000) })
	sums := foldedWindows(xs, 40, ranges.Add)
	words := mapped(xs, strconv.Itoa)
	eachWay(t, func(t *testing.T, w way) {
		for _, r := range []ranges.Range[int]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
			windows := r.Slide(40).Reduce(0, ranges.Add)
			expectAll(t, w, windows.Filter(isEven).Scan(ranges.Larger), scanned(filtered(sums, isEven), ranges.Larger)...)
			expectAll(t, w, windows.Slide(50).Reduce1(ranges.Smaller), foldedWindows(sums, 50, ranges.Smaller)...)
			expectAll(t, w, r.Filter(isEven).Slide(40).Reduce1(ranges.Add), foldedWindows(filtered(xs, isEven), 40, ranges.Add)...)
			expectAll(t, w, ranges.Transform(windows, strconv.Itoa), mapped(sums, strconv.Itoa)...)
			expectAll(t, w, windows.Reverse().Take(2), sums[len(sums)-1], sums[len(sums)-2])
			expectAll(t, w, ranges.ZipTransform(windows, r.Slide(100).Reduce1(ranges.Larger), ranges.Add), tabulate(len(xs)-99, func(i int) int {
				return sums[i] + slices.Max(xs[i:i+100])
			})...)
			expect(t, w, ranges.Max(windows), slices.Max(sums))
		}
		expectAll(t, w, ranges.From(slices.Concat(xs[:4990], make([]int, 10))[:4990]).Concat(ranges.From(xs[4990:])).Slide(40).Reduce1(ranges.Add), sums...)
		expectAll(t, w, ranges.From(xs).Reverse().Slide(40).Reduce1(ranges.Add).Reverse(), sums...)
		expectAll(t, w, ranges.From(xs[:4970]).Cycle(2).Take(5000).Slide(40).Reduce1(ranges.Add), foldedWindows(slices.Concat(xs[:4970], xs[:30]), 40, ranges.Add)...)
		expectAll(t, w, ranges.From(words).Slide(40).Reduce1(ranges.Larger), foldedWindows(words, 40, ranges.Larger)...)
		expectAll(t, w, ranges.FromSeq(naturals).Slide(100).Reduce1(ranges.Add).Take(2), 4950, 5050)
		expectValues(t, w, ranges.Iota(0, 5000).Transform(failsAt(102, "too late")).Slide(100).Reduce1(ranges.Add).Take(3), []int{4950, 5050, 5150}, nil)
		expectError(t, w, ranges.Sum(ranges.Iota(0, 5000).Transform(failsAt(4999, "last")).Slide(100).Reduce1(ranges.Add)), nil, "last")
	})
}

func TestANaNOrAHugeValueAffectsOnlyItsWindows(t *testing.T) {
	xs := tabulate(6000, func(i int) float64 { return float64(i % 17) })
	xs[0], xs[700], xs[2048], xs[4000], xs[5999] = math.NaN(), 0x1p900, math.NaN(), math.Inf(1), math.NaN()
	larger := func(a, b float64) float64 {
		if b > a {
			return b
		}
		return a
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, op := range []func(a, b float64) float64{ranges.Add[float64], ranges.Larger[float64], larger} {
			expectSame(t, w, ranges.From(xs).Slide(100).Reduce1(op), foldedWindows(xs, 100, op))
			expectSame(t, w, ranges.FromSeq(slices.Values(xs)).Slide(100).Reduce1(op), foldedWindows(xs, 100, op))
		}
	})
}

func TestWindowsOfMinAndMaxTellZerosApart(t *testing.T) {
	xs := drawn(5000, func(r *rand.Rand) float32 { return float32(math.Copysign(0, float64(r.IntN(80)-1))) })
	eachWay(t, func(t *testing.T, w way) {
		for _, width := range []int{33, 64, 65} {
			negated := mapped(xs, func(x float32) float32 { return -x })
			expectSame(t, w, ranges.From(xs).Slide(width).Reduce1(ranges.Smaller), foldedWindows(xs, width, ranges.Smaller))
			expectSame(t, w, ranges.From(negated).Slide(width).Reduce1(ranges.Larger), foldedWindows(negated, width, ranges.Larger))
		}
	})
}

func TestWindowsOfAFoldAreThoseOfALoop(t *testing.T) {
	xs := drawn(3000, func(r *rand.Rand) int { return r.IntN(100) })
	for name, op := range folds {
		want := foldedWindows(xs, 50, op)
		eachWay(t, func(t *testing.T, w way) {
			w.name = name
			expectAll(t, w, ranges.From(xs).Slide(50).Reduce1(op), want...)
			expectAll(t, w, ranges.From(xs).Slide(50).Reduce1(unlifted(op)), want...)
		})
	}
}

func TestTheWorkOfAWindowDoesNotGrowWithItsWidth(t *testing.T) {
	const n = 60_000
	for _, width := range []int{100, 10_000} {
		var calls atomic.Int64
		add := func(a, b int) int { calls.Add(1); return a + b }
		expect(t, way{}, ranges.Max(ranges.Repeat(1, n).Slide(width).Reduce1(add)), width)
		if calls.Load() > 20*n {
			t.Errorf("windows of %d take %d calls each", width, calls.Load()/n)
		}
	}
}

func TestPromise3FloatsOfWindowsDoNotDependOnWorkersOrReads(t *testing.T) {
	xs := drawn(50_000, (*rand.Rand).Float32)
	for _, op := range []func(a, b float32) float32{ranges.Add[float32], unlifted(ranges.Add[float32])} {
		want, err := ranges.From(xs).Slide(300).Reduce1(op).Collect().Run(t.Context(), on(cpu.Device{Workers: 1})...)
		if err != nil {
			t.Fatal(err)
		}
		expectAll(t, way{opts: on(cpu.Device{Workers: 5})}, ranges.From(xs).Slide(300).Reduce1(op), want...)
		expectAll(t, way{}, ranges.FromSeq(slices.Values(xs)).Slide(300).Reduce1(op), want...)
	}
}

func TestWindowsShiftWithoutBeingStored(t *testing.T) {
	type ints = ranges.Range[int]
	xs := tabulate(orIfShort(9000, 3000), func(i int) int { return i * i % 1009 })
	sums := func(xs []int, width int) []int {
		return tabulate(len(xs)-width+1, func(i int) (sum int) {
			for _, x := range xs[i : i+width] {
				sum += x
			}
			return sum
		})
	}
	fast, slow := sums(xs, 50), sums(xs, 200)
	less := func(a, b int) int { return a - b }
	cases := []struct {
		of   func(ints) ints
		want []int
	}{
		{func(r ints) ints { return r.Slide(200).Drop(7).Take(2100).Reduce1(ranges.Add) }, slow[7:2107]},
		{func(r ints) ints { return r.Slide(50).Reduce1(ranges.Add).Drop(150) }, fast[150:]},
		{func(r ints) ints { return r.Slide(50).Stride(70).Reduce1(ranges.Add) }, tabulate((len(fast)+69)/70, func(i int) int { return fast[70*i] })},
		{func(r ints) ints { return r.Slide(20).Reduce1(ranges.Add).Slide(20).Reduce(0, ranges.Add) }, sums(sums(xs, 20), 20)},
		{func(r ints) ints {
			return ranges.ZipTransform(r.Slide(50).Reduce(0, ranges.Add).Drop(150), r.Slide(200).Reduce1(ranges.Add), less)
		}, tabulate(len(slow), func(i int) int { return fast[i+150] - slow[i] })},
		{func(r ints) ints {
			return ranges.ZipTransform(r.Slide(50).Reduce1(ranges.Add), r.Slide(200).Reduce1(ranges.Add), less)
		},
			tabulate(len(slow), func(i int) int { return fast[i] - slow[i] })},
		{func(r ints) ints { return ranges.ZipTransform(r.Drop(199), r.Slide(200).Reduce1(ranges.Add), less) },
			tabulate(len(slow), func(i int) int { return xs[i+199] - slow[i] })},
	}
	eachWay(t, func(t *testing.T, w way) {
		for i, c := range cases {
			expectAll(t, w, c.of(ranges.From(xs)), c.want...)
			expectAll(t, w, c.of(ranges.FromSeq(slices.Values(xs))), c.want...)
			if plan, err := c.of(ranges.From(xs)).Collect().Plan(w.opts...); w.name == "cpu" && lifts && (err != nil || len(plan.Passes) != 1) {
				t.Errorf("case %d: got %v and %v, want one pass", i, err, plan)
			}
		}
	})
}
