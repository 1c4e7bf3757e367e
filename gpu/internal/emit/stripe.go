package emit

import (
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A stripe is 32 lanes of a domain, one to a thread, as cuda/stripes.cuh deals
// them out. Its thread works out what it can from the lane's number and memory,
// and borrows the rest from the lane's owner.
type stripe struct {
	name   string
	domain *kernel.Domain

	head  text // the shuffles, which come first since every thread must take part
	loans map[string]string
}

func (st *stripe) live() string { return st.name + ".live" }

func (st *stripe) lane() string { return st.name + ".lane" }

// forStripes is forLanes for values that are striped. It writes to e.body. The
// statement runs in every thread, also in those for which there is no lane.
func forStripes(e *emitter, d *kernel.Domain, values []*ir.Value, statement func(st *stripe, values []string) string) {
	lanes := live(e, d)
	raisePending(e, func(f kernel.Fault) bool { return f.Domain.Index < d.Index })

	var body text
	st := &stripe{name: e.fresh("stripe"), domain: d, loans: map[string]string{}}
	s := newScope(e, &body, st.lane())
	s.stripe, s.converged = st, true
	for _, f := range takePending(e, func(f kernel.Fault) bool { return f.Domain == d && !looksAhead(f) }) {
		body.line("if (%s && %s) fault(t);", st.live(), s.value(f.When))
	}
	if line := statement(st, s.values(values)); line != "" {
		body.line("%s", line)
	}

	ranks, ok := e.ranks[d]
	if e.isDense(d) {
		ranks = ranksOf(e, d)
	} else if !ok {
		ranks = fmt.Sprintf("ranksInWarp(t, %s)", lanes)
	}
	e.body.open("for (Stripe<%t> %s(%s, %s); %[2]s.next(t);)", e.isDense(d), st.name, lanes, ranks)
	e.body.add(&st.head)
	e.body.add(&body)
	e.body.close("")
}

// takePending removes some of the faults that wait for stripes. A func's fault
// and its results come out of the same loops, which so need run only once.
func takePending(e *emitter, chosen func(kernel.Fault) bool) (faults []kernel.Fault) {
	e.pending = slices.DeleteFunc(e.pending, func(f kernel.Fault) bool {
		if !chosen(f) {
			return false
		}
		faults = append(faults, f)
		return true
	})
	return faults
}

// raisePending gives the chosen faults stripes of their own.
func raisePending(e *emitter, chosen func(kernel.Fault) bool) {
	for _, f := range takePending(e, chosen) {
		forStripes(e, f.Domain, []*ir.Value{f.When}, func(st *stripe, when []string) string {
			return fmt.Sprintf("if (%s && %s) fault(t);", st.live(), when[0])
		})
	}
}

func anyFault(kernel.Fault) bool { return true }

// looksAhead reports whether f depends on a later domain than its own, which the stripes that it would join may be defining.
func looksAhead(f kernel.Fault) bool {
	return slices.ContainsFunc(ir.Order(f.When), func(v *ir.Value) bool {
		d := kernel.DomainOf(v)
		return d != nil && d.Index > f.Domain.Index
	})
}

// owners returns x as the thread that owns the scope's lane has it.
func owners(s *scope, x string) string {
	st := s.stripe
	if st == nil {
		return x
	}
	if _, ok := st.loans[x]; !ok {
		st.loans[x] = s.fresh("lent")
		st.head.line("const auto %s = %s.borrow(%s);", st.loans[x], st.name, x)
	}
	return st.loans[x]
}

// stripedInput returns the Input v in a stripe, or "" if it is had as in any other scope.
func stripedInput(s *scope, v *ir.Value) string {
	st := s.stripe
	own := s.lane == st.lane()
	lent := func() string { return fmt.Sprintf("has(%s, %s)", owners(s, mask(s.emitter, v)), s.lane) }
	switch ref := v.Ref.(type) {
	case position:
		return s.define(ir.I64, fmt.Sprintf("%s.position(t, %s)", st.name, s.lane))
	case *column:
		if len(v.Args) > 0 {
			return ""
		}
	case kernel.Live: // it is in the guard of each load and loop, and so idles the threads that have no lane
		if own && covers(ref.Domain, st.domain) {
			return st.live()
		}
		return s.define(ir.Bool, st.live()+" & "+lent())
	case kernel.Rank:
		if own && ref.Domain == st.domain {
			return s.define(ir.I64, fmt.Sprintf("%s.warp + %s.rank(t)", ranksOf(s.emitter, st.domain), st.name))
		}
	}
	switch f := s.facts(v); {
	case !f.varies:
		return ""
	case !f.remote:
		return s.value(s.at(v, s.position()))
	case v.Type == ir.Bool:
		return lent()
	case needsOwner(s.lowered, v):
		return exchangedValue(s, lentExchange(s.lowered, v), 0)
	}
	return ""
}

// covers reports whether outer is sure to have all of d's lanes.
func covers(outer, d *kernel.Domain) bool {
	for d != outer && (d.Kind == kernel.Filter || d.Kind == kernel.Slice) {
		d = d.Parent
	}
	return d == outer
}

// needsOwner reports whether v is a number that only its lane's owner can compute.
func needsOwner(l *lowered, v *ir.Value) bool {
	switch v.Ref.(type) {
	case *kernel.Scan, *kernel.Row, *window:
		return v.Type != ir.Bool
	case kernel.Prev:
		return v.Type != ir.Bool && l.facts(v).remote && l.factsOf(v.Args...).reaches
	}
	return false
}
