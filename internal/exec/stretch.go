package exec

import (
	"context"
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Stretch is the elements of a stream from one position to another. Its lanes,
// in each pass, are those that a run of the whole stream would come to meanwhile.
type Stretch struct {
	Input    *prim.Array
	From, To int
	Last     bool // the stream ends at To

	// Read fills dst with the n elements from a position, which may be before From.
	Read func(dst unsafe.Pointer, at, n int) error

	// Before returns a boundary at a position, or else the nearest before it. From has one.
	Before func(at int) (Boundary, error)

	// Passed are Givens to set to the number of lanes that a domain has had at From.
	Passed map[*prim.Node]*prim.Domain
}

// A Part is what a stretch adds to one of a plan's results: a Count, a Fold or a Len.
type Part struct {
	Count int
	Data  unsafe.Pointer // a fold, or the elements of a result or of an algorithm's output

	Restarts bool  // the fold takes the place of that of earlier stretches
	Closed   bool  // later stretches add nothing
	Failed   error // what ended it early
}

// RunStretch returns a stretch's part of each result of p, which Streams.
func (p *Plan) RunStretch(ctx context.Context, st Stretch) ([]Part, error) {
	h := &history{Plan: p, Stretch: st, ctx: ctx, vantages: map[int]*vantage{}}
	here, err := h.vantage(st.From)
	if err != nil {
		return nil, err
	}
	s, err := h.rewind(here)
	if err != nil {
		return nil, err
	}
	defer s.release()
	if err := s.run.prepare(); err != nil {
		return nil, err
	}
	input := &storage{elem: st.Input.Elem, host: st.Input.Elem.Make(0), dropped: h.firstRead, waiting: waiting{stream: st.Input}}
	s.arrays[st.Input] = input

	// Passes that were set back make again what later ones read from before the stretch.
	if s.passed(st.Passed); st.From > 0 {
		if err := s.take(st, st.From, false); err != nil {
			return nil, err
		}
	}
	before := s.startAfresh(here.Boundary)
	s.passed(st.Passed)
	if err := s.take(st, st.To, true); err != nil {
		return nil, err
	}
	return s.parts(before)
}

// passed sets each of givens to the lanes that its domain has had.
func (s *streamer) passed(givens map[*prim.Node]*prim.Domain) {
	for given, d := range givens {
		for _, p := range s.passes {
			if slices.Contains(p.Uniforms, given) {
				s.known[given] = s.now(p.Windows.Passed[d])
			}
		}
	}
}

// take reads the input up to end, a block at a time, and has the passes catch up.
// Algorithms take part only in the stretch proper.
func (s *streamer) take(st Stretch, end int, proper bool) error {
	input := s.arrays[st.Input]
	reads := func(p *progress) bool { return !p.finished && slices.Contains(p.Reads, st.Input) }
	for more := true; more; more = input.length() < end {
		if st.Input.Result || slices.ContainsFunc(s.passes, reads) {
			n := min(end-input.length(), s.largest(input.elem.Size))
			tail, err := s.room(st.Input, n)
			if err == nil && n > 0 {
				err = st.Read(tail.Data, input.length(), n)
			}
			if err != nil {
				return err
			}
			input.len += n
		} else {
			input.dropped, input.len = end, 0
		}
		if proper && st.Last && input.length() == end {
			input.waiting = nil
		}
		for _, p := range s.passes {
			if proper || p.Algorithm == nil {
				if err := s.step(p); err != nil {
					return err
				}
			}
		}
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// step is advance, but that an algorithm's bad element is its part's failure. An earlier stretch's may win.
func (s *streamer) step(p *progress) error {
	err := s.advance(p)
	if a := p.Algorithm; err != nil && a != nil && a.Checks && !errors.Is(err, ErrTooLarge) {
		p.finished = true
		return s.fail(a, err)
	}
	return err
}

// startAfresh forgets what the results have had so far, as far as no pass uses
// that. It returns what is left of each, which the stretch hasn't added.
func (s *streamer) startAfresh(b Boundary) []Part {
	before := make([]Part, len(s.Results))
	for i, n := range s.Results {
		if n.Op == prim.Len {
			before[i].Count = s.arrays[n.Array].length()
		} else if _, carried := b.Values[n]; carried {
			before[i].Restarts = true
		} else if n.Op == prim.Fold {
			*s.sumOf(n) = Total{}
		} else {
			before[i].Count = s.sumOf(n).Count
		}
	}
	for _, p := range s.passes {
		if p.Algorithm != nil {
			p.taken = s.arrays[p.Reads[0]].length()
		}
	}
	return before
}

// sumOf returns what the windows so far have found of a total, without its init.
func (s *streamer) sumOf(total *prim.Node) *Total {
	for _, p := range s.passes {
		if i := slices.Index(p.Totals, total); i >= 0 {
			return &p.totals[i]
		}
	}
	return nil
}

// parts ends the stretch, and returns what it has added to before.
func (s *streamer) parts(before []Part) ([]Part, error) {
	parts := slices.Clone(before)
	for i, n := range s.Results {
		parts[i].Closed = !isWaiting(s.now(n).failed)
	}
	for _, p := range s.passes {
		if p.Algorithm == nil || p.finished {
			continue
		}
		for _, in := range p.Reads { // so that it hands over its pieces
			s.arrays[in].waiting = nil
		}
		if err := s.step(p); err != nil {
			return nil, err
		}
	}
	for i, n := range s.Results {
		part, u := &parts[i], s.now(n)
		if u.failed != nil && !isWaiting(u.failed) {
			part.Closed, part.Failed = true, u.failed
		}
		if n.Op != prim.Len {
			sum := s.sumOf(n)
			part.Count, part.Data = sum.Count-before[i].Count, sum.Value
			continue
		}
		stored := s.arrays[n.Array]
		if part.Count = stored.length() - before[i].Count; n.Array.Result || n.Array.By != nil {
			if err := s.bring(stored, nil); err != nil {
				return nil, blame(n.Array, err)
			}
			part.Data = stored.at(before[i].Count - stored.dropped)
		}
	}
	return parts, nil
}

// Conclude runs p, which has only the passes that stretches can't, given the
// fold of all their parts of each Count, Fold and Len that they can find.
func (p *Plan) Conclude(ctx context.Context, found map[*prim.Node]Part) ([]Result, error) {
	r := p.newRun(ctx)
	defer r.release()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	for n, part := range found {
		var open error
		if !part.Closed {
			open = waiting{}
		}
		switch {
		case n.Op != prim.Len && part.Closed:
			r.total(n, Total{Count: part.Count, Value: part.Data}, part.Failed)
		case n.Op != prim.Len:
			r.total(n, Total{Count: part.Count, Value: part.Data}, open)
		case part.Data != nil:
			r.arrays[n.Array] = &storage{elem: n.Array.Elem, host: part.Data, len: part.Count, failed: part.Failed}
		default:
			r.arrays[n.Array] = &storage{elem: n.Array.Elem, dropped: part.Count, failed: part.Failed, waiting: open}
		}
	}
	return r.stream()
}

// Combine returns the outputs of a for several stretches, given theirs laid end to end.
func (p *Plan) Combine(ctx context.Context, a *prim.Algorithm, pieces []Part) ([]Part, error) {
	s := &streamer{run: p.newRun(ctx)}
	at := &progress{Pass: &Pass{Algorithm: a}}
	at.outputs = s.temporaries(a.Out)
	for i, piece := range pieces {
		s.arrays[at.outputs[i]].host, s.arrays[at.outputs[i]].len = piece.Data, piece.Count
	}
	failed, err := s.combine(at)
	if err != nil {
		return nil, err
	}
	var combined []Part
	for _, out := range at.outputs {
		combined = append(combined, Part{Count: s.arrays[out].len, Data: s.arrays[out].host})
	}
	return combined, failed
}

func (p *Plan) newRun(ctx context.Context) *run {
	return &run{Plan: p, Job: new(Job), ctx: ctx, arrays: map[*prim.Array]*storage{}, known: map[*prim.Node]uniform{}, uniforms: map[*prim.Node]uniform{}}
}

// unmeter lets all lanes past the meters in n, since a stretch bounds them anyway.
func (r *run) unmeter(n *prim.Node, seen map[*prim.Node]bool) {
	if seen[n] || n.Domain != nil {
		return
	}
	if seen[n] = true; n.Op == prim.Metered {
		r.known[n] = uniform{int: math.MaxInt}
	}
	for _, arg := range n.Args {
		r.unmeter(arg, seen)
	}
}
