package exec

import (
	"cmp"
	"slices"
	"time"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// beltBytes is about how much a window of a conveyor moves each way. That takes
// a few milliseconds, so starting the copy and the kernel costs little beside it.
const beltBytes = 128 << 20

// A conveyor takes long host arrays through a device a window at a time, so
// they need not fit there. While one window's kernel runs and its results go
// back, the next window is on its way.
//
// Code sees no difference but in its arguments: an array's address is shifted so
// that the elements on the device are at their usual indices.
type conveyor struct {
	*run
	pass   *Pass
	memory Memory
	inputs []*prim.Array

	all, width int // the lanes of the pass, and of a window
	now        load
	next       chan load // nil unless one is on its way
	returns    map[*prim.Array]Block
}

// A load is what the lanes up to some one read, on the device.
type load struct {
	to     int
	blocks []Block
	args   map[*prim.Array]Arg
	err    error
}

// newConveyor returns nil unless p runs on a device and reads a long host array a part at a time.
func (r *run) newConveyor(p *Pass, lanes int) *conveyor {
	m, tile := p.Code.Backend.Memory(), p.Code.Program.Tile()
	if m == nil || expands(p) {
		return nil
	}
	belt := beltBytes
	if r.Tile > 0 {
		belt = 8 * r.Tile
	}
	long := slices.DeleteFunc(slices.Clone(p.Reads), func(a *prim.Array) bool {
		s := r.arrays[a]
		return s.block != nil || s.len*s.elem.Size <= belt/2
	})
	if len(long) == 0 {
		return nil
	}
	c := &conveyor{run: r, pass: p, memory: m, all: lanes, returns: map[*prim.Array]Block{}}
	perLane := 1.0 // bytes
	for _, a := range p.Stores {
		perLane = max(perLane, float64(a.Elem.Size))
	}
	for _, a := range long {
		from, to := r.reach(p, a, 0, lanes)
		perLane = max(perLane, float64((to-from)*a.Elem.Size)/float64(max(lanes, 1)))
	}
	c.width = max(int(float64(belt)/perLane)/tile, 1) * tile
	for _, a := range long {
		from, to := r.reach(p, a, 0, min(c.width, lanes))
		// A later pass that reads it too is better off with a copy that stays, if that fits.
		if s := r.arrays[a]; to-from <= s.len/2 && (!r.readAfter(p, a) || r.bring(s, m) != nil) {
			c.inputs = append(c.inputs, a)
		}
	}
	if c.inputs == nil {
		return nil
	}
	return c
}

func (r *run) readAfter(p *Pass, a *prim.Array) bool {
	i := slices.Index(r.Passes, p)
	return i >= 0 && slices.ContainsFunc(r.Passes[i+1:], func(later *Pass) bool { return slices.Contains(later.Reads, a) })
}

// brings reports whether a is one of the inputs of c, which may be nil.
func (c *conveyor) brings(a *prim.Array) bool { return c != nil && slices.Contains(c.inputs, a) }

// takes reports whether a is a result that c, which may be nil, takes back to the host.
func (c *conveyor) takes(a *prim.Array) bool {
	return c != nil && a.At == nil && (a.Into == nil && a.Result || a.Into != nil && a.Into.Buffer == nil)
}

// send starts to copy what the window from a lane on reads.
func (c *conveyor) send(from int) {
	const alignment = 256
	l := load{to: from + min(c.width, c.all-from), args: map[*prim.Array]Arg{}}
	var parts [][]byte
	for _, a := range c.inputs {
		first, end := c.reach(c.pass, a, from, l.to)
		arg := Arg{Skip: first * a.Elem.Size &^ (alignment - 1), Extent: end * a.Elem.Size}
		l.args[a], parts = arg, append(parts, c.arrays[a].bytes(end)[arg.Skip:])
	}
	arrived := make(chan load, 1)
	c.next = arrived
	go func() {
		defer func() { arrived <- l }()
		for i, a := range c.inputs {
			block, err := c.memory.Alloc(len(parts[i]))
			if err == nil {
				arg := l.args[a]
				arg.Bits = uint64(block.Addr()) - uint64(arg.Skip)
				l.args[a], l.blocks, err = arg, append(l.blocks, block), block.Upload(parts[i])
			}
			l.err = cmp.Or(l.err, blame(a, err))
		}
	}()
}

// advance is that of sweep, for as much of w as one load serves. It cuts w to that.
func (c *conveyor) advance(sweep Sweep, w *Window, args []Arg, outs []output) (Progress, error) {
	if err := c.await(w.From); err != nil {
		return Progress{}, err
	}
	if w.To > c.now.to {
		w.To, w.Last = c.now.to, false
	}
	w.Args = args
	for i, p := range c.pass.Code.Params {
		if c.brings(p.Array) {
			args[i] = c.now.args[p.Array]
		}
	}
	room := min(c.width, c.all) + len(c.pass.Domains) // more than Close domains add
	for i, out := range outs {
		if !c.takes(out.array) {
			continue
		}
		if c.returns[out.array] == nil {
			block, err := c.memory.Alloc(room * out.elem.Size)
			if err != nil {
				return Progress{}, blame(out.array, err)
			}
			c.returns[out.array] = block
		}
		w.Outputs[i] = Output{c.returns[out.array].Addr() - uintptr(out.len*out.elem.Size), min(out.cap, out.len+room)}
	}
	progress, err := sweep.Advance(c.ctx, *w)
	defer c.timeCopy(time.Now())
	for i, out := range outs {
		if err == nil && c.takes(out.array) {
			found := out.bytes(min(progress.Stored[i], out.cap))[out.len*out.elem.Size:]
			err = blame(out.array, c.returns[out.array].Download(found))
		}
	}
	return progress, err
}

// await makes c.now the load that serves a lane, and sends the next.
func (c *conveyor) await(lane int) error {
	if lane < c.now.to {
		return nil
	}
	defer c.timeCopy(time.Now())
	if c.next == nil {
		c.send(lane)
	}
	c.now.release()
	if c.now, c.next = <-c.next, nil; c.now.to < c.all && c.now.err == nil {
		c.send(c.now.to)
	}
	return c.now.err
}

func (l load) release() {
	for _, b := range l.blocks {
		b.Release()
	}
}

// close frees what c, which may be nil, has on the device.
func (c *conveyor) close() {
	if c == nil {
		return
	}
	if c.now.release(); c.next != nil {
		(<-c.next).release()
	}
	for _, b := range c.returns {
		b.Release()
	}
}
