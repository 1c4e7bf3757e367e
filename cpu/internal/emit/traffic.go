package emit

import (
	"github.com/rangefuse/rangefuse/cpu/internal/asm"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

const line = 64 // bytes in a cache line

// prefetch asks for the input that is read some steps from now. The hardware's
// own prefetcher stops at the end of each page. Several inputs share the distance, since a tile has less of each.
func prefetch(r *routine, l *schedule.Loop) {
	ahead := r.Prefetch / min(max(len(l.Prefetch), 1), 4) &^ (line - 1)
	for _, v := range l.Prefetch {
		c := v.Ref.(schedule.Column)
		direction := c.Stride / max(c.Stride, -c.Stride)
		for at := 0; at < r.step*c.Stride*direction; at += line {
			r.emit(forms.prefetch, 1, r.element(c, v.Args, 0).Plus(direction*(ahead+at)))
		}
	}
}

// A drain is the registers that hold a schedule's slots of the same names.
type drain struct{ from, end, shift asm.Reg }

func beginDrain(r *routine) {
	if r.loop.Drain > 0 {
		slot := func(s schedule.Slot) asm.Reg { return load(r, ir.I64, scratch(int(s))) }
		r.drain = drain{slot(schedule.DrainFrom), slot(schedule.DrainEnd), slot(schedule.DrainShift)}
	}
}

// drainFor streams out the bytes that go with so many lanes, if there are that many left.
func drainFor(r *routine, lanes int) {
	const most = 16 * line
	if r.loop.Drain == 0 {
		return
	}
	d, bytes, past := r.drain, min((lanes*r.loop.Drain+line-1)&^(line-1), most), r.newLabel()
	next := address(r, asm.Mem{Base: d.from, Disp: bytes})
	jumpIf(r, next, asm.Above, d.end, past)
	for at := 0; at < bytes; at += r.vector {
		x := vec(r, forms.loadVector, asm.Mem{Base: d.from, Disp: at})
		r.emit(forms.streamVector, r.vector, asm.Mem{Base: d.from, Index: d.shift, Scale: 1, Disp: at}, x)
	}
	r.assign(d.from, next)
	r.emit(asm.LABEL, 0, past)
}

func endDrain(r *routine) {
	if r.loop.Drain > 0 {
		r.emit(forms.store.Of(8), 8, scratch(int(schedule.DrainFrom)), r.drain.from)
	}
}
