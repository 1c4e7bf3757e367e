package exec

import (
	"math"
	"slices"
	"sort"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// room returns a place for n more elements at the end of a, or in the user's
// dst as many as fit. It makes room by dropping what no pass will read again.
func (s *streamer) room(a *prim.Array, n int) (*prim.Place, error) {
	stored := s.arrays[a]
	if stored.block != nil { // a device's copy, which is about to be out of date
		stored.block.Release()
		stored.block = nil
	}
	if !stored.direct && stored.cap-stored.len < n {
		old := *stored
		drop := min(max(s.firstNeeded(a), old.dropped)-old.dropped, old.len)
		kept := old.len - drop
		if kept+n > old.cap || 2*kept > old.cap || s.mayBeKept(a) {
			room := 2*kept + n + n/8
			if err := s.allocate(stored, nil, room); err != nil {
				return nil, blame(a, err)
			}
			s.free(new(old))
			stored.cap = room
		}
		a.Elem.Copy(stored.host, old.at(drop), kept)
		stored.dropped, stored.len = old.dropped+drop, kept
	}
	return &prim.Place{Data: stored.at(stored.len), Len: min(n, stored.cap-stored.len)}, nil
}

// append copies n elements to the end of a.
func (s *streamer) append(a *prim.Array, data unsafe.Pointer, n int) error {
	tail, err := s.room(a, n)
	if err == nil {
		a.Elem.Copy(tail.Data, data, n)
		s.arrays[a].len += n
	}
	return err
}

// mayBeKept reports whether a func that can keep a view has had views of a.
func (s *streamer) mayBeKept(a *prim.Array) bool {
	return slices.ContainsFunc(s.passes, func(p *progress) bool {
		return p.Code == nil && slices.ContainsFunc(p.Nodes, func(n *prim.Node) bool {
			return n.Op == prim.Map && !n.Func.Builtin && n.Args[0].Op == prim.View && n.Args[0].Array == a
		})
	})
}

// firstNeeded returns the least position in a that is still of use.
func (s *streamer) firstNeeded(a *prim.Array) int {
	if a.Result || !s.Streams {
		return 0
	}
	first := math.MaxInt
	f := floors{s, map[lane]int{}}
	for _, p := range s.passes {
		if p.finished || !slices.Contains(p.Reads, a) {
			continue
		}
		if p.Algorithm != nil {
			first = min(first, p.taken)
		}
		for _, n := range p.Nodes {
			switch {
			case n.Func != nil && n.Func.Searches && n.Args[0].Array == a:
				first = min(first, s.arrays[a].dropped+f.of(p, n))
			case n.Array == a && !viewsRest(n):
				first = min(first, f.of(p, n.Args[0]))
			}
		}
	}
	return first
}

// viewsRest reports whether n is a view of whatever has not been dropped, to be searched.
func viewsRest(n *prim.Node) bool {
	start := n.Args[0].Uniform()
	return start != nil && start.Op == prim.Dropped
}

// floors finds the least value that an int can have on lanes still to come.
// Positions are made of ranks and carries, which only rise, so that is seldom far behind.
type floors struct {
	*streamer
	found map[lane]int
}

// A lane is a node in a pass.
type lane struct {
	*progress
	*prim.Node
}

func (f floors) of(p *progress, n *prim.Node) int {
	floor, ok := f.found[lane{p, n}]
	if !ok {
		floor = max(f.find(p, n), n.Lo)
		f.found[lane{p, n}] = floor
	}
	return floor
}

func (f floors) find(p *progress, n *prim.Node) int {
	arg := func(i int) int { return f.of(p, n.Args[i]) }
	if value, ok := f.final(n); ok {
		return value
	}
	switch n.Op {
	case prim.Dropped:
		return f.arrays[n.Array].dropped
	case prim.Rank:
		return f.now(p.Windows.Passed[n.Domain]).int
	case prim.Narrow:
		return arg(0)
	case prim.Select:
		return min(arg(1), arg(2))
	case prim.Prev:
		return min(*(*int)(f.known[p.Windows.Carried[n]].data), arg(0))
	case prim.Calc:
		return f.calc(p, n)
	case prim.Load:
		return f.stored(n.Array, arg(0))
	case prim.Map:
		if n.Func.Searches {
			starts, x := f.arrays[n.Args[0].Array].ints(), arg(1)
			return max(sort.Search(len(starts), func(i int) bool { return starts[i] > x })-1, 0)
		}
	}
	return math.MinInt
}

// final returns the value of n, if it has just one and that can't change.
func (f floors) final(n *prim.Node) (value int, ok bool) {
	if n = n.Uniform(); n == nil || n.Op == prim.Dropped {
		return 0, false
	}
	if n.Op == prim.SoFar {
		n = n.Args[0]
	}
	if n.Op == prim.Calc || n.Op == prim.Select {
		for _, arg := range n.Args {
			if _, ok := f.final(arg); !ok {
				return 0, false
			}
		}
	}
	clear(f.uniforms)
	u, ok := f.evaluate(n)
	return u.int, ok && !isWaiting(u.failed)
}

func (f floors) calc(p *progress, n *prim.Node) int {
	x, y := f.of(p, n.Args[0]), f.of(p, n.Args[1])
	ceiling, fixed := f.final(n.Args[1])
	if !fixed {
		ceiling = n.Args[1].Hi
	}
	switch {
	case n.Calc == ir.MinS || n.Calc == ir.MaxS:
		return prim.Calculate(n.Calc, x, y)
	case n.Calc == ir.Add:
		return sum(x, y)
	case n.Calc == ir.Sub && ceiling != math.MinInt:
		return sum(x, -ceiling)
	case n.Calc == ir.Mul && x >= 0 && y > 0:
		return min(x, math.MaxInt/y) * y
	case n.Calc == ir.DivU && x >= 0 && y >= 0 && ceiling > 0:
		return x / ceiling
	}
	return math.MinInt
}

// sum adds two floors. That of a sum that may wrap is the least int.
func sum(x, y int) int {
	if s := x + y; x != math.MinInt && y != math.MinInt && s < x == (y < 0) {
		return s
	}
	return math.MinInt
}

// stored returns the floor of the ints in a from a position on, with those yet to be stored.
func (f floors) stored(a *prim.Array, from int) int {
	if a.Of == nil || a.Elem != prim.Int {
		return math.MinInt
	}
	floor, stored := math.MaxInt, f.arrays[a]
	if maker := f.makers[a]; !maker.finished {
		floor = f.of(maker, a.Of)
	}
	for _, x := range stored.ints()[min(max(from, stored.dropped)-stored.dropped, stored.len):] {
		floor = min(floor, x)
	}
	return floor
}
