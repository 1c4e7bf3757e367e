package prim

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"sync"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Type is an element type, for code that is not generic. Each has one *Type.
type Type struct {
	Go   reflect.Type
	Size int

	// Flat says that generated code can make and store the type, as its Fields. On the CPU it can
	// read any that is Readable, and make any that is Small, as its Words. Those are Fields if it is Flat.
	Flat, Readable, Small bool
	Fields, Words         []ir.Field

	Strings []int // where each lies in an element

	Mutable bool // it leads to memory that a func could change, as a slice does and a string doesn't
	Floats  bool // it holds a float

	Columns
}

// Columns moves elements of one type with typed Go code, so that the collector
// sees their pointers. A column is the address of its first element.
// These are funcs, since Go compiles each method of a generic type four times.
type Columns struct {
	Make    func(n int) unsafe.Pointer
	Copy    func(to, from unsafe.Pointer, n int)
	Clear   func(to unsafe.Pointer, n int)
	Gather  func(to, from unsafe.Pointer, at []int)
	Scatter func(to, from unsafe.Pointer, at []int)
	Select  func(to, yes, no unsafe.Pointer, where []bool)
}

// The types of positions and of flags.
var (
	Int  = TypeOf[int]()
	Bool = TypeOf[bool]()
)

var types sync.Map // reflect.Type to *Type

// TypeOf returns the Type of T.
//
//go:noinline
func TypeOf[T any]() *Type {
	rt := reflect.TypeOf((*T)(nil)).Elem()
	if t := known(rt); t != nil {
		return t
	}
	return register(rt, Columns{
		Make:  func(n int) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(make([]T, n))) },
		Copy:  func(to, from unsafe.Pointer, n int) { copy(Column[T](to, n), Column[T](from, n)) },
		Clear: func(to unsafe.Pointer, n int) { clear(Column[T](to, n)) },
		Gather: func(to, from unsafe.Pointer, at []int) {
			for i, j := range at {
				*Element[T](to, i) = *Element[T](from, j)
			}
		},
		Scatter: func(to, from unsafe.Pointer, at []int) {
			for i, j := range at {
				*Element[T](to, j) = *Element[T](from, i)
			}
		},
		Select: func(to, yes, no unsafe.Pointer, where []bool) {
			for i, w := range where {
				from := no
				if w {
					from = yes
				}
				*Element[T](to, i) = *Element[T](from, i)
			}
		},
	})
}

// Slice returns the Type of a slice of t. All slices move alike.
func (t *Type) Slice() *Type {
	rt := reflect.SliceOf(t.Go)
	if t := known(rt); t != nil {
		return t
	}
	return register(rt, TypeOf[SliceHeader]().Columns)
}

//go:noinline
func known(rt reflect.Type) *Type {
	found, _ := types.Load(rt)
	t, _ := found.(*Type)
	return t
}

func register(rt reflect.Type, c Columns) *Type {
	fields, flat := ir.Fields(rt)
	words, readable := ir.Words(rt)
	floats := Holds(rt, reflect.Float32, reflect.Float64, reflect.Complex64, reflect.Complex128)
	t, _ := types.LoadOrStore(rt, &Type{rt, int(rt.Size()), flat, readable, readable && len(words) <= ir.MaxFields, fields, words, stringsIn(rt, 0), IsMutable(rt), floats, c})
	return t.(*Type)
}

// IsMutable reports whether a t leads to memory that a func could change.
func IsMutable(t reflect.Type) bool {
	return Holds(t, reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface)
}

// Holds reports whether t, or a field or an element that lies in it, is of one of kinds.
// It doesn't look inside a time.Time, which behaves as a plain value.
func Holds(t reflect.Type, kinds ...reflect.Kind) bool {
	switch {
	case t.Kind() == reflect.Array:
		return Holds(t.Elem(), kinds...)
	case t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]():
		for i := range t.NumField() {
			if Holds(t.Field(i).Type, kinds...) {
				return true
			}
		}
	}
	return slices.Contains(kinds, t.Kind())
}

// IsPlain reports whether values of a comparable t are equal when their bits are, or the bytes of their strings.
func (t *Type) IsPlain() bool { return t.Small && t.Size > 0 && !t.Floats && !t.Mutable }

// At returns the address of element i of a column, which must have one.
func (t *Type) At(column unsafe.Pointer, i int) unsafe.Pointer { return unsafe.Add(column, i*t.Size) }

// Value returns a copy of the element at p.
func (t *Type) Value(p unsafe.Pointer) reflect.Value {
	v := reflect.New(t.Go)
	t.Copy(v.UnsafePointer(), p, 1)
	return v.Elem()
}

// Bytes returns the memory of the element at p.
func (t *Type) Bytes(p unsafe.Pointer) []byte { return Column[byte](p, t.Size) }

// HasNaN reports whether any of the Words of n elements is a NaN.
func (t *Type) HasNaN(column unsafe.Pointer, n int) bool {
	for _, field := range t.Words {
		for i := 0; i < n && field.Type.IsFloat(); i++ {
			p := unsafe.Add(t.At(column, i), field.Offset)
			if field.Type == ir.F32 && math.IsNaN(float64(*(*float32)(p))) || field.Type == ir.F64 && math.IsNaN(*(*float64)(p)) {
				return true
			}
		}
	}
	return false
}

// Bits returns a field of the element at p, zero-extended. Generated code runs only on little-endian machines.
func Bits(p unsafe.Pointer, f ir.Field) uint64 {
	var word [8]byte
	copy(word[:], Column[byte](unsafe.Add(p, f.Offset), f.Type.Size()))
	return binary.LittleEndian.Uint64(word[:])
}

// FromBits returns a new element whose first Words have those bits. What any pointers lead to must be alive.
func (t *Type) FromBits(words []uint64) unsafe.Pointer {
	bits := unsafe.Pointer(unsafe.SliceData(make([]uint64, t.Size/8+1)))
	for i, word := range words {
		f := t.Words[i]
		copy(t.Bytes(bits)[f.Offset:][:f.Type.Size()], binary.LittleEndian.AppendUint64(make([]byte, 0, 8), word))
	}
	if t.Flat {
		return bits
	}
	p := t.Make(1)
	t.Copy(p, bits, 1)
	return p
}

// Column returns the first n elements of a column of T.
func Column[T any](column unsafe.Pointer, n int) []T { return unsafe.Slice((*T)(column), n) }

// Element returns element i of a column of T, which must have one.
func Element[T any](column unsafe.Pointer, i int) *T {
	return (*T)(unsafe.Add(column, uintptr(i)*unsafe.Sizeof(*(*T)(nil))))
}

// Fill sets the first n elements of a column to the one at value.
func (t *Type) Fill(to, value unsafe.Pointer, n int) {
	t.Copy(to, value, min(n, 1))
	for done := 1; done < n; done *= 2 {
		t.Copy(t.At(to, done), to, min(done, n-done))
	}
}

// Extend makes a slice of t longer by n elements, which may hold anything, and returns where they are.
func (t *Type) Extend(s *SliceHeader, n int) unsafe.Pointer {
	if s.Len+n >= s.Cap { // one is spare, so that no pointer passes the end
		room := max(s.Len+n+1, 2*s.Cap)
		data := t.Make(room)
		t.Copy(data, s.Data, s.Len)
		s.Data, s.Cap = data, room
	}
	s.Len += n
	return t.At(s.Data, s.Len-n)
}

// A SliceHeader is laid out as any slice is.
type SliceHeader struct {
	Data     unsafe.Pointer
	Len, Cap int
}

// A Seal is the argument of the methods by which this module's packages reach
// into each other's exported types. Code outside it can't name one, so can't call or declare them.
type Seal[T any] struct{}
