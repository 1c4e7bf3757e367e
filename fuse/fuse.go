// Package fuse is the planner. It takes a pipeline's primitives as its adaptors
// are lowered, and hands on passes: as few trips through memory as its rules
// allow, or for comparison the textbook's. A [Plan] describes them.
//
// Programs use Plan and Pass. The funcs here serve package ranges.
package fuse

import (
	"cmp"
	"slices"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Passes plans q.
//
// It begins by hoping that everything fuses. Where that turns out to be wrong,
// say because a func with effects would run in two passes, it notes what has
// to be stored and lowers the pipeline again. The notes only grow, so this ends.
func Passes(q prim.Query, s exec.Settings) (*exec.Plan, error) {
	stages := q.Terminal.Upstream()
	l := &lifts{of: map[*prim.Func]*exec.Lift{}}
	if err := l.liftAll(stages, s.Strict); err != nil {
		return nil, err
	}
	n := &notes{
		storeStage: map[*prim.Stage]string{}, storeFunc: map[*prim.Func]bool{},
		plainly: map[*prim.Stage]bool{}, topK: map[*prim.Stage]int{}, realFuncs: s.LoopsOnly || !l.pure,
	}
	streams := !s.Buffered && slices.ContainsFunc(stages, func(s *prim.Stage) bool { return s.Streams })
	n.realFuncs = n.realFuncs || streams // a stream can't be read again after a fault
	for {
		p := newPlanner(s, l, n, stages)
		p.Streaming = streams
		plan := &exec.Plan{Settings: s, Streams: streams, Stages: stages, Rules: p.fired, Yields: p.yields}
		plan.Results = q.Lower(prim.Builder{Graph: p.Graph, Planner: p})
		plan.Requires = waive(p.Requires, stages)
		if p.again {
			continue
		}
		for _, req := range plan.Requires {
			if req.Holds == p.Bool(false) {
				return nil, req.Err
			}
		}
		schedule(plan)
		for _, pass := range plan.Passes {
			if misused := cmp.Or(misusesExpand(pass), misusesRows(pass)); misused != nil {
				p.plainly[misused], p.again = true, true
			}
		}
		if p.storeRepeatedFunc(plan.Passes); p.again {
			continue
		}
		plan.LabelPasses()
		for _, pass := range plan.Passes {
			if err := p.generate(plan, pass); err != nil {
				return nil, err
			}
		}
		if !p.again {
			plan.Lifts = l.all
			return plan, nil
		}
	}
}

// waive marks the requirements of stages that are needed only as far as a later one reads.
func waive(requires []prim.Requirement, stages []*prim.Stage) []prim.Requirement {
	if len(requires) == 0 {
		return nil
	}
	wholly := map[*prim.Stage]bool{stages[len(stages)-1]: true}
	for _, s := range slices.Backward(stages) {
		for _, in := range s.Inputs {
			wholly[in] = wholly[in] || wholly[s] && !s.Stops
		}
	}
	for i, req := range requires {
		requires[i].Waived = !wholly[req.Stage]
	}
	return requires
}

// notes are what one round of planning tells the next.
type notes struct {
	storeStage map[*prim.Stage]string // its output goes to memory, and why
	storeFunc  map[*prim.Func]bool    // its results do
	plainly    map[*prim.Stage]bool   // its pass is too busy for an Expand or a Row
	topK       map[*prim.Stage]int    // no more than so many of a sort's elements are read
	realFuncs  bool                   // Go loops must be able to run every pass
}
