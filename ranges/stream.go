package ranges

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"strings"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/distribute/stream"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// FromFile returns the bytes of the file at path. Each run opens it anew, takes it a block at a time as
// [FromReader] does, and has all cores read each block. One that can't seek, such as a pipe, is read in order.
// A run reads on to the end of a file that grows, and fails if it shrinks.
func FromFile(path string) Range[byte] {
	call := prim.Called("FromFile")
	return streamed[byte](call, false, &prim.Place{Apart: true, Stream: func(pace prim.Pace) (prim.Feed, error) {
		return stream.Open(call, path, pace)
	}})
}

// FromReader returns the bytes of r. A run takes them a block at a time, and keeps
// only those that it will need again. It reads r once even if the range is used
// twice, and a second run is an error. An error from r comes back wrapped, unless
// the query needs only bytes that came before it.
//
// Where the query's demand is known a priori, as under Take, a run reads exactly that much.
// Otherwise it reads up to two blocks of 8 MiB ahead, and begins no Read once it has ended.
// All cores read an *os.File that is regular, from its present offset, in blocks of up to 32 MiB.
func FromReader(r io.Reader) Range[byte] {
	call := prim.Called("FromReader")
	var used atomic.Bool
	place := &prim.Place{Stream: func(pace prim.Pace) (prim.Feed, error) {
		if used.Swap(true) {
			return nil, errors.New("the reader has been read by an earlier run")
		}
		return stream.Reader(call, r, pace), nil
	}}
	switch r.(type) {
	case *os.File, *strings.Reader:
		place.Apart = true
	}
	return streamed[byte](call, r == nil, place)
}

// FromSeq returns the values of seq, which need never end. Each run ranges over
// seq once, on another goroutine, and takes as much as [FromReader] would. Slices
// in a value are copied, so seq may use their memory again, as bufio.Scanner does.
// What a pointer or a map leads to isn't.
func FromSeq[T any](seq iter.Seq[T]) Range[T] {
	return produced[T](prim.Called("FromSeq"), seq == nil, func(p *stream.Producer) error {
		for x := range seq {
			if !put(p, x) {
				break
			}
		}
		return io.EOF
	})
}

// FromSeq2 is [FromSeq] for a sequence that can fail. Its first error ends the range, as that of
// a reader does: io.EOF without more ado, and any other by coming back wrapped.
func FromSeq2[T any](seq iter.Seq2[T, error]) Range[T] {
	return produced[T](prim.Called("FromSeq2"), seq == nil, func(p *stream.Producer) error {
		for x, err := range seq {
			if err != nil || !put(p, x) {
				return cmp.Or(err, io.EOF)
			}
		}
		return io.EOF
	})
}

func put[T any](p *stream.Producer, x T) (more bool) {
	room, _ := p.Room()
	*(*T)(room) = x
	return p.Put()
}

func produced[T any](call prim.Call, isNil bool, produce func(*stream.Producer) error) Range[T] {
	return streamed[T](call, isNil, &prim.Place{Stream: func(pace prim.Pace) (prim.Feed, error) {
		return stream.New(call, prim.TypeOf[T](), pace, produce), nil
	}})
}

func streamed[T any](call prim.Call, isNil bool, place *prim.Place) Range[T] {
	if isNil {
		place = nil
	}
	return Range[T]{adaptors.From(call, prim.TypeOf[T](), place)}
}
