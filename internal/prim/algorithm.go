package prim

import (
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
)

// An Algorithm makes arrays from others, by a method that no walk over lanes can follow.
type Algorithm struct {
	Method kernel.Method
	Func   *Func // its comparison or operator
	Size   *Node // uniform; for a sort, nil asks for every element
	Checks bool  // it, or what computes its inputs, can end the run with an error that isn't a panic

	EndsLines bool // it is a Concat of bytes that adds an LF to each input whose last byte isn't one

	// Unless it is a Concat, one of these runs it on the CPU, for its element types. Go may return a
	// Failure's error or that of Work, and may panic in Func.
	Go   func(*Work) error
	Open func(*Work) Sink

	Tile  int  // if above 0, Go loops should give its Sink tiles of up to so many lanes
	Owns  int  // its Sink copies the strings that it keeps of so many inputs, so they may be views of bytes that will change
	Ranks bool // it is a sort that gives its stage's output, so no more of it is needed than of that
	Early bool // what its Sink has output so far is the start of what it will in the end

	// Hashes, if set, returns more inputs that its Sink takes after the others, or else works out from the first by itself.
	Hashes func(g *Graph, keys *Node) []*Node

	// ManyKeys is set once a run has found more keys than a device's pass can fold in order.
	ManyKeys *atomic.Bool

	// Combine, if set, lets it run on one piece of its input at a time. Its
	// own inputs are the outputs for the pieces, laid end to end.
	Combine *Algorithm

	// Planner.Apply sets these.
	Stage             *Stage
	In, Out           []*Array
	Lanes             []*Node // in place of In, if its Sink ends the pass that computes them
	InKernel, FewKeys bool    // a device's code stands in for that Sink, and must fold in order
	Skipped           []int   // for a piece of a stream, the elements of each input that came before it
}

// Work is one run of an Algorithm on the CPU.
type Work struct {
	In      []Place // each has Data and Len
	Skipped []int   // as in the Algorithm, but never nil
	Size    int
	Workers int
	Tile    int // above 0, a test wants tiles of about so many elements

	// These are for a Sink.
	Lanes int // the most that it can be given
	Room  int // bytes that each worker may use as it likes
	Folding
	// Built says what else it has made beside its outputs, and how many things that holds.
	Built func(value unsafe.Pointer, n int)

	// Each calls do for 0 to n-1, in order of starting, on up to Workers
	// goroutines. It fails if the run is cancelled, which it notices between
	// calls, or if a call panics, with the lowest i's panic.
	Each func(n int, do func(worker, i int)) error

	// Reserve fails if memory can't hold so many more bytes of scratch.
	Reserve func(bytes int) error

	// Out makes the outputs, each of n elements, or adds that many to them.
	// They may hold anything, and overlap no input.
	Out func(n int) ([]unsafe.Pointer, error)
}
