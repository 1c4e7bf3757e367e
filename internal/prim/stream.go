package prim

import (
	"context"
	"math"
	"unsafe"
)

// A Feed is one run's reading of a stream.
type Feed interface {
	// Next returns the next block, which is valid until the next call. In a hurry
	// it returns part of one rather than wait long. The last comes with io.EOF,
	// or with the error that ended the stream.
	Next(ctx context.Context, hurry bool) (data unsafe.Pointer, n int, err error)

	// Close stops the reading. It can't end a call of the source that is blocked.
	Close()
}

// Blocks are the sizes of a stream's blocks. They start small, so that a run
// that needs little reads little, and double up to Largest.
type Blocks struct{ Size, Largest int }

// Next returns the size of the next block.
func (b *Blocks) Next() int {
	size := min(b.Size, b.Largest)
	b.Size = 2 * size
	return size
}

// FirstBlock is how many elements a streaming run starts with.
const FirstBlock = 256

// Metered returns n, a number of lanes that costs nothing to produce and may be
// vast. A streaming run takes them as it does a stream's, as they are needed.
func (g *Graph) Metered(n *Node) *Node {
	if !g.Streaming || n.Hi <= FirstBlock {
		return n
	}
	return g.add(Node{Op: Metered, Type: Int, Args: []*Node{n}, Hi: n.Hi})
}

// Unmetered returns the uniform n as it will be in the end, without waiting for meters.
func (g *Graph) Unmetered(n *Node) *Node {
	if !g.Streaming {
		return n
	}
	if g.unmetered[n] == nil {
		if g.unmetered == nil {
			g.unmetered = map[*Node]*Node{}
		}
		g.unmetered[n] = g.unmeter(n)
	}
	return g.unmetered[n]
}

func (g *Graph) unmeter(n *Node) *Node {
	arg := func(i int) *Node { return g.Unmetered(n.Args[i]) }
	switch n.Op {
	case Metered:
		return arg(0)
	case Calc:
		return g.Calc(n.Calc, arg(0), arg(1))
	case Select:
		return g.Select(arg(0), arg(1), arg(2))
	case After:
		return g.After(arg(0), arg(1))
	}
	return n
}

// SoFar returns the length n as far as it has come, where that may have failed
// or may yet grow. It is for lanes whose own number depends on n.
func (g *Graph) SoFar(n *Node) *Node {
	if n.Op == Const {
		return n
	}
	return g.add(Node{Op: SoFar, Type: Int, Args: []*Node{n}, Lo: min(n.Lo, 0), Hi: n.Hi})
}

// After returns m + n, two lengths, of which the second counts only once the first is complete.
func (g *Graph) After(m, n *Node) *Node {
	sum := g.Add(m, n)
	if m.Op == Const {
		return sum
	}
	return g.add(Node{Op: After, Type: Int, Args: []*Node{m, n}, Hi: sum.Hi})
}

// Settled returns the length n of some bytes in a. While more may follow, it
// leaves out the last unsure(the last few), whose meaning depends on what does.
func (g *Graph) Settled(a *Array, n *Node, unsure *Func) *Node {
	return g.add(Node{Op: Settled, Type: Int, Array: a, Func: unsure, Args: []*Node{n}, Hi: n.Hi})
}

// Dropped returns how many elements from the start of a are no longer in memory.
func (g *Graph) Dropped(a *Array) *Node {
	if !g.Streaming || a.Source != nil && a.Source.Stream == nil {
		return g.Lit(0)
	}
	return g.add(Node{Op: Dropped, Type: Int, Array: a, Hi: math.MaxInt})
}

// Given returns a new uniform that the run sets before each window. Its bounds are lo and hi.
func (g *Graph) Given(t *Type, lo, hi int) *Node {
	return g.add(Node{Op: Given, Type: t, Width: g.last, Lo: lo, Hi: hi})
}

// SlicedFrom is Sliced for a start that is uniform but not constant.
func (g *Graph) SlicedFrom(d *Domain, start *Node, step int, count *Node) *Domain {
	sliced := g.domain(Domain{Kind: Slice, Parent: d, From: start, Step: step, Count: count, Bound: d.Bound})
	if count != nil {
		sliced.Stop = Stop{sliced, count}
	}
	return sliced
}

// MaskedUntil is Masked for a keep that never holds again after stop.
func (g *Graph) MaskedUntil(keep *Node, stop Stop) *Domain {
	return g.domain(Domain{Kind: Filter, Parent: keep.Domain, Keep: keep, Stop: stop, Bound: keep.Domain.Bound})
}
