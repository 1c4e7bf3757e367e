package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// promote returns l with each I8 and I16 zero-extended to an I32. A vector of bytes has so
// many lanes that a masked loop's variables wouldn't fit in registers, and it would wait for the longest of them.
func promote(r *routine, l *schedule.Loop) *schedule.Loop {
	p := promoter{Builder: ir.Builder{Verbatim: true}, uniforms: r.uniforms}
	p.copier = ir.Rewriter{To: &p.Builder, Replace: p.replace}
	return l.Map(p.copier.Value)
}

// gainsByPromotion reports whether l has a few narrow values, and only on the way to wide ones. They would make a
// step so many lanes that the wide ones wouldn't fit in registers.
func gainsByPromotion(r *routine, l *schedule.Loop) bool {
	roots, narrow := l.Values(), false
	for _, v := range ir.Order(roots...) {
		if !isNarrow(v.Type) || r.uniforms.Has(v) && !slices.Contains(roots, v) {
			continue
		}
		if slices.Contains(roots, v) || v.Op == ir.Input && !isDense(v) {
			return false
		}
		narrow = true
	}
	return narrow && len(l.WordVars)+len(l.Folds) == 0 && r.uniforms.Narrowest(roots...) == ir.I32
}

// promotedStep returns the fewest lanes in a step of a loop that has been promoted.
func promotedStep(r *routine) int { return max(r.vector/4, 4*stragglers) }

type promoter struct {
	ir.Builder
	copier   ir.Rewriter
	uniforms schedule.Uniforms
}

func isNarrow(t ir.Type) bool { return t == ir.I8 || t == ir.I16 }

func (p *promoter) replace(v *ir.Value) *ir.Value {
	_, isColumn := v.Ref.(schedule.Column)
	switch {
	case v.Op == ir.Const && isNarrow(v.Type):
		return p.Const(ir.I32, v.Imm)
	case (isColumn || p.uniforms.Has(v)) && isNarrow(v.Type):
		return p.Convert(ir.ZeroExt, ir.I32, v)
	case isColumn || p.uniforms.Has(v):
		return v
	case v.Op == ir.Load:
		return p.copier.Value(asGather(v))
	case v.Op < ir.Add || v.Op > ir.Bitcast:
		return nil
	case v.Op == ir.Trunc || v.Op == ir.ZeroExt:
		return p.wrapped(v.Type, p.Resize(max(v.Type, ir.I32), p.copier.Value(v.Args[0])), v.Op == ir.Trunc)
	case v.Op == ir.SignExt:
		return p.wrapped(v.Type, p.Convert(ir.SignExt, max(v.Type, ir.I32), p.signed(v.Args[0])), true)
	case isNarrow(v.Args[len(v.Args)-1].Type):
		return p.operation(v)
	}
	return nil
}

// operation promotes one whose last argument is narrow.
func (p *promoter) operation(v *ir.Value) *ir.Value {
	t, args := v.Args[len(v.Args)-1].Type, p.copier.Values(v.Args)
	x, y, width := args[0], args[len(args)-1], uint64(t.Bits())
	switch v.Op {
	case ir.Add, ir.Sub, ir.Mul, ir.Not:
		return p.wrapped(t, p.Op(v.Op, args...), true)
	case ir.MulHiU:
		return p.OpConst(ir.ShrU, p.Op(ir.Mul, x, y), width)
	case ir.MulHiS:
		return p.wrapped(t, p.OpConst(ir.ShrU, p.Op(ir.Mul, p.signed(v.Args[0]), p.signed(v.Args[1])), width), true)
	case ir.DivS, ir.RemS, ir.MinS, ir.MaxS, ir.LtS:
		return p.wrapped(v.Type, p.Op(v.Op, p.signed(v.Args[0]), p.signed(v.Args[1])), true)
	case ir.DivU, ir.RemU: // whose arbitrary results must be narrow too
		return p.wrapped(t, p.Op(v.Op, x, y), true)
	case ir.Shl, ir.ShrU, ir.ShrS:
		if v.Op == ir.ShrS {
			x = p.signed(v.Args[0])
		}
		if y.Op == ir.Const {
			return p.wrapped(t, p.OpConst(v.Op, x, y.Imm%width), v.Op != ir.ShrU)
		}
		return p.wrapped(t, p.Op(v.Op, x, p.OpConst(ir.And, y, width-1)), v.Op != ir.ShrU)
	case ir.LeadingZeros:
		return p.OpConst(ir.Sub, p.Op(v.Op, x), 32-width)
	case ir.TrailingZeros:
		return p.Op(v.Op, p.OpConst(ir.Or, x, 1<<width))
	case ir.LtU: // which AVX2 has only with signs
		return p.Op(ir.LtS, x, y)
	}
	return p.Op(v.Op, args...)
}

// signed returns the copy of v with its sign extended, if it is narrow.
func (p *promoter) signed(v *ir.Value) *ir.Value {
	x, spare := p.copier.Value(v), uint64(32-v.Type.Bits())
	switch {
	case !isNarrow(v.Type):
		return x
	case v.Op == ir.Const:
		return p.Const(ir.I32, uint64(v.Type.Signed(v.Imm)))
	}
	return p.OpConst(ir.ShrS, p.OpConst(ir.Shl, x, spare), spare)
}

// wrapped cuts x to the bits of a t, if that is narrow and x may have more.
func (p *promoter) wrapped(t ir.Type, x *ir.Value, mayOverflow bool) *ir.Value {
	if !isNarrow(t) || !mayOverflow || x.Op == ir.ShrU && x.Args[1].IsConst(uint64(32-t.Bits())) {
		return x
	}
	return p.OpConst(ir.And, x, t.Mask())
}
