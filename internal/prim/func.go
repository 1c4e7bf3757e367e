package prim

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Func is a Go func, with the typed loops that call it where it isn't lifted.
// Each loop keeps the lane it is on in *at, so that a panic can be placed.
type Func struct {
	Value any // the func itself, which the planner tries to lift
	Wraps any // if set, the user's func, which Value calls
	Out   *Type

	// Map sets out[i] = f(in[0][i], in[1][i], ...) for lo <= i < hi.
	Map Mapper

	// Lend, if set, returns a Map for generated code to call on one tile after another. That allocates nothing:
	// its results may point into its arguments, and last only until it is next called with a lo of 0.
	Lend func() Mapper

	// Fold, which only an operator has, sets *acc = f(*acc, in[i]) for
	// lo <= i < hi, and out[i] to each result unless out is nil.
	Fold func(out, acc, in unsafe.Pointer, lo, hi int, at *int)

	Builtin  bool     // it is ours, so it has no effects and Strict doesn't ask about it
	Checks   bool     // it may panic with a Failure
	Groups   bool     // it takes a group
	Views    bool     // it returns the view that it takes as another type, or a copy that only Go loops need to make
	Clones   bool     // it returns a copy of the view that it takes, which counts against the memory limit
	Searches bool     // it finds the last of some rising ints, a View, that is at most an int
	Probes   bool     // it looks its second argument up in a table, many at a time, and keeps nothing of it
	Batches  bool     // it searches a View that is the same on all lanes. A CPU calls its Map, which gains by taking many
	Appends  bool     // it appends to a slice, which only Go can do, so Strict doesn't ask about it
	Selects  bool     // it is an operator that returns one of its operands, and is associative by construction
	Serial   bool     // it is an operator of ours that isn't associative
	IR       *ir.Func // written by hand, for a builtin that can't be lifted

	// Counterexample is set once a run has seen that an operator isn't associative.
	Counterexample atomic.Pointer[string]
}

// A Mapper is the loop of a Func.
type Mapper = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int)

// A Grouping says in what order a plan may apply an operator.
type Grouping uint8

// The groupings. With all but Free, an init is folded in before the first element, as in a plain loop.
const (
	// Free allows any grouping of adjacent elements.
	Free Grouping = iota

	// Verified is for a lifted operator that is associative on some values only. Generated code
	// checks each step of its result, and faults if one is wrong. Go loops fold from left to right.
	Verified

	// Sampled is for an operator that isn't lifted. Go loops check each step of a scan,
	// and regroup a shard's total while spot checks pass.
	Sampled

	// InOrder folds from left to right, which only Go loops can.
	InOrder
)

// Func1 returns f as a Func. It isn't inlined, nor are those like it, since
// that would compile its loop again for each caller.
//
//go:noinline
func Func1[A, R any](f func(A) R) *Func {
	return newFunc(f, TypeOf[R](), func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		a := in[0]
		for i := lo; i < hi; i++ {
			*at = i
			*Element[R](out, i) = f(*Element[A](a, i))
		}
	})
}

// Func2 returns f as a Func.
//
//go:noinline
func Func2[A, B, R any](f func(A, B) R) *Func {
	return newFunc(f, TypeOf[R](), func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		a, b := in[0], in[1]
		for i := lo; i < hi; i++ {
			*at = i
			*Element[R](out, i) = f(*Element[A](a, i), *Element[B](b, i))
		}
	})
}

// Func3 returns f as a Func.
//
//go:noinline
func Func3[A, B, C, R any](f func(A, B, C) R) *Func {
	return newFunc(f, TypeOf[R](), func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		a, b, c := in[0], in[1], in[2]
		for i := lo; i < hi; i++ {
			*at = i
			*Element[R](out, i) = f(*Element[A](a, i), *Element[B](b, i), *Element[C](c, i))
		}
	})
}

//go:noinline
func newFunc(f any, out *Type, loop Mapper) *Func {
	return &Func{Value: f, Out: out, Map: loop}
}

// Operator returns op as a Func that can fold.
//
//go:noinline
func Operator[T any](op func(T, T) T) *Func {
	f := Func2(op)
	f.Fold = func(out, acc, in unsafe.Pointer, lo, hi int, at *int) {
		sum := *(*T)(acc)
		for i := lo; i < hi; i++ {
			*at = i
			sum = op(sum, *Element[T](in, i))
			if out != nil {
				*Element[T](out, i) = sum
			}
		}
		*(*T)(acc) = sum
	}
	return f
}

// Adding returns add, which is +, as a builtin operator whose totals call nothing.
//
//go:noinline
func Adding[T cmp.Ordered](add func(T, T) T) *Func {
	f := Builtin(Operator(add))
	scan := f.Fold
	f.Fold = func(out, acc, in unsafe.Pointer, lo, hi int, at *int) {
		if out != nil {
			scan(out, acc, in, lo, hi, at)
			return
		}
		sum := *(*T)(acc)
		for i := lo; i < hi; i++ {
			sum += *Element[T](in, i)
		}
		*(*T)(acc) = sum
	}
	return f
}

// Left returns the operator on t that keeps its first operand.
func (t *Type) Left() *Func {
	return t.keeping(0, func(out, acc, _ unsafe.Pointer, lo, hi int, _ *int) {
		if out != nil && lo < hi {
			t.Fill(t.At(out, lo), acc, hi-lo)
		}
	})
}

// Right returns the operator on t that keeps its second operand.
func (t *Type) Right() *Func {
	return t.keeping(1, func(out, acc, in unsafe.Pointer, lo, hi int, _ *int) {
		if lo < hi {
			t.Copy(acc, t.At(in, hi-1), 1)
		}
		if out != nil {
			t.copyLanes(out, in, lo, hi)
		}
	})
}

func (t *Type) keeping(operand int, fold func(out, acc, in unsafe.Pointer, lo, hi int, at *int)) *Func {
	f := &Func{Out: t, Builtin: true, Selects: true, Fold: fold}
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		t.copyLanes(out, in[operand], lo, hi)
	}
	if n := len(t.Words); t.Small {
		f.IR = Handwritten(new(ir.Builder), t, t, t).IR
		f.IR.Results = slices.Clone(f.IR.Params[operand*n:][:n])
	}
	return f
}

func (t *Type) copyLanes(to, from unsafe.Pointer, lo, hi int) {
	if lo < hi {
		t.Copy(t.At(to, lo), t.At(from, lo), hi-lo)
	}
}

// Handwritten begins a builtin that never faults. Its IR has the Params for some arguments, and lacks its Results.
func Handwritten(b *ir.Builder, out *Type, args ...*Type) *Func {
	f := &ir.Func{Fault: b.Bool(false)}
	for _, t := range args {
		for _, field := range t.Words {
			f.Params = append(f.Params, b.Input(field.Type, f, uint64(len(f.Params))))
		}
	}
	return &Func{Out: out, Builtin: true, IR: f}
}

// Builtin marks f as ours, and returns it.
func Builtin(f *Func) *Func {
	f.Builtin = true
	return f
}

// Checking marks f as one that may panic with a Failure, and returns it.
func Checking(f *Func) *Func {
	f.Checks = true
	return f
}

// Selecting marks f as an operator that Selects, and returns it.
func Selecting(f *Func) *Func {
	f.Selects = true
	return f
}

// Greater is max. A prefix by it never falls, so a stream can drop what lies before the position that it gives.
var Greater = Builtin(Selecting(Operator(func(a, b int) int { return max(a, b) })))

// Length returns len, for slices of type t.
func Length(t *Type) *Func {
	f := Handwritten(new(ir.Builder), Int, t)
	f.IR.Results = f.IR.Params[1:2]
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		for i := lo; i < hi; i++ {
			*Element[int](out, i) = Element[SliceHeader](in[0], i).Len
		}
	}
	return f
}

// Evaluated returns a func of a t that is always true. To call it is to compute its argument.
func Evaluated(t *Type) *Func {
	var b ir.Builder
	f := Handwritten(&b, Bool, t)
	f.IR.Results = []*ir.Value{b.Bool(true)}
	f.Map = func(out unsafe.Pointer, _ []unsafe.Pointer, lo, hi int, _ *int) {
		for i := lo; i < hi; i++ {
			Column[bool](out, hi)[i] = true
		}
	}
	return f
}
