package ir

import (
	"errors"
	"math"
	"testing"
	"unsafe"
)

// triangles returns the sum over i < n of the sum over j < i of data[j].
func triangles(b *Builder) *Func {
	data, n := b.Input(I64, nil, 0), b.Input(I64, nil, 1)
	sum := func(limit *Value, term func(i, live *Value) *Value) *Value {
		return b.Loop([]*Value{b.Int(0), b.Const(I16, 0)}, func(v []*Value) (*Value, []*Value) {
			live := b.Op(LtS, v[0], limit)
			return live, []*Value{b.OpConst(Add, v[0], 1), b.Op(Add, v[1], term(v[0], live))}
		})[1]
	}
	total := sum(n, func(i, _ *Value) *Value {
		return sum(i, func(j, live *Value) *Value { return b.Load(I16, data, j, 2, 0, live) })
	})
	return &Func{Params: []*Value{data, n}, Results: []*Value{total}, Fault: b.Op(LtS, n, b.Int(0))}
}

var tens = [...]int16{1, 10, 100, 1000}

func TestEvalRunsNestedLoops(t *testing.T) {
	f := triangles(new(Builder))
	inputs := []uint64{uint64(uintptr(unsafe.Pointer(&tens))), 5}
	input := func(v *Value) uint64 { return inputs[v.Imm] }
	if got, err := Eval(f.Results, input); err != nil || got[0] != 1234 {
		t.Errorf("got %v, %v; want 1234", got, err)
	}
	for want, e := range map[error]Evaluator{
		ErrBudget:  {Input: input, Memory: ownMemory, Budget: 10},
		ErrAddress: {Input: input, Memory: func(uint64, int) []byte { return nil }, Budget: 1000},
	} {
		if _, err := e.Eval(f.Results); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestPrintShowsLoops(t *testing.T) {
	const want = `func(p0 i64, p1 i64)
	v0 i64 = Var 0:i64
	v1 i16 = Var 0:i16
	loop
		v2 bool = LtS v0, p1
		while v2
		v3 i64 = Add v0, 1:i64
		v4 i64 = Var 0:i64
		v5 i16 = Var 0:i16
		loop
			v6 bool = LtS v4, v0
			while v6
			v7 i64 = Add v4, 1:i64
			v8 i16 = Load p0 + v4*2 + 0 if v6
			v9 i16 = Add v5, v8
			v4, v5 = v7, v9
		v10 i16 = Add v1, v5
		v0, v1 = v3, v10
	v11 bool = LtS p1, 0:i64
	fault v11
	return v1
`
	if got := triangles(new(Builder)).String(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFMAOfFloat32sRoundsOnce(t *testing.T) {
	// The exact result lies just under a tie, and a float64 rounds it onto the tie.
	var b Builder
	c := func(f float64) *Value { return b.Const(F32, F32.FloatBits(f)) }
	got := b.Op(FMA, c(1+0x1p-23), c(0x1p-24-0x1p-47), c(1+0x1p-23))
	if want := uint64(math.Float32bits(1 + 0x1p-23)); !got.IsConst(want) {
		t.Errorf("got %#x, want %#x", got.Imm, want)
	}
}
