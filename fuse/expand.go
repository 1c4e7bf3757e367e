package fuse

import (
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// expand is the planner's Expand.
func expand(p *planner, counts *prim.Node, tooLong error) (prim.Selection, *prim.Node) {
	var owner, copy *prim.Node
	if each := counts.Uniform(); each != nil {
		lane := p.Rank(p.Lanes(p.Product(p.Length(counts.Domain), each, tooLong)))
		owner, copy = p.Div(lane, each), p.Rem(lane, each)
	} else if !p.Naive && !p.fallback && !p.unfused[p.Stage] && counts.Domain.Bound <= math.MaxInt/kernel.MaxCopies {
		fire(p, writeCopies)
		copy = p.Expanded(p.Select(p.Call(fewCopies, nil, counts), p.Min(counts, p.Lit(kernel.MaxCopies)), p.Lit(0)))
		return p.narrowing(copy.Domain), copy
	} else {
		owner, copy = searchOwners(p, counts, tooLong)
	}
	return prim.Selection{Domain: owner.Domain, Pick: func(v *prim.Node) *prim.Node { return p.Gather(v, owner, nil) }}, copy
}

// fewCopies faults on a count that generated code can't take, so that the query is planned for Go loops.
var fewCopies = prim.Builtin(prim.Func1(func(count int) bool {
	if uint(count) > kernel.MaxCopies {
		panic("too many copies")
	}
	return true
}))

// misusesExpand returns a stage whose copies are in a pass that does more than store them.
func misusesExpand(pass *distribute.Pass) *prim.Stage {
	for _, d := range pass.Domains {
		if d.Kind != prim.Expand {
			continue
		}
		carries := slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool {
			return n.Domain == d && (n.Op == prim.Rank || n.Op == prim.First || n.Op == prim.Prev || n.Op == prim.Prefix)
		})
		if carries || len(pass.Totals)+len(pass.Sinks) > 0 || len(pass.Stores) != 1 || pass.Stores[0].Of.Domain != d {
			return d.Stage
		}
	}
	return nil
}

// searchOwners stores where each lane's copies start, and has each copy search
// for its lane. The copies can then be computed in any order.
func searchOwners(p *planner, counts *prim.Node, tooLong error) (owner, copy *prim.Node) {
	if counts.Domain.Bound > distribute.CachedBatch { // so that the offsets stay in the cache
		p.stream()
	}
	total := p.Total(p.Fold(addLengths, counts, p.Lit(0)))
	p.Require(p.Less(p.Lit(-1), total), tooLong)
	lane := p.Rank(p.Lanes(p.OnDemand(p.Calc(ir.MaxS, total, p.Lit(0)))))

	why := p.Stage.Name + " finds each element's source by a search"
	starts := p.array(p.Sub(p.Prefix(addLengths, counts, nil, true), counts), "offsets", why)
	gone := p.Dropped(starts)
	rest := p.View(prim.TypeOf[[]int](), starts, p.On(lane.Domain, gone), p.Sub(p.SoFar(p.Len(starts)), gone), nil)
	owner = p.Add(p.Call(owners, nil, rest, lane), gone)
	return owner, p.Calc(ir.MaxS, p.Sub(lane, p.Load(starts, owner, nil)), p.Lit(0)) // which only tells its bounds
}

// addLengths adds, and stays negative once it has overflowed.
var addLengths = prim.Builtin(prim.Operator(func(a, b int) int {
	if a|b|(a+b) < 0 {
		return math.MinInt
	}
	return a + b
}))

var owners = &prim.Func{Value: lastAtMost, Out: prim.Int, Builtin: true, Searches: true, Batches: true, Map: findOwners}

// lastAtMost finds the last of the rising starts that is at most x. The first is.
func lastAtMost(starts []int, x int) int {
	found := 0
	for n := len(starts); n > 1; n -= n / 2 {
		if starts[found+n/2] <= x {
			found += n / 2
		}
	}
	return found
}

// findOwners is lastAtMost for many lanes. Where they count up it searches only twice: it
// marks the lane at which each owner starts, and takes a running maximum.
func findOwners(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
	const batch = 2048
	for starts := *prim.Element[[]int](in[0], lo); lo < hi; lo += batch {
		end := min(lo+batch, hi)
		found, xs := prim.Column[int](out, end)[lo:], prim.Column[int](in[1], end)[lo:]
		least, most := xs[0], xs[len(xs)-1]
		first, last := lastAtMost(starts, least), lastAtMost(starts, most)
		strays := 1
		if most-least == len(xs)-1 && last >= first {
			clear(found)
			for owner := first + 1; owner <= last; owner++ {
				found[starts[owner]-least] = owner
			}
			strays = 0
			for i, owner := range found {
				first, strays = max(first, owner), strays|((xs[i]-i)^least)
				found[i] = first
			}
		}
		for i := 0; strays != 0 && i < len(xs); i++ {
			found[i] = lastAtMost(starts, xs[i])
		}
	}
}
