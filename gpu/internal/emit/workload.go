package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A workload is how a lowered kernel's values are divided between lanes' owners and stripes.
type workload struct {
	gathers bool // owners make loads that aren't columns

	denseStripes, sparseStripes bool
	stripedOperations           int // that owners don't do too
}

func (w workload) hasStripes() bool { return w.denseStripes || w.sparseStripes }

// divide finds l's workload, and adds the exchanges that stripes need.
func divide(l *lowered) (w workload) {
	var (
		owned, striped = map[*ir.Value]bool{}, map[*ir.Value]bool{}
		own, stripe    func(*ir.Value)
	)
	each := func(visit func(*ir.Value), values []*ir.Value) {
		for _, v := range values {
			visit(v)
		}
	}
	inStripes := func(d *kernel.Domain, values []*ir.Value) {
		w.denseStripes, w.sparseStripes = w.denseStripes || l.isDense(d), w.sparseStripes || !l.isDense(d)
		each(stripe, values)
	}
	compute := func(d *kernel.Domain, values ...*ir.Value) {
		values = slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return v == nil })
		if d.Kind == kernel.Expand || !l.factsOf(values...).striped {
			each(own, values)
		} else {
			inStripes(d, values)
		}
	}
	own = func(v *ir.Value) {
		if owned[v] {
			return
		}
		owned[v], w.gathers = true, w.gathers || v.Op == ir.Load
		if x, ok := v.Ref.(*exchange); ok {
			compute(x.domain, x.values...)
		} else {
			each(own, v.Args)
		}
	}
	stripe = func(v *ir.Value) {
		if striped[v] {
			return
		}
		striped[v] = true
		lent := v.Op == ir.Input && l.facts(v).remote
		if lent {
			own(v)
		}
		_, isPrev := v.Ref.(kernel.Prev)
		if needsOwner(l, v) {
			lentExchange(l, v)
		} else if !lent || isPrev && v.Type != ir.Bool {
			each(stripe, v.Args)
		}
	}

	for _, d := range l.Domains {
		if d.Kind == kernel.Filter {
			own(l.keeps[d])
		}
	}
	if x := l.expansion; x != nil {
		each(own, x.owned)
		for i, v := range x.handed { // the copies are given these, and look no further
			owned[v] = owned[v] || x.owned[i+1] != v
		}
		each(own, x.faults)
	}
	for _, s := range l.Stores {
		compute(s.Domain, append([]*ir.Value{s.At}, s.Values...)...)
	}
	for _, t := range l.Totals {
		compute(t.Domain, t.Values...)
	}
	if t := l.table; t != nil && t.striped {
		inStripes(t.Domain, t.values())
	} else if t != nil {
		each(own, t.values())
	}
	for _, f := range l.Faults {
		compute(f.Domain, f.When)
	}
	for v := range striped {
		if !owned[v] {
			w.stripedOperations++
		}
	}
	return w
}
