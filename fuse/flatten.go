package fuse

import (
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A flattener takes the typed nodes of a pass apart into scalars, and puts the
// IR of each func in place of its call.
type flattener struct {
	*kernel.Builder
	*lifts
	groupings  groupings
	trips      *ir.Value // if set, the most that a loop which may not end is given
	closes     bool      // the pass has a Close domain
	division   *division // nil unless Go may be called
	keepsViews bool      // a func's result may point where a view does
	params     []distribute.Param
	calls      []*distribute.Callee
	views      []view
	values     map[*prim.Node][]*ir.Value
	domains    map[*prim.Domain]*kernel.Domain
	arrays     map[*prim.Array]*ir.Value
	captures   map[*distribute.Lift][]*ir.Value
}

func newFlattener(p *planner, pass *distribute.Pass, s *division) *flattener {
	f := &flattener{
		Builder: kernel.NewBuilder(pass.Label.Title), lifts: p.lifts, groupings: p.groupings, division: s,
		values: map[*prim.Node][]*ir.Value{}, domains: map[*prim.Domain]*kernel.Domain{},
		arrays: map[*prim.Array]*ir.Value{}, captures: map[*distribute.Lift][]*ir.Value{},
	}
	f.domains[pass.Domains[0]] = f.Root
	f.closes = slices.ContainsFunc(pass.Domains, func(d *prim.Domain) bool { return d.Kind == prim.Close })
	f.keepsViews = slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool { return n.Func != nil && !n.Func.Views && !n.Type.Flat })
	return f
}

// pass adds the nodes, the stores and the totals of pass to the kernel.
func (f *flattener) pass(pass *distribute.Pass) {
	for _, n := range pass.Nodes {
		f.node(n)
	}
	k := f.Kernel
	for _, a := range pass.Stores {
		s := kernel.Store{Domain: f.domain(a.Of.Domain), Size: a.Elem.Size, Fields: a.Elem.Fields, Values: f.node(a.Of)}
		s.At = f.scalar(a.At)
		k.Stores = append(k.Stores, s)
	}
	for _, n := range pass.Totals {
		t := kernel.Total{Domain: f.domain(n.Of)}
		if n.Op == prim.Fold && len(n.Type.Words) > 0 {
			if t.Op, t.Values = f.operator(n.Func), f.node(n.Args[0]); f.needsVerifying(t.Domain, n.Func, t.Values) {
				t.Op, t.Values = last(t.Op.Func), f.verifiedScan(t.Domain, n.Func, t.Values, nil)
			}
		}
		k.Totals = append(k.Totals, t)
	}
	for _, s := range pass.Sinks {
		f.table(s)
	}
}

func (f *flattener) stops(pass *distribute.Pass) {
	for _, d := range pass.Stops {
		f.Kernel.Stops = append(f.Kernel.Stops, kernel.Stop{Domain: f.domain(d.Stop.Watch), Count: f.scalar(d.Stop.Count)})
	}
}

func (f *flattener) param(t ir.Type, name string, memory bool, from distribute.Param) *ir.Value {
	f.params = append(f.params, from)
	return f.Param(kernel.Param{Type: t, Name: name, Memory: memory})
}

func (f *flattener) domain(d *prim.Domain) *kernel.Domain {
	if f.domains[d] != nil {
		return f.domains[d]
	}
	if d.Kind == prim.Check { // whose faults are the kernel's anyway
		return f.domain(d.Parent)
	}
	flat := kernel.Domain{Kind: kernel.Close, Parent: f.domain(d.Parent), Stage: d.Stage.Name}
	switch d.Kind {
	case prim.Filter:
		flat.Kind, flat.Keep = kernel.Filter, f.scalar(d.Keep)
	case prim.Expand:
		flat.Kind, flat.Count = kernel.Expand, f.scalar(d.Count)
	case prim.Slice:
		flat.Kind, flat.Start, flat.Step, flat.Count = kernel.Slice, f.Int(0), d.Step, f.scalar(d.Count)
		if d.From != nil {
			flat.Start = f.scalar(d.From)
		} else if d.Start > 0 {
			start := new(prim.Graph).Int(d.Start)
			flat.Start = f.param(ir.I64, "start", false, distribute.Param{Uniform: start, Field: prim.Int.Fields[0]})
		}
	}
	f.domains[d] = f.Domain(flat)
	return f.domains[d]
}

// scalar returns the one field of n, or nil if there is no n.
func (f *flattener) scalar(n *prim.Node) *ir.Value {
	if n == nil {
		return nil
	}
	return f.node(n)[0]
}

func (f *flattener) node(n *prim.Node) []*ir.Value {
	fields, ok := f.values[n]
	if !ok {
		fields = f.compute(n)
		f.values[n] = fields
	}
	return fields
}

func (f *flattener) compute(n *prim.Node) []*ir.Value {
	each := func(field func(i int, of ir.Field) *ir.Value) (fields []*ir.Value) {
		for i, of := range n.Type.Words {
			fields = append(fields, field(i, of))
		}
		return fields
	}
	if n.Domain == nil {
		return each(func(_ int, of ir.Field) *ir.Value {
			if n.Literal {
				return f.Const(of.Type, uint64(n.Lo))
			}
			return f.param(of.Type, "value", false, distribute.Param{Uniform: n, Field: of})
		})
	}
	d := f.domain(n.Domain)
	guard := f.Live(d)
	if n.Guard != nil {
		guard = f.Op(ir.And, guard, f.scalar(n.Guard))
	}
	// A pointer is nil where a value is arbitrary, so that nothing follows it astray.
	orNil := func(fields []*ir.Value) []*ir.Value {
		if n.Type.Flat || isView(n) || n.Guard == nil && n.Domain.Kind == prim.Root && !f.closes {
			return fields
		}
		return each(func(i int, of ir.Field) *ir.Value { return f.Op(ir.Select, guard, fields[i], f.Const(of.Type, 0)) })
	}
	if f.division != nil && f.division.steps[n] {
		return call(f, n, guard, nil)
	}
	var args [3][]*ir.Value
	for i, arg := range n.Args {
		args[i] = f.node(arg)
	}
	x, y := args[0], args[1]

	switch n.Op {
	case prim.Rank:
		return []*ir.Value{f.Rank(d)}
	case prim.First:
		return []*ir.Value{f.First(d)}
	case prim.End:
		return []*ir.Value{f.End(d)}
	case prim.Copy:
		return []*ir.Value{f.Copy(d)}
	case prim.Row:
		f.faultOnNaN(d, n.Func, x)
		return f.Row(n.Width, f.operator(n.Func), x)
	case prim.Window:
		return window(f, n, x, y)
	case prim.Narrow:
		return x
	case prim.Calc:
		return []*ir.Value{f.Op(n.Calc, x[0], y[0])}
	case prim.Select:
		return each(func(i int, _ ir.Field) *ir.Value { return f.Op(ir.Select, x[0], y[i], args[2][i]) })
	case prim.Load:
		return orNil(each(func(_ int, of ir.Field) *ir.Value {
			return f.Load(of.Type, f.address(n.Array), x[0], int64(n.Type.Size), int64(of.Offset), guard)
		}))
	case prim.View:
		start := x[0]
		if n.Array.Elem.Size == 1 {
			f.views = append(f.views, view{f.address(n.Array), start})
		}
		if f.keepsViews { // an empty one may start past the array's end, where no pointer may lead
			start = f.Op(ir.Select, f.OpConst(ir.Eq, y[0], 0), f.Int(0), start)
		}
		return []*ir.Value{f.Op(ir.Add, f.address(n.Array), f.Op(ir.Mul, start, f.Int(n.Array.Elem.Size))), y[0]}
	case prim.Prev:
		return each(func(i int, _ ir.Field) *ir.Value { return f.Prev(d, x[i]) })
	case prim.Prefix:
		var heads *ir.Value
		if y != nil {
			heads = y[0]
		}
		if !f.needsVerifying(d, n.Func, x) {
			return f.Scan(d, f.operator(n.Func), x, heads, n.Inclusive)
		}
		folds := f.verifiedScan(d, n.Func, x, heads)
		if n.Inclusive {
			return folds
		}
		return each(func(i int, _ ir.Field) *ir.Value { return f.Prev(d, folds[i]) })
	}
	return orNil(inline(f, n, slices.Concat(args[:]...), guard))
}

// needsVerifying reports whether a fold of x takes a verifiedScan, and not just faultOnNaN.
func (f *flattener) needsVerifying(d *kernel.Domain, op *prim.Func, x []*ir.Value) bool {
	return !f.faultOnNaN(d, op, x) && f.groupings.grouping(op).Is == prim.Verified
}

// faultOnNaN makes a NaN in x a fault, if op may be regrouped unless there is one, and reports whether it may.
func (f *flattener) faultOnNaN(d *kernel.Domain, op *prim.Func, x []*ir.Value) bool {
	unlessNaN := f.groupings.grouping(op).UnlessNaN
	if unlessNaN {
		f.Kernel.Faults = append(f.Kernel.Faults, kernel.Fault{Domain: d, When: hasNaN(&f.Builder.Builder, x...)})
	}
	return unlessNaN
}

// verifiedScan is an inclusive scan that faults unless each lane has what a plain
// loop would make of the lane before. So it is the sequential scan (theorem verified_scan_is_sequential).
func (f *flattener) verifiedScan(d *kernel.Domain, op *prim.Func, x []*ir.Value, heads *ir.Value) []*ir.Value {
	folds, starts := f.Scan(d, f.operator(op), x, heads, true), f.First(d)
	if heads != nil {
		starts = f.Op(ir.Or, starts, heads)
	}
	var earlier []*ir.Value
	for _, field := range folds {
		earlier = append(earlier, f.Prev(d, field))
	}
	lift, goesOn := f.lift(op), f.Op(ir.And, f.Live(d), f.Op(ir.Not, starts))
	want, fault := f.Inline(lift.IR, slices.Concat(earlier, x), f.captured(lift), goesOn)
	wrong := f.Op(ir.And, goesOn, apart(&f.Builder.Builder, lift.IR, true, folds, want, earlier, x))
	f.Kernel.Faults = append(f.Kernel.Faults, kernel.Fault{Domain: d, When: f.Op(ir.Or, fault, wrong)})
	return folds
}

// last returns the operator that keeps its later operand, for the operands of op.
func last(op *ir.Func) *kernel.Operator {
	return kernel.NewOperator(&ir.Func{Params: op.Params, Results: op.Params[len(op.Results):], Fault: new(ir.Builder).Bool(false)}, nil)
}

func (f *flattener) address(a *prim.Array) *ir.Value {
	if f.arrays[a] == nil {
		f.arrays[a] = f.param(ir.I64, "input", true, distribute.Param{Array: a})
	}
	return f.arrays[a]
}

func (f *flattener) captured(l *distribute.Lift) []*ir.Value {
	if f.captures[l] != nil || len(l.IR.Captures) == 0 {
		return f.captures[l]
	}
	now, _ := l.Captured() // if it is stale the run will find out
	used := ir.Order(l.IR.Roots()...)
	for i, c := range l.IR.Captures {
		if l.Func.Fold == nil && !slices.Contains(used, c) { // only other captures follow from it
			f.captures[l] = append(f.captures[l], f.Const(c.Type, 0))
			continue
		}
		table := i < len(now) && now[i].Table != nil
		f.captures[l] = append(f.captures[l], f.param(c.Type, "captured", table, distribute.Param{Lift: l, Capture: i}))
	}
	return f.captures[l]
}

func (f *flattener) operator(op *prim.Func) *kernel.Operator {
	lift := f.lift(op)
	return kernel.NewOperator(lift.IR, f.captured(lift))
}
