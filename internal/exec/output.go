package exec

import (
	"errors"
	"io"
	"math"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// An output is an array while a pass writes it.
type output struct {
	*storage
	array  *prim.Array
	memory Memory
	most   int  // elements that it can come to hold
	grows  bool // its memory may be too small for those
}

// A device's memory is pooled and isn't zeroed, so up to this many bytes it is
// cheaper to ask for the worst case than to grow.
const deviceGuess = 8 << 30

// create makes the storage in m for an array of at most n elements, or exactly n.
func (r *run) create(a *prim.Array, m Memory, n int, exact bool) (output, error) {
	if old := r.arrays[a]; old != nil { // the pass faulted, and is being run again
		r.free(old)
	}
	s := &storage{elem: a.Elem, cap: n}
	r.arrays[a] = s
	out := output{storage: s, array: a, memory: m, most: n}
	switch {
	case a.Into != nil && exact && n > a.Into.Len:
		return out, short(a)
	case a.Into != nil:
		s.cap = min(n, a.Into.Len)
		if err := r.target(s, a.Into, m); err != nil || s.direct {
			return out, blame(a, err)
		}
	case !exact:
		if m == nil || int64(n) > deviceGuess/int64(max(a.Elem.Size, 1)) || r.allocate(s, m, n) != nil {
			s.cap, out.grows = 0, true
			return out, blame(a, r.allocate(s, m, 0))
		}
		return out, nil
	}
	return out, blame(a, r.allocate(s, m, s.cap))
}

func short(a *prim.Array) error {
	return a.Stage.Errorf("%w: the result has more than %d elements", io.ErrShortBuffer, a.Into.Len)
}

func blame(a *prim.Array, err error) error {
	if err == nil {
		return nil
	}
	return a.Stage.Errorf("%w", err)
}

// target makes s the user's own memory, if that is in m and nothing reads it.
func (r *run) target(s *storage, into *prim.Place, m Memory) error {
	if r.Dry && m == nil {
		if r.standIns[into] == nil {
			if err := r.allocate(s, nil, s.cap); err != nil {
				return err
			}
			set(&r.standIns, into, s.host)
		}
		s.host, s.direct = r.standIns[into], true
	}
	if r.Dry || (m == nil) != (into.Buffer == nil) {
		return nil
	}
	if s.host = into.Data; m != nil {
		var err error
		if s.block, err = r.Claim.borrow(into); err != nil {
			return err
		}
		if s.block.Memory() != m {
			return errors.New("the buffer is on another device")
		}
	}
	if s.direct = !r.isRead(m, s.addr(m), s.cap*s.elem.Size); !s.direct {
		r.free(s)
	}
	return nil
}

// isRead reports whether a source or a captured table overlaps size bytes at addr in m.
func (r *run) isRead(m Memory, addr uintptr, size int) bool {
	overlaps := func(start uintptr, n int) bool { return start < addr+uintptr(size) && addr < start+uintptr(n) }
	for _, a := range r.Sources {
		if s := r.arrays[a]; (m == nil || s.block != nil) && overlaps(s.addr(m), s.len*s.elem.Size) {
			return true
		}
	}
	for _, values := range r.captured {
		for _, v := range values {
			if m == nil && overlaps(uintptr(unsafe.Pointer(unsafe.SliceData(v.Table))), len(v.Table)) {
				return true
			}
		}
	}
	return false
}

// reserve returns how many more lanes can run before out may be full, which is
// at least window. It has seen done lanes of all. The rate so far foretells the
// whole, but is trusted only so far beyond the elements that really exist.
func (r *run) reserve(out output, window, done, all int) (lanes int, err error) {
	const trust, margin = 8, 1.03
	if out.cap < out.most && out.cap-out.len < window {
		foretold := margin * float64(out.len) * min(float64(all)/float64(max(done, 1)), trust)
		err = r.resize(out.storage, out.memory, min(out.most, max(int(foretold), out.len+out.len/8)+window))
	}
	if out.cap == out.most {
		return math.MaxInt, blame(out.array, err)
	}
	return out.cap - out.len, blame(out.array, err)
}

// deliver puts a result where the user wants it, and returns it if that is Go memory.
func (r *run) deliver(a *prim.Array) (unsafe.Pointer, error) {
	s := r.arrays[a]
	if a.Into != nil && !r.Dry {
		if s.direct {
			return nil, nil
		}
		return nil, blame(a, r.copyOut(s, a.Into))
	}
	var err error
	if s.host == nil || a.Source != nil {
		err = r.bring(s, nil)
	} else if s.owned/4 > s.len*s.elem.Size/3 && !s.direct { // don't pin memory that holds nothing
		err = r.resize(s, nil, s.len)
	}
	return s.host, blame(a, err)
}

func (r *run) copyOut(s *storage, into *prim.Place) error {
	defer r.timeCopy(time.Now())
	if into.Buffer == nil && s.host != nil {
		s.elem.Copy(into.Data, s.host, s.len)
		return nil
	}
	if into.Buffer == nil {
		return s.block.Download(prim.Column[byte](into.Data, s.len*s.elem.Size))
	}
	block, err := r.Claim.borrow(into)
	if err != nil {
		return err
	}
	defer block.Release()
	if s.host != nil {
		return block.Upload(s.bytes(s.len))
	}
	return block.Copy(s.block, s.len*s.elem.Size)
}
