package ranges_test

import (
	"cmp"
	"context"
	"math/rand/v2"
	"os"
	osexec "os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

const benchKeys = 1 << 24

// against times q, and reports how many times as long one call of plain Go takes.
func against[R any](b *testing.B, q ranges.Query[R], plain func()) {
	for b.Loop() {
		if _, err := q.Run(context.Background()); err != nil {
			b.Fatal(err)
		}
	}
	start := time.Now()
	plain()
	b.ReportMetric(float64(time.Since(start))*float64(b.N)/float64(b.Elapsed()), "x-Go")
}

func benchSort[T cmp.Ordered](b *testing.B, name string, n int, element func(i int) T) {
	b.Run(name, func(b *testing.B) {
		xs := tabulate(n, element)
		against(b, ranges.Sort(ranges.From(xs)).Into(make([]T, n)), func() { slices.Sort(xs) })
	})
}

func BenchmarkSort(b *testing.B) {
	benchSort(b, "uint32", benchKeys, func(int) uint32 { return rand.Uint32() })
	benchSort(b, "uint64", benchKeys, func(int) uint64 { return rand.Uint64() })
	benchSort(b, "float64", benchKeys, func(int) float64 { return rand.NormFloat64() })
	benchSort(b, "sorted", benchKeys, func(i int) uint32 { return uint32(i) })
	benchSort(b, "reversed", benchKeys, func(i int) uint32 { return uint32(-i) })
	benchSort(b, "periodic", benchKeys, func(i int) uint32 { return uint32(i) * 0x9e3779b1 })
	benchSort(b, "equal", benchKeys, func(int) uint32 { return 7 })
	benchSort(b, "strings", benchKeys/8, func(int) string { return strconv.FormatUint(rand.Uint64(), 36) })

	b.Run("top 100", func(b *testing.B) {
		xs := drawn(benchKeys, (*rand.Rand).Uint32)
		against(b, ranges.Sort(ranges.From(xs)).Take(100).Collect(), func() { slices.Sort(xs) })
	})
	byID := func(a, b padded) int { return cmp.Compare(a.id, b.id) }
	record := func(r *rand.Rand) padded { return padded{id: r.Int32()} }
	b.Run("SortBy", func(b *testing.B) {
		xs := drawn(benchKeys/4, record)
		against(b, ranges.SortBy(ranges.From(xs), func(p padded) int32 { return p.id }).Collect(), func() { slices.SortFunc(xs, byID) })
	})
	b.Run("SortFunc", func(b *testing.B) {
		xs := drawn(benchKeys/4, record)
		against(b, ranges.From(xs).SortFunc(byID).Collect(), func() { slices.SortFunc(xs, byID) })
	})
}

// opticks returns Newton's Opticks, which comes with Go, repeated to at least so many words.
func opticks(b *testing.B, words int) string {
	root, err := osexec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Skip(err)
	}
	book, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "testdata", "Isaac.Newton-Opticks.txt"))
	if err != nil {
		b.Skip(err)
	}
	return strings.Repeat(string(book), words/len(strings.Fields(string(book)))+1)
}

func benchCount[K comparable](b *testing.B, name string, keys func() []K) {
	b.Run(name, func(b *testing.B) {
		xs := keys()
		against(b, ranges.CountBy(ranges.From(xs), itself).Collect(), func() {
			counts := map[K]int{}
			for _, x := range xs {
				counts[x]++
			}
		})
	})
}

func BenchmarkCountBy(b *testing.B) {
	b.Run("book", func(b *testing.B) {
		book := opticks(b, benchKeys)
		words := ranges.Strings(ranges.Text(book).FieldsFunc(isSpace))
		against(b, ranges.CountBy(words, func(w string) string { return w }).Collect(), func() {
			counts := map[string]int{}
			for word := range strings.FieldsSeq(book) {
				counts[word]++
			}
		})
	})
	benchCount(b, "words already cut", func() []string { return strings.Fields(opticks(b, benchKeys)) })
	for _, distinct := range []uint64{1, 1000, 1 << 20, 1 << 63} {
		benchCount(b, "uint64 below "+strconv.FormatUint(distinct, 10), func() []uint64 {
			return drawn(benchKeys, func(r *rand.Rand) uint64 { return r.Uint64N(distinct) })
		})
	}
}

func BenchmarkHistogram(b *testing.B) {
	for _, bins := range []int32{1, 256, benchKeys} {
		b.Run(strconv.Itoa(int(bins)), func(b *testing.B) {
			xs := drawn(benchKeys, func(r *rand.Rand) int32 { return r.Int32N(bins) })
			against(b, ranges.Histogram(ranges.From(xs), int(bins)).Collect(), func() {
				counts := make([]int, bins)
				for _, x := range xs {
					counts[x]++
				}
			})
		})
	}
}

func BenchmarkMerge(b *testing.B) {
	rising := func() []uint32 {
		sum := uint32(0)
		return tabulate(benchKeys/2, func(int) uint32 { sum += rand.Uint32N(8); return sum })
	}
	x, y := rising(), rising()
	against(b, ranges.Union(ranges.From(x), ranges.From(y)).Collect(), func() { setOperation(x, y, true, true, true) })
}
