package fuse

import (
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// generate gives pass its Code, or the Reason why it has none.
func (p *planner) generate(plan *exec.Plan, pass *exec.Pass) error {
	generate := p.generateKernel
	if pass.Algorithm != nil {
		generate = p.generateAlgorithm
	} else if p.Streaming {
		p.resume(pass)
		generate = p.generateWindow
	}
	if p.LoopsOnly {
		return nil
	}
	switch err := generate(pass); {
	case err == nil:
	case pass.Code == nil && needsCode(pass):
		p.realFuncs, p.again = true, true
	case p.Strict && p.Target.Memory() != nil:
		return plan.Stages[len(plan.Stages)-1].Errorf("a pass can't run on %s: %w", p.Target.Name(), err)
	default:
		pass.Reason = err.Error()
	}
	return nil
}

// needsCode reports whether a rule has put something in pass that Go loops can't run.
func needsCode(pass *exec.Pass) bool {
	return slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool {
		return n.Op == prim.Row || n.Domain.Kind == prim.Expand || n.Op == prim.Map && n.Func.Map == nil
	})
}

// generateKernel returns why the target can't run pass, which may then have the host's code.
func (p *planner) generateKernel(pass *exec.Pass) error {
	k, params, err := flatten(pass, p.lifts)
	if err != nil {
		return err
	}
	code := &exec.Code{Backend: p.Target, Params: params, Only: needsCode(pass)}
	code.Program, err = p.Target.Compile(k, p.Tile)
	if err != nil && p.Target.Memory() != nil && !code.Only {
		code.Backend = p.Host
		code.Program, _ = p.Host.Compile(k, p.Tile) // which leaves Go loops
	}
	if code.Program != nil {
		pass.Code = code
	}
	return err
}

// generateWindow leaves out the Stops, so that no carry is cut short. A window soon ends anyway.
func (p *planner) generateWindow(pass *exec.Pass) error {
	each := pass.Windows.Each
	endless := *each.Pass
	endless.Stops = nil
	err := p.generateKernel(&endless)
	pass.Code, each.Code = endless.Code, endless.Code
	return err
}

func notFlat(t *prim.Type) error {
	return fmt.Errorf("%v holds pointers, or more than %d numbers", t.Go, ir.MaxFields)
}

// check returns what keeps pass from being generated code.
func check(pass *exec.Pass, l *lifts) error {
	nodes := slices.Concat(pass.Nodes, pass.Totals)
	for _, n := range nodes {
		if n.Func != nil && l.hasEffects(n.Func) {
			return fmt.Errorf("the func of %s isn't lifted", n.Stage.Name)
		}
	}
	for _, n := range nodes {
		if !n.Type.Flat && (!isView(n) || slices.ContainsFunc(pass.Stores, func(a *prim.Array) bool { return a.Of == n })) {
			return notFlat(n.Type)
		}
	}
	for _, n := range nodes {
		if n.Func != nil && l.lift(n.Func).IR == nil {
			return fmt.Errorf("%s isn't lifted: %w", n.Stage.Name, l.lift(n.Func).Refusal)
		}
	}
	return nil
}

// isView reports whether n is a slice or a string that generated code can hold as an address and a length.
func isView(n *prim.Node) bool {
	return n.Op == prim.View || n.Op == prim.Map && n.Func.Views || n.Op == prim.Narrow && isView(n.Args[0])
}
