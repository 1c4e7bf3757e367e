package fuse

import (
	"context"
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/fuse/internal/lift"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A planner is one round of lowering. It implements prim.Planner.
type planner struct {
	*prim.Graph
	distribute.Settings
	*lifts
	*notes
	again  bool // the notes have grown
	viewed bool // it has hoped that a device can use the strings that it finds

	ctx    context.Context
	stages []*prim.Stage
	copied map[*prim.Stage]int // the loads and calls that index maps have copied for it, since anything was stored

	uses     map[*prim.Stage]int
	demands  demands
	guesses  []distribute.Guess
	producer map[*prim.Node]*prim.Stage
	yields   map[*prim.Stage]*prim.Node
	arrays   map[*prim.Node]*prim.Array
	fired    map[*prim.Stage][]distribute.Rule
}

func newPlanner(ctx context.Context, s distribute.Settings, l *lifts, n *notes, stages []*prim.Stage) *planner {
	uses := map[*prim.Stage]int{}
	for _, s := range stages {
		for _, in := range s.Inputs {
			uses[in]++
		}
	}
	anyLength := func(*prim.Stage) prim.Interval { return prim.Interval{Hi: math.MaxInt} }
	n.fallback = n.fallback || n.streams // a stream can't be read again after a fault
	p := &planner{
		ctx: ctx, stages: stages, copied: map[*prim.Stage]int{},
		uses: uses, demands: demandsOf(stages, anyLength, nil), yields: map[*prim.Stage]*prim.Node{},
		Graph: &prim.Graph{Streaming: n.streams, Sharded: s.Sharded}, Settings: s, lifts: l, notes: n,
		producer: map[*prim.Node]*prim.Stage{}, arrays: map[*prim.Node]*prim.Array{}, fired: map[*prim.Stage][]distribute.Rule{},
	}
	p.Numbers = func(f *prim.Func) bool { return !s.Sharded && !p.Stage.Within && l.mayFail(f) } // shards would need another round
	return p
}

// Finish implements prim.Planner.
func (p *planner) Finish(v *prim.Node) *prim.Node {
	if p.ctx.Err() != nil {
		panic(cancelled{})
	}
	if p.producer[v] == nil {
		p.producer[v] = p.Stage
	}
	if why, ok := p.storeStage[p.Stage]; ok {
		return p.Stored(v, why)
	}
	if a := p.whole(v); p.Naive && len(p.Stage.Inputs) > 0 && (a == nil || a.Stage != p.Stage) {
		return p.read(p.array(v, "elements", naively))
	}
	if p.outgrown(v) {
		return p.Stored(v, "to compute each element of "+p.Stage.Name+" anew wherever it is read would cost more")
	}
	return v
}

// Index maps compose by copying expressions, which repeated stencils or gathers make grow without
// bound. Once so many loads and calls have been copied for one stage, the pipeline is planned
// again, and stores a stage when it has cost a few passes' worth, or one if it is used twice.
const manyCopies, copiesWorthPasses, copiesWorthAPass = 256, 96, 24

// outgrown reports whether v, the output of the stage being lowered, is better stored than copied again.
func (p *planner) outgrown(v *prim.Node) bool {
	copies := p.copied[p.Stage]
	if !v.Indexable() || p.whole(v) != nil || slices.Equal(p.stages[len(p.stages)-1].Inputs, []*prim.Stage{p.Stage}) && p.uses[p.Stage] == 1 {
		delete(p.copied, p.Stage)
		return false
	}
	if copies += p.inherited(); v.Domain.Bound > 1<<30 && !p.streams { // which may not fit
		copies /= 64
	}
	if copies > manyCopies && !p.thrifty {
		p.thrifty, p.again = true, true
	}
	return p.thrifty && (copies > copiesWorthPasses || copies > copiesWorthAPass && p.uses[p.Stage] > 1)
}

// inherited returns the most copies that an input of the stage being lowered has cost.
func (p *planner) inherited() (copies int) {
	for _, in := range p.Stage.Inputs {
		copies = max(copies, p.copied[in])
	}
	return copies
}

// Reduce implements prim.Planner. An operator that isn't lifted can be checked only by a scan, of which the total
// is the last lane. That would keep too many strings alive, so an operator on those folds in order, unless it concatenates.
//
// Where batches end as a source pauses, floats are folded by a pass of their own, which can wait for full batches and hold nothing up.
func (p *planner) Reduce(op *prim.Func, v, init *prim.Node) *prim.Node {
	switch {
	case p.grouping(op).Is != prim.Sampled || p.Settings.Sharded:
	case v.Type.Flat:
		return p.Fold(v.Type.Right(), p.Prefix(op, v, nil, true), nil)
	case !lift.Concatenates(op.Value):
		p.groupings.of[op] = distribute.Grouping{Is: prim.InOrder, Why: "folds from left to right, since its operator makes strings and may not be associative"}
	}
	if p.streams && p.followsSource() && p.rounds(op) {
		a := &prim.Array{Elem: v.Type, Of: v, Stage: p.Stage, Name: "operands", Why: "floats are folded in batches of fixed sizes"}
		v = p.Elements(a, p.Len(a))
	}
	return p.Fold(op, v, init)
}

// followsSource reports whether the run must deal with a stream's elements as soon as they come.
func (p *planner) followsSource() bool {
	return !p.Settings.Sharded && slices.ContainsFunc(p.stages, func(s *prim.Stage) bool { return s.Streams && len(s.Inputs) == 0 }) &&
		distribute.MayStop(slices.DeleteFunc(slices.Clone(p.stages), limitsItsSource))
}

// limitsItsSource reports whether s tells its one source a priori where to end, as a Take of a stream does.
func limitsItsSource(s *prim.Stage) bool {
	return len(s.Inputs) == 0 || len(s.Inputs) == 1 && s.Needs != nil && !s.Streams && limitsItsSource(s.Inputs[0])
}

// Yield implements prim.Planner.
func (p *planner) Yield(v *prim.Node) {
	if p.yields[p.Stage] = v; p.Stage.Groups || v.Indexable() && p.whole(v) == nil {
		if copies := p.inherited(); copies > 0 {
			p.copied[p.Stage] += copies
		}
	}
}

// Stored implements prim.Planner.
func (p *planner) Stored(v *prim.Node, why string) *prim.Node {
	if p.whole(v) != nil {
		return v
	}
	delete(p.copied, p.Stage)
	return p.read(p.array(v, "elements", why))
}

// Output implements prim.Planner.
func (p *planner) Output(v *prim.Node, into *prim.Place) *prim.Node {
	a := p.whole(v)
	if a == nil || a.Source != nil || a.Result || p.Streaming {
		a = &prim.Array{Elem: v.Type, Of: v}
	}
	if a.Stage, a.Result = p.Stage, true; into == prim.Consumer || into != nil && into.Writer != nil {
		a.Consumed, a.Writer = true, into.Writer
	} else {
		a.Into = into
	}
	return p.Len(a)
}

// array returns the temporary that holds v.
func (p *planner) array(v *prim.Node, name, why string) *prim.Array {
	if p.arrays[v] == nil {
		stage := p.producer[v]
		if stage == nil || p.Naive {
			stage = p.Stage
		}
		p.arrays[v] = &prim.Array{Elem: v.Type, Of: v, Stage: stage, Name: name, Why: why}
	}
	return p.arrays[v]
}

// read returns all the elements of a.
func (p *planner) read(a *prim.Array) *prim.Node {
	if p.speculates && a.Of != nil && a.At == nil { // its pass may stall short of the length that is known a priori
		return p.Elements(a, p.Len(a))
	}
	return p.Elements(a, p.Size(a))
}

// whole returns the array of which v is all the elements, if there is one.
func (p *planner) whole(v *prim.Node) *prim.Array {
	if a, _ := v.InMemory(); a != nil && v == p.read(a) {
		return a
	}
	return nil
}

// kept returns v as it is read back from memory, on the lanes that it had.
func (p *planner) kept(v *prim.Node, name, why string) *prim.Node {
	return p.Load(p.array(v, name, why), p.Rank(v.Domain), nil)
}

// Map implements prim.Planner.
func (p *planner) Map(f *prim.Func, guard *prim.Node, args ...*prim.Node) *prim.Node {
	v := p.Call(f, guard, args...)
	if why := p.storeFunc[f]; why != "" {
		return p.kept(v, "results", "the func of "+p.Stage.Name+" "+why)
	}
	return v
}

const calledOnce = "may not be called twice, since it or a later one may have effects"

// storeRepeatedFunc looks for a func with effects that passes would call twice
// on one element. It notes only the last, since storing the results of that may
// spare the funcs before it.
func (p *planner) storeRepeatedFunc(passes []*distribute.Pass) {
	var last *prim.Node
	seen := map[*prim.Func]bool{}
	for _, pass := range passes {
		for _, n := range pass.Nodes {
			if n.Op != prim.Map || !p.onlyOnce(n.Func) {
				continue
			}
			if seen[n.Func] && (last == nil || n.ID > last.ID) {
				last = n
			}
			seen[n.Func] = true
		}
	}
	switch {
	case last == nil:
	case p.FusesOnCPU() && !last.Domain.Predictable() && !last.Stage.Groups && p.storeStage[last.Stage] == "" && p.yields[last.Stage] != nil && unnarrowed(p.yields[last.Stage]) == last:
		p.storeStage[last.Stage], p.again = "the func of "+last.Stage.Name+" "+calledOnce, true // so that later passes needn't find its lanes again
	default:
		p.storeFunc[last.Func], p.again = calledOnce, true
	}
}

// Apply implements prim.Planner.
func (p *planner) Apply(a prim.Algorithm, in []*prim.Node, length *prim.Node, out ...*prim.Type) []*prim.Node {
	return applyAlgorithm(p, a, in, length, out...)
}

// Broadcast implements prim.Planner.
func (p *planner) Broadcast(v, heads *prim.Node, width int) *prim.Node {
	return broadcast(p, v, heads, width)
}

// Expand implements prim.Planner.
func (p *planner) Expand(counts *prim.Node, tooLong error) (prim.Selection, *prim.Node) {
	return expand(p, counts, tooLong)
}

// MapGroups implements prim.Planner.
func (p *planner) MapGroups(f *prim.Func, view *prim.Type, g prim.Spans) *prim.Node {
	return mapGroups(p, f, view, g)
}

// FusesOnCPU implements prim.Planner.
func (p *planner) FusesOnCPU() bool {
	return !p.Naive && !p.Settings.Sharded && p.Target.Memory() == nil
}

// InBatches implements prim.Planner.
func (p *planner) InBatches() bool {
	later := map[*prim.Stage]bool{p.Stage: true}
	for _, s := range p.stages {
		if slices.ContainsFunc(s.Inputs, func(in *prim.Stage) bool { return later[in] }) {
			if later[s] = true; s.Blocks && !s.Tallies {
				return false
			}
		}
	}
	return p.stream()
}

// stream has the plan run in batches, if it may.
func (p *planner) stream() bool {
	if !p.streams && p.FusesOnCPU() && !p.Buffered && len(p.stages[len(p.stages)-1].Buffers) == 0 {
		p.streams, p.again = true, true
	}
	return p.streams
}

// OnDevice implements prim.Planner.
func (p *planner) OnDevice() bool { return p.Target.Memory() != nil }

// InKernels implements prim.Planner.
func (p *planner) InKernels() bool { return p.OnDevice() && !p.fallback && !p.Settings.Sharded }
