package distribute

import (
	"cmp"
	"math"
	"sort"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// pieces resume an algorithm, by running it on one piece of its input after another.
// A merge's carries are its positions in its inputs, and a tally's is its table.
// A sort has none, and waits for all of its input.
type pieces struct {
	c     *cursor
	taken []int // elements of each input

	// A tally's tables for its pieces so far lie end to end, and are combined now and
	// then. So it takes the memory of its keys, and not of its input.
	tables   []*prim.Array
	combined int // their length when they were last combined

	turn   int  // the input that a Concat has come to
	inLine bool // what it has taken of that doesn't end in LF

	step   int  // the most that a merge or a Concat takes of each input at a time
	wanted bool // the results wait for its next piece
}

func (p *pieces) more(*run) error {
	p.wanted = true
	return nil
}

// catchUp runs the algorithm on as much of its input as is worth it.
func (p *pieces) catchUp() error {
	c, a := p.c, p.c.Algorithm
	switch a.Method {
	case kernel.Merge:
		return p.merge()
	case kernel.Join:
		return p.join()
	case kernel.Concat:
		return p.concat()
	}
	var err error
	switch open := p.incomplete(); {
	case open.final() && p.taken[0] == 0:
		c.finished, err = true, launchPass(c.run, c.Pass, true)
	case a.Combine != nil:
		err = p.tally(open)
	}
	if !c.finished {
		c.blocked = p.incomplete()
		c.publish(c.blocked)
	}
	return err
}

// incomplete returns the cutoff of the shortest input that may yet grow, unless one has failed.
func (p *pieces) incomplete() (open cutoff) {
	shortest := math.MaxInt
	for _, a := range p.c.Reads {
		if stored := p.c.run.arrays[a]; stored.err != nil {
			return cutoff{}
		} else if stored.awaits != nil && stored.End() < shortest {
			open, shortest = stored.cutoff, stored.End()
		}
	}
	return open
}

// tally takes pieces of one size, so that floats don't depend on when the input comes.
func (p *pieces) tally(open cutoff) (err error) {
	r, a := p.c.run, p.c.Algorithm
	end, size := math.MaxInt, 0
	for _, in := range a.In {
		end, size = min(end, r.arrays[in].End()), max(size, r.largest(in.Elem.Size))
	}
	if a.Size != nil {
		size = max(size, r.now(a.Size).int)
	}
	if p.tables == nil {
		p.tables = newTemporaries(r, a.Out)
	}
	var failed error
	for last := false; !last && failed == nil; {
		to := min(end, p.taken[0]+size)
		if last = to == end && open.final(); !last && to-p.taken[0] < size {
			return nil
		}
		ends := make([]int, len(a.In))
		for i := range ends {
			ends[i] = to
		}
		if failed, err = p.run(ends, p.tables, last); err == nil && failed == nil && (last || r.arrays[p.tables[0]].Len > 2*p.combined+size) {
			failed, err = p.combine()
		}
		if err != nil {
			return err
		}
	}
	if p.c.finished = true; failed != nil {
		return failAlgorithm(r, a, failed)
	}
	for i, out := range a.Out {
		r.arrays[out], r.arrays[p.tables[i]] = r.arrays[p.tables[i]], r.arrays[out]
	}
	return nil
}

// run runs the algorithm on its inputs up to ends, and appends what that gives to outputs.
// The last piece meets the errors that its inputs end with.
func (p *pieces) run(ends []int, outputs []*prim.Array, last bool) (failed, err error) {
	r, a := p.c.run, *p.c.Algorithm
	a.In, a.Out, a.Skipped = newTemporaries(r, a.In), newTemporaries(r, a.Out), p.taken
	defer r.forget(a.In)
	defer r.forget(a.Out)
	if err := r.bring(p.c.Reads, nil); err != nil {
		return nil, err
	}
	for i, in := range p.c.Reads {
		whole, piece := r.arrays[in], r.arrays[a.In[i]]
		if piece.Host, piece.Len = whole.At(p.taken[i]-whole.Dropped), ends[i]-p.taken[i]; last {
			piece.err = whole.err
		}
	}
	results := a.Out
	if a.Method == kernel.ReduceByKey && r.Grouping(a.Func).Is != prim.Free { // so values go into the table one by one, when it is combined
		results = a.In
	} else if err := launchPass(r, &Pass{Algorithm: &a, Reads: a.In, Stores: a.Out, Code: p.c.Code, Label: p.c.Label}, true); err != nil {
		return nil, err
	}
	if err := r.bring(results, nil); err != nil {
		return nil, err
	}
	copy(p.taken, ends)
	for i, out := range results {
		piece := r.arrays[out]
		if err := appendTo(r, outputs[i], piece.Host, piece.Len); err != nil {
			return nil, err
		}
		failed = cmp.Or(failed, piece.err)
	}
	return failed, nil
}

// combine replaces the tables of the pieces with one of all of them.
func (p *pieces) combine() (failed, err error) {
	r, own, a := p.c.run, p.c.Algorithm, *p.c.Algorithm.Combine
	a.Stage, a.Size, a.In, a.Out = own.Stage, own.Size, p.tables, newTemporaries(r, own.Out)
	defer r.forget(a.In)
	p.tables = a.Out
	if err := launchPass(r, &Pass{Algorithm: &a, Reads: a.In, Stores: a.Out, Label: p.c.Label}, true); err != nil {
		return nil, err
	}
	p.combined = r.arrays[a.Out[0]].Len
	return r.arrays[a.Out[0]].err, nil
}

// merge merges the elements that nothing still to come can precede. Those are all that there
// is of the input that runs out first, and those of the other that go before its last.
func (p *pieces) merge() error {
	c, r := p.c, p.c.run
	if err := r.bring(c.Reads, nil); err != nil {
		return err
	}
	in, ends, cuts := [2]*array{r.arrays[c.Reads[0]], r.arrays[c.Reads[1]]}, make([]int, 2), [2]cutoff{}
	if p.wanted {
		p.step = min(max(2*p.step, prim.FirstBlock), r.largest(in[0].Elem.Size))
	}
	for i, a := range in {
		if ends[i], cuts[i] = a.End(), a.cutoff; p.wanted && ends[i]-p.taken[i] > p.step {
			ends[i], cuts[i] = p.taken[i]+p.step, cutoff{awaits: p}
		}
		if ends[i] == p.taken[i] && !cuts[i].final() {
			c.finished = cuts[i].err != nil
			c.publish(cuts[i])
			return nil
		}
	}
	if !p.wanted {
		c.publish(cutoff{awaits: p})
		return nil
	}
	p.wanted = false

	at := func(i, position int) unsafe.Pointer { return in[i].At(position - in[i].Dropped) }
	secondGoesFirst := func(first, second int) bool {
		var order int
		c.Algorithm.Func.Map(unsafe.Pointer(&order), []unsafe.Pointer{at(1, second), at(0, first)}, 0, 1, new(int))
		return order < 0
	}
	switch {
	case cuts[0].final() && cuts[1].final():
		c.finished = true
	case cuts[1].final() || !cuts[0].final() && !secondGoesFirst(ends[0]-1, ends[1]-1):
		ends[1] = p.taken[1] + sort.Search(ends[1]-p.taken[1], func(i int) bool { return !secondGoesFirst(ends[0]-1, p.taken[1]+i) })
	default:
		ends[0] = p.taken[0] + sort.Search(ends[0]-p.taken[0], func(i int) bool { return secondGoesFirst(p.taken[0]+i, ends[1]-1) })
	}
	if _, err := p.run(ends, c.Stores, false); err != nil {
		return err
	}
	if c.finished {
		c.publish(cutoff{})
		return nil
	}
	return p.merge() // which finds what it waits for now
}

// newTemporaries returns new, empty arrays like those given, of which nothing is dropped.
func newTemporaries(r *run, like []*prim.Array) (arrays []*prim.Array) {
	for _, a := range like {
		made := &prim.Array{Elem: a.Elem, Stage: a.Stage, Result: true}
		r.newArray(made)
		arrays = append(arrays, made)
	}
	return arrays
}
