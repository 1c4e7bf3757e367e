package fuse

import "github.com/rangefuse/rangefuse/internal/prim"

// gather returns v at the positions at, some of which may be the same if repeats.
func gather(p *planner, v, at, guard *prim.Node, repeats bool) *prim.Node {
	if v.Op == prim.Rank {
		return at
	} else if !v.Indexable() && (!v.Shiftable() || !at.IsShift() || guard != nil) {
		v = p.Stored(v, p.Stage.Name+" reads out of order what only a scan can find")
	}
	m := indexMapping{p, p.Stage, at, guard, repeats, map[*prim.Node]*prim.Node{}}
	return p.On(at.Domain, m.move(v))
}

// An indexMapping computes indexable nodes at other positions, by putting those
// in place of the rank. That is all it takes to compose index maps:
//
//	f(xs[rank]) at 3*rank + 1  is  f(xs[3*rank + 1])
type indexMapping struct {
	*planner
	asking    *prim.Stage
	at, guard *prim.Node
	repeats   bool
	moved     map[*prim.Node]*prim.Node
}

func (m indexMapping) move(v *prim.Node) *prim.Node {
	if v == nil || v.Domain == nil {
		return v
	}
	if m.moved[v] == nil {
		if v.Array != nil || v.Func != nil {
			m.copied[m.asking]++
		}
		asking := m.Stage
		m.Stage = v.Stage // a panic in the copy is still this stage's
		m.moved[v] = m.Numbered(m.move(v.Index), func() *prim.Node { return m.copy(v) })
		m.Stage = asking
	}
	return m.moved[v]
}

func (m indexMapping) copy(v *prim.Node) *prim.Node {
	d := m.at.Domain
	switch v.Op {
	case prim.Rank:
		return m.at
	case prim.First:
		return m.Eq(m.at, m.Lit(0))
	case prim.Narrow:
		return m.On(d, v.Args[0])
	case prim.Prev:
		first := m.Eq(m.at, m.Lit(0))
		before := gather(m.planner, v.Args[0], m.Sub(m.at, m.Lit(1)), m.And(m.guard, m.Not(first)), m.repeats)
		return m.Select(first, m.Zero(v.Type), before)
	}
	args, guard := make([]*prim.Node, len(v.Args)), m.guard
	for i, arg := range v.Args {
		args[i] = m.move(arg)
	}
	if v.Guard != nil {
		guard = m.And(guard, m.move(v.Guard))
	}
	switch v.Op {
	case prim.Calc:
		return m.Calc(v.Calc, args[0], args[1])
	case prim.Select:
		return m.Select(args[0], args[1], args[2])
	case prim.Window:
		return m.Window(v.Func, args[0], append(args, nil)[1], v.Width)
	case prim.Load:
		return m.Load(v.Array, args[0], guard)
	case prim.View:
		return m.View(v.Type, v.Array, args[0], args[1], guard)
	}
	if m.repeats && m.onlyOnce(v.Func) {
		m.storeFunc[v.Func], m.again = calledOnce, true
	}
	return m.Call(v.Func, guard, args...)
}
