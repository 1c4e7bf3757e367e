package kernel

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// NewOperator returns f as an operator, with what its IR shows of its algebra.
func NewOperator(f *ir.Func, captures []*ir.Value) *Operator {
	op := &Operator{Func: f, Captures: captures}
	n := len(f.Results)
	left, right := f.Params[:n], f.Params[n:]
	if !f.Fault.IsConst(0) {
		return op // padding or another order could change whether it faults
	}

	// A Builder orders the arguments of operations that commute, so swapping
	// the operands of a func that is made of those gives the very same values.
	var b ir.Builder
	straight, _ := b.Inline(f, f.Params, f.Captures, b.Bool(true))
	swapped, _ := b.Inline(f, slices.Concat(right, left), f.Captures, b.Bool(true))
	op.Commutes = slices.Equal(straight, swapped)

	var identities []uint64
	for i, r := range f.Results {
		unit, ok := identity(r.Op, r.Type)
		if !ok || !slices.Contains(r.Args, left[i]) || !slices.Contains(r.Args, right[i]) {
			return op
		}
		identities = append(identities, unit)
	}
	op.Commutes, op.Identity = true, identities
	return op
}

// identity returns the value that leaves op's other operand as it is.
func identity(op ir.Op, t ir.Type) (bits uint64, ok bool) {

	switch op {
	case ir.Add, ir.Or, ir.Xor, ir.MaxU:
		return 0, true
	case ir.Mul:
		return 1, true
	case ir.And, ir.MinU:
		return t.Mask(), true
	case ir.MinS:
		return t.SignBit() - 1, true
	case ir.MaxS, ir.FAdd: // the least integer; -0, since +0 would turn -0 into +0
		return t.SignBit(), true
	case ir.FMul:
		return t.FloatBits(1), true
	case ir.FMin:
		return t.FloatBits(math.Inf(1)), true
	case ir.FMax:
		return t.FloatBits(math.Inf(-1)), true
	}
	return 0, false
}
