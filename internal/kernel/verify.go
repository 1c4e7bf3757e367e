package kernel

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// Verify returns an error unless k keeps the rules that this package's types
// state. Code generators rely on them, and nothing checks the code that they make.
func Verify(k *Kernel) error {
	v := verifier{Kernel: k, operators: map[*Operator]bool{}}
	v.require(len(k.Domains) > 0, "there is no root")
	for i, d := range k.Domains {
		v.domain(i, d)
	}
	v.sinks()
	var roots []*ir.Value
	for _, place := range k.Roots() {
		roots = append(roots, *place)
	}
	if v.err == nil {
		v.err = ir.Verify(roots, v.input)
	}
	if v.err != nil {
		return fmt.Errorf("the kernel is malformed, which is a bug in rangefuse: %w", v.err)
	}
	return nil
}

// A verifier keeps the first error that it finds.
type verifier struct {
	*Kernel
	operators map[*Operator]bool // those that it has seen
	rowWidth  int
	carries   bool // it has seen a Prev or a Scan
	err       error
}

func (v *verifier) require(holds bool, complaint string) bool {
	if !holds && v.err == nil {
		v.err = errors.New(complaint)
	}
	return holds
}

func (v *verifier) has(d *Domain) bool {
	return v.require(d != nil && d.Index < len(v.Domains) && v.Domains[d.Index] == d, "a domain is not in its place among the kernel's")
}

func is(t ir.Type, x *ir.Value) bool { return x != nil && x.Type == t }

// isFixed reports whether x is an I64 Param or Const.
func isFixed(x *ir.Value) bool {
	if !is(ir.I64, x) {
		return false
	}
	_, isParam := x.Ref.(*Param)
	return isParam || x.Op == ir.Const && int64(x.Imm) >= 0
}

func (v *verifier) domain(i int, d *Domain) {
	if !v.require(d.Index == i && (d.Kind == Root) == (i == 0), "the root isn't first, or a domain has the wrong index") || i == 0 || !v.has(d.Parent) {
		return
	}
	v.require(d.Parent.Index < i && d.Parent.Kind != Expand, "a domain comes before its parent, or is the child of an Expand")
	switch d.Kind {
	case Filter:
		v.require(is(ir.Bool, d.Keep), "a Filter has no Bool to keep by")
		v.require(!d.Alternates || d.Parent.DropsFirst() && d.Keep.Ref == Prev{d.Parent.Parent.Parent}, "a Filter that Alternates has the wrong form")
	case Slice:
		v.require(d.Step > 0 && isFixed(d.Start) && (d.Count == nil || isFixed(d.Count)), "a Slice has a bad step, start or count")
	case Expand:
		v.require(is(ir.I64, d.Count), "an Expand has no I64 count")
		v.require(len(v.Totals) == 0 && len(v.Stores) == 1 && v.Stores[0].Domain == d && v.Stores[0].At == nil, "an Expand has other sinks than one store that compacts")
	}
}

func (v *verifier) sinks() {
	for _, s := range v.Stores {
		v.has(s.Domain)
		v.require(s.At == nil || is(ir.I64, s.At), "a Store's place isn't an I64")
		v.require(fit(s.Values, s.Fields, s.Size), "a Store's values don't fit its element")
	}
	for i, c := range v.Calls {
		v.require(v.has(c.Domain) && c.Index == i && is(ir.Bool, c.When) && is(ir.I64, c.Root), "a Call has the wrong index, test or rank")
		v.require(!slices.ContainsFunc(v.Domains, func(d *Domain) bool { return d.Kind == Expand }), "a Call shares a kernel with an Expand")
		v.require(c.Otherwise == nil || fit(c.Otherwise, c.Result.Fields, c.Result.Size), "a Call's other values don't fit its result")
		for _, arg := range c.Args {
			v.require(fit(arg.Values, arg.Fields, arg.Size), "a Call's values don't fit its argument")
		}
	}
	for _, t := range v.Totals {
		if v.has(t.Domain); t.Op != nil {
			v.operator(t.Op, t.Values)
		}
		v.require(t.Op != nil || len(t.Values) == 0, "a Total has values but no operator")
	}
	if t := v.Table; t != nil && v.has(t.Domain) {
		v.operator(t.Op, t.Value.Values)
		v.require(fit(t.Key.Values, t.Key.Fields, t.Key.Size) && fit(t.Value.Values, t.Value.Fields, t.Value.Size), "a Table's values don't fit its rows")
		v.require(len(v.Stores)+len(v.Totals) == 0 && (t.Bins == nil || isFixed(t.Bins)), "a Table has other sinks beside it, or bins that vary")
	}
	for _, f := range v.Faults {
		v.require(v.has(f.Domain) && is(ir.Bool, f.When), "a Fault has no Bool")
	}
	for _, s := range v.Stops {
		v.require(v.has(s.Domain) && isFixed(s.Count), "a Stop's count is no Param or Const")
	}
}

// fit reports whether values are the fields of an element of size bytes.
func fit(values []*ir.Value, fields []ir.Field, size int) bool {
	return slices.EqualFunc(fields, values, func(f ir.Field, x *ir.Value) bool {
		return is(f.Type, x) && f.Offset >= 0 && f.Offset+f.Type.Size() <= size
	})
}

// operator checks that op can fold values.
func (v *verifier) operator(op *Operator, values []*ir.Value) {
	alike := func(xs, ys []*ir.Value) bool {
		return slices.EqualFunc(xs, ys, func(x, y *ir.Value) bool { return is(x.Type, y) })
	}
	f := op.Func
	v.require(alike(f.Results, values) && alike(f.Params, slices.Concat(values, values)), "an operator doesn't fit what it folds")
	v.require(alike(f.Captures, op.Captures), "an operator lacks its captures")
	if !v.operators[op] && v.err == nil {
		v.operators[op], v.err = true, ir.VerifyFunc(f)
	}
}

func (v *verifier) input(x *ir.Value) error {
	if d := DomainOf(x); d != nil {
		v.has(d)
	}
	fold := func(op *Operator, values []*ir.Value) bool {
		v.operator(op, values)
		return x.Imm < uint64(len(values)) && x.Type == values[x.Imm].Type
	}
	var fits bool
	switch ref := x.Ref.(type) {
	case *Param:
		fits = ref.Index < len(v.Params) && v.Params[ref.Index] == ref && x.Type == ref.Type
	case Live:
		fits = x.Type == ir.Bool
	case First:
		fits = x.Type == ir.Bool && ref.Domain.Kind != Expand
	case Rank:
		fits = x.Type == ir.I64 && ref.Domain.Kind != Expand
	case End:
		fits = x.Type == ir.Bool && ref.Domain.Kind == Close
	case Copy:
		fits = x.Type == ir.I64 && ref.Domain.Kind == Expand
	case Prev:
		v.carries, fits = true, len(x.Args) == 1 && x.Type == x.Args[0].Type && ref.Domain.Kind != Expand
	case *Scan:
		n := len(x.Args)
		if ref.Segmented {
			n--
		}
		v.carries, fits = true, n > 0 && (!ref.Segmented || is(ir.Bool, x.Args[n])) && fold(ref.Op, x.Args[:n]) && ref.Domain.Kind != Expand
	case *Call:
		fits = slices.Contains(v.Calls, ref) && x.Imm < uint64(len(ref.Result.Fields)) && x.Type == ref.Result.Fields[x.Imm].Type
	case *Window:
		n := len(x.Args) - 1
		v.carries, fits = true, ref.Domain.Kind == Root && 1 < ref.Width && ref.Width <= MaxWindow && n > 0 && is(ir.Bool, x.Args[n]) && fold(ref.Op, x.Args[:n])
	case *Row:
		fits = 0 < ref.Width && ref.Width <= MaxRow && (v.rowWidth == 0 || v.rowWidth == ref.Width) && fold(ref.Op, x.Args)
		v.rowWidth = ref.Width
	}
	if !fits {
		v.require(false, fmt.Sprintf("an Input of %T has the wrong type, arguments or domain", x.Ref))
	}
	v.require(v.rowWidth == 0 || !v.carries && len(v.Domains) == 1 && len(v.Totals)+len(v.Calls) == 0 && v.Table == nil, "Rows share a kernel with other domains, carries, totals or calls")
	return v.err
}
