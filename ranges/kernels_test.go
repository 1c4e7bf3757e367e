package ranges_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/gpu/cudatest"
	"github.com/rangefuse/rangefuse/internal/gputest"
	"github.com/rangefuse/rangefuse/ranges"
)

// expectInKernel checks that a pass of r on a GPU has some CUDA and compiles, and that r gives want there.
func expectInKernel[T any](t *testing.T, name, cuda string, r ranges.Range[T], want []T) {
	t.Run(name, func(t *testing.T) {
		needLifting(t)
		t.Parallel()
		plan, err := r.Collect().Plan(ranges.On(gpu.Offline{}))
		if err != nil {
			t.Fatal(err)
		}
		if text := plan.String(); strings.Contains(text, "hash index") {
			t.Fatalf("the CPU looks keys up:\n%s", text)
		}
		var sources []string
		for _, pass := range plan.Passes {
			if strings.Contains(pass.Source(), cuda) {
				sources = append(sources, pass.Source())
			}
		}
		if sources == nil {
			t.Fatalf("no kernel has %s:\n%v", cuda, plan)
		}
		t.Run("compiles", func(t *testing.T) {
			if err := cudatest.Checker(t)(sources[len(sources)-1]); err != nil {
				t.Error(err)
			}
		})
		t.Run("gpu", func(t *testing.T) {
			on := ranges.On(gputest.Device(t))
			expectAll(t, way{"gpu", []ranges.Option{on}}, r, want...)
			expectAll(t, way{"gpu, tiny tiles", []ranges.Option{on, ranges.Tiles(512)}}, r, want...)
		})
	})
}

const byAtomics, inOrder, searchLoop = "table.add(", "table.addInOrder(", "while (keepGoing(t));"

func one(int) int { return 1 }

func TestAKernelFillsItsTable(t *testing.T) {
	const n = 70_001
	for name, key := range map[string]func(r *rand.Rand) int{
		"one key":     func(*rand.Rand) int { return 0 },
		"a handful":   func(r *rand.Rand) int { return r.IntN(5) << 40 },
		"a thousand":  func(r *rand.Rand) int { return r.IntN(1000) },
		"many":        func(r *rand.Rand) int { return r.IntN(20_000) },
		"one hot key": func(r *rand.Rand) int { return r.Int() * r.IntN(2) },
	} {
		keys := drawn(n, key)
		at, signed := func(i int) int { return keys[i] }, func(i int) int { return (i%7 - 3) << 31 }
		expectInKernel(t, name+", sums", byAtomics, ranges.ReduceByKey(ranges.Iota(0, n), at, signed, ranges.Add), reducedByKey(keys, signed, ranges.Add))
		expectInKernel(t, name+", maps", inOrder, ranges.ReduceByKey(ranges.Iota(0, n), at, linearAt, compose), reducedByKey(keys, linearAt, compose))
	}
}

func TestAKernelsTableFollowsAnyStage(t *testing.T) {
	xs := drawn(30_001, func(r *rand.Rand) int { return r.IntN(300) })
	steps := func(x int) (n int) {
		for ; x > 1; n++ {
			x = x * 2 / 3
		}
		return n
	}
	for name, c := range map[string]struct {
		ranges.Range[int]
		want []int
	}{
		"nothing":  {ranges.From(xs).Filter(func(x int) bool { return x < 0 }), nil},
		"a filter": {ranges.From(xs).Filter(isEven), filtered(xs, isEven)},
		"a loop":   {ranges.From(xs).Filter(isEven).Transform(steps), mapped(filtered(xs, isEven), steps)},
		"a scan":   {ranges.From(xs).Scan(ranges.Larger).Stride(2), strided(scanned(xs, ranges.Larger), 2)},
		"a take":   {ranges.From(xs).Filter(isEven).Take(5000), filtered(xs, isEven)[:5000]},
		"windows":  {ranges.From(xs).Slide(40).Reduce1(ranges.Smaller), foldedWindows(xs, 40, ranges.Smaller)},
	} {
		counts := make([]int, 9000)
		for _, x := range c.want {
			counts[x]++
		}
		low := func(x int) int { return x % 11 }
		expectInKernel(t, name+", counts", byAtomics, ranges.CountBy(c.Range, itself), reducedByKey(c.want, one, ranges.Add))
		expectInKernel(t, name+", few bins", byAtomics, ranges.Histogram(c.Range, 300), counts[:300])
		expectInKernel(t, name+", many bins", byAtomics, ranges.Histogram(c.Range, len(counts)), counts)
		expectInKernel(t, name+", maps", inOrder, ranges.ReduceByKey(c.Range, low, linearAt, compose),
			reducedByKey(mapped(c.want, low), func(i int) int { return linearAt(c.want[i]) }, compose))
	}
}

func TestAKernelsTableTakesStructs(t *testing.T) {
	type key struct {
		odd  bool
		_    int16
		low  int8
		high int
	}
	type extremes struct {
		n           uint8
		any         bool
		least, most int16
		peak        float32
		product     uint64
	}
	const n = 30_001
	keyAt := func(i int) key { return key{odd: i%2 != 0, low: int8(i%3 - 1), high: i % 701} }
	valueAt := func(i int) extremes {
		return extremes{1, i%97 == 0, int16(i * 31), int16(i * 31), float32(i*i%1001 - 500), uint64(2*i + 1)}
	}
	join := func(a, b extremes) extremes {
		return extremes{a.n + b.n, a.any || b.any, min(a.least, b.least), max(a.most, b.most), max(a.peak, b.peak), a.product * b.product}
	}
	expectInKernel(t, "structs", "table.add", ranges.ReduceByKey(ranges.Iota(0, n), keyAt, valueAt, join), reducedByKey(tabulate(n, keyAt), valueAt, join))

	small, quarter := func(i int) [2]byte { return [2]byte{byte(i % 3), byte(i % 5)} }, func(i int) float64 { return float64(i%9) / 4 }
	expectInKernel(t, "floats", inOrder, ranges.ReduceByKey(ranges.Iota(0, n), small, quarter, ranges.Add), reducedByKey(tabulate(n, small), quarter, ranges.Add))
}

func TestAKernelsTableTakesStrings(t *testing.T) {
	words := drawn(9001, func(r *rand.Rand) string {
		return "a word that is longer than most"[r.IntN(3):][:r.IntN(28)] + ";" + strconv.Itoa(r.IntN(9))
	})
	lines := ranges.Lines(ranges.From([]byte(strings.Join(words, "\n"))))
	name := func(line string) string { before, _, _ := strings.Cut(line, ";"); return before }
	digit := func(line string) float64 { return float64(line[len(line)-1] - '0') }
	sums := reducedByKey(mapped(words, name), func(i int) float64 { return digit(words[i]) }, ranges.Add)

	expectInKernel(t, "counts", byAtomics, ranges.CountBy(ranges.Strings(lines), itself), reducedByKey(words, one, ranges.Add))
	expectInKernel(t, "sums", inOrder, ranges.ReduceByKey(ranges.Strings(lines), name, digit, ranges.Add), sums)

	type tagged = ranges.Pair[uint8, string]
	tag := func(line string) tagged { return tagged{line[len(line)-1], name(line)} }
	expectInKernel(t, "structs", byAtomics, ranges.CountBy(ranges.Strings(lines), tag), reducedByKey(mapped(words, tag), one, ranges.Add))
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.CountBy(ranges.Strings(lines), func(line string) string { return line[20:] }).Count(), nil, "CountBy", "out of range")
	})
}

func TestAKernelProbesAJoin(t *testing.T) {
	for name, right := range map[string][]float64{
		"distinct": append(tabulate(700, func(i int) float64 { return float64(i) }), math.NaN(), math.NaN()),
		"repeated": drawn(700, awkwardFloat),
	} {
		left := append(tabulate(3001, func(i int) float64 { return float64(i % 900) }), drawn(100, awkwardFloat)...)
		_, found := leftJoined(left, right)
		pairs := ranges.InnerJoin(ranges.Iota(0, len(left)), ranges.Iota(0, len(right)), func(i int) float64 { return left[i] }, func(j int) float64 { return right[j] })
		matches := ranges.Transform(pairs, func(p ranges.Pair[int, int]) int { return positions(p.First, p.Second) })
		expectInKernel(t, name, searchLoop, matches, found)
		expectInKernel(t, name+", counted", searchLoop, ranges.CountBy(matches, func(x int) int { return x % 7 }),
			reducedByKey(mapped(found, func(x int) int { return x % 7 }), one, ranges.Add))
	}
}

func TestAKernelProbesAJoinOfStrings(t *testing.T) {
	name := func(i int) string { return "a name that is longer than most"[:i%23] + strconv.Itoa(i) }
	numbered := func(names []string) ranges.Range[string] {
		text := strings.Join(tabulate(len(names), func(i int) string { return names[i] + ";" + strconv.Itoa(i) }), "\n")
		return ranges.Strings(ranges.Lines(ranges.From([]byte(text))))
	}
	key := func(line string) string { before, _, _ := strings.Cut(line, ";"); return before }
	number := func(line string) (n int) {
		for _, c := range []byte(line[strings.IndexByte(line, ';')+1:]) {
			n = 10*n + int(c-'0')
		}
		return n
	}
	left := append(tabulate(2001, func(i int) string { return name(i % 900) }), "")
	for kind, right := range map[string][]string{
		"distinct": append(tabulate(700, name), ""),
		"repeated": drawn(700, func(r *rand.Rand) string { return name(r.IntN(300)) }),
	} {
		all, found := leftJoined(left, right)
		inner := ranges.InnerJoin(numbered(left), numbered(right), key, key)
		expectInKernel(t, kind, searchLoop, ranges.Transform(inner, func(p ranges.Pair[string, string]) int { return positions(number(p.First), number(p.Second)) }), found)
		outer := ranges.LeftJoin(numbered(left), numbered(right), key, key)
		expectInKernel(t, kind+", left", searchLoop, ranges.Transform(outer, func(m ranges.Match[string, string]) int {
			if !m.Found {
				return positions(number(m.First), len(m.Second)-1)
			}
			return positions(number(m.First), number(m.Second))
		}), all)
	}
}

func TestAKernelProbesAJoinOfAStream(t *testing.T) {
	left, right := drawn(3001, func(r *rand.Rand) byte { return byte(r.Uint32()) }), tabulate(100, func(i int) byte { return byte(i * i) })
	_, found := leftJoined(left, right)
	type placed = ranges.Pair[int, byte]
	key := func(p placed) byte { return p.Second }
	pairs := ranges.InnerJoin(ranges.Enumerate(ranges.FromSeq(slices.Values(left))), ranges.Enumerate(ranges.From(right)), key, key)
	expectInKernel(t, "bytes", searchLoop, ranges.Transform(pairs, func(p ranges.Pair[placed, placed]) int { return positions(p.First.First, p.Second.First) }), found)
}

func TestKernelsFindATopKWithoutStoringAll(t *testing.T) {
	const n = 100_001
	for name, keys := range map[string][]float64{
		"awkward": drawn(n, awkwardFloat),
		"random":  drawn(n, (*rand.Rand).NormFloat64),
		"rising":  tabulate(n, func(i int) float64 { return float64(i / 3) }),
		"equal":   make([]float64, n),
	} {
		for kept, keep := range map[string]func(int) bool{"most": func(i int) bool { return i%7 > 0 }, "few": func(i int) bool { return i%1000 == 0 }} {
			sorted := ranges.SortBy(ranges.Iota(0, n).Filter(keep), func(i int) float64 { return keys[i] })
			want := slices.DeleteFunc(positionsByKey(keys), func(i int) bool { return !keep(i) })
			k := min(100, len(want))
			expectInKernel(t, name+", the first of "+kept, byAtomics, sorted.Take(100), slices.Clone(want[:k]))
			slices.Reverse(want)
			expectInKernel(t, name+", the last of "+kept, byAtomics, sorted.Reverse().Take(100), want[:k])
		}
	}
}

func TestAKernelFoldsItsWindows(t *testing.T) {
	xs := tabulate(20_001, linearAt)
	for _, width := range []int{3, 5, 8, 15, 16, 17, 33, 47, 48, 49, 500, 1025, 4096} {
		expectInKernel(t, strconv.Itoa(width), "Windows<", ranges.From(xs).Slide(width).Reduce1(compose), foldedWindows(xs, width, compose))
	}
}
