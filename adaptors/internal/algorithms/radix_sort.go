package algorithms

import (
	"reflect"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// RadixSort returns [kernel.RadixSort] for a kind of number.
func RadixSort(kind reflect.Kind) prim.Algorithm { return byRadix(kernel.RadixSort, kind) }

// RadixOrder returns [kernel.RadixOrder] for a kind of number.
func RadixOrder(kind reflect.Kind) prim.Algorithm { return byRadix(kernel.RadixOrder, kind) }

// RadixPairs returns [kernel.RadixPairs] for a kind of number.
func RadixPairs(kind reflect.Kind) prim.Algorithm { return byRadix(kernel.RadixPairs, kind) }

func byRadix(m kernel.Method, kind reflect.Kind) prim.Algorithm {
	return prim.Algorithm{Method: m, Go: func(w *prim.Work) error { return radixes[kind](w, m) }}
}

// radixes has the sort of each kind of number, which serves named types too.
var radixes = [...]func(*prim.Work, kernel.Method) error{
	reflect.Int: radixLeast[int], reflect.Uint: radixLeast[uint], reflect.Uintptr: radixLeast[uintptr],
	reflect.Int8: radixLeast[int8], reflect.Uint8: radixLeast[uint8],
	reflect.Int16: radixLeast[int16], reflect.Uint16: radixLeast[uint16],
	reflect.Int32: radixLeast[int32], reflect.Uint32: radixLeast[uint32],
	reflect.Int64: radixLeast[int64], reflect.Uint64: radixLeast[uint64],
	reflect.Float32: radixLeast[float32], reflect.Float64: radixLeast[float64],
}

// radixLeast outputs the least w.Size keys, what goes with each, or both.
func radixLeast[T number](w *prim.Work, m kernel.Method) error {
	o := natural[T]()
	if m == kernel.RadixSort {
		return least(o, w, o.elem, func(out, in column, _ []int, _ []unsafe.Pointer) error {
			return radixSort(w, deck[T]{keys: sliceOf[T](out)}, deck[T]{keys: sliceOf[T](in)})
		})
	}
	return least(o, w, prim.Int, func(out, in column, at []int, others []unsafe.Pointer) (err error) {
		var wanted []T
		if m == kernel.RadixPairs {
			wanted, at = prim.Column[T](others[0], w.Size), carried(w, at)
		}
		sorted := wanted
		if len(sorted) < in.len {
			if sorted, err = scratch[T](w, in.len); err != nil {
				return err
			}
			defer func() { copy(wanted, sorted) }()
		}
		return radixSort(w, deck[T]{sorted, sliceOf[int](out)}, deck[T]{sliceOf[T](in), at})
	})
}

// carried replaces some positions, or all if they are nil, with the elements of the second input there, if there is one.
func carried(w *prim.Work, at []int) []int {
	if len(w.In) < 2 {
		return at
	} else if at == nil {
		return input[int](w, 1)
	}
	prim.Int.Gather(unsafe.Pointer(unsafe.SliceData(at)), w.In[1].Data, at)
	return at
}

// A radixSorter has all workers deal keys into piles by their leading digit, and
// again for any pile that is still large. Each other pile is then a task for one
// worker, within its cache. So most keys go through memory only twice.
type radixSorter[T number] struct {
	w       *prim.Work
	largest int       // pile that one worker takes
	spare   deck[T]   // for a large pile
	piles   []deck[T] // left for workers
	spares  deck[T]   // for those
}

// Piles are small enough to share out evenly, and to be soon sorted.
const minPile, maxPile, pilesAWorker = 1 << 16, 1 << 21, 8

// radixSort sorts in, which isn't empty, into out.
func radixSort[T number](w *prim.Work, out, in deck[T]) error {
	return newRadixSorter[T](w, len(in.keys)).sort(out, in)
}

// newRadixSorter returns one for up to n keys at a time.
func newRadixSorter[T number](w *prim.Work, n int) *radixSorter[T] {
	return &radixSorter[T]{w: w, largest: tile(w, 1, n, min(max(n/pilesAWorker/w.Workers, minPile), maxPile)).size}
}

// sort is radixSort, in the spares of earlier sorts.
func (r *radixSorter[T]) sort(out, in deck[T]) error {
	r.piles = r.piles[:0]
	if err := r.split(out, in); err != nil {
		return err
	}
	return r.eachPile(func(pile, spare deck[T]) { pile.sort(spare) })
}

// eachPile calls do for each, in parallel, with a spare that is no shorter.
func (r *radixSorter[T]) eachPile(do func(pile, spare deck[T])) (err error) {
	longest := 0
	for _, pile := range r.piles {
		longest = max(longest, len(pile.keys))
	}
	if n := longest * min(r.w.Workers, len(r.piles)); n > len(r.spares.keys) {
		if r.spares, err = r.piles[0].like(r.w, max(n, 2*len(r.spares.keys))); err != nil {
			return err
		}
	}
	return r.w.Each(len(r.piles), func(worker, i int) { do(r.piles[i], r.spares.cut(worker*longest, (worker+1)*longest)) })
}

// split fills out from in, such that sorting the piles that it notes will sort out.
func (r *radixSorter[T]) split(out, in deck[T]) error {
	t := tile(r.w, sizeOf[T](), len(in.keys), streamTile)
	s, err := surveyAll(r.w, t, in.keys)
	if err != nil {
		return err
	}
	if s.sorted {
		return copyDeck(r.w, out, in)
	}
	if s.reversed {
		return t.each(r.w, func(_, lo, hi int) { out.reverse(in, lo, hi) })
	}
	by, _, all := s.leading(1)
	ends, err := dealAll(r.w, t, out, in, by)
	for i, lo := 0, 0; i < radix && err == nil && !all; i, lo = i+1, ends[i] {
		err = r.note(out.cut(lo, ends[i]))
	}
	return err
}

// note leaves a pile for a worker, or splits it if it is too large.
func (r *radixSorter[T]) note(pile deck[T]) (err error) {
	n := len(pile.keys)
	if n <= r.largest {
		if n > 1 {
			r.piles = append(r.piles, pile)
		}
		return nil
	}
	if len(r.spare.keys) < n {
		if r.spare, err = pile.like(r.w, n+n/8); err != nil { // the next is often much the same
			return err
		}
	}
	spare := r.spare.cut(0, n)
	if err := copyDeck(r.w, spare, pile); err != nil {
		return err
	}
	return r.split(pile, spare)
}

func copyDeck[T number](w *prim.Work, to, from deck[T]) error {
	return tile(w, sizeOf[T](), len(to.keys), streamTile).each(w, func(_, lo, hi int) { to.cut(lo, hi).copy(from.cut(lo, hi), lo) })
}

func surveyAll[T number](w *prim.Work, t tiling, keys []T) (spread, error) {
	spreads := make([]spread, t.count())
	err := t.each(w, func(i, lo, hi int) { spreads[i] = survey(keys[max(lo-1, 0):hi]) })
	all := spreads[0]
	for _, s := range spreads[1:] {
		all = all.with(s)
	}
	return all, err
}

// dealAll is a stable counting sort by one digit. It returns where each bucket ends.
func dealAll[T number](w *prim.Work, t tiling, out, in deck[T], by digit) (ends buckets, err error) {
	tiles, err := scratch[buckets](w, t.count())
	if err != nil {
		return ends, err
	}
	if err := t.each(w, func(i, lo, hi int) { countDigits(&tiles[i], in.keys[lo:hi], by) }); err != nil {
		return ends, err
	}
	ends = place(tiles)
	return ends, t.each(w, func(i, lo, hi int) { out.deal(in.cut(lo, hi), lo, by, &tiles[i]) })
}

// place turns counts into positions, in order of digit and then of tile.
func place(tiles []buckets) (next buckets) {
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
	return next
}
