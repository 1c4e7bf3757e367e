package fuse

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// wholly returns the stages all of whose elements the query needs. Past one that stops
// early, an input is needed whole only if that is so of its user, or if blocks and its user Blocks.
func wholly(stages []*prim.Stage, blocks bool) map[*prim.Stage]bool {
	needed := map[*prim.Stage]bool{stages[len(stages)-1]: true}
	for _, s := range slices.Backward(stages) {
		for _, in := range s.Inputs {
			needed[in] = needed[in] || needed[s] && !s.Stops || blocks && s.Blocks
		}
	}
	return needed
}

// waive marks the requirements of stages that are needed only as far as a later one reads.
func waive(requires []prim.Requirement, stages []*prim.Stage) []prim.Requirement {
	if len(requires) == 0 {
		return nil
	}
	needed := wholly(stages, false)
	for i, req := range requires {
		requires[i].Waived = !needed[req.Stage]
	}
	return requires
}

// limitStreams tells each stream of plan the most elements that the query can need of it.
func limitStreams(plan *distribute.Plan, g *prim.Graph) {
	if !slices.ContainsFunc(plan.Sources, (*prim.Array).IsStream) {
		return
	}
	lengths := map[*prim.Stage]prim.Interval{}
	for _, s := range plan.Stages {
		switch v := plan.Yields[s]; {
		case v == nil: // it is a Concat within a Concat
			for _, in := range s.Inputs {
				lengths[s], _ = prim.Bounds(ir.Add, lengths[s], lengths[in])
			}
		case v.Domain.APriori:
			lengths[s] = g.InFull(g.Length(v.Domain)).Interval().Intersect(prim.Interval{Hi: v.Domain.Bound})
		default:
			lengths[s] = prim.Interval{Hi: v.Domain.Bound}
		}
	}
	demand := demandsOf(plan.Stages, func(s *prim.Stage) prim.Interval { return lengths[s] }, plan.Guesses).first
	for _, a := range plan.Sources {
		a.Demand = demand[a.Stage]
	}
}

// demands are the most elements of each stage that a query can need.
type demands struct {
	first map[*prim.Stage]int
	last  map[*prim.Stage]int // if it is only reversed
}

// demandsOf returns those of stages, given what is known of their lengths. Those may rest on guesses, which take all that they are about.
func demandsOf(stages []*prim.Stage, length func(*prim.Stage) prim.Interval, guesses []distribute.Guess) demands {
	demand, last := map[*prim.Stage]int{stages[len(stages)-1]: math.MaxInt}, map[*prim.Stage]int{}
	for _, g := range guesses {
		demand[g.In] = math.MaxInt
	}
	for _, s := range slices.Backward(stages) {
		var known []prim.Interval
		for _, in := range s.Inputs {
			if _, used := demand[in]; s.Reverses && !used {
				last[in] = demand[s]
			} else {
				delete(last, in)
			}
			if _, used := demand[in]; !used {
				demand[in] = 0
			}
			known = append(known, length(in))
		}
		for i, in := range s.Inputs {
			switch n := demand[s]; {
			case n == 0:
			case s.Needs == nil:
				demand[in] = math.MaxInt
			default:
				demand[in] = max(demand[in], s.Needs(n, i, known))
			}
		}
	}
	return demands{demand, last}
}

// smallTemporary is the most elements that are quicker to store than to make on demand.
const smallTemporary = 1 << 16

// hopeless is a number of elements that no run would get through, so that it is kinder to refuse them at once.
const hopeless = 1 << 44

// worthStreaming reports whether plan, which has no stream, had better run in batches even so.
// That makes no more of a temporary than is asked for, and keeps no more than is in use.
func worthStreaming(plan *distribute.Plan) bool {
	if plan.Naive || len(plan.Passes) < 2 && !slices.ContainsFunc(plan.Passes, merges) || len(plan.Terminal().Buffers) > 0 {
		return false
	}
	needed, blocked := wholly(plan.Stages, true), map[*prim.Stage]bool{}
	for _, s := range plan.Stages {
		for _, in := range s.Inputs {
			blocked[in] = blocked[in] || s.Blocks
		}
	}
	vastTemporary, vastResult := false, false
	for _, pass := range plan.Passes {
		for _, a := range pass.Outputs() {
			n := a.Bound()
			vast := n > smallTemporary && !(&memory.Budget{Limit: plan.MemoryLimit}).Fits(min(n, math.MaxInt>>16)*min(2*a.Elem.Size, 1<<15))
			switch {
			case a.Result:
				vastResult = vastResult || vast && a.Into == nil && a.Of != nil && a.Of.Domain.APriori || vast && a.Size != nil
			case a.Stage.Blocks || blocked[a.Stage]:
			case a.By != nil && a.By.Method == kernel.Flatten && a.By.Lanes != nil && a.By.Lanes[0].Domain.Bound > prim.FirstBlock:
				return true
			case (!needed[a.Stage] || a.Of != nil && a.Of.Stage != nil && !needed[a.Of.Stage]) && (n > smallTemporary || merges(pass) && pass.Algorithm.Checks):
				return true
			default:
				vastTemporary = vastTemporary || vast && int64(n) < hopeless
			}
		}
	}
	return vastTemporary && !vastResult // which is better refused at once
}

func merges(pass *distribute.Pass) bool {
	return pass.Algorithm != nil && pass.Algorithm.Method == kernel.Merge
}

// speculating returns the passes that may call a func on an element that a sequential run never
// comes to, where it need never return. Such a pass limits the func's loops until the element is asked for.
func speculating(plan *distribute.Plan, l *lifts) (passes []*distribute.Pass) {
	var needed map[*prim.Stage]bool
	for _, pass := range plan.Passes {
		stores := slices.ContainsFunc(pass.Outputs(), func(a *prim.Array) bool { return !a.Result })
		if (stores || len(pass.Stops) > 0) && slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool {
			if n.Op != prim.Map || !l.mayNotEnd(n.Func) {
				return false
			}
			if needed == nil {
				needed = wholly(plan.Stages, true)
			}
			return len(pass.Stops) > 0 || !needed[n.Stage] || n.Stage.Stops || stopsAPass(plan, n.Stage)
		}) {
			passes = append(passes, pass)
		}
	}
	return passes
}

// isolateLoops gives a loop that may not end a pass of its own, if it shares one with a
// func that has effects. Only generated code can cut it short, and that may run a lane twice.
func isolateLoops(p *planner, speculative []*distribute.Pass) {
	for _, pass := range speculative {
		if !slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool { return n.Op == prim.Map && p.onlyOnce(n.Func) }) {
			continue
		}
		for _, n := range pass.Nodes {
			switch {
			case n.Op != prim.Map || p.storeFunc[n.Func] != "":
			case p.onlyOnce(n.Func):
				p.storeFunc[n.Func], p.again = calledOnce, true
			case p.mayNotEnd(n.Func):
				p.storeFunc[n.Func], p.again = "has a loop that may have to be cut short", true
			}
		}
	}
}

func stopsAPass(plan *distribute.Plan, s *prim.Stage) bool {
	return slices.ContainsFunc(plan.Passes, func(pass *distribute.Pass) bool {
		return slices.ContainsFunc(pass.Stops, func(d *prim.Domain) bool { return d.Stage == s })
	})
}
