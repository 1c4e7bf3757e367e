package ranges_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/internal/gputest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestAnInputLargerThanTheDeviceGoesThroughByWindows(t *testing.T) {
	needLifting(t)
	xs := tabulate(1<<18+77, func(i int) int { return i * i % 1001 })
	d := &gputest.Simulated{Capacity: 1 << 16}
	w, r := way{"windows", []ranges.Option{ranges.On(d), ranges.Tiles(1024), ranges.Strict()}}, ranges.From(xs)
	rising := func(a, b int) bool { return a < b }

	expect(t, w, ranges.Sum(r), fold(0, xs, ranges.Add))
	expectAll(t, w, r.Filter(isEven).Scan(ranges.Add), scanned(filtered(xs, isEven), ranges.Add)...)
	expectAll(t, w, r.Reverse().Stride(3), strided(tabulate(len(xs), func(i int) int { return xs[len(xs)-1-i] }), 3)...)
	expectAll(t, w, r.ChunkBy(rising).Sizes(), mapped(chunkedBy(xs, rising), func(g []int) int { return len(g) })...)
	expectAll(t, w, r.Drop(200_000).Take(2), xs[200_000], xs[200_001])
	expectAll(t, w, of(7).Concat(r), append([]int{7}, xs...)...)
	expect(t, w, r.IndexFunc(func(x int) bool { return x == 4 }), 2)
	expectValues(t, w, r.Filter(isEven), filtered(xs, isEven), nil)
	dst := make([]int, len(xs))
	if expect(t, w, r.Filter(isEven).Into(dst), len(filtered(xs, isEven))); !slices.Equal(dst[:100_000], filtered(xs, isEven)[:100_000]) {
		t.Error("Into wrote other elements")
	}
	expectError(t, w, ranges.Sum(r.Transform(func(x int) int { return 1 / (x - 4) })), nil, "divide by zero")
	expectError(t, w, ranges.Gather(r, of(5, 1)).Collect(), ranges.ErrTooLarge) // it may read anywhere

	if used := d.Used(); used != 0 {
		t.Errorf("%d bytes of the device are still in use", used)
	}
}

// A rig is a buffer of ints on a device.
type rig struct {
	buffer ranges.Buffer[int]
	on     ranges.Option
	close  func()
}

func onEachDevice(t *testing.T, xs []int, test func(*testing.T, rig)) {
	needLifting(t)
	t.Run(simulated, func(t *testing.T) {
		d := new(gputest.Simulated)
		b := gputest.Wrap(d, slices.Clone(xs))
		test(t, rig{b, ranges.On(d), b.Close})
	})
	t.Run("gpu", func(t *testing.T) {
		d := gputest.Device(t)
		b, err := gpu.Upload(d, xs)
		if err != nil {
			t.Fatal(err)
		}
		test(t, rig{b, ranges.On(d), func() { b.Close() }})
	})
}

// A gate is an event that the test ends.
type gate chan struct{}

func (g gate) Done() <-chan struct{} { return g }
func (g gate) Err() error            { return nil }

func TestRunsOnOneBufferTakeTurnsAsTheyWereStarted(t *testing.T) {
	onEachDevice(t, make([]int, 10_000), func(t *testing.T, rig rig) {
		r, held := ranges.FromBuffer(rig.buffer), make(gate)
		r.IntoBuffer(rig.buffer).Start(t.Context(), rig.on, ranges.After(held)) // so that all pile up behind it

		cancelled, cancel := context.WithCancel(t.Context())
		var sums []*ranges.Event[int]
		for step := range 50 {
			r.Transform(func(x int) int { return (3*x + step) % 1009 }).IntoBuffer(rig.buffer).Start(t.Context(), rig.on)
			sums = append(sums, ranges.Sum(r).Start(t.Context(), rig.on), ranges.Sum(r).Start(t.Context()))
			if step == 0 {
				spoiler := ranges.Repeat(-1, 10_000).IntoBuffer(rig.buffer).Start(cancelled, rig.on)
				cancel()
				if _, err := spoiler.Wait(); !errors.Is(err, context.Canceled) {
					t.Errorf("a run that was cancelled while it waited gave %v", err)
				}
			}
		}
		cancel()
		rig.close()
		close(held)
		x := 0
		for i, sum := range sums {
			if i%2 == 0 {
				x = (3*x + i/2) % 1009
			}
			if got, err := sum.Wait(); err != nil || got != 10_000*x {
				t.Fatalf("sum %d is %d with the error %v, want %d", i, got, err, 10_000*x)
			}
		}
		expectError(t, way{}, ranges.Sum(r), nil, "FromBuffer", "closed")
	})
}

func TestReadersOfOneBufferDoNotWaitForEachOther(t *testing.T) {
	onEachDevice(t, []int{1, 2}, func(t *testing.T, rig rig) {
		q, held := ranges.Sum(ranges.FromBuffer(rig.buffer)), make(gate)
		first := q.Start(t.Context(), rig.on, ranges.After(held))
		expect(t, way{opts: []ranges.Option{rig.on}}, q, 3)
		close(held)
		if got, err := first.Wait(); got != 3 || err != nil {
			t.Errorf("got %d and the error %v", got, err)
		}
	})
}

func TestAfterWaitsForEventsAndFailsWithThem(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		xs, held := make([]int, 1000), make(gate)
		then := func(events ...ranges.Option) way { return way{w.name, slices.Concat(w.opts, events)} }
		fill := ranges.Repeat(2, len(xs)).Into(xs).Start(t.Context(), then(ranges.After(held)).opts...)
		sum := ranges.Sum(ranges.From(xs)).Start(t.Context(), then(ranges.After(fill)).opts...)
		select {
		case <-sum.Done():
			t.Error("a run ended before the event that it comes after")
		default:
		}
		close(held)
		if got, err := sum.Wait(); got != 2000 || err != nil || sum.Err() != nil {
			t.Errorf("got %d and the error %v", got, err)
		}
		failed := ranges.Mean(ranges.Range[int]{}).Start(t.Context(), w.opts...)
		expectError(t, then(ranges.After(fill, failed)), of(1).Count(), ranges.ErrEmpty, "an earlier run failed")
	})
}
