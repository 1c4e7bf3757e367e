package lift

import "github.com/rangefuse/rangefuse/internal/ir"

// maxPacked is the most bytes that a run copies for one func's maps and rows.
const maxPacked = 1 << 30

// A source is the Ref of an Input that is the address of a table.
type source interface {
	cells() []*cell               // that it is found through
	extents(s *snapshot) []extent // the memory that it stands for, in order
}

// An extent is some of the program's memory, and where it lies in a table.
type extent struct{ address, size, offset uint64 }

// A packer makes flat tables out of scattered memory.
type packer interface {
	cells() []*cell
	pack(s *snapshot) []packed // anything, if it overspends
}

type packed struct {
	bytes   []byte
	extents []extent
}

// A part is one of the tables of a packer.
type part struct {
	packer
	index int
}

func (l *lifter) partOf(p packer, index int) *ir.Value { return l.Input(ir.I64, part{p, index}, 0) }

func (p part) extents(s *snapshot) []extent { return s.packed(p).extents }

// A snapshot is what a closure has captured, at one time.
type snapshot struct {
	cell   func(*cell) uint64
	made   map[packer][]packed
	budget int // what packing may yet cost, in bytes copied; negative once it has given up
}

func (s *snapshot) spend(bytes uint64) bool {
	s.budget -= int(min(bytes, maxPacked+1))
	return s.budget >= 0
}

// allocate returns nil if the budget doesn't allow it.
func (s *snapshot) allocate(bytes uint64) []byte {
	if !s.spend(bytes) {
		return nil
	}
	return make([]byte, bytes)
}

func (s *snapshot) packed(p part) packed {
	if s.made[p.packer] == nil {
		parts := p.pack(s)
		if s.budget < 0 {
			return packed{}
		}
		if s.made == nil {
			s.made = map[packer][]packed{}
		}
		s.made[p.packer] = parts
	}
	return s.made[p.packer][p.index]
}

// lazily returns p as a table that is packed when it is first asked for.
func (s *snapshot) lazily(p part) ir.Captured {
	return ir.Captured{Table: []byte{}, Pack: func(budget int) ([]byte, bool) {
		s.budget = min(budget, maxPacked)
		table := s.packed(p).bytes
		return table, s.budget >= 0
	}}
}
