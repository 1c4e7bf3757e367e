package kernel

import (
	"iter"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// Roots yields the place of each value that k's domains and sinks hold, with
// the domain on whose lanes it matters.
func (k *Kernel) Roots() iter.Seq2[*Domain, **ir.Value] {
	return func(yield func(*Domain, **ir.Value) bool) {
		more := true
		visit := func(d *Domain, places ...**ir.Value) {
			for _, place := range places {
				more = more && (*place == nil || yield(d, place))
			}
		}
		visitAll := func(d *Domain, values []*ir.Value) {
			for i := range values {
				visit(d, &values[i])
			}
		}
		for _, d := range k.Domains {
			visit(d.Parent, &d.Keep, &d.Start, &d.Count)
		}
		for i, s := range k.Stores {
			visit(s.Domain, &k.Stores[i].At)
			visitAll(s.Domain, s.Values)
		}
		for _, t := range k.Totals {
			visitAll(t.Domain, t.Values)
		}
		if t := k.Table; t != nil {
			visitAll(t.Domain, t.Key.Values)
			visitAll(t.Domain, t.Value.Values)
			visit(t.Domain, &t.Bins)
		}
		for i, f := range k.Faults {
			visit(f.Domain, &k.Faults[i].When)
		}
		for _, c := range k.Calls {
			visit(c.Domain, &c.When, &c.Root)
			visitAll(c.Domain, c.Otherwise)
			for _, arg := range c.Args {
				visitAll(c.Domain, arg.Values)
			}
		}
		for i, s := range k.Stops {
			visit(s.Domain, &k.Stops[i].Count)
		}
	}
}

// Values lists all that k computes outside loops, each value after its arguments.
func (k *Kernel) Values() []*ir.Value {
	var roots []*ir.Value
	for _, place := range k.Roots() {
		roots = append(roots, *place)
	}
	return ir.Order(roots...)
}

// DomainOf returns the domain that v is an Input of, or nil if it is none's.
func DomainOf(v *ir.Value) *Domain {
	switch ref := v.Ref.(type) {
	case Live:
		return ref.Domain
	case Rank:
		return ref.Domain
	case First:
		return ref.Domain
	case End:
		return ref.Domain
	case Prev:
		return ref.Domain
	case Copy:
		return ref.Domain
	case *Scan:
		return ref.Domain
	case *Window:
		return ref.Domain
	case *Call:
		return ref.Domain
	}
	return nil
}

// Within reports whether d is outer or is made from it.
func (d *Domain) Within(outer *Domain) bool {
	for d != nil && d != outer {
		d = d.Parent
	}
	return d != nil
}

// DropsFirst reports whether d is plainly all its parent's lanes but the first.
func (d *Domain) DropsFirst() bool {
	if d.Kind == Filter {
		return d.Keep.Op == ir.Not && d.Keep.Args[0].Ref == First{d.Parent}
	}
	return d.Kind == Slice && d.Start.IsConst(1) && d.Step == 1 && d.Count == nil
}
