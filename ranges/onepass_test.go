package ranges_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/ranges"
)

// A lost fusion shows as a diff in testdata/one_pass.txt. RANGEFUSE_UPDATE=1 rewrites that.
func TestTheseTakeOnePass(t *testing.T) {
	needLifting(t)
	xs, text := ranges.From(make([]int, 1000)), ranges.Text("to be or not")
	evens, runs := xs.Filter(isEven), xs.ChunkBy(func(a, b int) bool { return a/8 == b/8 })
	words := text.ChunkBy(func(a, b byte) bool { return isSpace(a) == isSpace(b) }).Filter(func(w []byte) bool { return !isSpace(w[0]) })
	rows := ranges.From(make([]float32, 4096)).Chunk(1024)
	exps := ranges.ZipEach(rows, rows.Reduce1(ranges.Larger), func(x, top float32) float32 { return float32(math.Exp(float64(x - top))) })
	var all strings.Builder
	for _, c := range []struct {
		name string
		plan func(...ranges.Option) (*fuse.Plan, error)
	}{
		{"mean word length", ranges.Mean(words.Sizes()).Plan},
		{"filter, stride, transform", evens.Stride(3).Transform(func(x int) int { return x / 2 }).Collect().Plan},
		{"stride, filter, chunk, reduce", xs.Stride(2).Filter(isEven).Chunk(4).Reduce(0, ranges.Add).Collect().Plan},
		{"filter, chunk_by, reduce", evens.ChunkBy(func(a, b int) bool { return a < b }).Reduce(0, ranges.Add).Collect().Plan},
		{"take after a filter", evens.Take(5).Collect().Plan},
		{"drop after a filter", evens.Drop(5).Collect().Plan},
		{"enumerate after a filter", ranges.Enumerate(evens).Collect().Plan},
		{"pairwise after a filter", ranges.PairwiseTransform(evens, ranges.Add).Collect().Plan},
		{"unique after a filter", ranges.Unique(evens).Collect().Plan},
		{"scan, then filter", xs.Scan(ranges.Add).Filter(isEven).Collect().Plan},
		{"segmented reduce", runs.Reduce1(ranges.Larger).Collect().Plan},
		{"segmented scan", runs.Scan(ranges.Add).Join().Collect().Plan},
		{"split by a pattern", text.Split('\r', '\n').Sizes().Collect().Plan},
		{"split by a pattern that overlaps itself", text.Split('a', 'b', 'a').Sizes().Collect().Plan},
		{"a zip with its own scan", ranges.Zip(xs, xs.Scan(ranges.Add)).Collect().Plan},
		{"row softmax", ranges.ZipEach(exps, exps.Reduce(0, ranges.Add), func(e, sum float32) float32 { return e / sum }).Join().Collect().Plan},
		{"both of two reductions", ranges.Both(ranges.Sum(evens), ranges.Max(xs)).Plan},
		{"run-length decoding", ranges.ReplicateBy(xs, ranges.From(make([]int32, 1000))).Collect().Plan},
		{"expand", ranges.Expand(xs, func(x int) int { return x & 3 }, ranges.Add).Collect().Plan},
	} {
		var plan *fuse.Plan
		for _, target := range []ranges.Option{nil, ranges.On(gpu.Offline{})} { // the last is the same on every host
			var err error
			if plan, err = c.plan(target, ranges.Strict()); err != nil {
				t.Fatalf("%s: %v", c.name, err)
			}
			if len(plan.Passes) != 1 {
				t.Errorf("%s:\n%v", c.name, plan)
			}
		}
		fmt.Fprintf(&all, "# %s\n%v\n", c.name, plan)
	}
	const name = "testdata/one_pass.txt"
	if os.Getenv("RANGEFUSE_UPDATE") == "1" {
		if err := os.WriteFile(name, []byte(all.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if readText(t, name) != all.String() {
		t.Errorf("%s is out of date; the plans are now\n%s", name, &all)
	}
}

func TestRunLengthDecodingTakesZerosAndOneHugeCount(t *testing.T) {
	counts := tabulate(5000, func(i int) int { return i % 3 })
	counts[2500] = orIfShort(3_000_000, 200_000)
	var want []int32
	for i, n := range counts {
		for range n {
			want = append(want, int32(i))
		}
	}
	eachWay(t, func(t *testing.T, w way) {
		positions := ranges.Iota(0, int32(len(counts)))
		for _, r := range []ranges.Range[int32]{
			ranges.ReplicateBy(positions, ranges.From(counts)),
			ranges.Expand(positions, func(i int32) int { return counts[i] }, func(i int32, _ int) int32 { return i }),
		} {
			expectAll(t, w.strictly(), r, want...)
		}
	})
}
