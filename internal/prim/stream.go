package prim

import (
	"context"
	"unsafe"
)

// A Feed is one run's reading of a stream.
type Feed interface {
	// Next adds the elements that have come since the last call to a tail. The last come with io.EOF, or with the error that ended the stream.
	Next(ctx context.Context, to Tail) error

	// Len returns how many elements it expects to have in all, or -1.
	Len() int

	// Close stops the reading. It can't end a call of the source that is blocked.
	Close()
}

// A Tail is the end of the array that a Feed fills.
type Tail interface {
	// Extend has fill put up to n more elements there, and return how many. It doesn't call it if memory is lacking.
	Extend(n int, fill func(room unsafe.Pointer) int)

	// Each is that of a Work.
	Each(n int, do func(worker, i int)) error
}

// A Pace says how a Feed reads.
type Pace struct {
	Block   int  // the elements in a full block; the first has FirstBlock, and they grow
	Shared  int  // and in one that all workers read
	Demand  int  // the stream ends after so many elements at the latest
	Patient bool // it hands over only whole blocks, however long they take
	MayStop bool // the run may end before the stream does, so reading ahead may lose elements
	Yields  bool // the run hands elements to a consumer as it goes
}

// FirstBlock is how many elements a streaming run starts with.
const FirstBlock = 256
