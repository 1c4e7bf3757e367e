package prim

import (
	"io"
	"math"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
)

// An Array is memory that passes load from or store to: a source, a temporary
// or a result. One of Source, Of and By says where its elements come from.
type Array struct {
	Elem  *Type
	Stage *Stage // whose elements it holds
	Name  string // for plans: "flags"
	Why   string // what makes a temporary necessary

	Source *Place
	Demand int // of a stream, the most elements that the query can need

	// Of is stored lane after lane, or if At is set at those positions, which
	// are all different and cover an array of length Size.
	Of, At, Size *Node

	By *Algorithm // Size is set too, unless only running can tell

	Result bool   // the run hands it over
	Into   *Place // and does so here, if this is set

	Consumed bool      // the run hands it over batch by batch instead
	Writer   io.Writer // and to this, if it is set
}

// IsStream reports whether a is a source that is read a block at a time.
func (a *Array) IsStream() bool { return a.Source != nil && a.Source.Stream != nil }

// Bound returns the most elements that a can have, as far as is known before running.
func (a *Array) Bound() int {
	switch {
	case a.Size != nil:
		return max(a.Size.Hi, 0)
	case a.Of != nil:
		return a.Of.Domain.Bound
	case a.Source != nil && a.Source.Stream == nil:
		return a.Source.Len
	case a.By != nil && a.By.Method == kernel.Concat:
		bound := 0
		for _, in := range a.By.In {
			bound += min(min(in.Bound(), math.MaxInt-1)+1, math.MaxInt-bound) // with a line's end
		}
		return bound
	}
	return math.MaxInt
}

// checks reports whether making a can end the run with an error that isn't a panic.
func (a *Array) checks() bool { return a.By != nil && a.By.Checks || a.Of != nil && a.Of.Checks }

// A Place is memory of the user's. One of Data, Buffer, Stream and Writer is set, unless Len is 0.
type Place struct {
	Len     int
	Data    unsafe.Pointer
	Frozen  bool // Data is a string's
	Apart   bool // Stream is known to read none of the program's memory that could change
	Private bool // it is the run's own after all, so nothing reads it
	Guessed bool // and may be too short, in which case the elements go to memory of their own

	// Buffer borrows device memory, as a memory.Block.
	Buffer func() (any, error)

	// Stream begins to read elements that come in order.
	Stream func(Pace) (Feed, error)

	// Writer takes the bytes of a result as they are found.
	Writer io.Writer
}

// Consumer is the Place of a result that is yielded as it is found.
var Consumer = new(Place)

// PlaceOf returns s as a Place.
//
//go:noinline
func PlaceOf[T any](s []T) *Place {
	return &Place{Len: len(s), Data: unsafe.Pointer(unsafe.SliceData(s))}
}
