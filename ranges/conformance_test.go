package ranges_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// A conformanceCase is a line of testdata/conformance, whose README has the format.
type conformanceCase struct {
	Input  []int64
	N      int
	Base   uint64
	Seed   uint64
	Stages []conformanceStage
	Want   []int64
	Groups [][]int64
	Length int
	Digest int64

	name     string
	streamed bool
}

type conformanceStage struct {
	Op   string
	Args []int64
}

var exhaustive = flag.Bool("exhaustive", false, "stream every conformance case, not a tenth")

func TestPromise1ConformsToTheViewsOfCxx23(t *testing.T) {
	cases := append(readCases(t, "small.jsonl", 800), readCases(t, "large.jsonl", 150)...)
	eachWay(t, func(t *testing.T, w way) {
		// NVRTC compiles one kernel at a time, so for a GPU give each part a process: -run Conforms/gpu/^3$
		for part := range parts {
			t.Run(fmt.Sprint(part), func(t *testing.T) {
				for i := part; i < len(cases); i += parts {
					c := cases[i]
					w := way{c.name, w.strictly().opts}
					if !testing.Short() || i%10 == 0 {
						c.check(t, w)
					}
					if c.streamed = true; i%10 == 5 || *exhaustive {
						c.check(t, w)
					}
				}
			})
		}
	})
}

const parts = 13

func readCases(t *testing.T, file string, count int) (cases []conformanceCase) {
	f, err := os.Open(filepath.Join("testdata", "conformance", file))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for lines := json.NewDecoder(f); lines.More(); {
		c := conformanceCase{name: fmt.Sprint(file, ":", len(cases)+1)}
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

func (c conformanceCase) check(t *testing.T, w way) {
	input := c.Input
	if c.N > 0 {
		state := c.Seed
		input = tabulate(c.N, func(int) int64 { return int64(splitmix64(&state) % c.Base) })
	}
	p := pipeline{r: ranges.From(input)}
	if c.streamed {
		p.r, w.name = ranges.FromSeq(slices.Values(input)), w.name+", streamed"
	}
	for _, s := range c.Stages {
		p = p.then(s)
	}
	switch {
	case p.grouped:
		expect(t, w, p.g.Collect(), c.Groups)
	case c.N == 0:
		expect(t, w, p.r.Collect(), c.Want)
	default:
		got, err := p.r.Collect().Run(context.Background(), w.opts...)
		if err != nil || len(got) != c.Length || digest(got) != c.Digest {
			t.Errorf("%s: got %d elements with digest %d, error %v; want %d with %d", w.name, len(got), digest(got), err, c.Length, c.Digest)
		}
	}
}

func splitmix64(state *uint64) uint64 {
	*state += 0x9e3779b97f4a7c15
	z := (*state ^ *state>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

func digest(xs []int64) (h int64) {
	for _, x := range xs {
		h = h*1000003 + x + 1
	}
	return h
}

// A pipeline has got as far as a range or as groups.
type pipeline struct {
	r       ranges.Range[int64]
	g       ranges.Groups[int64]
	grouped bool
}

func (p pipeline) then(s conformanceStage) pipeline {
	padded := append(s.Args[:len(s.Args):len(s.Args)], 0, 0)
	if p.grouped {
		return thenOnGroups(p.g, s, padded[0])
	}
	r, a, b := p.r, padded[0], padded[1]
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
		return pipeline{g: cut(r, s, int(a)), grouped: true}
	}
	return pipeline{r: r}
}

func cut(r ranges.Range[int64], s conformanceStage, n int) ranges.Groups[int64] {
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

func thenOnGroups(g ranges.Groups[int64], s conformanceStage, a int64) pipeline {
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
		return pipeline{r: ranges.Transform(g.Sizes(), func(n int) int64 { return int64(n) })}
	case "sums":
		return pipeline{r: g.Reduce(0, ranges.Add)}
	case "digests":
		return pipeline{r: ranges.TransformGroups(g, digest)}
	case "join":
		return pipeline{r: g.Join()}
	case "join_with":
		return pipeline{r: g.JoinWith(s.Args...)}
	default:
		panic("unknown stage " + s.Op)
	}
	return pipeline{g: g, grouped: true}
}
