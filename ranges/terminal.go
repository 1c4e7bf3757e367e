package ranges

import (
	"context"
	"errors"
	"io"
	"iter"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Collect gives the elements of r in a new slice.
func (r Range[T]) Collect() Query[[]T] {
	return Query[[]T]{core: newQuery(adaptors.Collect(prim.Called("Collect"), stageOf(r)))}
}

// Into writes the elements of r to the start of dst, and gives their number.
// The rest of dst is untouched. If dst is too short the error is
// io.ErrShortBuffer, and after any error its contents are unspecified.
// dst may overlap anything that the query reads, which sees the old elements. That
// costs a temporary copy, as does a stream or a func that isn't lifted, which could read anything.
func (r Range[T]) Into(dst []T) Query[int] {
	return Query[int]{core: newQuery(adaptors.Into(prim.Called("Into"), stageOf(r), prim.PlaceOf(dst)))}
}

// IntoBuffer is [Range.Into] for a device's memory.
func (r Range[T]) IntoBuffer(dst Buffer[T]) Query[int] {
	return Query[int]{core: newQuery(adaptors.Into(prim.Called("IntoBuffer"), stageOf(r), placeOfBuffer(dst)))}
}

// WriteTo writes r to w, in order and in bounded memory, and gives the number of bytes. It writes one block, from another
// goroutine, while it makes the next. An error from w ends the run and comes back wrapped. If r fails, w has had all that came before.
func WriteTo(r Range[byte], w io.Writer) Query[int] {
	return Query[int]{core: newQuery(adaptors.WriteTo(prim.Called("WriteTo"), stageOf(r), w))}
}

// ForEach calls f once for each element, from many goroutines and in any order, and gives their number.
// The earliest element's error ends the run, as in [TryTransform]. f may have had some later ones by then.
//
//go:noinline
func (r Range[T]) ForEach(f func(T) error) Query[int] {
	call := prim.Checking(prim.Func1(func(x T) bool {
		if err := f(x); err != nil {
			panic(prim.Failed{Err: err})
		}
		return true
	}))
	call.Wraps = f
	return Query[int]{core: newQuery(adaptors.ForEach(prim.Called("ForEach"), stageOf(r), call))}
}

// Count gives the number of elements in r. It computes only what decides that.
func (r Range[T]) Count() Query[int] {
	return Query[int]{core: newQuery(adaptors.Count(prim.Called("Count"), stageOf(r)))}
}

// IndexFunc gives the position of the first element for which match is true,
// or -1. A run ends soon after it has found one.
func (r Range[T]) IndexFunc(match func(T) bool) Query[int] {
	return Query[int]{core: newQuery(adaptors.Index(prim.Called("IndexFunc"), stageOf(r), prim.Func1(match)))}
}

// Any gives whether match is true for some element, so false if there is none.
// A run ends soon after it has found one.
func (r Range[T]) Any(match func(T) bool) Query[bool] {
	return Query[bool]{core: newQuery(adaptors.Quantify(prim.Called("Any"), stageOf(r), prim.Func1(match), false))}
}

// All gives whether match is true for every element, so true if there is none.
// A run ends soon after it has found one for which it isn't.
func (r Range[T]) All(match func(T) bool) Query[bool] {
	return Query[bool]{core: newQuery(adaptors.Quantify(prim.Called("All"), stageOf(r), prim.Func1(match), true))}
}

// Both gives the results of a and b from one run. Stages that they share run
// once, and two reductions of one source take one pass.
func Both[A, B any](a Query[A], b Query[B]) Query[Pair[A, B]] {
	if a.core == nil || b.core == nil {
		return Query[Pair[A, B]]{}
	}
	return Query[Pair[A, B]]{core: newQuery(adaptors.Both(prim.Called("Both"), a.core.stage, b.core.stage, prim.TypeOf[Pair[A, B]]()))}
}

// Reduce gives the fold by op of init and the elements of r, which is init if
// there are none. It runs in parallel if op is associative, and otherwise from left to
// right. op need not be commutative, and init need not be its identity.
func (r Range[T]) Reduce(init T, op func(T, T) T) Query[T] {
	return Query[T]{core: reduce(prim.Called("Reduce"), stageOf(r), unsafe.Pointer(&init), prim.Operator(op))}
}

// Reduce1 is [Range.Reduce] without an init. No elements is [ErrEmpty].
func (r Range[T]) Reduce1(op func(T, T) T) Query[T] {
	return Query[T]{core: reduce(prim.Called("Reduce1"), stageOf(r), nil, prim.Operator(op))}
}

//go:noinline
func reduce(call prim.Call, in *adaptors.Range, init unsafe.Pointer, op *prim.Func) *query {
	return newQuery(adaptors.Reduce(call, in, init, op))
}

// Sum gives the sum of the elements, or 0 if there are none. Integers wrap as + does.
func Sum[T Number](r Range[T]) Query[T] {
	return Query[T]{core: reduce(prim.Called("Sum"), stageOf(r), unsafe.Pointer(new(T)), prim.Adding(Add[T]))}
}

// Mean gives the arithmetic mean. It adds integers exactly and floats as
// float64, and never overflows. No elements is [ErrEmpty].
func Mean[T Number](r Range[T]) Query[float64] {
	return Query[float64]{core: newQuery(adaptors.Mean[T](prim.Called("Mean"), stageOf(r)))}
}

// Min gives the least element as slices.Min does, so a NaN wins. No elements is [ErrEmpty].
func Min[T Ordered](r Range[T]) Query[T] {
	return Query[T]{core: reduce(prim.Called("Min"), stageOf(r), nil, prim.Builtin(prim.Selecting(prim.Operator(Smaller[T]))))}
}

// Max gives the greatest element as slices.Max does, so a NaN wins. No elements is [ErrEmpty].
func Max[T Ordered](r Range[T]) Query[T] {
	return Query[T]{core: reduce(prim.Called("Max"), stageOf(r), nil, prim.Builtin(prim.Selecting(prim.Operator(Larger[T]))))}
}

// MinFunc gives the first of the least elements by cmp, as slices.MinFunc does.
// No elements is [ErrEmpty].
func (r Range[T]) MinFunc(cmp func(a, b T) int) Query[T] {
	return Query[T]{core: reduce(prim.Called("MinFunc"), stageOf(r), nil, choosing(cmp, func(a, b T) T {
		if cmp(b, a) < 0 {
			return b
		}
		return a
	}))}
}

// MaxFunc gives the first of the greatest elements by cmp, as slices.MaxFunc does.
// No elements is [ErrEmpty].
func (r Range[T]) MaxFunc(cmp func(a, b T) int) Query[T] {
	return Query[T]{core: reduce(prim.Called("MaxFunc"), stageOf(r), nil, choosing(cmp, func(a, b T) T {
		if cmp(b, a) > 0 {
			return b
		}
		return a
	}))}
}

// choosing returns op, which calls cmp, as an operator that is nil if cmp is.
//
//go:noinline
func choosing[T any](cmp func(a, b T) int, op func(a, b T) T) *prim.Func {
	if cmp == nil {
		op = nil
	}
	return prim.Selecting(prim.Operator(op))
}

// Values runs r each time it is ranged over, and yields its elements in order,
// a block at a time, so r may be far larger than memory. A break ends the run.
// If the run fails, the error comes last, with a zero element, after all the
// elements before the one that failed.
//
//go:noinline
func (r Range[T]) Values(ctx context.Context, opts ...Option) iter.Seq2[T, error] {
	return values[T](ctx, opts, adaptors.Values(prim.Called("Values"), stageOf(r)))
}

//go:noinline
func values[T any](ctx context.Context, opts []Option, terminal *adaptors.Query) iter.Seq2[T, error] {
	q := newQuery(terminal)
	return func(yield func(T, error) bool) {
		err := q.yield(ctx, opts, func(data unsafe.Pointer, n int) error {
			mayEnd := ctx.Done() != nil
			for i := range n {
				if mayEnd && ctx.Err() != nil {
					return ctx.Err()
				}
				if !yield(*prim.Element[T](data, i), nil) {
					return errBreak
				}
			}
			return nil
		})
		if err != nil {
			var zero T
			yield(zero, err)
		}
	}
}

var errBreak = errors.New("ranges: the loop over Values has ended")
