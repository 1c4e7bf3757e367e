package fuse

import (
	"fmt"
	"math/bits"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/cache"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A lift computes both sides of every branch. That pays in vectors. Where a loop over text runs on one lane
// at a time, the real func has only the side that is taken to do. These choices depend
// only on the func's code and on lengths, so that a plan is the same on every run.
const (
	longTrip  = 40   // operations, in a loop that has no vector form
	longRound = 120  // in one that leaves the text to inner loops, as a search for each of some words does
	heavyTrip = 24   // in one that has, across groups only
	wideRead  = 128  // bytes of an argument, past which vectors would have to gather them
	muchWork  = 16   // operations on each of those words, which repay that
	longGroup = 1024 // elements; groups that are longer may be too few to fill a vector
)

// A cost is what a func's loops and arguments are like.
type cost struct {
	loops   bool // it has some
	slow    bool // one is long, and has no vector form
	heavy   bool // one is long, and has a vector form only across groups
	wide    int  // the bytes of its arguments that it reads, unless it does much with each
	endless bool // one may go on for ever, and only generated code can be cancelled in a loop
}

var costs = cache.Cache[*ir.Func, cost]{Generation: 512}

func costOf(f *ir.Func) *cost {
	if c := costs.Get(f); c != nil {
		return c
	}
	c := &cost{endless: !f.Walks()}
	values, words := ir.Order(f.Roots()...), 0
	for _, v := range values {
		if v.Op == ir.Input && slices.Contains(f.Params, v) {
			c.wide, words = c.wide+max(v.Type.Size(), 4), words+1
		}
	}
	if len(values) > muchWork*words {
		c.wide = 0
	}
	for _, loop := range loopsIn(values) {
		across, trip := goesAcross(loop), slowTrip(loop)
		c.loops, c.slow, c.heavy = true, c.slow || !across && trip > longTrip, c.heavy || across && trip > heavyTrip
	}
	return costs.Add(f, c)
}

// fasterCalled returns why a CPU had better call the func of n than run its lift, if it had.
func fasterCalled(l *distribute.Lift, n *prim.Node) error {
	var why string
	switch {
	case l.Func.Builtin || costOf(l.IR).endless:
		return nil
	case n.Op == prim.Map && costOf(l.IR).slow:
		why = "it has many branches in a loop over text"
	case n.Op != prim.Window && costOf(l.IR).wide > wideRead*operands(n):
		why = "it reads much of a large element"
	default:
		return nil
	}
	return byDesign{fmt.Errorf("the func of %s is faster called than lifted: %s", n.Stage.Name, why)}
}

func operands(n *prim.Node) int {
	if n.Op == prim.Map {
		return len(n.Args)
	}
	return 2
}

// isHeavy reports whether long groups are better given to the real func.
func isHeavy(l *distribute.Lift) bool {
	return len(l.Lengths) > 0 && !l.Func.Builtin && costOf(l.IR).heavy && !costOf(l.IR).endless
}

// goesAcross reports whether the groups in a vector can go through loop side by side.
func goesAcross(loop *ir.Loop) bool {
	w := ir.WalkOf(loop)
	return w != nil && len(w.Streams) > 0 && !slices.ContainsFunc(w.Others, func(v *ir.Value) bool {
		return v.Op == ir.Result || v.Args[0].Op != ir.Input || w.Varies(v.Args[0])
	})
}

// slowTrip counts the operations that loop takes for each byte of text, where it runs on one lane.
// That is none if it makes many trips at once, or does little but start inner loops that do.
func slowTrip(loop *ir.Loop) (operations int) {
	if w := ir.WalkOf(loop); w != nil {
		if _, manyAtOnce := w.Reductions(); manyAtOnce {
			return 0
		}
	}
	inner := loopsIn(loop.Body)
	for _, l := range inner {
		operations += slowTrip(l)
	}
	readsText := slices.ContainsFunc(loop.Body, func(v *ir.Value) bool { return v.Op == ir.Load && v.Type == ir.I8 })
	if operations > 0 || readsText && (len(inner) == 0 || len(loop.Body) > longRound) {
		operations += len(loop.Body)
	}
	return operations
}

func loopsIn(values []*ir.Value) (loops []*ir.Loop) {
	for _, v := range values {
		if loop, _ := v.Ref.(*ir.Loop); v.Op == ir.Result && !slices.Contains(loops, loop) {
			loops = append(loops, loop)
		}
	}
	return loops
}

// mostLanes returns how many lanes a tile of pass should have at most, or 0 for any number. Where each
// lane has a group or a string to go through, a tile of the usual length could be the whole input.
func mostLanes(p *planner, pass *distribute.Pass) int {
	const tileBytes, fewestTiles, fewestLanes = 1 << 20, 32, 32
	root, most := pass.Domains[0], 0
	for _, n := range pass.Nodes {
		if n.Op != prim.Map || !n.Domain.Predictable() || n.Func.Lend == nil && (!p.Lifts(n.Func) || !costOf(p.lift(n.Func).IR).loops) {
			continue
		}
		lanes := min(max(root.Bound/fewestTiles, 8*fewestLanes), 4096)
		if view := unnarrowed(n.Args[0]); view.Op == prim.View && view.Args[0].Uniform() != nil { // a table that all lanes search
			continue
		} else if view.Op == prim.View && root.Bound > 0 {
			size := min(view.Args[1].Hi, p.Size(view.Array).Hi)
			if view.Args[1].Lo != view.Args[1].Hi {
				size = min(size, p.Size(view.Array).Hi/root.Bound)
			}
			if fill := tileBytes / max(min(size, tileBytes)*view.Array.Elem.Size, 1); fill < lanes {
				lanes = max(fill, min(fewestLanes, root.Bound/fewestTiles), 1)
			}
		} else if !slices.ContainsFunc(n.Args, func(arg *prim.Node) bool { return !arg.Type.Flat }) {
			continue
		}
		if lanes = 1 << (bits.Len(uint(lanes)) - 1); most == 0 || lanes < most { // a power of two, so that few kernels are made
			most = lanes
		}
	}
	return most
}
