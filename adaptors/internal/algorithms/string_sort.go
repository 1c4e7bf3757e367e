package algorithms

import (
	"encoding/binary"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// StringSort returns [kernel.RadixSort] for elements that begin with a string, in whose order o puts them.
//
// It sorts positions by the first seven bytes of their strings, as numbers, then each run of ties by the
// next seven, and so on. So it follows a string's pointer once or twice, and not for each comparison.
func StringSort(o *Order) prim.Algorithm {
	return prim.Algorithm{Method: kernel.RadixSort, Go: func(w *prim.Work) error {
		return least(o, w, o.elem, func(out, in column, _ []int, _ []unsafe.Pointer) error {
			t := in.tile(w, sortTile)
			if done, err := copyIfOrdered(o, w, t, out, in); done || err != nil {
				return err
			}
			at, err := texts(in).order(w)
			if err != nil {
				return err
			}
			return t.each(w, func(_, lo, hi int) { in.elem.Gather(out.at(lo), in.data, at[lo:hi]) })
		})
	}}
}

// texts is a column whose elements begin with strings.
type texts column

func (t texts) at(i, depth int) string { return (*(*string)(column(t).at(i)))[depth:] }

// A prefix is a uint64 with so many bytes of a string, and then how many of them it has, or one more if it goes on.
const prefixBytes = 7

func prefixOf(s string) uint64 {
	if len(s) > prefixBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xff | (prefixBytes + 1)
	}
	prefix := uint64(len(s))
	for i := range len(s) {
		prefix |= uint64(s[i]) << ((56 - 8*i) & 63)
	}
	return prefix
}

// ties are positions whose strings are alike for so many bytes.
type ties struct {
	deck[uint64]
	depth int
}

// load sets the keys to the next prefixes.
func (t texts) load(d deck[uint64], depth int) {
	for i, at := range d.at {
		d.keys[i] = prefixOf(t.at(at, depth))
	}
}

// runs tells yield where each run of ties in some sorted prefixes lies, if its strings go on.
func runs(prefixes []uint64, yield func(lo, hi int)) {
	for from := 0; from < len(prefixes); {
		lo, hi := nextTies(prefixes, from, digit{})
		if from = hi; hi-lo > 1 && uint8(prefixes[lo]) > prefixBytes {
			yield(lo, hi)
		}
	}
}

// order returns the positions of a stable sort. All workers share a large run, and a few small ones make a task.
func (t texts) order(w *prim.Work) ([]int, error) {
	const task = 1 << 12
	all, err := deck[uint64]{at: []int{}}.like(w, 2*t.len)
	if err != nil {
		return nil, err
	}
	r, unsorted := newRadixSorter[uint64](w, t.len), all.cut(t.len, 2*t.len)
	for large := []ties{{all.cut(0, t.len), 0}}; len(large) > 0; large = large[1:] {
		d, depth := large[0].deck, large[0].depth
		err := tile(w, 1, len(d.at), task).each(w, func(_, lo, hi int) {
			some := unsorted.cut(lo, hi)
			if depth == 0 {
				some.copy(deck[uint64]{}, lo)
			} else {
				copy(some.at, d.at[lo:hi])
			}
			t.load(some, depth)
		})
		if err == nil {
			err = r.sort(d, unsorted.cut(0, len(d.at)))
		}
		if err != nil {
			return nil, err
		}
		start := -task // of the last task
		r.piles = r.piles[:0]
		runs(d.keys, func(lo, hi int) {
			switch {
			case hi-lo > r.largest:
				large, start = append(large, ties{d.cut(lo, hi), depth + prefixBytes}), -task
			case hi-start > task:
				r.piles, start = append(r.piles, d.cut(lo, hi)), lo
			default:
				r.piles[len(r.piles)-1] = d.cut(start, hi)
			}
		})
		if err := r.eachPile(func(pile, spare deck[uint64]) { t.breakTies(ties{pile, depth}, spare) }); err != nil {
			return nil, err
		}
	}
	return all.at[:t.len], nil
}

// breakTies finishes the sort of positions that are in the order of their prefixes.
func (t texts) breakTies(sorted ties, spare deck[uint64]) {
	const few = 4
	for todo := []ties{sorted}; len(todo) > 0; {
		d, depth := todo[len(todo)-1].deck, todo[len(todo)-1].depth+prefixBytes
		todo = todo[:len(todo)-1]
		runs(d.keys, func(lo, hi int) {
			run := d.cut(lo, hi)
			if hi-lo <= few {
				t.insertionSort(run.at, depth)
				return
			}
			t.load(run, depth)
			run.sort(spare)
			todo = append(todo, ties{run, depth})
		})
	}
}

func (t texts) insertionSort(at []int, depth int) {
	for i := 1; i < len(at); i++ {
		for j := i; j > 0 && t.at(at[j], depth) < t.at(at[j-1], depth); j-- {
			at[j], at[j-1] = at[j-1], at[j]
		}
	}
}
