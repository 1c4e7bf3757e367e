package fuse

import (
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Replan returns the passes that find other results in the graph from which p
// made whole. They compute only what those need, so a shard's summary for an
// early carry costs less than the query, and calls no func that needs a later one.
func (p *planner) Replan(whole *exec.Plan, results []*prim.Node) (*exec.Plan, error) {
	plan := *whole
	plan.Results, plan.Passes, plan.Sources, plan.Requires = results, nil, nil, nil
	schedule(&plan)
	plan.LabelPasses()
	for _, pass := range plan.Passes {
		if err := p.generate(&plan, pass); err != nil {
			return nil, err
		}
	}
	plan.Lifts = p.all
	return &plan, nil
}
