package adaptors

import (
	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/adaptors/internal/tables"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// ReduceByKey yields pair of each distinct key, as first seen, and the fold by op of its values.
//
//go:noinline
func ReduceByKey[K comparable, V any](call prim.Call, in *Range, key, value, op, pair *prim.Func) *Range {
	return tallied(call, in, tables.ReduceByKey[V](tables.KeysOf[K](), op), pair, key, value, op)
}

// CountBy yields pair of each distinct key, as first seen, and how many elements have it.
func CountBy[K comparable](call prim.Call, in *Range, key, pair *prim.Func) *Range {
	return tallied(call, in, tables.CountByKey(tables.KeysOf[K]()), pair, key)
}

// tallied yields pair of the two outputs of table, whose inputs are what the first two funcs make of each element.
func tallied(call prim.Call, in *Range, table prim.Algorithm, pair *prim.Func, funcs ...*prim.Func) *Range {
	r := newStage(call, prim.Discovered, in.stage).calling(funcs...).tallying().yields(pair.Out, func(b *builder) *prim.Node {
		x := b.elements(in)
		inputs, folds := []*prim.Node{b.Map(funcs[0], nil, x)}, prim.Int
		if len(funcs) > 1 {
			inputs, folds = append(inputs, b.Map(funcs[1], nil, x)), funcs[1].Out
		}
		return b.Map(pair, nil, b.Apply(table, inputs, nil, funcs[0].Out, folds)...)
	})
	r.keys = funcs[0].Out
	return r
}

// DistinctBy yields the first element with each key.
func DistinctBy[K comparable](call prim.Call, in *Range, key *prim.Func) *Range {
	table := tables.FirstByKey(tables.KeysOf[K](), in.elem)
	return newStage(call, prim.Discovered, in.stage).calling(key).yields(in.elem, func(b *builder) *prim.Node {
		x := b.elements(in)
		return b.Apply(table, []*prim.Node{b.Map(key, nil, x), x}, nil, key.Out, in.elem)[1]
	})
}

// GroupByKey yields a group for each key, as first seen. It is GroupBy on the keys' numbers.
func GroupByKey[K comparable](call prim.Call, in *Range, key *prim.Func) *Groups {
	t := tables.KeysOf[K]()
	index := indexing(t)
	if t.Floats { // each NaN needs a number of its own
		index = indexingOnHost(t)
	}
	return groupBy[int](call, in, key, func(b *builder, keys *prim.Node) *prim.Node { return index(b, keys).numbers() })
}

// Histogram yields how often each of 0 to n-1 is in bins.
func Histogram[I constraints.Integer](call prim.Call, bins *Range, n int) *Range {
	return newStage(call, prim.APriori, bins.stage).atLeast(0, "the number of bins", n).tallying().yields(prim.Int, func(b *builder) *prim.Node {
		return binned(b, algorithms.Histogram[I](), b.elements(bins), b.Int(n))
	})
}

// binned returns the int that a finds for each of 0 to n-1.
func binned(b *builder, a prim.Algorithm, bins, n *prim.Node) *prim.Node {
	a.Size = n
	return b.Apply(a, []*prim.Node{bins}, n, prim.Int)[0]
}
