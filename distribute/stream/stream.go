// Package stream reads a source ahead of the run that uses it. It takes a
// file, an io.Reader or an iterator, and hands on its elements a block at a time.
//
// It serves package ranges, and programs have no need to import it.
package stream

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

const (
	ahead = 2 // blocks, so that one is filled while the other is used

	// The run takes part of a block after waiting so long, and looks less often the longer that nothing comes.
	shortestWait, longestWait = time.Millisecond, 16 * time.Millisecond

	// grace is how long Close waits for a source that is blocked.
	grace = 25 * time.Millisecond

	// lockstepPulls is how often a source is asked only when the run wants more, at first
	// and after each time that it has kept the run waiting. A source that is asked ahead
	// of need may still be blocked when the run ends, and would then lose what it gives.
	lockstepPulls = 32

	// longestPause ends the lockstep for good, since the run's consumer may itself be waiting for the source to go on.
	longestPause = 100 * time.Millisecond
)

// blockAfter returns the size of the block that follows one of n elements, when total are sure to be read. Blocks soon double to
// a MiB, and from there on only while their new memory stays a small part of that.
func blockAfter(n, total, elemSize int) int {
	const soon, share = 1 << 20, 16
	if n*elemSize < soon || n <= total/share {
		return 2 * n
	}
	return n
}

// A block is handed to the run as soon as it is begun, so that what is in it so far can be had.
type block struct {
	data   unsafe.Pointer
	size   int
	filled atomic.Int64
	done   chan struct{}
	err    error // what ended the stream with this block; set before done is closed
}

// A feed implements prim.Feed.
type feed struct {
	elem *prim.Type
	prim.Pace

	begun    chan *block
	spent    chan *block   // memory to fill again
	paused   chan struct{} // the producer waits until the run wants more
	resumed  chan struct{}
	lockstep atomic.Int32 // pulls to come
	stopped  atomic.Bool
	stop     chan struct{}
	ended    chan struct{}

	start    func() // nil once the producer runs
	current  *block
	taken    int
	isPaused bool
}

// New returns a stream of call's, whose elements produce puts in its Producer.
// That runs on a goroutine of its own once an element is wanted, and returns io.EOF if all goes well.
func New(call prim.Call, elem *prim.Type, pace prim.Pace, produce func(*Producer) error) prim.Feed {
	f := &feed{
		elem: elem, Pace: pace, begun: make(chan *block, ahead), spent: make(chan *block, ahead),
		paused: make(chan struct{}), resumed: make(chan struct{}, 1), stop: make(chan struct{}), ended: make(chan struct{}),
	}
	for range ahead {
		f.spent <- new(block)
	}
	f.beCareful()
	f.start = func() {
		p := &Producer{feed: f, left: pace.Demand, next: prim.FirstBlock, clone: clonerOf(elem.Go)}
		p.begin()
		go p.run(call, produce)
	}
	return f
}

func (f *feed) beCareful() {
	if f.MayStop {
		f.lockstep.Store(lockstepPulls)
	}
}

func (f *feed) Len() int { return -1 }

func (f *feed) Next(ctx context.Context, to prim.Tail) error {
	data, n, err := f.next(ctx)
	to.Extend(n, func(room unsafe.Pointer) int {
		f.elem.Copy(room, data, n)
		return n
	})
	return err
}

// next returns the elements that have come since the last call, which are valid until the next.
func (f *feed) next(ctx context.Context) (data unsafe.Pointer, n int, err error) {
	switch {
	case f.Demand == 0:
		return nil, 0, io.EOF
	case f.start != nil:
		f.start()
		f.start = nil
	case f.isPaused:
		f.isPaused = false
		f.resumed <- struct{}{}
	}
	if f.current == nil {
		f.current, f.taken = <-f.begun, 0
	}
	for wait := shortestWait; ; wait = min(2*wait, longestWait) {
		b, done := f.current, false
		var waited <-chan time.Time
		if !f.Patient {
			waited = time.After(wait)
		}
		select {
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-b.done:
			done, err = true, b.err
		case <-f.paused:
			f.isPaused = true
		case <-waited:
		}
		if n = int(b.filled.Load()) - f.taken; n > 0 || err != nil {
			if data = b.data; n > 0 {
				data = f.elem.At(b.data, f.taken)
			}
			f.taken += n
			return data, n, err
		}
		if done {
			f.spent <- b
			f.current = nil
		}
		if done || f.isPaused {
			return f.next(ctx)
		}
		f.beCareful()
	}
}

func (f *feed) Close() {
	if f.start != nil {
		return
	}
	f.stopped.Store(true)
	close(f.stop)
	select {
	case <-f.ended:
	case <-time.After(grace):
	}
}

// A Producer is the goroutine that fills a stream's blocks.
type Producer struct {
	*feed
	block *block // nil once the feed is closed
	n     int    // elements in it
	bytes int    // of the slices that they hold
	next  int    // the size of the next block
	left  int    // of the demand, when the block began
	free  bool   // it no longer keeps in lockstep
	clone cloner
}

var errGoexit = errors.New("the source called runtime.Goexit")

func (p *Producer) run(call prim.Call, produce func(*Producer) error) {
	err := errGoexit
	defer func() {
		if value := recover(); value != nil {
			err = call.Recovered(value)
		} else if err != io.EOF { //nolint:errorlint // a Reader ends with EOF itself; a wrapped one is a failure
			err = call.Errorf("%w", err)
		}
		if p.block != nil {
			p.block.filled.Store(int64(p.n))
			p.block.err = err
			close(p.block.done)
		}
		close(p.ended)
	}()
	err = produce(p)
}

// Room returns where the next elements go, and how many may.
func (p *Producer) Room() (unsafe.Pointer, int) {
	return unsafe.Add(p.block.data, p.n*p.elem.Size), min(p.block.size, p.left) - p.n
}

// Put hands over the one element that has been put in Room, and reports whether more are wanted.
// It gives the element's slices memory of their own, since a source may use theirs again.
func (p *Producer) Put() bool {
	if p.clone != nil {
		p.bytes += p.clone(p.elem.At(p.block.data, p.n))
	}
	p.n++
	return p.handOver(true)
}

func (p *Producer) handOver(mayBlock bool) bool {
	if p.n == p.left {
		return false
	}
	p.block.filled.Store(int64(p.n))
	if mayBlock && p.lockstep.Load() > 0 && !p.free {
		p.pause()
	}
	if p.n == p.block.size || p.bytes > p.Block*p.elem.Size {
		close(p.block.done)
		p.begin()
	}
	return !p.stopped.Load()
}

// pause waits until the run has dealt with all elements so far, and wants more.
func (p *Producer) pause() {
	p.lockstep.Add(-1)
	var timeout <-chan time.Time
	if p.Yields {
		timeout = time.After(longestPause)
	}
	for paused, resumed := p.paused, (chan struct{})(nil); ; paused, resumed = nil, p.resumed {
		select {
		case paused <- struct{}{}:
			continue
		case <-resumed:
		case <-p.stop:
		case <-timeout:
			p.free = true
		}
		return
	}
}

func (p *Producer) begin() {
	p.left -= p.n
	p.block, p.n, p.bytes = nil, 0, 0
	select {
	case <-p.stop:
	case old := <-p.spent:
		size := min(p.next, p.Block, p.left)
		p.block, p.next = &block{data: old.data, size: size, done: make(chan struct{})}, blockAfter(size, p.Demand-p.left, p.elem.Size)
		if size != old.size {
			p.block.data = p.elem.Make(size)
		} else if p.elem.Mutable { // it may not be filled again
			p.elem.Clear(old.data, size)
		}
		p.begun <- p.block
	}
}
