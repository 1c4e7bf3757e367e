package adaptors

import (
	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Join yields the elements of each group in turn, with those of between, if
// any, from one group to the next. It is std::views::join or join_with.
func Join(call prim.Call, in *Groups, between *prim.Place) *Range {
	s, between := newStage(call, prim.Discovered, in.stage), cloned(in.elem, between)
	return s.yields(in.elem, func(b *builder) *prim.Node {
		if in.slices && between.Len == 0 {
			return b.Apply(algorithms.Concatenation(in.elem, false), []*prim.Node{b.groupsOrSlices(in, false).slices(drop(0))}, nil, in.elem)[0]
		}
		g := b.groups(in, between.Len == 0 && !in.drops)
		switch {
		case between.Len == 0 && g.cut != nil && !g.dropped:
			return b.Filter(g.member).Pick(g.x)
		case copiesWhole(b, g) && b.Streaming && in.elem == letter:
			return b.slice(written(b, g, string(prim.Column[byte](between.Data, between.Len)), ""), drop(between.Len))
		case copiesWhole(b, g):
			return joined(b, g, algorithms.Join(in.elem, between, false), in.elem)[0]
		case between.Len == 0:
			lanes, i := b.Expand(g.size, s.tooLong())
			return b.Gather(g.x, b.Add(lanes.Pick(g.start), i), nil)
		}
		lead := b.Select(b.First(g.size.Domain), b.Lit(0), b.Int(between.Len))
		lanes, i := b.Expand(b.Add(g.size, lead), s.tooLong())
		own := b.Sub(i, lanes.Pick(lead))
		leading := b.Less(own, b.Lit(0))
		return b.Select(leading,
			b.Gather(source(b, in.elem, between), i, leading),
			b.Gather(g.x, b.Add(lanes.Pick(g.start), own), b.Not(leading)))
	})
}

// copiesWhole reports whether the groups of g are best copied whole, and not an element at a time. Their
// elements have to be in memory for that, or on their way there. Windows could come to far more than memory holds.
func copiesWhole(b *builder, g groups) bool {
	inMemory, _ := g.x.Unclosed().InMemory()
	return b.FusesOnCPU() && !g.overlap && (inMemory != nil || !g.x.Unclosed().Indexable() || !g.sparse && !g.start.Indexable())
}

// written returns the bytes of each group of g between two strings. The pass that finds the groups copies them.
func written(b *builder, g groups, before, after string) *prim.Node {
	write := algorithms.FlatMap(func(text []byte, group string) []byte {
		return append(append(append(text, before...), group...), after...)
	})
	write.Owns = 1
	return b.Apply(write, []*prim.Node{b.kept(g, prim.NewString, letter.Slice())}, nil, letter)[0]
}

// joined returns the outputs of join for the groups of g.
func joined(b *builder, g groups, join prim.Algorithm, out ...*prim.Type) []*prim.Node {
	x, start := g.x.Unclosed(), g.start
	if a, offset := x.InMemory(); a != nil {
		if x = b.Elements(a, b.Size(a)); offset != nil {
			start = b.Add(start, offset)
		}
	}
	return b.Apply(join, []*prim.Node{start, g.size, x}, nil, out...)
}
