package fuse

import (
	"reflect"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// On a GPU a pass's own kernel fills a hash table or a histogram:
//
//	an operator that commutes exactly   any pass, and any number of keys
//	any other that is associative       a pass with no carries, and the plan guesses that the keys are few
//
// All else is stored first, for an algorithm that sorts by key.

// mostRowBytes bounds a key and a fold, which threads hold in registers.
const mostRowBytes = 128

// tabulate sets a.InKernel if a kernel can fill it from in, and returns what it is to take.
func tabulate(p *planner, a *prim.Algorithm, in []*prim.Node) []*prim.Node {
	_, isGPU := p.Target.(distribute.Library)
	if !isGPU || p.Naive || p.streams || p.Settings.Sharded || p.LoopsOnly ||
		a.Method != kernel.ReduceByKey && a.Method != kernel.Histogram || !in[0].Type.IsPlain() || in[0].Type.Size > mostRowBytes {
		return in
	}
	if a.Func != nil {
		if t, g := a.Func.Out, p.grouping(a.Func); !t.Flat || t.Size == 0 || t.Size > mostRowBytes || !p.Lifts(a.Func) || g.Is != prim.Free && !g.UnlessNaN {
			return in
		}
		a.FewKeys = !kernel.NewOperator(p.lift(a.Func).IR, nil).Commutes()
	}
	switch carries := a.FewKeys && slices.ContainsFunc(in, needsCarry); {
	case a.FewKeys && a.ManyKeys.Load():
	case carries && in[0].Type.Flat:
		const why = "a table that folds in order can't follow carries"
		keys := p.Stored(in[0], why)
		in, a.InKernel = []*prim.Node{keys, p.Gather(p.Stored(in[1], why), p.Rank(keys.Domain), nil)}, true
	case carries:
		p.storeViews()
	default:
		a.InKernel = true
	}
	return in
}

// needsCarry reports whether v, or which lanes it has, may depend on other lanes.
func needsCarry(v *prim.Node) (needs bool) {
	c := collector{new(distribute.Pass), map[any]bool{}}
	c.node(v)
	return slices.ContainsFunc(c.Domains, func(d *prim.Domain) bool { return d.Kind == prim.Slice || d.Kind == prim.Close || d.Stop.Watch != nil }) ||
		slices.ContainsFunc(c.Nodes, func(n *prim.Node) bool {
			return n.Op == prim.Prev || n.Op == prim.Prefix || n.Op == prim.Window || (n.Op == prim.Rank || n.Op == prim.First) && n.Domain.Kind != prim.Root
		})
}

// table adds s to the kernel.
func (f *flattener) table(s distribute.Sink) {
	keys := s.Lanes[0]
	t := &kernel.Table{Domain: f.domain(keys.Domain), Strings: keys.Type.Strings}
	t.Key.Size = keys.Type.Size
	for i, x := range f.node(keys) {
		if field := keys.Type.Words[i]; !field.Blank {
			t.Key.Fields, t.Key.Values = append(t.Key.Fields, field), append(t.Key.Values, x)
		}
	}
	folds := s.Out[len(s.Out)-1].Elem
	if t.Value.Element = (kernel.Element{Size: folds.Size, Fields: folds.Fields}); s.Func != nil {
		t.Op, t.Value.Values = f.operator(s.Func), f.node(s.Lanes[1])
		f.faultOnNaN(t.Domain, s.Func, t.Value.Values)
	} else {
		add := func(a, b []*ir.Value) []*ir.Value { return []*ir.Value{f.Op(ir.Add, a[0], b[0])} }
		t.Op, t.Value.Values = kernel.Define(&f.Builder.Builder, []ir.Type{ir.I64}, add), []*ir.Value{f.Int(1)}
	}
	if s.Size != nil {
		bin := t.Key.Values[0]
		if bin.Type != ir.I64 && keys.Type.Go.Kind() <= reflect.Int64 {
			bin = f.Convert(ir.SignExt, ir.I64, bin)
		}
		t.Bins = f.scalar(s.Size)
		f.Kernel.Faults = append(f.Kernel.Faults, kernel.Fault{Domain: t.Domain, When: f.Op(ir.Not, f.Op(ir.LtU, f.Resize(ir.I64, bin), t.Bins))})
	}
	f.Kernel.Table = t
}

// storeViews has a device store where groups lie, for a later pass to make strings of them. That one has no carries, and may be Go's.
func (p *planner) storeViews() {
	if p.viewed && !p.storesViews {
		p.storesViews, p.again = true, true
	}
}
