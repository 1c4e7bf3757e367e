package distribute

import (
	"context"
	"errors"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// ErrFault is how generated code reports a kernel's Fault.
var ErrFault = errors.New("a lane faulted in generated code")

// ErrTableFull is how it reports that a kernel's Table has no room for another key.
var ErrTableFull = errors.New("a hash table is full")

// A Target is a place to run pipelines.
type Target interface {
	// Backend fails on a device that is nil, closed or wrongly set up.
	Backend(prim.Seal[Backend]) (Backend, error)
}

// OpenGPU opens the GPU of an index. It is nil unless package gpu is linked in,
// which package ranges doesn't do, so that a program for the CPU stays static.
var OpenGPU func(index int) (Target, error)

// A Backend generates and runs code. All its methods, and those of its
// Programs, may be called from many goroutines at once.
type Backend interface {
	// Name is how a plan calls the target: "AVX-512", "CUDA sm_90".
	Name() string

	// Compile returns a program for k, or the reason why this target has none.
	// It caches by k.Key, and leaves slow work to the program's first Start.
	// A tile above 0 asks for tiles of about that many lanes, so that a test's
	// small inputs cross their edges.
	Compile(k *kernel.Kernel, tile int) (Program, error)

	// Memory is where its programs read and write, or nil for Go's own memory.
	Memory() memory.Device
}

// A Program is the generated code of one kernel.
type Program interface {
	Source() string // CUDA, or a listing
	Tile() int      // the lanes in a tile

	// Start begins a run, with one argument for each of the kernel's Params.
	Start(args []Arg) (Execution, error)
}

// An Arg is the value of a kernel's Param.
type Arg struct {
	Bits   uint64 // zero-extended
	Extent int    // for Memory: the bytes at Bits, which may be unaligned
	Skip   int    // and how many of the first of those can't be read; only ever on a device
}

// An Execution is a pass under way. It holds the carries from one batch to the next.
type Execution interface {
	// Advance runs the next batch. It returns ctx.Err() promptly once there is
	// one, however long the batch, and nothing of it is running on return.
	Advance(ctx context.Context, b Batch) (Progress, error)

	// Close gives back what the execution holds.
	Close()
}

// A Batch is a range of the root's lanes. The first starts at 0, and each
// other where the one before ended, which is at a multiple of the tile.
type Batch struct {
	From, To int
	Last     bool     // To is the root's length, so the lanes of Close domains follow
	Outputs  []Output // one for each Store; a later batch's may be a larger copy

	Table *Table // for a kernel that has one

	// Counting has stores count on past their Caps. Only the host's generated code is asked to.
	Counting bool

	// Args, if set, replace those given to Start. Only a device is given them,
	// and they differ only in where Memory is, which is then aligned to 256.
	Args []Arg
}

// A Table says what to do with a kernel's Table, which lasts as long as the execution.
type Table struct {
	Room int // the keys that it should be able to hold, as far as its operator allows

	// Out is as in a Call.
	Out func(n int) ([]uintptr, error)

	// Strings is set if the keys have some, and is called after that if there are keys.
	// The address of each string is its offset in text, which has so many bytes.
	Strings func(text memory.Block, bytes int) error
}

// An Output is the memory of a Store. It overlaps nothing that is read. Only
// the elements that lanes store are written, and none at Cap or beyond.
type Output struct {
	Addr uintptr // of element 0, aligned as its Go type is
	Cap  int     // in elements

	Spill *Spill // if set, it takes what lies past Cap; only the host is given one
}

// Progress is what all batches so far have found.
type Progress struct {
	// Stored counts the lanes of each Store. Once one that compacts is past its
	// Cap, the execution may finish at once, and all else here is arbitrary. That
	// of an Expand counts on to the end instead, so that it can be given room.
	Stored []int

	// Finished says that the execution has run its Last batch, or that it reached a
	// Stop and has run the lanes of Close domains early. Totals is then set.
	Finished bool
	Totals   []Total

	Called bool // generated code has had Go do a Call on some lane
}

// A Total is the outcome of a kernel's Total.
type Total struct {
	Count  int
	Fields []uint64 // zero-extended; arbitrary if Count is 0

	Value unsafe.Pointer // Go loops give this in place of Fields
}

// A Library is a Backend that has algorithms of its own. On any other they run as typed Go.
type Library interface {
	// Algorithm is as Compile is, for an algorithm.
	Algorithm(a *kernel.Algorithm, tile int) (Routine, error)
}

// A Routine is the generated code of an algorithm.
type Routine interface {
	Source() string

	// Run returns ErrFault after a fault, and ctx.Err() soon after there is one.
	// Nothing of it is running on return.
	Run(ctx context.Context, c Call) error
}

// A Call is the arguments of a Routine.
type Call struct {
	Args []Arg // one for each of the algorithm's Params
	In   []Operand
	Size int // for a sort, at most the length of its input

	// Out makes the outputs, each of n elements, and is called once. They are
	// aligned only as their Go types are, may hold anything, and overlap no input.
	Out func(n int) ([]uintptr, error)
}

// An Operand is an array that a Routine reads. It is aligned only as its Go type is.
type Operand struct {
	Addr uintptr
	Len  int
}

// A Host is the CPU. It can run any pass, by calling the real funcs from typed Go loops.
type Host interface {
	Backend
	Workers() int
	Generates() bool // whether Compile can ever succeed
	Unable() error   // why it can't, unless that was asked for

	// Each is that of a prim.Work, whose panics are the stage's.
	Each(ctx context.Context, stage *prim.Stage, n int, do func(worker, i int)) error

	// CompileFolder returns the code of op, which is harmless on any elements and takes params.
	CompileFolder(op *kernel.Operator, params []*kernel.Param, of kernel.Element) (Folder, error)

	// Loops starts a pass of so many lanes. Its Advance ends at a panic with
	// a *Failed, and then reports the progress before that lane.
	Loops(p *Pass, in Inputs, lanes int, s Settings) (e Execution, tile int)

	// Mixed is Loops for a pass that has a Front, or Code with Calls, which takes args. Its Advance may also return ErrFault.
	Mixed(p *Pass, args []Arg, in Inputs, lanes int, s Settings) (e Execution, tile int)

	// Trace runs some tiles of a pass in Go loops, whatever it was planned for, to be watched.
	// It writes no outputs and heeds no Stops, and ends before a tile in which a func panics.
	Trace(p *Pass, in Inputs, w Watch)
}

// A Folder returns a [prim.FoldAt] for one goroutine, given one argument for each Param.
type Folder func(args []Arg) prim.FoldAt

// Inputs is how Go loops find what a pass reads and writes.
type Inputs interface {
	Uniform(n *prim.Node) unsafe.Pointer
	Grouping(op *prim.Func) Grouping

	// Array returns the n elements of a. If failed is set, they are those that
	// came before it, and to ask for a later one is to meet that error.
	Array(a *prim.Array) (data unsafe.Pointer, n int, failed error)

	// Feeding returns the state of a Sink.
	Feeding(a *prim.Algorithm) *Feeding

	// Reserve counts so many bytes of a result against the memory limit.
	Reserve(bytes int) error

	// Observe is the Folding of a Probe.
	Observe(t *prim.Type, values unsafe.Pointer, n int)
}

// Failed is the error of a lane.
type Failed struct{ Err error }

func (f *Failed) Error() string { return f.Err.Error() }
