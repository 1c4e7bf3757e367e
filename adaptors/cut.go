package adaptors

import (
	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// groups are lowered Groups. Each is a lane of the domain of start and size,
// and has the elements x[start:start+size].
type groups struct {
	x, start, size *prim.Node
	nonEmpty       bool // none is empty
	sparse         bool // much of x may be in none
	overlap        bool // an element may be in several

	// slices, if set, stands for x and start. It makes a part of each group as a slice, on just the lanes that are kept, by each selection in turn.
	slices func(part index.Slice, kept ...prim.Selection) *prim.Node

	// filtered, if set, are the slices that a filter's func was given. If that is lifted they last only for a tile.
	filtered *prim.Node
	lent     bool

	records *records // if set, those slices are their fields

	// windows, if set, folds the groups as the windows of x that they are among, or returns nil.
	windows func(op *prim.Func, x, init *prim.Node) *prim.Node

	// filled, if set, returns the groups that have elements as a cut of x, and for each of all groups its number among those, if it has some.
	filled func(x *prim.Node) (_ groups, number, some *prim.Node)

	// cut is set if the groups are stretches of x's own lanes, in order. One scan
	// over those can then work on all groups at once.
	*cut
}

// A cut relates groups to the lanes of their elements.
type cut struct {
	member *prim.Node // the lane is an element, not a delimiter or the closing lane
	heads  *prim.Node // a fold starts again here, so that none includes a lane that is no member

	// dropped says that some members' groups are gone. That is known only where
	// a group closes, which is too late for its elements.
	dropped bool

	rows int // if above 0, every group but the last has so many lanes of x, which are all members

	marks func() marks      // in the domain of x, or in its Close
	index func() *prim.Node // the number of each member's group, unless dropped

	// These take the values of elements to the lanes of groups, and are arbitrary for an empty one.
	fold func(op *prim.Func, x *prim.Node) *prim.Node
	ends func(x *prim.Node) (first, last *prim.Node) // nil where reading x again is as good
}

// marks are what a cut that is discovered knows of each lane.
type marks struct {
	member *prim.Node
	edge   *prim.Node // the next group starts with this lane, or after it if it is no member
	closes *prim.Node // it is an edge, and the lanes since the last make a group
}

// cutAt returns a group for each edge of m, whether it closes one or not. Each
// lives in its edge's lane, so the scan that finds groups also drops all other
// lanes. Where an edge is no member, skip is 1.
func (b *builder) cutAt(x *prim.Node, m marks, heads, skip *prim.Node) (g groups, edges prim.Selection) {
	edges = b.Filter(m.edge)
	position := b.Rank(x.Domain)
	here := edges.Pick(position)
	if skip.Uniform() == nil {
		skip = edges.Pick(skip)
	}
	start := b.Prev(b.Add(here, skip))
	c := &cut{
		member: m.member, heads: heads,
		marks: func() marks { return m },
		index: func() *prim.Node { return b.Prefix(plus, b.Bit(m.closes), nil, true) },
		fold:  func(op *prim.Func, x *prim.Node) *prim.Node { return edges.Pick(b.Prefix(op, x, heads, false)) },
	}
	if !x.Unclosed().Indexable() {
		c.ends = func(x *prim.Node) (first, last *prim.Node) { return c.fold(x.Type.Left(), x), edges.Pick(b.Prev(x)) }
	}
	return groups{x: x, start: start, size: b.Sub(here, start), cut: c}, edges
}

// delimited is cutAt where lanes that are no members are all that comes between groups.
func (b *builder) delimited(x *prim.Node, m marks) groups {
	outside := b.Not(m.member)
	g, _ := b.cutAt(x, m, b.Or(outside, b.Prev(outside)), b.Lit(1))
	return g
}

// keeping returns some of the groups, among which are all that have elements.
func (g groups) keeping(some prim.Selection) groups {
	if slices := g.slices; slices != nil {
		g.slices = func(part index.Slice, later ...prim.Selection) *prim.Node {
			return slices(part, append([]prim.Selection{some}, later...)...)
		}
		if g.size, g.records = some.Pick(g.size), g.records.keeping(some); g.filtered != nil {
			g.filtered = some.Pick(g.filtered)
		}
		return g
	}
	if windows := g.windows; windows != nil {
		g.windows = func(op *prim.Func, x, init *prim.Node) *prim.Node {
			if folds := windows(op, x, init); folds != nil {
				return some.Pick(folds)
			}
			return nil
		}
	}
	g.start, g.size, g.filled = some.Pick(g.start), some.Pick(g.size), nil
	if g.cut == nil {
		return g
	}
	all := *g.cut
	g.cut = new(all)
	g.fold = func(op *prim.Func, x *prim.Node) *prim.Node { return some.Pick(all.fold(op, x)) }
	if all.ends != nil {
		g.ends = func(x *prim.Node) (first, last *prim.Node) {
			first, last = all.ends(x)
			return some.Pick(first), some.Pick(last)
		}
	}
	return g
}

// dropping returns some of the groups.
func (g groups) dropping(some prim.Selection) groups {
	if some.Domain == g.size.Domain {
		return g
	}
	g = g.keeping(some)
	if g.sparse = true; g.cut != nil {
		g.dropped = true
	}
	return g
}

// withCut returns g with a cut on whose members f may be called. If f is nil,
// every member is in a group. Where g has no such cut, its elements are laid
// out anew, each group followed by a delimiter.
func (b *builder) withCut(g groups, f *prim.Func) groups {
	if g.cut != nil && (!g.dropped || f != nil && b.Harmless(f)) {
		return g
	}
	x, separators := b.withSeparators(g)
	return b.separated(x, separators, g.nonEmpty)
}

// withSeparators returns the elements of g laid out anew, each group followed by a separator, and where those are.
func (b *builder) withSeparators(g groups) (x, separators *prim.Node) {
	if !copiesWhole(b, g) {
		x, member, _ := b.spread(g)
		return x, b.Not(member)
	}
	elem := g.x.Type
	out := joined(b, g, algorithms.Join(elem, &prim.Place{Data: elem.Make(1), Len: 1}, true), elem, prim.Bool)
	return out[0], out[1]
}

// separated undoes withSeparators.
func (b *builder) separated(x, separators *prim.Node, nonEmpty bool) groups {
	g := b.delimited(x, marks{b.Not(separators), separators, separators})
	g.nonEmpty = nonEmpty
	return g
}

// spread gives each group a lane for each of its elements, which are the members, and one more.
func (b *builder) spread(g groups) (x, member *prim.Node, lanes prim.Selection) {
	lanes, i := b.Expand(b.Add(g.size, b.Lit(1)), b.Stage.Errorf("the groups' elements are more than the largest int"))
	member = b.Less(i, lanes.Pick(g.size))
	return b.Gather(g.x, b.Add(lanes.Pick(g.start), i), member), member, lanes
}

// some holds for the groups that have elements. It is nil if all do.
func (b *builder) some(g groups) *prim.Node {
	if g.nonEmpty {
		return nil
	}
	return b.Less(b.Lit(0), g.size)
}

// view returns f of each group, as a slice of type view.
func (b *builder) view(g groups, f *prim.Func, view *prim.Type) *prim.Node {
	if g.records != nil {
		if v := b.viewFields(g.records, g.size, f); v != nil {
			return v
		}
	}
	if g.filtered != nil && g.lent == b.Lifts(f) && !f.Out.Mutable {
		return b.Map(f, nil, g.filtered)
	} else if g.slices != nil {
		return b.Map(f, nil, g.slices(drop(0)))
	}
	spans := prim.Spans{Elements: g.x, Start: g.start, Size: g.size}
	if g.cut != nil && g.ends != nil {
		spans.Ends = func() (first, last *prim.Node) { return g.ends(g.x) }
	}
	if b.Streaming && f.Out.Mutable { // a view that it returns would keep a whole block alive
		clone := prim.Clone(view, g.x.Type)
		clone.Clones = false // it is soon garbage, unless f keeps it
		return b.Map(f, nil, b.MapGroups(clone, view, spans))
	}
	return b.MapGroups(f, view, spans)
}

// kept returns f of each group, for an f that makes a string or a slice of it.
func (b *builder) kept(g groups, f *prim.Func, view *prim.Type) *prim.Node {
	return b.MapGroups(f, view, prim.Spans{Elements: g.x, Start: g.start, Size: g.size})
}

// closed returns x with one more lane, and where that is.
func (b *builder) closed(x *prim.Node) (_, end *prim.Node) {
	lanes := b.Closed(x.Domain)
	return b.On(lanes, x), b.End(lanes)
}
