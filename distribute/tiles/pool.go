// Package tiles shares the tiles of a pass among goroutines. It takes the steps
// that every tile goes through, and runs those that touch a carry in tile order.
//
// A filter, for example, has three steps. A tile counts the lanes that it keeps,
// adds that to the count of all earlier tiles, and copies its lanes to their
// places. Only the second step is [InOrder], so tiles wait for each other only there.
//
// No goroutine ever sleeps until its tile's turn. It parks the tile and begins
// another. Waking a thread can take longer than a tile, so on many cores one
// sleeper would put all behind it to sleep, and the pass would run at the pace of the wake-ups.
package tiles

import (
	"context"
	"sync"
	"sync/atomic"
)

// A Job is the state of one tile under way. Any goroutine may run its next
// step, but never two at once. After its last step it is reused for another tile.
type Job interface {
	// Step runs one step of a tile. Step 0 begins it.
	Step(tile, step int)

	// Abort says that the present step has called runtime.Goexit. That step is then
	// run again, and so are the rest, since later tiles wait for them. None may exit again.
	Abort()

	// Flush finishes any work that the job has put off until its next tile.
	Flush()
}

// An Order says how the tiles may run one step.
type Order uint8

// The orders.
const (
	Parallel  Order = iota // all at once
	Exclusive              // one at a time, in any order; such a step may not call runtime.Goexit
	InOrder                // one at a time, each after the tile before it
)

// jobsPerWorker bounds the tiles under way, and so the memory that they hold.
const jobsPerWorker = 4

// A Pool runs tiles on a bounded number of goroutines, its workers. Its fields are set before its first use.
type Pool struct {
	Workers int
	Steps   []Order

	// NewJob is called when no job is idle, but never from two goroutines at a time.
	// Unless a step is InOrder, it is called at most once for each worker.
	NewJob func() Job

	// These are of the present Run.
	ctx        context.Context
	tiles      int
	sequencers []*sequencer // for each step, or nil where tiles need none

	_       [64]byte     // keeps what changes off the cache line that all tiles read
	claimed atomic.Int64 // tiles so far
	stopped atomic.Bool
	queued  atomic.Int32 // len(ready)
	spare   atomic.Int32 // workers that have nothing to do
	helpers helpers

	mu    sync.Mutex
	ready []*task // were parked, and can go on
	idle  []*task // have no tile
	tasks int
}

// A task is a job, and how far it has come.
type task struct {
	Job
	tile, step int
	_          [64]byte // keeps the tasks of different workers on different cache lines
}

// Run runs tiles 0 to n-1, on the caller's goroutine and others, and returns how
// many began. They begin in order, and none after Stop or once ctx is done. Every
// tile that begins runs all of its steps before Run ends, even if that is by runtime.Goexit.
func (p *Pool) Run(ctx context.Context, n int) int {
	p.ctx, p.tiles, p.helpers.standby = ctx, n, StandbyOf(ctx)
	p.claimed.Store(0)
	if m, ok := ctx.Value(meterKey{}).(*Meter); ok {
		m.run.CompareAndSwap(nil, &measured{p, n})
	}
	helpers := max(min(p.Workers, n)-1, 0)
	if p.sequencers = nil; helpers > 0 {
		p.sequencers = sequencersFor(p.Steps)
	}
	p.spare.Store(int32(p.Workers - 1 - helpers))
	for range helpers {
		p.helpers.Go(p.work)
	}
	func() {
		defer p.helpers.Wait()
		p.work()
	}()
	return min(int(p.claimed.Load()), n)
}

// Stop keeps more tiles from beginning, in this Run and later ones.
func (p *Pool) Stop() { p.stopped.Store(true) }

// Stopped reports whether Stop has been called.
func (p *Pool) Stopped() bool { return p.stopped.Load() }

// Reserve reports whether a worker has nothing to do. If so, the caller must give it work by Go.
func (p *Pool) Reserve() bool {
	for old := p.spare.Load(); old > 0; old = p.spare.Load() {
		if p.spare.CompareAndSwap(old, old-1) {
			return true
		}
	}
	return false
}

// Go has a reserved worker call do, which is how a step shares out a long piece of work.
func (p *Pool) Go(do func()) {
	p.helpers.Go(func() {
		do()
		p.work()
	})
}

// Do calls do with a job, between Runs, and waits for any work that it shares out.
func (p *Pool) Do(do func(Job)) {
	t := p.idleTask()
	p.spare.Store(int32(p.Workers - 1))
	do(t.Job)
	p.spare.Add(1)
	p.helpers.Wait()
	p.idle = append(p.idle, t)
}

// Jobs yields every job that the pool has made. It is for use between Runs.
func (p *Pool) Jobs(yield func(Job) bool) {
	for _, t := range p.idle {
		if !yield(t.Job) {
			return
		}
	}
}

// work runs tiles until it finds none to run. Some may still be parked, and resume finds those a worker.
func (p *Pool) work() {
	w := worker{Pool: p}
	defer w.outliveGoexit()
	for w.next() {
		w.run()
	}
}

// resume queues a task that can go on, and starts a worker for it if one is spare.
func (p *Pool) resume(t *task) {
	p.mu.Lock()
	p.ready = append(p.ready, t)
	p.queued.Add(1)
	p.mu.Unlock()
	if p.Reserve() {
		p.helpers.Go(p.work)
	}
}

// claim returns the next tile, if there is one.
func (p *Pool) claim() (tile int, ok bool) {
	if p.Stopped() || p.ctx.Err() != nil {
		return 0, false
	}
	tile = int(p.claimed.Add(1) - 1)
	return tile, tile < p.tiles
}

// exchange takes a task that is done, or nil. It returns one that is ready, or else one
// with a new tile. If there is neither, it returns nil and counts the calling worker as spare.
func (p *Pool) exchange(done *task) *task {
	p.mu.Lock()
	defer p.mu.Unlock()
	if done != nil {
		p.idle = append(p.idle, done)
	}
	if len(p.ready) > 0 {
		t := p.ready[0]
		p.ready = p.ready[1:]
		p.queued.Add(-1)
		return t
	}
	if len(p.idle) > 0 || p.tasks < jobsPerWorker*p.Workers {
		if tile, ok := p.claim(); ok {
			t := p.idleTask()
			t.tile, t.step = tile, 0
			return t
		}
	}
	p.spare.Add(1)
	return nil
}

func (p *Pool) idleTask() (t *task) {
	if last := len(p.idle) - 1; last >= 0 {
		t, p.idle = p.idle[last], p.idle[:last]
		return t
	}
	p.tasks++
	return &task{Job: p.NewJob()}
}
