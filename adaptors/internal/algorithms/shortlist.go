package algorithms

import (
	"math"
	"math/rand/v2"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// least outputs what sort gives for the least w.Size elements of the input, which is of type elem.
// That is a stable sort of a shortlist, and is given its positions too, and any other outputs.
func least(o *Order, w *prim.Work, elem *prim.Type, sort func(out, in column, at []int, others []unsafe.Pointer) error) error {
	outs, err := w.Out(w.Size)
	if err != nil || w.Size == 0 {
		return err
	}
	out := column{elem, outs[0], w.Size}
	in, at, err := shortlist(o, w, o.input(w, 0))
	if err != nil {
		return err
	}
	if out.len == in.len {
		return sort(out, in, at, outs[1:])
	}
	all, err := out.like(w, in.len)
	if err != nil {
		return err
	}
	if err := sort(all, in, at, outs[1:]); err != nil {
		return err
	}
	return out.tile(w, streamTile).each(w, func(_, lo, hi int) { out.set(lo, all.cut(lo, hi)) })
}

// shortlist returns some elements of in, in order, among which are the least
// w.Size, and their positions. If it returns all, the positions are nil.
//
// As in Floyd and Rivest's selection, a sample gives a pivot that is almost
// surely just past those. That leaves one comparison for each element, even on
// falling input, which is the worst for a heap. Position breaks ties, so equal
// elements don't lengthen the list.
func shortlist(o *Order, w *prim.Work, in column) (some column, at []int, err error) {
	if w.Size > in.len/4 {
		return in, nil, nil
	}
	pivot, err := choosePivot(o, w, in)
	if err != nil {
		return in, nil, err
	}
	if at, err = upTo(o, w, in, pivot); err != nil || len(at) < w.Size { // the sample misled, which costs only time
		return in, nil, err
	}
	if some, err = in.like(w, len(at)); err != nil {
		return in, nil, err
	}
	return some, at, some.tile(w, streamTile).each(w, func(_, lo, hi int) { in.elem.Gather(some.at(lo), in.data, at[lo:hi]) })
}

// choosePivot returns the position of an element that is unlikely to be among the least w.Size.
func choosePivot(o *Order, w *prim.Work, in column) (int, error) {
	stride := int(math.Sqrt(float64(in.len)))
	random := rand.New(rand.NewPCG(1, 2)) // the same on every run, and in step with no pattern in the data
	sample, sorted := make([]int, in.len/stride), make([]int, in.len/stride)
	for i := range sample {
		sample[i] = i*stride + random.IntN(stride)
	}
	byElement := Comparison(func(i, j int) int { return -bit(o.less(in.at(i), in.at(j))) })
	err := mergeSort(byElement, w, columnOf(sorted), columnOf(sample))

	// The number of the least that are in the sample has about this mean and variance.
	expected := float64(w.Size) / float64(stride)
	return sorted[min(int(expected+4*math.Sqrt(expected)+4), len(sorted)-1)], err
}

// upTo returns the positions of the elements that a stable sort puts no later than in[pivot].
func upTo(o *Order, w *prim.Work, in column, pivot int) ([]int, error) {
	t := in.tile(w, streamTile)
	found, starts := make([][]int, t.count()), make([]int, t.count())
	err := t.each(w, func(i, lo, hi int) {
		past := min(max(pivot+1, lo), hi)
		found[i] = o.where(o.where(nil, in.data, lo, past, in.at(pivot), atMost), in.data, past, hi, in.at(pivot), below)
		starts[i] = len(found[i])
	})
	if err != nil {
		return nil, err
	}
	at, err := scratch[int](w, offsets(starts))
	if err != nil {
		return nil, err
	}
	return at, w.Each(len(found), func(_, i int) { copy(at[starts[i]:], found[i]) })
}
