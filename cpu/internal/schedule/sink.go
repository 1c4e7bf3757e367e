package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

func fault(b *builder, fault kernel.Fault) {
	f := frameOf(b, fault.Domain)
	if when := f.lower(fault.When); !when.IsConst(0) {
		t := f.newTask("look for faults")
		t.Faults = []*ir.Value{b.and(f.mask(fault.Domain), forVectors(f, when))}
		b.goals = append(b.goals, t)
	}
}

// A running is a Total as it stands after some lanes.
type running struct {
	count  *ir.Value
	fields []*ir.Value
}

// add returns r followed by more.
func add(b *builder, l *Loop, op *kernel.Operator, r, more running) running {
	sum := running{count: b.Op(ir.Add, r.count, more.count)}
	if op != nil {
		some := b.not(b.isZero(more.count))
		sum.fields = b.choose(some, b.extend(l, op, r.fields, more.fields, b.and(some, b.not(b.isZero(r.count)))), r.fields)
	}
	return sum
}

// An accumulator is a Total that is being kept.
type accumulator struct {
	kernel.Total
	running
	result Total
}

// accumulateTotal starts keeping t, and says where Finish leaves it.
func accumulateTotal(b *builder, t kernel.Total) Total {
	result := Total{b.slot(), each(t.Values, func(*ir.Value) Slot { return b.slot() })}
	b.accumulators = append(b.accumulators, &accumulator{t, total(b, t), result})
	return result
}

// total returns t's carries.
func total(b *builder, t kernel.Total) running {
	f, turn := frameOf(b, t.Domain), newTurn("add to a total")
	tile := running{count: f.tally(t.Domain)}
	turn.anyOrder = len(b.kernel.Calls) == 0 // or else a tile that fails needs the total of just those before it
	if t.Op == kernel.Gaps() {
		tile.fields = gaps(f, each(t.Values[:kernel.GapsHead], f.lower))
	} else if len(t.Values) > 0 && keepsLast(t.Op) {
		tile.fields = lastIn(f, t.Domain, each(t.Values, f.lower))
	} else if len(t.Values) > 0 {
		tile.fields = fold(f, t.Op, each(t.Values, f.lower), f.lower(live(b, t.Domain)))
	}
	turn.anyOrder = turn.anyOrder && (len(t.Values) == 0 || t.Op.Commutes())
	count := b.newCarry(ir.I64, turn)
	var fields []carry
	for _, v := range t.Values {
		fields = append(fields, b.newCarry(v.Type, turn))
	}
	before := running{count.in, incoming(fields)}
	after := add(b, &turn.Loop, t.Op, before, tile)
	b.handOn(count, after.count)
	for i, c := range fields {
		b.handOn(c, after.fields[i])
	}
	b.want(count)
	return before
}

// keepsLast reports whether op gives its right operand, as that of a stream's carry does.
func keepsLast(op *kernel.Operator) bool {
	return op.Func.Fault.IsConst(0) && slices.Equal(op.Func.Results, op.Func.Params[len(op.Func.Results):])
}

// lastIn returns values on the last of f's lanes that is in d, if there is one.
func lastIn(f *frame, d *kernel.Domain, values []*ir.Value) []*ir.Value {
	last := f.Op(ir.Sub, f.lanes, f.Int(1))
	if open(d) != f.domain {
		last = f.Convert(ir.ZeroExt, ir.I64, fold(f, f.binary(ir.MaxU, ir.I32), []*ir.Value{f.lane()}, f.lower(live(f.builder, d)))[0])
	}
	return each(values, func(v *ir.Value) *ir.Value { return f.at(f.movable(v), last) })
}

// storeOf stages s apart from the earlier stores. Values that are the same throughout a tile may differ on a closing lane.
func storeOf(b *builder, s kernel.Store, earlier []Store) Store {
	f := frameOf(b, s.Domain)
	made := Store{Address: b.slot(), Cap: b.slot(), Result: b.slot(), Count: b.want(count(b, s.Domain))}
	t := f.newTask("lay out the output")
	if len(s.Fields) == 0 {
		return made
	}
	switch words := words(b, s); {
	case s.At != nil:
		t.Note, t.Scalar = "scatter", true
		values := each(s.Values, func(v *ir.Value) *ir.Value { return forScalars(f, lowerEarly(f, v)) })
		scatter(b, &t.Loop, s, made, forScalars(f, lowerEarly(f, s.At)), values, b.Bool(true))
	case len(words) == 1:
		c := f.column(lowerEarly(f, words[0])).Ref.(Column)
		if !slices.ContainsFunc(earlier, func(e Store) bool { return e.Size > 0 && e.Staged == c.Offset }) {
			made.Size, made.Staged, t = s.Size, c.Offset, c.from
			break
		}
		fallthrough
	default:
		c := b.newColumn(s.Size, t)
		made.Size, made.Staged = s.Size, c.Offset
		for i, word := range words {
			if word != nil {
				b.write(t, Column{Offset: c.Offset + i*word.Type.Size(), Stride: s.Size}, forVectors(f, f.lower(word)))
			}
		}
	}
	b.goals = append(b.goals, t)
	return made
}

// words joins an element's fields into the widest integers that tile it. A word of only padding is nil.
func words(b *builder, s kernel.Store) []*ir.Value {
	if s.Size == s.Fields[0].Type.Size() {
		return []*ir.Value{b.stored(s.Values[0])}
	}
	size := min(s.Size&-s.Size, 8)
	t, words := intOfSize(size), make([]*ir.Value, s.Size/size)
	for i, field := range s.Fields {
		v := b.Convert(ir.Bitcast, intOfSize(field.Type.Size()), b.stored(s.Values[i]))
		v = b.Convert(ir.ZeroExt, t, v)
		if shift := 8 * (field.Offset % size); shift > 0 {
			v = b.Op(ir.Shl, v, b.Const(t, uint64(shift)))
		}
		if word := words[field.Offset/size]; word != nil {
			v = b.Op(ir.Or, word, v)
		}
		words[field.Offset/size] = v
	}
	return words
}

// scatter has l store values as element at, if there is room for it.
func scatter(b *builder, l *Loop, s kernel.Store, to Store, at *ir.Value, values []*ir.Value, guard *ir.Value) {
	guard = b.and(guard, b.Op(ir.LtU, at, b.read(ir.I64, to.Cap.column(nil))))
	element := b.Op(ir.Add, b.read(ir.I64, to.Address.column(nil)), b.Op(ir.Mul, at, b.Int(s.Size)))
	for i, field := range s.Fields {
		l.Scatters = append(l.Scatters, Scatter{b.Op(ir.Add, element, b.Int(field.Offset)), b.stored(values[i]), guard})
	}
}

// lowerEarly lowers a value that is only to be stored. If it is cheap, an
// earlier frame computes it, and what is packed is then the output itself.
func lowerEarly(f *frame, v *ir.Value) *ir.Value {
	if f.parent == nil || f.expansion != nil || v.Op == ir.SignExt || v.Op == ir.ZeroExt {
		return f.lower(v)
	}
	const cheap = 12
	work, seen := 0, map[*ir.Value]bool{}
	var early func(*ir.Value) bool
	early = func(x *ir.Value) bool {
		if memory, _ := viewed(x); memory != nil || seen[x] || f.keepsUse[x] {
			return true
		}
		seen[x] = true
		if d := positional(x); d != nil {
			return f.parent.liesIn(d) && !reducesSegments(f, x)
		}
		if len(x.Args) == 0 {
			_, isLive := x.Ref.(kernel.Live)
			return !isLive
		}
		work++
		return work <= cheap && f.Vectorizes(x) && !slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return !early(arg) })
	}
	if !early(v) {
		return f.lower(v)
	}
	if f.slice != nil {
		return f.inherit(lowerEarly(f.parent, v))
	}
	return f.inherit(f.parent.lower(v))
}
