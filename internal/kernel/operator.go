package kernel

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// NewOperator returns f as an operator, with what its IR shows of its algebra.
func NewOperator(f *ir.Func, captures []*ir.Value) *Operator {
	op := &Operator{Func: f, Captures: captures}
	if !f.Fault.IsConst(0) {
		return op // padding or another order could change whether it faults
	}
	var identities []uint64
	for i, r := range f.Results {
		unit, ok := r.Op.Identity(r.Type)
		if !ok || !op.IsOneOperation(i) {
			return op
		}
		identities = append(identities, unit)
	}
	op.Identity = identities
	return op
}

// Define returns the operator on fields of these types that combine makes with b. It can't fault.
func Define(b *ir.Builder, types []ir.Type, combine func(left, right []*ir.Value) []*ir.Value) *Operator {
	f := &ir.Func{Fault: b.Bool(false)}
	for i, t := range slices.Concat(types, types) {
		f.Params = append(f.Params, b.Input(t, f, uint64(i)))
	}
	f.Results = combine(f.Params[:len(types):len(types)], f.Params[len(types):])
	return NewOperator(f, nil)
}

// IsOneOperation reports whether op's result for a field is one operation that
// commutes, applied to that field of the two operands.
func (op *Operator) IsOneOperation(field int) bool {
	f, r := op.Func, op.Func.Results[field]
	return r.Op.Commutes() && slices.Contains(r.Args, f.Params[field]) && slices.Contains(r.Args, f.Params[len(f.Results)+field])
}

// AnyOrder reports whether a field of op's result has the same bits in whatever
// order lanes are combined. That is so of integer sums and of min and max, but
// not of float sums and products: 2, 0.5, 2, 0.5 and so on overflow if the 2s meet first.
func (op *Operator) AnyOrder(field int) bool {
	r := op.Func.Results[field]
	return op.Identity != nil && r.Op != ir.FAdd && r.Op != ir.FMul
}

// Commutes reports whether all of op's fields may be combined in [Operator.AnyOrder].
func (op *Operator) Commutes() bool {
	for field := range op.Identity {
		if !op.AnyOrder(field) {
			return false
		}
	}
	return op.Identity != nil
}
