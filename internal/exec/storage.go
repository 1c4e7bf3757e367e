package exec

import (
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A storage is an array's memory in one run: on the host, on a device or both.
type storage struct {
	elem     *prim.Type
	host     unsafe.Pointer
	block    Block
	len, cap int
	failed   error // what ended it early

	// In a streaming run, memory holds only the len elements after those dropped.
	dropped int
	waiting error // if more may come, what for

	owned  int  // bytes at host that count against the limit
	direct bool // it is the user's output
}

func (s *storage) bytes(n int) []byte { return prim.Column[byte](s.host, n*s.elem.Size) }

func (s *storage) length() int { return s.dropped + s.len }

func (s *storage) ints() []int { return prim.Column[int](s.host, s.len) }

// at returns the address of element i on the host, which is never past its memory.
func (s *storage) at(i int) unsafe.Pointer {
	if i >= max(s.len, s.cap) {
		return s.host
	}
	return s.elem.At(s.host, i)
}

// addr returns where code that runs in m finds s.
func (s *storage) addr(m Memory) uintptr {
	if m == nil {
		return uintptr(s.host)
	}
	return s.block.Addr()
}

// Array implements Inputs.
func (r *run) Array(a *prim.Array) (unsafe.Pointer, int, error) {
	s := r.arrays[a]
	return s.host, s.len, s.failed
}

// open finds a source's elements.
func (r *run) open(a *prim.Array) (err error) {
	from := a.Source
	s := &storage{elem: a.Elem, host: from.Data, len: from.Len}
	r.arrays[a] = s
	switch {
	case from.Buffer != nil:
		s.block, err = r.Claim.borrow(from)
	case from.Stream != nil && !r.Streams:
		return r.buffer(a)
	}
	if err != nil {
		return a.Stage.Errorf("%w", err)
	}
	return nil
}

// allocate gives s room for n elements in m. It leaves what s has elsewhere.
func (r *run) allocate(s *storage, m Memory, n int) (err error) {
	if s.elem.Size > 0 && n > math.MaxInt/s.elem.Size || m == nil && !r.fits(n*s.elem.Size) {
		return fmt.Errorf("%d elements of %v are %w", n, s.elem.Go, ErrTooLarge)
	}
	if m != nil {
		s.block, err = m.Alloc(n * s.elem.Size)
		return err
	}
	s.host, s.owned = s.elem.Make(n), n*s.elem.Size
	r.held += s.owned
	return nil
}

func (r *run) free(s *storage) {
	if s.block != nil {
		s.block.Release()
	}
	r.held -= s.owned
	s.host, s.block, s.owned = nil, nil, 0
}

// bring makes s readable in m, by copying it there if need be.
func (r *run) bring(s *storage, m Memory) error {
	switch {
	case m == nil && (s.host != nil || s.block == nil):
		return nil
	case m != nil && s.block != nil && s.block.Memory() != m:
		return errors.New("the buffer is on another device")
	case m != nil && s.block != nil:
		return nil
	}
	defer r.timeCopy(time.Now())
	if err := r.allocate(s, m, s.len); err != nil {
		return err
	}
	if m == nil {
		return s.block.Download(s.bytes(s.len))
	}
	return s.block.Upload(s.bytes(s.len))
}

func (r *run) timeCopy(start time.Time) { r.spent.Copying += time.Since(start) }

// resize moves the elements of s, which lie only in m, to room for n.
func (r *run) resize(s *storage, m Memory, n int) error {
	moved := storage{elem: s.elem, len: s.len, cap: n}
	if err := r.allocate(&moved, m, n); err != nil {
		return err
	}
	old := *s
	defer r.free(&old)
	if *s = moved; s.len == 0 {
		return nil
	}
	if m != nil {
		return s.block.Copy(old.block, s.len*s.elem.Size)
	}
	s.elem.Copy(s.host, old.host, s.len)
	return nil
}
