package schedule

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// accumulate has t carry values of the types of like from step to step,
// starting from init, or from zero if that is nil. It returns their last values.
func (b *builder) accumulate(t *task, like []*ir.Value, init []uint64, step func(now []*ir.Value) []*ir.Value) (final []*ir.Value) {
	if init == nil {
		init = make([]uint64, len(like))
	}
	var vars []Running
	var now []*ir.Value
	for _, v := range like {
		c := b.slot().column(t)
		if size := v.Type.Size(); !t.Scalar {
			c = Column{Offset: b.reserve(MaxStep * size), Stride: size, from: t}
		}
		vars, final = append(vars, Running{Final: c}), append(final, b.read(v.Type, c))
		now = append(now, b.loaded(v.Type, b.Input(inMemory(v.Type), Running{Final: c}, 0)))
	}
	for i, next := range step(now) {
		t.Vars = append(t.Vars, Var{Running: vars[i], Init: init[i], Next: b.stored(next)})
	}
	return final
}

// foldInto has t fold values where keep holds, and says whether it held at all.
func (b *builder) foldInto(t *task, op *kernel.Operator, values []*ir.Value, keep *ir.Value) (folded []*ir.Value, some *ir.Value) {
	if op.Identity != nil && harmless(op) {
		return b.accumulate(t, values, op.Identity, func(now []*ir.Value) []*ir.Value {
			return b.join(op, now, b.masked(op, values, keep), b.Bool(true))
		}), b.Bool(true)
	}
	begun, some := b.not(b.head()), b.Bool(true)
	if !keep.IsConst(1) {
		// The flag is as wide as a field, so that it doesn't lengthen the loop's step.
		kept := b.Convert(ir.ZeroExt, intOfSize(values[0].Type.Size()), keep)
		flag := b.accumulate(t, []*ir.Value{kept}, nil, func(now []*ir.Value) []*ir.Value {
			begun = b.not(b.isZero(now[0]))
			return []*ir.Value{b.Op(ir.Or, now[0], kept)}
		})
		some = b.not(b.isZero(flag[0]))
	}
	return b.accumulate(t, values, nil, func(now []*ir.Value) []*ir.Value {
		return b.choose(keep, b.extend(&t.Loop, op, now, values, b.and(keep, begun)), now)
	}), some
}

func intOfSize(size int) ir.Type {
	return [...]ir.Type{1: ir.I8, 2: ir.I16, 4: ir.I32, 8: ir.I64}[size]
}

// fold combines values over the lanes where keep holds, and returns slots.
// They are the identity if there is no such lane and op has one.
func (f *frame) fold(op *kernel.Operator, values []*ir.Value, keep *ir.Value) []*ir.Value {
	if !op.Commutes && keep.IsConst(1) && f.scansInVectors(op) {
		_, _, last := f.scanTile(op, values, f.Bool(false))
		return last
	}
	t := f.newTask("fold")
	if !f.foldsInVectors(op) {
		t.Scalar = true
		folded, _ := f.foldInto(t, op, each(values, f.forScalars), f.forScalars(keep))
		return folded
	}
	narrow, narrowed := f.narrowSums(op, each(values, f.forVectors))
	partial, some := f.foldInto(t, narrow, narrowed, f.and(f.valid(), f.forVectors(keep)))
	if fieldwise(op) {
		for i, v := range values {
			t.Vars[i].Across = op.Func.Results[i].Op
			partial[i] = f.Convert(ir.ZeroExt, v.Type, f.read(narrowed[i].Type, Slot(t.Vars[i].Final.Offset).column(t)))
		}
		return partial
	}
	width := f.slot()
	t.Widths = []Slot{width}
	across := &task{Loop: Loop{Note: "fold", Lanes: f.read(ir.I64, width.column(t)), Scalar: true}, over: "across a vector"}
	folded, _ := f.foldInto(across, op, partial, some)
	return folded
}

// narrowSums returns op and values with 32 bits for each field that is a sum of
// I64s too small for a tile of them to need more.
func (b *builder) narrowSums(op *kernel.Operator, values []*ir.Value) (*kernel.Operator, []*ir.Value) {
	if !fieldwise(op) {
		return op, values
	}
	f, values := op.Func, slices.Clone(values)
	for i, v := range values {
		if f.Results[i].Op == ir.Add && v.Type == ir.I64 && ir.Upper(v) <= math.MaxUint32/MaxTile {
			values[i] = b.Convert(ir.Trunc, ir.I32, v)
		}
	}
	return b.newOperator(each(values, func(v *ir.Value) ir.Type { return v.Type }), func(l, r []*ir.Value) (results []*ir.Value, _ *ir.Value) {
		for i, field := range f.Results {
			results = append(results, b.Op(field.Op, l[i], r[i]))
		}
		return results, b.Bool(false)
	}), values
}
