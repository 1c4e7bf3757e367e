package algorithms

import (
	"math"
	"math/bits"
	"reflect"

	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/internal/prim"
)

type number interface {
	constraints.Integer | constraints.Float
}

// ordinal maps numbers to integers in the order of cmp.Less: all NaNs are one,
// as are the two zeros. Tests of T cost nothing, since each kind of number has
// its own instance. It is just short enough to be inlined.
func ordinal[T number](x T) int64 {
	switch {
	case T(0)-T(1) > 0:
		return int64(x) + math.MinInt64
	case T(1)/2 == 0:
		return int64(x)
	case x != x:
		return math.MinInt64
	}
	raw := int64(math.Float64bits(float64(x)))
	return raw&math.MaxInt64 ^ raw>>63 - raw>>63
}

// Ordinal returns ordinal for a kind of number, which serves named types too.
func Ordinal(kind reflect.Kind) *prim.Func {
	return [...]func() *prim.Func{
		reflect.Int: ordinalOf[int], reflect.Uint: ordinalOf[uint], reflect.Uintptr: ordinalOf[uintptr],
		reflect.Int8: ordinalOf[int8], reflect.Uint8: ordinalOf[uint8],
		reflect.Int16: ordinalOf[int16], reflect.Uint16: ordinalOf[uint16],
		reflect.Int32: ordinalOf[int32], reflect.Uint32: ordinalOf[uint32],
		reflect.Int64: ordinalOf[int64], reflect.Uint64: ordinalOf[uint64],
		reflect.Float32: ordinalOf[float32], reflect.Float64: ordinalOf[float64],
	}[kind]()
}

func ordinalOf[T number]() *prim.Func {
	return prim.Builtin(prim.Func1(func(x T) int { return int(ordinal(x)) }))
}

const (
	digitBits = 8
	radix     = 1 << digitBits
)

// A digit is digitBits bits of an ordinal's distance from base, from shift up.
type digit struct {
	base  int64
	shift int
}

func (d digit) of(ordinal int64) uint8 { return uint8(d.upward(ordinal)) }

// upward returns the digit and all those above it.
func (d digit) upward(ordinal int64) uint64 { return uint64(ordinal-d.base) >> (d.shift & 63) }

// A spread is what a survey knows of some ordinals.
type spread struct {
	least, most      int64
	varying          int64 // the bits that aren't the same in all
	sorted, reversed bool  // none falls; none rises
}

// survey looks at keys, of which there is at least one.
func survey[T number](keys []T) spread {
	first := ordinal(keys[0])
	least, most, varying, falls, rises := first, first, int64(0), 0, 0
	for _, x := range keys {
		k := ordinal(x)
		least, most, varying, falls, rises = min(least, k), max(most, k), varying|(k^first), falls|bit(k < most), rises|bit(k > least)
	}
	return spread{least, most, varying, falls == 0, rises == 0}
}

// with returns the spread of two stretches, where the second starts with the last key of the first.
func (s spread) with(next spread) spread {
	return spread{min(s.least, next.least), max(s.most, next.most), s.varying | next.varying, s.sorted && next.sorted, s.reversed && next.reversed}
}

// leading returns the lowest of the n most significant digits that tell keys
// apart, how many of those there are, and whether they tell all.
func (s spread) leading(n int) (lowest digit, digits int, all bool) {
	low, high := bits.TrailingZeros64(uint64(s.varying)), bits.Len64(uint64(s.most-s.least))
	shift := max(low, high-n*digitBits)
	return digit{s.least, shift}, (high - shift + digitBits - 1) / digitBits, shift == low
}
