package lift

import (
	"math"
	"runtime/debug"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A cell is a scalar outside the func, found by following pointers from the
// closure or from a package-level variable. It is the Ref of its Input.
type cell struct {
	parent *cell // points to it; nil where offset is an address
	offset uint64
	typ    ir.Type
	value  *ir.Value

	now uint64  // what it holds during the lift
	pin ir.Span // what it must hold for the lift to fit
}

// A table is memory outside the func that is read at a computed index. It is
// the Ref of the Input that is its address.
type table struct {
	pointer *cell // nil where the table is at address
	address uint64
	size    uint64 // in bytes, unless length says less
	length  *cell  // nil, or the count of its elements
	stride  uint64
}

var unpinned = ir.Span{Hi: math.MaxUint64}

// firstPage is the size of the addresses that are reached through nil.
const firstPage = 4096

func (l *lifter) addCell(c *cell) *cell {
	c.value, c.pin = l.Input(c.typ, c, 0), unpinned
	l.cells = append(l.cells, c)
	return c
}

func (l *lifter) findCell(parent *cell, offset uint64, t ir.Type) *cell {
	for _, c := range l.cells[1:] {
		if c.parent == parent && c.offset == offset && c.typ == t {
			return c
		}
	}
	return nil
}

// cellAt returns the t at an offset from where parent points.
func (l *lifter) cellAt(parent *cell, offset uint64, t ir.Type) *cell {
	if c := l.findCell(parent, offset, t); c != nil {
		return c
	}
	if hasAnyPrefix(framesAt(l.pc)[0].Function, "sync/atomic.", "internal/runtime/atomic.") {
		panic(atomicOperation)
	}
	address := offset
	if parent != nil {
		address += parent.now
	}
	now, ok := tryPeek(address, t.Size())
	if !ok {
		panic(strayPointer)
	}
	return l.addCell(&cell{parent: parent, offset: offset, typ: t, now: now})
}

// narrow makes the lift fit only while c is within span.
func (c *cell) narrow(span ir.Span) {
	c.pin = ir.Span{Lo: max(c.pin.Lo, span.Lo), Hi: min(c.pin.Hi, span.Hi)}
}

// fix makes the lift fit only while c holds what it does now, and returns that.
func (c *cell) fix() uint64 {
	c.narrow(ir.Span{Lo: c.now, Hi: c.now})
	return c.now
}

// isPointer reports whether c may be a pointer other than nil. Machine code has no types to ask.
func (c *cell) isPointer() bool {
	if c.typ != ir.I64 || c.now < firstPage {
		return false
	}
	_, ok := tryPeek(c.now, 1)
	return ok
}

// mayFollow reports whether, with the captured values as they are, path can get
// as far as following p. Cells are read before a run, whatever its lanes do, so
// the tests that make p safe to follow become pins: those of the length and
// capacity after it, and of the type before it, if it is in an interface.
func (l *lifter) mayFollow(p *cell, path cond) bool {
	for _, offset := range []uint64{p.offset - 8, p.offset + 8, p.offset + 16} {
		c := l.findCell(p.parent, offset, ir.I64)
		if c == nil || p == l.cells[0] {
			continue
		}
		allowed := l.conds.allowed(path, c.value)
		for _, span := range slices.Concat(allowed, allowed.Complement(ir.I64)) {
			if span.Lo <= c.now && c.now <= span.Hi {
				c.narrow(span)
			}
		}
		if !allowed.Has(c.now) {
			return false
		}
	}
	return true
}

// A reader fetches from a closure the cells that a lift needs.
type reader struct {
	steps    []step // the first is the closure itself
	captures []capture
}

// A step reads one cell. Here and in a capture, a cell is its index in steps, or absent.
type step struct {
	parent int
	offset uint64
	size   int
	pin    ir.Span
}

// A capture is a cell or, if size isn't zero, the table that the cell points to.
type capture struct {
	cell, length          int
	address, size, stride uint64
}

const absent = -1

// newReader returns the reader of captures and of the cells that are pinned.
func newReader(cells []*cell, captures []*ir.Value) reader {
	needed := map[*cell]bool{cells[0]: true}
	for _, v := range captures {
		switch ref := v.Ref.(type) {
		case *cell:
			needed[ref] = true
		case table:
			needed[ref.pointer], needed[ref.length] = true, true
		}
	}
	for _, c := range slices.Backward(cells) {
		if needed[c] || c.pin != unpinned {
			needed[c], needed[c.parent] = true, true
		}
	}

	var r reader
	index := map[*cell]int{nil: absent}
	for _, c := range cells {
		if needed[c] {
			index[c] = len(r.steps)
			r.steps = append(r.steps, step{index[c.parent], c.offset, c.typ.Size(), c.pin})
		}
	}
	for _, v := range captures {
		switch ref := v.Ref.(type) {
		case *cell:
			r.captures = append(r.captures, capture{cell: index[ref]})
		case table:
			r.captures = append(r.captures, capture{index[ref.pointer], index[ref.length], ref.address, ref.size, ref.stride})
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
	for _, s := range r.steps[1:] {
		address := s.offset
		if s.parent != absent {
			address += cells[s.parent]
		}
		bits := peek(address, s.size)
		if bits < s.pin.Lo || bits > s.pin.Hi {
			return false
		}
		cells = append(cells, bits)
	}
	for i, c := range r.captures {
		if value := c.read(cells); values != nil {
			values[i] = value
		}
	}
	return true
}

func (c capture) read(cells []uint64) ir.Captured {
	if c.cell != absent {
		c.address = cells[c.cell]
	}
	if c.size == 0 {
		return ir.Captured{Bits: c.address}
	}
	if c.length != absent && cells[c.length] <= c.size/c.stride {
		c.size = cells[c.length] * c.stride
	}
	if c.size == 0 {
		return ir.Captured{Table: []byte{}}
	}
	peek(c.address+c.size-1, 1) // better to fault here than in generated code
	return ir.Captured{Bits: c.address, Table: bytesAt(c.address, c.size)}
}
