package adaptors

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// Scan yields the fold of each prefix, as std::inclusive_scan does: abc gives a, ab, abc.
func Scan(call prim.Call, in *Range, op *prim.Func) *Range {
	return newStage(call, prim.APriori, in.stage).calling(op).yields(in.elem, func(b *builder) *prim.Node {
		return b.Prefix(op, b.elements(in), nil, true)
	})
}

// ExclusiveScan yields the fold of init and the earlier elements: abc from i gives i, ia, iab.
func ExclusiveScan(call prim.Call, in *Range, init unsafe.Pointer, op *prim.Func) *Range {
	return newStage(call, prim.APriori, in.stage).calling(op).yields(in.elem, func(b *builder) *prim.Node {
		earlier := b.Prefix(op, b.elements(in), nil, false)
		return b.after(init, op, earlier, b.Not(b.First(earlier.Domain)))
	})
}

// after returns op(init, fold) where fold has some elements, which a nil some says of all, and init elsewhere.
func (b *builder) after(init unsafe.Pointer, op *prim.Func, fold, some *prim.Node) *prim.Node {
	first := b.Value(fold.Type, init)
	both := b.Call(op, some, first, fold)
	if some == nil {
		return both
	}
	return b.Select(some, both, first)
}
