package emit

import (
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/cpu/internal/x86"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// spread emits a loop over source lanes. Each stores a burst of copies whatever
// its count, and the next overwrites the excess, so small counts cost no branch.
func (r *routine) spread(s *schedule.Spread) {
	slot := func(s schedule.Slot) x86.Mem { return scratch(int(s)) }
	r.at = r.prologue
	lanes, at, start := r.scalar(r.loop.Lanes), r.immediate(0), r.immediate(0)
	if s.Next != nil {
		r.emit(x86.MOV, 8, r.lane, slot(s.Next.Lane))
		r.emit(x86.SUB, 8, start, slot(s.Next.Made))
	}
	next, again, full, done := r.newLabel(), r.newLabel(), r.newLabel(), r.newLabel()

	r.at = newBlock(64)
	r.emit(x86.LABEL, 32, next)
	end := r.def(x86.LEA, 8, x86.Mem{Base: start, Index: r.extended(s.Count, false, 8), Scale: 1})
	columns, values := r.spreadValues(s, start)
	burst := burstOf(columns)
	r.emit(x86.LABEL, 0, again)
	for i, c := range columns {
		size := min(max(burst*c.Stride, 16), r.vector)
		for offset := 0; offset < burst*c.Stride; offset += size {
			r.emit(x86.VSTORE, size, x86.Mem{Base: x86.RDI, Index: at, Scale: c.Stride, Disp: c.Offset + offset}, values[i])
		}
	}
	r.emit(x86.ADDI, 8, at, x86.Imm(burst))
	r.jumpIf(at, x86.Less, end, full)
	r.jumpIf(end, x86.GreaterOrEqual, lanes, done)
	r.emit(x86.ADDI, 8, r.lane, x86.Imm(1))
	r.assign(start, end)
	r.assign(at, end)
	r.emit(x86.JMP, 0, next)
	r.emit(x86.LABEL, 0, full)
	r.jumpIf(at, x86.Less, lanes, again)

	r.emit(x86.LABEL, 0, done)
	if s.Next != nil {
		r.emit(x86.STORE.Of(8), 8, slot(s.Next.Lane), r.lane)
		r.emit(x86.STORE.Of(8), 8, slot(s.Next.Made), r.update(x86.SUB, 8, lanes, start))
	}
	r.emit(x86.RET, 0)
}

// spreadValues returns the columns of s, and for each a vector full of the source lane's value.
func (r *routine) spreadValues(s *schedule.Spread, start x86.Reg) (columns []schedule.Column, values []x86.Reg) {
	for _, w := range s.Writes {
		columns = append(columns, w.To)
		if c, ok := w.Value.Ref.(schedule.Column); ok {
			values = append(values, r.vec(x86.VPBROADCAST.Of(w.To.Stride), r.element(c, w.Value.Args, 0)))
		} else {
			values = append(values, r.broadcast(w.To.Stride, r.scalar(w.Value)))
		}
	}
	if s.Starts != nil {
		columns, values = append(columns, *s.Starts), append(values, r.broadcast(ir.I32.Size(), start))
	}
	return columns, values
}

// burstOf returns at least 8 lanes, and enough for 32 bytes of the widest column.
func burstOf(columns []schedule.Column) int {
	burst := 32
	for _, c := range columns {
		burst = min(burst, max(32/c.Stride, 8))
	}
	return burst
}

func (r *routine) jumpIf(x x86.Reg, c x86.Cond, y x86.Operand, to x86.Label) {
	r.emit(x86.CMP, 8, x, y)
	r.emit(x86.J[c], 0, to)
}
