package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// The simplifier computes the low half of a value in 32 bits throughout, since a vector has twice as many of those.
// That is waste where the loop has the whole value anyway, and where the half is only made whole again.

// shareHalves returns l with the low half of each of its I64s cut from that, or masked in it.
func shareHalves(r *routine, l *schedule.Loop) *schedule.Loop {
	b := new(ir.Builder)
	same := l.Map((&ir.Rewriter{To: b}).Value)
	values, wholes := ir.Order(same.Values()...), map[*ir.Value]*ir.Value{}
	isIn := make(map[*ir.Value]bool, len(values))
	for _, v := range values {
		isIn[v] = true
	}
	for _, v := range values {
		if v.Type != ir.I64 || r.uniforms.Has(v) {
			continue
		}
		half := b.Convert(ir.Trunc, ir.I32, v)
		if isIn[half] && half.Op != ir.Input && !r.uniforms.Has(half) && wholes[half] == nil && !slices.Contains(ir.Order(v), half) {
			wholes[half] = v
		}
	}
	if len(wholes) == 0 {
		return l
	}
	b.Verbatim = true
	copier := &ir.Rewriter{To: b}
	copier.Replace = func(v *ir.Value) *ir.Value {
		if whole := wholes[v]; whole != nil {
			delete(wholes, v) // which another half may lead back to
			return b.Convert(ir.Trunc, ir.I32, copier.Value(whole))
		}
		if v.Op != ir.ZeroExt || v.Args[0].Type != ir.I32 {
			return nil
		}
		half, mask := copier.Value(v.Args[0]), uint64(low32)
		if x, bits, ok := half.WithConst(ir.And); ok {
			half, mask = x, bits
		}
		if half.Op != ir.Trunc {
			return nil
		}
		return b.OpConst(ir.And, half.Args[0], mask)
	}
	return same.Map(copier.Value)
}
