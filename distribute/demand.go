package distribute

import (
	"cmp"
	"io"
	"math"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A source is something that a length can wait for.
type source interface {
	// more makes more lanes exist.
	more(r *run) error
}

// onDemand is the policy that asks whichever source the results wait for, until they wait for none.
func onDemand(r *run) policy {
	var asked source
	started := false
	return func() (more bool, err error) {
		if q, ok := asked.(*quota); ok {
			q.fills = r.busy
		}
		if !started {
			started = true
			return true, nil
		}
		if asked, err = wanted(r); asked == nil || err != nil {
			return false, err
		}
		return true, asked.more(r)
	}
}

// wanted returns the source that the results wait for, or else their error if they have one.
// A stream comes last, since its elements would pile up behind any other.
func wanted(r *run) (first source, _ error) {
	if open, err := r.guessed(); err != nil || !open.final() { // the results may rest on one, and on no pass
		return open.awaits, err
	}
	open, err := r.check(r.Requires)
	for i := 0; i <= len(r.Results); i++ {
		cut := open
		if i < len(r.Results) {
			cut = r.now(r.Results[i]).cutoff
		}
		if cut.err != nil && (i < len(r.Results) || first == nil) { // a requirement's comes after the results that precede it
			return nil, cut.err
		}
		if first == nil || isReader(first) && cut.awaits != nil && !isReader(cut.awaits) {
			first = cut.awaits
		}
	}
	return first, err
}

func isReader(s source) bool {
	_, is := s.(*reader)
	return is
}

// A quota is how many have been asked for of some lanes that cost nothing to produce, and may be vast.
type quota struct {
	lanes, step int
	fills       bool // its last step gave some pass a full batch
}

// more takes ever longer steps until they fill a batch, which after a Stride or a Drop takes many more than a batch's lanes.
func (q *quota) more(*run) error {
	if q.step = max(q.step, prim.FirstBlock/2); !q.fills {
		q.step += min(q.step, math.MaxInt-q.step)
	}
	q.lanes += min(q.step, math.MaxInt-q.lanes)
	return nil
}

// A reader appends the elements of a stream to its array.
type reader struct {
	array *prim.Array
	feed  prim.Feed // nil until an element is wanted
}

func (s *reader) more(r *run) error {
	if a := s.array; s.feed == nil {
		feed, err := a.Source.Stream(prim.Pace{
			Block: r.largest(a.Elem.Size), Shared: r.shared(a.Elem.Size), Demand: a.Demand,
			MayStop: r.Streams && MayStop(r.Stages), Yields: r.Terminal().Streams, Patient: r.WholeBlocks,
		})
		if err != nil {
			return blame(a, err)
		}
		s.feed = feed
		set(&r.feeds, a.Stage, feed)
	}
	to := tail{run: r, array: s.array}
	end := s.feed.Next(r.ctx, &to)
	if end != nil {
		s.feed.Close()
		delete(r.feeds, s.array.Stage)
		if end == io.EOF { //nolint:errorlint // a Feed ends with EOF itself
			end = nil
		}
		r.arrays[s.array].cutoff = cutoff{err: end}
	}
	return cmp.Or(r.ctx.Err(), to.err)
}

// A tail implements [prim.Tail].
type tail struct {
	*run
	array *prim.Array
	err   error
}

func (t *tail) Extend(n int, fill func(room unsafe.Pointer) int) {
	var room *prim.Place
	if room, t.err = makeRoom(t.run, t.array, n); t.err == nil {
		t.arrays[t.array].Len += fill(room.Data)
	}
}

func (t *tail) Each(n int, do func(worker, i int)) error {
	return t.Host.Each(t.ctx, t.array.Stage, n, do)
}

// openStream begins to read a. Unless the plan Streams it reads all that is needed, once for the whole job.
func openStream(r *run, a *prim.Array) error {
	stored := r.arrays[a]
	if read, ok := r.streams[a.Source]; ok {
		stored.Host, stored.Len, stored.cutoff = read.Host, read.Len, read.cutoff
		return nil
	}
	stored.awaits = &reader{array: a}
	if r.Streams {
		return nil
	}
	for stored.awaits != nil {
		if err := stored.awaits.more(r); err != nil {
			return err
		}
	}
	set(&r.streams, a.Source, *stored)
	return nil
}
