// Tutorial prints the plans and traces of docs/tutorial.md, which goes from a
// filter in three passes to the mean length of words in one.
//
//	go run ./examples/tutorial
package main

import (
	"slices"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

const text = "scan fuse lift warp "

func isSpace(c byte) bool { return c == ' ' }

func letters() ranges.Range[byte] {
	return ranges.Text(text).Filter(func(c byte) bool { return !isSpace(c) })
}

func initials() ranges.Range[byte] {
	return letters().Stride(4)
}

func meanLength() ranges.Query[float64] {
	words := ranges.Text(text).
		ChunkBy(func(a, b byte) bool { return isSpace(a) == isSpace(b) }).
		Filter(func(w []byte) bool { return !isSpace(w[0]) })
	return ranges.Mean(words.Sizes())
}

// step prints the result, the plan and the trace of q.
func step[R any](d *demo.Demo, format string, q ranges.Query[R], opts ...ranges.Option) error {
	result, err := demo.Run(d, q)
	if err != nil {
		return err
	}
	plan, err := q.Plan(slices.Concat(d.Options, opts)...)
	if err != nil {
		return err
	}
	d.Printf("== "+format+"\n\n%v\n", result, plan)
	return demo.Trace(d, q, opts...)
}

func run(d *demo.Demo) error {
	if err := step(d, "the letters, naively: %q", letters().Collect(), ranges.Naive()); err != nil {
		return err
	}
	if err := step(d, "the letters, fused: %q", letters().Collect()); err != nil {
		return err
	}
	if err := step(d, "the initials: %q", initials().Collect()); err != nil {
		return err
	}
	return step(d, "the mean length of the words: %v", meanLength())
}

func main() { demo.Main(run) }
