package exec

import (
	"context"
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Boundary is the carries of a plan at a position of its stream.
type Boundary struct {
	At     int
	Lanes  map[*prim.Domain]int // that each Filter has had
	Values map[*prim.Node]Part  // of each Prev and Prefix, and of each Fold that a pass uses
}

// A vantage is a run that has come to a boundary, but has no elements in memory.
// It can't go on, but it can tell which elements it would need.
type vantage struct {
	Boundary
	floors
}

// A history finds how far back each pass must start, so that a stretch has all
// that it reads. An open group may have begun anywhere, as may a window. Elements
// of the stream are just read from there, and a temporary's are made again.
type history struct {
	*Plan
	Stretch
	ctx       context.Context
	vantages  map[int]*vantage
	firstRead int // of the stream
}

func (h *history) newStreamer() *streamer {
	s := &streamer{run: h.newRun(h.ctx), makers: map[*prim.Array]*progress{}}
	seen := map[*prim.Node]bool{}
	for _, p := range h.Passes {
		at := s.begin(p)
		s.passes = append(s.passes, at)
		for _, a := range p.Stores {
			s.makers[a], s.arrays[a] = at, &storage{elem: a.Elem, host: a.Elem.Make(0)}
		}
		if p.Algorithm == nil {
			for _, n := range slices.Concat(p.Uniforms, []*prim.Node{p.Domains[0].Count}) {
				s.unmeter(n, seen)
			}
		}
	}
	return s
}

// vantage returns the one at a position, or else the nearest before it.
func (h *history) vantage(at int) (*vantage, error) {
	b, err := h.Before(at)
	if err != nil || h.vantages[b.At] != nil {
		return h.vantages[b.At], err
	}
	s := h.newStreamer()
	for _, a := range h.Sources {
		s.arrays[a] = &storage{elem: a.Elem, len: a.Source.Len}
	}
	s.arrays[h.Input] = &storage{elem: h.Input.Elem, dropped: b.At, waiting: waiting{stream: h.Input}}
	for _, p := range s.passes {
		if b.At == 0 { // even a pass with no lanes has yet to close
			s.publish(p, waiting{stream: h.Input})
		} else {
			s.arrive(p, b)
		}
	}
	h.vantages[b.At] = &vantage{b, floors{s, map[lane]int{}}}
	return h.vantages[b.At], nil
}

// arrive puts p where it would be at b.
func (s *streamer) arrive(p *progress, b Boundary) {
	if p.Algorithm != nil {
		cause := s.incomplete(p.Reads)
		p.finished = cause == nil
		s.publish(p, cause)
		return
	}
	w, root := p.Windows, s.now(p.Domains[0].Count)
	for d, given := range w.Passed {
		switch d.Kind {
		case prim.Root:
			s.known[given] = uniform{int: root.int}
		case prim.Filter:
			s.known[given] = uniform{int: b.Lanes[d]}
		}
	}
	for n, given := range w.Carried {
		if carry := b.Values[n]; carry.Data != nil {
			s.known[given] = uniform{data: carry.Data}
		}
	}
	if p.finished = root.failed == nil || s.now(w.Stopped).int != 0; p.finished {
		root.failed = nil
	}
	for _, a := range p.Stores {
		s.arrays[a].dropped = s.had(p, a.Of.Domain, b)
	}
	for i, total := range p.Totals {
		if p.totals[i].Count = s.had(p, total.Of, b); total.Op == prim.Fold {
			p.totals[i] = Total{Count: b.Values[total].Count, Value: b.Values[total].Data}
		}
	}
	s.publish(p, root.failed)
}

// had returns how many lanes d, a domain of p, has had at b.
func (s *streamer) had(p *progress, d *prim.Domain, b Boundary) int {
	switch d.Kind {
	case prim.Root:
		return s.now(d.Count).int
	case prim.Filter:
		return b.Lanes[d]
	case prim.Slice:
		kept := distribute.Slice{Start: d.Start, Step: d.Step, Count: distribute.Unlimited}
		if d.Count != nil {
			kept.Count = s.now(d.Count).int
		}
		return kept.Len(s.had(p, d.Parent, b))
	}
	if p.finished {
		return s.had(p, d.Parent, b) + 1
	}
	return s.had(p, d.Parent, b)
}

// rewind returns a run in which each pass is at here, or as far before it as later ones need.
func (h *history) rewind(here *vantage) (*streamer, error) {
	s := h.newStreamer()
	starts := slices.Repeat([]*vantage{here}, len(h.Passes))
	h.firstRead = here.At
	for i, p := range slices.Backward(h.Passes) {
		v := starts[i]
		s.imitate(s.passes[i], v.streamer, v.passes[i])
		if v.passes[i].finished {
			continue
		}
		if err := h.recall(v, i); err != nil {
			return nil, err
		}
		for _, a := range p.Reads {
			first := max(v.firstRead(v.passes[i], a), 0)
			if a == h.Input {
				h.firstRead = min(h.firstRead, first)
			} else if maker := v.maker(a); maker >= 0 {
				earlier, err := h.holding(v, a, first)
				if err != nil {
					return nil, err
				}
				if earlier.At < starts[maker].At {
					starts[maker] = earlier
				}
			}
		}
	}
	return s, nil
}

// firstRead returns the least position in a that p can read after v.
func (v *vantage) firstRead(p *progress, a *prim.Array) int {
	first := math.MaxInt
	for _, n := range p.Nodes {
		if n.Func != nil && n.Func.Searches && n.Args[0].Array == a {
			first = min(first, v.arrays[a].dropped+v.of(p, n))
		} else if n.Array == a && !viewsRest(n) {
			first = min(first, v.of(p, n.Args[0]))
		}
	}
	return first
}

// maker returns the index of the pass that stores a, or -1.
func (v *vantage) maker(a *prim.Array) int { return slices.Index(v.passes, v.makers[a]) }

// imitate puts p where like is in another run.
func (s *streamer) imitate(p *progress, other *streamer, like *progress) {
	p.finished = like.finished
	copy(p.totals, like.totals)
	for _, total := range p.Totals {
		s.known[total] = other.known[total]
	}
	for _, a := range p.Stores {
		*s.arrays[a] = *other.arrays[a]
	}
	if w := p.Windows; w != nil {
		for _, n := range w.Passed {
			if n.Op == prim.Given {
				s.known[n] = other.known[n]
			}
		}
		for _, n := range w.Carried {
			s.known[n] = other.known[n]
		}
	}
}

// holding returns v, or a vantage before it, at which element i of a is yet to be stored.
func (h *history) holding(v *vantage, a *prim.Array, i int) (*vantage, error) {
	return h.backUntil(v, i, func(v *vantage) int { return v.arrays[a].length() })
}

// backUntil returns v, or a vantage before it, at which a count that rises from 0 is at most n.
func (h *history) backUntil(v *vantage, n int, count func(*vantage) int) (_ *vantage, err error) {
	n = max(n, 0)
	for back := count(v) - n; err == nil && count(v) > n; back *= 2 {
		v, err = h.vantage(max(v.At-back, 0))
	}
	return v, err
}

// recall finds the floors that a streaming run would find by looking at stored
// ints. A vantage has none, so it asks the pass that made them, where that was then.
func (h *history) recall(v *vantage, pass int) (err error) {
	p := v.passes[pass]
	for _, n := range p.Nodes {
		switch _, known := v.found[lane{p, n}]; {
		case known:
		case n.Op == prim.Load && n.Array.Of != nil && n.Type == prim.Int:
			v.found[lane{p, n}], err = h.loaded(v, n.Array, v.of(p, n.Args[0]))
		case n.Op == prim.Map && n.Func.Searches:
			v.found[lane{p, n}], err = h.searched(v, n.Args[0].Array, v.of(p, n.Args[1]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// loaded returns the floor of the ints in a from a position on.
func (h *history) loaded(v *vantage, a *prim.Array, from int) (int, error) {
	then, err := h.holding(v, a, from)
	if err != nil {
		return 0, err
	}
	maker := then.maker(a)
	if err := h.recall(then, maker); err != nil {
		return 0, err
	}
	return then.of(then.passes[maker], a.Of), nil
}

// searched returns the floor of a search of starts for x or more, counting from
// the next to be stored. That one is the carry of the sum that they are made from.
func (h *history) searched(v *vantage, starts *prim.Array, x int) (int, error) {
	then, err := h.backUntil(v, x, func(v *vantage) int {
		if sum := v.Values[starts.Of.Args[0]]; sum.Count > 0 {
			return *(*int)(sum.Data)
		}
		return 0
	})
	if err != nil {
		return 0, err
	}
	return then.arrays[starts].length() - v.arrays[starts].length(), nil
}
