//go:build !arm64

package emit

import (
	"github.com/rangefuse/rangefuse/cpu/internal/asm"
	"github.com/rangefuse/rangefuse/cpu/internal/x86"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// scalarForms has each operation's form with a register, and with an immediate.
var scalarForms = map[ir.Op][2]*asm.Op{
	ir.Add: {x86.ADD, x86.ADDI}, ir.Sub: {x86.SUB, x86.SUBI}, ir.Mul: {x86.IMUL},
	ir.And: {x86.AND, x86.ANDI}, ir.Or: {x86.OR, x86.ORI}, ir.Xor: {x86.XOR, x86.XORI},
	ir.Shl: {x86.SHLX, x86.SHLI}, ir.ShrS: {x86.SARX, x86.SARI}, ir.ShrU: {x86.SHRX, x86.SHRI},
	ir.OnesCount: {x86.POPCNT}, ir.LeadingZeros: {x86.LZCNT}, ir.TrailingZeros: {x86.TZCNT},
}

// lacksScalar returns v in other operations if it has no scalar instruction, or nil.
func lacksScalar(v *ir.Value) *ir.Value {
	if v.Op == ir.FEq {
		return op(ir.And, op(ir.FLe, v.Args[0], v.Args[1]), op(ir.FLe, v.Args[1], v.Args[0]))
	}
	return nil
}

// scalarOperation emits v, which is arithmetic, a comparison, a Select or a conversion of floats.
func scalarOperation(r *routine, v *ir.Value) asm.Reg {
	switch {
	case v.Op <= ir.Not:
		return scalarInt(r, v)
	case v.Op <= ir.FRoundEven:
		return float(r, v, 16, func(v *ir.Value) asm.Reg { return scalar(r, v) })
	case v.Op <= ir.FLe:
		return r.def(x86.MOVZX.Of(1), 4, r.def(x86.SET[compare(r, v)], 1))
	case v.Op == ir.Select:
		x, y := toBits(r, v.Args[1]), toBits(r, v.Args[2])
		return fromBits(r, v.Type, choose(r, test(r, v.Args[0]), x, y))
	}
	return scalarConversion(r, v)
}

func scalarInt(r *routine, v *ir.Value) asm.Reg {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	size, both := wordSize(v.Type), scalarForms[v.Op]
	switch v.Op {
	case ir.MulHiS, ir.MulHiU:
		multiply, by := x86.MULW, scalar(r, y)
		if v.Op == ir.MulHiS {
			multiply = x86.IMULW
		}
		r.assign(x86.RAX, scalar(r, x))
		r.emit(multiply, size, by)
		return r.copy(x86.RDX)
	case ir.DivS, ir.DivU, ir.RemS, ir.RemU:
		return scalarDivision(r, v)
	case ir.Shl, ir.ShrS, ir.ShrU:
		shifted := extended(r, x, v.Op == ir.ShrS, size)
		if y.Op == ir.Const {
			return r.update(both[1], size, shifted, asm.Imm(shiftCount(v)))
		}
		if v.Type.Size() < size {
			y = with(ir.And, y, uint64(v.Type.Bits()-1))
		}
		return r.def(both[0], size, shifted, scalar(r, y))
	case ir.OnesCount, ir.LeadingZeros, ir.TrailingZeros:
		return r.def(both[0], size, extended(r, x, false, size))
	case ir.Add:
		if v.Type == ir.I64 && ir.TermOf(x).Times*ir.TermOf(y).Times == 2 && y.Op != ir.Const {
			return r.def(x86.LEA, size, memory(r, v))
		}
	case ir.And:
		if y.Op == ir.Not {
			x, y = y, x
		}
		if x.Op == ir.Not && v.Type != ir.Bool {
			return r.def(x86.ANDN, size, scalar(r, x.Args[0]), scalar(r, y))
		}
	}
	if n := immediateOf(y, true); n != nil && both[1] != nil {
		return r.update(both[1], size, scalar(r, x), n)
	}
	return r.update(both[0], size, scalar(r, x), scalar(r, y))
}

// scalarDivision divides by 1 where the divisor would trap: 0, and -1 if it is signed.
func scalarDivision(r *routine, v *ir.Value) asm.Reg {
	signed, size := v.Op == ir.DivS || v.Op == ir.RemS, wordSize(v.Type)
	x, y := v.Args[0], v.Args[1]
	if v.Ref == (overWord{}) {
		high, divisor := scalar(r, x), scalar(r, y)
		r.assign(x86.RDX, high)
		r.emit(x86.MOVI, 4, x86.RAX, asm.Imm(0))
		r.emit(x86.DIV, size, divisor)
		return r.copy(x86.RAX)
	}
	traps := with(ir.Eq, y, 0)
	if signed {
		traps = with(ir.LtU, with(ir.Add, y, 1), 2)
	}
	if v.Op == ir.DivS {
		x = op(ir.Select, traps, negate(x), x)
	}
	divisor := extended(r, op(ir.Select, traps, constant(v.Type, 1), y), signed, size)
	r.assign(x86.RAX, extended(r, x, signed, size))
	if signed {
		r.assign(x86.RDX, x86.RAX)
		r.emit(x86.SARI, size, x86.RDX, asm.Imm(8*size-1))
		r.emit(x86.IDIV, size, divisor)
	} else {
		r.emit(x86.MOVI, 4, x86.RDX, asm.Imm(0))
		r.emit(x86.DIV, size, divisor)
	}
	if v.Op == ir.DivS || v.Op == ir.DivU {
		return r.copy(x86.RAX)
	}
	return r.copy(x86.RDX)
}

// floatForms has each operation's form for one element, and for a vector.
var floatForms = map[ir.Op][2]*asm.Family{
	ir.FAdd: {x86.VADDS, x86.VADDP}, ir.FSub: {x86.VSUBS, x86.VSUBP},
	ir.FMul: {x86.VMULS, x86.VMULP}, ir.FDiv: {x86.VDIVS, x86.VDIVP},
	ir.FMA: {x86.VFMADDS, x86.VFMADDP}, ir.FSqrt: {x86.VSQRTS, x86.VSQRTP},
	ir.FMin: {x86.VMINS, x86.VMINP}, ir.FMax: {x86.VMINS, x86.VMINP},
}

// float emits v on registers of size bytes, of which 16 means one element.
func float(r *routine, v *ir.Value, size int, reg func(*ir.Value) asm.Reg) asm.Reg {
	x, y := reg(v.Args[0]), reg(v.Args[len(v.Args)-1])
	if v.Op >= ir.FFloor {
		const quietly = 8
		mode := [...]asm.Imm{ir.FRoundEven: 0, ir.FFloor: 1, ir.FCeil: 2, ir.FTrunc: 3}[v.Op]
		return r.def(x86.VROUNDP.Of(v.Type.Size()), size, x, mode|quietly)
	}
	form := floatForms[v.Op][min(size/32, 1)].Of(v.Type.Size())
	// The instruction gives its second operand for a NaN or two zeros. Taken
	// both ways round, one result has the NaN's bits or the minus sign.
	least := func(x, y asm.Reg) asm.Reg {
		return r.def(x86.VPOR, size, r.def(form, size, x, y), r.def(form, size, y, x))
	}
	switch {
	case v.Op == ir.FMA && size > 16 && v.Args[2].Op == ir.Const && v.Args[0].Op != ir.Const && v.Args[1].Op != ir.Const: // a step of Horner's rule, which needn't copy its coefficient
		return r.update(x86.VFMADD213P.Of(v.Type.Size()), size, x, reg(v.Args[1]), y)
	case v.Op == ir.FMA:
		return r.update(form, size, y, x, reg(v.Args[1]))
	case v.Op == ir.FMin:
		return least(x, y)
	case v.Op == ir.FMax:
		sign := reg(constant(v.Type, v.Type.SignBit()))
		minus := func(x asm.Reg) asm.Reg { return r.def(x86.VPXOR, size, x, sign) }
		return minus(least(minus(x), minus(y)))
	case v.Op == ir.FSqrt && size > 16:
		return r.def(form, size, x)
	}
	return r.def(form, size, x, y)
}

func scalarConversion(r *routine, v *ir.Value) asm.Reg {
	x, size := v.Args[0], v.Type.Size()
	switch v.Op {
	case ir.IntToFloat:
		return r.def(x86.VCVTSI2S.Of(size), x.Type.Size(), scalar(r, constant(v.Type, 0)), scalar(r, x))
	case ir.FloatToInt:
		return r.def(x86.VCVTTS2SI.Of(x.Type.Size()), size, scalar(r, x))
	}
	return r.def(x86.VCVTS2S.Of(x.Type.Size()), 16, scalar(r, x), scalar(r, x))
}
