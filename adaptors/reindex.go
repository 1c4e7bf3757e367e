package adaptors

import "github.com/rangefuse/rangefuse/internal/prim"

// Reverse yields the elements last to first.
func Reverse(call prim.Call, in *Range) *Range {
	s := newStage(call, prim.APriori, in.stage).blocking()
	s.Reverses = true
	return s.selects(in, func(b *builder) *prim.Node {
		x, n := b.indexed(b.elements(in))
		return b.Gather(x, b.Sub(b.Sub(n, b.Lit(1)), b.Rank(x.Domain)), nil)
	})
}

// Cycle yields the whole range so many times: abc twice is abcabc.
func Cycle(call prim.Call, in *Range, times int) *Range {
	s := newStage(call, prim.APriori, in.stage).atLeast(0, "count", times).blocking()
	return s.yields(in.elem, func(b *builder) *prim.Node {
		x, n := b.indexed(b.elements(in))
		lane := b.Rank(b.Lanes(b.Product(n, b.Int(times), s.tooLong())))
		return b.Gather(x, b.Rem(lane, n), nil)
	})
}

// CartesianProduct yields pair of each element of outer and each of inner, which varies fastest.
func CartesianProduct(call prim.Call, outer, inner *Range, pair *prim.Func) *Range {
	s := newStage(call, prim.APriori, outer.stage, inner.stage).blocking()
	return s.yields(pair.Out, func(b *builder) *prim.Node {
		x, rows := b.indexed(b.elements(outer))
		y, columns := b.indexed(b.elements(inner))
		lane := b.Rank(b.Lanes(b.Product(rows, columns, s.tooLong())))
		return b.Map(pair, nil, b.Gather(x, b.Div(lane, columns), nil), b.Gather(y, b.Rem(lane, columns), nil))
	})
}

// Gather yields the element of in at each of the positions at, which toInt converts.
func Gather(call prim.Call, in, at *Range, toInt *prim.Func) *Range {
	return newStage(call, prim.APriori, in.stage, at.stage).lookingUp().yields(in.elem, func(b *builder) *prim.Node {
		x, n := b.indexed(b.elements(in))
		i := b.Map(toInt, nil, b.elements(at))
		return b.checked(b.Map(inRange, nil, i, n), b.Gather(x, i, b.Below(i, n)))
	})
}

var inRange = prim.Checking(prim.Builtin(prim.Func2(func(i, n int) bool {
	if uint(i) >= uint(n) {
		panic(failure{"index %d is out of range for length %d", i, n})
	}
	return true
})))
