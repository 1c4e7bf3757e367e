package algorithms

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// MergeSort returns [kernel.MergeSort] in the order o, which is the [Comparison] compare.
func MergeSort(o *Order, compare any) prim.Algorithm {
	f := &prim.Func{Value: compare, Out: prim.Int, Map: func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		for i := lo; i < hi; i++ {
			*at = i
			*prim.Element[int](out, i) = o.compare(o.elem.At(in[0], i), o.elem.At(in[1], i))
		}
	}}
	return prim.Algorithm{Method: kernel.MergeSort, Func: f, Go: func(w *prim.Work) error {
		return least(o, w, o.elem, func(out, in column, _ []int, _ []unsafe.Pointer) error { return mergeSort(o, w, out, in) })
	}}
}

// sortTile is small enough that a tile is soon sorted even by a slow comparison.
const sortTile = 1 << 12

// mergeSort sorts each tile, and then merges neighbouring runs until one is left.
func mergeSort(o *Order, w *prim.Work, out, in column) error {
	t := in.tile(w, sortTile)
	if done, err := copyIfOrdered(o, w, t, out, in); done || err != nil {
		return err
	}
	spare, err := in.like(w, in.len)
	if err != nil {
		return err
	}
	from, to := out, spare
	if rounds := bits.Len(uint(t.count() - 1)); rounds%2 == 1 { // so that the last writes out
		from, to = to, from
	}
	err = t.each(w, func(_, lo, hi int) { o.sort(from.at(lo), to.at(lo), in.at(lo), hi-lo) })
	for run := t.size; err == nil && run < t.n; run *= 2 {
		err = o.mergeAll(w, t, to, nil, func(at int) (start int, a, b column) {
			start = at - at%(2*run)
			middle := min(start+run, t.n)
			return start, from.cut(start, middle), from.cut(middle, min(middle+run, t.n))
		})
		from, to = to, from
	}
	return err
}

// copyIfOrdered sorts in if it never falls, or never rises. Other input shows that it is neither within a few elements.
func copyIfOrdered(o *Order, w *prim.Work, t tiling, out, in column) (done bool, err error) {
	if err := reserve(w, 1, in.len); err != nil {
		return false, err
	}
	var falls, rises atomic.Bool
	begins := make([]bool, in.len) // a run of ties. They are found before any moves, so that a bad comparison can lose no element
	err = t.each(w, func(_, lo, hi int) {
		for i := max(lo, 1); i < hi && (!falls.Load() || !rises.Load()); i++ {
			if begins[i] = o.less(in.at(i), in.at(i-1)); begins[i] && !falls.Load() {
				falls.Store(true)
			} else if !begins[i] && !rises.Load() && o.less(in.at(i-1), in.at(i)) {
				rises.Store(true)
			}
		}
	})
	switch {
	case err != nil || falls.Load() && rises.Load():
		return false, err
	case !falls.Load():
		return true, t.each(w, func(_, lo, hi int) { out.set(lo, in.cut(lo, hi)) })
	}
	return true, t.each(w, func(_, lo, hi int) {
		for lo > 0 && lo < hi && !begins[lo] {
			lo++
		}
		places := make([]int, 0, hi-lo)
		for start, end := lo, lo+1; start < hi; start, end = end, end+1 {
			for end < in.len && !begins[end] {
				end++
			}
			for place := in.len - end; place < in.len-start; place++ {
				places = append(places, place)
			}
		}
		o.elem.Scatter(out.data, in.cut(lo, hi).data, places)
	})
}

// sortInto is the sequential merge sort of n elements, which are at least one. It overwrites spare.
func sortInto[T any](c func(a, b T) int, out, spare, in unsafe.Pointer, n int) {
	if n <= 2 {
		least := bit(n == 2 && c(*prim.Element[T](in, 1), *(*T)(in)) < 0)
		*(*T)(out), *prim.Element[T](out, n-1) = *prim.Element[T](in, least), *prim.Element[T](in, n-1-least)
		return
	}
	half := n / 2
	second := half * sizeOf[T]()
	a, b := spare, unsafe.Add(spare, second)
	sortInto(c, a, out, in, half)
	sortInto(c, b, unsafe.Add(out, second), unsafe.Add(in, second), n-half)
	var i, j int
	if c(*(*T)(b), *prim.Element[T](a, half-1)) < 0 { // or else they are in order as they lie
		i, j = interleave(c, out, a, b, half, n-half)
	}
	to, from := prim.Column[T](out, n), prim.Column[T](spare, n)
	copy(to[i+j:], from[i:half])
	copy(to[half+j:], from[half+j:])
}

// interleave is that of an [Order], for m elements at a and n at b. It branches, as
// the func has just done, so that the next call needn't wait for this one.
func interleave[T any](c func(a, b T) int, out, a, b unsafe.Pointer, m, n int) (i, j int) {
	for i < m && j < n {
		if c(*prim.Element[T](b, j), *prim.Element[T](a, i)) < 0 {
			*prim.Element[T](out, i+j), j = *prim.Element[T](b, j), j+1
		} else {
			*prim.Element[T](out, i+j), i = *prim.Element[T](a, i), i+1
		}
	}
	return i, j
}
