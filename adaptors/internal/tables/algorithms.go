package tables

import (
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A folder folds some rows of values into the folds that have their numbers, but for the number 0. It keeps the row that it is on in *at.
type folder func(folds, values unsafe.Pointer, numbers, rows []int, at *int, watch *watcher)

// A watcher is as in a [prim.Folding], or nil once it has seen enough.
type watcher = func(key int, fold, value unsafe.Pointer) bool

// watchedKeys is how many of a shard's keys a watcher is shown.
const watchedKeys = 64

// ReduceByKey returns [kernel.ReduceByKey] by an operator on V.
//
//go:noinline
func ReduceByKey[V any](keys *Keys, operator *prim.Func) prim.Algorithm {
	op := operator.Value.(func(V, V) V)
	return reduction(keys, operator, func(folds, values unsafe.Pointer, numbers, rows []int, at *int, watch *watcher) {
		for i, n := range numbers {
			if n == 0 {
				continue
			}
			fold, value := prim.Element[V](folds, n), prim.Element[V](values, rows[i])
			if *at = rows[i]; *watch != nil && n <= watchedKeys && !(*watch)(n, unsafe.Pointer(fold), unsafe.Pointer(value)) {
				*watch = nil
			}
			*fold = op(*fold, *value)
		}
	})
}

func reduction(keys *Keys, operator *prim.Func, fold folder) prim.Algorithm {
	h := newHasher(keys)
	a := prim.Algorithm{
		Method: kernel.ReduceByKey, Func: operator, Owns: 1, ManyKeys: new(atomic.Bool), Hashes: h.inPass,
		Open: func(w *prim.Work) prim.Sink { return newTable(h, operator.Out, fold, w) },
	}
	a.Combine = new(a)
	return a
}

// CountByKey returns [kernel.ReduceByKey] without values.
func CountByKey(keys *Keys) prim.Algorithm {
	h := newHasher(keys)
	open := func(w *prim.Work) *table {
		w.Folding = prim.Folding{Regroups: true, Identity: unsafe.Pointer(new(0))}
		return newTable(h, prim.Int, addInts, w)
	}
	return prim.Algorithm{
		Method: kernel.ReduceByKey, Owns: 1, Hashes: h.inPass,
		Open: func(w *prim.Work) prim.Sink {
			t := open(w)
			t.counts = true
			return t
		},
		Combine: &prim.Algorithm{Method: kernel.ReduceByKey, Open: func(w *prim.Work) prim.Sink { return open(w) }},
	}
}

func addInts(folds, values unsafe.Pointer, numbers, rows []int, _ *int, _ *watcher) {
	rows = rows[:len(numbers)]
	for i, n := range numbers {
		*prim.Element[int](folds, n) += *prim.Element[int](values, rows[i])
	}
}

// FirstByKey returns [kernel.ReduceByKey] by the operator that keeps the first of some values. Each is output as soon as it is seen.
func FirstByKey(keys *Keys, value *prim.Type) prim.Algorithm {
	a := reduction(keys, value.Left(), nil)
	a.Owns, a.Early = 2, true
	return a
}

// NumberKeys returns [kernel.NumberKeys], which builds an *[Index], and what looks keys up in that.
// It gives the number of each, or -1 if the index lacks it.
func NumberKeys(keys *Keys) (_ prim.Algorithm, find func(b prim.Builder, index, keys *prim.Node) *prim.Node) {
	h := newHasher(keys)
	a := prim.Algorithm{Method: kernel.NumberKeys, Owns: 1, Hashes: h.inPass, Open: func(w *prim.Work) prim.Sink { return newTable(h, nil, nil, w) }}
	return a, func(b prim.Builder, index, keys *prim.Node) *prim.Node {
		if h.proof == byHash && h.hashesInPass() && b.FusesOnCPU() {
			return b.Map(probing(true), nil, index, h.inPass(b.Graph, keys)[0])
		}
		return b.Map(probing(false), nil, index, keys)
	}
}
