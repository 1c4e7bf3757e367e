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
	case homeShift:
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

// read reports whether the lift fits closure, and fills values unless that is nil.
func (r *reader) read(closure uintptr, values []ir.Captured) (fits bool) {
	if len(r.steps) == 1 && len(r.captures) == 0 {
		return true
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { fits = recover() == nil && fits }()

	cells := append(make([]uint64, 0, 32), uint64(closure))
	for _, c := range r.steps[1:] {
		address := c.offset
		if c.parent != nil {
			address += cells[c.parent.step]
		}
		bits := peek(address, c.typ.Size())
		if bits < c.pin.Lo || bits > c.pin.Hi {
			return false
		}
		cells = append(cells, bits)
	}

	var taken *snapshot
	shot := func() *snapshot { // most funcs need none
		if taken == nil {
			kept := slices.Clone(cells)
			taken = &snapshot{cell: func(c *cell) uint64 { return kept[c.step] }}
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
		case homeShift:
			value.Bits = dictionary(ref).shift(shot())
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
