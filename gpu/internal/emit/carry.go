package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A prefix is something that a lane needs to know of all earlier lanes: the
// count of a filter's or of their copies, a Prev that isn't local, or a Scan.
type prefix struct {
	name   string
	domain *kernel.Domain
	input  *ir.Value // the Prev, or a field of the Scan; nil for a count
	fold   fold      // of a Scan
}

// before names the monoid of the lanes before the thread's, or for copies the warp's.
func (p *prefix) before() string { return p.name + "Before" }

// A member is a monoid in a struct that tiles publish.
type member struct {
	typ, name string
	words     int
	exact     bool
}

// planCarries finds the prefixes that the kernel needs, and puts each at the
// earliest level it can be, so that there are as few look-backs as can be.
func (e *emitter) planCarries() {
	var (
		seen   = map[any]bool{}
		value  func(*ir.Value)
		domain func(*kernel.Domain)
	)
	values := func(vs []*ir.Value) {
		for _, v := range vs {
			value(v)
		}
	}
	ranks := func(d *kernel.Domain) {
		domain(d)
		if f := nearestFilter(d); f != nil && !e.counted(f) {
			e.addPrefix(e.rankLevel(f), "count", &prefix{domain: f})
		}
	}
	domain = func(d *kernel.Domain) {
		if d == nil || seen[d] {
			return
		}
		seen[d] = true
		domain(d.Parent)
		switch d.Kind {
		case kernel.Filter:
			value(e.keeps[d])
		case kernel.Slice:
			ranks(d.Parent)
		case kernel.Expand:
			x := e.expansion
			values(slices.Concat(x.owned[:1], x.faults))
			x.prefix = &prefix{domain: d}
			e.addPrefix(x.level, "copies", x.prefix)
		}
	}
	value = func(v *ir.Value) {
		if v == nil || seen[v] {
			return
		}
		seen[v] = true
		values(v.Args)
		switch ref := v.Ref.(type) {
		case *exchange:
			domain(ref.domain)
		case kernel.Live:
			domain(ref.Domain)
		case kernel.Rank:
			ranks(ref.Domain)
		case kernel.Prev:
			if domain(ref.Domain); e.facts(v).remote {
				e.addPrefix(e.facts(v).level, "last", &prefix{domain: ref.Domain, input: v})
			}
		case *kernel.Row:
			rowFoldOf(e.lowered, v)
		case *kernel.Scan:
			if domain(ref.Domain); e.prefixOf(v) == nil {
				e.addPrefix(e.facts(v).level, "scan", &prefix{domain: ref.Domain, input: v, fold: declareFold(e, ref.Op, ref.Segmented)})
			}
		}
	}

	for _, s := range e.stores {
		domain(s.Domain)
		value(s.At)
		values(s.Values)
		if s.method == packed || s.method == drained {
			ranks(s.Domain)
		}
	}
	for _, t := range e.Totals {
		domain(t.Domain)
		values(t.Values)
	}
	if t := e.table; t != nil {
		domain(t.Domain)
		values(t.values())
	}
	for _, f := range e.Faults {
		domain(f.Domain)
		value(f.When)
	}
	for _, s := range e.Stops {
		domain(s.Domain)
	}
}

func (e *emitter) addPrefix(level int, stem string, p *prefix) {
	for len(e.levels) < level {
		e.levels = append(e.levels, nil)
	}
	p.name = e.fresh(stem)
	e.levels[level-1] = append(e.levels[level-1], p)
}

func (e *emitter) findPrefix(match func(*prefix) bool) *prefix {
	for _, prefixes := range e.levels {
		if i := slices.IndexFunc(prefixes, match); i >= 0 {
			return prefixes[i]
		}
	}
	return nil
}

// prefixOf returns the prefix that v is a field of.
func (e *emitter) prefixOf(v *ir.Value) *prefix {
	return e.findPrefix(func(p *prefix) bool {
		return p.input != nil && p.input.Ref == v.Ref && slices.Equal(p.input.Args, v.Args)
	})
}

// counted reports whether the ranks of d can be had.
func (e *emitter) counted(d *kernel.Domain) bool {
	f := nearestFilter(d)
	return f == nil || e.findPrefix(func(p *prefix) bool { return p.input == nil && p.domain == f }) != nil
}

// carry takes the prefixes of one level through a look-back.
func (e *emitter) carry(level int, prefixes []*prefix) {
	var members []member
	var summaries []string
	for _, p := range prefixes {
		m, summary := e.summarise(p)
		m.name = p.name
		members, summaries = append(members, m), append(summaries, summary)
	}
	typ, carry := fmt.Sprint("Carry", level), fmt.Sprint("carry", level)
	e.declareCarry(typ, members)
	e.body.line("post(t, %s{%s});", typ, strings.Join(summaries, ", "))
	if level == len(e.levels) && !e.hasStripes() { // whose lists need the staging area
		packEarly(e, level)
	}
	e.body.line("const %s %s = receive<%[1]s>(t);", typ, carry)
	for _, p := range prefixes {
		if p.domain.Kind == kernel.Expand {
			e.body.line("const Count %s = %s.%s;", p.before(), carry, p.name)
			continue
		}
		if p.input == nil {
			e.body.line("%s.warp = %s.%s.n;", e.ranks[p.domain], carry, p.name)
			continue
		}
		e.body.line("const auto %s = join(t, %s.%s, %[3]sInWarp.earlier);", p.before(), carry, p.name)
		e.befores[p.input] = fromField(p.input.Type, p.before()+".value")
		if p.fold.op == nil && p.input.Type != ir.Bool && e.facts(p.input.Args[0]).ordered {
			renew(e, p.domain)
		}
	}
	e.body.line("")
}

// summarise scans p within the warp, and returns its monoid and the warp's summary.
func (e *emitter) summarise(p *prefix) (member, string) {
	if p.domain.Kind == kernel.Expand {
		return countMember, tallyCopies(e)
	}
	live := live(e, p.domain)
	if p.input == nil {
		e.ranks[p.domain] = fmt.Sprint("ranks", p.domain.Index)
		e.body.line("Ranks %s = ranksInWarp(t, %s);", e.ranks[p.domain], live)
		return countMember, "{" + e.ranks[p.domain] + ".count}"
	}
	var m member
	if p.fold.op != nil {
		m = p.fold.monoid()
		foldLanes(e, p.name, scanFold(e, p))
	} else {
		t := p.input.Type
		m = member{typ: "Last<" + fieldName(t) + ">", words: words(t) + 1, exact: true}
		e.body.line("const %s %s{%s, %s != 0};", m.typ, p.name, e.lastValue(p.domain, p.input.Args[0]), live)
	}
	e.body.line("const auto %sInWarp = scanWarp(t, %[1]s);", p.name)
	return m, p.name + "InWarp.all"
}

var countMember = member{typ: "Count", words: 2, exact: true}

// lastValue returns v on the thread's last lane of d, or on any if d is nil or it has none.
func (e *emitter) lastValue(d *kernel.Domain, v *ir.Value) string {
	lane := "Lanes - 1"
	if d != nil {
		lane = fmt.Sprintf("highest(%s | 1)", live(e, d))
	}
	if v.Type == ir.Bool {
		return fmt.Sprintf("has(%s, %s)", mask(e, v), lane)
	}
	var out text
	var name string
	if e.facts(v).ordered {
		name = e.fresh("last")
		out.line("%s %s{};", typeName(v.Type), name)
		forLanes(e, &out, d, []*ir.Value{v}, func(_ string, x []string) string { return fmt.Sprintf("%s = %s;", name, x[0]) })
	} else {
		s := newScope(e, &out, e.fresh("latest"))
		out.line("const int %s = %s;", s.lane, lane)
		name = s.value(v)
	}
	e.body.add(&out)
	return name
}

// before returns what the Prev v is on the thread's first lane. If no carry
// brings it, it comes from the thread on the left, and a warp's first thread
// works it out from memory.
func (e *emitter) before(v *ir.Value) string {
	if name, ok := e.befores[v]; ok {
		return name
	}
	halo, name := e.fresh("halo"), e.fresh("before")
	e.waiting.line("%s %s{};", typeName(v.Type), halo)
	e.waiting.open("if (t.peer == 0)")
	e.waiting.line("%s = %s;", halo, newScope(e, &e.waiting, "").value(e.at(v, e.position())))
	e.waiting.close("")
	e.body.line("const %s %s = fromLeft(t, %s, %s);", typeName(v.Type), name, e.lastValue(nil, v.Args[0]), halo)
	e.befores[v] = name
	return name
}

// declareCarry declares a struct of members as cuda/lookback.cuh expects it.
func (e *emitter) declareCarry(typ string, members []member) {
	var joins, settled []string
	out, size, exact := &e.types, 0, true
	out.open("struct %s", typ)
	for _, m := range members {
		out.line("%s %s{};", m.typ, m.name)
		joins = append(joins, fmt.Sprintf("join(t, a.%s, b.%[1]s)", m.name))
		settled = append(settled, fmt.Sprintf("settles(c.%s)", m.name))
		size, exact = size+m.words, exact && m.exact
	}
	size = (size + 3) / 4 * 4 // as a Slot pads it
	out.line("static constexpr int Offset = %d;", e.code.CarryWords)
	out.line("static constexpr bool Exact = %t;", exact)
	out.close(";")
	out.line("static_assert(Words<%s>::N <= %d);", typ, size)
	out.line("DEVICE %s join(Tile &t, %[1]s a, %[1]s b) { return {%s}; }", typ, strings.Join(joins, ", "))
	out.line("DEVICE bool settles(%s c) { return %s; }\n", typ, strings.Join(settled, " && "))
	e.waiting.line("if (threadIdx.x == 0) Slot<%s>(t, t.index).warm();", typ)
	e.code.CarryWords += size
}
