package emit

import (
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// pastEnd is the number of the lane that is n past the root's end.
// The lanes past a tile's last whole row are the next tile's, so to this one they are past the end.
func pastEnd(e *emitter, n int) string {
	if e.rowWidth > 0 {
		return "t.end()"
	}
	if n == 0 {
		return "args.length"
	}
	return fmt.Sprint("args.length + ", n)
}

// live returns the mask of d's lanes.
func live(e *emitter, d *kernel.Domain) string {
	return mask(e, e.b.Input(ir.Bool, kernel.Live{Domain: d}, 0))
}

// renew has d's lanes tested afresh from here on.
func renew(e *emitter, d *kernel.Domain) {
	name := e.fresh("m")
	e.body.line("const Mask %s = opaque(%s);", name, live(e, d))
	e.masks[e.b.Input(ir.Bool, kernel.Live{Domain: d}, 0)] = name
}

func defineLive(e *emitter, d *kernel.Domain) string {
	var lanes string
	switch {
	case e.isDense(d):
		lanes = fmt.Sprintf("lanesBefore(t, %s)", pastEnd(e, e.dense[d]))
	case d.Kind == kernel.Filter:
		lanes = live(e, d.Parent) + " & " + mask(e, e.keeps[d])
	case d.Kind == kernel.Slice:
		lanes = fmt.Sprintf("%s.live(%s, %s)", slice(e, d), live(e, d.Parent), ranksOf(e, d.Parent))
	default:
		lanes = fmt.Sprintf("%s | laneAt(t, %s)", live(e, d.Parent), pastEnd(e, e.closing[d]))
	}
	comment := ""
	if d.Stage != "" {
		comment = " // " + quote(d.Stage)
	}
	e.body.line("const Mask live%d = %s;%s", d.Index, lanes, comment)
	return fmt.Sprint("live", d.Index)
}

func slice(e *emitter, d *kernel.Domain) string {
	s, limit := newScope(e, &e.body, ""), "~0ull"
	if d.Count != nil {
		limit = s.value(d.Count)
	}
	return fmt.Sprintf("Slice{%s, %d, %s}", s.value(d.Start), d.Step, limit)
}

// ranksOf returns the Ranks of d. Those of a filter come from a carry.
func ranksOf(e *emitter, d *kernel.Domain) string {
	if name, ok := e.ranks[d]; ok {
		return name
	}
	var ranks string
	switch {
	case e.isDense(d):
		ranks = fmt.Sprintf("ranksBefore(t, %s)", pastEnd(e, e.dense[d]))
	case d.Kind == kernel.Slice:
		ranks = fmt.Sprintf("%s.ranks(%s)", slice(e, d), ranksOf(e, d.Parent))
	case d.Kind == kernel.Close:
		ranks = fmt.Sprintf("ranksWith(t, %s, %s)", ranksOf(e, d.Parent), pastEnd(e, e.closing[d]))
	default:
		panic("emit: a filter's ranks are used before its carry")
	}
	e.ranks[d] = fmt.Sprint("ranks", d.Index)
	e.body.line("const Ranks %s = %s;", e.ranks[d], ranks)
	return e.ranks[d]
}

// mask returns the Bool v on all of the thread's lanes, defining it if need be.
func mask(e *emitter, v *ir.Value) string {
	name, ok := e.masks[v]
	if ok {
		return name
	}
	switch live, isLive := v.Ref.(kernel.Live); {
	case isLive:
		name = defineLive(e, live.Domain)
	case wholesale(e, v):
		expression := maskExpression(e, v)
		name = e.fresh("m")
		e.body.line("const Mask %s = %s;", name, expression)
	default:
		name = gather(e, v)
	}
	e.masks[v] = name
	return name
}

// bornAsMask reports whether v is never computed lane by lane.
func bornAsMask(v *ir.Value) bool {
	switch v.Ref.(type) {
	case kernel.Live, kernel.First, kernel.End, kernel.Prev, *exchange:
		return v.Type == ir.Bool
	}
	_, isPeriod := periodOf(v)
	return isPeriod
}

// wholesale reports whether v's mask is best made from other masks. Logic on
// plain comparisons isn't: they chain through predicates for nothing.
func wholesale(e *emitter, v *ir.Value) bool {
	seen := map[*ir.Value]bool{}
	var reaches func(*ir.Value) bool
	reaches = func(v *ir.Value) bool {
		if _, ok := e.masks[v]; ok || bornAsMask(v) {
			return true
		}
		if seen[v] || !isLogic(v) {
			return false
		}
		seen[v] = true
		return slices.ContainsFunc(v.Args, reaches)
	}
	fixed := func(v *ir.Value) bool { return !e.facts(v).varies }
	return fixed(v) || v.Op == ir.Not || v.Op == ir.Xor && slices.ContainsFunc(v.Args, fixed) || reaches(v)
}

func isLogic(v *ir.Value) bool {
	return v.Type == ir.Bool && (ir.And <= v.Op && v.Op <= ir.Not || v.Op == ir.Select)
}

func maskExpression(e *emitter, v *ir.Value) string {
	if !e.facts(v).varies {
		return fmt.Sprintf("everywhere(%s)", newScope(e, &e.body, "").value(v))
	}
	if p, ok := periodOf(v); ok {
		return periodic(e, p)
	}
	switch ref := v.Ref.(type) {
	case *exchange:
		return filled(e, ref)[v.Imm] + ".mask(t)"
	case kernel.First:
		return "t.start == 0"
	case kernel.End:
		return fmt.Sprintf("laneAt(t, %s)", pastEnd(e, e.closing[ref.Domain]))
	case kernel.Prev:
		if e.isDense(ref.Domain) {
			return fmt.Sprintf("%s << 1 | %s", mask(e, v.Args[0]), e.before(v))
		}
		return fmt.Sprintf("previous(%s, %s, %s)", live(e, ref.Domain), mask(e, v.Args[0]), e.before(v))
	}
	var masks []any
	for _, arg := range v.Args {
		masks = append(masks, mask(e, arg))
	}
	return fmt.Sprintf(maskForms[v.Op], masks...)
}

var maskForms = map[ir.Op]string{
	ir.And: "%s & %s", ir.Or: "%s | %s", ir.Xor: "%s ^ %s", ir.Not: "~%s", ir.Select: "(%[1]s & %[2]s) | (~%[1]s & %[3]s)",
}

// gather makes a mask by computing v lane by lane.
func gather(e *emitter, v *ir.Value) string {
	name, d := e.fresh("m"), e.facts(v).only
	if cell := soleByte(e, v); cell != nil && (e.table == nil || !e.table.spans) { // whose warps can't wait for each other to fill a table
		e.body.line("const Mask %s = column%d.lookUp(%s, %d);", name, cell.Ref.(*column).index, tabulate(e, v, cell), cell.Imm)
		return name
	}
	if byQuads(e, name, v) || byGaps(e, name, v) {
		return name
	}
	if !e.sparse(d, []*ir.Value{v}) {
		d = nil
	}
	var out text
	out.line("Mask %s = 0;", name)
	forLanes(e, &out, d, []*ir.Value{v}, func(lane string, x []string) string {
		return fmt.Sprintf("if (%s) %s |= Mask(1) << %s;", x[0], name, lane)
	})
	e.body.add(&out)
	return name
}
