package prim

import (
	"sync/atomic"

	"github.com/rangefuse/rangefuse/distribute/index"
)

// A Query is a pipeline, as a planner takes it.
type Query struct {
	Terminal *Stage
	Lower    func(Builder) (results []*Node) // may be called more than once

	Known map[*Stage]*Place // the elements of stages that aren't to be computed again
}

// A Builder is what an adaptor is lowered with: a graph for the primitives
// that have one best form, and a planner for those that need a decision.
type Builder struct {
	*Graph
	Planner
}

// A Planner decides what fuses and what goes through memory. Adaptors say only
// what they mean, and get the same elements either way.
type Planner interface {
	// Filter selects the lanes where keep holds.
	Filter(keep *Node) Selection

	// While is Filter for a keep that never holds again once it has failed.
	While(keep *Node) Selection

	// Expand gives each lane of counts that many lanes, which copy numbers from 0.
	// No count is negative. A total past the largest int fails with tooLong.
	Expand(counts *Node, tooLong error) (lanes Selection, copy *Node)

	// Slice selects the lanes s of d, and at most limit of them unless that is nil.
	// The nodes that will be picked are like those in of; with none, they are scans.
	Slice(d *Domain, s index.Slice, limit *Node, of ...*Node) Selection

	// Gather returns v at the positions at, which are in range where guard holds.
	Gather(v, at, guard *Node) *Node

	// Map returns f of args where guard holds.
	Map(f *Func, guard *Node, args ...*Node) *Node

	// MapGroups returns f of each group, as a slice of type view.
	MapGroups(f *Func, view *Type, g Spans) *Node

	// OfFields restates f, a func of the strings that split makes of some bytes, if it reads only a few, and always the same.
	// The new func takes the bytes and a Tuple: how many strings there are, and where each of those starts and ends.
	// Generated code has field make each from the bytes and its two offsets, and leaves to Go the lanes on which that faults.
	OfFields(f, split, field *Func) (_ *Func, read []int)

	// Windows returns the fold by op of each width elements of x from start, which is a Rank, after init unless
	// that is nil. It takes time that doesn't grow with the width, or else returns nil.
	Windows(op *Func, x, start, init *Node, width int) *Node

	// Broadcast returns v, which has a lane for each row of width lanes that
	// start at heads, on every lane of its row. It returns nil unless that is free.
	Broadcast(v, heads *Node, width int) *Node

	// Apply returns the outputs of a for the inputs in. They have the types out,
	// and length elements; that is nil if only running can tell, and for a sort.
	Apply(a Algorithm, in []*Node, length *Node, out ...*Type) []*Node

	// Wanted returns how many elements of the stage, a sort, can be read at most, and whether
	// those are the last. It returns 0 unless they are few enough for a Sink to keep, or InKernels for a filter to find.
	Wanted() (k int, last bool)

	// Guess has the plan take it that holds, a uniform which comes of f and of the elements of in, and returns those as the plan
	// must read them. A run that finds otherwise sets wrong, and is planned again. It returns nil if the plan may not guess.
	Guess(holds *Node, wrong *atomic.Bool, in *Stage, elements *Node, f *Func) *Node

	// Known returns the elements of the stage, if a run that guessed wrong has found them.
	Known() *Place

	// InBatches has the plan run in batches, so that a temporary of the stage is only ever partly in memory. It reports whether that can be.
	InBatches() bool

	// OnDevice reports whether the target is one.
	OnDevice() bool

	// InKernels reports whether it is, and its kernels will run every pass. A Func then needs no Map.
	InKernels() bool

	// FusesOnCPU reports whether the plan is a fused one for the CPU of one machine, where Go can take any step.
	FusesOnCPU() bool

	// Stored returns v's elements as a read of memory, with a Root domain.
	// The plan gives why as the reason for any pass that this ends.
	Stored(v *Node, why string) *Node

	// Regroups reports whether op is known to be associative, so that an init may be folded in last.
	Regroups(op *Func) bool

	// Reduce returns the Fold of v by op, after init unless that is nil.
	Reduce(op *Func, v, init *Node) *Node

	// Lifts reports whether generated code can compute f.
	Lifts(f *Func) bool

	// FieldOf returns which of the Fields of its one argument f plainly returns, or else -1.
	FieldOf(f *Func) int

	// ReturnsFirst reports whether f plainly returns what its one argument begins with.
	ReturnsFirst(f *Func) bool

	// Harmless reports whether nobody can tell that f was called: it has no
	// effect, can't panic and always returns.
	Harmless(f *Func) bool

	// Finish is given each stage's output, and returns what later stages use.
	Finish(v *Node) *Node

	// Yield notes, for plans, that v has a lane for each of the stage's elements or groups.
	Yield(v *Node)

	// Output returns the length of an array of v's elements that the run hands
	// over: in into, or in new memory if that is nil.
	Output(v *Node, into *Place) *Node
}

// A Selection is some of the lanes of a domain, in order.
type Selection struct {
	Domain *Domain

	// Pick takes a node of the original domain to one of Domain.
	Pick func(*Node) *Node
}

// Then returns next, which selects among the lanes of s, as a selection from those that s did.
func (s Selection) Then(next Selection) Selection {
	return Selection{next.Domain, func(v *Node) *Node { return next.Pick(s.Pick(v)) }}
}

// Spans are groups: on each lane of their domain, Size elements of Elements from Start.
type Spans struct {
	Elements, Start, Size *Node

	With *Node // if set, a second argument for each group

	// Ends, if set, returns each group's first and last element without reading Elements again.
	Ends func() (first, last *Node)
}
