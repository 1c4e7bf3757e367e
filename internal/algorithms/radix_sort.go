package algorithms

import (
	"cmp"
	"reflect"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// RadixSort returns [kernel.RadixSort], or false if T is no number.
func RadixSort[T cmp.Ordered]() (a prim.Algorithm, ok bool) {
	r, ok := radixes[reflect.TypeFor[T]().Kind()]
	return prim.Algorithm{Method: kernel.RadixSort, Go: r.sort}, ok
}

type radixSorts struct{ sort, order func(*prim.Work) error }

// radixes has the sorts of each kind of number, which serve named types too.
var radixes = map[reflect.Kind]radixSorts{
	reflect.Int: radixOf[int](), reflect.Uint: radixOf[uint](), reflect.Uintptr: radixOf[uintptr](),
	reflect.Int8: radixOf[int8](), reflect.Uint8: radixOf[uint8](),
	reflect.Int16: radixOf[int16](), reflect.Uint16: radixOf[uint16](),
	reflect.Int32: radixOf[int32](), reflect.Uint32: radixOf[uint32](),
	reflect.Int64: radixOf[int64](), reflect.Uint64: radixOf[uint64](),
	reflect.Float32: radixOf[float32](), reflect.Float64: radixOf[float64](),
}

func radixOf[T number]() radixSorts {
	return radixSorts{order: orderLeast[T], sort: func(w *prim.Work) error {
		return sortLeast(w, natural[T]{}, func(out, in []T) error { return radixSort(w, out, in) })
	}}
}

// radixSort deals the numbers out by each digit in turn, least significant first.
func radixSort[T number](w *prim.Work, out, in []T) error {
	t := tile[T](w, len(in), streamTile)
	digits, err := digitsOf(w, t, in)
	if err != nil {
		return err
	}
	to, err := alternating(w, out, len(digits))
	if err != nil {
		return err
	}
	return rounds(w, t, digits, in, to, func(round int, from []T, lo, hi int, next *buckets) {
		deal(to[round%2], from[lo:hi], digits[round], next)
	})
}

// alternating returns where even and odd rounds write, such that the last writes out.
func alternating[T any](w *prim.Work, out []T, rounds int) (to [2][]T, err error) {
	if to[(rounds-1)%2] = out; rounds > 1 {
		to[rounds%2], err = scratch[T](w, len(out))
	}
	return to, err
}

// buckets has a count or a position for each value of a digit.
type buckets [radix]int

// rounds is a stable counting sort for each digit. It tells move where a tile's
// first number with each value of the digit goes in to[round%2].
func rounds[T number](w *prim.Work, t tiling, digits []digit, from []T, to [2][]T, move func(round int, from []T, lo, hi int, next *buckets)) error {
	tiles, err := scratch[buckets](w, t.count())
	if err != nil {
		return err
	}
	for round, d := range digits {
		if err := t.each(w, func(i, lo, hi int) { tiles[i] = countDigits(from[lo:hi], d) }); err != nil {
			return err
		}
		place(tiles)
		if err := t.each(w, func(i, lo, hi int) { move(round, from, lo, hi, &tiles[i]) }); err != nil {
			return err
		}
		from = to[round%2]
	}
	return nil
}

func countDigits[T number](in []T, d digit) (counts buckets) {
	for _, x := range in {
		counts[d.of(ordinal(x))]++
	}
	return counts
}

// place turns counts into positions, in order of digit and then of tile.
func place(tiles []buckets) {
	var next buckets
	for i := range tiles {
		for d, n := range &tiles[i] {
			next[d] += n
		}
	}
	offsets(next[:])
	for i := range tiles {
		for d, n := range &tiles[i] {
			tiles[i][d], next[d] = next[d], next[d]+n
		}
	}
}

func deal[T number](out, in []T, d digit, next *buckets) {
	for _, x := range in {
		at := &next[d.of(ordinal(x))]
		out[*at] = x
		*at++
	}
}
