package fuse

import (
	"errors"
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A hash table, a histogram or a top k can end a pass as a total does. Generated code
// takes each tile as far as it can, and hands its keys and values to the table in the cache:
//
//	Lines, Transform(parse), Filter, ReduceByKey  is one pass, which stores nothing but the table

// isSink reports whether a ends a pass, or is one of its own. A device has its own tables, and a shard hands its over piece by piece.
func isSink(p *planner, a *prim.Algorithm, in []*prim.Node) bool {
	if a.Open == nil || p.Settings.Sharded {
		return false
	}
	return p.Target.Memory() == nil || (a.Early || !a.Method.OnDevices()) && p.streams || slices.ContainsFunc(in, func(v *prim.Node) bool { return !v.Type.Flat })
}

// uncopied returns v, but if that is a copy of a group as a string, as a view of the group.
func uncopied(p *planner, v *prim.Node) *prim.Node {
	if plain := unnarrowed(v); plain.Func == prim.NewString {
		return p.On(v.Domain, p.Call(prim.AsString, plain.Guard, plain.Args...))
	}
	return v
}

// ownedBySinks reports whether all that Go does with n, which generated code hands over, is to give it to a sink that copies its strings.
func ownedBySinks(lanes *distribute.Pass, d *prim.Domain, given []*prim.Node, n *prim.Node) bool {
	others := *lanes
	others.Sinks = nil
	needed, used := endsWithin(&others, d), false
	for _, s := range lanes.Sinks {
		needed = append(needed, s.Lanes[s.Owns:]...)
		needed = append(needed, slices.DeleteFunc(slices.Clone(s.Lanes[:s.Owns]), func(v *prim.Node) bool { return v == n || unnarrowed(v) == n })...)
	}
	visit(needed, func(v *prim.Node) bool {
		used = used || v == n
		return slices.Contains(given, v)
	})
	return !used
}

// sinkObstacle is why Go ends a pass that has s.
func sinkObstacle(lanes *distribute.Pass, s distribute.Sink) obstacle {
	err := errors.New("Go fills the " + s.Method.String() + " of " + s.Stage.Name)
	if hasUserFuncs(lanes) {
		return obstacle{nil, pointers{err}} // which is no excuse for leaving those to Go too
	}
	return obstacle{nil, byDesign{err}}
}

func hasUserFuncs(lanes *distribute.Pass) bool {
	return slices.ContainsFunc(lanes.Nodes, func(n *prim.Node) bool { return n.Func != nil && !n.Func.Builtin })
}

// copiesOutTables reports whether a pass does no more than move what sinks have output.
func copiesOutTables(lanes *distribute.Pass) bool {
	return len(lanes.Reads) > 0 && !hasUserFuncs(lanes) && !slices.ContainsFunc(lanes.Reads, func(a *prim.Array) bool { return a.By == nil || a.By.Lanes == nil })
}

// describeOperator tells the sinks of plan what the IR of op shows, and compiles it if it can.
func describeOperator(p *planner, plan *distribute.Plan, op *prim.Func) {
	lift, g := p.lift(op), p.grouping(op)
	if lift.IR == nil || !lift.IR.Fault.IsConst(0) || op.Selects || op.Out.Size == 0 {
		return
	}
	f := flattener{Builder: kernel.NewBuilder(""), lifts: p.lifts, captures: map[*distribute.Lift][]*ir.Value{}}
	flat, known := f.operator(op), &distribute.Operator{Regroups: g.Is == prim.Free || g.UnlessNaN}
	if known.Regroups && op.Out.Flat && flat.Commutes() {
		known.Identity = op.Out.FromBits(flat.Identity)
	}
	if op.Out.Flat && p.Host.Generates() && !p.LoopsOnly && !readsMemory(lift.IR) && !slices.ContainsFunc(f.Kernel.Params, func(p *kernel.Param) bool { return p.Memory }) {
		known.Code, _ = p.Host.CompileFolder(flat, f.Kernel.Params, kernel.Element{Size: op.Out.Size, Fields: op.Out.Fields}) // or else Go calls it
		known.Params = f.params
	}
	plan.Operators[op] = known
}

// Wanted implements prim.Planner.
func (p *planner) Wanted() (k int, last bool) {
	const few = 1 << 12 // more are selected faster from all at once
	k, last = p.demands.first[p.Stage], false
	if fromEnd, ok := p.demands.last[p.Stage]; ok {
		k, last = fromEnd, true
	}
	costsMore := func(s *prim.Stage) bool { return s.Groups || s.Blocks && s != p.Stage } // to compute twice than to store
	storesAll := p.OnDevice() && !p.Settings.Sharded && (!p.InKernels() || slices.ContainsFunc(p.Stage.Upstream(), costsMore))
	if p.Naive || storesAll || k > few && (!p.streams || k > math.MaxInt32) {
		return 0, false
	}
	return max(k, 1), last
}
