// Package feed reads a stream ahead of the run that uses it. It takes an
// io.Reader or an iterator, and hands on its elements in blocks, whose edges
// don't depend on how the source delivers them.
package feed

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

const (
	ahead = 2 // blocks, so that one is filled while the other is used

	// A consumer in a hurry takes part of a block after waiting so long, and
	// looks less often the longer that nothing comes.
	shortestWait, longestWait = time.Millisecond, 16 * time.Millisecond

	// grace is how long Close waits for a source that is blocked.
	grace = 25 * time.Millisecond
)

// Reader returns the bytes of r as a stream of call's.
func Reader(call prim.Call, r io.Reader, sizes prim.Blocks) prim.Feed {
	const patience = 100 // reads in a row that give nothing, as in package bufio
	return newFeed(call, sizes, func(p *producer[byte]) error {
		for idle := 0; idle < patience; idle++ {
			room := p.room()
			if room == nil {
				return io.EOF
			}
			n, err := r.Read(room)
			if p.wrote(len(room[:n])); err != nil {
				return err
			}
			if n > 0 {
				idle = 0
			}
		}
		return io.ErrNoProgress
	})
}

// Seq returns the values of seq as a stream of call's.
func Seq[T any](call prim.Call, seq iter.Seq[T], sizes prim.Blocks) prim.Feed {
	return newFeed(call, sizes, func(p *producer[T]) error {
		room := p.room()
		for x := range seq {
			room[0] = x
			p.wrote(1)
			if room = p.room(); room == nil {
				break
			}
		}
		return io.EOF
	})
}

// A block is handed to the consumer as soon as it is begun, so that what is
// in it so far can be had.
type block[T any] struct {
	data   []T
	filled atomic.Int64
	done   chan struct{}
	err    error // what ended the stream with this block; set before done is closed
}

// A feed implements prim.Feed.
type feed[T any] struct {
	begun   chan *block[T]
	spent   chan []T // memory to fill again; closed to stop the producer
	stopped atomic.Bool
	ended   chan struct{}

	start   func() // nil once the producer runs
	current *block[T]
	taken   int
}

func newFeed[T any](call prim.Call, sizes prim.Blocks, produce func(*producer[T]) error) *feed[T] {
	f := &feed[T]{begun: make(chan *block[T], ahead), spent: make(chan []T, ahead), ended: make(chan struct{})}
	for range ahead {
		f.spent <- nil
	}
	f.start = func() {
		p := &producer[T]{feed: f, sizes: sizes}
		p.begin()
		go p.run(call, produce)
	}
	return f
}

func (f *feed[T]) Next(ctx context.Context, hurry bool) (data unsafe.Pointer, n int, err error) {
	if f.start != nil {
		f.start()
		f.start = nil
	}
	if f.current != nil && f.taken == len(f.current.data) && f.isDone() {
		f.spent <- f.current.data
		f.current = nil
	}
	if f.current == nil {
		f.current, f.taken = <-f.begun, 0
	}
	for wait := shortestWait; ; wait = min(2*wait, longestWait) {
		var waited <-chan time.Time
		if hurry {
			waited = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-f.current.done:
			err = f.current.err
		case <-waited:
			if int(f.current.filled.Load()) == f.taken {
				continue
			}
		}
		fresh := f.current.data[f.taken:f.current.filled.Load()]
		f.taken += len(fresh)
		return unsafe.Pointer(unsafe.SliceData(fresh)), len(fresh), err
	}
}

// isDone reports whether the producer has gone on from the current block.
func (f *feed[T]) isDone() bool {
	select {
	case <-f.current.done:
		return f.current.err == nil
	default:
		return false
	}
}

func (f *feed[T]) Close() {
	if f.start != nil {
		return
	}
	f.stopped.Store(true)
	close(f.spent)
	select {
	case <-f.ended:
	case <-time.After(grace):
	}
}

// A producer is the goroutine that fills a feed's blocks.
type producer[T any] struct {
	*feed[T]
	sizes prim.Blocks
	block *block[T] // nil once the feed is closed
	n     int
}

var errGoexit = errors.New("the source called runtime.Goexit")

func (p *producer[T]) run(call prim.Call, produce func(*producer[T]) error) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = call.Recovered(value)
		} else if err != io.EOF { //nolint:errorlint // a Reader ends with EOF itself; a wrapped one is a failure
			err = call.Errorf("%w", err)
		}
		if p.block != nil {
			p.block.err = err
			close(p.block.done)
		}
		close(p.ended)
	}()
	err = produce(p)
}

// room returns where the next elements go, or nil if no more are wanted.
func (p *producer[T]) room() []T {
	if p.n == len(p.block.data) {
		close(p.block.done)
		p.begin()
	}
	if p.block == nil || p.stopped.Load() {
		return nil
	}
	return p.block.data[p.n:]
}

func (p *producer[T]) wrote(n int) {
	p.n += n
	p.block.filled.Store(int64(p.n))
}

func (p *producer[T]) begin() {
	data, ok := <-p.spent
	if p.block, p.n = nil, 0; !ok || p.stopped.Load() {
		return
	}
	if size := p.sizes.Next(); size != len(data) {
		data = make([]T, size)
	}
	p.block = &block[T]{data: data, done: make(chan struct{})}
	p.begun <- p.block
}
