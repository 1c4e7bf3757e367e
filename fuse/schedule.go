package fuse

import (
	"cmp"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// schedule finds the arrays and totals that plan's results need, and shares
// them out among passes. Two go in one pass if they walk the same lanes, can
// stop or fail at the same place, and have waited for the same number of passes.
func schedule(plan *distribute.Plan, l *lifts) {
	s := scheduler{plan: plan, lifts: l, levels: map[any]int{}, passes: map[slot]*distribute.Pass{}}
	if distribute.MayStop(plan.Stages) {
		s.needed, s.failing = wholly(plan.Stages, true), map[any]*prim.Node{}
	}
	floor := 0
	for _, g := range plan.Guesses {
		floor = max(floor, s.node(g.Holds), s.array(g.Kept))
	}
	s.floor = floor
	for _, n := range plan.Results {
		s.node(n)
	}
	for _, req := range plan.Requires {
		s.node(req.Holds)
	}
	slices.SortStableFunc(s.slots, func(a, b slot) int { return cmp.Compare(a.level, b.level) })
	for _, slot := range s.slots {
		s.passes[slot].Guessing = plan.Guesses != nil && slot.level >= s.floor
		plan.Passes = append(plan.Passes, collect(s.passes[slot]))
	}
}

type scheduler struct {
	plan   *distribute.Plan
	levels map[any]int // how many passes in a row must come before a node, domain or array can be used
	floor  int         // the least level of a pass that the plan's guesses don't need
	slots  []slot
	passes map[slot]*distribute.Pass

	// These are set if the query may stop early.
	lifts   *lifts
	needed  map[*prim.Stage]bool // in full
	failing map[any]*prim.Node   // see lastToFail
}

// A slot is what the stores, totals and sinks of one pass have in common.
type slot struct {
	level      int
	root, stop *prim.Domain
	stage      *prim.Stage // in a naive plan
	failing    *prim.Stage
	algorithm  *prim.Algorithm
}

func (s *scheduler) pass(d *prim.Domain, level int, stage *prim.Stage, sink *prim.Algorithm, values ...*prim.Node) *distribute.Pass {
	key, stops := slot{level: level, root: d.Root()}, stopsAbove(d)
	if len(stops) > 0 {
		key.stop = stops[0]
	}
	if last := s.lastToFail(d, values...); last != nil {
		key.failing = last.Stage
	}
	if s.plan.Naive {
		key.stage = stage
	}
	if sink != nil && sink.InKernel { // which takes a kernel to itself
		key.algorithm = sink
	}
	if s.passes[key] == nil {
		s.passes[key] = &distribute.Pass{Stops: stops}
		s.slots = append(s.slots, key)
	}
	return s.passes[key]
}

// lastToFail returns the last func of the user's that a pass calls for d and values, and that may fail on an element which the query doesn't need.
// That ends the pass, and so mustn't share one with what is needed further.
func (s *scheduler) lastToFail(d *prim.Domain, values ...*prim.Node) (last *prim.Node) {
	if s.needed == nil || d == nil {
		return nil
	}
	last, known := s.failing[d]
	if !known {
		last = s.lastToFail(d.Parent, d.Keep)
		s.failing[d] = last
	}
	for _, v := range values {
		if v == nil || v.Domain == nil {
			continue
		}
		n, known := s.failing[v]
		if !known {
			if n = v; v.Func == nil || s.needed[v.Stage] || !s.lifts.mayFail(v.Func) {
				n = s.lastToFail(v.Domain, v.Inputs()...)
			}
			s.failing[v] = n
		}
		if last == nil || n != nil && n.ID > last.ID {
			last = n
		}
	}
	return last
}

// stopsAbove lists the domains that d is Within and that have a Stop, nearest first.
func stopsAbove(d *prim.Domain) (stops []*prim.Domain) {
	for ; d != nil; d = d.Parent {
		if d.Stop.Watch != nil {
			stops = append(stops, d)
		}
	}
	return stops
}

func (s *scheduler) node(n *prim.Node) int {
	if n == nil {
		return 0
	}
	level, ok := s.levels[n]
	if ok {
		return level
	}
	level = max(s.domain(n.Domain), s.domain(n.Of), s.array(n.Array), s.node(n.Index))
	for _, in := range n.Inputs() {
		level = max(level, s.node(in))
	}
	if n.Op == prim.Count || n.Op == prim.Fold {
		level = max(level, s.floor)
		pass := s.pass(n.Of, level, n.Stage, nil, n.Args...)
		pass.Totals = append(pass.Totals, n)
		level++
	}
	s.levels[n] = level
	return level
}

func (s *scheduler) domain(d *prim.Domain) int {
	if d == nil {
		return 0
	}
	level, ok := s.levels[d]
	if !ok {
		level = max(s.domain(d.Parent), s.node(d.Keep), s.node(d.Count))
		s.levels[d] = level
	}
	return level
}

func (s *scheduler) array(a *prim.Array) int {
	if a == nil {
		return 0
	}
	level, ok := s.levels[a]
	if ok {
		return level
	}
	if a.Source != nil {
		s.plan.Sources = append(s.plan.Sources, a)
	} else if a.By != nil {
		level = s.algorithm(a.By)
	} else {
		level = max(s.node(a.Of), s.node(a.At), s.node(a.Size), s.floor)
		pass := s.pass(a.Of.Domain, level, a.Stage, nil, a.Of, a.At)
		pass.Stores = append(pass.Stores, a)
		level++
	}
	s.levels[a] = level
	return level
}

func (s *scheduler) algorithm(a *prim.Algorithm) int {
	level, ok := s.levels[a]
	if ok {
		return level
	}
	level = max(s.node(a.Size), s.floor)
	for _, n := range a.Lanes {
		level = max(level, s.node(n))
	}
	for _, in := range a.In {
		level = max(level, s.array(in))
	}
	if a.Lanes != nil {
		pass := s.pass(a.Lanes[0].Domain, level, a.Stage, a, a.Lanes...)
		pass.Sinks = append(pass.Sinks, distribute.Sink{Algorithm: a, Lanes: a.Lanes})
	} else {
		key := slot{level: level, algorithm: a}
		s.slots, s.passes[key] = append(s.slots, key), &distribute.Pass{Algorithm: a, Reads: a.In, Stores: a.Out}
	}
	s.levels[a] = level + 1
	return level + 1
}

// collect fills in all that the stores, totals and sinks of p need.
func collect(p *distribute.Pass) *distribute.Pass {
	if p.Algorithm != nil {
		return p
	}
	collector{p, map[any]bool{}}.ends()
	return p
}

func (c collector) ends() {
	p := c.Pass
	for _, a := range p.Stores {
		c.node(a.Of)
		c.node(a.At)
	}
	for _, total := range p.Totals {
		if c.domain(total.Of); len(total.Args) > 0 {
			c.node(total.Args[0])
		}
	}
	for _, s := range p.Sinks {
		for _, n := range append(slices.Clip(s.Lanes), s.Size) {
			c.node(n)
		}
	}
	for _, d := range p.Stops {
		c.domain(d.Stop.Watch)
		c.node(d.Stop.Count)
	}
	slices.SortFunc(p.Nodes, func(a, b *prim.Node) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(p.Domains, func(a, b *prim.Domain) int { return cmp.Compare(a.ID, b.ID) })
}

type collector struct {
	*distribute.Pass
	seen map[any]bool
}

func (c collector) isNew(x any) bool {
	old := c.seen[x]
	c.seen[x] = true
	return !old
}

func (c collector) node(n *prim.Node) {
	switch {
	case n == nil || !c.isNew(n):
	case n.Domain == nil:
		c.Uniforms = append(c.Uniforms, n)
	default:
		c.Nodes = append(c.Nodes, n)
		c.domain(n.Domain)
		if n.Array != nil && c.isNew(n.Array) {
			c.Reads = append(c.Reads, n.Array)
		}
		for _, in := range n.Inputs() {
			c.node(in)
		}
		c.reads(n.Index)
	}
}

// reads collects what an Index takes from memory. Go loops can work out the rest by themselves.
func (c collector) reads(index *prim.Node) {
	visit([]*prim.Node{index}, func(n *prim.Node) (done bool) {
		if n.Array != nil {
			c.node(n)
		}
		return c.seen[n]
	})
}

func (c collector) domain(d *prim.Domain) {
	if !c.isNew(d) {
		return
	}
	if c.Domains = append(c.Domains, d); d.Kind != prim.Root {
		c.domain(d.Parent)
		c.node(d.Keep)
		c.node(d.From)
		c.node(d.Count)
	}
}
