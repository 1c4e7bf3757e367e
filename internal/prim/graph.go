package prim

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Graph makes nodes and domains. Its zero value is ready to use.
type Graph struct {
	Stage    *Stage // the one being lowered
	Requires []Requirement

	// Streaming says that the plan will run in batches, so any length but a Const may grow.
	Streaming bool

	// Sharded says that it will start midway on many machines, so nothing can be folded from left to right.
	Sharded bool

	// Numbers, if set, reports whether the nodes of a func get an Index.
	Numbers func(*Func) bool
	index   **Node // which is then this, if set, and otherwise their Rank

	nodes   map[nodeKey]*Node
	domains map[Domain]*Domain
	inFull  map[*Node]*Node
	last    int
}

// A Requirement fails the run with Err unless the uniform Holds is true.
type Requirement struct {
	Holds *Node
	Err   error
	Stage *Stage

	// Waived says that a later stage may end the run before Holds can be known.
	Waived bool
}

type nodeKey struct {
	op         Op
	calc       ir.Op
	flag       bool
	typ        *Type
	domain, of *Domain
	args       [5]*Node // and then the guard and the index
	fn         *Func
	array      *Array
	data       unsafe.Pointer
	value      int
}

// add returns the graph's one copy of n.
func (g *Graph) add(n Node) *Node {
	if n.Func != nil && (n.Op == Window || g.Numbers != nil && (n.Domain != nil || n.Of != nil) && g.Numbers(n.Func)) {
		n.Index = g.number(cmp.Or(n.Domain, n.Of))
	}
	key := nodeKey{n.Op, n.Calc, n.Literal || n.Inclusive, n.Type, n.Domain, n.Of, [5]*Node{3: n.Guard, 4: n.Index}, n.Func, n.Array, n.Data, n.Width}
	copy(key.args[:3], n.Args)
	if n.Op == Const && n.Lo == n.Hi {
		key.data, key.value = nil, n.Lo
	}
	if old := g.nodes[key]; old != nil {
		return old
	}
	made := new(n)
	g.last++
	made.ID, made.Weight = g.last, 1
	if made.Stage == nil {
		made.Stage = g.Stage
	}
	if made.Domain != nil {
		inherit(made)
	}
	if g.nodes == nil {
		g.nodes = map[nodeKey]*Node{}
	}
	g.nodes[key] = made
	return made
}

func (g *Graph) number(d *Domain) *Node {
	if g.index != nil {
		return *g.index
	}
	return g.Rank(d)
}

// Numbered returns what build does, and gives the funcs that that calls an index other than their Rank, or nil for none.
func (g *Graph) Numbered(index *Node, build func() *Node) *Node {
	outer := g.index
	defer func() { g.index = outer }()
	g.index = &index
	return build()
}

// inherit works out what follows from n's inputs.
func inherit(n *Node) {
	n.Checks, n.reach = n.Func != nil && n.Func.Checks || n.Array != nil && n.Array.checks(), 0
	n.inOrder = false
	for _, in := range n.Inputs() {
		n.Checks = n.Checks || in.Checks
		n.reach, n.inOrder = max(n.reach, in.reach), n.inOrder || in.inOrder
		n.Weight = min(n.Weight+in.Weight, math.MaxInt32/2)
	}
	switch n.Op {
	case Prev:
		n.reach++
		n.inOrder = n.reach >= unreachable
	case Prefix, Row:
		n.reach, n.inOrder = unreachable, true
	case Window:
		n.reach = unreachable
	}
}

// unknown returns n with the widest bounds.
func unknown(n Node) Node {
	if n.Lo, n.Hi = math.MinInt, math.MaxInt; n.Type == Bool {
		n.Lo, n.Hi = 0, 1
	}
	return n
}

func (g *Graph) domain(d Domain) *Domain {
	if old := g.domains[d]; old != nil {
		return old
	}
	made := new(d)
	g.last++
	made.ID, made.Stage = g.last, g.Stage
	if g.domains == nil {
		g.domains = map[Domain]*Domain{}
	}
	g.domains[d] = made
	return made
}

// Lanes returns the Root domain of n lanes.
func (g *Graph) Lanes(n *Node) *Domain {
	if n.Op == Const {
		n = g.Int(n.Lo)
	}
	return g.domain(Domain{Kind: Root, Count: n, APriori: true, Bound: max(n.Hi, 0)})
}

// Masked returns the Filter domain of keep.
func (g *Graph) Masked(keep *Node) *Domain {
	return g.domain(Domain{Kind: Filter, Parent: keep.Domain, Keep: keep, Bound: keep.Domain.Bound})
}

// Leading is Masked for a keep that never holds again once it has failed.
func (g *Graph) Leading(keep *Node) *Domain {
	return g.MaskedUntil(keep, Stop{g.Masked(g.Not(keep)), g.Lit(1)})
}

// Checked returns v on a domain of its own, whose lanes exist only once v has been computed.
// So a later stage can't skip an element, and with it the error of that element.
func (g *Graph) Checked(v *Node) *Node {
	keep := g.Call(Evaluated(v.Type), nil, v)
	return g.On(g.domain(Domain{Kind: Check, Parent: v.Domain, Keep: keep, Bound: v.Domain.Bound}), v)
}

// Sliced returns a Slice domain of d. A nil count is no limit.
func (g *Graph) Sliced(d *Domain, start, step int, count *Node) *Domain {
	s := index.Slice{Start: start, Step: step, Count: index.Unlimited}
	if count != nil {
		s.Count = count.Hi
	}
	sliced := g.domain(Domain{Kind: Slice, Parent: d, Start: start, Step: step, Count: count, APriori: d.APriori, Bound: s.Len(d.Bound)})
	if count != nil {
		sliced.Stop = Stop{sliced, count}
	}
	return sliced
}

// Closed returns the Close domain of d.
func (g *Graph) Closed(d *Domain) *Domain {
	return g.domain(Domain{Kind: Close, Parent: d, APriori: d.APriori, Bound: max(d.Bound, d.Bound+1)})
}

// Expanded returns the Expand domain of counts, and the Copy of each of its lanes.
func (g *Graph) Expanded(counts *Node) (copy *Node) {
	d := g.domain(Domain{Kind: Expand, Parent: counts.Domain, Count: counts, Bound: math.MaxInt})
	return g.add(Node{Op: Copy, Type: Int, Domain: d, Hi: counts.Hi})
}

// Row returns the primitive of that name.
func (g *Graph) Row(op *Func, v *Node, width int) *Node {
	return g.add(unknown(Node{Op: Row, Type: v.Type, Domain: v.Domain, Func: op, Args: []*Node{v}, Width: width}))
}

// Window returns the primitive of that name. Its init may be nil.
func (g *Graph) Window(op *Func, v, init *Node, width int) *Node {
	return g.add(unknown(Node{Op: Window, Type: v.Type, Domain: v.Domain, Func: op, Args: andIfSet(v, init), Width: width}))
}

func andIfSet(v, other *Node) []*Node {
	if other == nil {
		return []*Node{v}
	}
	return []*Node{v, other}
}

// Length returns the number of lanes in d. It takes a pass unless that is known a priori.
func (g *Graph) Length(d *Domain) *Node {
	switch {
	case !d.APriori:
		return g.Count(d)
	case d.Kind == Slice:
		return g.SlicedLength(g.Length(d.Parent), d.Start, d.Step, d.Count)
	case d.Kind == Close:
		return g.Add(g.Length(d.Parent), g.Lit(1))
	}
	return d.Count
}

// SlicedLength returns how many of n lanes a Slice domain has.
func (g *Graph) SlicedLength(n *Node, start, step int, count *Node) *Node {
	n = g.Calc(ir.MaxS, g.Sub(n, g.Lit(start)), g.Lit(0))
	n = g.Div(g.Add(n, g.Lit(step-1)), g.Lit(step))
	if count != nil {
		n = g.Min(n, count)
	}
	return n
}

// Count returns the number of lanes in d, as a pass that also computes needed finds it.
func (g *Graph) Count(d *Domain, needed ...*Node) *Node {
	return g.add(Node{Op: Count, Type: Int, Of: d, Args: needed, Hi: d.Bound})
}

// Fold returns the lanes of v combined by op, after init unless that is nil.
func (g *Graph) Fold(op *Func, v, init *Node) *Node {
	return g.add(unknown(Node{Op: Fold, Type: v.Type, Of: v.Domain, Func: op, Args: andIfSet(v, init)}))
}

// Total returns the value of a Fold of ints that has an init, for use in Calc.
func (g *Graph) Total(fold *Node) *Node {
	return g.add(unknown(Node{Op: Total, Type: Int, Args: []*Node{fold}}))
}

// Len returns the length of a.
func (g *Graph) Len(a *Array) *Node {
	n := Node{Op: Len, Type: Int, Array: a, Hi: math.MaxInt}
	if a.Of != nil {
		n.Hi = a.Of.Domain.Bound
	}
	return g.add(n)
}

// Built returns the primitive of that name.
func (g *Graph) Built(t *Type, a *Array) *Node {
	return g.add(Node{Op: Built, Type: t, Array: a, Hi: math.MaxInt})
}

// Size returns the length of a, as early as that can be known.
func (g *Graph) Size(a *Array) *Node {
	switch {
	case a.Size != nil:
		return a.Size
	case a.Source != nil && a.Source.Stream == nil:
		return g.OnDemand(g.Int(a.Source.Len))
	case a.Of != nil && a.Of.Domain.APriori:
		return g.Length(a.Of.Domain)
	}
	return g.Len(a)
}

// Value returns the uniform t at data, which must not change.
func (g *Graph) Value(t *Type, data unsafe.Pointer) *Node {
	return g.add(unknown(Node{Op: Const, Type: t, Data: data}))
}

// Zero returns the zero value of t.
func (g *Graph) Zero(t *Type) *Node { return g.Value(t, t.Make(1)) }

// Rank returns the primitive of that name.
func (g *Graph) Rank(d *Domain) *Node {
	return g.add(Node{Op: Rank, Type: Int, Domain: d, Hi: max(d.Bound-1, 0)})
}

// First returns the primitive of that name.
func (g *Graph) First(d *Domain) *Node { return g.add(Node{Op: First, Type: Bool, Domain: d, Hi: 1}) }

// End returns the primitive of that name.
func (g *Graph) End(d *Domain) *Node { return g.add(Node{Op: End, Type: Bool, Domain: d, Hi: 1}) }

// On returns v on the lanes of d, which is Within v's domain if v has one.
func (g *Graph) On(d *Domain, v *Node) *Node {
	if v.Domain == d {
		return v
	}
	if v = v.uniformIfPossible(); v.Domain != nil {
		v = g.On(d.Parent, v)
	}
	return g.add(Node{Op: Narrow, Type: v.Type, Domain: d, Args: []*Node{v}, Lo: v.Lo, Hi: v.Hi})
}

// guard returns what a node of d keeps as its Guard.
func (g *Graph) guard(d *Domain, guard *Node) *Node {
	if guard == nil || guard.uniformIfPossible() == g.Bool(true) {
		return nil
	}
	return g.On(d, guard)
}

// Load returns the elements of a at the positions at.
func (g *Graph) Load(a *Array, at, guard *Node) *Node {
	n := unknown(Node{Op: Load, Type: a.Elem, Domain: at.Domain, Array: a, Args: []*Node{at}, Guard: g.guard(at.Domain, guard)})
	if a.Of != nil {
		n.Lo, n.Hi = a.Of.Lo, a.Of.Hi
	}
	return g.add(n)
}

// Elements returns the first n elements of a.
func (g *Graph) Elements(a *Array, n *Node) *Node { return g.Load(a, g.Rank(g.Lanes(n)), nil) }

// View returns stretches of a, as slices of type t.
func (g *Graph) View(t *Type, a *Array, start, size, guard *Node) *Node {
	d := domainOf(start, size)
	return g.add(unknown(Node{Op: View, Type: t, Domain: d, Array: a, Args: []*Node{g.On(d, start), g.On(d, size)}, Guard: g.guard(d, guard)}))
}

// Call returns the Map of f. Not all of args are uniform.
func (g *Graph) Call(f *Func, guard *Node, args ...*Node) *Node {
	d := domainOf(args...)
	lanes := make([]*Node, len(args))
	for i, arg := range args {
		lanes[i] = g.On(d, arg)
	}
	return g.add(unknown(Node{Op: Map, Type: f.Out, Domain: d, Func: f, Args: lanes, Guard: g.guard(d, guard)}))
}

// Prev returns the primitive of that name.
func (g *Graph) Prev(v *Node) *Node {
	return g.add(Node{Op: Prev, Type: v.Type, Domain: v.Domain, Args: []*Node{v}, Lo: min(v.Lo, 0), Hi: max(v.Hi, 0)})
}

// Prefix returns the primitive of that name. It has one segment if heads is nil.
func (g *Graph) Prefix(op *Func, v, heads *Node, inclusive bool) *Node {
	args := []*Node{v}
	if heads != nil {
		args = append(args, g.On(v.Domain, heads))
	}
	return g.add(unknown(Node{Op: Prefix, Type: v.Type, Domain: v.Domain, Func: op, Args: args, Inclusive: inclusive}))
}

// Require fails the run with err unless holds, which is uniform.
func (g *Graph) Require(holds *Node, err error) {
	if holds = g.InFull(holds); holds.Lo != 1 {
		g.Requires = append(g.Requires, Requirement{Holds: holds, Err: err, Stage: g.Stage})
	}
}

// Product returns x*y, two uniform lengths, and requires that it fits in an int.
func (g *Graph) Product(x, y *Node, tooLong error) *Node {
	most := g.Div(g.Lit(math.MaxInt), g.Calc(ir.MaxS, y, g.Lit(1)))
	fits := g.Not(g.Less(most, x))
	g.Require(fits, tooLong)
	return g.OnDemand(g.Select(fits, g.Mul(x, y), g.Lit(0)))
}

// domainOf returns the one domain of those nodes that have one.
func domainOf(nodes ...*Node) (d *Domain) {
	for _, n := range nodes {
		if n.Domain != nil && d != nil && n.Domain != d {
			panic("prim: the arguments are of different domains")
		}
		if n.Domain != nil {
			d = n.Domain
		}
	}
	return d
}

// SlicedFrom is Sliced for a start that is uniform but not constant.
func (g *Graph) SlicedFrom(d *Domain, start *Node, step int, count *Node) *Domain {
	sliced := g.domain(Domain{Kind: Slice, Parent: d, From: start, Step: step, Count: count, Bound: d.Bound})
	if count != nil {
		sliced.Stop = Stop{sliced, count}
	}
	return sliced
}

// MaskedUntil is Masked for a keep that never holds again after stop.
func (g *Graph) MaskedUntil(keep *Node, stop Stop) *Domain {
	return g.domain(Domain{Kind: Filter, Parent: keep.Domain, Keep: keep, Stop: stop, Bound: keep.Domain.Bound})
}
