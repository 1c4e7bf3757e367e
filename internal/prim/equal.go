package prim

import "github.com/rangefuse/rangefuse/internal/ir"

// Equal returns == on T, which must be comparable. The compiler can't know
// that, so the Go func goes through interfaces, and its IR is written here.
//
//go:noinline
func Equal[T any]() *Func {
	return equality(Func2(func(a, b T) bool { return any(a) == any(b) }), TypeOf[T]())
}

func equality(f *Func, t *Type) *Func {
	if f.Builtin = true; t.Flat {
		f.IR = t.Equality().IR
	}
	return f
}

// Equality returns == on t, which is Flat, as IR alone.
func (t *Type) Equality() *Func {
	var b ir.Builder
	f, n, equal := Handwritten(&b, Bool, t, t), len(t.Fields), b.Bool(true)
	for i, field := range t.Fields {
		x, y := f.IR.Params[i], f.IR.Params[n+i]
		switch {
		case field.Blank:
		case field.Type == ir.Bool:
			equal = b.Op(ir.And, equal, b.Op(ir.Not, b.Op(ir.Xor, x, y)))
		case field.Type.IsFloat():
			equal = b.Op(ir.And, equal, b.Op(ir.FEq, x, y))
		default:
			equal = b.Op(ir.And, equal, b.Op(ir.Eq, x, y))
		}
	}
	f.IR.Results = []*ir.Value{equal}
	return f
}
