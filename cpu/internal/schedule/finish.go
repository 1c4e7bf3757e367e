package schedule

import (
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// An end is the lane that a Close adds. These lanes follow the last tile, one
// after another, so all their values are scalars made from the carries.
type end struct {
	*builder
	loop    *Loop
	close   *kernel.Domain
	before  *end      // nil for the first
	index   int       // how many came before
	copies  *ir.Value // how many lanes of an Expand it has
	exists  *ir.Value
	results map[*kernel.Call][]*ir.Value
	lowerer ir.Rewriter
}

// finish makes the code for the lanes of Close domains.
func finish(b *builder) *Loop {
	k, l := b.kernel, &Loop{Note: "after the last tile", Scalar: true}
	e := &end{builder: b, loop: l}
	for _, d := range k.Domains {
		if d.Kind == kernel.Close {
			e.close, e.lowerer = d, ir.Rewriter{To: &b.Builder, Replace: e.replace}
			if e.exists = b.Bool(true); len(k.Calls) > 0 {
				e.call()
			}
			e.run()
			e = &end{builder: b, loop: l, before: e, index: e.index + 1}
		}
	}
	for i, s := range k.Stores {
		set(b, l, b.made.Stores[i].Result.column(nil), e.rank(s.Domain))
	}
	for _, a := range b.accumulators {
		set(b, l, a.result.Count.column(nil), a.count)
		for i, v := range a.fields {
			set(b, l, a.result.Fields[i].column(nil), v)
		}
	}
	values := l.Values()
	for _, closing := range b.made.Closings {
		for _, step := range closing.Steps {
			values = append(values, step.Values()...)
		}
	}
	for _, v := range ir.Order(values...) {
		from, _ := source(v)
		b.goals = append(b.goals, from)
	}
	return l
}

// set has l, which runs once, put v in a slot.
func set(b *builder, l *Loop, slot Column, v *ir.Value) {
	l.Writes = append(l.Writes, Write{slot, b.stored(v)})
}

// call makes the Closing of e.
func (e *end) call() {
	closing, l := &Closing{Stopped: e.slot(), Open: e.slot()}, &Loop{Note: "before a closing lane: look for a stop", Scalar: true}
	stopped := e.Bool(false)
	for _, stop := range e.kernel.Stops {
		if e.mayBeIn(stop.Domain) {
			stopped = e.Op(ir.Or, stopped, e.not(e.Op(ir.LtS, e.rank(stop.Domain), scalar(e.builder, stop.Count))))
		}
	}
	set(e.builder, l, closing.Stopped.column(nil), e.Resize(ir.I64, stopped))
	closing.Steps, e.made.Closings = []Step{{Loop: l}}, append(e.made.Closings, closing)
	e.exists, e.results = e.read(ir.Bool, closing.Open.column(nil)), map[*kernel.Call][]*ir.Value{}
	for _, c := range e.kernel.Calls {
		if e.mayBeIn(c.Domain) {
			e.results[c] = resultsAtEnd(e, c)
		}
	}
}

// run does the kernel's work on e.
func (e *end) run() {
	for _, f := range e.kernel.Faults {
		if e.mayBeIn(f.Domain) && f.Domain.Kind != kernel.Expand {
			e.loop.Faults = append(e.loop.Faults, e.and(e.in(f.Domain), e.lower(f.When)))
		}
	}
	for i, s := range e.kernel.Stores {
		if s.Domain.Kind == kernel.Expand {
			e.copies = e.leaveCopies(s.Domain, e.index)
			continue
		} else if !e.mayBeIn(s.Domain) {
			continue
		}
		at := e.rank(s.Domain)
		if s.At != nil {
			at = e.lower(s.At)
		}
		scatter(e.builder, e.loop, s, e.made.Stores[i], at, each(s.Values, e.lower), e.in(s.Domain))
	}
	for _, a := range e.accumulators {
		if e.mayBeIn(a.Domain) {
			a.running = add(e.builder, e.loop, a.Op, a.running, running{e.Convert(ir.ZeroExt, ir.I64, e.in(a.Domain)), each(a.Values, e.lower)})
		}
	}
}

func (e *end) mayBeIn(d *kernel.Domain) bool { return d.Within(e.close) }
func (e *end) in(d *kernel.Domain) *ir.Value { return e.lower(live(e.builder, d)) }
func (e *end) lower(v *ir.Value) *ir.Value   { return e.lowerer.Value(v) }

func (e *end) replace(v *ir.Value) *ir.Value {
	if d := positional(v); d != nil && !e.mayBeIn(d) {
		return e.zero(v.Type)
	}
	switch ref := v.Ref.(type) {
	case *kernel.Param:
		return param(e.builder, ref)
	case kernel.End:
		return e.Bool(ref.Domain == e.close)
	case kernel.Live:
		if ref.Domain == e.close || !e.mayBeIn(ref.Domain) {
			return e.and(e.exists, e.Bool(ref.Domain == e.close))
		}
		return e.lower(membership(e.builder, ref.Domain))
	case kernel.Rank:
		return e.rank(ref.Domain)
	case kernel.First:
		return e.isZero(e.rank(ref.Domain))
	case *kernel.Call:
		return e.results[ref][v.Imm]
	case kernel.Prev:
		return e.prev(ref.Domain, v.Args[0])
	case *kernel.Scan:
		if ref.Inclusive {
			return e.scanThrough(ref, v)[v.Imm]
		}
		return e.scanBefore(ref, v)[v.Imm]
	}
	return nil
}

// earlier returns the latest end before e that may be in d, or nil.
func (e *end) earlier(d *kernel.Domain) *end {
	p := e.before
	for p != nil && !p.mayBeIn(d) {
		p = p.before
	}
	return p
}

func (e *end) rank(d *kernel.Domain) *ir.Value {
	if p := e.earlier(d); p != nil && d.Kind == kernel.Expand {
		return e.Op(ir.Add, p.rank(d), p.copies)
	} else if p != nil {
		return e.Op(ir.Add, p.rank(d), e.Convert(ir.ZeroExt, ir.I64, p.in(d)))
	}
	return count(e.builder, d).in
}

func (e *end) prev(d *kernel.Domain, v *ir.Value) *ir.Value {
	if p := e.earlier(d); p != nil {
		return e.Op(ir.Select, p.in(d), p.lower(v), p.prev(d, v))
	}
	f := frameOf(e.builder, d)
	return f.last(f.lower(v)).in
}

// scanBefore returns the fields of s, of which v is one, as they stand before e.
func (e *end) scanBefore(s *kernel.Scan, v *ir.Value) []*ir.Value {
	if p := e.earlier(s.Domain); p != nil {
		return e.choose(p.in(s.Domain), p.scanThrough(s, v), p.scanBefore(s, v))
	}
	return incoming(scanCarries(frameOf(e.builder, s.Domain), v))
}

func (e *end) scanThrough(s *kernel.Scan, v *ir.Value) []*ir.Value {
	args := each(v.Args, e.lower)
	joined := e.and(e.in(s.Domain), e.not(e.isZero(e.rank(s.Domain))))
	if s.Segmented {
		args, joined = args[:len(args)-1], e.and(joined, e.not(args[len(args)-1]))
	}
	return e.extend(e.loop, s.Op, e.scanBefore(s, v), args, joined)
}
