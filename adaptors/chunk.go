package adaptors

import (
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Chunk cuts after every n elements, as std::views::chunk does: abcde by 2 is ab, cd, e.
func Chunk(call prim.Call, in *Range, n int) *Groups {
	s := newStage(call, prim.APriori, in.stage).atLeast(1, "size", n).needing(index.Slice{Start: n - 1, Step: n, Count: index.Unlimited}.Span)
	g := s.cuts(in.elem, func(b *builder, eachElement bool) groups {
		x := b.elements(in)
		known := x.Domain.APriori && b.Length(x.Domain).Op == prim.Const
		switch {
		case known && eachElement:
			return chunkLanes(b, x, n)
		case known, b.Streaming && !b.Sharded && x.Indexable() && !eachElement:
			length := b.Length(x.Domain)
			count := b.SlicedLength(length, 0, n, nil)
			if !known { // a short one is a chunk only once no more can come
				count = b.After(b.SlicedLength(length, n-1, n, nil), b.Bit(b.Less(b.Lit(0), b.Rem(length, b.Lit(n)))))
			}
			start := b.Mul(b.Rank(b.Lanes(count)), b.Lit(n))
			return groups{x: x, start: start, size: b.Min(b.Sub(b.SoFar(length), start), b.Lit(n)), nonEmpty: true}
		}
		return chunkDiscovered(b, x, n)
	})
	g.chunked, g.width = in, n
	return g
}

// chunkLanes puts each chunk in the lane of its last element.
func chunkLanes(b *builder, x *prim.Node, n int) groups {
	length, position := b.Length(x.Domain), b.Rank(x.Domain)
	phase := b.Rem(position, b.Lit(n))
	var last prim.Selection
	if length.Op == prim.Const && length.Lo%n == 0 {
		last = b.Slice(x.Domain, index.Slice{Start: n - 1, Step: n, Count: index.Unlimited}, nil)
	} else {
		last = b.Filter(b.Or(b.Eq(phase, b.Lit(n-1)), b.Eq(position, b.Sub(length, b.Lit(1)))))
	}
	g := chunked(b, x, n, b.On(x.Domain, b.Bool(true)), last)
	g.rows = n
	g.marks = func() marks {
		_, end := b.closed(x)
		return chunkMarks(b, end, n)
	}
	g.fold = func(op *prim.Func, x *prim.Node) *prim.Node { return last.Pick(b.Prefix(op, x, g.heads, true)) }
	return g
}

// chunkDiscovered does so too, but can't know which element is the last of all.
// So a chunk that is short lives in the closing lane.
func chunkDiscovered(b *builder, x *prim.Node, n int) groups {
	x, end := b.closed(x)
	phase := b.Rem(b.Rank(x.Domain), b.Lit(n))
	last := b.Filter(b.Select(end, b.Less(b.Lit(0), phase), b.Eq(phase, b.Lit(n-1))))
	g := chunked(b, x, n, b.Not(end), last)
	g.marks = func() marks { return chunkMarks(b, end, n) }
	g.fold = func(op *prim.Func, x *prim.Node) *prim.Node {
		if n == 1 {
			return last.Pick(x)
		}
		earlier, full := last.Pick(b.Prefix(op, x, g.heads, false)), last.Pick(g.member)
		return b.Select(full, b.Call(op, full, earlier, last.Pick(x)), earlier)
	}
	g.ends = func(x *prim.Node) (_, _ *prim.Node) {
		return g.fold(x.Type.Left(), x), last.Pick(b.Select(end, b.Prev(x), x))
	}
	return g
}

// chunked returns what chunks in the lanes last have in common.
func chunked(b *builder, x *prim.Node, n int, member *prim.Node, last prim.Selection) groups {
	position := b.Rank(x.Domain)
	here := last.Pick(position)
	phase := b.Rem(here, b.Lit(n))
	return groups{
		x: x, start: b.Sub(here, phase), size: b.Add(phase, b.Bit(last.Pick(member))), nonEmpty: true,
		cut: &cut{
			member: member, heads: b.Or(b.Eq(b.Rem(position, b.Lit(n)), b.Lit(0)), b.Not(member)),
			index: func() *prim.Node { return b.Div(position, b.Lit(n)) },
		},
	}
}

func chunkMarks(b *builder, end *prim.Node, n int) marks {
	edge := b.Or(end, b.Eq(b.Rem(b.Rank(end.Domain), b.Lit(n)), b.Lit(0)))
	return marks{b.Not(end), edge, b.And(edge, b.Not(b.First(end.Domain)))}
}
