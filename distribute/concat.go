package distribute

import (
	"math"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// runConcat copies the inputs that come before any failure, which its output then ends with.
func runConcat(l *launch) error {
	a, total := l.pass.Algorithm, 0
	for _, in := range a.In {
		total += l.arrays[in].Len + 1
	}
	out := l.newArray(a.Out[0])
	if err := out.Resize(nil, total, 0); err != nil {
		return blame(a.Out[0], err)
	}
	p := pieces{c: &cursor{Pass: l.pass, run: l.run}, taken: make([]int, len(a.In))}
	var err error
	out.cutoff, err = p.copyInTurn(math.MaxInt)
	return err
}

// concat copies what has come since the last piece. Of an input that is complete it takes only a step, and only if the results wait for that.
func (p *pieces) concat() error {
	c, room := p.c, 0
	if p.wanted {
		p.step = min(max(2*p.step, prim.FirstBlock), c.run.shared(c.Stores[0].Elem.Size))
		room, p.wanted = p.step, false
	}
	cut, err := p.copyInTurn(room)
	c.finished = cut.awaits == nil
	c.publish(cut)
	return err
}

// copyInTurn copies more elements, up to room of those inputs that are complete, and returns what keeps it from going on.
func (p *pieces) copyInTurn(room int) (cut cutoff, err error) {
	r, a := p.c.run, p.c.Algorithm
	for ; p.turn < len(a.In); p.turn++ {
		if err := r.bring(a.In[p.turn:p.turn+1], nil); err != nil {
			return cut, err
		}
		in, taken := r.arrays[a.In[p.turn]], &p.taken[p.turn]
		n := in.End() - *taken
		if in.awaits == nil {
			n = min(n, room)
			room -= n
		}
		if out := r.arrays[a.Out[0]]; p.onlyCounts() {
			out.Dropped, out.Len, *taken, p.inLine = out.End()+n, 0, *taken+n, false
		} else if n > 0 {
			if err := appendTo(r, a.Out[0], in.At(*taken-in.Dropped), n); err != nil {
				return cut, err
			}
			*taken += n
			p.inLine = a.EndsLines && *(*byte)(in.At(*taken - 1 - in.Dropped)) != '\n'
		}
		if *taken < in.End() {
			return cutoff{awaits: p}, nil
		} else if !in.final() {
			return in.cutoff, nil
		}
		if p.inLine {
			if p.inLine, err = false, appendTo(r, a.Out[0], unsafe.Pointer(new(byte('\n'))), 1); err != nil {
				return cut, err
			}
		}
		dropSpent(r, a.In[p.turn])
	}
	return cut, r.ctx.Err()
}

// onlyCounts reports whether p is a Concat of which no more than the length can still be wanted.
func (p *pieces) onlyCounts() bool {
	r, a := p.c.run, p.c.Algorithm
	return a.Method == kernel.Concat && r.Streams && !a.Out[0].Result && !r.isRead(a.Out[0])
}
