package tiles

import (
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Standby keeps workers awake between the Runs under a context. A stream has
// many short ones, and waking a thread for each can take as long as the Run does.
type Standby struct {
	// Labels are the profiler's, for the next Runs.
	Labels context.Context

	mu      sync.Mutex
	waiting []*mailbox // of the goroutines that have been given no work
	ended   atomic.Bool
	all     sync.WaitGroup
}

// A mailbox is where one goroutine looks for work. Each has its own, so that giving work never blocks.
type mailbox struct {
	work atomic.Pointer[func()]
	_    [64]byte
}

// A goroutine spins for firstPause between its first two yields, and for patience in all before it gives up its thread.
const firstPause, patience = 20 * time.Microsecond, 300 * time.Microsecond

type standbyKey struct{}

// WithStandby returns ctx with a new Standby, which must be ended.
func WithStandby(ctx context.Context) context.Context {
	return context.WithValue(ctx, standbyKey{}, &Standby{Labels: ctx})
}

// StandbyOf returns that of ctx, or nil.
func StandbyOf(ctx context.Context) *Standby {
	s, _ := ctx.Value(standbyKey{}).(*Standby)
	return s
}

// End waits until no goroutine is standing by.
func (s *Standby) End() {
	s.ended.Store(true)
	s.all.Wait()
}

// start has a goroutine call do.
func (s *Standby) start(do func()) {
	labels := s.Labels
	labelled := func() {
		pprof.SetGoroutineLabels(labels)
		do()
	}
	if s.post(&labelled) {
		return
	}
	s.all.Go(func() {
		for own, do := new(mailbox), &labelled; do != nil; do = s.next(own) {
			(*do)()
		}
	})
}

// post gives work to a goroutine that is waiting, and reports whether there was one.
func (s *Standby) post(work *func()) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.waiting) - 1
	if last >= 0 {
		s.waiting[last].work.Store(work)
		s.waiting = s.waiting[:last]
	}
	return last >= 0
}

// next waits a little for more work.
func (s *Standby) next(own *mailbox) *func() {
	s.mu.Lock()
	s.waiting = append(s.waiting, own)
	s.mu.Unlock()
	if spin(func() bool { return own.work.Load() != nil || s.ended.Load() }); own.work.Load() == nil {
		s.mu.Lock()
		s.waiting = slices.DeleteFunc(s.waiting, func(m *mailbox) bool { return m == own })
		s.mu.Unlock()
	}
	return own.work.Swap(nil)
}

// spin waits a little for something to be done. It lets other goroutines run meanwhile, but ever
// less often: each yield takes the scheduler's one lock, which many spinners would keep from all else.
func spin(done func() bool) {
	start, yield := time.Now(), time.Duration(0)
	for waited := yield; !done() && waited < patience; waited = time.Since(start) {
		if waited >= yield {
			runtime.Gosched()
			yield = max(4*waited, firstPause)
		}
	}
}

// helpers are the goroutines of a Pool, beside the one that calls it.
type helpers struct {
	standby *Standby // or nil
	busy    atomic.Int32
	all     sync.WaitGroup
}

func (h *helpers) Go(do func()) {
	h.busy.Add(1)
	h.all.Add(1)
	counted := func() {
		defer h.all.Done()
		defer h.busy.Add(-1)
		do()
	}
	if h.standby == nil {
		go counted()
	} else {
		h.standby.start(counted)
	}
}

func (h *helpers) Wait() {
	spin(func() bool { return h.busy.Load() == 0 })
	h.all.Wait()
}
