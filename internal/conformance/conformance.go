// Package conformance serves tests. It takes the cases in
// ranges/testdata/conformance, whose README has the format, and hands on their
// inputs and pipelines.
package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// A Case is a pipeline, with its input and what libstdc++ makes of that.
type Case struct {
	Name   string
	Input  []int64
	N      int
	Base   uint64
	Seed   uint64
	Stages []Stage
	Want   []int64
	Groups [][]int64
	Length int
	Digest int64
}

// A Stage is an adaptor and its arguments.
type Stage struct {
	Op   string
	Args []int64
}

// IsOutOfOrder reports whether s needs elements that may lie far apart in its input.
func (s Stage) IsOutOfOrder() bool {
	return s.Op == "reverse" || s.Op == "concat_reversed" || s.Op == "zip_filtered"
}

// Cases returns all the cases, the small ones first, given the root of the repository.
func Cases(t testing.TB, root string) []Case {
	return append(read(t, root, "small.jsonl", 800), read(t, root, "large.jsonl", 150)...)
}

func read(t testing.TB, root, file string, count int) (cases []Case) {
	f, err := os.Open(filepath.Join(root, "ranges", "testdata", "conformance", file))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		c := Case{Name: fmt.Sprint(file, ":", len(cases)+1)}
		if err := lines.Decode(&c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	if len(cases) != count {
		t.Fatalf("%s has %d cases, want %d", file, len(cases), count)
	}
	return cases
}

// Elements returns the input, which for a large case has to be made.
func (c Case) Elements() []int64 {
	if c.N == 0 {
		return c.Input
	}
	input, state := make([]int64, c.N), c.Seed
	for i := range input {
		input[i] = int64(Splitmix64(&state) % c.Base)
	}
	return input
}

// Splitmix64 returns the next output of that generator.
func Splitmix64(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := (*state ^ *state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// Digest returns the hash by which large results are compared.
func Digest(xs []int64) (h int64) {
	for _, x := range xs {
		h = h*1000003 + x + 1
	}
	return h
}

// A Pipeline has got as far as a range or as groups.
type Pipeline struct {
	Range   ranges.Range[int64]
	Groups  ranges.Groups[int64]
	Grouped bool
}

// Build returns the pipeline of some stages on r.
func Build(r ranges.Range[int64], stages []Stage) Pipeline {
	p := Pipeline{Range: r}
	for _, s := range stages {
		p = p.then(s)
	}
	return p
}

func (p Pipeline) then(s Stage) Pipeline {
	padded := append(s.Args[:len(s.Args):len(s.Args)], 0, 0)
	if p.Grouped {
		return thenOnGroups(p.Groups, s, padded[0])
	}
	r, a, b := p.Range, padded[0], padded[1]
	keep, while := func(x int64) bool { return x%a != b }, func(x int64) bool { return x != a }
	switch s.Op {
	case "filter":
		r = r.Filter(keep)
	case "transform":
		r = r.Transform(func(x int64) int64 { return a*x + b })
	case "modulo":
		r = r.Transform(func(x int64) int64 { return x % a })
	case "stride":
		r = r.Stride(int(a))
	case "take":
		r = r.Take(int(a))
	case "drop":
		r = r.Drop(int(a))
	case "reverse":
		r = r.Reverse()
	case "unique":
		r = ranges.Unique(r)
	case "take_while":
		r = r.TakeWhile(while)
	case "drop_while":
		r = r.DropWhile(while)
	case "pairwise":
		r = ranges.PairwiseTransform(r, func(prev, next int64) int64 { return next - prev })
	case "enumerate":
		r = ranges.Transform(ranges.Enumerate(r), func(p ranges.Pair[int, int64]) int64 { return int64(p.First) ^ p.Second })
	case "scan":
		r = r.Scan(ranges.Add)
	case "zip_filtered":
		r = ranges.Transform(ranges.Zip(r, r.Filter(keep)), func(p ranges.Pair[int64, int64]) int64 { return p.First - 2*p.Second })
	case "concat_reversed":
		r = r.Concat(r.Reverse())
	default:
		return Pipeline{Groups: cut(r, s, int(a)), Grouped: true}
	}
	return Pipeline{Range: r}
}

func cut(r ranges.Range[int64], s Stage, n int) ranges.Groups[int64] {
	switch s.Op {
	case "chunk":
		return r.Chunk(n)
	case "slide":
		return r.Slide(n)
	case "split":
		return r.Split(s.Args...)
	case "chunk_by_equal":
		return r.ChunkBy(func(prev, next int64) bool { return prev == next })
	case "chunk_by_rising":
		return r.ChunkBy(func(prev, next int64) bool { return prev <= next })
	}
	panic("unknown stage " + s.Op)
}

func thenOnGroups(g ranges.Groups[int64], s Stage, a int64) Pipeline {
	switch s.Op {
	case "stride":
		g = g.Stride(int(a))
	case "take":
		g = g.Take(int(a))
	case "drop":
		g = g.Drop(int(a))
	case "filter_size":
		g = g.Filter(func(w []int64) bool { return int64(len(w)) >= a })
	case "scan_each":
		g = g.Scan(ranges.Add)
	case "sizes":
		return Pipeline{Range: ranges.Transform(g.Sizes(), func(n int) int64 { return int64(n) })}
	case "sums":
		return Pipeline{Range: g.Reduce(0, ranges.Add)}
	case "digests":
		return Pipeline{Range: ranges.TransformGroups(g, Digest)}
	case "join":
		return Pipeline{Range: g.Join()}
	case "join_with":
		return Pipeline{Range: g.JoinWith(s.Args...)}
	default:
		panic("unknown stage " + s.Op)
	}
	return Pipeline{Groups: g, Grouped: true}
}
