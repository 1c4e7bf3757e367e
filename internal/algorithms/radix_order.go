package algorithms

import (
	"cmp"
	"reflect"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// RadixOrder returns [kernel.RadixOrder], or false if T is no number.
func RadixOrder[T cmp.Ordered]() (a prim.Algorithm, ok bool) {
	r, ok := radixes[reflect.TypeFor[T]().Kind()]
	return prim.Algorithm{Method: kernel.RadixOrder, Go: r.order}, ok
}

// orderLeast is sortLeast for positions.
func orderLeast[T number](w *prim.Work) error {
	out, err := output[int](w, w.Size)
	if err != nil || w.Size == 0 {
		return err
	}
	keys, at, err := shortlist(w, natural[T]{}, input[T](w, 0))
	if err != nil {
		return err
	}
	return firstOf(w, out, len(keys), func(all []int) error { return radixOrder(w, all, keys, at) })
}

// radixOrder sorts at by keys into out. A nil at is 0, 1, 2, ...
func radixOrder[T number](w *prim.Work, out []int, keys []T, at []int) error {
	t := tile[T](w, len(keys), streamTile)
	digits, err := digitsOf(w, t, keys)
	if err != nil {
		return err
	}
	positions, err := alternating(w, out, len(digits))
	if err != nil {
		return err
	}
	last := len(digits) - 1
	var moved [2][]T // nobody reads the keys after the last round, so it doesn't move them
	for i := range min(last, 2) {
		if moved[i], err = scratch[T](w, len(keys)); err != nil {
			return err
		}
	}
	return rounds(w, t, digits, keys, moved, func(round int, from []T, lo, hi int, next *buckets) {
		to, at := moved[round%2], at
		if round > 0 {
			at = positions[(round-1)%2]
		}
		if round == last {
			to = nil
		}
		dealPositions(positions[round%2], to, at, from[:hi], lo, digits[round], next)
	})
}

// dealPositions is deal for keys[lo:] and their positions at. If moved is nil it deals only those.
func dealPositions[T number](out []int, moved []T, at []int, keys []T, lo int, d digit, next *buckets) {
	for i := lo; i < len(keys); i++ {
		key, position := keys[i], i
		if at != nil {
			position = at[i]
		}
		bucket := &next[d.of(ordinal(key))]
		to := *bucket
		*bucket++
		if out[to] = position; moved != nil {
			moved[to] = key
		}
	}
}
