package emit

import (
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A laneFold is a fold over one thread's lanes. The monoid's flags are worked
// out for all lanes at once, as the mask of those where the fold starts afresh.
type laneFold struct {
	fold
	domain *kernel.Domain // nil if all lanes may as well take part
	values []*ir.Value
	live   string
	heads  string // "" unless segmented
}

// totalFold is the fold of a Total.
func totalFold(e *emitter, t kernel.Total) laneFold {
	return laneFold{fold: declareFold(e, t.Op, false), domain: t.Domain, values: t.Values, live: live(e, t.Domain)}
}

// scanFold is the fold of a Scan.
func scanFold(e *emitter, p *prefix) laneFold {
	n := len(p.fold.op.Func.Results)
	f := laneFold{fold: p.fold, domain: p.domain, values: p.input.Args[:n], live: live(e, p.domain)}
	if f.segmented {
		f.heads = mask(e, p.input.Args[n])
	}
	if e.isDense(f.domain) && f.harmless() {
		f.domain = nil // the lanes outside it come last, and spoil only each other
	}
	return f
}

// begin declares x, starting from the monoid `from`, or from nothing if that is "".
func (f laneFold) begin(out *text, x, from string) {
	fresh := []string{f.heads}
	if from == "" {
		out.line("%s %s{};", f.name, x)
	} else {
		out.line("%s %s = %s;", f.name, x, f.fields(from))
	}
	if first := "lowestBit(" + f.live + ")"; !f.seeded() && from == "" {
		fresh = append(fresh, first)
	} else if !f.seeded() {
		fresh = append(fresh, fmt.Sprintf("(%s.some ? 0 : %s)", strings.TrimSuffix(f.fields(from), ".value"), first))
	}
	if f.restarts() {
		out.line("const Mask %sFresh = %s;", x, strings.TrimPrefix(strings.Join(fresh, " | "), " | "))
	}
}

func (f laneFold) restarts() bool { return f.segmented || !f.seeded() }

// push returns a statement that adds a lane to x.
func (f laneFold) push(x, lane string, values []string) string {
	own := f.name + "{" + strings.Join(values, ", ") + "}"
	if f.restarts() {
		return fmt.Sprintf("%s = extend(t, %[1]s, %s, has(%[1]sFresh, %[3]s));", x, own, lane)
	}
	return fmt.Sprintf("%s = join(t, %[1]s, %s);", x, own)
}

// foldLanes defines name as the monoid of the thread's lanes.
func foldLanes(e *emitter, name string, f laneFold) {
	var out text
	x := e.fresh("fold")
	f.begin(&out, x, "")
	forLanes(e, &out, f.domain, f.values, func(lane string, values []string) string { return f.push(x, lane, values) })
	out.line("const %s %s = %s;", f.monoid().typ, name, f.summary(x))
	e.body.add(&out)
}

// foldStripes is foldLanes for a Total whose values are striped. It returns the monoid of the warp's lanes, in thread 0.
func foldStripes(e *emitter, name string, f laneFold) string {
	typ, anyOrder := f.monoid().typ, f.op.Commutes()
	e.body.line("%s %s{};", typ, name)
	forStripes(e, f.domain, f.values, func(st *stripe, values []string) string {
		if anyOrder {
			return provided(st.live(), f.push(name, "", values))
		}
		own := "{" + strings.Join(values, ", ") + "}"
		if !f.seeded() {
			own = "{" + own + ", true}"
		}
		return fmt.Sprintf("foldStripe(t, %s, %s ? %s%s : %[3]s{});", name, st.live(), typ, own)
	})
	if anyOrder {
		return fmt.Sprintf("foldWarp(t, %s)", name)
	}
	return name
}

// summary returns the initializer of the monoid, once x has had all the thread's lanes.
func (f laneFold) summary(x string) string {
	if !f.seeded() {
		x = fmt.Sprintf("{%s, %s != 0}", x, f.live)
	}
	if f.segmented {
		x = fmt.Sprintf("{%s, (%s & %s) != 0}", x, f.live, f.heads)
	}
	return x
}

// scan folds the thread's lanes again, this time from the carry before them.
func scan(s *scope, v *ir.Value, scan *kernel.Scan) string {
	p := s.prefixOf(v)
	if _, ok := s.folds[p]; !ok {
		f := scanFold(s.emitter, p)
		values, running := s.values(f.values), s.fresh("running")
		f.begin(s.setup, running, p.before())
		s.folds[p] = s.fresh("v")
		if !scan.Inclusive {
			s.out.line("const %s %s = %s;", f.name, s.folds[p], running)
		}
		s.onLive(f.domain, f.push(running, s.lane, values))
		if scan.Inclusive {
			s.out.line("const %s %s = %s;", f.name, s.folds[p], running)
		}
	}
	return fromField(v.Type, fmt.Sprintf("%s.f%d", s.folds[p], v.Imm))
}
