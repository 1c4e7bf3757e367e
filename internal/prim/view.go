package prim

import (
	"iter"
	"reflect"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// These make a string of a view of bytes. AsString is for bytes that don't change while the string is in use.
var (
	AsString  = viewing(Func1(func(w []byte) string { return unsafe.String(unsafe.SliceData(w), len(w)) }))
	NewString = viewing(&Func{Out: TypeOf[string](), Map: newStrings})
)

func viewing(f *Func) *Func {
	var b ir.Builder
	view := []*ir.Value{b.Input(ir.I64, f, 0), b.Input(ir.I64, f, 1)}
	f.Builtin, f.Views, f.IR = true, true, &ir.Func{Params: view, Results: view, Fault: b.Bool(false)}
	return f
}

func newStrings(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
	strings := Column[string](out, hi)[lo:]
	copyViews(Column[SliceHeader](in[0], hi)[lo:], letter, func(i int, data unsafe.Pointer, n int) {
		strings[i] = unsafe.String((*byte)(data), n)
	})
}

var letter = TypeOf[byte]()

// Clone returns the func that copies a view, which is a slice of elem, out of the array that it lies in.
func Clone(view, elem *Type) *Func {
	return &Func{Out: view, Builtin: true, Clones: true, Map: func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		copies := Column[SliceHeader](out, hi)[lo:]
		copyViews(Column[SliceHeader](in[0], hi)[lo:], elem, func(i int, data unsafe.Pointer, n int) {
			copies[i] = SliceHeader{data, n, n}
		})
	}}
}

// Itself returns the func that gives a view as it is, for Go to store.
func Itself(view *Type) *Func {
	return &Func{Out: view, Builtin: true, Map: func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		view.copyLanes(out, in[0], lo, hi)
	}}
}

// copyViews tells put where the copy of each view is.
func copyViews(views []SliceHeader, elem *Type, put func(i int, data unsafe.Pointer, n int)) {
	i := 0
	for run, n := range Neighbours(views, elem.Size) {
		memory := elem.Make(n)
		elem.Copy(memory, run[0].Data, n)
		for _, v := range run {
			offset := uintptr(v.Data) - uintptr(run[0].Data)
			put(i, unsafe.Add(memory, offset), v.Len)
			i++
		}
	}
}

// sharedBytes is the size of a copy that short views share. An allocation for each would cost more
// than the rest of most pipelines, and a view that is kept keeps no more than this alive beside it.
const sharedBytes = 256

// Neighbours yields each run of views that can share a copy, and the elements that it spans.
// They overlap, as windows do, or lie within sharedBytes. An empty view is a run by itself.
func Neighbours(views []SliceHeader, size int) iter.Seq2[[]SliceHeader, int] {
	return func(yield func([]SliceHeader, int) bool) {
		for len(views) > 0 {
			run, bytes := 1, uintptr(views[0].Len*size)
			for ; run < len(views) && bytes > 0 && views[run].Len > 0; run++ {
				offset := uintptr(views[run].Data) - uintptr(views[0].Data)
				end := offset + uintptr(views[run].Len*size)
				if offset >= bytes && max(offset, end) > sharedBytes {
					break
				}
				bytes = max(bytes, end)
			}
			if !yield(views[:run], max(int(bytes)/max(size, 1), views[0].Len)) {
				return
			}
			views = views[run:]
		}
	}
}

// stringsIn returns where the strings lie in a t that is at an offset, if it is small.
func stringsIn(t reflect.Type, offset int) (offsets []int) {
	switch t.Kind() {
	case reflect.String:
		return []int{offset}
	case reflect.Struct:
		for f := range t.Fields() {
			offsets = append(offsets, stringsIn(f.Type, offset+int(f.Offset))...)
		}
	case reflect.Array:
		for i := range min(t.Len(), ir.MaxFields) {
			offsets = append(offsets, stringsIn(t.Elem(), offset+i*int(t.Elem().Size()))...)
		}
	}
	return offsets
}

// Own gives each string in n elements memory of its own, and returns how many bytes they have.
func (t *Type) Own(column unsafe.Pointer, n int) (bytes int) {
	each := func(yield func(*string) bool) {
		for i := 0; i < n && t.Strings != nil; i++ {
			for _, offset := range t.Strings {
				yield((*string)(unsafe.Add(t.At(column, i), offset)))
			}
		}
	}
	for s := range each {
		bytes += len(*s)
	}
	var block []byte
	left := bytes
	for s := range each {
		if len(*s) > cap(block)-len(block) {
			block = make([]byte, 0, max(len(*s), min(left, sharedBytes)))
		}
		if block, left = append(block, *s...), left-len(*s); *s != "" {
			*s = unsafe.String(&block[len(block)-len(*s)], len(*s))
		} else {
			*s = "" // which no longer points anywhere
		}
	}
	return bytes
}
