package exec

import (
	"math"
	"math/bits"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// reach returns a stretch of a that holds all that p reads of it on the root's
// lanes from to to-1. That is all of a, unless its index maps say otherwise.
func (r *run) reach(p *Pass, a *prim.Array, from, to int) (first, end int) {
	const halo = 2 // a lane may compute the previous lane's values again
	n, b := r.arrays[a].len, bounder{r, bounds{max(from-halo, 0), to}, map[*prim.Node]bounds{}}
	first = n
	for _, load := range p.Nodes {
		if load.Array != a {
			continue
		}
		if load.Op != prim.Load {
			return 0, n
		}
		if at := b.of(load.Args[0]); at.hi >= 0 && at.lo < n {
			first, end = min(first, max(at.lo, 0)), max(end, min(at.hi, n-1)+1)
		}
	}
	return min(first, end), end
}

// bounds are the least and the greatest value of an int.
type bounds struct{ lo, hi int }

var unbounded = bounds{math.MinInt, math.MaxInt}

// bits returns how many it takes to write the largest magnitude.
func (b bounds) bits() int { return bits.Len(uint(max(b.hi, ^b.lo))) }

// A bounder finds the bounds of a pass's ints, given those of the root's rank.
type bounder struct {
	*run
	lanes bounds
	found map[*prim.Node]bounds
}

func (b bounder) of(n *prim.Node) bounds {
	if _, ok := b.found[n]; !ok {
		b.found[n] = b.find(n)
	}
	return b.found[n]
}

func (b bounder) find(n *prim.Node) bounds {
	switch {
	case n.Domain == nil:
		if u, ok := b.evaluate(n); ok {
			return bounds{u.int, u.int}
		}
	case n.Op == prim.Rank && n.Domain.Kind == prim.Root:
		return b.lanes
	case n.Op == prim.Narrow:
		return b.of(n.Args[0])
	case n.Op == prim.Select:
		x, y := b.of(n.Args[1]), b.of(n.Args[2])
		return bounds{min(x.lo, y.lo), max(x.hi, y.hi)}
	case n.Op == prim.Calc:
		return corners(n.Calc, b.of(n.Args[0]), b.of(n.Args[len(n.Args)-1]))
	}
	return unbounded
}

// corners bounds an operation that is monotonic in each argument, and can't wrap.
func corners(op ir.Op, x, y bounds) bounds {
	const roomy = bits.UintSize - 2
	switch {
	case op == ir.MinS || op == ir.MaxS:
	case (op == ir.Add || op == ir.Sub) && max(x.bits(), y.bits()) < roomy:
	case op == ir.Mul && x.bits()+y.bits() < roomy:
	case op == ir.DivU && x.lo >= 0 && y.lo > 0:
	default:
		return unbounded
	}
	a, b := prim.Calculate(op, x.lo, y.lo), prim.Calculate(op, x.lo, y.hi)
	c, d := prim.Calculate(op, x.hi, y.lo), prim.Calculate(op, x.hi, y.hi)
	return bounds{min(a, b, c, d), max(a, b, c, d)}
}
