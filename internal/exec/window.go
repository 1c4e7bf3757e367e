package exec

import (
	"errors"
	"io"

	"github.com/rangefuse/rangefuse/internal/prim"
)

const (
	// MaxWindow is the most lanes that a pass of a streaming run takes at a time.
	MaxWindow = 2 << 20

	windowBytes = 4 << 20 // and the most that one of its arrays grows by
)

// Windows is how a pass of a streaming plan runs: a window of its lanes at a
// time, with what each has to tell the next made explicit.
type Windows struct {
	Each *Form
	Last *Form // the lanes that Close domains add; nil if there are none

	// These are uniforms, which the run keeps up to date.
	Width   *prim.Node                  // how many lanes the window has
	Passed  map[*prim.Domain]*prim.Node // and how many came before it
	Carried map[*prim.Node]*prim.Node   // the carry of a Prev or a Prefix
	Stopped *prim.Node                  // whether later lanes are of no use
}

// A Form is a pass over one window. Its Stores are the next elements of the whole pass's.
type Form struct {
	*Pass
	Parts   []*prim.Node // the window's part of each total of the whole
	Carries []Carry
}

// A Carry says that In, a Given, grows by the Count Out or is replaced by the Fold Out.
type Carry struct{ In, Out *prim.Node }

// A progress is how far a pass of a streaming run has come.
type progress struct {
	*Pass
	totals   []Total
	blocked  error // what it waits for before it can run at all
	finished bool

	pieces // of an algorithm
}

func (s *streamer) begin(p *Pass) *progress {
	at := &progress{Pass: p, totals: make([]Total, len(p.Totals))}
	if w := p.Windows; w != nil {
		for _, n := range w.Passed {
			if n.Op == prim.Given {
				s.known[n] = uniform{}
			}
		}
		for _, n := range w.Carried {
			s.known[n] = uniform{data: n.Type.Make(1)}
		}
	}
	return at
}

// catchUp takes p through all the lanes that it is known to have.
func (s *streamer) catchUp(p *progress) error {
	w, root := p.Windows, p.Domains[0]
	lanes, most := s.now(root.Count), s.widest(p.Pass)
	var failed error
	for failed == nil && s.now(w.Stopped).int == 0 {
		done := s.known[w.Passed[root]].int
		if done >= lanes.int {
			if failed = lanes.failed; isWaiting(failed) {
				s.publish(p, failed)
				return nil
			}
			break
		}
		size := min(lanes.int-done, most, max(done, prim.FirstBlock))
		var err error
		if failed, err = s.window(p, w.Each, size); err != nil {
			return err
		}
		s.known[w.Passed[root]] = uniform{int: done + size}
		s.busy = s.busy || 2*size >= most
	}
	if failed == nil && w.Last != nil {
		var err error
		if failed, err = s.window(p, w.Last, 0); err != nil {
			return err
		}
	}
	p.finished = true
	s.publish(p, failed)
	return nil
}

// widest returns the lanes in a full window of p.
func (s *streamer) widest(p *Pass) int {
	size := 1
	for _, a := range p.Stores {
		size = max(size, a.Elem.Size)
	}
	return s.largest(size)
}

// window runs so many lanes of p. If one fails, what came before it is kept.
func (s *streamer) window(p *progress, f *Form, lanes int) (failed, err error) {
	s.known[p.Windows.Width] = uniform{int: lanes}
	part := *f.Pass
	part.Stores = make([]*prim.Array, len(f.Stores))
	for i, a := range p.Stores {
		tail := *f.Stores[i]
		if tail.Into, err = s.room(a, lanes+len(p.Domains)); err != nil { // more than Close domains add
			return nil, err
		}
		part.Stores[i] = &tail
	}
	defer s.forget(part.Stores)

	clear(s.uniforms)
	if err := s.probed(&part); err != nil {
		return nil, s.shortOf(p, err)
	}
	for i, tail := range part.Stores {
		if _, err := s.deliver(tail); err != nil {
			return nil, err
		}
		s.arrays[p.Stores[i]].len += s.arrays[tail].len
		failed = s.arrays[tail].failed
	}
	for _, total := range f.Totals {
		failed = s.known[total].failed
	}
	for i, total := range p.Totals {
		if err := add(&p.totals[i], total, s.known[f.Parts[i]]); failed == nil {
			failed = err
		}
	}
	for _, c := range f.Carries {
		if out := s.known[c.Out]; c.Out.Op == prim.Count {
			s.known[c.In] = uniform{int: s.known[c.In].int + out.int}
		} else if out.int > 0 {
			s.known[c.In] = uniform{data: out.data}
		}
	}
	return failed, s.yield(p.Stores)
}

// forget frees arrays that served one window.
func (s *streamer) forget(arrays []*prim.Array) {
	for _, a := range arrays {
		if stored := s.arrays[a]; stored != nil {
			s.free(stored)
			delete(s.arrays, a)
		}
	}
}

// shortOf restates a window's want of room as that of the user's whole dst.
func (s *streamer) shortOf(p *progress, err error) error {
	for _, a := range p.Stores {
		if errors.Is(err, io.ErrShortBuffer) && s.arrays[a].direct {
			return short(a)
		}
	}
	return err
}

// add folds a window's part of total into sum.
func add(sum *Total, total *prim.Node, part uniform) (err error) {
	if value := part.data; total.Op == prim.Fold && part.int > 0 {
		if sum.Count > 0 {
			value, err = after(sum.Value, total, part)
		}
		if err != nil {
			return err
		}
		sum.Value = value
	}
	sum.Count += part.int
	return nil
}

// publish tells later passes what p has found, and what ended it or holds it up.
func (s *streamer) publish(p *progress, failed error) {
	for _, a := range p.Stores {
		if stored := s.arrays[a]; isWaiting(failed) {
			stored.waiting = failed
		} else {
			stored.waiting, stored.failed = nil, failed
		}
	}
	for i, total := range p.Totals {
		s.total(total, p.totals[i], failed)
	}
}
