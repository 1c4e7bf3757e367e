package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A scan is an inclusive Scan over a frame.
type scan struct {
	fields  []*ir.Value
	carries []carry
}

// scanOf returns the scan that the Input v is a field of. A tile scans its own
// lanes before its turn, so that tiles work side by side, and folds the carry in afterwards.
func scanOf(f *frame, v *ir.Value) *scan {
	op, key := v.Ref.(*kernel.Scan).Op, scanKey(f, v)
	if s := f.scans[key]; s != nil {
		return s
	}
	values, heads := key.Args[:len(op.Func.Results)], f.Bool(false)
	joinable := f.lanes // the lanes that go on from the carry
	if len(key.Args) > len(values) {
		if heads = key.Args[len(values)]; !scansInVectors(f.builder, op) {
			heads = forScalars(f, heads)
		}
		joinable = beforeFirst(f, heads)
	}
	local, columns, last := scanTile(f, op, values, heads)
	s := carryScan(f, op, last, joinable)
	f.scans[key] = s
	before, begun := incoming(s.carries), f.begun()

	if heads.IsConst(0) && harmless(op) && f.operatorVectorizes(op) {
		s.fields = f.join(op, before, local, begun)
		return s
	}
	t := f.newTask("fold the carry into a scan")
	t.Lanes, t.InPlace, t.Scalar = f.Op(ir.Select, begun, joinable, f.Int(0)), true, !f.operatorVectorizes(op)
	for i, x := range f.extend(&t.Loop, op, before, local, f.valid()) {
		columns[i].from = t
		s.fields = append(s.fields, f.write(t, columns[i], x))
	}
	t.after = append(t.after, s.carries[0].turn)
	f.goals = append(f.goals, t)
	return s
}

// scanKey returns what is the same for all the fields of equal Scans. Its Args are theirs.
func scanKey(f *frame, v *ir.Value) *ir.Value {
	return f.Input(ir.Bool, v.Ref.(*kernel.Scan).Op, 0, each(v.Args, f.lower)...)
}

// beforeFirst returns how many lanes come before the first of heads.
func beforeFirst(f *frame, heads *ir.Value) *ir.Value {
	first := fold(f, f.binary(ir.MinU, ir.I32), []*ir.Value{f.lane()}, heads)[0]
	return f.Op(ir.MinS, f.lanes, f.Convert(ir.ZeroExt, ir.I64, first))
}

// begun returns whether an earlier tile had lanes.
func (f *frame) begun() *ir.Value { return f.not(f.isZero(count(f.builder, f.domain).in)) }

// carryScan returns a scan that has only its carries. last is the tile's own scan on its last lane.
func carryScan(f *frame, op *kernel.Operator, last []*ir.Value, joinable *ir.Value) *scan {
	s, turn := new(scan), newTurn("hand on a scan")
	for _, x := range last {
		s.carries = append(s.carries, f.newCarry(x.Type, turn))
	}
	before, some := incoming(s.carries), f.not(f.isZero(f.lanes))
	unbroken := f.and(f.and(f.begun(), some), f.Op(ir.Eq, joinable, f.lanes))
	for i, x := range f.choose(some, f.extend(&turn.Loop, op, before, last, unbroken), before) {
		f.handOn(s.carries[i], x)
	}
	return s
}

// scanCarries returns those of the Scan that v is a field of.
func scanCarries(f *frame, v *ir.Value) []carry {
	if s := f.segments[scanKey(f, v)]; s != nil {
		return s.carries
	}
	return scanOf(f, v).carries
}

// scanTile scans the tile's own lanes. It returns the results, their columns, and those of the last lane.
func scanTile(f *frame, op *kernel.Operator, values []*ir.Value, heads *ir.Value) (local []*ir.Value, columns []Column, last []*ir.Value) {
	t := f.newTask("scan")
	var results []*ir.Value
	if asBytes := onBytes(f.builder, op); asBytes != nil {
		bytes := scanVectors(f, t, asBytes, []*ir.Value{f.stored(forVectors(f, values[0]))}, forVectors(f, heads))
		results = []*ir.Value{f.loaded(ir.Bool, bytes[0])}
	} else if scansInVectors(f.builder, op) {
		results = scanVectors(f, t, op, each(values, func(v *ir.Value) *ir.Value {
			if v = forVectors(f, v); uses(guarded, v) { // gathers get a short loop of their own, in which more of their cache misses overlap
				return f.column(v)
			}
			return v
		}), forVectors(f, heads))
	} else {
		t.Scalar = true
		accumulate(f.builder, t, values, func(now []*ir.Value) []*ir.Value {
			results = f.extend(&t.Loop, op, now, each(values, func(v *ir.Value) *ir.Value { return forScalars(f, v) }), f.not(f.Op(ir.Or, f.head(), forScalars(f, heads))))
			return results
		})
	}
	for _, x := range results {
		c := f.newColumn(x.Type.Size(), t)
		local, columns = append(local, f.write(t, c, x)), append(columns, c)
		last = append(last, f.loaded(x.Type, f.lastOf(f.read(inMemory(x.Type), c))))
	}
	f.goals = append(f.goals, t)
	return local, columns, last
}

// onBytes returns op for a byte that is 0 or 1, if it is one operation on a Bool.
func onBytes(b *builder, op *kernel.Operator) *kernel.Operator {
	if results := op.Func.Results; len(results) == 1 && results[0].Type == ir.Bool && op.Identity != nil {
		return b.binary(results[0].Op, ir.I8)
	}
	return nil
}

// scansInVectors reports whether op is cheap enough to apply several times to
// each lane, and keeps to one width, so that a vector's lanes stay together.
func scansInVectors(b *builder, op *kernel.Operator) bool {
	const cheap = 8 // operations a field
	results := op.Func.Results
	if len(results) == 0 || !harmless(op) || !b.operatorVectorizes(op) {
		return false
	}
	size, work := results[0].Type.Size(), 0
	for _, v := range ir.Order(results...) {
		if v.Type != ir.Bool && v.Type.Size() != size || v.Type == ir.Bool && (v.Op == ir.Input || slices.Contains(results, v)) {
			return false
		}
		work += min(len(v.Args), 1)
	}
	return work <= cheap*len(results)*b.VectorSize/size/8
}

// scanVectors scans each vector by doubling: in each round, the lanes of an odd
// run fold in the last lane of the run before. Then they all fold in the vectors before.
func scanVectors(f *frame, t *task, op *kernel.Operator, values []*ir.Value, heads *ir.Value) []*ir.Value {
	size, identity := values[0].Type.Size(), op.Identity
	if identity == nil {
		heads = f.Op(ir.Or, heads, f.head())
	}
	partners := func(span int, xs []*ir.Value, fill []uint64) []*ir.Value {
		out := make([]*ir.Value, len(xs))
		for i, x := range xs {
			p := Partner{Span: span}
			if fill != nil && span > 0 {
				p.Fill = fill[i]
			}
			out[i] = f.Input(x.Type, p, 0, x)
		}
		return out
	}
	// cut is not zero on the lanes that have folded in a head, and so are done.
	cut := f.Convert(ir.ZeroExt, intOfSize(size), heads)
	partnerCut := func(span int, fill uint64, x *ir.Value) *ir.Value {
		if x.IsConst(fill) {
			return x
		}
		return partners(span, []*ir.Value{x}, []uint64{fill})[0]
	}
	join := func(left, right []*ir.Value, cut *ir.Value) []*ir.Value {
		return f.join(op, left, right, f.isZero(cut))
	}
	for span := 1; span*size < f.VectorSize; span *= 2 {
		done := cut
		if identity == nil {
			done = f.Op(ir.Or, cut, partnerCut(span, 1, f.zero(cut.Type)))
		}
		values = join(partners(span, values, identity), values, done)
		cut = f.Op(ir.Or, cut, partnerCut(span, 0, cut))
	}

	vars := each(values, func(*ir.Value) Running { return Running{Final: f.slot().column(t)} })
	before := make([]*ir.Value, len(values))
	for i, v := range values {
		before[i] = f.Input(v.Type, vars[i], 0)
	}
	for i, next := range join(before, partners(0, values, nil), partnerCut(0, 0, cut)) {
		if t.Vars = append(t.Vars, Var{Running: vars[i], Next: next}); identity != nil {
			t.Vars[i].Init = identity[i]
		}
	}
	return join(before, values, cut)
}
