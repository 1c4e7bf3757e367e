package ranges_test

import (
	"io"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

func limited(bytes int, opts ...ranges.Option) way {
	return way{"limited", append(slices.Clone(opts), ranges.MemoryLimit(bytes))}
}

func TestTheCollectorsSoftLimitRefusesNothing(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(4 << 20))
	if got, err := ranges.Iota(0, 1<<20).Collect().Run(t.Context()); len(got) != 1<<20 {
		t.Errorf("got %d elements, %v", len(got), err)
	}
}

func TestAResultThatFitsIsNotRefused(t *testing.T) {
	const limit = 4 << 20
	for _, isa := range []cpu.ISA{cpu.AnyISA, cpu.GoLoops} {
		for _, kept := range []int{10, limit / 8 / 5, limit / 8 * 9 / 10} {
			w := limited(limit, ranges.On(cpu.Device{Workers: 64, MaxISA: isa}))
			expectAll(t, w, ranges.Iota(0, 1<<22).Filter(func(x int) bool { return x < kept }), upTo(kept)...)
		}
		w := limited(limit, ranges.On(cpu.Device{MaxISA: isa}))
		expectAll(t, w, ranges.FromSeq(slices.Values(upTo(limit/8*2/3))), upTo(limit/8*2/3)...)
		expectError(t, w, ranges.Iota(0, 1<<22).Filter(isEven).Collect(), ranges.ErrTooLarge)
		expectError(t, w, counting(new(int)).Chunk(100).Drop(1).Collect(), ranges.ErrTooLarge)
	}
}

func TestCapturedRowsAreCopiedOnlyIfTheyFitAndRepayIt(t *testing.T) {
	rows := slices.Repeat([][]int{upTo(10_000)}, 2000)
	q := ranges.Sum(ranges.Iota(0, 3).Transform(func(i int) int { return rows[i][i] }))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	expect(t, way{}, q, 3)
	expect(t, limited(1<<20), q, 3)
	expect(t, way{}, ranges.Sum(ranges.FromSeq(slices.Values(upTo(3))).Transform(func(i int) int { return rows[i][i] })), 3)
	expect(t, way{}, ranges.Iota(0, 1<<40).IndexFunc(func(i int) bool { return rows[i][i] == 2 }), 2)
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 16<<20 {
		t.Errorf("three look-ups allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	if lifts {
		expectError(t, limited(1<<20).strictly(), q, ranges.ErrTooLarge, "Transform")
	}
}

// keptAlive returns the bytes that stay in the heap for the result of q.
func keptAlive[R any](t *testing.T, q ranges.Query[R], opts ...ranges.Option) int {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // which empties pools
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	result, err := q.Run(t.Context(), opts...)
	if err != nil {
		t.Error(err)
	}
	defer runtime.KeepAlive(q)
	defer runtime.KeepAlive(result)
	return heap() - before
}

func TestAFewKeptLinesDoNotKeepTheRest(t *testing.T) {
	text := strings.Repeat(strings.Repeat("a line of some length\n", 50_000)+"X\n", 8)
	marked := func(w []byte) bool { return w[0] == 'X' }
	streamed := func() ranges.Groups[byte] { return ranges.Lines(ranges.FromReader(strings.NewReader(text))) }
	for name, bytes := range map[string]int{
		"a stream's": keptAlive(t, streamed().Filter(marked).Collect(), ranges.MemoryLimit(4<<20)),
		"a text's":   keptAlive(t, ranges.Lines(ranges.Text(text)).Filter(marked).Collect()),
		"views of":   keptAlive(t, ranges.TransformGroups(streamed().Filter(marked), func(w []byte) []byte { return w[:1] }).Collect()),
		"strings of": keptAlive(t, ranges.Strings(ranges.Lines(ranges.From([]byte(text)))).Filter(func(s string) bool { return s == "X" }).Collect()),
	} {
		if bytes > 1<<20 {
			t.Errorf("%s eight lines keep %d bytes alive", name, bytes)
		}
	}
}

func TestAFewKeptRecordsDoNotKeepTheRest(t *testing.T) {
	text := ranges.Text(strings.Repeat("kept,b,c\n"+strings.Repeat("dropped,b,c\n", 99), 2000))
	records := ranges.CSV(text, ',').Filter(func(fields []string) bool { return fields[0] == "kept" })
	pieces := ranges.SplitEach(ranges.Lines(text), ',').Filter(func(fields [][]byte) bool { return len(fields[0]) == 4 })
	keptAlive(t, records.Collect()) // whose code stays
	if ofRecords, ofPieces := keptAlive(t, records.Collect()), keptAlive(t, pieces.Collect()); max(ofRecords, ofPieces) > 1<<20 {
		t.Errorf("2,000 short records keep %d bytes alive, and as pieces %d", ofRecords, ofPieces)
	}
}

// A result's room follows its rate so far, so these leave it far short.
func TestAResultMayComeAllAtTheEnd(t *testing.T) {
	const n = 60_000
	late := func(x int) bool { return x > n*9/10 || x%10_000 == 1 }
	xs := tabulate(n, func(i int) int { return i })
	want := filtered(xs, late)
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range []ranges.Range[int]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
			some := source.Filter(late)
			expectAll(t, w, some, want...)
			expectAll(t, w, some.Chunk(7).Reduce1(ranges.Smaller), strided(want, 7)...)
			expectAll(t, w, ranges.Transform(some, strconv.Itoa).Take(len(want)-9), mapped(want[:len(want)-9], strconv.Itoa)...)
		}
	})
}

func TestWhatOutgrowsTheLimitIsRefused(t *testing.T) {
	for _, device := range []cpu.Device{{Workers: 2}, {Workers: 2, MaxISA: cpu.GoLoops}} {
		w := way{opts: on(device, ranges.MemoryLimit(10<<20))}
		expectError(t, w, ranges.DistinctBy(ranges.Iota(0, 600_000), func(x int) int { return x }).Count(), ranges.ErrTooLarge)
		expectError(t, w, ranges.Iota(0, math.MaxInt>>22).Slide(math.MaxInt>>23).Reduce1(ranges.Add).Take(1).Collect(), nil, "Reduce1 at")
	}
}

func TestWhatAFlatTransformGivesIsNotAllKept(t *testing.T) {
	const n = 4 << 20
	w := way{opts: on(cpu.Device{Workers: 2}, ranges.MemoryLimit(32<<20))}
	twice := ranges.FlatTransform(ranges.Iota(0, n), func(to []int64, x int) []int64 { return append(to, int64(x), int64(x)) })
	expect(t, w.strictly(), ranges.Sum(twice), n*(n-1))
	late := ranges.FlatTransform(ranges.Iota(0, 1<<20), func(to []byte, x int) []byte {
		if x < 900_000 {
			return to
		}
		return append(to, make([]byte, 300)...)
	})
	expect(t, w, ranges.WriteTo(late, io.Discard), 300*(1<<20-900_000))
}

func TestATakeEndsARangeThatIsAsLongAsAnyCanBe(t *testing.T) {
	for _, w := range []way{{}, {"Go loops", on(cpu.Device{MaxISA: cpu.GoLoops})}} {
		all := ranges.Iota(0, math.MaxInt)
		expectAll(t, w, all.Filter(isEven).Take(3), 0, 2, 4)
		expect(t, w, all.Chunk(3).Scan(ranges.Add).Take(2).Collect(), [][]int{{0, 1, 3}, {3, 7, 12}})
	}
}
