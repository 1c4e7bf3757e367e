package ir

import (
	"math/rand/v2"
	"testing"
)

// A grower makes a random graph verbatim, so that no rule has seen it.
type grower struct {
	Builder
	rand   *rand.Rand
	values [F64 + 1][]*Value
}

func (g *grower) bits(t Type) uint64 {
	switch g.rand.IntN(5) {
	case 0:
		return g.rand.Uint64() & t.Mask()
	case 1:
		return (1<<g.rand.IntN(t.Bits()) - g.rand.Uint64N(2)) & t.Mask()
	case 2:
		return (t.SignBit() + g.rand.Uint64N(3) - 1) & t.Mask()
	}
	return (g.rand.Uint64N(12) - 3) & t.Mask()
}

func (g *grower) value(t Type, depth int) *Value {
	old := g.values[t]
	switch n := g.rand.IntN(10); {
	case n < 2 && len(old) > 0:
		return old[g.rand.IntN(len(old))]
	case n < 4:
		return g.Const(t, g.bits(t))
	case depth == 0:
		return g.Input(t, nil, g.rand.Uint64N(2))
	}
	v := g.operation(t, depth-1)
	g.values[t] = append(g.values[t], v)
	return v
}

func (g *grower) operation(t Type, depth int) *Value {
	pick := func(ops ...Op) Op { return ops[g.rand.IntN(len(ops))] }
	from := I8 + Type(g.rand.IntN(4))
	convert := func(op Op, from Type) *Value {
		return g.intern(Value{Op: op, Type: t, Args: []*Value{g.value(from, depth)}})
	}
	switch n := g.rand.IntN(12); {
	case n == 0:
		return g.verbatim(Not, g.value(t, depth))
	case n <= 2:
		return g.verbatim(Select, g.value(Bool, depth), g.value(t, depth), g.value(t, depth))
	case n <= 4 || t == Bool && n <= 6:
		return g.verbatim(pick(And, Or, Xor), g.value(t, depth), g.value(t, depth))
	case t == Bool:
		return g.verbatim(pick(Eq, LtS, LtU), g.value(from, depth), g.value(from, depth))
	case n <= 7 && from > t:
		return convert(Trunc, from)
	case n <= 7 && from < t:
		return convert(pick(ZeroExt, SignExt), from)
	case n <= 7:
		return convert(ZeroExt, Bool)
	}
	op := pick(Add, Add, Sub, Sub, Mul, Mul, MulHiS, MulHiU, DivS, DivU, RemS, RemU, Shl, ShrS, ShrU, ShrU, MinS, MinU, MaxS, MaxU)
	return g.verbatim(op, g.value(t, depth), g.value(t, depth))
}

func TestRulesKeepValues(t *testing.T) {
	for seed := range uint64(20000) {
		g := grower{rand: rand.New(rand.NewPCG(seed, 0))}
		before := g.operation(Type(seed%5), 2+int(seed%4))
		after := (&Rewriter{To: new(Builder)}).Value(before)
		for range 12 {
			var inputs [F64 + 1][2]uint64
			for t := range F32 {
				inputs[t] = [2]uint64{g.bits(t), g.bits(t)}
			}
			got, err := Eval([]*Value{before, after}, func(v *Value) uint64 { return inputs[v.Type][v.Imm] })
			if err != nil || got[0] != got[1] || before.Type != after.Type {
				text, names := Print([]*Value{before, after}, func(v *Value) string { return string('x' + rune(v.Imm)) })
				t.Fatalf("seed %d: %v are %#x (%v) for %#x in\n%s", seed, names, got, err, inputs, text)
			}
		}
	}
}

// Every multiplier and shift is tried on every byte, not only those that a compiler would choose.
func TestDivisionIsRecoveredOnlyWhereExact(t *testing.T) {
	recovered := map[Op]int{}
	check := func(before *Value) {
		after := (&Rewriter{To: new(Builder)}).Value(before)
		changed := false
		for _, v := range Order(after) {
			if DivS <= v.Op && v.Op <= RemU {
				recovered[v.Op]++
				changed = true
			}
		}
		for x := uint64(0); changed && x < 256; x++ {
			if got, _ := Eval([]*Value{before, after}, func(*Value) uint64 { return x }); got[0] != got[1] {
				text, names := Print([]*Value{before, after}, func(*Value) string { return "x" })
				t.Fatalf("%v are %v for %d in\n%s", names, got, x, text)
			}
		}
	}
	for m := range uint64(256) {
		g := new(Builder)
		x := g.Input(I8, nil, 0)
		with := func(op Op, x *Value, c uint64) *Value { return g.verbatim(op, x, g.Const(x.Type, c)) }
		for k := range uint64(8) {
			check(with(ShrU, with(MulHiU, x, m), k))
			check(with(ShrU, g.Average(x, with(MulHiU, x, m)), k))
			check(with(ShrS, with(MulHiS, x, m), k))
			check(with(ShrS, g.verbatim(Add, x, with(MulHiS, x, m)), k))
			check(with(ShrU, with(Mul, g.Convert(ZeroExt, I16, x), m), 8+k))
			check(with(ShrS, with(Mul, g.Convert(SignExt, I16, x), m), 8+k))
		}
		for k := range uint64(3) {
			for limit := uint64(0); m%2 == 1 && limit < 90; limit++ {
				y := with(Add, with(Mul, x, m), limit/2<<k)
				check(with(LtU, g.verbatim(Or, with(ShrU, y, k), with(Shl, y, 8-k)), limit))
			}
		}
	}
	if len(recovered) != 4 {
		t.Errorf("recovered only %v", recovered)
	}
}
