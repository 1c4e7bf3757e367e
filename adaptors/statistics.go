package adaptors

import (
	"math"
	"slices"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

type number interface {
	constraints.Integer | constraints.Float
}

// Fold gives the merge, in order, of accumulators to each of which a piece of in has been added.
//
//go:noinline
func Fold[T, A any](call prim.Call, in *Range, start func() A, add func(A, T) A, merge func(A, A) A) *Query {
	s := newStage(call, prim.Terminal, in.stage).require(start != nil && add != nil, "the func is nil")
	alone, op := prim.Func1(func(x T) A { return add(start(), x) }), prim.Operator(merge)
	alone.Wraps = add
	return fold(s, in, alone, op, algorithms.Accumulate(start, add, op), func(out unsafe.Pointer) { *(*A)(out) = start() })
}

// fold takes pieces of one element each, which is a Reduce, if generated code can. Otherwise a piece is a tile.
func fold(s *stage, in *Range, alone, merge *prim.Func, byTiles prim.Algorithm, start func(out unsafe.Pointer)) *Query {
	finish := func(results []distribute.Result, out unsafe.Pointer) (err error) {
		defer func() {
			if value := recover(); value != nil {
				err = s.Recovered(value)
			}
		}()
		if results[0].Len == 0 {
			start(out)
		} else {
			merge.Out.Copy(out, results[0].Data, 1)
		}
		return nil
	}
	return s.calling(alone, merge).ends(merge.Out, finish, func(b *builder) *prim.Node {
		const widest = 128 // bytes of a piece, past which it is cheaper to add to one than to make one for each element
		x := b.elements(in)
		if b.Sharded || merge.Out.Flat && b.Lifts(alone) && b.Lifts(merge) && (b.Regroups(merge) && merge.Out.Size <= widest || b.OnDevice()) {
			pieces := b.Map(alone, nil, x)
			return b.Numbered(nil, func() *prim.Node { return b.Reduce(merge, pieces, nil) })
		}
		return b.Output(b.Apply(byTiles, []*prim.Node{x}, nil, merge.Out)[0], nil)
	})
}

// Quantiles gives the quantile of the elements for each of qs.
func Quantiles[T number](call prim.Call, in *Range, qs []float64) *Query {
	return quantiles(call, in, qs, algorithms.Quantiles[T](slices.Clone(qs)))
}

func quantiles(call prim.Call, in *Range, qs []float64, selection prim.Algorithm) *Query {
	s, float := newStage(call, prim.Terminal, in.stage).blocking(), prim.TypeOf[float64]()
	for _, q := range qs {
		s.require(0 <= q && q <= 1, "a quantile is %v, want 0 to 1", q)
	}
	finish := func(results []distribute.Result, out unsafe.Pointer) error {
		found := prim.Column[float64](results[0].Data, results[0].Len)
		if found[0] == 0 {
			return call.Errorf("%w", prim.ErrEmpty)
		}
		*(*[]float64)(out) = found[1:]
		return nil
	}
	return s.ends(float.Slice(), finish, func(b *builder) *prim.Node {
		return b.Output(b.Apply(selection, []*prim.Node{b.elements(in)}, nil, float)[0], nil)
	})
}

// A Summary is laid out as that of package ranges.
type Summary[T number] struct {
	Count          int
	Min, Max       T
	Mean, Variance float64
}

// moments are those of some elements. They count from the least, so a mean that is huge beside the spread costs no accuracy.
type moments[T number] struct {
	count, total float64 // of the elements
	sum          float64 // of their distances from the least
	squares      float64 // of their distances from their mean
	least, most  T
}

// distance returns hi - lo. For integers it rounds only once.
func distance[T number](lo, hi T) float64 {
	if T(1)/2 == 0 {
		return float64(uint64(hi) - uint64(lo))
	}
	return float64(hi) - float64(lo)
}

// mergeMoments is the formula of Chan, Golub and LeVeque.
func mergeMoments[T number](a, b moments[T]) moments[T] {
	least, count := min(a.least, b.least), a.count+b.count
	sumA, sumB := a.sum+a.count*distance(least, a.least), b.sum+b.count*distance(least, b.least)
	gap := sumA*b.count - sumB*a.count
	return moments[T]{count, a.total + b.total, sumA + sumB, a.squares + b.squares + gap*(gap/(a.count*b.count*count)), least, max(a.most, b.most)}
}

func (m moments[T]) summary() Summary[T] {
	least, most := float64(m.least), float64(m.most)
	s := Summary[T]{int(m.count), m.least, m.most, m.total / m.count, m.squares / max(m.count-1, 1)}
	switch finite := !math.IsNaN(least-least) && !math.IsNaN(most-most); {
	case !finite && s.Count > 1:
		s.Variance = math.NaN()
	case finite && math.IsNaN(s.Variance): // it has overflowed
		s.Variance = math.Inf(1)
	}
	if near := least + m.sum/m.count; most-least < math.Abs(least)/2 || math.IsInf(s.Mean, 0) && !math.IsNaN(near-near) {
		s.Mean = near
	}
	return s
}

// Summarize gives a value of type summary, which is laid out as a Summary is.
func Summarize[T number](call prim.Call, in *Range, summary *prim.Type) *Query {
	alone := prim.Builtin(prim.Func1(func(x T) moments[T] { return moments[T]{count: 1, total: float64(x), least: x, most: x} }))
	merge := prim.Builtin(prim.Operator(mergeMoments[T]))
	finish := func(results []distribute.Result, out unsafe.Pointer) error {
		if results[0].Len > 0 {
			*(*Summary[T])(out) = (*moments[T])(results[0].Data).summary()
		}
		return nil
	}
	return newStage(call, prim.Terminal, in.stage).calling(merge).ends(summary, finish, func(b *builder) *prim.Node {
		return b.Reduce(merge, b.Map(alone, nil, b.elements(in)), nil)
	})
}
