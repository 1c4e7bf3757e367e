package fuse

import (
	"slices"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Guess implements prim.Planner. Elements that can be had only once are kept, for the next plan to start from.
func (p *planner) Guess(holds *prim.Node, wrong *atomic.Bool, in *prim.Stage, elements *prim.Node, f *prim.Func) *prim.Node {
	if wrong.Load() || p.Naive || p.Settings.Sharded || p.hasEffects(f) {
		return nil
	}
	guess, upstream := distribute.Guess{Holds: holds, Wrong: wrong, By: p.Stage, In: in}, in.Upstream()
	if !p.Buffered && slices.ContainsFunc(upstream, func(s *prim.Stage) bool { return s.Streams || slices.ContainsFunc(s.Funcs, p.hasEffects) }) {
		if !p.FusesOnCPU() || p.demands.first[p.Stage] == 0 || !p.standAlone(upstream) {
			return nil
		}
		elements = p.Stored(elements, p.Stage.Name+" reads its second range at random")
		guess.Kept = p.whole(elements)
	}
	fire(p, oneMatch)
	p.guesses = append(p.guesses, guess)
	return elements
}

// standAlone reports whether some stages serve only the one being lowered, by their last, and neither require nor guess anything.
func (p *planner) standAlone(stages []*prim.Stage) bool {
	among, uses := map[*prim.Stage]bool{}, 0
	for _, s := range stages {
		among[s] = true
	}
	for _, s := range p.stages {
		for _, in := range s.Inputs {
			if among[in] && !among[s] {
				uses++
			}
		}
	}
	return uses == 1 && !slices.ContainsFunc(p.Requires, func(r prim.Requirement) bool { return among[r.Stage] }) &&
		!slices.ContainsFunc(p.guesses, func(g distribute.Guess) bool { return among[g.By] })
}

// Known implements prim.Planner.
func (p *planner) Known() *prim.Place { return p.known[p.Stage] }
