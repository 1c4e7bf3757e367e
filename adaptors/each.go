package adaptors

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// ScanEach scans each group by itself.
func ScanEach(call prim.Call, in *Groups, op *prim.Func) *Groups {
	return newStage(call, prim.APriori, in.stage).calling(op).withinGroups().inStep().cuts(in.elem, func(b *builder, _ bool) groups {
		g := b.withCut(b.groups(in, true), op)
		g.x = b.Prefix(op, g.x, g.heads, true)
		return g
	})
}

// ExclusiveScanEach is ExclusiveScan within each group.
func ExclusiveScanEach(call prim.Call, in *Groups, init unsafe.Pointer, op *prim.Func) *Groups {
	return newStage(call, prim.APriori, in.stage).calling(op).withinGroups().inStep().cuts(in.elem, func(b *builder, _ bool) groups {
		g := b.withCut(b.groups(in, true), op)
		first := b.Or(g.heads, b.First(g.x.Domain))
		g.x = foldFrom(b, init, op, g.x, b.And(g.member, first), func(x *prim.Node) (_, some *prim.Node) {
			return b.Prefix(op, x, g.heads, false), b.And(g.member, b.Not(first))
		})
		return g
	})
}

// TakeEach keeps the first n elements of each group.
func TakeEach(call prim.Call, in *Groups, n int) *Groups { return sliceEach(call, in, n, take(n)) }

// DropEach keeps all but the first n elements of each group. A group left empty stays.
func DropEach(call prim.Call, in *Groups, n int) *Groups { return sliceEach(call, in, n, drop(n)) }

func sliceEach(call prim.Call, in *Groups, n int, part index.Slice) *Groups {
	return newStage(call, prim.APriori, in.stage).atLeast(0, "count", n).inStep().dropping().changes(in, func(b *builder, _ bool) groups {
		g := b.groupsOrSlices(in, false)
		dropped := b.Lit(0)
		if part.Start > 0 {
			dropped = b.Min(g.size, b.Int(part.Start))
		}
		if g.size = b.Sub(g.size, dropped); part.Count != index.Unlimited {
			g.size = b.Min(g.size, b.Int(part.Count))
		}
		if whole := g.slices; whole != nil {
			g.slices = func(then index.Slice, kept ...prim.Selection) *prim.Node { return whole(part.Then(then), kept...) }
			g.records, g.filtered = nil, nil
		} else if part.Start > 0 {
			g.start = b.Add(g.start, b.Calc(ir.MaxS, dropped, b.Lit(0))) // which only tells its bounds
		}
		g.cut, g.windows, g.filled, g.sparse, g.nonEmpty = nil, nil, nil, true, g.nonEmpty && part.Len(1) > 0
		return g
	})
}

// TransformEach replaces each element of each group with f of it.
//
//go:noinline
func TransformEach[T, U any](call prim.Call, in *Groups, f func(T) U) *Groups {
	return transformEach(call, in, prim.Func1(f), func(init unsafe.Pointer, operator any) *prim.Func {
		first, op := (*U)(init), operator.(func(U, U) U)
		return prim.Func1(func(group []T) (fold U) {
			if first != nil {
				fold = *first
			} else if len(group) > 0 {
				fold, group = f(group[0]), group[1:]
			}
			for _, x := range group {
				fold = op(fold, f(x))
			}
			return fold
		})
	})
}

// transformEach is given f, and also what makes the loop that folds f of each element of a group.
func transformEach(call prim.Call, in *Groups, f *prim.Func, folding func(init unsafe.Pointer, op any) *prim.Func) *Groups {
	s := newStage(call, prim.APriori, in.stage).calling(f).withinGroups().inStep()
	g := s.cuts(f.Out, func(b *builder, eachElement bool) groups {
		if b.Harmless(f) { // so it may see elements that are in no group, or in many
			g := b.groups(in, eachElement)
			if eachElement && g.sparse && g.cut == nil && copiesWhole(b, g) {
				g = b.withCut(g, nil)
			}
			g.x = b.On(g.x.Domain, b.Map(f, nil, g.x.Unclosed()))
			return g
		}
		g := b.withCut(b.groups(in, !in.drops), nil)
		g.x = b.Map(f, g.member, g.x)
		return g
	})
	g.folds = func(init unsafe.Pointer, op any) looper { return looping(s, in, folding(init, op)) }
	return g
}

// A looper returns what a loop makes of each of some groups, and those, or else nil.
type looper func(b *builder) (*prim.Node, groups)

// looping returns the looper that stands in for s and the stage after it, where the elements of in would have to be laid out anew for those.
func looping(s *stage, in *Groups, loop *prim.Func) looper {
	loop.Groups = !in.slices
	return func(b *builder) (*prim.Node, groups) {
		if !in.slices && (!in.drops && in.lines == nil || !in.elem.Flat) || b.uses[&s.Stage] > 1 || !b.FusesOnCPU() || !b.Lifts(loop) {
			return nil, groups{}
		}
		defer b.enter(s)()
		g := b.groupsOrSlices(in, false)
		if g.slices == nil {
			if a, _ := g.x.Unclosed().InMemory(); a == nil || g.windows != nil {
				return nil, g
			}
		}
		b.Yield(g.size)
		return b.view(g, loop, in.elem.Slice()), g
	}
}

// ZipEach replaces each element of group i with f of it and element i of perGroup.
func ZipEach(call prim.Call, in *Groups, perGroup *Range, f *prim.Func) *Groups {
	return newStage(call, prim.APriori, in.stage, perGroup.stage).calling(f).withinGroups().cuts(f.Out, func(b *builder, _ bool) groups {
		g, values := b.groups(in, true), b.elements(perGroup)
		if g.cut != nil && g.rows > 0 && !g.dropped && values.Domain == g.size.Domain {
			if each := b.Broadcast(values, g.heads, g.rows); each != nil {
				g.x = b.Map(f, nil, g.x, each)
				return g
			}
		}
		requireAsMany(b, g.size.Domain, values.Domain, "groups", "values")
		if b.Streaming { // a group's elements have to wait for its value
			zipped := zip(b, g.start, g.size, values)
			g.start, g.size = zipped[0], zipped[1]
			x, member, lanes := b.spread(g)
			g = b.separated(x, b.Not(member), g.nonEmpty)
			g.x = b.Map(f, g.member, g.x, lanes.Pick(zipped[2]))
			return g
		}
		g = b.withCut(g, nil)
		values, n := b.indexed(values)
		i := g.index()
		valued := b.And(g.member, b.Less(i, n))
		g.x = b.Map(f, valued, g.x, b.Gather(values, i, valued))
		return g
	})
}

// FilterEach keeps the elements of each group for which keep holds. A group left empty stays.
//
//go:noinline
func FilterEach[T any](call prim.Call, in *Groups, keep func(T) bool) *Groups {
	return filterEach(call, in, prim.Func1(keep), prim.Func1(func(group []T) (n int) {
		for _, x := range group {
			if keep(x) {
				n++
			}
		}
		return n
	}))
}

// filterEach is given keep, and also the loop that counts what it keeps of a group.
func filterEach(call prim.Call, in *Groups, keep, count *prim.Func) *Groups {
	kept := newStage(call, prim.Discovered, in.stage).calling(keep).withinGroups().inStep().cuts(in.elem, func(b *builder, _ bool) groups {
		g := b.withCut(b.groups(in, !in.drops), nil)
		m := g.marks()
		x := b.On(m.member.Domain, g.x)
		kept := b.And(m.member, b.Map(keep, m.member, x))

		// An edge's lane stays even if its element goes, and is then a delimiter.
		lanes := b.Filter(b.Or(kept, m.edge))
		m = marks{lanes.Pick(kept), lanes.Pick(m.edge), lanes.Pick(m.closes)}
		outside := b.Not(m.member)
		g, edges := b.cutAt(lanes.Pick(x), m, b.Or(m.edge, b.Prev(outside)), b.Bit(outside))
		return g.keeping(b.Filter(edges.Pick(m.closes)))
	})
	kept.sizes = looping(kept.stage, in, count)
	return kept
}
