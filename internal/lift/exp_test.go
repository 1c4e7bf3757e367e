package lift

import (
	"math"
	"testing"

	"github.com/rangefuse/rangefuse/internal/ir"
)

func TestExpOfAFloat32IsWithinOneUlp(t *testing.T) {
	skipIfUnavailable(t)
	fn := func(x float32) float32 { return float32(math.Exp(float64(x))) }
	f, err := Of(fn)
	if err != nil {
		t.Fatal(err)
	}
	for _, v := range ir.Order(f.IR.Results...) {
		if v.Type.Size() > 4 {
			t.Fatalf("it isn't done in 32 bits:\n%v", f.IR)
		}
	}
	var x float32
	e := ir.Evaluator{Input: func(*ir.Value) uint64 { return uint64(math.Float32bits(x)) }}
	try := func() {
		got, err := e.Eval(f.IR.Results)
		want := uint64(math.Float32bits(fn(x)))
		if err != nil || !same(ir.F32, got[0], want) && max(got[0], want)-min(got[0], want) > 1 {
			t.Fatalf("exp(%g) has bits %#x, want %#x (%v)", x, got[0], want, err)
		}
	}
	for _, edge := range edgeFloats {
		x = float32(edge)
		try()
	}
	for x = -110; x < 95; x += 0.0023 {
		try()
	}
}
