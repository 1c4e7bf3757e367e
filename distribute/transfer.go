package distribute

import (
	"cmp"
	"slices"
	"time"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// transferBytes is about how much a batch of a transfer moves each way. That takes
// a few milliseconds, so starting the copy and the kernel costs little beside it.
const transferBytes = 128 << 20

// A transfer takes long host arrays through a device a batch at a time, so they
// need not fit there. It is double-buffered: while one batch's kernel runs and its
// results go back, the next batch is on its way. A nil transfer does nothing.
//
// Code sees no difference but in its arguments: an array's address is shifted so
// that the elements on the device are at their usual indices.
type transfer struct {
	l      *launch
	inputs []*prim.Array
	width  int // the lanes of a batch

	now     upload
	next    chan upload // nil unless one is on its way
	returns map[*prim.Array]memory.Block
}

// An upload is what the lanes up to some one read, on the device.
type upload struct {
	to     int
	blocks []memory.Block
	args   map[*prim.Array]Arg
	err    error
}

// newTransfer returns nil unless l runs on a device and reads a long host array a part at a time.
func newTransfer(l *launch) *transfer {
	if l.device == nil || expands(l.pass) {
		return nil
	}
	bytes, lanes, tile := transferBytes, l.lanes.int, l.pass.Code.Program.Tile()
	if l.Tile > 0 {
		bytes = 8 * l.Tile
	}
	long := slices.DeleteFunc(slices.Clone(l.pass.Reads), func(a *prim.Array) bool {
		return l.arrays[a].Block != nil || l.arrays[a].Len*a.Elem.Size <= bytes/2
	})
	if len(long) == 0 {
		return nil
	}
	t := &transfer{l: l, returns: map[*prim.Array]memory.Block{}}
	perLane := 1.0 // bytes
	for _, a := range l.pass.Stores {
		perLane = max(perLane, float64(a.Elem.Size))
	}
	for _, a := range long {
		from, to := t.reach(a, 0, lanes)
		perLane = max(perLane, float64((to-from)*a.Elem.Size)/float64(max(lanes, 1)))
	}
	t.width = max(int(float64(bytes)/perLane)/tile, 1) * tile
	for _, a := range long {
		from, to := t.reach(a, 0, min(t.width, lanes))
		// A later pass that reads it too is better off with a copy that stays, if that fits.
		if stored := l.arrays[a]; to-from <= stored.Len/2 && (!t.isReadLater(a) || stored.Bring(l.device) != nil) {
			t.inputs = append(t.inputs, a)
		}
	}
	if t.inputs == nil {
		return nil
	}
	return t
}

// reach returns a part of a that holds all that the lanes from to to-1 read of it.
// That is all of a, unless the pass's index maps say otherwise.
func (t *transfer) reach(a *prim.Array, from, to int) (first, end int) {
	const halo = 2 // a lane may compute the previous lane's values again
	ahead := 0
	for _, n := range t.l.pass.Nodes {
		if n.Op == prim.Window {
			ahead = max(ahead, n.Width)
		}
	}
	b := bounds{exact: true, past: ahead > 0, leaf: func(n *prim.Node) (prim.Interval, bool) {
		if n.Domain == nil {
			v, ok := t.l.evaluate(n)
			return prim.Interval{Lo: v.int, Hi: v.int}, ok
		}
		return prim.Interval{Lo: max(from-halo, 0), Hi: to + ahead}, n.Op == prim.Rank && n.Domain.Kind == prim.Root
	}}
	n := t.l.arrays[a].Len
	first = n
	for _, load := range t.l.pass.Nodes {
		if load.Array != a {
			continue
		}
		if load.Op != prim.Load {
			return 0, n
		}
		if at := b.of(load.Args[0]); at.Hi >= 0 && at.Lo < n {
			first, end = min(first, max(at.Lo, 0)), max(end, min(at.Hi, n-1)+1)
		}
	}
	return min(first, end), end
}

func (t *transfer) isReadLater(a *prim.Array) bool {
	i := slices.Index(t.l.Passes, t.l.pass)
	return i >= 0 && slices.ContainsFunc(t.l.Passes[i+1:], func(later *Pass) bool { return slices.Contains(later.Reads, a) })
}

func (t *transfer) brings(a *prim.Array) bool { return slices.Contains(t.inputs, a) }

// takes reports whether a is a result that t takes back to the host.
func (t *transfer) takes(a *prim.Array) bool {
	return t != nil && a.At == nil && (a.Into == nil && a.Result || a.Into != nil && a.Into.Buffer == nil)
}

// send starts to copy what the batch from a lane on reads.
func (t *transfer) send(from int) {
	const alignment = 256
	u, device := upload{to: from + min(t.width, t.l.lanes.int-from), args: map[*prim.Array]Arg{}}, t.l.device
	var parts [][]byte
	for _, a := range t.inputs {
		first, end := t.reach(a, from, u.to)
		arg := Arg{Skip: first * a.Elem.Size &^ (alignment - 1), Extent: end * a.Elem.Size}
		u.args[a], parts = arg, append(parts, t.l.arrays[a].Bytes(end)[arg.Skip:])
	}
	arrived := make(chan upload, 1)
	t.next = arrived
	go func() {
		defer func() { arrived <- u }()
		for i, a := range t.inputs {
			block, err := device.Alloc(len(parts[i]))
			if err == nil {
				arg := u.args[a]
				arg.Bits = uint64(block.Addr()) - uint64(arg.Skip)
				u.args[a], u.blocks, err = arg, append(u.blocks, block), block.Upload(parts[i])
			}
			u.err = cmp.Or(u.err, blame(a, err))
		}
	}()
}

// arrive waits for the upload that serves the start of b, and sends the next.
// It cuts b to that upload, and points it at the device's memory.
func (t *transfer) arrive(b *Batch, outs outputs) error {
	if t == nil {
		return nil
	}
	if b.From >= t.now.to {
		start := time.Now()
		if t.next == nil {
			t.send(b.From)
		}
		t.now.release()
		t.now, t.next = <-t.next, nil
		if t.l.budget.TimeCopy(start); t.now.err != nil {
			return t.now.err
		}
		if t.now.to < t.l.lanes.int {
			t.send(t.now.to)
		}
	}
	b.To, b.Args = min(b.To, t.now.to), t.l.args
	for i, p := range t.l.pass.Code.Params {
		if t.brings(p.Array) {
			b.Args[i] = t.now.args[p.Array]
		}
	}
	room := min(t.width, t.l.lanes.int) + len(t.l.pass.Domains) // more than Close domains add
	for i, o := range outs {
		if !t.takes(o.of) {
			continue
		}
		if t.returns[o.of] == nil {
			block, err := t.l.device.Alloc(room * o.Elem.Size)
			if err != nil {
				return blame(o.of, err)
			}
			t.returns[o.of] = block
		}
		b.Outputs[i] = Output{Addr: t.returns[o.of].Addr() - uintptr(o.Len*o.Elem.Size), Cap: min(o.Cap, o.Len+room)}
	}
	return nil
}

// takeBack downloads what the last batch has added to the results.
func (t *transfer) takeBack(progress Progress, outs outputs) error {
	if t == nil {
		return nil
	}
	defer t.l.budget.TimeCopy(time.Now())
	for i, o := range outs {
		if t.takes(o.of) {
			if err := t.returns[o.of].Download(o.Bytes(min(progress.Stored[i], o.Cap))[o.Len*o.Elem.Size:]); err != nil {
				return blame(o.of, err)
			}
		}
	}
	return nil
}

func (u upload) release() {
	for _, b := range u.blocks {
		b.Release()
	}
}

// close frees what t has on the device.
func (t *transfer) close() {
	if t.now.release(); t.next != nil {
		(<-t.next).release()
	}
	for _, b := range t.returns {
		b.Release()
	}
}
