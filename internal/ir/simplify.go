package ir

// make returns a value equal to v, the simplest that the rules know of.
func (b *Builder) make(v Value) *Value {
	if Add <= v.Op && v.Op <= Bitcast {
		if v.Op.Commutes() && before(v.Args[1], v.Args[0]) {
			v.Args = []*Value{v.Args[1], v.Args[0]}
		}
		if simpler := b.simplify(&v); simpler != nil {
			return simpler
		}
	}
	return b.intern(v)
}

// Commutes reports whether op has two arguments that may change places.
func (op Op) Commutes() bool {
	switch op {
	case Add, Mul, MulHiS, MulHiU, MinS, MinU, MaxS, MaxU, And, Or, Xor, FAdd, FMul, FMin, FMax, Eq, FEq:
		return true
	}
	return false
}

// before is the order of arguments that commute: oldest first, constants last.
func before(x, y *Value) bool {
	if (x.Op == Const) != (y.Op == Const) {
		return y.Op == Const
	}
	return x.id < y.id
}

// simplify returns a replacement for v, or nil if it has none.
func (b *Builder) simplify(v *Value) *Value {
	if folded := b.fold(v); folded != nil {
		return folded
	}
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch op := v.Op; {
	case op == Not && x.Op == Not:
		return x.Args[0]
	case op == Select && (x.IsConst(1) || v.Args[1] == y):
		return v.Args[1]
	case op == Select && x.IsConst(0), op == And && y.IsConst(0), op == Or && y.IsConst(v.Type.Mask()):
		return y
	case op == And && (x == y || y.IsConst(v.Type.Mask())), op == Or && (x == y || y.IsConst(0)),
		(op == Add || op == Sub || op == Xor) && y.IsConst(0), op == Mul && y.IsConst(1):
		return x
	}
	return nil
}

// fold computes v if all its arguments are constants.
func (b *Builder) fold(v *Value) *Value {
	var args [3]uint64
	for i, arg := range v.Args {
		if arg.Op != Const {
			return nil
		}
		args[i] = arg.Imm
	}
	return b.Const(v.Type, Apply(v, args[0], args[1], args[2]))
}
