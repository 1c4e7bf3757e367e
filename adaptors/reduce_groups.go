package adaptors

import (
	"fmt"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// ReduceGroups yields the fold of init and each group's elements. If init is
// nil there is none, and an empty group is an error.
//
//go:noinline
func ReduceGroups[T any](call prim.Call, in *Groups, init *T, op func(T, T) T) *Range {
	return reduceGroups(call, in, unsafe.Pointer(init), prim.Operator(op), prim.Func1(func(group []T) (fold T) {
		if init != nil {
			fold = *init
		} else if len(group) > 0 {
			fold, group = group[0], group[1:]
		}
		for _, x := range group {
			fold = op(fold, x)
		}
		return fold
	}))
}

// reduceGroups is given op, and also the loop of it over a group.
func reduceGroups(call prim.Call, in *Groups, init unsafe.Pointer, op, loop *prim.Func) *Range {
	loop.Builtin, loop.Groups = true, true
	var composed looper
	if in.folds != nil {
		composed = in.folds(init, op.Value)
	}
	return newStage(call, prim.APriori, in.stage).calling(op).withinGroups().inStep().yields(in.elem, func(b *builder) *prim.Node {
		mayLoop := b.FusesOnCPU() && in.elem.Flat && b.Harmless(op)
		byLoop := func(folds *prim.Node, g groups) *prim.Node {
			if init == nil {
				return unlessEmpty(b, g, folds)
			}
			return folds
		}
		if mayLoop && composed != nil {
			if folds, g := composed(b); folds != nil {
				return byLoop(folds, g)
			}
		}
		byRows := mayLoop && areRows(b, in)
		g := b.groups(in, !byRows)
		most := maxUnrolledFold
		if g.windows != nil && (b.InKernels() || g.x.Weight > lightElement) && b.Harmless(op) && b.Regroups(op) {
			most = maxUnrolledCostly
		}
		alike := g.size.Uniform() != nil && g.size.Lo == g.size.Hi && 0 < g.size.Lo
		if g.cut == nil && (alike && g.size.Hi <= most || byRows && g.nonEmpty && g.size.Hi <= maxUnrolledRow) {
			return unrolledFold(b, g, init, op)
		}
		if g.windows != nil && (!g.sparse || b.Harmless(op)) {
			var first *prim.Node
			if init != nil {
				first = b.Value(in.elem, init)
			}
			if folds := g.windows(op, g.x, first); folds != nil {
				return folds
			}
		}
		switch a, _ := g.x.Unclosed().InMemory(); {
		case g.filled != nil:
			filled, number, some := g.filled(g.x)
			folds := b.checked(b.some(g), b.Gather(foldCut(b, filled, init, op), number, some))
			if init == nil {
				return unlessEmpty(b, g, folds)
			}
			return b.Select(some, folds, b.Value(in.elem, init))
		case g.cut == nil && a != nil && mayLoop && b.Lifts(loop):
			return byLoop(b.view(g, loop, in.elem.Slice()), g)
		}
		return foldCut(b, b.withCut(g, op), init, op)
	})
}

// areRows reports whether g is made of chunks of an array that are best folded each on a lane of its own.
// That saves a scan, if they are short enough to unroll or long enough to fill vectors, and many enough to share.
func areRows(b *builder, g *Groups) bool {
	const shortest, fewest = 16, 128 // bytes, and rows
	if g.chunked == nil || maxUnrolledRow < g.width && g.width < shortest/max(g.elem.Size, 1) || b.uses[&g.Stage] > 1 {
		return false
	}
	x := b.elements(g.chunked)
	a, _ := x.InMemory()
	return a != nil && x.Domain.APriori && b.Length(x.Domain).Lo/g.width >= fewest
}

// foldCut is ReduceGroups for groups that have a cut.
func foldCut(b *builder, g groups, init unsafe.Pointer, op *prim.Func) *prim.Node {
	if init == nil {
		return unlessEmpty(b, g, g.fold(op, g.x))
	}
	starts := g.heads
	if g.rows == 0 {
		starts = b.And(g.member, b.Or(starts, b.First(g.x.Domain)))
	}
	return foldFrom(b, init, op, g.x, starts, func(x *prim.Node) (_, _ *prim.Node) { return g.fold(op, x), b.some(g) })
}

// unlessEmpty returns folds, with an error for each group that has no element.
func unlessEmpty(b *builder, g groups, folds *prim.Node) *prim.Node {
	if some := b.some(g); some != nil {
		return b.checked(b.Map(notEmpty, nil, some), folds)
	}
	return folds
}

const (
	// These are the largest windows that each lane folds by itself. It costs more where a device's threads each fetch all of theirs, or elements are computed.
	maxUnrolledFold, maxUnrolledCostly = 32, 2

	lightElement = 16 // nodes, that such a lane may compute again for each window that an element is in

	maxUnrolledRow = 8 // each of its elements takes shuffles to load
)

// unrolledFold folds short groups, none of which is empty, from left to right.
func unrolledFold(b *builder, g groups, init unsafe.Pointer, op *prim.Func) *prim.Node {
	fold := b.Gather(g.x, g.start, nil)
	if init != nil {
		fold = b.Call(op, nil, b.Value(fold.Type, init), fold)
	}
	for i := 1; i < g.size.Hi; i++ {
		exists := b.Less(b.Lit(i), g.size)
		fold = b.Select(exists, b.Call(op, exists, fold, b.Gather(g.x, b.Add(g.start, b.Lit(i)), exists)), fold)
	}
	return fold
}

type emptyGroup struct{}

func (emptyGroup) Failure() error { return fmt.Errorf("a group has %w", prim.ErrEmpty) }

var notEmpty = prim.Checking(prim.Builtin(prim.Func1(func(some bool) bool {
	if !some {
		panic(emptyGroup{})
	}
	return true
})))
