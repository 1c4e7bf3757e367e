package exec

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
	"unsafe"

	"github.com/pbnjay/memory"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// hostLimit is the most Go memory that one run takes for its arrays.
var hostLimit = sync.OnceValue(func() int {
	if total := memory.TotalMemory(); total > 0 {
		return int(min(total/4*3, math.MaxInt))
	}
	return math.MaxInt32
})

// A storage is an array's memory in one run: on the host, on a device or both.
type storage struct {
	elem     *prim.Type
	host     unsafe.Pointer
	block    Block
	len, cap int
	failed   error // what ended it early

	owned  int  // bytes at host that count against hostLimit
	direct bool // it is the user's output
}

func (s *storage) bytes(n int) []byte { return prim.Column[byte](s.host, n*s.elem.Size) }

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
		s.block, err = borrow(from)
	case from.Read != nil:
		if read, ok := r.streams[from]; ok {
			*s = read
			return nil
		}
		// Growing a buffer takes its old and new memory at once.
		s.host, s.len, s.failed = from.Read(r.ctx, hostLimit()/3/max(a.Elem.Size, 1))
		set(&r.streams, from, *s)
		return r.ctx.Err()
	}
	if err != nil {
		return a.Stage.Errorf("%w", err)
	}
	return nil
}

func borrow(p *prim.Place) (Block, error) {
	block, err := p.Buffer()
	if err != nil {
		return nil, err
	}
	return block.(Block), nil
}

// allocate gives s room for n elements in m. It leaves what s has elsewhere.
func (r *run) allocate(s *storage, m Memory, n int) (err error) {
	if s.elem.Size > 0 && n > math.MaxInt/s.elem.Size || m == nil && n*s.elem.Size > hostLimit()-r.held {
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
