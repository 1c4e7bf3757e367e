package ranges_test

import (
	"errors"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

// These are kinds of fault that parallel libraries are known for, each at its
// plainest. Their relatives are among the tests of the promises.

func TestHazardCountsPast32Bits(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		high := ranges.Iota(0, 1<<32+3).Filter(func(x int) bool { return x >= 1<<32 })
		sizes := ranges.Iota(0, 1<<31).ChunkBy(func(a, b int) bool { return a>>28 == b>>28 }).Sizes()
		switch {
		case w.name == "cpu naive":
			w.opts = append(w.opts, ranges.MemoryLimit(1<<30))
			expectError(t, w, high.Collect(), ranges.ErrTooLarge)
			expectError(t, w, sizes.Collect(), ranges.ErrTooLarge)
		case !lifts || testing.Short() || w.name != "cpu" && w.name != "gpu":
			t.Skip("too slow this way")
		default:
			expectAll(t, w, high, 1<<32, 1<<32+1, 1<<32+2)
			expectAll(t, w, sizes, slices.Repeat([]int{1 << 28}, 8)...)
		}
	})
}

func TestHazardNoEarlyExit(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		if r := ranges.Iota(0, 1<<62).Filter(func(x int) bool { return x == 0 }).Take(1); isNaive(w) {
			expectError(t, w, r.Collect(), ranges.ErrTooLarge, "Filter")
		} else {
			expectAll(t, w, r, 0)
		}
	})
}

func TestHazardLengthsThatWrap(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.ReplicateBy(of(1, 2, 3, 4), of(1<<62, 1<<62, 1<<62, 1<<62)).Collect(), nil, "ReplicateBy")
	})
}

func TestHazardExtremeArguments(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, of(1, 2, 3).Stride(math.MaxInt), 1)
		expect(t, w, of(1).Chunk(math.MaxInt).Collect(), [][]int{{1}})
	})
}

func TestHazardBadArguments(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, of(1).Stride(0).Collect(), nil, "Stride at hazards_test.go:")
		expectError(t, w, ranges.Gather(of(1, 2), of(0, 2)).Collect(), nil, "Gather at hazards_test.go:")
	})
}

func TestHazardOperandsSwapped(t *testing.T) {
	maps := tabulate(300_001, func(i int) affine { return affine{uint32(2*i + 3), uint32(i * i)} })
	sums := scanned(maps, affine.then)
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w.strictly(), ranges.From(maps).Scan(affine.then), sums...)
		expect(t, w.strictly(), ranges.From(maps).Reduce(affine{5, 7}, affine.then), affine{5, 7}.then(sums[len(sums)-1]))
	})
}

func TestHazardZeroTakenAsAnIdentity(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w.strictly(), of(2, 3, 4).Scan(func(a, b int) int { return a * b }), 2, 6, 24)
		expectAll(t, w.strictly(), of(-5, -7, -2).Scan(ranges.Larger), -5, -5, -2)
	})
}

func TestHazardFloatsThatVaryByRun(t *testing.T) {
	state := uint64(2)
	q := ranges.From(tabulate(3_000_000, func(int) float32 { return float32(splitmix64(&state)>>40) / (1 << 24) })).Scan(ranges.Add).Collect()
	for _, plan := range []ranges.Option{nil, ranges.Naive()} {
		var first []float32
		for workers := 1; workers <= 9; workers++ {
			got, err := q.Run(t.Context(), on(cpu.Device{Workers: workers}, plan)...)
			if first == nil {
				first = got
			}
			if err != nil || !slices.Equal(got, first) {
				t.Errorf("%d workers gave other bits than one, or the error %v", workers, err)
			}
		}
	}
}

func TestHazardFuncsFedPaddingOrDroppedElements(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w.strictly(), of(0, 2, 5).Filter(func(x int) bool { return x != 0 }).Transform(func(x int) int { return 10 / x }), 5, 2)
		expectAll(t, w.strictly(), of(7, 7, 7).Scan(func(a, b int) int { return a * b / b }), 7, 7, 7)
	})
}

func TestHazardAFuncCalledTwice(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		var calls atomic.Int64
		counted := ranges.Iota(0, 50_000).Transform(func(x int) int { calls.Add(1); return x })
		expect(t, w, counted.Filter(isEven).ChunkBy(func(a, b int) bool { return a/10 == b/10 }).Count(), 5000)
		if calls.Load() != 50_000 {
			t.Errorf("%d calls for 50,000 elements", calls.Load())
		}
	})
}

func TestHazardOutputOverInput(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		const n = 1 << 21
		xs := tabulate(n, func(i int) int { return i })
		expect(t, w, ranges.From(xs).Reverse().Filter(isEven).Into(xs), n/2)
		for i, x := range xs {
			if want := n - 2 - 2*i; i < n/2 && x != want || i >= n/2 && x != i {
				t.Fatalf("element %d is %d", i, x)
			}
		}
	})
}

func TestHazardAPanicInAWorker(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	q := ranges.Sum(ranges.Iota(-1_000_000, 1_000_001).Transform(func(x int) int { return 1e9 / x }))
	t.Run("ways", func(t *testing.T) {
		eachWay(t, func(t *testing.T, w way) {
			for range orIfShort(20, 2) {
				if _, ok := errors.AsType[*ranges.PanicError](errorOf(t, w.strictly(), q, nil, "divide by zero")); !ok {
					t.Fatal("the error is no PanicError")
				}
			}
			expect(t, w, ranges.Sum(of(1, 2)), 3)
		})
	})
}
