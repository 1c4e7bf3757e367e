package fuse

import (
	"slices"

	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Filter implements prim.Planner.
func (p *planner) Filter(keep *prim.Node) prim.Selection { return p.filter(keep, p.Masked) }

// While implements prim.Planner.
func (p *planner) While(keep *prim.Node) prim.Selection { return p.filter(keep, p.Leading) }

func (p *planner) filter(keep *prim.Node, masked func(*prim.Node) *prim.Domain) prim.Selection {
	switch {
	case keep.Uniform() == p.Bool(true):
		return p.narrowing(keep.Domain)
	case p.Naive:
		return naiveFilter(p, keep, masked)
	}
	fire(p, maskLanes)
	return p.narrowing(masked(keep))
}

func (p *planner) narrowing(d *prim.Domain) prim.Selection {
	return prim.Selection{Domain: d, Pick: func(v *prim.Node) *prim.Node { return p.On(d, v) }}
}

// Slice implements prim.Planner. Where elements can be computed at any position
// it changes which positions workers are given. Elsewhere it is a test on the rank.
func (p *planner) Slice(d *prim.Domain, s index.Slice, limit *prim.Node, of ...*prim.Node) prim.Selection {
	fails := mayFail(d) || slices.ContainsFunc(of, func(v *prim.Node) bool { return v.Checks })
	if s = plainest(s, d.Bound, fails); limit != nil && limit.Lo >= s.Len(d.Bound) && !fails {
		limit = nil
	}
	all := func(test func(*prim.Node) bool) bool {
		return len(of) > 0 && !slices.ContainsFunc(of, func(v *prim.Node) bool { return !test(v) })
	}
	switch unlimited := limit == nil && s.Count == index.Unlimited; {
	case unlimited && s.Start == 0 && s.Step == 1:
		return p.narrowing(d)

	case p.Naive || all((*prim.Node).Indexable) || s.Step == 1 && all((*prim.Node).Shiftable):
		fire(p, indexMap)
		lanes := p.Lanes(p.SlicedLength(p.Length(d), s.Start, s.Step, p.count(s, limit)))
		at := p.Add(p.Mul(p.Rank(lanes), p.Lit(s.Step)), p.offset(s.Start))
		return prim.Selection{Domain: lanes, Pick: func(v *prim.Node) *prim.Node { return gather(p, v, at, nil, false) }}

	case d.Kind == prim.Slice && (d.Count == nil || d.Count.Op == prim.Const && !fails) && all(isNarrowed):
		fire(p, composeSlices)
		first := index.Slice{Start: d.Start, Step: d.Step, Count: index.Unlimited}
		if d.Count != nil {
			first.Count = d.Count.Lo
		}
		s = plainest(first.Then(s), d.Parent.Bound, fails)
		both := p.Sliced(d.Parent, s.Start, s.Step, p.count(s, limit))
		return prim.Selection{Domain: both, Pick: func(v *prim.Node) *prim.Node { return p.On(both, v.Args[0]) }}

	case unlimited && s.Start == 1 && s.Step == 1 && !d.APriori:
		fire(p, skipFirst)
		return p.narrowing(p.Masked(p.Not(p.First(d))))
	}
	fire(p, rankTest)
	return p.narrowing(p.Sliced(d, s.Start, s.Step, p.count(s, limit)))
}

// plainest is s.Within(n), except that where a lane that is skipped may fail, it stops just where s does.
func plainest(s index.Slice, n int, fails bool) index.Slice {
	if !fails || s.Count == 0 {
		return s.Within(n)
	}
	if s.Len(n) < s.Count {
		s.Count = index.Unlimited
	}
	return index.Slice{Start: min(s.Start, n), Step: min(s.Step, max(n, 1)), Count: s.Count}
}

// mayFail reports whether an error that isn't a panic can end the lanes of d.
func mayFail(d *prim.Domain) bool {
	return d != nil && (d.Kind == prim.Check || d.Keep != nil && d.Keep.Checks || mayFail(d.Parent))
}

func isNarrowed(v *prim.Node) bool { return v.Op == prim.Narrow }

// count returns the most lanes that s and limit allow, or nil if they allow all.
func (p *planner) count(s index.Slice, limit *prim.Node) *prim.Node {
	switch {
	case s.Count == index.Unlimited:
		return limit
	case limit == nil:
		return p.Int(s.Count)
	}
	return p.Min(limit, p.Int(s.Count))
}

// offset returns a start as a node. A small one is a neighbour's, which code
// generators can do more with if they see it. A large one is likely to vary.
func (p *planner) offset(start int) *prim.Node {
	if start <= 16 {
		return p.Lit(start)
	}
	return p.Int(start)
}

// Gather implements prim.Planner.
func (p *planner) Gather(v, at, guard *prim.Node) *prim.Node {
	if at.Domain.Within(v.Domain) && at == p.On(at.Domain, p.Rank(v.Domain)) {
		return p.On(at.Domain, v)
	}
	if v = v.Unclosed(); v.Indexable() {
		fire(p, indexMap)
	}
	return gather(p, v, at, guard, at.Op != prim.Rank)
}
