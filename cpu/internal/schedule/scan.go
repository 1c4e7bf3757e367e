package schedule

import (
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A scan is an inclusive Scan over a frame.
type scan struct {
	fields  []*ir.Value
	carries []carry
}

// scan returns the scan that the Input v is a field of. A tile scans its own
// lanes before its turn, so that tiles work side by side, and folds the carry in afterwards.
func (f *frame) scan(v *ir.Value) *scan {
	op, args := v.Ref.(*kernel.Scan).Op, each(v.Args, f.lower)
	key := f.Input(ir.Bool, op, 0, args...)
	if s := f.scans[key]; s != nil {
		return s
	}
	values, heads := args[:len(op.Func.Results)], f.Bool(false)
	joinable := f.lanes // the lanes that go on from the carry
	if len(args) > len(values) {
		heads = f.forScalars(args[len(values)])
		firstHead := f.fold(f.binary(ir.MinU, ir.I32), []*ir.Value{f.lane()}, heads)[0]
		joinable = f.Op(ir.MinS, f.lanes, f.Convert(ir.ZeroExt, ir.I64, firstHead))
	}
	local, columns, last := f.scanTile(op, values, heads)

	s, turn := new(scan), newTurn("hand on a scan")
	f.scans[key] = s
	for _, x := range values {
		s.carries = append(s.carries, f.newCarry(x.Type, turn))
	}
	before, begun, some := incoming(s.carries), f.not(f.isZero(f.count(f.domain).in)), f.not(f.isZero(f.lanes))
	unbroken := f.and(f.and(begun, some), f.Op(ir.Eq, joinable, f.lanes))
	for i, x := range f.choose(some, f.extend(&turn.Loop, op, before, last, unbroken), before) {
		f.handOn(s.carries[i], x)
	}

	if heads.IsConst(0) && harmless(op) && f.operatorVectorizes(op) {
		s.fields = f.extend(nil, op, before, local, begun)
		return s
	}
	t := f.newTask("fold the carry into a scan")
	t.Lanes, t.InPlace, t.Scalar = f.Op(ir.Select, begun, joinable, f.Int(0)), true, !f.operatorVectorizes(op)
	for i, x := range f.extend(&t.Loop, op, before, local, f.valid()) {
		columns[i].from = t
		s.fields = append(s.fields, f.write(t, columns[i], x))
	}
	t.after = append(t.after, turn)
	f.goals = append(f.goals, t)
	return s
}

// scanTile scans the tile's own lanes. It returns the results, their columns, and those of the last lane.
func (f *frame) scanTile(op *kernel.Operator, values []*ir.Value, heads *ir.Value) (local []*ir.Value, columns []Column, last []*ir.Value) {
	t := f.newTask("scan")
	t.Scalar = true
	values = each(values, f.forScalars)
	last = f.accumulate(t, values, nil, func(now []*ir.Value) []*ir.Value {
		next := f.extend(&t.Loop, op, now, values, f.not(f.Op(ir.Or, f.head(), heads)))
		for _, x := range next {
			c := f.newColumn(x.Type.Size(), t)
			local, columns = append(local, f.write(t, c, x)), append(columns, c)
		}
		return next
	})
	return local, columns, last
}
