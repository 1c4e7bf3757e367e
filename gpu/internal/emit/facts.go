package emit

import (
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// facts are what decides when and how a lowered value is computed.
type facts struct {
	level  int  // the look-backs that it waits for
	varies bool // from lane to lane
	copied bool // it exists only on the lanes of an Expand

	// A remote value can't be worked out from a lane's number and memory alone,
	// or not cheaply. One that can is local, and its Prev needs no carry.
	remote bool
	shifts int // how deeply local Prevs are nested

	// An ordered value needs a loop over all of a thread's lanes, in order.
	// Others can be computed for any lane, whose index needn't be a constant.
	ordered bool
	reaches bool // it is computed from a value on another of the thread's lanes

	// A striped value is computed with one lane to a thread: it comes from a loop, or from a view of a group.
	striped bool

	// only is a domain that isn't dense, outside which it is of no interest.
	only *kernel.Domain
}

// maxShifts bounds the work of restating nested Prevs, which may double with each.
const maxShifts = 3

func (l *lowered) facts(v *ir.Value) facts {
	f, ok := l.known[v]
	if ok {
		return f
	}
	f = l.factsOf(v.Args...)
	switch v.Op {
	case ir.Input:
		f = l.inputFacts(v, f)
	case ir.Load:
		// An unrolled loop has all its lanes' loads in flight at once.
		f.varies, f.ordered, f.only = true, true, nil
		f.striped = f.striped || f.reaches && f.remote
	case ir.Var, ir.Result:
		f.varies, f.remote, f.only, f.striped = true, true, nil, v.Op == ir.Result
	case ir.Select, ir.And, ir.Or:
		f.only = nil // these can shield their result from an arbitrary argument
	}
	l.known[v] = f
	return f
}

// factsOf returns the facts of something that is made from values.
func (l *lowered) factsOf(values ...*ir.Value) (f facts) {
	for _, v := range values {
		g := l.facts(v)
		f.level, f.shifts = max(f.level, g.level), max(f.shifts, g.shifts)
		f.varies, f.remote, f.copied = f.varies || g.varies, f.remote || g.remote, f.copied || g.copied
		f.ordered, f.reaches, f.striped = f.ordered || g.ordered, f.reaches || g.reaches, f.striped || g.striped
		if f.only == nil || g.only != nil && g.only.Index > f.only.Index {
			f.only = g.only
		}
	}
	return f
}

func (l *lowered) inputFacts(v *ir.Value, args facts) facts {
	switch ref := v.Ref.(type) {
	case position, kernel.First, kernel.End:
		return facts{varies: true}
	case *column:
		return facts{varies: true, ordered: true}
	case kernel.Copy:
		return facts{varies: true, remote: true, copied: true}
	case *kernel.Row:
		return facts{varies: true, remote: true}
	case *window:
		return facts{varies: true, remote: true, ordered: true}
	case *exchange:
		return facts{varies: true, level: max(args.level, l.level(ref.domain)), remote: true}
	case kernel.Live:
		return facts{varies: true, level: l.level(ref.Domain), remote: !l.isDense(ref.Domain), copied: ref.Domain.Kind == kernel.Expand}
	case kernel.Rank:
		return facts{varies: true, level: l.rankLevel(ref.Domain), remote: true, only: ref.Domain}
	case kernel.Prev:
		f := facts{varies: true, shifts: args.shifts + 1}
		if v.Type != ir.Bool {
			f.ordered, f.reaches = args.ordered || args.reaches, true
		}
		if !l.isDense(ref.Domain) {
			f.only = ref.Domain
		}
		if f.only != nil || args.remote || f.shifts > maxShifts {
			f.remote, f.level = true, max(args.level, l.level(ref.Domain))+1
		}
		return f
	case *kernel.Scan:
		return facts{varies: true, level: max(args.level, l.level(ref.Domain)) + 1, remote: true, ordered: true}
	}
	return facts{}
}

// level returns the look-backs that it takes to know which lanes are in d.
func (l *lowered) level(d *kernel.Domain) int {
	switch d.Kind {
	case kernel.Filter:
		return max(l.level(d.Parent), l.facts(l.keeps[d]).level)
	case kernel.Slice:
		return l.rankLevel(d.Parent)
	case kernel.Close:
		return l.level(d.Parent)
	}
	return 0
}

// rankLevel returns the look-backs that it takes to know the ranks of d.
func (l *lowered) rankLevel(d *kernel.Domain) int {
	if f := nearestFilter(d); f != nil {
		return l.level(f) + 1
	}
	return 0
}

// nearestFilter returns the domain whose count of lanes gives those of d, or
// nil if they follow from the root's.
func nearestFilter(d *kernel.Domain) *kernel.Domain {
	for d != nil && d.Kind != kernel.Filter {
		d = d.Parent
	}
	return d
}

// sparse reports whether values are computed by visiting only the lanes of d.
func (l *lowered) sparse(d *kernel.Domain, values []*ir.Value) bool {
	return d != nil && !l.isDense(d) && !l.factsOf(values...).ordered
}
