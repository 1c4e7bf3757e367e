package adaptors

import (
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Primitives returns q as a planner takes it, or the first bad argument in it.
func (q *Query) Primitives() (prim.Query, error) {
	return prim.Query{Terminal: &q.Stage, Lower: q.lowerAll}, q.err
}

func (q *Query) lowerAll(pb prim.Builder) []*prim.Node {
	b := &builder{pb, map[*prim.Stage]int{}, map[*Range]*prim.Node{}, map[*Groups]groups{}, map[*Groups]groups{}}
	for _, s := range q.Upstream() {
		for _, in := range s.Inputs {
			b.uses[in]++
		}
	}
	return b.query(q)
}

// A builder lowers each stage of a pipeline once, however many use it.
type builder struct {
	prim.Builder
	uses    map[*prim.Stage]int
	ranges  map[*Range]*prim.Node
	grouped map[*Groups]groups
	flat    map[*Groups]groups // of those that are slices
}

// enter makes s the stage being lowered, until the returned func is called.
func (b *builder) enter(s *stage) (leave func()) { return b.enterAgain(&s.Stage) }

func (b *builder) enterAgain(s *prim.Stage) (leave func()) {
	outer := b.Stage
	b.Stage = s
	return func() { b.Stage = outer }
}

func (b *builder) elements(r *Range) *prim.Node {
	if b.ranges[r] == nil {
		defer b.enter(r.stage)()
		if known := b.Known(); known != nil {
			b.ranges[r] = source(b, r.elem, known)
		} else {
			b.ranges[r] = b.Finish(r.lower(b))
		}
		b.Yield(b.ranges[r])
	}
	return b.ranges[r]
}

// groups returns g with its elements on lanes.
func (b *builder) groups(g *Groups, eachElement bool) groups {
	lowered := b.groupsOrSlices(g, eachElement)
	if lowered.slices == nil {
		return lowered
	}
	if _, ok := b.flat[g]; !ok {
		b.flat[g] = b.laidEndToEnd(lowered, g.elem)
	}
	return b.flat[g]
}

func (b *builder) groupsOrSlices(g *Groups, eachElement bool) groups {
	if _, ok := b.grouped[g]; !ok {
		defer b.enter(g.stage)()
		b.grouped[g] = g.lower(b, eachElement || b.uses[&g.Stage] > 1)
		b.Yield(b.grouped[g].size)
	}
	return b.grouped[g]
}

func (b *builder) query(q *Query) []*prim.Node {
	defer b.enter(q.stage)()
	return q.lower(b)
}

// indexed returns v in a form that can be read at any position, and its length.
func (b *builder) indexed(v *prim.Node) (elements, length *prim.Node) {
	if !v.Indexable() {
		v = b.Stored(v, b.Stage.Name+" reads its input out of order")
	}
	return v, v.Domain.Count
}

// checked returns v, made to depend on check so that it is never computed without it.
func (b *builder) checked(check, v *prim.Node) *prim.Node { return b.Select(check, v, v) }

// padded returns v at the positions at, and zero where it has none. v is indexed.
func (b *builder) padded(v, at *prim.Node) *prim.Node {
	inside := b.Below(at, b.SoFar(v.Domain.Count))
	return b.Select(inside, b.Gather(v, at, inside), b.Zero(v.Type))
}

func drop(n int) index.Slice {
	return index.Slice{Start: n, Step: 1, Count: index.Unlimited}
}

func take(n int) index.Slice { return index.Slice{Step: 1, Count: n} }

func stride(k int) index.Slice { return index.Slice{Step: k, Count: index.Unlimited} }

func (b *builder) slice(v *prim.Node, s index.Slice) *prim.Node {
	return b.Slice(v.Domain, s, nil, v).Pick(v)
}

var (
	either = prim.Builtin(prim.Operator(func(a, b bool) bool { return a || b }))
	plus   = prim.Builtin(prim.Operator(func(a, b int) int { return a + b }))
)
