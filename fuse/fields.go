package fuse

import (
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A func of a record's fields seldom reads them all, and needs no slice of them:
//
//	func(fields []string) bool { return fields[2] == "paid" }  becomes  func(record []byte, count, start, end int) bool
//
// The rule declines where which fields it reads depends on the record, as in a loop over them.

// A projection is a func so restated, and the fields that it reads.
type projection struct {
	f    *prim.Func
	read []int
}

const mostFields = (len(prim.Tuple{}) - 1) / 2

// OfFields implements prim.Planner.
func (p *planner) OfFields(f, split, field *prim.Func) (_ *prim.Func, read []int) {
	if p.LoopsOnly || p.Naive || p.Settings.Sharded || !p.Lifts(f) || !p.Lifts(field) ||
		slices.ContainsFunc(p.packing, func(packed packing) bool { return packed.is(f, p.lifts) }) {
		return nil, nil
	}
	known, ok := p.projections[f]
	if !ok {
		known = project(p, p.lift(f), split, p.lift(field))
		p.projections[f] = known
	}
	if known.f != nil {
		fire(p, readFields)
	}
	return known.f, known.read
}

func project(p *planner, lift *distribute.Lift, split *prim.Func, field *distribute.Lift) projection {
	const stringSize = 16
	var (
		b       ir.Builder
		read    []int
		offsets []*ir.Value // in the slice, of what is loaded
	)
	f := prim.Handwritten(&b, lift.Func.Out, prim.Int, prim.Int, prim.TypeOf[prim.Tuple]())
	record, count, spans := f.IR.Params[:2], f.IR.Params[2], f.IR.Params[3:]
	slice, fault := lift.IR.Params[0], b.Bool(false)
	strings := map[int][]*ir.Value{}

	r := ir.Rewriter{To: &b, Replace: func(v *ir.Value) *ir.Value {
		offset := offsetFrom(&b, slice, v)
		at, ok := evaluated(lift, offset)
		k := int(at / stringSize)
		if !ok || at%8 != 0 || k > math.MaxInt32 || strings[k] == nil && len(read) == mostFields {
			return nil
		}
		if offsets = append(offsets, offset); strings[k] == nil {
			var copied *ir.Value
			strings[k], copied = b.Inline(field.IR, slices.Concat(record, spans[2*len(read):][:2]), nil, b.Op(ir.And, b.Op(ir.Not, fault), b.Op(ir.LtS, b.Int(k), count)))
			read, fault = append(read, k), b.Op(ir.Or, fault, copied)
			strings[k][1] = b.Op(ir.Select, fault, b.Int(0), strings[k][1]) // so that nothing reads from an arbitrary string
		}
		return b.Resize(v.Type, strings[k][at%stringSize/8])
	}}
	r.Set(lift.IR.Params[1], count)
	if len(lift.IR.Params) > 2 { // its capacity
		r.Set(lift.IR.Params[2], count)
	}
	f.IR.Captures, f.IR.Results = r.Values(lift.IR.Captures), r.Values(lift.IR.Results)
	panics := r.Value(lift.IR.Fault)
	if f.IR.Fault = b.Op(ir.Or, panics, fault); slices.Contains(ir.Order(f.IR.Roots()...), r.Value(slice)) {
		return projection{}
	}
	for _, offset := range slices.DeleteFunc(offsets, func(v *ir.Value) bool { return v.Op == ir.Const }) {
		at, _ := evaluated(lift, offset)
		p.assumes = append(p.assumes, func() bool { now, ok := evaluated(lift, offset); return ok && now == at })
	}

	restated := *lift
	f.Builtin, f.Groups, f.Checks, f.Map = lift.Func.Builtin, true, lift.Func.Checks, composed(split, lift.Func)
	restated.Func, restated.IR, restated.Borrows, restated.Lengths = f, f.IR, true, []int{1}
	restated.Leaves = append(slices.Clip(lift.Leaves), "a field that has to be copied")
	p.add(&restated)
	return projection{f, read}
}

// offsetFrom returns how far from an address v loads an integer, or nil if it is no such load.
func offsetFrom(b *ir.Builder, address, v *ir.Value) *ir.Value {
	if v.Op != ir.Load || !v.Type.IsInt() {
		return nil
	}
	s := ir.SumOf(v.Args[0])
	s.Add(v.Args[1], uint64(v.Scale))
	s.Const += v.Imm
	if !slices.Contains(s.Terms, ir.Term{X: address, Times: 1}) {
		return nil
	}
	s.Add(address, math.MaxUint64)
	r := ir.Rewriter{To: b}
	for i, t := range s.Terms {
		s.Terms[i].X = r.Value(t.X)
	}
	return b.Sum(s)
}

// evaluated returns v as it is now, if it follows from no more than the numbers that lift has captured.
func evaluated(lift *distribute.Lift, v *ir.Value) (bits uint64, ok bool) {
	capture := func(v *ir.Value) int {
		return slices.IndexFunc(lift.IR.Captures, func(c *ir.Value) bool { return v.Op == ir.Input && c.Ref == v.Ref && c.Imm == v.Imm })
	}
	if v == nil || slices.ContainsFunc(ir.Order(v), func(v *ir.Value) bool { return v.Op >= ir.Load || v.Op == ir.Input && capture(v) < 0 }) {
		return 0, false
	}
	now, ok := lift.Captured()
	if !ok {
		return 0, false
	}
	values, err := ir.Eval([]*ir.Value{v}, func(v *ir.Value) uint64 { return now[capture(v)].Bits })
	if err != nil {
		return 0, false
	}
	return values[0], true
}

// composed returns the loop of second after first, which takes a view.
func composed(first, second *prim.Func) prim.Mapper {
	return func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		defer func() { *at += lo }()
		between := first.Out.Make(hi - lo)
		first.Map(between, []unsafe.Pointer{unsafe.Pointer(prim.Element[prim.SliceHeader](in[0], lo))}, 0, hi-lo, at)
		second.Map(second.Out.At(out, lo), []unsafe.Pointer{between}, 0, hi-lo, at)
	}
}
