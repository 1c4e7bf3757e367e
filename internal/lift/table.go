package lift

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A target may copy a table, so it needs the table's extent, which machine code
// doesn't state. It is taken from the comparisons that guard each read.

const (
	maxArray = 1 << 30 // the bytes in a table whose size is a constant
	maxSlice = 1 << 48
)

var looseIndex = objection{"reads a table at an index whose bounds aren't plain", "index the table directly, with an int"}

// loadStatic reads from a package-level variable or a constant.
func (l *lifter) loadStatic(s *state, t ir.Type, address *ir.Value) *ir.Value {
	if address.Op == ir.Const {
		if address.Imm == image.barrier {
			return l.Const(t, 0) // the only stores are to the stack, which needs no barrier
		}
		if image.isConstant(address.Imm) {
			return l.Const(t, peek(address.Imm, t.Size()))
		}
		c := l.cellAt(nil, address.Imm, t)
		if isScalarAssembly(l.functionAt(outermost(l.pc).Entry)) {
			return l.Const(t, c.fix()) // package math's own test for FMA
		}
		return c.value
	}
	if v := l.lookUp(s, t, address); v != nil {
		return v
	}
	r := l.offsets(address, s.path)
	start, end := uint64(r.lo), uint64(r.hi)+uint64(t.Size())
	if in, ok := image.sectionOf(start); !ok || end <= start || end > in.end {
		panic(looseIndex)
	}
	base := l.Input(ir.I64, table{address: start, size: end - start}, 0)
	offset := l.offsetFrom(l.Const(ir.I64, start), address)
	return l.loadElement(s, t, base, offset, strideOf(offset))
}

// lookUp turns a constant table of few values, which is how some switches are
// compiled, back into comparisons. It returns nil for any other.
func (l *lifter) lookUp(s *state, t ir.Type, address *ir.Value) *ir.Value {
	const maxEntries, maxSpans = 256, 10
	sum := ir.SumOf(address)
	if len(sum.Terms) != 1 {
		return nil
	}
	index := sum.Terms[0]
	var entries []uint64
	sets, spans := map[uint64]ir.Set{}, 0
	for _, i := range members(l.valuesOf(index.X, s.path), maxEntries) {
		at := sum.Const + i*index.Times
		if !image.constants.has(at) {
			return nil
		}
		entry := peek(at, t.Size())
		old := sets[entry]
		if old == nil {
			entries = append(entries, entry)
		}
		sets[entry] = old.Union(ir.Set{{Lo: i, Hi: i}})
		if spans += len(sets[entry]) - len(old); spans > maxSpans {
			return nil
		}
	}
	if entries == nil {
		return nil
	}
	v := l.Const(t, entries[0])
	for _, entry := range entries[1:] {
		v = l.Op(ir.Select, l.In(index.X, sets[entry]), l.Const(t, entry), v)
	}
	return v
}

// strideOf returns the factor of offset's terms that is least, or 1.
func strideOf(offset *ir.Value) int64 {
	var strides []int64
	for _, term := range ir.SumOf(offset).Terms {
		strides = append(strides, magnitude(term.Times))
	}
	if strides == nil {
		return 1
	}
	return slices.Min(strides)
}

// loadTable reads at an offset from where p points.
func (l *lifter) loadTable(s *state, t ir.Type, p *cell, offset *ir.Value) *ir.Value {
	size := int64(t.Size())
	tab := table{pointer: p, size: maxSlice}
	if r := l.offsets(offset, s.path); r.hi >= 0 && r.hi < maxArray {
		tab.size = uint64(r.hi + size)
	}
	switch tab.length = l.lengthOf(p, offset, s.path); {
	case tab.length != nil:
		tab.stride = uint64(l.checkedStride(s, tab.length.value, offset, size))
	case tab.size == maxSlice:
		panic(looseIndex)
	case !l.mayFollow(p, s.path):
		s.path = never
		return l.Const(t, 0)
	}
	return l.loadElement(s, t, l.Input(ir.I64, tab, 0), offset, strideOf(offset))
}

// lengthOf returns the capacity or length that follows p, if p is the pointer of a
// slice or a string. The sign of that is that the offset is made from it, or the
// path sets it against something other than a constant.
func (l *lifter) lengthOf(p *cell, offset *ir.Value, path cond) *cell {
	for _, after := range []uint64{8, 16} {
		c := l.findCell(p.parent, p.offset+after, ir.I64)
		if c == nil || p == l.cells[0] || c.now >= maxSlice {
			continue
		}
		atoms := slices.DeleteFunc(l.conds.atomsOf(path), func(atom *ir.Value) bool {
			x, _, _ := ir.TestOf(atom)
			return x == c.value
		})
		if slices.Contains(ir.Order(append(atoms, offset)...), c.value) {
			return c
		}
	}
	return nil
}

// checkedStride returns a stride for which size bytes at offset lie within the
// first length*stride. If the path doesn't show that, the read is checked here.
func (l *lifter) checkedStride(s *state, length, offset *ir.Value, size int64) int64 {
	var least int64
	for _, atom := range l.conds.atomsOf(s.path) {
		if atom.Op != ir.LtU && atom.Op != ir.LtS || atom.Args[1] != length || !l.conds.implies(s.path, l.conds.of(atom)) {
			continue
		}
		if stride, rest, ok := multipleOf(offset, atom.Args[0]); ok && rest+size <= stride && (least == 0 || stride < least) {
			least = stride
		}
	}
	if least != 0 {
		return least
	}
	stride := l.elementSize(s.path, length, offset, size)
	bytes := l.OpConst(ir.Mul, length, uint64(stride))
	l.require(s, l.Op(ir.LtU, offset, bytes))
	if size > 1 {
		l.require(s, l.Op(ir.LtU, l.OpConst(ir.Add, offset, uint64(size-1)), bytes))
	}
	return stride
}

// elementSize returns the bytes that offset moves for each unit that is set against length.
func (l *lifter) elementSize(path cond, length, offset *ir.Value, size int64) int64 {
	factor := func(s ir.Sum, x *ir.Value) int64 {
		if i := slices.IndexFunc(s.Terms, func(t ir.Term) bool { return t.X == x }); i >= 0 {
			return magnitude(s.Terms[i].Times)
		}
		return 0
	}
	bytes := ir.SumOf(offset)
	for _, term := range ir.SumOf(offset).Terms {
		// Slicing moves a pointer by a masked amount, so that it never points past the end.
		if term.X.Op == ir.And {
			bytes.Add(term.X.Args[0], term.Times)
			bytes.Add(term.X.Args[1], term.Times)
		}
	}
	sizes := []int64{factor(bytes, length)}
	for _, atom := range l.conds.atomsOf(path) {
		if atom.Op != ir.LtU && atom.Op != ir.LtS || atom.Args[0].Type != ir.I64 {
			continue
		}
		gap := ir.SumOf(atom.Args[0])
		if gap.Add(atom.Args[1], ir.I64.Mask()); factor(gap, length) == 1 {
			for _, term := range gap.Terms {
				sizes = append(sizes, factor(bytes, term.X)/magnitude(term.Times))
			}
		}
	}
	if sizes = slices.DeleteFunc(sizes, func(n int64) bool { return n <= 0 }); len(sizes) > 0 {
		return slices.Min(sizes)
	}
	if strideOf(offset) != size {
		panic(looseIndex)
	}
	return size
}

func magnitude(x uint64) int64 { return max(int64(x), -int64(x), 1) }
