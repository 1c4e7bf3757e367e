package distribute

import (
	"math"
	"slices"
	"sort"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A stream's bytes are dropped by whole pages, so that they lie in a page as they do in their file.
// On AMD's Zen 3, a read takes five times as long if they lie just a few bytes further on.
const page = 4096

// makeRoom returns a place for n more elements at the end of a, or in the user's
// dst as many as fit. It first drops what no pass will read again.
func makeRoom(r *run, a *prim.Array, n int) (*prim.Place, error) {
	stored := r.arrays[a]
	stored.Evict() // a device's copy is about to be out of date
	if !stored.direct && stored.Cap-stored.Len < n {
		drop := min(max(firstNeeded(r, a), stored.Dropped)-stored.Dropped, stored.Len)
		if a.Source != nil && a.Elem.Size == 1 && n >= 16*page {
			drop -= min((stored.Dropped+drop)%page, drop)
		}
		if kept := stored.Len - drop; kept+n > stored.Cap || 2*kept > stored.Cap || stored.lent {
			if err := stored.Resize(nil, max(kept+n, stored.Affordable(kept+n, nextRoom(r, a, kept)+n+n/8)), drop); err != nil {
				return nil, blame(a, err)
			}
			stored.lent = false
		} else {
			a.Elem.Copy(stored.Host, stored.At(drop), kept)
			stored.Dropped, stored.Len = stored.Dropped+drop, kept
		}
	}
	return &prim.Place{Data: stored.At(stored.Len), Len: min(n, stored.Cap-stored.Len), Private: true}, nil
}

// nextRoom returns what to make room for beside the next batch, when a has so many elements. That is twice as many, unless
// a must hold all that comes of a file. Then it is what the rest of that is likely to give, so that a is seldom copied.
func nextRoom(r *run, a *prim.Array, kept int) int {
	const sample, trusted, margin = 1 << 20, 16, 1.2 // bytes, and times
	if kept*a.Elem.Size < sample || len(r.feeds) != 1 || !holdsAll(r, a) {
		return 2 * kept
	}
	for source := range r.feeds {
		if taken, total := elementsOf(r, source); 0 < taken && taken <= total {
			return int(float64(kept) * min(margin*float64(total)/float64(taken), trusted))
		}
	}
	return 2 * kept
}

// holdsAll reports whether a is a result that nothing cuts short, or a pass waits for the whole of it.
func holdsAll(r *run, a *prim.Array) bool {
	waits := func(c cursor) bool { return !c.blocked.final() && slices.Contains(c.Reads, a) }
	return a.Result && !MayStop(r.Stages) || slices.ContainsFunc(r.cursors, waits)
}

// appendTo copies n elements to the end of a.
func appendTo(r *run, a *prim.Array, data unsafe.Pointer, n int) error {
	tail, err := makeRoom(r, a, n)
	if err == nil {
		a.Elem.Copy(tail.Data, data, n)
		r.arrays[a].Len += n
	}
	return err
}

// dropSpent frees a, and then what it was made from, as far as those are complete and no pass will read them again.
func dropSpent(r *run, a *prim.Array) {
	stored := r.arrays[a]
	if a.Source != nil && a.Source.Stream == nil || a.By != nil && !a.By.Early && a.By.Method.Tallies() || stored.Cap == 0 || !stored.final() || firstNeeded(r, a) < max(stored.End(), 1) {
		return
	}
	stored.Free()
	stored.Host, stored.Dropped, stored.Len, stored.Cap = a.Elem.Make(0), stored.End(), 0, 0
	if maker := r.cursorOf(a); maker != nil {
		for _, in := range maker.Reads {
			dropSpent(r, in)
		}
	}
}

// lend notes the arrays of which Go may have given views to a func of l's pass that can keep them.
func lend(l *launch) {
	for _, n := range l.pass.Nodes {
		if n.Op == prim.Map && !n.Func.Builtin && n.Args[0].Op == prim.View &&
			!slices.ContainsFunc(l.Lifts, func(lift *Lift) bool { return lift.Func == n.Func && !lift.Opaque() }) {
			l.arrays[n.Args[0].Array].lent = true
		}
	}
}

// firstNeeded returns the least position in a that is still of use.
func firstNeeded(r *run, a *prim.Array) int {
	if a.Result || !r.Streams || r.keeps(a) {
		return 0
	}
	first, w := math.MaxInt, watermarks{run: r}
	for i := range r.cursors {
		if c := &r.cursors[i]; !c.finished && slices.Contains(c.Reads, a) && (c.pieces == nil || !c.pieces.onlyCounts()) {
			first = min(first, w.firstRead(c, a))
		}
	}
	return first
}

// watermarks are the least values that a run's ints can have on lanes still to come.
// Positions are made of ranks and carries, which only rise, so those are seldom far behind.
type watermarks struct {
	*run
	passes map[*cursor]*bounds
}

// firstRead returns the least position in a that c has yet to read.
func (w *watermarks) firstRead(c *cursor, a *prim.Array) int {
	first := math.MaxInt
	for i, in := range c.Reads {
		if c.Algorithm != nil && c.Algorithm.Method == kernel.Join && i == 2 && in == a {
			first = min(first, w.stored(c.Reads[0], c.pieces.taken[0]))
		} else if c.Algorithm != nil && in == a {
			first = min(first, c.pieces.taken[i])
		}
	}
	for _, n := range c.Nodes {
		switch {
		case n.Func != nil && n.Func.Searches && n.Args[0].Array == a:
			first = min(first, w.arrays[a].Dropped+w.low(c, n))
		case n.Array == a && !viewsRest(n):
			first = min(first, w.low(c, n.Args[0]))
		}
	}
	return first
}

// viewsRest reports whether n is a view of whatever has not been dropped, to be searched.
func viewsRest(n *prim.Node) bool {
	start := n.Args[0].Uniform()
	return start != nil && start.Op == prim.Dropped
}

func (w *watermarks) bounds(c *cursor) *bounds {
	if w.passes[c] == nil {
		set(&w.passes, c, &bounds{leaf: func(n *prim.Node) (prim.Interval, bool) {
			if v, ok := w.final(n); ok {
				return prim.Interval{Lo: v, Hi: v}, true
			}
			low, ok := w.find(c, n)
			return prim.Interval{Lo: low, Hi: math.MaxInt}, ok
		}})
	}
	return w.passes[c]
}

// low returns the low watermark of n.
func (w *watermarks) low(c *cursor, n *prim.Node) int { return w.bounds(c).of(n).Lo }

func (w *watermarks) find(c *cursor, n *prim.Node) (low int, ok bool) {
	carry := func() int { return *(*int)(w.known[c.Resumable.Carried[n]].data) }
	switch {
	case n.Op == prim.Dropped:
		return w.arrays[n.Array].Dropped, true
	case n.Op == prim.Rank:
		return w.now(c.Resumable.Passed[n.Domain]).int, true
	case n.Op == prim.Prev:
		return min(carry(), w.low(c, n.Args[0])), true
	case n.Op == prim.Prefix && n.Func == prim.Greater:
		return carry(), true
	case n.Op == prim.Load:
		return w.stored(n.Array, w.low(c, n.Args[0])), true
	case n.Op == prim.Map && n.Func.Searches:
		starts, x := w.arrays[n.Args[0].Array].Ints(), w.low(c, n.Args[1])
		return max(sort.Search(len(starts), func(i int) bool { return starts[i] > x })-1, 0), true
	}
	return 0, false
}

// final returns the value of n, if it has just one and that can't change.
func (w *watermarks) final(n *prim.Node) (int, bool) {
	if n = n.Uniform(); n == nil || n.Op == prim.Dropped {
		return 0, false
	}
	if n.Op == prim.SoFar {
		n = n.Args[0]
	}
	if n.Op == prim.Calc || n.Op == prim.Select {
		for _, arg := range n.Args {
			if _, ok := w.final(arg); !ok {
				return 0, false
			}
		}
	}
	clear(w.derived)
	v, ok := w.evaluate(n)
	return v.int, ok && v.awaits == nil
}

// stored returns the low watermark of the ints in a from a position on, with those yet to be stored.
func (w *watermarks) stored(a *prim.Array, from int) int {
	if a.Of == nil || a.Elem != prim.Int {
		return math.MinInt
	}
	low, stored := math.MaxInt, w.arrays[a]
	if maker := w.cursorOf(a); !maker.finished {
		low = w.low(maker, a.Of)
	}
	for _, x := range stored.Ints()[min(max(from, stored.Dropped)-stored.Dropped, stored.Len):] {
		low = min(low, x)
	}
	return low
}
