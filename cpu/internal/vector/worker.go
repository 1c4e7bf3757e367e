package vector

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/cpu/internal/native"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/exec"
)

// A worker runs tiles one after another in its own scratch memory.
type worker struct {
	*sweep
	memory  []byte
	reached int  // the lane after the last that it ran
	failed  bool // it only takes its turns, so that no other tile waits for ever
}

// hire returns a worker for s, with scratch from an earlier run if there is any.
func hire(s *sweep) *worker {
	w, _ := s.scratch.Get().(*worker)
	if w == nil {
		const line = 64
		memory := make([]byte, s.object.Scratch+line)
		w = &worker{memory: memory[-uintptr(unsafe.Pointer(&memory[0]))%line:]}
	}
	*w = worker{sweep: s, memory: w.memory}
	*w.slot(schedule.Faulted), *w.slot(s.object.Paused) = 0, 0
	for i, slot := range s.schedule.Params {
		*w.slot(slot) = s.args[i].Bits
	}
	return w
}

func (w *worker) slot(s schedule.Slot) *uint64 { return (*uint64)(unsafe.Pointer(&w.memory[s])) }

// call runs a routine to its end, unless the run is abandoned at one of its pauses.
func (w *worker) call(entry int) {
	for ; !w.failed; entry = w.object.Resume {
		w.native.Call(entry, unsafe.Pointer(&w.memory[0]))
		if *w.slot(schedule.Faulted) != 0 {
			w.faulted.Store(true)
			w.failed = true
		} else if *w.slot(w.object.Paused) == 0 {
			return
		} else {
			w.failed = w.abandoned()
		}
	}
}

// tile runs n lanes of the root, starting at from.
func (w *worker) tile(from, n int) {
	s := w.schedule
	root := s.Carries[schedule.RootCount]
	w.reached = from + n
	*w.slot(root.In), *w.slot(root.Out), *w.slot(schedule.Lanes) = uint64(from), uint64(from+n), uint64(n)
	w.aim()
	w.call(w.object.Locate)
	for _, v := range s.Views {
		w.confine(v, n)
	}
	for i, step := range s.Steps {
		switch turn := &w.turns[i]; {
		case step.Carries == nil:
			w.call(w.object.Steps[i])
		case step.AnyOrder:
			turn.anyOrder.Lock()
			w.takeTurn(i)
			turn.anyOrder.Unlock()
		default:
			turn.inOrder.Wait(from / s.Tile)
			w.takeTurn(i)
			turn.inOrder.Pass()
		}
	}
	if w.failed {
		return
	}
	for i, store := range s.Stores {
		w.deliver(store, w.window.Outputs[i])
	}
	for _, stop := range s.Stops {
		if int(*w.slot(s.Carries[stop.Count].Out)) >= w.limit(stop.Limit) {
			w.stopped.Store(true)
		}
	}
}

// aim tells the code where the outputs are.
func (w *worker) aim() {
	for i, store := range w.schedule.Stores {
		out := w.window.Outputs[i]
		*w.slot(store.Address), *w.slot(store.Cap) = uint64(out.Addr), uint64(out.Cap)
	}
}

// confine keeps loops over n lanes from reading outside v's memory: at either
// end of it they get a copy, with room around it.
func (w *worker) confine(v *schedule.View, n int) {
	arg, address := w.args[v.Param], w.slot(v.Address)
	low, high := v.Span(n)
	start := int(*address-arg.Bits) + low // counted from the start of the memory
	if 0 <= start && start <= arg.Extent-(high-low) {
		return
	}
	spare := w.memory[v.Spare:][:high-low]
	if -len(spare) < start && start < arg.Extent {
		copy(spare[max(-start, 0):], native.Bytes(uintptr(arg.Bits), arg.Extent)[max(start, 0):])
	}
	*address = uint64(uintptr(unsafe.Pointer(&spare[0]))) - uint64(low)
}

// takeTurn runs step i on the sweep's carries. After a failure they are garbage,
// with which a tile must not go on: it could send a guarded load anywhere.
func (w *worker) takeTurn(i int) {
	carries, slots := w.schedule.Steps[i].Carries, w.schedule.Carries
	w.failed = w.failed || w.turns[i].spoilt
	for _, c := range carries {
		*w.slot(slots[c].In) = w.carries[c]
	}
	w.call(w.object.Steps[i])
	for _, c := range carries {
		w.carries[c] = *w.slot(slots[c].Out)
	}
	w.turns[i].spoilt = w.failed
}

// deliver copies the tile's elements to their place in out, as many as fit.
func (w *worker) deliver(store schedule.Store, out exec.Output) {
	count := w.schedule.Carries[store.Count]
	from, to := int(*w.slot(count.In)), min(int(*w.slot(count.Out)), out.Cap)
	if store.Size == 0 || from >= to {
		return
	}
	src := w.memory[store.Staged:][:(to-from)*store.Size]
	dst := native.Bytes(out.Addr+uintptr(from*store.Size), len(src))
	if min(out.Cap, w.window.To) >= streamBytes/store.Size {
		native.Stream(dst, src)
	} else {
		copy(dst, src)
	}
}

// finish runs the lanes of Close domains, and collects the results.
func (w *worker) finish(p *exec.Progress) {
	s := w.schedule
	for i, c := range s.Carries {
		*w.slot(c.In) = w.carries[i]
	}
	w.aim()
	w.call(w.object.Finish)
	for _, store := range s.Stores {
		p.Stored = append(p.Stored, int(*w.slot(store.Result)))
	}
	for _, t := range s.Totals {
		total := exec.Total{Count: int(*w.slot(t.Count))}
		for _, field := range t.Fields {
			total.Fields = append(total.Fields, *w.slot(field))
		}
		p.Totals = append(p.Totals, total)
	}
}
