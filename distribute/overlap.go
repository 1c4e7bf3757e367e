package distribute

import (
	"slices"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// aim makes the user's dst the memory of a, if that is on the device and nothing
// can read it. Otherwise a needs memory of its own, and is copied there when the run ends.
func aim(r *run, a *prim.Array, on memory.Device) (err error) {
	stored, into := r.arrays[a], a.Into
	if r.Dry && on == nil {
		if r.standIns[into] == nil {
			if err := stored.Allocate(nil, stored.Cap); err != nil {
				return err
			}
			set(&r.standIns, into, stored.Host)
		}
		stored.Host, stored.direct = r.standIns[into], true
	}
	if r.Dry || (on == nil) != (into.Buffer == nil) {
		return nil
	}
	if stored.Host = into.Data; on != nil {
		if stored.Block, err = r.Claim.Borrow(into); err != nil {
			return err
		}
		if stored.Block.Memory() != on {
			return memory.ErrOtherDevice
		}
	}
	dst := extent{stored.Addr(on), stored.Cap * a.Elem.Size}
	if stored.direct = into.Private || !dst.isUsed(r, a, on); !stored.direct {
		stored.Free()
	}
	return nil
}

// An extent is some bytes, of Go's memory or a device's.
type extent struct {
	addr uintptr
	size int
}

func (e extent) overlaps(other extent) bool {
	return other.addr < e.addr+uintptr(e.size) && e.addr < other.addr+uintptr(other.size)
}

// isUsed reports whether the run may read e, or write it for another array than a.
func (e extent) isUsed(r *run, a *prim.Array, on memory.Device) bool {
	for _, source := range r.Sources {
		if s := r.arrays[source]; (on == nil || s.Block != nil) && e.overlaps(extent{s.Addr(on), s.Len * s.Elem.Size}) {
			return true
		}
	}
	for _, n := range r.Results {
		if other := n.Array; other != nil && other != a && other.Into != nil && e.overlapsPlace(r, other, on) {
			return true
		}
	}
	return on == nil && (readsAnything(r.Plan) || slices.ContainsFunc(r.Lifts, func(l *Lift) bool {
		return l.Reads != nil && !l.Func.Builtin && l.Reads(e.addr, e.size)
	}))
}

// overlapsPlace reports whether e overlaps the dst of a.
func (e extent) overlapsPlace(r *run, a *prim.Array, on memory.Device) bool {
	dst := extent{uintptr(a.Into.Data), a.Into.Len * a.Elem.Size}
	if (on == nil) != (a.Into.Buffer == nil) {
		return false
	}
	if on != nil {
		block, err := r.Claim.Borrow(a.Into)
		if err != nil {
			return false // which delivering it will report
		}
		defer block.Release()
		dst.addr = block.Addr()
	}
	return e.overlaps(dst)
}

// readsAnything reports whether p runs code whose reads can't be known: a
// stream, a func that isn't lifted, or one whose elements lead to other memory.
func readsAnything(p *Plan) bool {
	if slices.ContainsFunc(p.Sources, func(a *prim.Array) bool { return a.IsStream() && !a.Source.Apart }) ||
		slices.ContainsFunc(p.Lifts, (*Lift).Opaque) {
		return true
	}
	return slices.ContainsFunc(p.Stages, func(s *prim.Stage) bool { return len(s.Funcs) > 0 && !s.Funcs[0].Builtin }) &&
		slices.ContainsFunc(p.Stages, func(s *prim.Stage) bool { return len(s.Inputs) == 0 && p.Yields[s] != nil && p.Yields[s].Type.Mutable })
}

// protectResults has the run read a copy of each source that it will overwrite, if another result may hold views of it.
func protectResults(r *run) error {
	if len(r.Results) < 2 || r.Dry {
		return nil
	}
	views := slices.ContainsFunc(r.Results, func(n *prim.Node) bool { return n.Type.Mutable || n.Array != nil && n.Array.Elem.Mutable })
	for _, a := range r.Sources {
		s := r.arrays[a]
		source := extent{s.Addr(nil), s.Len * s.Elem.Size}
		if (a.Result || views) && s.Host != nil && slices.ContainsFunc(r.Results, func(n *prim.Node) bool {
			return n.Array != nil && n.Array.Into != nil && source.overlapsPlace(r, n.Array, nil)
		}) {
			if err := s.Resize(nil, s.Len, 0); err != nil {
				return blame(a, err)
			}
		}
	}
	return nil
}
