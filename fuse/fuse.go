// Package fuse is the planner. It takes a pipeline's primitives as its adaptors
// are lowered, and hands on passes: as few trips through memory as its rules
// allow, or for comparison the textbook's. A [Plan] describes them.
//
// Programs use Plan and Pass. The funcs here serve package ranges.
package fuse

import (
	"cmp"
	"context"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Passes plans q. It gives up soon after ctx is done.
func Passes(ctx context.Context, q prim.Query, s distribute.Settings) (*distribute.Plan, error) {
	_, plan, err := NewReplanner(ctx, q, s)
	return plan, err
}

// NewReplanner is Passes, and also returns the means to plan other results of the same graph.
//
// It begins by hoping that everything fuses. Where that turns out to be wrong,
// say because a func with effects would run in two passes, it notes what has
// to be stored and lowers the pipeline again. The notes only grow, so this ends.
func NewReplanner(ctx context.Context, q prim.Query, s distribute.Settings) (_ Replanner, plan *distribute.Plan, err error) {
	stages := q.Terminal.Upstream()
	l := &lifts{of: map[*prim.Func]*distribute.Lift{}, device: s.Target.Memory() != nil}
	if err := l.liftAll(ctx, stages, s.Strict); err != nil {
		return Replanner{}, nil, err
	}
	n := &notes{
		storeStage: map[*prim.Stage]string{}, storeFunc: map[*prim.Func]string{},
		unfused: map[*prim.Stage]bool{}, projections: map[*prim.Func]projection{}, known: q.Known,
		streams:   !s.Buffered && slices.ContainsFunc(stages, func(s *prim.Stage) bool { return s.Streams }),
		groupings: groupings{l, map[*prim.Func]distribute.Grouping{}},
	}
	if err := n.check(stages, s); err != nil {
		return Replanner{}, nil, err
	}
	n.fallback = s.LoopsOnly || !l.pure
	defer func() {
		if value := recover(); value == (cancelled{}) {
			plan, err = nil, ctx.Err()
		} else if value != nil {
			panic(value)
		}
	}()
	for {
		p := newPlanner(ctx, s, l, n, stages)
		if plan, err = round(p, q); !p.again || err != nil && p.guesses == nil {
			return Replanner{p}, plan, err
		}
	}
}

// cancelled is what the planner panics with, to get out of a lowering.
type cancelled struct{}

// round lowers q once. Its plan is good unless that makes the notes grow.
func round(p *planner, q prim.Query) (*distribute.Plan, error) {
	plan := &distribute.Plan{Settings: p.Settings, Streams: p.streams, Stages: p.stages, Rules: p.fired, Yields: p.yields, Groupings: p.groupings.of, Operators: map[*prim.Func]*distribute.Operator{}}
	plan.Results = q.Lower(prim.Builder{Graph: p.Graph, Planner: p})
	plan.Requires, plan.Guesses, plan.Assumes = waive(p.Requires, p.stages), p.guesses, slices.Clip(p.assumes)
	if p.again {
		return nil, nil
	}
	for _, req := range plan.Requires {
		if req.Holds != p.Bool(false) {
			continue
		}
		for _, g := range plan.Guesses { // which may be why
			g.Wrong.Store(true)
			p.again = true
		}
		return nil, req.Err
	}
	schedule(plan, p.lifts)
	for _, pass := range plan.Passes {
		if misused := cmp.Or(misusesExpand(pass), misusesRows(pass)); misused != nil {
			p.unfused[misused], p.again = true, true
		}
	}
	if p.storeRepeatedFunc(plan.Passes); p.again {
		return nil, nil
	}
	if !p.Buffered && !p.Settings.Sharded {
		speculative := speculating(plan, p.lifts)
		if speculative != nil && !p.speculates || !p.streams && (worthStreaming(plan) || mayStopBeforePacking(plan, p.lifts)) {
			p.streams, p.speculates, p.again = true, speculative != nil, true
		}
		for _, pass := range speculative { // which may run a lane twice
			for _, s := range pass.Sinks {
				p.unfused[s.Stage], p.again = true, p.again || !p.unfused[s.Stage]
			}
		}
		if isolateLoops(p, speculative); p.again {
			return nil, nil
		}
		for _, pass := range speculative {
			pass.Speculates = true
		}
	}
	limitStreams(plan, p.Graph)
	return plan, generateAll(p, plan)
}

// notes are what one round of planning tells the next.
type notes struct {
	storeStage  map[*prim.Stage]string      // its output goes to memory, and why
	storeFunc   map[*prim.Func]string       // its results do
	unfused     map[*prim.Stage]bool        // its pass is too busy for an Expand, a Row or a Sink
	fallback    bool                        // Go loops must be able to run every pass
	streams     bool                        // the passes run in batches, on demand
	speculates  bool                        // and some may stall at a lane that isn't needed yet
	storesViews bool                        // a device stores where its groups lie, since Go must make strings of them
	known       map[*prim.Stage]*prim.Place // as in the query
	thrifty     bool                        // expressions have been copied so often that they are better stored
	groupings

	projections map[*prim.Func]projection
	assumes     []func() bool // what those rest on
}

// A Replanner plans again from the graph of one plan.
type Replanner struct{ p *planner }

// Graph returns the graph, to which nodes may be added.
func (r Replanner) Graph() *prim.Graph { return r.p.Graph }

// Replan returns the passes that find other results than those of whole. They compute
// only what those need, so a shard's summary for an early carry costs less than the
// query, and calls no func that needs a later one.
func (r Replanner) Replan(whole *distribute.Plan, results []*prim.Node) (*distribute.Plan, error) {
	plan := *whole
	plan.Results, plan.Passes, plan.Sources, plan.Requires, plan.Assumes = results, nil, nil, nil, nil
	schedule(&plan, r.p.lifts)
	return &plan, generateAll(r.p, &plan)
}
