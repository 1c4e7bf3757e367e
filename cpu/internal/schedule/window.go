package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A tile finds its windows by doubling, in place. Each loop folds every lane with one further on, and so needs
// only shifted loads. The powers of two that make up the width are added to a sum as they pass. For a width of 5:
//
//	power  a   ab  abcd
//	sum    a   a   a + bcde
//
// That is at most two operations for each bit of the width, and every window is grouped alike.
// An operator such as max may take an element twice, so it needs no sum: abcde is abcd + bcde.

// surveyWindows makes a tile long beside the windows among values, and otherwise short enough to stay near L1.
func surveyWindows(b *builder, values []*ir.Value) {
	const shortest, times = 2048, 4
	for _, v := range values {
		if w, ok := v.Ref.(*kernel.Window); ok {
			b.halo = max(b.halo, w.Width-1)
		}
	}
	if b.halo > 0 && b.Tile <= 0 {
		b.made.Tile = max(shortest, times*b.halo&^(MaxStep-1))
	}
}

// widenViews has each view reach as far as the last window does.
func widenViews(b *builder) {
	for _, v := range b.made.Views {
		v.Low, v.High = v.Low+min(b.halo*v.Stride, 0), v.High+max(b.halo*v.Stride, 0)
	}
}

// windows returns the fields of w, for loops over f, the root.
func windows(f *frame, w *kernel.Window, args []*ir.Value) []*ir.Value {
	if fields := f.windows[w]; fields != nil {
		return fields
	}
	all := newFrame(f.builder, f.domain)
	all.lanes = f.plus(f.lanes, f.Int(w.Width-1))
	args = each(args, func(v *ir.Value) *ir.Value { return forVectors(all, all.lower(v)) })
	power, fault := args[:len(args)-1], args[len(args)-1]
	if results := w.Op.Func.Results; len(results) == 1 && w.Op.Identity != nil && results[0].Op == ir.FMax { // as in foldField
		least := doubleWindows(f, all, f.binary(ir.FMin, results[0].Type), w.Width, []*ir.Value{negated(f.builder, power[0])}, fault)
		f.windows[w] = []*ir.Value{negated(f.builder, least[0])}
	} else {
		f.windows[w] = doubleWindows(f, all, w.Op, w.Width, power, fault)
	}
	return f.windows[w]
}

var idempotent = []ir.Op{ir.And, ir.Or, ir.MinS, ir.MinU, ir.MaxS, ir.MaxU, ir.FMin, ir.FMax}

// isIdempotent reports whether op commutes, and op(x, x) is x.
func isIdempotent(op *kernel.Operator) bool {
	return op.Commutes() && !slices.ContainsFunc(op.Func.Results, func(r *ir.Value) bool { return !slices.Contains(idempotent, r.Op) })
}

// doubleWindows returns the windows of power, which like fault is a value of all, a frame that has their last lanes too.
func doubleWindows(f, all *frame, op *kernel.Operator, width int, power []*ir.Value, fault *ir.Value) []*ir.Value {
	t := all.newTask("read the elements of windows")
	if !fault.IsConst(0) {
		t.Faults = []*ir.Value{f.and(f.valid(), fault)}
	}
	newColumn := func(v *ir.Value) Column { return f.newColumn(v.Type.Size(), t) }
	powers, sums := each(power, newColumn), each(power, newColumn)
	write := func(columns []Column, values []*ir.Value) {
		for i, v := range values {
			columns[i].from = t
			f.write(t, columns[i], v)
		}
	}
	read := func(columns []Column, ahead int) (values []*ir.Value) {
		for i, c := range columns {
			c.Offset += ahead * c.Stride
			values = append(values, f.read(power[i].Type, c))
		}
		return values
	}
	write(powers, power)

	join := func(left, right []*ir.Value) []*ir.Value { return f.extend(nil, op, left, right, f.Bool(true)) }
	for size, summed := 1, 0; ; size *= 2 {
		if isIdempotent(op) && width <= 2*size {
			return join(read(powers, 0), read(powers, width-size))
		}
		t = f.newTask("double the windows")
		t.Lanes, t.InPlace, t.Scalar = f.plus(f.lanes, f.Int(max(width-2*size, 0))), true, !f.operatorVectorizes(op)
		doubled := join(read(powers, 0), read(powers, size))
		if width&size != 0 && !isIdempotent(op) {
			sum := read(powers, summed)
			if summed > 0 {
				sum = join(read(sums, 0), sum)
			}
			if summed += size; summed == width {
				return sum
			}
			write(sums, sum)
		}
		write(powers, doubled)
	}
}
