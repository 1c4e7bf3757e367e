// Package exec is what the planner and the targets share. It takes the passes
// of a plan and a [Backend], and runs the one on the other.
package exec

import (
	"context"
	"errors"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
)

var (
	// ErrFault is how generated code reports a kernel's Fault, or that it can't go on.
	ErrFault = errors.New("a lane faulted in generated code")

	// ErrTooLarge reports a result or temporary that memory can't hold.
	ErrTooLarge = errors.New("too large for memory")
)

// Seal is the argument of the methods that make a type a target or a buffer of
// T. Code outside this module can't name it, so can't call or declare them.
type Seal[T any] struct{}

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
	Memory() Memory
}

// A Program is the generated code of one kernel.
type Program interface {
	Source() string // CUDA, or a listing
	Tile() int      // the lanes in a tile

	// Start begins a run, with one argument for each of the kernel's Params.
	Start(args []Arg) (Sweep, error)
}

// An Arg is the value of a kernel's Param.
type Arg struct {
	Bits   uint64 // zero-extended
	Extent int    // for Memory: the bytes at Bits, which may be unaligned
	Skip   int    // and how many of the first of those can't be read; only ever on a device
}

// A Sweep is a pass under way. It holds the carries from one window to the next.
type Sweep interface {
	// Advance runs the next window. It returns ctx.Err() promptly once there is
	// one, however long the window, and nothing of it is running on return.
	Advance(ctx context.Context, w Window) (Progress, error)

	// Close gives back what the sweep holds.
	Close()
}

// A Window is a stretch of the root domain. The first starts at 0, and each
// other where the one before ended, which is at a multiple of the tile.
type Window struct {
	From, To int
	Last     bool     // To is the root's length, so the lanes of Close domains follow
	Outputs  []Output // one for each Store; a later window's may be a larger copy

	// Counting has stores count on past their Caps. Only the host's generated code is asked to.
	Counting bool

	// Args, if set, replace those given to Start. Only a device is given them,
	// and they differ only in where Memory is, which is then aligned to 256.
	Args []Arg
}

// An Output is the memory of a Store. It overlaps nothing that is read. Only
// the elements that lanes store are written, and none at Cap or beyond.
type Output struct {
	Addr uintptr // of element 0, aligned as its Go type is
	Cap  int     // in elements
}

// Progress is what all windows so far have found.
type Progress struct {
	// Stored counts the lanes of each Store. Once one that compacts is past its
	// Cap, the sweep may finish at once, and all else here is arbitrary. That
	// of an Expand counts on to the end instead, so that it can be given room.
	Stored []int

	// Finished says that the sweep has run its Last window, or that it reached a
	// Stop and has run the lanes of Close domains early. Totals is then set.
	Finished bool
	Totals   []Total
}

// A Total is the outcome of a kernel's Total.
type Total struct {
	Count  int
	Fields []uint64 // zero-extended; arbitrary if Count is 0

	Value unsafe.Pointer // Go loops give this in place of Fields
}

// Memory is a device's own memory. Two are the same if they are ==.
type Memory interface {
	// Alloc returns size bytes of any content, or an error that wraps ErrTooLarge.
	Alloc(size int) (Block, error)
}

// A Block is a piece of device memory. Its copies start at its first byte, and
// are complete on return.
type Block interface {
	Memory() Memory
	Addr() uintptr
	Upload(from []byte) error
	Download(to []byte) error
	Copy(from Block, size int) error

	// Queue is the same for all blocks that overlap.
	Queue() *Queue

	// Share returns another hold on the same memory.
	Share() (Block, error)

	// Release ends the holder's use of the block.
	Release()
}

// A Buffer is a user's array of T in device memory.
type Buffer[T any] interface {
	Len() int

	// Borrow returns the buffer's memory, which stays valid until it is released
	// even if the buffer is closed meanwhile. It fails on a nil or closed buffer.
	Borrow(Seal[T]) (Block, error)
}

// A Target is a place to run pipelines.
type Target interface {
	// Backend fails on a device that is nil, closed or wrongly set up.
	Backend(Seal[Backend]) (Backend, error)
}
