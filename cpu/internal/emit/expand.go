package emit

import (
	"math/bits"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// The values here are made without a Builder, whose simplifier would put back
// the very operations that they are to replace.

//go:noinline
func op(o ir.Op, args ...*ir.Value) *ir.Value {
	t := args[len(args)-1].Type
	if ir.Eq <= o && o <= ir.FLe {
		t = ir.Bool
	}
	return &ir.Value{Op: o, Type: t, Args: args}
}

//go:noinline
func constant(t ir.Type, bits uint64) *ir.Value {
	return &ir.Value{Op: ir.Const, Type: t, Imm: bits & t.Mask()}
}

func convert(o ir.Op, t ir.Type, x *ir.Value) *ir.Value {
	return &ir.Value{Op: o, Type: t, Args: []*ir.Value{x}}
}

// with applies o to x and a constant.
//
//go:noinline
func with(o ir.Op, x *ir.Value, bits uint64) *ir.Value { return op(o, x, constant(x.Type, bits)) }

func shift(o ir.Op, x *ir.Value, count int) *ir.Value {
	if count == 0 {
		return x
	}
	return with(o, x, uint64(count))
}

func negate(x *ir.Value) *ir.Value { return op(ir.Sub, constant(x.Type, 0), x) }

func shiftCount(v *ir.Value) int { return int(v.Args[1].Imm % uint64(v.Type.Bits())) }

func intOfSize(size int) ir.Type { return ir.I8 + ir.Type(bits.TrailingZeros(uint(size))) }

// widened computes v on arguments extended to t, and returns the bits of the result from low up.
func widened(v *ir.Value, o, extend ir.Op, t ir.Type, low int) *ir.Value {
	wide := op(o, convert(extend, t, v.Args[0]), convert(extend, t, v.Args[1]))
	return convert(ir.Trunc, v.Type, shift(ir.ShrU, wide, low))
}

func extension(signed bool) ir.Op {
	if signed {
		return ir.SignExt
	}
	return ir.ZeroExt
}

// expandAnywhere returns v in cheaper operations, or nil if it is best as it is.
func expandAnywhere(v *ir.Value) *ir.Value {
	if len(v.Args) != 2 || v.Args[1].Op != ir.Const {
		return nil
	}
	x, c := v.Args[0], v.Args[1].Imm
	switch v.Op {
	case ir.DivS, ir.DivU, ir.RemS, ir.RemU:
		return divideByConstant(v.Op, x, c)
	case ir.Eq:
		if c == 0 && (x.Op == ir.RemS || x.Op == ir.RemU) && x.Args[1].Op == ir.Const && !x.Args[1].IsConst(0) {
			return divisible(x.Args[0], x.Args[1].Imm, x.Op == ir.RemS)
		}
	case ir.Mul:
		switch {
		case bits.OnesCount64(c) == 1:
			return shift(ir.Shl, x, bits.TrailingZeros64(c))
		case bits.OnesCount64(c) == 2 && c&1 == 1:
			return op(ir.Add, shift(ir.Shl, x, bits.Len64(c)-1), x)
		case c == v.Type.Mask():
			return negate(x)
		case bits.OnesCount64(c) == 2 && v.Type == ir.I64:
			return op(ir.Add, shift(ir.Shl, x, bits.Len64(c)-1), shift(ir.Shl, x, bits.TrailingZeros64(c)))
		case bits.OnesCount64(-c) == 1 && v.Type == ir.I64:
			return negate(shift(ir.Shl, x, bits.TrailingZeros64(c)))
		case c&(c+1) == 0 && c != 0:
			return op(ir.Sub, shift(ir.Shl, x, bits.Len64(c)), x)
		}
	}
	return nil
}

// expandScalar returns v in operations that scalar code has, or nil if it is one.
func expandScalar(v *ir.Value) *ir.Value {
	if same := expandAnywhere(v); same != nil {
		return same
	}
	narrow := v.Type.Size() < 4
	switch {
	case v.Op == ir.Not:
		return with(ir.Xor, v.Args[0], v.Type.Mask())
	case ir.MinS <= v.Op && v.Op <= ir.MaxU:
		return selectExtreme(v)
	case narrow && (v.Op == ir.MulHiS || v.Op == ir.MulHiU):
		return widened(v, ir.Mul, extension(v.Op == ir.MulHiS), ir.I32, v.Type.Bits())
	case narrow && v.Op == ir.LeadingZeros:
		zeros := op(v.Op, convert(ir.ZeroExt, ir.I32, v.Args[0]))
		return convert(ir.Trunc, v.Type, with(ir.Sub, zeros, uint64(32-v.Type.Bits())))
	case narrow && v.Op == ir.TrailingZeros:
		return convert(ir.Trunc, v.Type, op(v.Op, with(ir.Or, convert(ir.ZeroExt, ir.I32, v.Args[0]), 1<<v.Type.Bits())))
	}
	return lacksScalar(v)
}

func selectExtreme(v *ir.Value) *ir.Value {
	x, y, less := v.Args[0], v.Args[1], ir.LtU
	if v.Op == ir.MinS || v.Op == ir.MaxS {
		less = ir.LtS
	}
	if v.Op == ir.MinS || v.Op == ir.MinU {
		return op(ir.Select, op(less, x, y), x, y)
	}
	return op(ir.Select, op(less, x, y), y, x)
}

// expanded returns v in operations that vector code has, at least at the top.
func expanded(r *routine, v *ir.Value) *ir.Value {
	same := r.expansions[v]
	if same == nil {
		if same = v; !r.uniforms.Has(v) {
			if simpler := expandVector(r, v); simpler != nil {
				same = expanded(r, simpler)
			}
		}
		r.expansions[v] = same
	}
	return same
}

func expandVector(r *routine, v *ir.Value) *ir.Value {
	if same := expandAnywhere(v); same != nil {
		return same
	}
	if v.Op == ir.Load {
		return asGather(v)
	}
	if same := byteSet(v); same != nil {
		return same
	}
	if same := r.lacks(v); same != nil || len(v.Args) == 0 {
		return same
	}
	x, y, t := v.Args[0], v.Args[len(v.Args)-1], v.Type
	switch v.Op {
	case ir.Not:
		if t != ir.Bool {
			return with(ir.Xor, x, t.Mask())
		}
	case ir.Select:
		if t == ir.Bool {
			return op(ir.Or, op(ir.And, x, v.Args[1]), op(ir.And, op(ir.Not, x), y))
		}
	case ir.ZeroExt:
		if x.Type == ir.Bool {
			return op(ir.Select, x, constant(t, 1), constant(t, 0))
		}
		if wide := widerColumn(x); wide != nil && wide.Type == t {
			return with(ir.And, wide, x.Type.Mask())
		}
	case ir.DivS, ir.DivU:
		if t != ir.I64 {
			return divideAsFloats(v)
		}
	case ir.RemS, ir.RemU:
		return op(ir.Sub, x, op(ir.Mul, op(v.Op-ir.RemS+ir.DivS, x, y), y))
	case ir.TrailingZeros:
		return op(ir.OnesCount, op(ir.And, op(ir.Not, x), with(ir.Sub, x, 1)))
	}
	return nil
}

// widerColumn returns a column without gaps whose low bits are v, a column with gaps, or nil.
func widerColumn(v *ir.Value) *ir.Value {
	c, _ := v.Ref.(schedule.Column)
	if v.Type.Size() > 2 || c.Stride <= v.Type.Size() || c.Stride != 2 && c.Stride != 4 && c.Stride != 8 {
		return nil
	}
	wide := *v
	wide.Type = intOfSize(c.Stride)
	return &wide
}
