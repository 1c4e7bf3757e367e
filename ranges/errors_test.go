package ranges_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"strconv"
	"testing"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/ranges"
)

// site returns the file and line of its call.
func site() string {
	_, _, line, _ := runtime.Caller(1)
	return fmt.Sprint("errors_test.go:", line)
}

func TestPromise9ABadArgumentNamesItsAdaptorAndCallSite(t *testing.T) {
	r, g := of(1, 2), of(1, 2).Chunk(1)
	cases := []struct {
		r                   ranges.Range[int]
		site, name, message string
	}{
		{r.Stride(0).Take(1), site(), "Stride", "step is 0, want at least 1"},
		{r.Take(-1).Drop(-2), site(), "Take", "count is -1, want at least 0"},
		{r.Drop(-1), site(), "Drop", "count is -1"},
		{r.Cycle(-1), site(), "Cycle", "count is -1"},
		{r.Replicate(math.MinInt), site(), "Replicate", "count is -9223372036854775808"},
		{r.Chunk(0).Sizes(), site(), "Chunk", "size is 0"},
		{r.Slide(-3).Join(), site(), "Slide", "size is -3"},
		{g.Stride(0).Join(), site(), "Stride", "step is 0"},
		{g.Take(-1).Join(), site(), "Take", "count is -1"},
		{r.Filter(nil), site(), "Filter", "the func is nil"},
		{r.Transform((func(int) int)(nil)), site(), "Transform", "the func is nil"},
		{ranges.TryTransform[int, int](r, nil), site(), "TryTransform", "the func is nil"},
		{r.Concat(ranges.Repeat(1, -1)), site(), "Repeat", "count is -1"},
		{ranges.Iota(math.MinInt, math.MaxInt), site(), "Iota", "past the largest int"},
		{ranges.FromBuffer[int](nil), site(), "FromBuffer", "nil"},
		{ranges.FromBuffer((*gpu.Buffer[int])(nil)), site(), "FromBuffer", "didn't come from Upload or Alloc"},
		{ranges.FromSeq[int](nil), site(), "FromSeq", "nil"},
		{of([]int{1}).Split([]int{1}).Sizes(), site(), "Split", "[]int isn't comparable"},
		{of[any](1).Split([]int{1}).Sizes(), site(), "Split", "element 0 of the pattern isn't comparable"},
		{ranges.Gather(r, of(0, 2, 3)), site(), "Gather", "index 2 is out of range for length 2"},
		{ranges.Gather(r.Take(0), of[int8](-1)), site(), "Gather", "index -1 is out of range for length 0"},
		{ranges.ChunkAt(r, of(0, 3)).Sizes(), site(), "ChunkAt", "offset 3 is out of range"},
		{ranges.TransformGroups(ranges.ChunkAt(r, of(2, 1)), func(w []int) int { return w[len(w)/2] }), site(), "ChunkAt", "offsets fall from 2 to 1"},
		{ranges.ReplicateBy(r, of(1, -1)), site(), "ReplicateBy", "a count is -1"},
		{ranges.ReplicateBy(r, of(1)), site(), "ReplicateBy", "there are 1 counts for 2 elements"},
		{ranges.ReplicateBy(r.Filter(isEven), r), site(), "ReplicateBy", "don't match"},
		{r.SplitWhere(of(true, false, true)).Sizes(), site(), "SplitWhere", "3 flags for 2 elements"},
		{ranges.ZipEach(g, of(1), ranges.Add).Join(), site(), "ZipEach", "groups"},
		{ranges.ReplicateBy(of(1, 2, 3, 4), ranges.Repeat(1<<62, 4)), site(), "ReplicateBy", "longer than the largest int"},
		{r.Cycle(1 << 62), site(), "Cycle", "longer than the largest int"},
		{r.Filter(func(int) bool { return true }).Replicate(1 << 62), site(), "Replicate", "longer than the largest int"},
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, c := range cases {
			words := []string{fmt.Sprintf("ranges: %s at %s: ", c.name, c.site), c.message}
			expectError(t, w, c.r.Collect(), nil, words...)
			expectError(t, w, c.r.Reduce(0, ranges.Add), nil, words...)
		}
		expectError(t, w, ranges.Gather(r, of(5)).Count(), nil, "Gather")
	})
}

func TestBadOptionsAndZeroValues(t *testing.T) {
	q := of(1).Count()
	expectError(t, way{opts: on(cpu.Device{Workers: -1})}, q, nil, "Workers is -1")
	expectError(t, way{opts: on(cpu.Device{MaxISA: 9})}, q, nil, "MaxISA")
	for _, target := range []ranges.Target{nil, (*gpu.Device)(nil), (*cpu.Device)(nil), new(gpu.Device)} {
		expectError(t, way{opts: []ranges.Option{ranges.On(target)}}, q, nil, "On")
	}
	expectError(t, way{}, ranges.Query[int]{}, nil, "zero")
	expectError(t, way{}, ranges.Both(q, ranges.Query[int]{}), nil, "zero")
	expect(t, way{opts: []ranges.Option{nil}}, ranges.Range[string]{}.Collect(), nil)
	expect(t, way{}, ranges.Groups[int]{}.Count(), 0)

	deep := of(1)
	for range 10_001 {
		deep = deep.Drop(0)
	}
	expectError(t, way{}, deep.Count(), nil, "more than 10000 stages")
}

func TestExtremeArgumentsAreNotErrors(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for _, r := range []ranges.Range[int]{of(1, 2, 3), of(1, 2, 3).Filter(func(x int) bool { return x > 0 }), of(1, 1, 1).Scan(ranges.Add)} {
			expectAll(t, w, r.Stride(math.MaxInt), 1)
			expectAll(t, w, r.Drop(1).Stride(math.MaxInt).Stride(math.MaxInt), 2)
			expectAll(t, w, r.Take(math.MaxInt), 1, 2, 3)
			expectAll(t, w, r.Drop(math.MaxInt).Drop(math.MaxInt))
			expectAll(t, w, r.Chunk(math.MaxInt).Sizes(), 3)
			expectAll(t, w, r.Chunk(math.MaxInt).Reduce(0, ranges.Add), 6)
			expectAll(t, w, r.Slide(math.MaxInt).Reduce(0, ranges.Add))
			expectAll(t, w, r.Take(0).Cycle(math.MaxInt).Replicate(math.MaxInt))
		}
		expectAll(t, w, ranges.Iota[int8](-128, 127).Stride(127), -128, -1, 126)
		expectAll(t, w, ranges.Iota[uint64](math.MaxUint64-1, math.MaxUint64), math.MaxUint64-1)
		expectAll(t, w, ranges.Iota(5, 2))
	})
}

func TestNoElementsIsErrEmptyWhereThereIsNoInit(t *testing.T) {
	none := of(1).Filter(isEven)
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.Mean(none), ranges.ErrEmpty, "Mean")
		expectError(t, w, ranges.Min(none), ranges.ErrEmpty, "Min")
		expectError(t, w, none.MaxFunc(func(a, b int) int { return a - b }), ranges.ErrEmpty, "MaxFunc")
		expectError(t, w, of(1, 0).Split(0).Reduce1(ranges.Add).Collect(), ranges.ErrEmpty, "Reduce1")
		expect(t, w, ranges.Sum(none), 0)
		expect(t, w, none.Reduce(7, ranges.Add), 7)
	})
}

func TestPromise9WhatMemoryCannotHoldIsErrTooLarge(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.Iota(0, 1<<62).Collect(), ranges.ErrTooLarge, "Collect")
		expectError(t, w, ranges.Repeat(byte(0), 1<<50).Collect(), ranges.ErrTooLarge)
		expectError(t, w, ranges.ReplicateBy(of(1), of(1<<50)).Collect(), ranges.ErrTooLarge)
	})
}

func TestPromise8APanicNamesItsStageAndSite(t *testing.T) {
	q, at := ranges.Sum(ranges.Iota(-200_000, 200_000).Transform(func(x int) int { return 1e9 / x })), site()
	eachWay(t, func(t *testing.T, w way) {
		err := errorOf(t, w.strictly(), q, nil, "divide by zero")
		p, isPanic := errors.AsType[*ranges.PanicError](err)
		if _, isRuntime := errors.AsType[runtime.Error](err); !isPanic || !isRuntime || p.Stage != "Transform" || p.Site != at {
			t.Errorf("got %#v, want a runtime.Error in Transform at %s", err, at)
		}
	})
}

func TestAPanicInExpandNamesItsElementAmongThoseThatAFilterKept(t *testing.T) {
	copies := func(f func(x, i int) int) ranges.Range[int] {
		return ranges.Expand(ranges.Iota(0, 1000).Filter(isEven), func(x int) int { return x % 3 }, f)
	}
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, copies(func(x, i int) int { return len(fmt.Sprint(x, i)) }).Take(4), 3, 3, 3, 3)
		expect(t, w, ranges.Sum(copies(func(x, i int) int { return x / max(x, i) * len(fmt.Sprint(i)) })), 500)
		for _, f := range []func(x, i int) int{
			func(x, i int) int { return i / (x - 700) },
			func(x, i int) int { return len(fmt.Sprint(i)) / (x - 700) },
		} {
			err := errorOf(t, w, ranges.Sum(copies(f)), nil, "divide by zero")
			if p, ok := errors.AsType[*ranges.PanicError](err); !ok || p.Index != 350 {
				t.Errorf("got %#v, want a panic at element 350", err)
			}
		}
	})
}

// failsAt returns a func that panics with value on the element bad.
func failsAt(bad int, value string) func(int) int {
	return func(x int) int {
		if x == bad {
			panic(value)
		}
		return x
	}
}

func TestPromise8TheEarliestPanicWins(t *testing.T) {
	r := ranges.Iota(0, 100_000)
	eachWay(t, func(t *testing.T, w way) {
		wins := func(r ranges.Range[int]) {
			t.Helper()
			expectError(t, w, ranges.Sum(r), nil, "panic: wins")
			expectError(t, w, r.Collect(), nil, "panic: wins")
		}
		for _, at := range []int{0, 64, 70_002, 99_996} {
			wins(r.Transform(failsAt(at+2, "loses")).Filter(isEven).Transform(failsAt(at, "wins")))
			wins(r.Transform(failsAt(at, "wins")).Filter(isEven).Transform(failsAt(at, "loses")))
			wins(r.Transform(failsAt(at, "wins")).Transform(failsAt(99_999, "loses")).Chunk(3).Reduce(0, ranges.Add))
			wins(r.Chunk(2).Transform(func(g []int) int { return failsAt(at, "wins")(g[0]) }))
		}
		wins(r.Scan(func(int, int) int { panic("wins") }))
		wins(r.ChunkBy(func(_, b int) bool { return failsAt(5, "wins")(b) > 0 }).Sizes())
		expectError(t, w, of(1).Reduce(0, func(int, int) int { panic("wins") }), nil, "Reduce", "panic: wins")
		expectError(t, w, of(1, 0).Split(0).Filter(func(g []int) bool { return g[0] > 0 }).Count(), nil, "index out of range [0] with length 0")
	})
}

func TestPromise8APanicPastWhereASequentialRunStopsIsDiscarded(t *testing.T) {
	r := ranges.Iota(0, 100_000).Transform(failsAt(6, "too late"))
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, r.Take(6), 0, 1, 2, 3, 4, 5)
		expectAll(t, w, r.Filter(isEven).Take(3), 0, 2, 4)
		expectAll(t, w, r.TakeWhile(func(x int) bool { return x < 5 }).Chunk(3).Sizes(), 3, 2)
		expectAll(t, w, r.Scan(ranges.Add).Take(6), 0, 1, 3, 6, 10, 15)
		expectAll(t, w, r.Chunk(3).Reduce(0, ranges.Add).Take(2), 3, 12)
		expectAll(t, w, r.Filter(isEven).Chunk(3).Reduce(0, ranges.Add).Take(1), 6)
		expectAll(t, w, r.Split(2).Transform(func(g []int) int { return g[len(g)/2] }).Take(1), 1)
		expect(t, w, r.IndexFunc(func(x int) bool { return x == 5 }), 5)
		expectError(t, w, r.Filter(isEven).Take(4).Collect(), nil, "too late")
		expectError(t, w, r.Filter(isEven).Drop(10).Count(), nil, "too late")
		expectError(t, w, r.Filter(isEven).Reverse().Take(1).Collect(), nil, "too late")
	})
}

func TestPromise8TryTransformEndsWithTheEarliestError(t *testing.T) {
	r := ranges.TryTransform(ranges.Iota(0, 50_000), func(x int) (int, error) {
		if x%10_000 == 9_999 {
			return 0, fmt.Errorf("element %d: %w", x, io.ErrUnexpectedEOF)
		}
		return -x, nil
	})
	eachWay(t, func(t *testing.T, w way) {
		err := errorOf(t, w, r.Collect(), io.ErrUnexpectedEOF, "TryTransform", "element 9999:")
		if _, ok := errors.AsType[*ranges.PanicError](err); ok {
			t.Errorf("%v is a panic", err)
		}
		expectError(t, w, r.Count(), io.ErrUnexpectedEOF)
		expectAll(t, w, r.Take(2), 0, -1)
	})
}

func TestARefusalOfTryTransformNamesTheUsersLine(t *testing.T) {
	needLifting(t)
	r, at := ranges.TryTransform(of(1), func(x int) (*int, error) { return &x, nil }), site()
	expectError(t, way{opts: []ranges.Option{ranges.Strict()}}, r.Collect(), nil, "lifted: "+at+": ")
}

func TestAnErrorIsReportedThoughNothingAfterItIsKept(t *testing.T) {
	type ints = ranges.Range[int]
	first := func(group []int) int { return group[0] }
	eachWay(t, func(t *testing.T, w way) {
		parsed := ranges.TryTransform(of("1", "x", "3"), strconv.Atoi)
		for _, r := range []ints{
			parsed.Drop(3), parsed.Stride(3), parsed.Drop(9).Take(1), parsed.Stride(2).Drop(2), parsed.Drop(5).Concat(of(7)), parsed.Take(3).Drop(3), parsed.Take(2).Stride(2),
			parsed.Reverse().Drop(3), ranges.Sort(parsed).Drop(3), parsed.Scan(ranges.Add).Stride(7), parsed.Slide(4).Sizes(), parsed.Replicate(2).Drop(6),
			ranges.TransformGroups(parsed.Chunk(1).Stride(3), first), parsed.Chunk(2).Drop(2).Join(), of(7).Concat(parsed).Drop(4),
		} {
			expectError(t, w, r.Collect(), strconv.ErrSyntax)
			expectError(t, w, r.Count(), strconv.ErrSyntax)
		}
		expectAll(t, w, parsed.Stride(3).Take(1), 1)
		expectAll(t, w, ranges.ZipTransform(parsed.Stride(3), of(7), ranges.Add), 8)
		expectError(t, w, ranges.CSV(ranges.Text("a,b\nc\"d\n"), ',').Drop(256).Count(), csv.ErrBareQuote)
	})
}

func TestAFailureThatIsNotReachedDoesNotEndAnotherBranch(t *testing.T) {
	const n = 9000
	in, even := ranges.Iota(0, n), func(x int) bool { return x%2 == 0 }
	middles := ranges.TransformGroups(in.Transform(failingAt(4100)).Filter(even).Slide(3), func(window []int) int { return window[len(window)/2] })
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, ranges.ZipTransform(middles, ranges.Sort(in.Filter(even)), ranges.Add).Take(3), 2, 6, 10)
		expectAll(t, w, ranges.ZipTransform(middles, in.Filter(even).Reverse(), ranges.Add).Take(2), n, n)
		expect(t, w, ranges.Both(ranges.Sum(middles.Take(2)), ranges.Sum(in)), ranges.Pair[int, int]{First: 6, Second: n * (n - 1) / 2})
	})
}
