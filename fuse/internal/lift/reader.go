package lift

import (
	"runtime/debug"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A reader fetches from a closure the cells that a lift needs.
type reader struct {
	steps    []*cell // the first is the closure itself
	captures []*ir.Value
}

// cellsOf returns the cells that the Input v is found through, or nil if v isn't captured.
func cellsOf(v *ir.Value) []*cell {
	switch ref := v.Ref.(type) {
	case *cell:
		return []*cell{ref}
	case homeCount:
		return []*cell{ref.m}
	case hashSeed:
		return []*cell{ref.m}
	case source:
		return ref.cells()
	}
	return nil
}

// newReader returns the reader of captures and of the cells that are pinned.
func newReader(cells []*cell, captures []*ir.Value) reader {
	needed := map[*cell]bool{cells[0]: true}
	for _, v := range captures {
		for _, c := range cellsOf(v) {
			needed[c] = true
		}
	}
	for _, c := range slices.Backward(cells) {
		if needed[c] || c.pin != unpinned {
			needed[c], needed[c.parent] = true, true
		}
	}
	r := reader{captures: captures}
	for _, c := range cells {
		if needed[c] {
			c.step, r.steps = len(r.steps), append(r.steps, c)
		}
	}
	return r
}

// fetch returns the value of each step, or nil if the lift doesn't fit closure. It may fault.
func (r *reader) fetch(closure uintptr, cells []uint64) []uint64 {
	cells = append(cells, uint64(closure))
	for _, c := range r.steps[1:] {
		bits := peek(c.address(cells), c.typ.Size())
		if bits < c.pin.Lo || bits > c.pin.Hi {
			return nil
		}
		cells = append(cells, bits)
	}
	return cells
}

// address returns where c lies, given the values of the steps before it.
func (c *cell) address(cells []uint64) uint64 {
	if c.parent == nil {
		return c.offset
	}
	return cells[c.parent.step] + c.offset
}

func snapshotOf(cells []uint64) *snapshot {
	return newSnapshot(func(c *cell) uint64 { return cells[c.step] }, maxPacked)
}

// packers lists the maps and the slices of slices that the lift reads.
func (r *reader) packers() (all []packer) {
	for _, v := range r.captures {
		if p, ok := v.Ref.(part); ok && !slices.Contains(all, p.packer) {
			all = append(all, p.packer)
		}
	}
	return all
}

// read reports whether the lift fits closure, and fills values unless that is nil.
func (r *reader) read(closure uintptr, values []ir.Captured) (fits bool) {
	if len(r.steps) == 1 && len(r.captures) == 0 {
		return true
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { fits = recover() == nil && fits }()

	cells := r.fetch(closure, make([]uint64, 0, 32))
	if cells == nil {
		return false
	}
	var taken *snapshot
	shot := func() *snapshot { // most funcs need none
		if taken == nil {
			taken = snapshotOf(slices.Clone(cells))
		}
		return taken
	}
	for i, v := range r.captures {
		var value ir.Captured
		switch ref := v.Ref.(type) {
		case *cell:
			value.Bits = cells[ref.step]
		case table:
			value = inPlace(ref.extent(func(c *cell) uint64 { return cells[c.step] }))
		case part:
			value = shot().lazily(ref)
		case homeCount:
			value.Bits = dictionary(ref).homes(shot())
		case hashSeed:
			value.Bits = seed
		}
		if values != nil {
			values[i] = value
		}
	}
	return true
}

func inPlace(e extent) ir.Captured {
	if e.size == 0 {
		return ir.Captured{Table: []byte{}}
	}
	peek(e.address+e.size-1, 1) // better to fault here than in generated code
	return ir.Captured{Bits: e.address, Table: bytesAt(e.address, e.size)}
}
