package prim

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Type is an element type, for code that is not generic. Each has one *Type.
type Type struct {
	Go   reflect.Type
	Size int

	// Flat says that generated code can handle the type, as its Fields.
	Flat   bool
	Fields []ir.Field

	Columns
}

// Columns moves elements of one type with typed Go code, so that the collector
// sees their pointers. A column is the address of its first element.
type Columns interface {
	Make(n int) unsafe.Pointer
	Copy(to, from unsafe.Pointer, n int)
	Clear(to unsafe.Pointer, n int)
	Fill(to, value unsafe.Pointer, n int)
	Gather(to, from unsafe.Pointer, at []int)
	Scatter(to, from unsafe.Pointer, at []int)
	Select(to, yes, no unsafe.Pointer, where []bool)

	// Left and Right return the operators that keep one operand.
	Left() *Func
	Right() *Func
}

// The types of positions and of flags.
var (
	Int  = TypeOf[int]()
	Bool = TypeOf[bool]()
)

var types sync.Map // reflect.Type to *Type

// TypeOf returns the Type of T.
func TypeOf[T any]() *Type { return typeOf(reflect.TypeFor[T](), columns[T]{}) }

func typeOf(rt reflect.Type, c Columns) *Type {
	t, ok := types.Load(rt)
	if !ok {
		fields, flat := ir.Fields(rt)
		t, _ = types.LoadOrStore(rt, &Type{rt, int(rt.Size()), flat, fields, c})
	}
	return t.(*Type)
}

// At returns the address of element i of a column, which must have one.
func (t *Type) At(column unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(column, i*t.Size) }

// Value returns a copy of the element at p.
func (t *Type) Value(p unsafe.Pointer) reflect.Value {
	v := reflect.New(t.Go)
	t.Copy(v.UnsafePointer(), p, 1)
	return v.Elem()
}

// Column returns the first n elements of a column of T.
func Column[T any](column unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(column), n) }

type columns[T any] struct{}

func (columns[T]) Make(n int) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(make([]T, n))) }

func (columns[T]) Copy(to, from unsafe.Pointer, n int) { copy(Column[T](to, n), Column[T](from, n)) }

func (columns[T]) Clear(to unsafe.Pointer, n int) { clear(Column[T](to, n)) }

func (columns[T]) Fill(to, value unsafe.Pointer, n int) {
	out := Column[T](to, n)
	for i := range out {
		out[i] = *(*T)(value)
	}
}

func (columns[T]) Gather(to, from unsafe.Pointer, at []int) {
	out := Column[T](to, len(at))
	for i, j := range at {
		out[i] = *(*T)(unsafe.Add(from, uintptr(j)*unsafe.Sizeof(out[i])))
	}
}

func (columns[T]) Scatter(to, from unsafe.Pointer, at []int) {
	in := Column[T](from, len(at))
	for i, j := range at {
		*(*T)(unsafe.Add(to, uintptr(j)*unsafe.Sizeof(in[i]))) = in[i]
	}
}

func (columns[T]) Select(to, yes, no unsafe.Pointer, where []bool) {
	n := len(where)
	out, a, b := Column[T](to, n), Column[T](yes, n), Column[T](no, n)
	for i, w := range where {
		from := &b[i]
		if w {
			from = &a[i]
		}
		out[i] = *from
	}
}

func (columns[T]) Left() *Func { return Builtin(Operator(func(a, _ T) T { return a })) }

func (columns[T]) Right() *Func { return Builtin(Operator(func(_, b T) T { return b })) }
