package tiles

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

var steps = [...]Order{Parallel, InOrder, Parallel, InOrder, InOrder, InOrder, Parallel}

// A record is a pool whose steps call do, and what it has done.
type record struct {
	Pool
	do      func(tile, step int)
	turns   [len(steps)][]int // the order in which tiles ran each step that is InOrder
	jobs    int
	done    atomic.Int32
	aborted atomic.Int32
}

func newRecord(workers int, do func(tile, step int)) *record {
	r := &record{do: do}
	r.Workers, r.Steps, r.NewJob = workers, steps[:], func() Job {
		r.jobs++
		return &job{record: r}
	}
	return r
}

type job struct {
	*record
	exited bool
}

func (j *job) Flush() {}

func (j *job) Abort() {
	j.exited = true
	j.aborted.Add(1)
}

func (j *job) Step(tile, i int) {
	for range (tile + i) % 7 / 5 * 20 { // some tiles fall behind later ones
		runtime.Gosched()
	}
	if !j.exited {
		j.do(tile, i)
	}
	if steps[i] == InOrder {
		j.turns[i] = append(j.turns[i], tile)
	} else if i == len(steps)-1 {
		j.exited = false
		j.done.Add(1)
	}
}

// check says whether just the first n tiles have run since it was last called, in order.
func (r *record) check(t *testing.T, n int) {
	t.Helper()
	if done := int(r.done.Swap(0)); done != n || r.jobs > jobsPerWorker*r.Workers {
		t.Errorf("%d workers finished %d of %d tiles, in %d jobs", r.Workers, done, n, r.jobs)
	}
	for i, turns := range r.turns {
		if steps[i] == InOrder && (len(turns) != n || !slices.IsSorted(turns) || n > 0 && turns[n-1] != n-1) {
			t.Errorf("%d workers took the turns %v, want %d", r.Workers, turns, n)
		}
	}
	clear(r.turns[:])
}

func TestEveryTileTakesItsTurnsInOrder(t *testing.T) {
	for workers := 1; workers < 6; workers += 2 {
		r := newRecord(workers, func(int, int) {})
		for _, n := range []int{0, 1, 50, 100} {
			if began := r.Run(t.Context(), n); began != n {
				t.Errorf("%d of %d tiles began", began, n)
			}
			r.check(t, n)
		}
	}
}

func TestATileThatHasBegunIsFinished(t *testing.T) {
	const workers, last = 3, 70
	for _, cancels := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		var r *record
		r = newRecord(workers, func(tile, _ int) {
			if tile == last && cancels {
				cancel()
			} else if tile == last {
				r.Stop()
			}
		})
		began := r.Run(ctx, 1000)
		if cancel(); began <= last || began > last+jobsPerWorker*workers {
			t.Errorf("%d tiles began, though tile %d ended the run", began, last)
		}
		r.check(t, began)
	}
}

func TestGoexitHoldsUpNoTile(t *testing.T) {
	for workers := 1; workers < 6; workers += 2 {
		r := newRecord(workers, func(tile, step int) {
			if tile%8 == step {
				runtime.Goexit()
			}
		})
		var caller sync.WaitGroup
		caller.Go(func() { r.Run(t.Context(), 120) })
		caller.Wait()
		if r.check(t, 120); r.aborted.Load() != 105 {
			t.Errorf("%d tiles were aborted, want 105", r.aborted.Load())
		}
	}
}

// The other worker parks every later tile and finds no more to do. It has to come back for them.
func TestAParkedTileDoesNotWaitForABlockedWorker(t *testing.T) {
	for _, n := range []int{2, 2 * jobsPerWorker, 50} {
		arrived := make(chan struct{})
		var r *record
		r = newRecord(2, func(tile, step int) {
			switch {
			case tile == 0 && step == 0:
				for r.spare.Load() == 0 {
					runtime.Gosched()
				}
			case tile == 0 && step == 2:
				<-arrived
			case tile == 1 && step == 2:
				close(arrived)
			}
		})
		r.check(t, r.Run(t.Context(), n))
	}
}
