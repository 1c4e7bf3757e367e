package exec

import (
	"context"
	"errors"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// ErrStale says that a func has changed since it was lifted, and that nothing has run.
var ErrStale = errors.New("a captured func changed while its query was being planned")

// Settings are what a plan is made for.
type Settings struct {
	Target Backend
	Host   Host // runs what Target can't; it is Target on a CPU

	Naive, Strict bool

	// LoopsOnly generates no code, and InOrder also has every operator fold
	// from left to right.
	LoopsOnly, InOrder bool

	MemoryLimit int // above 0, the most bytes of Go memory in a run's arrays

	Buffered bool // a stream is read whole, and kept in the Job for later runs
	Sharded  bool // a stream is taken up midway, so how far a pass has come can't depend on its elements

	Tile int // above 0, about how many lanes a tile has
}

// A Host is the CPU. It can run any pass, by calling the real funcs from typed Go loops.
type Host interface {
	Backend
	Workers() int
	Generates() bool // whether Compile can ever succeed

	// Each is that of a prim.Work, whose panics are the stage's.
	Each(ctx context.Context, stage *prim.Stage, n int, do func(worker, i int)) error

	// Loops starts a pass of so many lanes. The Advance of its sweep ends at a
	// panic with a *Failed, and then reports the progress before that lane.
	Loops(p *Pass, in Inputs, lanes int, s Settings) (sweep Sweep, tile int)
}

// Inputs is how Go loops find what a pass reads and writes.
type Inputs interface {
	Uniform(n *prim.Node) unsafe.Pointer

	// Array returns the n elements of a. If failed is set, they are those that
	// came before it, and to ask for a later one is to meet that error.
	Array(a *prim.Array) (data unsafe.Pointer, n int, failed error)

	// Observe is the Folding of a Probe.
	Observe(op *prim.Func, acc, operands unsafe.Pointer, n int)
}

// Failed is the error of a lane.
type Failed struct{ Err error }

func (f *Failed) Error() string { return f.Err.Error() }

// A Plan is a query, ready to run any number of times, even at once.
type Plan struct {
	Settings
	Streams bool // it runs by windows, and keeps only what it will read again

	Stages   []*prim.Stage // each after its inputs
	Passes   []*Pass
	Sources  []*prim.Array
	Requires []prim.Requirement
	Results  []*prim.Node // each a Fold, the Len of a Result array, or another uniform int

	Lifts  []*Lift
	Yields map[*prim.Stage]*prim.Node // has a lane for each of the stage's elements or groups
	Rules  map[*prim.Stage][]Rule     // those that fired at each stage
}

// A Rule is one of the planner's, with the theorem in proofs/ that justifies it.
type Rule struct{ Name, Theorem string }

// A Lift is the outcome of lifting a func.
type Lift struct {
	Func    *prim.Func
	IR      *ir.Func // nil if it was refused
	Refusal error

	// Captured, unless nil, reads the values of IR.Captures. It fails if the lift is stale.
	Captured func() ([]ir.Captured, bool)
}

// A Pass is one trip through memory.
type Pass struct {
	Algorithm *prim.Algorithm // if set, the pass has no lanes, only Reads and Stores

	Domains []*prim.Domain // by ID, so the root is first
	Nodes   []*prim.Node   // by ID; none is uniform

	Uniforms []*prim.Node // what its nodes and domains use
	Reads    []*prim.Array

	Stores []*prim.Array
	Totals []*prim.Node   // Counts and Folds
	Stops  []*prim.Domain // all sinks are Within each, so any one's Stop ends the pass

	Windows *Windows // how it runs if the plan Streams, unless it is an Algorithm

	Code   *Code  // nil if it runs in Go loops
	Reason string // why it has no Code, or none for the target

	Label Label
}

// Code is a pass as a Program.
type Code struct {
	Backend Backend
	Program Program
	Routine Routine // instead, for an algorithm
	Params  []Param

	// Only says that Go loops can't run the pass as it is planned.
	Only bool
}

// A Param says where a kernel's argument comes from: one of three places.
type Param struct {
	Uniform *prim.Node
	Field   ir.Field

	Array *prim.Array

	Lift    *Lift
	Capture int
}
