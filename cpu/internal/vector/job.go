package vector

import (
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/cpu/internal/native"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
)

// A job runs the steps of a tile in its own scratch memory. It implements [tiles.Job].
type job struct {
	*execution
	memory []byte
	other  []byte   // scratch memory for every other tile, once one has left its output pending
	padded [][]byte // for each View, once a tile has lain at an end of it
	half   int      // the lane at which the next piece of copies starts
	failed bool     // it runs no more code, and only tells later tiles so
	writer writer
	calling
	mapped []*memory.Sparse // keeps its scratch memory alive
}

// newJob returns a job for e, with scratch memory from an earlier run if there is any.
func newJob(e *execution) *job {
	j, _ := e.idle.Get().(*job)
	if j == nil {
		j = &job{padded: make([][]byte, len(e.schedule.Views))}
		j.memory = j.newScratch(e.object.Scratch)
	}
	if j.execution, j.failed = e, false; e.schedule.Calls {
		j.callers = map[*schedule.Call]Caller{}
	}
	j.prepare()
	return j
}

// newScratch returns memory in which each column has room for a whole tile, however few lanes get so far.
func (j *job) newScratch(size int) []byte {
	room := memory.NewSparse(size + native.Line)
	j.mapped = append(j.mapped, room)
	return aligned(room.Bytes)
}

// aligned returns all but a line's bytes of room, from the start of a line.
func aligned(room []byte) []byte { return room[-addressOf(room)%native.Line:][:len(room)-native.Line] }

// prepare sets the slots that are the same for all tiles.
func (j *job) prepare() {
	*j.slot(schedule.Faulted), *j.slot(j.object.Paused) = 0, 0
	for i, slot := range j.schedule.Params {
		*j.slot(slot) = j.args[i].Bits
	}
	for _, e := range j.schedule.Extents {
		*j.slot(e.Slot) = uint64(j.args[e.Param].Extent)
	}
	j.writer.offer(j.memory)
}

// release keeps j for a later run.
func (j *job) release() {
	idle := &j.idle
	j.execution, j.calling = nil, calling{}
	idle.Put(j)
}

func slot(memory []byte, s schedule.Slot) *uint64 { return (*uint64)(unsafe.Pointer(&memory[s])) }

func (j *job) slot(s schedule.Slot) *uint64 { return slot(j.memory, s) }

// call runs a routine to its end, unless the run is abandoned at one of its pauses.
func (j *job) call(entry int) {
	for ; !j.failed; entry = j.object.Resume {
		j.native.Call(entry, unsafe.Pointer(&j.memory[0]))
		if *j.slot(schedule.Faulted) != 0 {
			j.faulted.Store(true)
			j.pool.Stop()
			j.failed = true
		} else if *j.slot(j.object.Paused) == 0 {
			return
		} else {
			j.failed = j.abandoned()
		}
	}
}

// Step runs one of the steps that ordersOf lists.
func (j *job) Step(tile, step int) {
	switch s, i := j.schedule, step-1; {
	case i < 0:
		j.begin(j.tiles().At(tile))
	case i > len(s.Steps):
		j.end()
	case i == len(s.Steps):
		if s.Calls {
			commit(j)
		}
	case s.Steps[i].Call != nil:
		stepInGo(j, i)
	case s.Steps[i].Carries != nil:
		j.updateCarries(i)
	case s.Row == 0: // otherwise begin has run it
		j.step(i)
	}
}

// step runs a step's loop, if it is for such a tile.
func (j *job) step(i int) {
	s, kind := j.schedule, schedule.OfShortSegments
	if s.Long != 0 && *j.slot(s.Long) != 0 {
		kind = schedule.OfLongSegments
	}
	if s.Steps[i].Tiles.Include(kind) {
		j.call(j.object.Steps[i])
	}
}

func (j *job) Abort() { j.exited = true }

func (j *job) Flush() { j.writer.flush(j.memory) }

// begin sets up the tile of n lanes from a position.
func (j *job) begin(from, n int) {
	s := j.schedule
	root := s.Carries[schedule.RootCount]
	*j.slot(root.In), *j.slot(root.Out), *j.slot(schedule.Lanes) = uint64(from), uint64(from+n), uint64(n)
	j.aim()
	j.call(j.object.Locate)
	for i, v := range s.Views {
		j.confine(v, n, &j.padded[i])
	}
	if s.Row > 0 {
		j.runRows()
	}
}

// end checks whether the tile has reached a Stop, and stores its output.
func (j *job) end() {
	if j.failed {
		return
	}
	if slices.ContainsFunc(j.schedule.Stops, j.hasReached) {
		j.pool.Stop()
	}
	if !j.feeds {
		j.store()
	}
}

func (j *job) hasReached(stop schedule.Stop) bool {
	return int(*j.slot(j.schedule.Carries[stop.Count].Out)) >= j.limit(stop.Limit)
}

// store moves the tile's elements to the outputs. An output that is full ends the run, unless it is an Expand's.
func (j *job) store() {
	s, pending := j.schedule, false
	for i, store := range s.Stores {
		count := s.Carries[store.Count]
		if from, to := int(*j.slot(count.In)), int(*j.slot(count.Out)); s.Copies != nil {
			j.makeCopies(from, to)
		} else {
			pending = j.write(i, 0, from, to) || pending
			if !j.batch.Outputs[i].Holds(to) && !j.batch.Counting {
				j.pool.Stop()
			}
		}
	}
	if pending { // the next tile must leave this scratch memory alone
		if j.other == nil {
			j.other = j.newScratch(len(j.memory))
		}
		j.memory, j.other = j.other, j.memory
		j.prepare()
	}
}

// write moves the elements that are staged from lane on to places from to to-1 in
// an output, as many as fit. It reports whether some are still pending in scratch memory.
func (j *job) write(output, lane, from, to int) (pending bool) {
	store, out := j.schedule.Stores[output], j.batch.Outputs[output]
	if past := max(from, out.Cap); past < to && out.Spill != nil {
		out.Spill.Add(past, unsafe.Pointer(&j.memory[store.Staged+(lane+past-from)*store.Size]), to-past)
	}
	if to = min(to, out.Cap); store.Size == 0 || from >= to {
		return false
	}
	src := j.memory[store.Staged+lane*store.Size:][:(to-from)*store.Size]
	dst := native.Bytes(out.Addr+uintptr(from*store.Size), len(src))
	if !j.isa.streams() || min(out.Cap, max(j.batch.To, to)) < streamBytes/store.Size {
		copy(dst, src)
		return false
	}
	pending = output == 0 // loops can drain only one
	j.writer.stream(j.memory, dst, src, pending)
	return pending
}

// runRows runs all steps on one row, then on the next. None of them has a carry.
func (j *job) runRows() {
	start, end := j.slot(schedule.RowStart), j.slot(schedule.Lanes)
	for lanes, row := *end, uint64(0); row < lanes; row = *end {
		*start, *end = row, min(row+uint64(j.schedule.Row), lanes)
		for _, entry := range j.object.Steps {
			j.call(entry)
		}
	}
}

// aim tells the code where the outputs are.
func (j *job) aim() {
	for i, store := range j.schedule.Stores {
		var out distribute.Output
		if !j.feeds {
			out = j.batch.Outputs[i]
		} else { // which matters only to the lanes that Close domains add
			ranked := uintptr(*j.slot(j.schedule.Carries[store.Count].In))
			out = distribute.Output{Addr: uintptr(addressOf(j.memory[store.Staged:])) - ranked*uintptr(store.Size), Cap: math.MaxInt}
		}
		*j.slot(store.Address), *j.slot(store.Cap) = uint64(out.Addr), uint64(out.Cap)
	}
}

// confine keeps loops over n lanes from reading outside v's memory: at either
// end of it they get a copy, with room around it.
func (j *job) confine(v *schedule.View, n int, kept *[]byte) {
	arg, address := j.args[v.Param], j.slot(v.Address)
	low, high := v.Span(n)
	start := int(*address-arg.Bits) + low // counted from the start of the memory
	if 0 <= start && start <= arg.Extent-(high-low) {
		return
	}
	padded := slices.Grow((*kept)[:0], high-low)[:high-low]
	*kept = padded
	if -len(padded) < start && start < arg.Extent {
		copy(padded[max(-start, 0):], native.Bytes(uintptr(arg.Bits), arg.Extent)[max(start, 0):])
	}
	*address = uint64(uintptr(unsafe.Pointer(&padded[0]))) - uint64(low)
}

// updateCarries runs step i on the execution's carries. Once a tile has failed they are garbage,
// so every later tile fails too: with a wrong carry, a guarded load could read any address.
func (j *job) updateCarries(i int) {
	carries, slots := j.schedule.Steps[i].Carries, j.schedule.Carries
	j.failed = j.failed || j.invalid[i]
	for _, c := range carries {
		*j.slot(slots[c].In) = j.carries[c]
	}
	j.call(j.object.Steps[i])
	for _, c := range carries {
		j.carries[c] = *j.slot(slots[c].Out)
	}
	j.invalid[i] = j.failed || j.err != nil
}
