package schedule

import "github.com/rangefuse/rangefuse/internal/ir"

// prev returns v on the previous lane. Lane 0 takes it from a carry, unless v
// comes straight from the input, where the tile can look for itself.
func (f *frame) prev(v *ir.Value) *ir.Value {
	v = f.movable(v)
	inScratch := func(x *ir.Value) bool { from, _ := source(x); return from != nil }
	if f.parent == nil && !uses(inScratch, v) {
		first := f.and(f.head(), f.isZero(f.count(f.domain).in))
		return f.Op(ir.Select, first, f.zero(v.Type), f.shift(v))
	}
	return f.Op(ir.Select, f.head(), f.last(v).in, f.shift(v))
}

// last returns the carry that holds v on the last lane so far.
func (f *frame) last(v *ir.Value) carry {
	v = f.movable(v)
	c, ok := f.prevs[v]
	if ok {
		return c
	}
	c = f.newCarry(v.Type, newTurn("hand on the last lane of "+name(f.domain)))
	f.prevs[v] = c
	f.handOn(c, f.Op(ir.Select, f.isZero(f.lanes), c.in, f.lastOf(v)))
	return c
}

// lastOf returns v, which is movable, on the tile's last lane, if it has any.
func (f *frame) lastOf(v *ir.Value) *ir.Value {
	some, index := f.not(f.isZero(f.lanes)), f.Op(ir.Sub, f.lanes, f.Int(1))
	return f.move(v, f.Convert(ir.Trunc, ir.I32, index), func(column *ir.Value) *ir.Value {
		return f.element(column, index, some)
	})
}

// shift returns v one lane earlier. On lane 0 that is arbitrary, but for views.
func (f *frame) shift(v *ir.Value) *ir.Value {
	return f.move(f.movable(v), f.Op(ir.Sub, f.lane(), f.Const(ir.I32, 1)), func(column *ir.Value) *ir.Value {
		c := column.Ref.(Column)
		c.Offset -= c.Stride
		return f.Input(column.Type, c, 0, column.Args...)
	})
}

// movable returns v in a form that is cheap and harmless to compute on another lane.
func (f *frame) movable(v *ir.Value) *ir.Value {
	const cheap = 32
	x := f.forVectors(v)
	if len(ir.Order(x)) > cheap || uses(func(x *ir.Value) bool { return guarded(x) || x == f.head() }, x) {
		return f.column(v)
	}
	return x
}

// move returns v, which is movable, on another lane.
func (f *frame) move(v, lane *ir.Value, element func(column *ir.Value) *ir.Value) *ir.Value {
	r := ir.Rewriter{To: &f.Builder, Replace: func(x *ir.Value) *ir.Value {
		switch {
		case f.uniforms.Has(x):
			return x
		case x == f.lane():
			return lane
		case x.Op == ir.Input:
			return element(x)
		}
		return nil
	}}
	return r.Value(v)
}
