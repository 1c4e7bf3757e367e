package fuse

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// An obstacle is why only Go loops can compute a node, or with no node store a result.
type obstacle struct {
	node *prim.Node
	err  error
}

// obstacles are those of a pass, in the order in which a user should hear of them.
type obstacles []obstacle

// byDesign is a reason for Go loops that no change to the user's funcs or types could remove.
type byDesign struct{ error }

// pointers is the reason that only Go may make or store a pointer.
type pointers struct{ error }

func notFlat(t *prim.Type) error {
	return pointers{fmt.Errorf("only Go can store %s", ir.WhyNotFlat(t.Go))}
}

// worst returns the first reason that Strict objects to, or else the first.
func (in obstacles) worst() error {
	if len(in) == 0 {
		return nil
	}
	return in[max(slices.IndexFunc(in, func(o obstacle) bool { return !errors.As(o.err, new(byDesign)) }), 0)].err
}

// verdict is worst, but excuses pointers if there is a reason by design, or if they are all that front leaves to Go.
func (in obstacles) verdict(front *distribute.Front) error {
	others := slices.DeleteFunc(slices.Clone(in), func(o obstacle) bool { return errors.As(o.err, new(pointers)) })
	switch {
	case len(in) == 0:
		return nil
	case len(others) > 0:
		return others.worst()
	case front != nil && !front.LeavesFuncs:
		return byDesign{in[0].err}
	}
	return in[0].err
}

func (in obstacles) has(n *prim.Node) bool {
	return slices.ContainsFunc(in, func(o obstacle) bool { return o.node == n })
}

// obstaclesAnywhere returns those among the lanes of pass that hold on every back end.
func obstaclesAnywhere(p *planner, plan *distribute.Plan, pass, lanes *distribute.Pass) (in obstacles) {
	nodes := slices.Concat(lanes.Nodes, lanes.Totals)
	add := func(why func(n *prim.Node) error) {
		for _, n := range nodes {
			if n.Func != nil {
				if err := why(n); err != nil {
					in = append(in, obstacle{n, err})
				}
			}
		}
	}
	add(func(n *prim.Node) error {
		if n.Op == prim.Window && p.Lifts(n.Func) {
			return cmp.Or(inOrder(p, n.Func, n.Stage), unfitWindow(p, n))
		} else if n.Func.Lend != nil {
			return byDesign{errors.New("Go makes the groups of " + n.Stage.Name)}
		} else if n.Func.Fold != nil && (n.Op != prim.Map || n.Func.Serial) {
			return inOrder(p, n.Func, n.Stage)
		} else if n.Func.Clones {
			return byDesign{errors.New("it copies each group to memory of its own")}
		} else if n.Func.Builtin && n.Op == prim.Map && isGroup(n.Args[0]) && n.Type == n.Args[0].Type {
			return byDesign{errors.New("it hands on each group as a slice")}
		} else if n.Func.Probes && p.Target.Memory() != nil {
			return errors.New("a GPU has no hash index")
		} else if n.Func.Probes {
			return byDesign{errors.New("Go looks up the keys of " + n.Stage.Name)}
		}
		return nil
	})
	for _, s := range lanes.Sinks {
		if s.Func != nil && s.Func.Fold != nil && p.grouping(s.Func).Why != paced {
			if err := inOrder(p, s.Func, s.Stage); err != nil {
				in = append(in, obstacle{nil, err})
			}
		}
	}
	if p.LoopsOnly {
		return in
	}
	add(func(n *prim.Node) error {
		if !n.Func.Builtin && p.lift(n.Func).IR == nil {
			return fmt.Errorf("the func of %s isn't lifted", n.Stage.Name)
		}
		if p.exposed[n.Func] && n.Type != prim.Bool { // generated code may read late or twice, and keeps nothing alive
			return byDesign{fmt.Errorf("the func of %s reads through pointers that a later func may write through", n.Stage.Name)}
		}
		return nil
	})
	for packed, err := range packingRefusals(plan, pass, p.lifts) {
		add(func(n *prim.Node) error {
			if packed.is(n.Func, p.lifts) {
				return err
			}
			return nil
		})
	}
	return in
}

// inOrder returns why op has to fold in order, if it has.
func inOrder(p *planner, op *prim.Func, stage *prim.Stage) error {
	switch g := p.grouping(op); {
	case g.Is != prim.InOrder:
		return nil
	case g.Why == paced:
		return byDesign{errors.New(stage.Name + " " + g.Why)}
	default:
		return errors.New(stage.Name + " " + g.Why)
	}
}

// on returns in with the obstacles that a back end adds.
func (in obstacles) on(p *planner, backend distribute.Backend, lanes *distribute.Pass) obstacles {
	in = slices.Clip(in)
	for _, n := range slices.Concat(lanes.Nodes, lanes.Totals) {
		if in.has(n) {
			continue
		}
		err := unfit(p, n, backend.Memory() != nil)
		if n.Op == prim.Map && n.Func.Batches && backend.Memory() == nil {
			err = byDesign{errors.New("Go makes the searches of " + n.Stage.Name + ", many at a time")}
		} else if err == nil && n.Func != nil && backend.Memory() == nil && !lanes.Speculates {
			err = fasterCalled(p.lift(n.Func), n)
		}
		if err != nil {
			in = append(in, obstacle{n, err})
		}
	}
	for _, a := range lanes.Stores {
		if !a.Elem.Flat {
			in = append(in, obstacle{nil, notFlat(a.Elem)})
		}
	}
	for _, s := range lanes.Sinks {
		if !s.InKernel || backend.Memory() == nil {
			in = append(in, sinkObstacle(lanes, s))
		}
	}
	if len(in) > 0 && copiesOutTables(lanes) && backend.Memory() != nil {
		return obstacles{{nil, byDesign{in[0].err}}}
	} else if len(in) > 0 && copiesOutTables(lanes) {
		in = append(in, obstacle{nil, byDesign{in[0].err}})
	}
	return in
}

// unfit returns why the types of n, or a func of ours, can't be in generated code. On
// the CPU that reads Go's own memory, pointers and all. A device has only copies of flat arrays.
func unfit(p *planner, n *prim.Node, device bool) error {
	switch {
	case device && n.Op == prim.View && !n.Array.Elem.Flat:
		return fmt.Errorf("a GPU can't take %s", ir.WhyNotFlat(n.Array.Elem.Go))
	case n.Type.Flat, isView(n), n.Op == prim.Select && n.Type.Small && isZero(n.Args[2]) && n.Args[1].Uniform() == nil:
	case device && (n.Op != prim.Map || p.lift(n.Func).Foreign) && n.Op != prim.Narrow: // a func may return part of a view
		return fmt.Errorf("a GPU can't take %s", ir.WhyNotFlat(n.Type.Go))
	case !n.Type.Readable, n.Func != nil && !n.Type.Small:
		return notFlat(n.Type)
	}
	words := 0
	for _, arg := range n.Args {
		if isGroup(arg) && n.Op != prim.Narrow && (n.Op != prim.Map || !takesGroups(n.Func)) {
			return notFlat(arg.Type)
		} else if words += len(arg.Type.Words); isGroup(arg) {
			words--
		}
	}
	if n.Func == nil {
		return nil
	}
	switch lift := p.lift(n.Func); {
	case lift.IR != nil && (n.Op != prim.Map || words == len(lift.IR.Params)):
		return nil
	case slices.ContainsFunc(n.Args, func(arg *prim.Node) bool { return !arg.Type.Flat }):
		i := slices.IndexFunc(n.Args, func(arg *prim.Node) bool { return !arg.Type.Flat })
		return fmt.Errorf("%s needs Go for %s", n.Stage.Name, ir.WhyNotFlat(n.Args[i].Type.Go))
	default:
		return fmt.Errorf("%s isn't lifted: %w", n.Stage.Name, lift.Refusal)
	}
}

func isZero(n *prim.Node) bool {
	n = n.Uniform()
	return n != nil && n.Op == prim.Const && n.Type.Value(n.Data).IsZero()
}

// isView reports whether n is a slice or a string that generated code can hold as an address and a length.
func isView(n *prim.Node) bool {
	n = unnarrowed(n)
	return n.Op == prim.View || n.Op == prim.Map && n.Func.Views
}

// isGroup reports whether n is a slice that is held so, with no capacity.
func isGroup(n *prim.Node) bool { return unnarrowed(n).Op == prim.View }

func unnarrowed(n *prim.Node) *prim.Node {
	for n.Op == prim.Narrow {
		n = n.Args[0]
	}
	return n
}
