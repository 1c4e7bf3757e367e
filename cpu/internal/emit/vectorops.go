package emit

import (
	"math/bits"

	"github.com/rangefuse/rangefuse/cpu/internal/x86"
	"github.com/rangefuse/rangefuse/internal/ir"
)

func anyWidth(op *x86.Op) *x86.Family { return &x86.Family{op, op, op, op} }

var vectorForms = map[ir.Op]*x86.Family{
	ir.Add: x86.VPADD, ir.Sub: x86.VPSUB, ir.Mul: x86.VPMULL,
	ir.MulHiS: {1: x86.VPMULHW}, ir.MulHiU: {1: x86.VPMULHUW},
	ir.MinS: x86.VPMINS, ir.MinU: x86.VPMINU, ir.MaxS: x86.VPMAXS, ir.MaxU: x86.VPMAXU,
	ir.And: anyWidth(x86.VPAND), ir.Or: anyWidth(x86.VPOR), ir.Xor: anyWidth(x86.VPXOR),
}

// shiftForms has each shift's form with a constant count, and with one for each lane.
var shiftForms = map[ir.Op][2]*x86.Family{
	ir.Shl: {x86.VPSLL, x86.VPSLLV}, ir.ShrS: {x86.VPSRA, x86.VPSRAV}, ir.ShrU: {x86.VPSRL, x86.VPSRLV},
}

func (r *routine) vectorInt(v *ir.Value, part int) x86.Reg {
	x, y, width := v.Args[0], v.Args[len(v.Args)-1], v.Type.Size()
	switch {
	case ir.Shl <= v.Op && v.Op <= ir.ShrU:
		return r.vectorShift(v, part)
	case v.Op == ir.OnesCount:
		return r.onesCount(r.reg(x, part), width)
	case v.Op == ir.LeadingZeros:
		return r.vec(x86.VPLZCNT.Of(width), r.operand(x, part))
	case v.Op == ir.Mul && width == 1:
		return r.multiplyBytes(r.reg(x, part), r.reg(y, part))
	case v.Op == ir.Mul && width == 8 && halfProduct(v):
		if fitsHalf(x) && fitsHalf(y) {
			return r.vec(x86.VPMULUDQ, r.reg(lowHalf(x), part), r.reg(lowHalf(y), part))
		}
		return r.vec(x86.VPMULDQ, r.reg(x, part), r.reg(y, part))
	case v.Op == ir.MulHiS && width == 4:
		return r.multiplyHigh32(x86.VPMULDQ, x, y, part)
	case v.Op == ir.MulHiU && width == 4:
		return r.multiplyHigh32(x86.VPMULUDQ, x, y, part)
	}
	if v.Op.Commutes() && isDense(x) {
		x, y = y, x
	}
	return r.vec(vectorForms[v.Op].Of(width), r.reg(x, part), r.operand(y, part))
}

// lowHalf returns a value that has the low 32 bits of x.
func lowHalf(x *ir.Value) *ir.Value {
	if x.Op == ir.And && x.Args[1].IsConst(low32) {
		return x.Args[0]
	}
	return x
}

func (r *routine) vectorShift(v *ir.Value, part int) x86.Reg {
	x, width, forms := r.reg(v.Args[0], part), v.Type.Size(), shiftForms[v.Op]
	if count := v.Args[1]; count.Op != ir.Const {
		return r.vec(forms[1].Of(width), x, r.vec(x86.VPAND, r.reg(count, part), r.splat(width, uint64(v.Type.Bits()-1))))
	}
	count := shiftCount(v)
	if v.Op == ir.Shl && count == 1 {
		return r.vec(x86.VPADD.Of(width), x, x)
	}
	x = r.vec(forms[0].Of(max(width, 2)), x, x86.Imm(count))
	if width == 1 { // clear the bits that came from the neighbour
		return r.vec(x86.VPAND, x, r.splat(1, ir.Apply(v, 0xFF, uint64(count), 0)))
	}
	return x
}

// multiplyBytes multiplies the even bytes and the odd ones as words.
func (r *routine) multiplyBytes(x, y x86.Reg) x86.Reg {
	even, multiply := r.splat(2, 0xFF), x86.VPMULL.Of(2)
	low := r.vec(x86.VPAND, r.vec(multiply, x, y), even)
	high := r.vec(multiply, r.vec(x86.VPANDN, even, x), r.vec(x86.VPSRL.Of(2), y, x86.Imm(8)))
	return r.vec(x86.VPOR, low, high)
}

func (r *routine) multiplyHigh32(multiply *x86.Op, x, y *ir.Value, part int) x86.Reg {
	down := func(x x86.Reg) x86.Reg { return r.vec(x86.VPSRL.Of(8), x, x86.Imm(32)) }
	xs, ys := r.reg(x, part), r.reg(y, part)
	even := down(r.vec(multiply, xs, ys))
	if !r.uniforms.Has(y) {
		ys = down(ys)
	}
	return r.vec(x86.VPOR, even, r.vec(x86.VPANDN, r.splat(8, low32), r.vec(multiply, down(xs), ys)))
}

// onesCount looks up each nibble, and adds up those of an element.
func (r *routine) onesCount(x x86.Reg, width int) x86.Reg {
	counts := r.table(1, func(i int) uint64 { return uint64(bits.OnesCount(uint(i % 16))) })
	count := func(x x86.Reg) x86.Reg { return r.vec(x86.VPSHUFB, counts, r.vec(x86.VPAND, x, r.splat(1, 15))) }
	x = r.vec(x86.VPADD.Of(1), count(x), count(r.vec(x86.VPSRL.Of(2), x, x86.Imm(4))))
	if width == 8 {
		return r.vec(x86.VPSADBW, x, r.splat(8, 0))
	}
	if width >= 2 {
		x = r.vec(x86.VPMADDUBSW, x, r.splat(1, 1))
	}
	if width == 4 {
		x = r.vec(x86.VPMADDWD, x, r.splat(2, 1))
	}
	return x
}

// floatConversions is indexed by the types from and to.
var floatConversions = map[[2]ir.Type]*x86.Op{
	{ir.I32, ir.F32}: x86.VCVTDQ2PS, {ir.I32, ir.F64}: x86.VCVTDQ2PD,
	{ir.I64, ir.F32}: x86.VCVTQQ2PS, {ir.I64, ir.F64}: x86.VCVTQQ2PD,
	{ir.F32, ir.I32}: x86.VCVTTPS2DQ, {ir.F32, ir.I64}: x86.VCVTTPS2QQ, {ir.F32, ir.F64}: x86.VCVTPS2PD,
	{ir.F64, ir.I32}: x86.VCVTTPD2DQ, {ir.F64, ir.I64}: x86.VCVTTPD2QQ, {ir.F64, ir.F32}: x86.VCVTPD2PS,
}

func (r *routine) vectorConversion(v *ir.Value, part int) x86.Reg {
	x, per := v.Args[0], r.lanesIn(v.Type)
	from, to := x.Type.Size(), v.Type.Size()
	form := floatConversions[[2]ir.Type{x.Type, v.Type}]
	switch v.Op {
	case ir.Bitcast:
		return r.reg(x, part)
	case ir.Trunc:
		if isLaneNumber(v) {
			return r.laneNumbers(to, part)
		}
		return r.truncated(x, to, part)
	case ir.ZeroExt:
		form = x86.VPMOVZX[from].Of(to)
	case ir.SignExt:
		form = x86.VPMOVSX[from].Of(to)
	}
	if to < from {
		return r.joinHalves(r.vec(form, r.reg(x, 2*part)), r.vec(form, r.reg(x, 2*part+1)))
	}
	return r.vec(form, r.lanes(x, part*per, per))
}

// truncated returns one part of x's elements cut to width bytes.
func (r *routine) truncated(x *ir.Value, width, part int) x86.Reg {
	if width == x.Type.Size() {
		return r.reg(x, part)
	}
	return r.truncate(r.truncated(x, 2*width, 2*part), r.truncated(x, 2*width, 2*part+1), 2*width)
}
