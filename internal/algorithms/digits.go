package algorithms

import (
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/internal/prim"
)

type number interface {
	constraints.Integer | constraints.Float
}

// ordinal maps numbers to unsigned integers of their width, in the order of
// cmp.Less: every NaN is 0, and the two zeros are one. Tests of T cost nothing,
// since each kind of number has its own instance.
func ordinal[T number](x T) uint64 {
	sign := uint64(1) << (8*unsafe.Sizeof(x) - 1)
	switch {
	case T(1)/2 == 0 && T(0)-T(1) > 0:
		return uint64(x)
	case T(1)/2 == 0:
		return uint64(x) + sign
	case x != x:
		return 0
	}
	raw := uint64(*(*uint32)(unsafe.Pointer(&x)))
	if sign == 1<<63 {
		raw = *(*uint64)(unsafe.Pointer(&x))
	}
	negative := -(raw / sign)
	return sign + (raw&^sign ^ negative) - negative
}

const (
	digitBits = 8
	radix     = 1 << digitBits
)

// A digit is digitBits bits of an ordinal, from shift up, once base is taken from it.
type digit struct {
	base  uint64
	shift uint
}

func (d digit) of(ordinal uint64) uint64 { return (ordinal - d.base) >> (d.shift % 64) % radix }

// A spread is what a survey knows of some ordinals.
type spread struct {
	least, most uint64
	varying     uint64 // the bits that aren't the same in all
}

// digitsOf returns digits enough to sort in, least significant first. There is at least one.
func digitsOf[T number](w *prim.Work, t tiling, in []T) ([]digit, error) {
	spreads := make([]spread, t.count())
	if err := t.each(w, func(i, lo, hi int) { spreads[i] = survey(in[lo:hi], ordinal(in[0])) }); err != nil {
		return nil, err
	}
	all := spread{least: math.MaxUint64}
	for _, s := range spreads {
		all = spread{min(all.least, s.least), max(all.most, s.most), all.varying | s.varying}
	}
	// Numbers on both sides of 0 vary in every bit, but their distances from the least may not.
	distances := (uint64(1)<<bits.Len64(all.most-all.least) - 1) &^ (all.varying&-all.varying - 1)
	plain, shifted := covering(all.varying, 0), covering(distances, all.least)
	if len(shifted) < len(plain) {
		return shifted, nil
	}
	return plain, nil
}

func survey[T number](in []T, first uint64) spread {
	least, most, varying := first, first, uint64(0)
	for _, x := range in {
		k := ordinal(x)
		least, most, varying = min(least, k), max(most, k), varying|(k^first)
	}
	return spread{least, most, varying}
}

// covering returns the fewest digits that hold the bits in mask, or one if there are none.
func covering(mask, base uint64) (digits []digit) {
	for mask != 0 || digits == nil {
		shift := uint(bits.TrailingZeros64(mask))
		digits = append(digits, digit{base, shift})
		mask &^= (radix - 1) << shift
	}
	return digits
}
