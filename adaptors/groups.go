package adaptors

import (
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Sizes yields the number of elements in each group.
func Sizes(call prim.Call, in *Groups) *Range {
	return newStage(call, prim.APriori, in.stage).inStep().yields(prim.Int, func(b *builder) *prim.Node {
		if in.sizes != nil {
			if sizes, _ := in.sizes(b); sizes != nil {
				return sizes
			}
		}
		return b.groupsOrSlices(in, false).size
	})
}

// TransformGroups yields f of each group, as a slice of type view.
func TransformGroups(call prim.Call, in *Groups, f *prim.Func) *Range {
	f.Groups = !in.slices
	return newStage(call, prim.APriori, in.stage).calling(f).inStep().yields(f.Out, func(b *builder) *prim.Node {
		return b.view(b.groupsOrSlices(in, false), f, in.elem.Slice())
	})
}

// TryTransformGroups is TransformGroups for an f that may fail. No later stage can skip a group's error.
func TryTransformGroups(call prim.Call, in *Groups, f *prim.Func) *Range {
	r := TransformGroups(call, in, f)
	unchecked := r.lower
	r.lower = func(b *builder) *prim.Node { return b.Checked(unchecked(b)) }
	return r
}

// FilterGroups keeps the groups for which keep holds, as a slice of type view.
func FilterGroups(call prim.Call, in *Groups, keep *prim.Func) *Groups {
	keep.Groups = !in.slices
	return newStage(call, prim.Discovered, in.stage).calling(keep).dropping().changes(in, func(b *builder, eachElement bool) groups {
		g := b.groupsOrSlices(in, eachElement && in.lines == nil) // whose CRs would have to go first
		kept := b.view(g, keep, in.elem.Slice())
		if g.slices != nil && kept.Func == keep {
			g.filtered, g.lent = kept.Args[0], b.Lifts(keep)
		}
		return g.dropping(b.Filter(kept))
	})
}
