package main

import (
	"math"

	"github.com/rangefuse/rangefuse/ranges"
)

// A workload is a job that is written twice: as a user would write it with
// ranges, and as the loop that a Go programmer writes first.
type workload struct {
	name     string
	checksum uint64 // at the CPU's size, as programs in other languages found it; 0 if there are none
	setUp    func(*machine) contest
}

var workloads = []workload{
	{"compact", 0xcd666b8083b58b38, compact},
	{"sum", 0x71cdee42f4e90e51, sum},
	{"restride", 0xd5a437f216265d36, restride},
	{"wordmean", 0x4018007b5424febc, wordmean},
	{"wordlens", 0xd6277ebadda65551, wordlens},
}

func compact(m *machine) contest {
	xs := values(m.n)
	r := input(m, xs).
		Filter(func(x int32) bool { return x < 1<<19 }).
		Transform(func(x int32) int32 { return 3*x + 1 })

	return collecting(m, r, m.n, func(out []int32) []int32 {
		for _, x := range xs {
			if x < 1<<19 {
				out = append(out, 3*x+1)
			}
		}
		return out
	}, hashInts)
}

func sum(m *machine) contest {
	xs := values(m.n)
	multiples := input(m, xs).Filter(func(x int32) bool { return x%3 == 0 })
	q := ranges.Sum(ranges.Transform(multiples, func(x int32) int64 { return int64(x) * int64(x) }))

	return reducing(q, func() (sum int64) {
		for _, x := range xs {
			if x%3 == 0 {
				sum += int64(x) * int64(x)
			}
		}
		return sum
	}, func(sum int64) uint64 { return uint64(sum) })
}

func restride(m *machine) contest {
	xs := values(m.n)
	r := input(m, xs).
		Transform(func(x int32) int32 { return 5*x + 1 }).
		Filter(func(x int32) bool { return x%3 != 0 }).
		Stride(3).
		Transform(func(x int32) int32 { return x >> 1 })

	return collecting(m, r, m.n, func(out []int32) []int32 {
		kept := 0
		for _, x := range xs {
			if y := 5*x + 1; y%3 != 0 {
				if kept%3 == 0 {
					out = append(out, y>>1)
				}
				kept++
			}
		}
		return out
	}, hashInts)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func words(text ranges.Range[byte]) ranges.Groups[byte] {
	return text.
		ChunkBy(func(a, b byte) bool { return isSpace(a) == isSpace(b) }).
		Filter(func(w []byte) bool { return !isSpace(w[0]) })
}

func wordmean(m *machine) contest {
	book := text(4 * m.n)
	q := ranges.Mean(words(input(m, book)).Sizes())

	return reducing(q, func() float64 {
		letters, words, inWord := 0, 0, false
		for _, c := range book {
			if isSpace(c) {
				inWord = false
				continue
			}
			if !inWord {
				words++
			}
			inWord = true
			letters++
		}
		return float64(letters) / float64(words)
	}, math.Float64bits)
}

func wordlens(m *machine) contest {
	book := text(4 * m.n)
	r := ranges.Transform(words(input(m, book)).Sizes(), func(n int) int32 { return int32(n) })

	return collecting(m, r, len(book)/2+1, func(out []int32) []int32 {
		var length int32
		for _, c := range book {
			if !isSpace(c) {
				length++
			} else if length > 0 {
				out = append(out, length)
				length = 0
			}
		}
		if length > 0 {
			out = append(out, length)
		}
		return out
	}, hashInts)
}
