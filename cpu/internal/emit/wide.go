package emit

import "github.com/rangefuse/rangefuse/internal/ir"

// Vector code builds what it lacks for 64 bits out of their halves.

const low32 = 1<<32 - 1

func halves(x *ir.Value) (low, high *ir.Value) {
	if x.Op == ir.Const {
		return constant(x.Type, x.Imm&low32), constant(x.Type, x.Imm>>32)
	}
	return with(ir.And, x, low32), shift(ir.ShrU, x, 32)
}

// fitsHalf reports whether the I64 x is sure to be below 2^32.
func fitsHalf(x *ir.Value) bool {
	return x.Op == ir.ZeroExt || x.Op == ir.Const && x.Imm <= low32 ||
		x.Op == ir.And && fitsHalf(x.Args[1]) || x.Op == ir.ShrU && x.Args[1].Op == ir.Const && shiftCount(x) >= 32
}

// fitsSignedHalf reports whether the I64 x is sure to be an I32 with its sign extended.
func fitsSignedHalf(x *ir.Value) bool {
	return x.Op == ir.SignExt || x.Op == ir.Const && fitsImmediate(int64(x.Imm))
}

// halfProduct reports whether one multiplication of 32 bits by 32 gives the I64 product v.
func halfProduct(v *ir.Value) bool {
	x, y := v.Args[0], v.Args[1]
	return fitsHalf(x) && fitsHalf(y) || fitsSignedHalf(x) && fitsSignedHalf(y)
}

func multiply64(x, y *ir.Value) *ir.Value {
	x0, x1 := halves(x)
	y0, y1 := halves(y)
	cross := op(ir.Mul, x1, y0)
	if !fitsHalf(y) {
		cross = op(ir.Add, cross, op(ir.Mul, x0, y1))
	}
	return op(ir.Add, op(ir.Mul, x0, y0), shift(ir.Shl, cross, 32))
}

func multiplyHigh64(x, y *ir.Value, signed bool) *ir.Value {
	x0, x1 := halves(x)
	y0, y1 := halves(y)
	middle0, middle1 := halves(op(ir.Add, op(ir.Mul, x1, y0), shift(ir.ShrU, op(ir.Mul, x0, y0), 32)))
	carry := shift(ir.ShrU, op(ir.Add, op(ir.Mul, x0, y1), middle0), 32)
	high := op(ir.Add, op(ir.Add, op(ir.Mul, x1, y1), middle1), carry)
	if signed {
		zero := constant(ir.I64, 0)
		high = op(ir.Sub, high, op(ir.Select, op(ir.LtS, x, zero), y, zero))
		high = op(ir.Sub, high, op(ir.Select, op(ir.LtS, y, zero), x, zero))
	}
	return high
}

// int64ToFloat sets each half of x in the mantissa of a power of two. Only the last addition rounds.
func int64ToFloat(x *ir.Value) *ir.Value {
	const two52, two84 = 0x433 << 52, 0x453 << 52
	low, high := halves(x)
	low, high = convert(ir.Bitcast, ir.F64, with(ir.Or, low, two52)), convert(ir.Bitcast, ir.F64, with(ir.Xor, high, two84|1<<31))
	return op(ir.FAdd, with(ir.FSub, high, ir.F64.FloatBits(0x1p84+0x1p63+0x1p52)), low)
}
