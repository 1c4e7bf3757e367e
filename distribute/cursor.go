package distribute

import (
	"errors"
	"io"
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A cursor is how far one pass of a run has come. Its carries are the parameters of the pass's Resumable.
type cursor struct {
	*Pass
	run      *run
	totals   []Total
	blocked  cutoff  // what it waits for before it can run at all
	asleep   *reader // it needn't be advanced until this is opened
	finished bool
	repaid   bool // see Code.Repays
	held     bool // it is left out of rounds for now

	lastLanes  int // of the latest batch
	lastStored int // elements, by that
	bytesALane int // that its Flatten is likely to give

	pieces      *pieces // of an algorithm, in a plan that Streams
	speculation speculation
}

// begin puts c before the first lane of p.
func (c *cursor) begin(r *run, p *Pass) {
	if *c = (cursor{Pass: p, run: r}); !r.Streams {
		return
	}
	c.totals, c.speculation = make([]Total, len(p.Totals)), speculation{width: math.MaxInt, trips: fewTrips}
	for _, a := range p.Outputs() {
		r.newArray(a).Host = a.Elem.Make(0)
	}
	if p.Algorithm != nil {
		c.pieces = &pieces{c: c, taken: make([]int, len(p.Reads))}
		return
	}
	if slices.ContainsFunc(p.Sinks, func(s Sink) bool { return s.Method == kernel.Flatten }) {
		c.bytesALane = 256 << 10
	}
	for _, n := range p.Resumable.Carried {
		r.known[n] = value{data: n.Type.Make(1)}
	}
	for _, n := range p.Resumable.Passed {
		if n.Op == prim.Parameter {
			r.known[n] = value{}
		}
	}
}

// advance runs as much of the pass as can be run.
func (c *cursor) advance() error {
	r := c.run
	if c.finished || c.held || c.asleep != nil && c.asleep.feed == nil {
		return nil
	}
	if _, err := r.check(r.Requires); err != nil {
		return err
	}
	if c.Guessing {
		open, err := r.guessed()
		if c.blocked = open; err != nil {
			return err
		} else if !open.final() {
			c.publish(open)
			return nil
		}
	}
	if !r.Streams { // its one batch has all lanes, and no carry in or out
		c.finished = true
		defer c.retire()
		return launchPass(r, c.Pass, true)
	}
	if c.blocked = c.blocker(); !c.blocked.final() {
		c.publish(c.blocked)
		return nil
	}
	if c.Algorithm != nil {
		return c.pieces.catchUp()
	}
	return c.catchUp()
}

// retire frees the temporaries that the pass was the last to read.
func (c *cursor) retire() {
	r := c.run
	for _, arrays := range [...][]*prim.Array{c.Reads, c.Outputs()} {
		for _, a := range arrays {
			if stored := r.arrays[a]; a.Source == nil && !a.Result && stored != nil && !r.isRead(a) {
				stored.Free()
			}
		}
	}
}

// blocker returns the cutoff of something whose final value the pass needs before it can start, as Reverse does a length.
func (c *cursor) blocker() cutoff {
	for _, a := range c.Reads {
		switch maker := c.run.cursorOf(a); {
		case maker == nil:
		case !maker.blocked.final():
			return maker.blocked
		case !maker.finished && a.By != nil && a.By.Lanes != nil && !a.By.Early: // it may have a length before it has elements
			return c.run.arrays[a].cutoff
		}
	}
	needs := c.Uniforms
	if a := c.Algorithm; a != nil && a.Size != nil {
		needs = []*prim.Node{a.Size}
	}
	clear(c.run.derived)
	for _, n := range needs {
		if v, _ := c.run.evaluate(n); v.awaits != nil {
			return v.cutoff
		}
	}
	return cutoff{}
}

// available returns how many lanes exist, and can be run. That is no more than a pass over the same lanes has, if this one reads what that stores.
func (c *cursor) available() value {
	lanes := c.run.now(c.Domains[0].Count)
	for _, a := range c.Reads {
		if maker := c.run.cursorOf(a); maker != nil && !maker.finished && a.By == nil && maker.Domains[0] == c.Domains[0] {
			if done := c.run.known[maker.Resumable.Passed[c.Domains[0]]].int; done < lanes.int {
				lanes = value{int: done, cutoff: c.run.arrays[a].cutoff}
			}
		}
	}
	return lanes
}

// catchUp takes the pass through all the lanes that it is known to have, in batches that start small and double.
func (c *cursor) catchUp() (err error) {
	r, passed := c.run, c.Resumable.Passed[c.Domains[0]]
	lanes := c.available()
	whole, first := r.span, r.known[passed].int
	var failed error
	for failed == nil && r.now(c.Resumable.Stopped).int == 0 {
		done, most := r.known[passed].int, c.fullBatch()
		full := min(most, max(done, prim.FirstBlock), c.speculation.width)
		size := min(lanes.int-done, full)
		if lanes.awaits != nil && (size <= 0 || size < full && c.FullBatches) {
			c.publish(lanes.cutoff)
			return nil
		}
		if size <= 0 {
			failed = lanes.err
			break
		}
		r.span = whole.part(done-first, done-first+size, lanes.int-first)
		if size, failed, err = c.speculation.try(c, c.Resumable.Batch, size); err != nil || c.speculation.stalled {
			return err
		}
		r.known[passed] = value{int: done + size}
		r.busy = r.busy || 2*size >= most
	}
	if last := c.Resumable.Closing; failed == nil && last != nil {
		if _, failed, err = c.speculation.try(c, last, 0); err != nil || c.speculation.stalled {
			return err
		}
	}
	if len(c.Sinks) > 0 && r.feedings[c.Sinks[0].Algorithm] == nil { // it has had no lanes
		if _, err := c.batch(c.Resumable.Batch, 0, true); err != nil {
			return err
		}
	}
	c.finished = true
	c.publish(cutoff{err: failed})
	for _, s := range c.Sinks {
		r.feedings[s.Algorithm].failed = failed
		if err := c.Label.Do(r.ctx, func() error { return drain(r, s.Algorithm, true) }); err != nil {
			return err
		}
	}
	return nil
}

// guessesRoom reports whether a batch gets room in a for about as many elements as the last one stored, and not for one from each lane.
func (c *cursor) guessesRoom(a *prim.Array) bool {
	return c.Code == nil && a.At == nil && !a.Of.Domain.Predictable() && !c.run.arrays[a].direct
}

// batch runs so many lanes, from the carries in to the carries out. If one fails, what came before it is kept.
// After a fault it runs them again in Go loops, or unless fallBack returns ErrFault and changes nothing.
func (c *cursor) batch(f *Form, lanes int, fallBack bool) (failed, err error) {
	r := c.run
	r.known[c.Resumable.Width] = value{int: lanes}
	for i, total := range c.Totals {
		if seed, ok := c.Resumable.Seeds[total]; ok {
			r.known[seed.Count], r.known[seed.Value] = value{int: c.totals[i].Count}, value{data: c.totals[i].Value}
			if c.totals[i].Count == 0 {
				r.known[seed.Value] = value{data: total.Type.Make(1)}
			}
		}
	}
	part := *f.Pass
	code := c.Generated()
	if c.repaid = c.repaid || code == nil || code.Repays == nil || code.Repays(r.known[c.Resumable.Passed[c.Domains[0]]].int+lanes); !c.repaid {
		part.Code, part.Front = nil, nil
	}
	part.Stores = make([]*prim.Array, len(f.Stores))
	for i, a := range c.Stores {
		tail, room := *f.Stores[i], lanes+len(c.Domains) // more than Close domains add
		guessed := c.guessesRoom(a) && 2*c.lastStored+prim.FirstBlock < room
		if guessed {
			room = 2*c.lastStored + prim.FirstBlock
		}
		if tail.Into, err = makeRoom(r, a, room); err != nil {
			return nil, err
		}
		tail.Into.Guessed = guessed
		part.Stores[i] = &tail
	}
	defer r.forget(part.Stores)

	clear(r.derived)
	if err := launchPass(r, &part, fallBack); err != nil {
		return nil, c.restate(err)
	}
	c.lastLanes, c.lastStored = lanes, 0
	for i, tail := range part.Stores {
		stored := r.arrays[tail]
		if tail.Into.Guessed && !stored.direct {
			err = appendTo(r, c.Stores[i], stored.Host, stored.Len)
		} else if _, err = deliver(r, tail); err == nil {
			r.arrays[c.Stores[i]].Len += stored.Len
		}
		if err != nil {
			return nil, err
		}
		failed, c.lastStored = stored.err, max(c.lastStored, stored.Len)
	}
	for _, total := range f.Totals {
		failed = r.known[total].err
	}
	for _, s := range c.Sinks {
		out, before := r.arrays[s.Out[0]], r.arrays[s.Out[0]].End()
		failed = r.feedings[s.Algorithm].failed
		if err := drain(r, s.Algorithm, false); err != nil {
			return nil, err
		}
		if s.Method == kernel.Flatten {
			const least = 64 // bytes for each element, so that little can pile up when they come to give more
			c.bytesALane = max((out.End()-before)*out.Elem.Size, least*r.feedings[s.Algorithm].Taken) / max(lanes, 1)
		}
	}
	for i, total := range c.Totals {
		if err := c.add(&c.totals[i], total, r.known[f.Parts[i]]); failed == nil {
			failed = err
		}
	}
	for _, carry := range f.Carries {
		if out := r.known[carry.Out]; carry.Out.Op == prim.Count {
			r.known[carry.In] = value{int: r.known[carry.In].int + out.int}
		} else if out.int > 0 {
			r.known[carry.In] = value{data: out.data}
		}
	}
	return failed, c.yield()
}

// restate turns a batch's want of room into that of the user's whole dst.
func (c *cursor) restate(err error) error {
	if !errors.Is(err, io.ErrShortBuffer) {
		return err
	}
	for _, a := range c.Stores {
		if c.run.arrays[a].direct {
			return short(a)
		}
	}
	return err
}

// add folds a batch's part of total into sum.
func (c *cursor) add(sum *Total, total *prim.Node, part value) (err error) {
	if fold := part.data; total.Op == prim.Fold && part.int > 0 {
		if _, seeded := c.Resumable.Seeds[total]; sum.Count > 0 && !seeded {
			fold, err = foldAfter(sum.Value, total, part)
		}
		if err != nil {
			return err
		}
		sum.Value = fold
	}
	sum.Count += part.int
	return nil
}

// yield hands the consumer what has just been stored for it.
func (c *cursor) yield() error {
	for _, a := range c.Stores {
		switch stored := c.run.arrays[a]; {
		case a.Consumed:
			data, n := stored.Host, stored.Len
			stored.Dropped, stored.Len = stored.End(), 0
			var err error
			if a.Writer != nil {
				err = c.run.writer.write(a, stored, n)
			} else {
				err = c.run.Yield(data, n)
			}
			if err != nil {
				return err
			}
		case a.Into != nil && stored.Len > a.Into.Len:
			return short(a)
		}
	}
	return nil
}

// publish tells later passes what this one has found, and what ended it or holds it up.
func (c *cursor) publish(cut cutoff) {
	c.asleep, _ = cut.awaits.(*reader)
	for _, a := range c.Outputs() {
		c.run.arrays[a].cutoff = cut
	}
	for i, total := range c.Totals {
		c.run.setTotal(total, c.totals[i], cut)
	}
}
