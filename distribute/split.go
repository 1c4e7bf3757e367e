package distribute

import (
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Split is the elements of a stream from one position to another. Its lanes,
// in each pass, are those that a run of the whole stream would come to meanwhile.
type Split struct {
	Input    *prim.Array
	From, To int
	Last     bool // the stream ends at To

	// Read fills dst with the n elements from a position, which may be before From.
	Read func(dst unsafe.Pointer, at, n int) error

	// Before returns a boundary at a position, or else the nearest before it. From has one.
	Before func(at int) (Boundary, error)

	// Passed are parameters to set to the number of lanes that a domain has had at From.
	Passed map[*prim.Node]*prim.Domain
}

// A Partial is what a split adds to one of a plan's results: a Count, a Fold or a Len.
type Partial struct {
	Count int
	Data  unsafe.Pointer // a fold, or the elements of a result or of an algorithm's output

	Restarts bool  // the fold takes the place of that of earlier splits
	Closed   bool  // later splits add nothing
	Failed   error // what ended it early
}

// laterSplits is the source of what lies past a split.
type laterSplits struct{}

func (laterSplits) more(*run) error {
	return errors.New("ranges: a result waits for a split that hasn't reported")
}

var unread = cutoff{awaits: laterSplits{}}

// RunSplit returns a split's part of each result of p, which Streams.
func RunSplit(ctx context.Context, p *Plan, split Split) ([]Partial, error) {
	h := &replay{plan: p, Split: split, ctx: ctx, checkpoints: map[int]*checkpoint{}}
	here, err := h.checkpoint(split.From)
	if err != nil {
		return nil, err
	}
	r, err := h.rewind(here)
	if err != nil {
		return nil, err
	}
	defer r.release()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	input := r.newArray(split.Input)
	input.Host, input.Dropped, input.cutoff = input.Elem.Make(0), h.firstRead, unread
	s := splitRun{r, split}

	// Passes that were set back make again what later ones read from before the split.
	if split.From > 0 {
		if err := s.readUpTo(split.From, false); err != nil {
			return nil, err
		}
	}
	before := s.startAfresh(here.Boundary)
	if err := s.readUpTo(split.To, true); err != nil {
		return nil, err
	}
	return s.partials(before)
}

type splitRun struct {
	*run
	Split
}

// readUpTo drives the run by the policy that reads the input up to end, a block at a time.
// Algorithms take part only in the split proper.
func (s splitRun) readUpTo(end int, proper bool) error {
	for i := range s.cursors {
		c := &s.cursors[i]
		c.held = c.Algorithm != nil && !proper
		for parameter, d := range s.Passed {
			if slices.Contains(c.Uniforms, parameter) {
				s.known[parameter] = s.now(c.Resumable.Passed[d])
			}
		}
	}
	input, started := s.arrays[s.Input], false
	return s.drive(func() (more bool, err error) {
		if started && input.End() >= end {
			return false, nil
		}
		if started = true; s.Input.Result || s.isRead(s.Input) {
			n := min(end-input.End(), s.largest(input.Elem.Size))
			var tail *prim.Place
			if tail, err = makeRoom(s.run, s.Input, n); err == nil && n > 0 {
				err = s.Read(tail.Data, input.End(), n)
			}
			input.Len += n
		} else {
			input.Dropped, input.Len = end, 0
		}
		if proper && s.Last && input.End() == end {
			input.cutoff = cutoff{}
		}
		return true, err
	})
}

// startAfresh forgets what the results have had so far, as far as no pass uses
// that. It returns what is left of each, which the split hasn't added.
func (s splitRun) startAfresh(b Boundary) []Partial {
	before := make([]Partial, len(s.Results))
	for i, n := range s.Results {
		if n.Op == prim.Len {
			before[i].Count = s.arrays[n.Array].End()
		} else if _, carried := b.Values[n]; carried {
			before[i].Restarts = true
		} else if n.Op == prim.Fold {
			*s.sumOf(n) = Total{}
		} else {
			before[i].Count = s.sumOf(n).Count
		}
	}
	for _, c := range s.cursors {
		for i := 0; c.Algorithm != nil && i < len(c.Reads); i++ {
			c.pieces.taken[i] = s.arrays[c.Reads[0]].End()
		}
	}
	return before
}

// sumOf returns what the batches so far have found of a total, without its init.
func (s splitRun) sumOf(total *prim.Node) *Total {
	for _, c := range s.cursors {
		if i := slices.Index(c.Totals, total); i >= 0 {
			return &c.totals[i]
		}
	}
	return nil
}

// partials ends the split, and returns what it has added to before.
func (s splitRun) partials(before []Partial) ([]Partial, error) {
	partials := slices.Clone(before)
	for i, n := range s.Results {
		partials[i].Closed = s.now(n).awaits == nil
	}
	for i := range s.cursors {
		if c := &s.cursors[i]; c.Algorithm != nil && !c.finished {
			for _, in := range c.Reads { // so that it hands over its table
				s.arrays[in].awaits = nil
			}
			if err := c.advance(); err != nil {
				return nil, err
			}
		}
	}
	for i, n := range s.Results {
		partial := &partials[i]
		if err := s.now(n).err; err != nil {
			partial.Closed, partial.Failed = true, err
		}
		if n.Op != prim.Len {
			sum := s.sumOf(n)
			partial.Count, partial.Data = sum.Count-before[i].Count, sum.Value
			continue
		}
		stored := s.arrays[n.Array]
		if partial.Count = stored.End() - before[i].Count; n.Array.Result || n.Array.By != nil {
			if err := stored.Bring(nil); err != nil {
				return nil, blame(n.Array, err)
			}
			partial.Data = stored.At(before[i].Count - stored.Dropped)
		}
	}
	return partials, nil
}

// Conclude runs p, which has only the passes that splits can't, given the
// fold of all their parts of each Count, Fold and Len that they can find.
func Conclude(ctx context.Context, p *Plan, found map[*prim.Node]Partial) ([]Result, error) {
	r := newRun(ctx, p, new(Job))
	defer r.release()
	if err := r.prepare(); err != nil {
		return nil, err
	}
	for n, partial := range found {
		cut := unread
		if partial.Closed {
			cut = cutoff{err: partial.Failed}
		}
		if n.Op != prim.Len {
			r.setTotal(n, Total{Count: partial.Count, Value: partial.Data}, cut)
		} else if a := r.newArray(n.Array); partial.Data != nil {
			a.Host, a.Len, a.err = partial.Data, partial.Count, partial.Failed
		} else {
			a.Dropped, a.cutoff = partial.Count, cut
		}
	}
	return r.conclude()
}

// Combine returns the outputs of a for several splits, given theirs laid end to end.
func Combine(ctx context.Context, p *Plan, a *prim.Algorithm, tables []Partial) ([]Partial, error) {
	r := newRun(ctx, p, new(Job))
	all := pieces{c: &cursor{run: r, Pass: &Pass{Algorithm: a, Label: Label{alone: ctx}}}, tables: newTemporaries(r, a.Out)}
	for i, table := range tables {
		r.arrays[all.tables[i]].Host, r.arrays[all.tables[i]].Len = table.Data, table.Count
	}
	failed, err := all.combine()
	if err != nil {
		return nil, err
	}
	var combined []Partial
	for _, out := range all.tables {
		combined = append(combined, Partial{Count: r.arrays[out].Len, Data: r.arrays[out].Host})
	}
	return combined, failed
}
