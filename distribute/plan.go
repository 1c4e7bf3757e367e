// Package distribute divides a plan's work. It takes passes and a [Backend], and
// runs each pass as a range of lanes and carries in, to outputs and carries out.
//
// One driver does that for every run (run.go). It takes each pass through the
// lanes that exist so far (cursor.go), and then asks a policy for more:
//
//	slices      all lanes exist at once, so there is nothing to ask for
//	streams     read or generate whatever the results wait for (demand.go)
//	shards      read one split of the input, from the carries at its start (split.go)
//
// To run a range of lanes is a launch (launch.go). That cuts it further only where an
// output has to grow (output.go), or an input is on its way to a device (transfer.go).
//
// It serves package ranges, and programs have no need to import it.
package distribute

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// ErrStale says that something has changed since a plan was made, and that nothing has run.
var ErrStale = errors.New("what a func has captured changed while its query was being planned")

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

// For returns s for a target, with host to run whatever a device can't.
func (s Settings) For(target, host Target) (_ Settings, err error) {
	if s.Target, err = target.Backend(prim.Seal[Backend]{}); err != nil {
		return s, err
	}
	cpu := s.Target
	if cpu.Memory() != nil {
		cpu, err = host.Backend(prim.Seal[Backend]{})
	}
	s.Host, _ = cpu.(Host)
	s.LoopsOnly = s.Target.Memory() == nil && !s.Host.Generates()
	return s, err
}

// Associative returns the error of an operator that is known not to be, if s can't fold it in order.
func (s Settings) Associative(stages []*prim.Stage) error {
	if !s.Strict && !s.Sharded {
		return nil
	}
	if stage, example := Refuted(stages); stage != nil {
		return stage.Errorf("its operator isn't associative, so it can't run in parallel: %s", example)
	}
	return nil
}

// Refuted returns the first of stages whose operator has a counterexample, if any has.
func Refuted(stages []*prim.Stage) (_ *prim.Stage, example string) {
	for _, s := range stages {
		for _, f := range s.Funcs {
			if example := f.Counterexample.Load(); example != nil {
				return s, *example
			}
		}
	}
	return nil, ""
}

// MayStop reports whether a run of stages may end before its input does.
func MayStop(stages []*prim.Stage) bool {
	return slices.ContainsFunc(stages, func(s *prim.Stage) bool { return s.Stops || s.Streams && len(s.Inputs) > 0 })
}

// A Plan is a query, ready to run any number of times, even at once.
type Plan struct {
	Settings
	Streams     bool // it runs in batches on demand, and keeps only what it will read again
	WholeBlocks bool // it rounds, and takes a stream only in whole blocks so that pauses make no difference

	Stages   []*prim.Stage // each after its inputs
	Passes   []*Pass
	Sources  []*prim.Array
	Requires []prim.Requirement
	Guesses  []Guess
	Results  []*prim.Node // each a Fold, the Len of a Result array, or another uniform int

	Lifts     []*Lift
	Groupings map[*prim.Func]Grouping    // an operator that has none is Free
	Assumes   []func() bool              // the plan is stale unless each holds
	Yields    map[*prim.Stage]*prim.Node // has a lane for each of the stage's elements or groups
	Operators map[*prim.Func]*Operator   // those of Sinks that may be regrouped, or have code
	Rules     map[*prim.Stage][]Rule     // those that fired at each stage
}

// Terminal returns the last stage.
func (p *Plan) Terminal() *prim.Stage { return p.Stages[len(p.Stages)-1] }

// A Grouping is that of an operator, with the reason if it is InOrder.
type Grouping struct {
	Is  prim.Grouping
	Why string

	// UnlessNaN says that a Verified operator is Free where no element holds a NaN, so that is all there is to check.
	UnlessNaN bool
}

// An Operator is how a Sink may apply its func.
type Operator struct {
	Regroups bool           // it is associative, but perhaps for NaNs, and can't panic
	Identity unsafe.Pointer // as in a prim.Folding
	Code     Folder         // or nil
	Params   []Param
}

// A Rule is one of the planner's, with the theorem in proofs/ that justifies it.
type Rule struct{ Name, Theorem string }

// A Lift is the outcome of lifting a func.
type Lift struct {
	Func    *prim.Func
	IR      *ir.Func // nil if it was refused
	Refusal error

	// These are as in package lift.
	Leaves                   []string
	Lengths                  []int
	Unseen, Borrows, Foreign bool

	// Captured, unless nil, reads the values of IR.Captures. It fails if the lift is stale.
	Captured func() ([]ir.Captured, bool)

	// Reads, unless nil, reports whether what the func has captured lies in size bytes at an address.
	Reads func(address uintptr, size int) bool
}

// Opaque reports whether the func may do what its IR doesn't show, such as have an effect or keep its argument.
func (l *Lift) Opaque() bool { return !l.Func.Builtin && (l.IR == nil || l.Unseen) }

// A Pass is one trip through memory.
type Pass struct {
	Algorithm *prim.Algorithm // if set, the pass has no lanes, only Reads and Stores

	Domains []*prim.Domain // by ID, so the root is first
	Nodes   []*prim.Node   // by ID; none is uniform

	Uniforms []*prim.Node // what its nodes and domains use
	Reads    []*prim.Array

	Stores []*prim.Array
	Totals []*prim.Node // Counts and Folds
	Sinks  []Sink
	Stops  []*prim.Domain // all of those are Within each, so any one's Stop ends the pass

	Resumable   *Resumable // how it runs if the plan Streams, unless it is an Algorithm
	FullBatches bool       // it only totals floats, and waits for full batches so that pauses make no difference
	Speculates  bool       // it may call a func on an element that isn't needed, and for which that never returns
	Guessing    bool       // it runs only once the plan's Guesses are known to hold

	Code   *Code  // nil if it runs in Go loops
	Front  *Front // and then, unless nil, what generated code does for them
	Reason string // why it has no Code, or none for the target

	Label Label
}

// A Sink is an algorithm that ends a pass, and the nodes that are its inputs.
type Sink struct {
	*prim.Algorithm
	Lanes []*prim.Node
}

// Outputs returns all the arrays that p makes.
func (p *Pass) Outputs() []*prim.Array {
	all := slices.Clip(p.Stores)
	for _, s := range p.Sinks {
		all = append(all, s.Out...)
	}
	return all
}

// Generated returns the pass's Code, or else that of its Front, or nil.
func (p *Pass) Generated() *Code {
	if p.Front != nil {
		return &p.Front.Code
	}
	return p.Code
}

// A pass of a streaming plan takes lanes for up to CachedBatch bytes at a time, or on many cores MaxBatch.
// Beginning a batch takes about 0.1 ms, in which all workers wait.
const CachedBatch, MaxBatch = 8 << 20, 32 << 20

// A Resumable is a pass with its carries made explicit. So it can stop after any
// lane, and go on from there in other code or on another machine.
type Resumable struct {
	Batch   *Form
	Closing *Form // the lanes that Close domains add; nil if there are none

	// These are uniforms, which the run keeps up to date.
	Width   *prim.Node                  // how many lanes the batch has
	Passed  map[*prim.Domain]*prim.Node // and how many came before it
	Carried map[*prim.Node]*prim.Node   // the carry of a Prev or a Prefix
	Seeds   map[*prim.Node]Seed         // of each Fold that can't be regrouped
	Trips   *prim.Node                  // if the pass Speculates, the most that a func's loop may make
	Stopped *prim.Node                  // whether later lanes are of no use
}

// A Seed is what earlier batches have found of a Fold.
type Seed struct{ Count, Value *prim.Node }

// A Form is a pass over one batch. Its Stores are the next elements of the whole pass's.
type Form struct {
	*Pass
	Parts   []*prim.Node // the batch's part of each total of the whole
	Carries []Carry
}

// A Carry says that In, a parameter, grows by the Count Out or is replaced by the Fold Out.
type Carry struct{ In, Out *prim.Node }

// Code is a pass as a Program.
type Code struct {
	Backend Backend
	Program Program
	Routine Routine // instead, for an algorithm
	Params  []Param
	Calls   []*Callee // one for each of the kernel's

	// Only says that Go loops can't run the pass as it is planned.
	Only bool

	// Repays, unless nil, reports whether a streaming pass has had enough lanes to repay
	// the tables that its code must first copy. Until then it runs in Go loops.
	Repays func(lanes int) bool
}

// CallsForAll reports whether Go has a step in c for all the lanes of some domain.
func (c *Code) CallsForAll() bool {
	return slices.ContainsFunc(c.Calls, func(call *Callee) bool { return !call.Rare })
}

// A Handover is what generated code gives to Go loops: some nodes on the lanes of a domain.
// Any other node of that domain or an outer one that they need, they compute on those lanes.
type Handover struct {
	Domain   *prim.Domain
	Columns  []*prim.Node
	Borrowed []bool // for each, whether its strings have yet to be copied
}

// A Callee is a Map that Go computes in the midst of generated code. The kernel's Call has an argument for each of Columns.
type Callee struct {
	Handover
	Node *prim.Node
	Rare bool // it gets only the lanes that the func's lift can't do
}

// A Front is the first part of a pass whose rest runs in Go loops. In each tile its
// code finds the lanes of Domain, and Go loops go on from there, while those are in the cache.
// Its kernel has a Store on Domain for each of Columns, and then one with no fields.
type Front struct {
	Code
	Handover

	// Totals are those of the pass that lie outside Domain, which its kernel finds.
	Totals []*prim.Node

	LeavesFuncs bool // Go loops call some of the user's after it
}

// A Param says where a kernel's argument comes from: one of three places.
type Param struct {
	Uniform *prim.Node
	Field   ir.Field

	Array *prim.Array

	Lift    *Lift
	Capture int
}
