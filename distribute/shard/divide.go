package shard

import (
	"cmp"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// divide returns the passes that run on each shard, which are those that keep pace
// with the input. It leaves the rest, which follow a table of keys, to one machine.
func divide(p *Plan, input *prim.Stage) (sharded []*distribute.Pass, err error) {
	rest := *p.whole
	rest.Passes, rest.Sources, p.rest = nil, nil, &rest
	for _, a := range p.whole.Sources {
		switch {
		case a.Stage == input:
			p.input = a
		case a.IsStream() || a.Source.Buffer != nil:
			return nil, refuse(a.Stage, "only the input and slices can be sources")
		default:
			rest.Sources = append(rest.Sources, a)
		}
	}
	if p.input == nil {
		return nil, refuse(p.whole.Stages[len(p.whole.Stages)-1], "it doesn't use the input")
	}
	d := divider{p.input, map[*prim.Node]pace{}}
	for _, pass := range p.whole.Passes {
		for _, a := range pass.Stores {
			if a.Into != nil || a.Consumed {
				return nil, refuse(a.Stage, "it writes to the memory of one machine")
			}
		}
		check := d.checkRest
		if d.isSharded(pass) {
			check, sharded = d.checkSharded, append(sharded, pass)
		} else {
			rest.Passes = append(rest.Passes, pass)
		}
		if err := check(pass); err != nil {
			return nil, err
		}
	}
	p.leaves = d.leaves(&rest)
	for _, pass := range sharded {
		if pass.Algorithm != nil {
			for _, out := range pass.Stores {
				p.leaves = append(p.leaves, p.graph.Len(out))
			}
		}
	}
	return sharded, nil
}

func refuse(s *prim.Stage, why string) error { return s.Errorf("it can't be sharded: %s", why) }

// A pace says how a length grows: as some multiple of the lanes of a domain, or of a
// total, give or take a constant. The zero pace is that of a length that shards don't add to.
type pace struct {
	with any
	rate float64
}

// A divider sorts passes by their paces.
type divider struct {
	input *prim.Array
	paces map[*prim.Node]pace
}

func (d divider) ofArray(a *prim.Array) pace {
	switch {
	case a == d.input:
		return pace{a, 1}
	case a.Of != nil:
		return d.ofDomain(a.Of.Domain)
	}
	return pace{}
}

func (d divider) ofDomain(lanes *prim.Domain) pace {
	if lanes.Kind == prim.Root {
		return d.of(lanes.Count)
	}
	parent := d.ofDomain(lanes.Parent)
	switch {
	case lanes.Kind == prim.Slice:
		parent.rate /= float64(lanes.Step)
	case lanes.Kind == prim.Filter && parent.with != nil:
		return pace{lanes, 1}
	}
	return parent
}

// of returns the pace of a uniform.
func (d divider) of(n *prim.Node) (found pace) {
	if known, ok := d.paces[n]; ok {
		return known
	}
	switch n.Op {
	case prim.Len, prim.Dropped:
		found = d.ofArray(n.Array)
	case prim.Count, prim.Fold:
		if found = d.ofDomain(n.Of); n.Op == prim.Fold && found.with != nil {
			found = pace{n, 1}
		}
	case prim.Select:
		found = cmp.Or(d.of(n.Args[1]), d.of(n.Args[2]))
	default:
		for _, arg := range n.Args {
			found = cmp.Or(found, d.of(arg))
		}
		if by := n.Args; n.Op == prim.Calc && n.Calc == ir.Mul && found.with != nil {
			found.rate *= float64(max(min(by[0].Hi, by[1].Hi), by[1].Lo))
		} else if n.Op == prim.Calc && n.Calc == ir.DivU {
			found.rate /= float64(max(by[1].Lo, 1))
		}
	}
	d.paces[n] = found
	return found
}

func (d divider) isSharded(pass *distribute.Pass) bool {
	if pass.Algorithm != nil {
		return slices.ContainsFunc(pass.Reads, d.grows)
	}
	return d.ofDomain(pass.Domains[0]).with != nil
}

func (d divider) grows(a *prim.Array) bool { return d.ofArray(a).with != nil }

// checkSharded refuses a pass that would wait for later shards, or fall ever further behind.
func (d divider) checkSharded(pass *distribute.Pass) error {
	if a := pass.Algorithm; a != nil {
		if a.Combine == nil {
			return refuse(a.Stage, "its "+a.Method.String()+" needs all of its input at once")
		}
		return nil
	}
	for _, n := range pass.Nodes {
		for _, in := range n.Inputs() {
			if in.Domain == nil && d.waits(in) {
				return refuse(n.Stage, "it needs the length of its whole input before its first element")
			}
		}
		if a := n.Array; a != nil && a.Source == nil && !d.grows(a) {
			return refuse(n.Args[0].Stage, "it needs all that "+a.Stage.Name+" finds before its first element")
		}
	}
	for _, lanes := range pass.Domains[1:] {
		if lanes.Count != nil && d.waits(lanes.Count) {
			return refuse(lanes.Stage, "it needs the length of its whole input before its first element")
		}
	}
	return d.checkLength(pass.Domains[0].Count)
}

// waits reports whether a uniform has no value until more than the lanes so far have run.
func (d divider) waits(n *prim.Node) bool {
	switch n.Op {
	case prim.SoFar, prim.Dropped:
		return false
	case prim.Count, prim.Fold, prim.Built:
		return true
	case prim.Len:
		return n.Array.Source == nil || n.Array == d.input
	}
	return slices.ContainsFunc(n.Args, d.waits)
}

// checkLength refuses a number of lanes that is made of lengths with different paces.
func (d divider) checkLength(n *prim.Node) error {
	switch {
	case n.Op == prim.Count || n.Op == prim.Fold || n.Op == prim.Len:
		if d.waits(n) && d.of(n).with == nil {
			return refuse(n.Stage, "its elements don't come from the input")
		}
		return nil
	case n.Op == prim.After && d.of(n.Args[1]).with != nil:
		return refuse(n.Stage, "a later part would start the input again")
	case n.Op == prim.Calc && n.Calc == ir.MinS:
		if x, y := d.of(n.Args[0]), d.of(n.Args[1]); x != y && x.with != nil && y.with != nil {
			return refuse(n.Stage, "it pairs ranges that go through the input at different paces")
		}
	}
	for _, arg := range n.Args {
		if err := d.checkLength(arg); err != nil {
			return err
		}
	}
	return nil
}

// checkRest refuses a pass that would need the elements of all shards on one machine.
func (d divider) checkRest(pass *distribute.Pass) error {
	for _, n := range pass.Nodes {
		if n.Array != nil && d.grows(n.Array) {
			return refuse(n.Args[0].Stage, "it reads the input out of order")
		}
	}
	return nil
}

// leaves lists the totals and lengths that the rest of a query needs of its sharded passes.
func (d divider) leaves(rest *distribute.Plan) (leaves []*prim.Node) {
	var visit func(*prim.Node)
	visit = func(n *prim.Node) {
		switch {
		case n == nil || n.Domain != nil || slices.Contains(leaves, n):
		case (n.Op == prim.Count || n.Op == prim.Fold || n.Op == prim.Len) && d.of(n).with != nil:
			leaves = append(leaves, n)
		default:
			for _, arg := range n.Args {
				visit(arg)
			}
		}
	}
	for _, n := range rest.Results {
		visit(n)
	}
	for _, req := range rest.Requires {
		visit(req.Holds)
	}
	for _, pass := range rest.Passes {
		if pass.Algorithm == nil {
			visit(pass.Domains[0].Count)
		}
		for _, n := range pass.Uniforms {
			visit(n)
		}
	}
	return leaves
}
