package gpu

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/launch"
	"github.com/rangefuse/rangefuse/internal/exec"
)

var errNoBuffer = errors.New("gpu: the buffer is closed, or didn't come from Upload or Alloc")

// A Buffer is an array of T in a device's memory, for ranges.FromBuffer and
// Range.IntoBuffer. T can't hold pointers, so no strings, slices or maps either.
type Buffer[T any] struct {
	n int

	mu    sync.Mutex
	block *launch.Block // nil once closed
}

// Upload returns a buffer that holds a copy of s.
func Upload[T any](d *Device, s []T) (*Buffer[T], error) {
	return newBuffer[T](d, len(s), func(b *launch.Block) error { return b.Upload(bytesOf(s)) })
}

// Alloc returns a buffer of n zeros. If the device can't hold them, the error
// wraps ranges.ErrTooLarge.
func Alloc[T any](d *Device, n int) (*Buffer[T], error) {
	return newBuffer[T](d, n, (*launch.Block).Zero)
}

func newBuffer[T any](d *Device, n int, fill func(*launch.Block) error) (*Buffer[T], error) {
	size, err := sizeOf(reflect.TypeFor[T](), n)
	if err != nil {
		return nil, err
	}
	if err := d.usable(); err != nil {
		return nil, err
	}
	block, err := d.backend.NewBlock(size)
	if err != nil {
		return nil, err
	}
	if err := fill(block); err != nil {
		block.Release()
		return nil, err
	}
	b := &Buffer[T]{n: n, block: block}
	// A release may wait for the device, which a cleanup must not.
	runtime.AddCleanup(b, func(block *launch.Block) { go block.Release() }, block)
	return b, nil
}

// Len returns the number of elements, even after Close. A nil buffer has none.
func (b *Buffer[T]) Len() int {
	if b == nil {
		return 0
	}
	return b.n
}

// Download returns a copy of the buffer's elements.
func (b *Buffer[T]) Download() ([]T, error) {
	block, err := b.Borrow(exec.Seal[T]{})
	if err != nil {
		return nil, err
	}
	defer block.Release()
	s := make([]T, b.n)
	if err := block.Download(bytesOf(s)); err != nil {
		return nil, err
	}
	return s, nil
}

// Close gives the memory back, once the runs that are using it have ended.
// Any later use is an error, a second Close included.
func (b *Buffer[T]) Close() error {
	if b == nil {
		return errNoBuffer
	}
	b.mu.Lock()
	block := b.block
	b.block = nil
	b.mu.Unlock()
	if block == nil {
		return errNoBuffer
	}
	block.Release()
	return nil
}

// Borrow makes b a ranges.Buffer. Only this module can call it.
func (b *Buffer[T]) Borrow(exec.Seal[T]) (exec.Block, error) {
	if b == nil {
		return nil, errNoBuffer
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.block == nil {
		return nil, errNoBuffer
	}
	block, err := b.block.Share()
	if err != nil {
		return nil, err
	}
	return block, nil
}

// sizeOf returns the bytes in a buffer of n elements of type t.
func sizeOf(t reflect.Type, n int) (int, error) {
	size := int(t.Size())
	switch {
	case holdsPointers(t):
		return 0, fmt.Errorf("gpu: a buffer can't hold %v, which has pointers", t)
	case n < 0:
		return 0, fmt.Errorf("gpu: a buffer's length is %d, want at least 0", n)
	case size > 0 && n > math.MaxInt/size:
		return 0, fmt.Errorf("gpu: %d elements of %v: %w", n, t, exec.ErrTooLarge)
	}
	return n * size, nil
}

func holdsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && holdsPointers(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if holdsPointers(f.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128 // the kinds up to it are numbers and bool
}

func bytesOf[T any](s []T) []byte {
	first := unsafe.SliceData(s)
	return unsafe.Slice((*byte)(unsafe.Pointer(first)), len(s)*int(unsafe.Sizeof(*first)))
}
