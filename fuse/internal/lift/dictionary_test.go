package lift

import (
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/internal/ir"
)

func TestTheKeysWhoseHashesAreLikeAnEmptySlotAreFound(t *testing.T) {
	const inverse = 0xf1de83e19937733d // of goldenRatio
	x := uint64(inverse)
	zero, one := seed, (x^x>>32)*inverse^seed
	if mix(seed, zero) != 0 || mix(seed, one) != 1 {
		t.Fatal("the keys don't have those hashes")
	}
	for _, m := range []map[uint64]int{{}, {zero: 7}, {one: 8}, {zero: 7, one: 8, 0: 9}} {
		fn := func(key uint64) (int, bool) { x, ok := m[key]; return x, ok }
		both := func(key uint64) int { x, ok := fn(key); return 2*x + int(bit(ok)) }
		f := mustLift(t, both)
		captured, _ := f.Captured(both)
		if !packAll(captured) {
			t.Fatal("the map isn't packed")
		}
		for _, key := range []uint64{zero, one, 0} {
			e := ir.Evaluator{Memory: ir.Tables(captured), Budget: checkBudget, Input: func(v *ir.Value) uint64 {
				if i := slices.Index(f.IR.Captures, v); i >= 0 {
					return captured[i].Bits
				}
				return key
			}}
			if got, err := e.Eval(f.IR.Results); err != nil || int(got[0]) != both(key) {
				t.Errorf("%#x in %v gives %v (%v), want %d", key, m, got, err, both(key))
			}
		}
	}
}
