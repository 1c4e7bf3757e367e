package adaptors

import "github.com/rangefuse/rangefuse/internal/prim"

// Filter keeps the elements for which keep holds, as std::views::filter does.
func Filter(call prim.Call, in *Range, keep *prim.Func) *Range {
	return newStage(call, prim.Discovered, in.stage).calling(keep).selects(in, func(b *builder) *prim.Node {
		x := b.elements(in)
		return b.Filter(b.Map(keep, nil, x)).Pick(x)
	})
}

// Indices yields the position of each element for which match holds.
func Indices(call prim.Call, in *Range, match *prim.Func) *Range {
	return newStage(call, prim.Discovered, in.stage).calling(match).yields(prim.Int, func(b *builder) *prim.Node {
		return positions(b, b.Map(match, nil, b.elements(in)))
	})
}

func positions(b *builder, where *prim.Node) *prim.Node {
	return b.Filter(where).Pick(b.Rank(where.Domain))
}

// Unique keeps the first of each run of equal elements, as std::unique does: aabba is aba.
func Unique(call prim.Call, in *Range, equal *prim.Func) *Range {
	return newStage(call, prim.Discovered, in.stage).yields(in.elem, func(b *builder) *prim.Node {
		x := b.elements(in)
		return b.Filter(breaks(b, x, equal, b.First(x.Domain))).Pick(x)
	})
}

// breaks holds on the lanes of x where always does, and where x isn't together with the lane before.
func breaks(b *builder, x *prim.Node, together *prim.Func, always *prim.Node) *prim.Node {
	return b.Or(always, b.Not(b.Map(together, b.Not(always), b.Prev(x), x)))
}

// TakeWhile keeps the elements before the first for which keep fails.
func TakeWhile(call prim.Call, in *Range, keep *prim.Func) *Range {
	return newStage(call, prim.Discovered, in.stage).calling(keep).stopping().yields(in.elem, func(b *builder) *prim.Node {
		x := b.elements(in)
		return b.While(b.Not(hasFailed(b, keep, x))).Pick(x)
	})
}

// DropWhile keeps the elements from the first for which drop fails.
func DropWhile(call prim.Call, in *Range, drop *prim.Func) *Range {
	return newStage(call, prim.Discovered, in.stage).calling(drop).yields(in.elem, func(b *builder) *prim.Node {
		x := b.elements(in)
		failed := hasFailed(b, drop, x)
		if b.Harmless(drop) {
			return b.Filter(failed).Pick(x)
		}
		// A panic in drop past its first failure doesn't count, so that is found by a pass that stops there.
		dropped := b.Length(b.While(b.Not(failed)).Domain)
		return b.Filter(b.Not(b.Less(b.Rank(x.Domain), dropped))).Pick(x)
	})
}

// hasFailed holds from the first lane of x for which test doesn't.
func hasFailed(b *builder, test *prim.Func, x *prim.Node) *prim.Node {
	return b.Prefix(either, b.Not(b.Map(test, nil, x)), nil, true)
}
