package adaptors

import (
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Stride keeps elements 0, k, 2k, ... of in, as std::views::stride does:
// abcdefg by 3 is adg. Its shape is known a priori, so it moves no data.
func Stride(call prim.Call, in *Range, k int) *Range {
	return sliced(newStage(call, prim.APriori, in.stage).atLeast(1, "step", k), in, stride(k))
}

// Take keeps the first n elements, or all if there are fewer.
func Take(call prim.Call, in *Range, n int) *Range {
	return sliced(newStage(call, prim.APriori, in.stage).atLeast(0, "count", n).stopping(), in, take(n))
}

// Drop keeps all but the first n elements.
func Drop(call prim.Call, in *Range, n int) *Range {
	return sliced(newStage(call, prim.APriori, in.stage).atLeast(0, "count", n), in, drop(n))
}

func sliced(s *stage, in *Range, slice index.Slice) *Range {
	return s.needing(slice.Span).selects(in, func(b *builder) *prim.Node { return b.slice(b.elements(in), slice) })
}

// StrideGroups is Stride on groups.
func StrideGroups(call prim.Call, in *Groups, k int) *Groups {
	return slicedGroups(newStage(call, prim.APriori, in.stage).atLeast(1, "step", k), in, stride(k))
}

// TakeGroups is Take on groups.
func TakeGroups(call prim.Call, in *Groups, n int) *Groups {
	return slicedGroups(newStage(call, prim.APriori, in.stage).atLeast(0, "count", n).stopping(), in, take(n))
}

// DropGroups is Drop on groups.
func DropGroups(call prim.Call, in *Groups, n int) *Groups {
	return slicedGroups(newStage(call, prim.APriori, in.stage).atLeast(0, "count", n), in, drop(n))
}

func slicedGroups(s *stage, in *Groups, slice index.Slice) *Groups {
	return s.needing(slice.Span).dropping().changes(in, func(b *builder, eachElement bool) groups {
		g := b.groupsOrSlices(in, eachElement)
		if g.slices != nil { // a rank test, since there is no telling which parts of them will be picked
			return g.dropping(b.Slice(g.size.Domain, slice, nil))
		}
		const mostShared = 16 // times that windows may take each element, and be folded each by itself
		if slice.Step > 1 && g.size.Hi/slice.Step <= mostShared {
			g.windows = nil
		}
		return g.dropping(b.Slice(g.start.Domain, slice, nil, g.start, g.size))
	})
}
