package fuse

import (
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A planner is one round of lowering. It implements prim.Planner.
type planner struct {
	*prim.Graph
	exec.Settings
	*lifts
	*notes
	again bool // the notes have grown

	uses     map[*prim.Stage]int
	sorts    map[*prim.Stage]bool // it is a sort that only one stage uses
	producer map[*prim.Node]*prim.Stage
	yields   map[*prim.Stage]*prim.Node
	arrays   map[*prim.Node]*prim.Array
	fired    map[*prim.Stage][]exec.Rule
}

func newPlanner(s exec.Settings, l *lifts, n *notes, stages []*prim.Stage) *planner {
	uses := map[*prim.Stage]int{}
	for _, s := range stages {
		for _, in := range s.Inputs {
			uses[in]++
		}
	}
	return &planner{
		uses: uses, sorts: map[*prim.Stage]bool{}, yields: map[*prim.Stage]*prim.Node{},
		Graph: new(prim.Graph), Settings: s, lifts: l, notes: n,
		producer: map[*prim.Node]*prim.Stage{}, arrays: map[*prim.Node]*prim.Array{}, fired: map[*prim.Stage][]exec.Rule{},
	}
}

// Finish implements prim.Planner.
func (p *planner) Finish(v *prim.Node) *prim.Node {
	if p.producer[v] == nil {
		p.producer[v] = p.Stage
	}
	if why, ok := p.storeStage[p.Stage]; ok {
		return p.Stored(v, why)
	}
	if a := p.whole(v); p.Naive && len(p.Stage.Inputs) > 0 && (a == nil || a.Stage != p.Stage) {
		return p.read(p.array(v, "elements", naively))
	}
	return v
}

// Yield implements prim.Planner.
func (p *planner) Yield(v *prim.Node) { p.yields[p.Stage] = v }

// Stored implements prim.Planner.
func (p *planner) Stored(v *prim.Node, why string) *prim.Node {
	if p.whole(v) != nil {
		return v
	}
	return p.read(p.array(v, "elements", why))
}

// Output implements prim.Planner.
func (p *planner) Output(v *prim.Node, into *prim.Place) *prim.Node {
	a := p.whole(v)
	if a == nil || a.Source != nil || a.Result || p.Streaming {
		a = &prim.Array{Elem: v.Type, Of: v}
	}
	if a.Stage, a.Result, a.Consumed = p.Stage, true, into == prim.Consumer; !a.Consumed {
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
func (p *planner) read(a *prim.Array) *prim.Node { return p.Elements(a, p.Size(a)) }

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
	if p.storeFunc[f] {
		return p.kept(v, "results", "the func of "+p.Stage.Name+" isn't lifted, so it may not be called twice")
	}
	return v
}

// storeRepeatedFunc looks for a func with effects that passes would call twice
// on one element. It notes only the last, since storing the results of that may
// spare the funcs before it.
func (p *planner) storeRepeatedFunc(passes []*exec.Pass) {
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
	if last != nil {
		p.storeFunc[last.Func], p.again = true, true
	}
}
