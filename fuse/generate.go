package fuse

import (
	"errors"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// generateAll gives each pass its Code, or the Reason why it has none.
func generateAll(p *planner, plan *distribute.Plan) error {
	plan.LabelPasses()
	for _, pass := range plan.Passes {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		if p.streams && pass.Algorithm == nil {
			fixRounding(p, plan, pass)
			resume(p, pass)
		}
		for _, s := range pass.Sinks {
			if s.Func != nil && s.Func.Fold != nil {
				describeOperator(p, plan, s.Func)
			}
		}
		err := generate(p, plan, pass)
		if pass.Speculates = pass.Speculates && (pass.Code != nil || p.pure); pass.Resumable != nil {
			batch := pass.Resumable.Batch
			batch.Code, batch.Front, batch.Speculates = pass.Code, pass.Front, pass.Speculates
		}
		if code := pass.Generated(); code != nil {
			code.Repays = whenRepaid(plan, pass, p.lifts)
		}
		if err != nil && slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool { return n.Func != nil && n.Func.Views }) {
			p.storeViews()
		}
		switch {
		case err == nil, p.again:
		case pass.Code == nil && needsCode(pass):
			p.fallback, p.again = true, true
		case p.Strict && !errors.As(err, new(byDesign)):
			return plan.Terminal().Errorf("a pass can't run on %s: %w", p.Target.Name(), err)
		default:
			pass.Reason = err.Error()
		}
	}
	plan.Lifts = p.all
	return nil
}

// fixRounding keeps the floats of pass from depending on how fast a stream comes.
// It waits for full batches if it can, and otherwise folds from left to right.
func fixRounding(p *planner, plan *distribute.Plan, pass *distribute.Pass) {
	for _, n := range slices.Concat(pass.Nodes, pass.Totals) {
		switch {
		case n.Op != prim.Prefix && n.Op != prim.Fold || p.Settings.Sharded || !p.rounds(n.Func):
		case n.Op == prim.Prefix && p.followsSource():
			p.groupings.of[n.Func] = distribute.Grouping{Is: prim.InOrder, Why: paced}
		case p.followsSource():
			pass.FullBatches = true
		default:
			plan.WholeBlocks = true
		}
	}
	for _, s := range pass.Sinks {
		switch {
		case s.Method != kernel.Accumulate && (s.Func == nil || s.Func.Fold == nil || !p.rounds(s.Func)):
		case !p.followsSource():
			plan.WholeBlocks = true
		case len(pass.Outputs()) == len(s.Out) && len(pass.Totals)+len(pass.Stops) == 0:
			pass.FullBatches = true
		case s.Func != nil:
			p.groupings.of[s.Func] = distribute.Grouping{Is: prim.InOrder, Why: paced}
		}
	}
}

const paced = "folds from left to right, so that its rounding doesn't depend on when a stream's elements come"

// generate returns why the target can't run pass, which may then have the host's code.
func generate(p *planner, plan *distribute.Plan, pass *distribute.Pass) error {
	if pass.Algorithm != nil {
		return generateAlgorithm(p, plan, pass)
	}
	lanes := pass
	if pass.Resumable != nil {
		lanes = new(*pass.Resumable.Batch.Pass)
		lanes.Speculates = pass.Speculates
	}
	anywhere := obstaclesAnywhere(p, plan, pass, lanes)
	if p.LoopsOnly {
		if err := anywhere.worst(); err != nil || !p.Strict {
			return err
		}
		return p.Host.Unable()
	}
	err := generateFor(p, p.Target, pass, lanes, anywhere)
	if err != nil && p.Target.Memory() != nil && !needsCode(pass) {
		_ = generateFor(p, p.Host, pass, lanes, anywhere) // which leaves Go loops
	}
	return err
}

// generateFor gives pass the code of its lanes for a back end, or else a Front if it can.
// It returns why Go has any part in it, beside the odd lane.
func generateFor(p *planner, backend distribute.Backend, pass, lanes *distribute.Pass, anywhere obstacles) error {
	in := anywhere.on(p, backend, lanes)
	var s *division
	if backend.Memory() == nil && !needsCode(pass) && !pass.Speculates {
		if s = divide(p, lanes, in); !s.canDoAll() {
			pass.Front = frontOf(s, pass)
			return append(in, s.in...).verdict(pass.Front)
		}
	} else if len(in) > 0 {
		return in.verdict(nil)
	}
	f := newFlattener(p, lanes, s)
	if pass.Resumable != nil {
		f.trips = f.scalar(pass.Resumable.Trips)
	}
	if f.pass(lanes); pass.Resumable == nil || f.calls != nil { // a batch soon ends anyway, but Go must not fail past a Stop
		f.stops(lanes)
	}
	code, err := compile(p, backend, pass, f, f.calls != nil)
	if err != nil {
		return err
	}
	code.Only, pass.Code = needsCode(pass), &code
	return in.worst()
}

// compile returns the code for the kernel that f has made of pass. If it is mixed with Go, it keeps its Totals as they are.
func compile(p *planner, backend distribute.Backend, pass *distribute.Pass, f *flattener, mixed bool) (distribute.Code, error) {
	code := distribute.Code{Backend: backend, Params: f.params, Calls: f.calls}
	if backend.Memory() == nil {
		f.Kernel.MostLanes = mostLanes(p, pass)
	}
	k, err := rewriteKernel(p, backend, pass, f, mixed)
	if err == nil {
		code.Program, err = k.Compile(backend, p.Tile)
	}
	return code, err
}

// needsCode reports whether a rule has put something in pass that Go loops can't run.
func needsCode(pass *distribute.Pass) bool {
	return slices.ContainsFunc(pass.Nodes, func(n *prim.Node) bool {
		return n.Op == prim.Row || n.Domain.Kind == prim.Expand || n.Op == prim.Map && n.Func.Map == nil
	})
}
