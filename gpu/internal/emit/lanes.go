package emit

import (
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A scope computes values for one lane, each at most once.
type scope struct {
	*emitter
	out   *text
	lane  string // its index in the thread, or "" if masks and registers aren't to be used
	names map[*ir.Value]string
	loops map[*ir.Loop][]string
	folds map[*prefix]string

	// setup is the text before a loop over all the thread's lanes, where state
	// that runs from lane to lane is declared. It is nil in any other scope.
	setup *text

	firstOf *kernel.Domain // if set, the lane is the thread's first in this domain

	stripe    *stripe // if set, the lane is another thread's
	converged bool    // all the warp's threads are here together
	doubtful  bool    // it is inside a loop that uses the result of another
	guard     string  // if set, loads and loops are idle unless it holds
}

func newScope(e *emitter, out *text, lane string) *scope {
	return &scope{
		emitter: e, out: out, lane: lane,
		names: map[*ir.Value]string{}, loops: map[*ir.Loop][]string{}, folds: map[*prefix]string{},
	}
}

// forLanes writes a loop that runs a statement on each of the thread's lanes of
// d, in order, or on all its lanes if d is nil. Masks that it needs go to e.body first.
func forLanes(e *emitter, out *text, d *kernel.Domain, values []*ir.Value, statement func(lane string, values []string) string) {
	var setup, body text
	s := newScope(e, &body, "i")
	var head string
	if e.sparse(d, values) {
		head = fmt.Sprintf("for (u32 rest = word(%s, w); rest; rest &= rest - 1)", live(e, d))
		body.line("const Lane i(w, rest);")
		body.line("%s", statement("i", s.values(values)))
		setup.line("#pragma unroll\nfor (int w = 0; w < MaskWords; w++)")
	} else {
		head, s.setup = "for (int i = 0; i < Lanes; i++)", &setup
		s.onLive(d, statement("i", s.values(values)))
		setup.line("#pragma unroll")
	}
	out.add(&setup)
	out.open("%s", head)
	out.add(&body)
	out.close("")
}

// onLive writes statements that run only if the lane is in d, unless that is nil.
func (s *scope) onLive(d *kernel.Domain, statements string) {
	if d != nil {
		statements = provided(fmt.Sprintf("has(%s, %s)", live(s.emitter, d), s.lane), statements)
	}
	s.out.line("%s", statements)
}

// provided returns an if statement.
func provided(condition, statements string) string {
	if strings.Contains(statements, "\n") {
		statements = "{\n  " + strings.ReplaceAll(statements, "\n", "\n  ") + "\n}"
	}
	return "if (" + condition + ") " + statements
}

func (s *scope) values(values []*ir.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = s.value(v)
	}
	return names
}

// value returns a name or a primary expression for v.
func (s *scope) value(v *ir.Value) string {
	name, ok := s.names[v]
	if ok {
		return name
	}
	if _, masked := s.masks[v]; s.lane != "" && s.stripe == nil && (masked || bornAsMask(v)) {
		return fmt.Sprintf("has(%s, %s)", mask(s.emitter, v), s.lane)
	}
	switch v.Op {
	case ir.Const:
		name = literal(v.Type, v.Imm)
	case ir.Input:
		name = s.input(v)
	case ir.Load:
		name = s.load(v)
	case ir.Result:
		name = loop(s, v)[v.Imm]
	default:
		name = s.define(v.Type, expression(v, s.values(v.Args)))
	}
	s.names[v] = name
	return name
}

func (s *scope) define(t ir.Type, expression string) string {
	name := s.fresh("v")
	s.out.line("const %s %s = %s;", typeName(t), name, expression)
	return name
}

func (s *scope) input(v *ir.Value) string {
	if s.stripe != nil {
		if name := stripedInput(s, v); name != "" {
			return name
		}
	}
	switch ref := v.Ref.(type) {
	case *kernel.Param:
		if ref.Memory {
			return fmt.Sprintf("args.p%d.address", ref.Index)
		}
		return fromBits(v.Type, fmt.Sprintf("%s(args.p%d)", bitsName(v.Type), ref.Index))
	case uniform:
		return fromBits(v.Type, fmt.Sprintf("%s(args.uniforms[%d])", bitsName(v.Type), v.Imm))
	case length:
		return "args.length"
	case position:
		if s.lane == "" {
			return "t.start"
		}
		return s.define(ir.I64, "t.start + "+s.lane)
	case *column:
		if len(v.Args) > 0 {
			address := addressOf(s.value(ref.origin), s.value(v.Args[0]), int64(ref.step), v.Imm)
			return s.define(v.Type, fromBits(v.Type, fmt.Sprintf("peek<%s>(args.p%d, %s)", bitsName(v.Type), ref.memory.Index, address)))
		}
		return s.define(v.Type, fromBits(v.Type, fmt.Sprintf("column%d.get<%s>(%s, %d)", ref.index, bitsName(v.Type), s.lane, v.Imm)))
	case kernel.Rank:
		return s.rank(ref.Domain)
	case kernel.Prev:
		return s.prev(v, ref.Domain)
	case *kernel.Scan:
		return scan(s, v, ref)
	case *kernel.Row:
		return row(s, v)
	case *window:
		return windowField(s, v, ref)
	case *exchange:
		return exchangedValue(s, ref, v.Imm)
	}
	panic(fmt.Sprintf("emit: unknown input %T", v.Ref))
}

func (s *scope) rank(d *kernel.Domain) string {
	ranks := ranksOf(s.emitter, d)
	if s.setup == nil {
		thread, lanes := owners(s, ranks+".thread"), owners(s, live(s.emitter, d))
		return s.define(ir.I64, fmt.Sprintf("%s.warp + (%s + countBefore(%s, %s))", ranks, thread, lanes, s.lane))
	}
	running := s.fresh("rank")
	s.setup.line("u32 %s = %s.thread;", running, ranks)
	rank := s.define(ir.I64, ranks+".warp + "+running)
	s.onLive(d, running+"++;")
	return rank
}

func (s *scope) prev(v *ir.Value, d *kernel.Domain) string {
	if d == s.firstOf {
		return s.before(v)
	}
	if s.setup == nil {
		prev, lane := s.fresh("v"), s.fresh("earlier")
		s.out.line("%s %s = %s;", typeName(v.Type), prev, owners(s, s.before(v)))
		s.out.open("if (const int %s = latestBefore(%s, %s); %[1]s >= 0)", lane, owners(s, live(s.emitter, d)), s.lane)
		earlier := newScope(s.emitter, s.out, lane)
		earlier.stripe = s.stripe
		s.out.line("%s = %s;", prev, earlier.value(v.Args[0]))
		s.out.close("")
		return prev
	}
	running, own := s.fresh("prev"), s.value(v.Args[0])
	s.setup.line("%s %s = %s;", typeName(v.Type), running, s.before(v))
	prev := s.define(v.Type, running)
	if s.isDense(d) {
		d = nil // no lane of it follows one that isn't
	}
	s.onLive(d, fmt.Sprintf("%s = %s;", running, own))
	return prev
}
