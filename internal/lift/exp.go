package lift

import (
	"math"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// shortenExp replaces float32(math.Exp(float64(x))), for a float32 x, with
// arithmetic in F32: twice the lanes, and half the operations. It is the only
// place where a lift may differ from Go, by one ulp.
func (l *lifter) shortenExp(r *ir.Rewriter, v *ir.Value) *ir.Value {
	if v.Op != ir.FloatToFloat || v.Type != ir.F32 {
		return nil
	}
	if x := l.exps[v.Args[0]]; x != nil && x.Op == ir.FloatToFloat {
		return exp32(r.To, r.Value(x.Args[0]))
	}
	return nil
}

// exp32 returns e^x as 2^n * e^r, where x = n*ln 2 + r and e^r is a Taylor series.
func exp32(b *ir.Builder, x *ir.Value) *ir.Value {
	const (
		lowest, highest = -104, 89        // beyond these the result is 0 and +Inf
		ln2High         = 22713.0 / 32768 // short enough that n times it is exact
		degree          = 7
		rounder         = 3 << 22 // a float32 this large has no fraction, and counts in its low bits
	)
	c := func(f float64) *ir.Value { return b.Const(ir.F32, ir.F32.FloatBits(f)) }
	x = b.Op(ir.Select, b.Op(ir.FLt, x, c(lowest)), c(lowest), x)
	x = b.Op(ir.Select, b.Op(ir.FLt, c(highest), x), c(highest), x)

	rounded := b.Op(ir.FMA, x, c(math.Log2E), c(rounder))
	n := b.Op(ir.FSub, rounded, c(rounder))
	r := b.Op(ir.FMA, n, c(ln2High-math.Ln2), b.Op(ir.FMA, n, c(-ln2High), x))
	y := c(1 / math.Gamma(degree+1))
	for k := float64(degree); k > 0; k-- {
		y = b.Op(ir.FMA, y, r, c(1/math.Gamma(k)))
	}

	// 2^n may be no float32 itself, so it is applied as 2^floor(n/2) and 2^ceil(n/2).
	const one, half, exponent = 127 << 23, 1 << 22, 0x1ff << 23
	halved := b.OpConst(ir.Add, b.OpConst(ir.Shl, b.Convert(ir.Bitcast, ir.I32, rounded), 22), one)
	for _, power := range []*ir.Value{halved, b.OpConst(ir.Add, halved, half)} {
		y = b.Op(ir.FMul, y, b.Convert(ir.Bitcast, ir.F32, b.OpConst(ir.And, power, exponent)))
	}
	return y
}
