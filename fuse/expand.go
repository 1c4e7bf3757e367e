package fuse

import (
	"math"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Expand implements prim.Planner.
func (p *planner) Expand(counts *prim.Node, tooLong error) (prim.Selection, *prim.Node) {
	var owner, copy *prim.Node
	if each := counts.Uniform(); each != nil {
		lane := p.Rank(p.Lanes(p.Product(p.Length(counts.Domain), each, tooLong)))
		owner, copy = p.Div(lane, each), p.Rem(lane, each)
	} else {
		owner, copy = p.searchOwners(counts, tooLong)
	}
	return prim.Selection{Domain: owner.Domain, Pick: func(v *prim.Node) *prim.Node { return p.Gather(v, owner, nil) }}, copy
}

// searchOwners stores where each lane's copies start, and has each copy search
// for its lane. The copies can then be computed in any order.
func (p *planner) searchOwners(counts *prim.Node, tooLong error) (owner, copy *prim.Node) {
	total := p.Total(p.Fold(addLengths, counts, p.Lit(0)))
	p.Require(p.Less(p.Lit(-1), total), tooLong)
	lane := p.Rank(p.Lanes(p.Calc(ir.MaxS, total, p.Lit(0))))

	why := p.Stage.Name + " finds each element's source by a search"
	starts := p.array(p.Sub(p.Prefix(addLengths, counts, nil, true), counts), "offsets", why)
	all := p.View(prim.TypeOf[[]int](), starts, p.On(lane.Domain, p.Lit(0)), p.Size(starts), nil)
	owner = p.Call(lastAtMost, nil, all, lane)
	return owner, p.Sub(lane, p.Load(starts, owner, nil))
}

// addLengths adds, and stays negative once it has overflowed.
var addLengths = prim.Builtin(prim.Operator(func(a, b int) int {
	if a|b|(a+b) < 0 {
		return math.MinInt
	}
	return a + b
}))

// lastAtMost finds the last of the rising starts that is at most x. The first is.
var lastAtMost = prim.Builtin(prim.Func2(func(starts []int, x int) int {
	found := 0
	for n := len(starts); n > 1; n -= n / 2 {
		if starts[found+n/2] <= x {
			found += n / 2
		}
	}
	return found
}))
