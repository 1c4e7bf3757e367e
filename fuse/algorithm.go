package fuse

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// applyAlgorithm is the planner's Apply.
func applyAlgorithm(p *planner, a prim.Algorithm, in []*prim.Node, length *prim.Node, out ...*prim.Type) []*prim.Node {
	a.Stage = p.Stage
	why := "the " + a.Method.String() + " of " + p.Stage.Name + " needs all of its input"
	switch a.Method {
	case kernel.Join:
		fire(p, copyGroups)
		why = p.Stage.Name + " copies each group whole, once it knows where that lies"
	case kernel.Concat:
		why = p.Stage.Name + " copies its parts to one place"
	}
	if a.EndsLines {
		fire(p, oneText)
	}
	in = tabulate(p, &a, in)
	sinks := a.InKernel || isSink(p, &a, in)
	for i, v := range in {
		switch a.Checks = a.Checks || v.Checks; {
		case !sinks:
			a.In = append(a.In, p.whole(p.Stored(v, why)))
		case p.Naive || p.unfused[p.Stage]:
			stored := p.Stored(v, why)
			if i > 0 {
				stored = p.Gather(stored, p.Rank(a.Lanes[0].Domain), nil)
			}
			a.Lanes = append(a.Lanes, stored)
		case i < a.Owns:
			a.Lanes = append(a.Lanes, uncopied(p, v))
		default:
			a.Lanes = append(a.Lanes, v)
		}
	}
	if sinks && a.Hashes != nil && p.FusesOnCPU() && !p.LoopsOnly {
		a.Lanes = append(a.Lanes, a.Hashes(p.Graph, a.Lanes[0])...)
	}
	if a.Method == kernel.TopK {
		fire(p, topK)
	} else if sinks {
		fire(p, endInTable)
	} else if a.Method.Sorts() {
		if length = p.Size(a.In[0]); a.Ranks && !p.Naive && p.demands.first[p.Stage] < length.Hi {
			fire(p, topK)
			length = p.Min(length, p.Int(max(p.demands.first[p.Stage], 1)))
		}
		a.Size = length
	}

	var results []*prim.Node
	for _, t := range out {
		array := &prim.Array{Elem: t, Stage: p.Stage, Name: "results", By: &a, Size: length}
		if array.Why = "the " + a.Method.String() + " is a pass of its own"; sinks {
			array.Why = "it ends in a " + a.Method.String()
		}
		if length == nil {
			length = p.Len(array)
		}
		a.Out, results = append(a.Out, array), append(results, p.read(array))
	}
	return results
}

// generateAlgorithm gives pass the target's own code, if it has any.
func generateAlgorithm(p *planner, plan *distribute.Plan, pass *distribute.Pass) error {
	a := pass.Algorithm
	if a.Func != nil && a.Func.Fold != nil {
		describeOperator(p, plan, a.Func)
		if g := p.grouping(a.Func); g.Is == prim.Verified && !g.UnlessNaN && p.Target.Memory() != nil {
			return byDesign{errors.New(a.Stage.Name + " folds from left to right, since a table can't check how its operator regroups")}
		}
		if err := inOrder(p, a.Func, a.Stage); err != nil {
			return err
		}
	}
	if p.LoopsOnly || p.Target.Memory() == nil {
		return nil
	}
	for _, err := range packingRefusals(plan, pass, p.lifts) {
		return err
	}
	if !a.Method.OnDevices() {
		return errors.New("a GPU has no " + a.Method.String())
	}
	library, ok := p.Target.(distribute.Library)
	if !ok {
		return errNoLibrary
	}
	flat := &kernel.Algorithm{Method: a.Method}
	var err error
	if flat.In, err = elements(a.In); err != nil {
		return err
	}
	if flat.Out, err = elements(a.Out); err != nil {
		return err
	}
	f := flattener{Builder: kernel.NewBuilder(""), lifts: p.lifts, captures: map[*distribute.Lift][]*ir.Value{}}
	if a.Func != nil {
		lift := p.lift(a.Func)
		if lift.IR == nil {
			return fmt.Errorf("the func of %s isn't lifted", a.Stage.Name)
		}
		if p.groupings.of[a.Func].UnlessNaN {
			flat.Func = kernel.NewOperator(faultingOnNaN(lift.IR), f.captured(lift))
		} else if a.Method == kernel.ReduceByKey {
			flat.Func = f.operator(a.Func)
		} else {
			flat.Func = &kernel.Operator{Func: lift.IR, Captures: f.captured(lift)}
		}
	}
	flat.Params = f.Kernel.Params
	routine, err := library.Algorithm(flat, p.Tile)
	if err == nil {
		pass.Code = &distribute.Code{Backend: p.Target, Routine: routine, Params: f.params}
	}
	return err
}

func faultingOnNaN(op *ir.Func) *ir.Func {
	r := ir.Rewriter{To: new(ir.Builder)}
	params := r.Values(op.Params)
	fault := r.To.Op(ir.Or, r.Value(op.Fault), hasNaN(r.To, params...))
	return &ir.Func{Params: params, Captures: r.Values(op.Captures), Results: r.Values(op.Results), Fault: fault}
}

var errNoLibrary = errors.New("the target has no algorithms")

func elements(arrays []*prim.Array) (list []kernel.Element, err error) {
	for _, a := range arrays {
		if !a.Elem.Flat {
			return nil, notFlat(a.Elem)
		}
		kind := a.Elem.Go.Kind()
		list = append(list, kernel.Element{Size: a.Elem.Size, Fields: a.Elem.Fields, Signed: reflect.Int <= kind && kind <= reflect.Int64})
	}
	return list, nil
}
