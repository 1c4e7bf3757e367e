package fuse

import (
	"errors"
	"maps"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A division shares out the nodes of a pass on the CPU between generated code and Go. Go gets:
//
//	a step within the tile  for a func that isn't lifted, if generated code has more to do after it
//	single lanes            where a lift leaves them to the real func
//	the end of the pass     for all else that only Go can do; see front.go
type division struct {
	p     *planner
	lanes *distribute.Pass
	in    obstacles           // those that are left for the end
	steps map[*prim.Node]bool // Maps that Go computes on all their lanes

	// effects says that a func may have had some. The pass can't then run again after a fault,
	// so each lane that faults is given to the real func.
	effects bool

	known   map[any]bool
	origins map[*prim.Node]origin
}

// divide returns the division of lanes, whose obstacles are in.
func divide(p *planner, lanes *distribute.Pass, in obstacles) *division {
	s := &division{p: p, lanes: lanes, steps: map[*prim.Node]bool{}}
	nodes := slices.Concat(lanes.Nodes, lanes.Totals)
	s.effects = slices.ContainsFunc(nodes, func(n *prim.Node) bool { return n.Func != nil && p.hasEffects(n.Func) })
	for _, o := range in {
		if n := o.node; n != nil && s.mayStep(o) {
			s.steps[n] = true
		}
	}
	s.settle(in, nodes)
	repaid := maps.Clone(s.steps)
	maps.DeleteFunc(repaid, func(n *prim.Node, _ bool) bool {
		return !s.can(n) || !slices.ContainsFunc(nodes, func(later *prim.Node) bool { return s.repays(n, later) })
	})
	s.steps = repaid
	s.settle(in, nodes)
	return s
}

// mayStep reports whether Go could take a step for o.
func (s *division) mayStep(o obstacle) bool {
	n := o.node
	return n.Op == prim.Map && n.Func.Map != nil && n.Func.Fold == nil && (!n.Func.Builtin || n.Func.Probes || n.Func.Batches || n.Func.Lend != nil) && n.Type.Small
}

// repays reports whether later is work for generated code that needs the results of step.
func (s *division) repays(step, later *prim.Node) bool {
	if (later.Func == nil || later.Func.IR != nil && step.Func.Lend == nil) && (!step.Func.Batches && !step.Func.Probes || later == step) || s.steps[later] || !s.can(later) {
		return false
	}
	c := collector{new(distribute.Pass), map[any]bool{}}
	for _, in := range later.Inputs() {
		c.node(in)
	}
	return c.seen[step]
}

// settle finds the obstacles that remain beside the steps.
func (s *division) settle(in obstacles, nodes []*prim.Node) {
	s.known, s.origins = map[any]bool{}, map[*prim.Node]origin{}
	s.in = slices.DeleteFunc(slices.Clone(in), func(o obstacle) bool { return s.steps[o.node] })
	for _, n := range nodes {
		var why string
		switch carries := n.Op == prim.Prev || n.Op == prim.Prefix; {
		case s.steps[n] || s.in.has(n):
		case s.effects && n.Func != nil && n.Op != prim.Map && (s.mayFault(n) || s.p.grouping(n.Func).Is != prim.Free):
			why = "its operator may have to run again, which the funcs before it can't"
		case n.Op == prim.Map && n.Type.Mutable && slices.ContainsFunc(n.Args, isLent):
			why = "it may keep its group"
		case carries && s.origin(n)&inTile != 0, n.Op == prim.Fold && s.origin(n) != 0:
			why = "only Go can keep its pointers"
		}
		if why != "" {
			s.in = append(s.in, obstacle{n, byDesign{errors.New(n.Stage.Name + " follows a call of Go: " + why)}})
		}
	}
}

func (s *division) mayFault(n *prim.Node) bool { return !s.p.lift(n.Func).IR.Fault.IsConst(0) }

// resolves reports whether the lanes on which n, a Map, faults go to the real func at once.
func (s *division) resolves(n *prim.Node) bool {
	l := s.p.lift(n.Func)
	return n.Func.Map != nil && (s.effects && s.mayFault(n) || len(l.Leaves) > 0 || isHeavy(l))
}

// An origin says what the pointers in a value may lead to, beside memory that outlives the run.
type origin uint8

const (
	borrowed origin = 1 << iota // bytes that may change, of which its strings should have been copies
	inTile                      // what Go has made for one tile, and keeps alive no longer
)

func (s *division) origin(n *prim.Node) origin {
	o, known := s.origins[n]
	if known || n.Type.Flat || n.Domain == nil && n.Of == nil {
		return o
	}
	if n.Op == prim.Map && s.steps[n] && isLent(n) {
		return inTile | borrowed
	} else if n.Op == prim.Map && s.steps[n] {
		return inTile
	}
	for _, arg := range n.Args {
		if arg.Domain != nil { // what an earlier pass has made lives as long as the run
			o |= s.origin(arg)
		}
	}
	if n.Func == prim.NewString || n.Func != nil && s.p.lift(n.Func).Borrows {
		o |= borrowed
	}
	if n.Op == prim.Map && !s.in.has(n) && s.resolves(n) {
		o |= inTile
	}
	s.origins[n] = o
	return o
}

// isLent reports whether generated code has n only for a while. If Go needs it, it makes its own.
func isLent(n *prim.Node) bool {
	n = unnarrowed(n)
	return n.Op == prim.Map && n.Func.Lend != nil || n.Op == prim.Select && !n.Type.Flat && slices.ContainsFunc(n.Args, isLent)
}

// canDoAll reports whether the pass needs no end in Go loops.
func (s *division) canDoAll() bool {
	return len(s.in) == 0 && !slices.ContainsFunc(s.lanes.Nodes, func(n *prim.Node) bool { return !s.can(n) })
}

// can reports whether n, and all that n needs, can be computed before the end of the pass.
func (s *division) can(n *prim.Node) bool {
	if n == nil || n.Domain == nil && n.Of == nil {
		return true
	}
	can, known := s.known[n]
	if !known {
		can = !s.in.has(n) && s.reaches(n.Domain) && s.reaches(n.Of) &&
			!slices.ContainsFunc(n.Inputs(), func(in *prim.Node) bool { return in.Domain != nil && !s.can(in) })
		if can && n.Op == prim.Map && (s.steps[n] || s.resolves(n)) {
			_, can = s.handover(n.Domain, false, n.InputsInGo()...)
		}
		s.known[n] = can
	}
	return can
}

// reaches reports whether the lanes of d can be found so.
func (s *division) reaches(d *prim.Domain) bool {
	if d == nil {
		return true
	}
	can, known := s.known[d]
	if !known {
		can = s.reaches(d.Parent) && s.can(d.Keep)
		s.known[d] = can
	}
	return can
}

// handover returns what Go needs from generated code to compute nodes on the lanes of d. Go reads
// arrays and makes views by itself, from positions. It fails if that takes lanes that Go doesn't get: those outside d, and some of d's unless allLanes.
func (s *division) handover(d *prim.Domain, allLanes bool, nodes ...*prim.Node) (h distribute.Handover, ok bool) {
	h.Domain, ok = d, true
	visit(nodes, func(n *prim.Node) (given bool) {
		plain := unnarrowed(n)
		readsArray := plain.Op == prim.Load && !closesBetween(plain.Domain, d) && (n.Type.Size > 8 || !n.Type.Flat)
		switch {
		case plain.Domain == nil, !d.Within(n.Domain), !s.can(n):
			return false
		case n.Type.Small && !readsArray && !isView(n) && !isLent(n):
			h.Columns, h.Borrowed = append(h.Columns, n), append(h.Borrowed, s.origin(n)&borrowed != 0)
			return true
		}
		carries := plain.Op == prim.Prev || plain.Op == prim.Prefix
		ok = ok && (allLanes && plain.Domain == d || !carries && !closesBetween(plain.Domain, d))
		return false
	})
	return h, ok
}

// visit visits each node that nodes need, but not those behind one that is given.
func visit(nodes []*prim.Node, visitor func(*prim.Node) (given bool)) {
	seen := map[*prim.Node]bool{nil: true}
	var need func(...*prim.Node)
	need = func(nodes ...*prim.Node) {
		for _, n := range nodes {
			if !seen[n] && n.Domain != nil {
				if seen[n] = true; !visitor(n) {
					need(n.InputsInGo()...)
				}
			}
		}
	}
	need(nodes...)
}

// closesBetween reports whether inner has a lane on which the values of outer are arbitrary.
func closesBetween(outer, inner *prim.Domain) bool {
	for ; inner != outer && inner != nil; inner = inner.Parent {
		if inner.Kind == prim.Close {
			return true
		}
	}
	return false
}
