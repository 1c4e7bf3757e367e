package schedule

import (
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// maxDenseStep is the longest step at which a Slice reads whole vectors of its parent.
const maxDenseStep = 8

// taken returns how many of its parent's first n lanes are in d, a Slice.
func (b *builder) taken(d *kernel.Domain, n *ir.Value) *ir.Value {
	past := b.Op(ir.Sub, n, b.scalar(d.Start))
	count := b.Op(ir.Add, b.Op(ir.DivU, b.Op(ir.Sub, past, b.Int(1)), b.Int(d.Step)), b.Int(1))
	if d.Count != nil {
		count = b.Op(ir.MinS, count, b.scalar(d.Count))
	}
	return b.Op(ir.Select, b.Op(ir.LtS, b.Int(0), past), count, b.Int(0))
}

// scalar lowers a Param or a Const.
func (b *builder) scalar(v *ir.Value) *ir.Value {
	if p, ok := v.Ref.(*kernel.Param); ok {
		return b.param(p)
	}
	return b.Const(v.Type, v.Imm)
}

// placeSlice finds a Slice's lanes among its parent's, by arithmetic on the parent's count.
func (f *frame) placeSlice() {
	d, turn := f.domain, newTurn("place "+name(f.domain))
	before := f.count(d.Parent).in
	count := f.newCarry(ir.I64, turn)
	after := f.taken(d, f.Op(ir.Add, before, f.parent.lanes))
	rank := f.Op(ir.Add, f.scalar(d.Start), f.Op(ir.Mul, count.in, f.Int(d.Step)))
	f.counts[d] = count
	f.handOn(count, after)
	f.lanes = f.write(turn, f.slot().column(turn), f.Op(ir.Sub, after, count.in))
	f.first = f.write(turn, f.slot().column(turn), f.Op(ir.Sub, rank, before))
}

// sample returns v, a value of the parent, on a Slice's lanes. It moves nothing.
func (f *frame) sample(v *ir.Value) *ir.Value {
	step := f.domain.Step
	at := f.Op(ir.Add, f.first, f.Op(ir.Mul, f.Convert(ir.SignExt, ir.I64, f.lane()), f.Int(step)))
	if v == f.lane() {
		return f.Convert(ir.Trunc, ir.I32, at)
	}
	v = f.parent.column(v)
	if step > maxDenseStep {
		return f.element(v, at, f.Bool(true))
	}
	c := v.Ref.(Column)
	start := f.Op(ir.Add, f.address(v), f.Op(ir.Mul, f.first, f.Int(c.Stride)))
	c.Stride *= step
	return f.read(v.Type, c, start)
}
