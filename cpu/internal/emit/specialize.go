package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// specialize returns l for steps that hold neither the first lane nor any
// past the last, and l for any step. Neither uses Head or Valid.
func specialize(l *schedule.Loop) (hot, edge *schedule.Loop) {
	b := new(ir.Builder)
	with := func(head, valid *ir.Value) *schedule.Loop {
		r := ir.Rewriter{To: b}
		r.Replace = func(v *ir.Value) *ir.Value {
			switch ref := v.Ref.(type) {
			case schedule.Partner:
				if x := r.Value(v.Args[0]); x.IsConst(ref.Fill) {
					return x
				}
			case schedule.Head:
				return head
			case schedule.Valid:
				return valid
			}
			return nil
		}
		return l.Map(r.Value)
	}
	lane, valid := b.Input(ir.I32, schedule.Lane{}, 0), b.Bool(true)
	if !l.Scalar {
		valid = b.Op(ir.LtS, lane, b.Convert(ir.Trunc, ir.I32, l.Lanes))
	}
	return with(b.Bool(false), b.Bool(true)), with(b.Op(ir.Eq, lane, b.Const(ir.I32, 0)), valid)
}

func usesHead(l *schedule.Loop) bool {
	return slices.ContainsFunc(ir.Order(l.Values()...), func(v *ir.Value) bool { return v.Ref == schedule.Head{} })
}
