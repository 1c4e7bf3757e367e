package vector

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/cpu/internal/native"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
)

// A parcel is whole cache lines of output that are still in scratch memory.
type parcel struct{ dst, src []byte }

func addressOf(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

// deliver moves the elements that are staged from lane on to places from to
// to-1 in an output, as many as fit. Those of a large first output are left as
// a parcel for the next tile's loops to drain, and deliver then returns true.
func (j *job) deliver(output, lane, from, to int) (left bool) {
	store, out := j.schedule.Stores[output], j.window.Outputs[output]
	if to = min(to, out.Cap); store.Size == 0 || from >= to {
		return false
	}
	src := j.memory[store.Staged+lane*store.Size:][:(to-from)*store.Size]
	dst := native.Bytes(out.Addr+uintptr(from*store.Size), len(src))
	if min(out.Cap, max(j.window.To, to)) < streamBytes/store.Size {
		copy(dst, src)
		return false
	}
	head := min(len(src), int(-addressOf(dst)%native.Line))
	tail := len(src) - (len(src)-head)%native.Line
	copy(dst, src[:head])
	copy(dst[tail:], src[tail:])
	if j.streamed = true; output > 0 {
		native.Stream(dst[head:tail], src[head:tail])
		return false
	}
	j.flush()
	j.parcel = parcel{dst[head:tail], src[head:tail]}
	j.offerParcel()
	return true
}

// offerParcel tells the loops what there is to drain.
func (j *job) offerParcel() {
	from := addressOf(j.parcel.src)
	*j.slot(schedule.DrainFrom), *j.slot(schedule.DrainEnd) = from, from+uint64(len(j.parcel.src))
	*j.slot(schedule.DrainShift) = addressOf(j.parcel.dst) - from
}

// flush streams out what the loops have left of the parcel.
func (j *job) flush() {
	if p := j.parcel; len(p.src) > 0 {
		drained := *j.slot(schedule.DrainFrom) - addressOf(p.src)
		native.Stream(p.dst[drained:], p.src[drained:])
	}
	j.parcel = parcel{}
	j.offerParcel()
}

// flip leaves the scratch memory that holds the parcel for the other.
func (j *job) flip() {
	if j.other == nil {
		j.other = newScratch(len(j.memory))
	}
	j.memory, j.other = j.other, j.memory
	j.prepare()
}

// Rest implements [tiles.Job].
func (j *job) Rest() {
	if j.streamed {
		j.flush()
		native.Fence()
		j.streamed = false
	}
}
