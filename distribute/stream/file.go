package stream

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A file implements prim.Feed. All workers read each block, straight into the run's memory.
// It isn't mapped, since the process would die of a mapped file that shrinks.
type file struct {
	prim.Call
	prim.Pace
	*os.File
	start, at, size int64 // offsets; the last is its end when it was opened
	next            int   // the size of the next block
	release         func(end int64)
}

const (
	firstRead = 64 << 10 // bytes, which cost about what any fewer do
	readBytes = 256 << 10
)

func newFile(call prim.Call, f *os.File, start int64, pace prim.Pace, release func(end int64)) *file {
	size := start
	if info, err := f.Stat(); err == nil { // or else reading it will tell why not
		size = max(info.Size(), start)
	}
	return &file{call, pace, f, start, start, size, firstRead, release}
}

func (f *file) Len() int { return int(min(max(f.size, f.at)-f.start, int64(f.Demand), math.MaxInt)) }

func (f *file) Close() { f.release(f.at) }

func (f *file) Next(_ context.Context, to prim.Tail) (err error) {
	left := int64(f.Demand) - (f.at - f.start)
	n := int(min(int64(min(f.next, f.Shared)), left))
	sure := f.Len()
	if f.MayStop {
		sure = int(min(f.at-f.start, math.MaxInt))
	}
	if f.next = blockAfter(n, sure, 1); f.at <= f.size { // one more byte shows whether it has grown
		n = int(min(int64(n), f.size-f.at+1))
	}
	to.Extend(n, func(room unsafe.Pointer) int {
		n, err = f.read(prim.Column[byte](room, n), to)
		f.at += int64(n)
		return n
	})
	switch {
	case int64(n) == left:
		return io.EOF
	case errors.Is(err, io.EOF):
		if info, err := f.Stat(); f.at < f.size && err == nil && info.Size() < f.size { // those in /sys are shorter than they claim
			return f.Errorf("%s has shrunk from %d bytes to %d while it was being read: %w", f.File.Name(), f.size, info.Size(), io.ErrUnexpectedEOF)
		}
		return io.EOF
	case err != nil:
		return f.Errorf("%w", err)
	}
	return nil
}

// read fills the start of block, as ReadAt does.
func (f *file) read(block []byte, workers prim.Tail) (n int, err error) {
	parts := make([]struct {
		n   int
		err error
	}, (len(block)+readBytes-1)/readBytes)
	err = workers.Each(len(parts), func(_, i int) {
		from := i * readBytes
		parts[i].n, parts[i].err = f.ReadAt(block[from:min(from+readBytes, len(block))], f.at+int64(from))
	})
	for i := 0; i < len(parts) && err == nil; i++ {
		n, err = n+parts[i].n, parts[i].err
	}
	return n, err
}
