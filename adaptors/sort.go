package adaptors

import (
	"cmp"
	"reflect"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Sort yields the elements in the order of cmp.Less, equal ones as they came.
func Sort(call prim.Call, in *Range) *Range {
	s := newStage(call, prim.APriori, in.stage)
	kind := in.elem.Go.Kind()
	order := algorithms.Natural(kind)
	if kind != reflect.String {
		return sorted(s, in, order, algorithms.RadixSort(kind))
	}
	return sorted(s, in, order, algorithms.StringSort(order))
}

// SortFunc yields the elements in the order of compare, as std::stable_sort does.
//
//go:noinline
func SortFunc[T any](call prim.Call, in *Range, compare func(a, b T) int) *Range {
	return sortFunc(call, in, algorithms.Comparison(compare), compare)
}

func sortFunc(call prim.Call, in *Range, order *algorithms.Order, compare any) *Range {
	sort := algorithms.MergeSort(order, compare)
	return sorted(newStage(call, prim.APriori, in.stage).calling(sort.Func), in, order, sort)
}

func sorted(s *stage, in *Range, order *algorithms.Order, sort prim.Algorithm) *Range {
	sort.Ranks = true
	return s.blocking().selects(in, func(b *builder) *prim.Node {
		x := b.elements(in)
		switch k, last := b.Wanted(); {
		case k == 0, b.InKernels() && sort.Func != nil:
		case b.InKernels():
			x = shortlist(b, x, k, last).Pick(x)
		default:
			top := algorithms.TopK(order, nil, last)
			if sort.Func == nil { // a func of the user's could keep a string
				top.Owns = 1
			}
			return selected(b, top, k, x)
		}
		return sortedBy(b, sort, x, in.elem)
	})
}

// selected returns the k of the last input that top finds.
func selected(b *builder, top prim.Algorithm, k int, in ...*prim.Node) *prim.Node {
	top.Size = b.Int(k)
	var types []*prim.Type
	for _, v := range in {
		types = append(types, v.Type)
	}
	return b.Apply(top, in, nil, types...)[len(in)-1]
}

func sortedBy(b *builder, sort prim.Algorithm, v *prim.Node, out *prim.Type) *prim.Node {
	return b.Apply(sort, []*prim.Node{v}, nil, out)[0]
}

// SortBy yields the elements in the order of their keys, equal ones as they
// came. A small element goes with its key, and of any other only its position does.
func SortBy(call prim.Call, in *Range, key *prim.Func) *Range {
	order := ordering(key.Out.Go.Kind(), true)
	return newStage(call, prim.APriori, in.stage).calling(key).blocking().selects(in, func(b *builder) *prim.Node {
		x := b.elements(in)
		keys := b.Map(key, nil, x)
		if k, last := b.Wanted(); k > 0 && b.InKernels() {
			some := shortlist(b, keys, k, last)
			x, keys = some.Pick(x), some.Pick(keys)
		} else if k > 0 {
			top := algorithms.TopK(algorithms.Natural(key.Out.Go.Kind()), in.elem, last)
			top.Owns = 2
			return selected(b, top, k, keys, x)
		}
		sorted, _ := order(b, x, keys, b.FieldOf(key))
		return sorted
	})
}

// GroupBy yields a group for each key, in their order: SortBy, then a cut where the key changes.
func GroupBy[K cmp.Ordered](call prim.Call, in *Range, key *prim.Func) *Groups {
	return groupBy[K](call, in, key, nil)
}

// groupBy is GroupBy on what rank makes of the keys, which are Ks, unless that is nil.
func groupBy[K cmp.Ordered](call prim.Call, in *Range, key *prim.Func, rank func(b *builder, keys *prim.Node) *prim.Node) *Groups {
	t := prim.TypeOf[K]()
	order, same := ordering(t.Go.Kind(), false), equivalent[K]()
	s := newStage(call, prim.Discovered, in.stage).calling(key).blocking()
	return s.cuts(in.elem, func(b *builder, eachElement bool) groups {
		x := b.elements(in)
		by, field := b.Map(key, nil, x), b.FieldOf(key)
		if rank != nil {
			by, field = rank(b, by), -1
		}
		sorted, sortedKeys := order(b, x, by, field)
		keys := s.yields(t, func(*builder) *prim.Node { return sortedKeys() })
		g := ChunkBy(call, keys, same).lower(b, eachElement)
		g.x = b.On(g.x.Domain, sorted)
		return g
	})
}

// A placed is a key and where it came from.
type placed struct {
	key string
	at  int
}

// ordering returns the lowering of a stable sort of x by keys, which are the field of x with a number, unless that is -1.
// It gives x in order, and on demand the keys.
func ordering(kind reflect.Kind, ranks bool) func(b *builder, x, keys *prim.Node, field int) (_ *prim.Node, sortedKeys func() *prim.Node) {
	if kind != reflect.String {
		positions, pairs := algorithms.RadixOrder(kind), algorithms.RadixPairs(kind)
		positions.Ranks, pairs.Ranks = ranks, ranks
		return func(b *builder, x, keys *prim.Node, field int) (*prim.Node, func() *prim.Node) {
			if !b.FusesOnCPU() {
				at := sortedBy(b, positions, keys, prim.Int)
				return b.Gather(x, at, nil), func() *prim.Node { return b.Gather(keys, at, nil) }
			}
			in := []*prim.Node{keys}
			pack, unpack := packing(x.Type, keys.Type, field)
			if pack != nil {
				in = append(in, b.Map(pack, nil, x))
			}
			out := b.Apply(pairs, in, nil, prim.Int, keys.Type)
			sortedKeys := func() *prim.Node { return out[1] }
			if pack != nil {
				return b.Map(unpack, nil, out...), sortedKeys
			}
			return b.Gather(x, out[0], nil), sortedKeys
		}
	}
	sort := algorithms.StringSort(algorithms.Comparison(func(a, b placed) int { return cmp.Compare(a.key, b.key) }))
	sort.Ranks = ranks
	place := prim.Builtin(prim.Func2(func(key string, at int) placed { return placed{key, at} }))
	keyOf := prim.Builtin(prim.Func1(func(p placed) string { return p.key }))
	positionOf := prim.Builtin(prim.Func1(func(p placed) int { return p.at }))
	return func(b *builder, x, keys *prim.Node, _ int) (*prim.Node, func() *prim.Node) {
		pairs := sortedBy(b, sort, b.Map(place, nil, keys, b.Rank(keys.Domain)), place.Out)
		return b.Gather(x, b.Map(positionOf, nil, pairs), nil), func() *prim.Node { return b.Map(keyOf, nil, pairs) }
	}
}

// equivalent returns whether cmp.Compare gives 0: ==, but that NaNs are equal.
func equivalent[T cmp.Ordered]() *prim.Func {
	return prim.Builtin(prim.Func2(func(a, b T) bool { return a == b || a != a && b != b }))
}
