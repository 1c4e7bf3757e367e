package vector

import (
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/distribute"
)

// A func that Go calls may have effects, so when one fails the pass can't run again to find out what
// came before. Instead the tile is cut short at that lane, and repeats its steps so far with the
// results that it already has. Tiles commit in order, and the first that ends the run gives it its carries.

// A Caller does one of a kernel's Calls, for one tile after another.
type Caller interface {
	// Call returns the results for n lanes, which stay valid until its next call, and may be read as far as
	// Slack elements past them. It does fewer if the next one fails, or once ended is true.
	Call(args []unsafe.Pointer, n int, ended func() bool) (results unsafe.Pointer, done int, err error)
}

// Slack is how far a loop may read past either end of a column.
const Slack = 2 * schedule.MaxStep

// ErrGoexit is the failure of a func that calls runtime.Goexit.
var ErrGoexit = errors.New("ranges: a func called runtime.Goexit")

// commits are what the tiles of an execution with Calls have agreed on.
type commits struct {
	newCaller func(call int) Caller

	called  atomic.Bool // for some lane
	over    atomic.Bool // a tile has ended the run, so that later ones don't matter
	last    []uint64    // the carries after that tile
	failure error
	open    bool // it has ended the run by a Stop, so there may be groups to close
}

// calling is a job's part in that.
type calling struct {
	callers map[*schedule.Call]Caller
	columns []unsafe.Pointer
	err     error // of the lane at which the tile has been cut
	exited  bool
}

// StartCalling starts p, which is from [Backend.Load], on tiles of at most p.Tile() lanes.
func StartCalling(p distribute.Program, args []distribute.Arg, newCaller func(call int) Caller, tile int) distribute.Execution {
	e := newExecution(p.(*program), args)
	e.newCaller, e.size = newCaller, tile
	return e
}

func (e *execution) ended() bool { return e.over.Load() || e.abandoned() }

// callGo has Go do a step whose loop has run, and returns the lanes that it has done.
func callGo(j *job, c *schedule.Call) (done int, err error) {
	n := int(*j.slot(c.Count))
	if n == 0 || j.failed {
		return 0, nil
	}
	if j.exited {
		j.exited = false
		return 0, ErrGoexit
	}
	if j.callers[c] == nil {
		j.callers[c] = j.newCaller(c.Index)
		j.called.Store(true)
	}
	j.columns = j.columns[:0]
	for _, offset := range c.Args {
		j.columns = append(j.columns, unsafe.Pointer(&j.memory[offset]))
	}
	results, done, err := j.callers[c].Call(j.columns, n, j.ended)
	*j.slot(c.Results) = uint64(uintptr(results))
	j.failed = done < n && err == nil
	return done, err
}

// stepInGo runs step i, a Call. If a lane fails, it cuts the tile just before that.
func stepInGo(j *job, i int) {
	s := j.schedule
	j.call(j.object.Steps[i])
	done, err := callGo(j, s.Steps[i].Call)
	if err == nil {
		return
	}
	root, failing := s.Carries[schedule.RootCount], *j.slot(schedule.Slot(s.Steps[i].Call.Lanes + 8*done))
	*j.slot(schedule.Lanes), *j.slot(root.Out), j.err = failing-*j.slot(root.In), failing, err
	j.pool.Stop()
	for earlier := range i {
		j.step(earlier)
	}
}

// commit decides whether the run goes on past the job's tile. Tiles run it in order.
func commit(j *job) {
	if j.failed = j.failed || j.over.Load(); j.failed {
		return
	}
	s, full := j.schedule, false
	for i, store := range s.Stores {
		full = full || !j.feeds && !j.batch.Outputs[i].Holds(int(*j.slot(s.Carries[store.Count].Out)))
	}
	stopped := slices.ContainsFunc(s.Stops, j.hasReached)
	if stopped { // a sequential run would never have got to a failure
		j.err = nil
	}
	if !stopped && !full && j.err == nil {
		return
	}
	j.failure, j.open, j.last = j.err, stopped && !full, nil
	for _, c := range s.Carries {
		j.last = append(j.last, *j.slot(c.Out))
	}
	j.over.Store(true)
	j.pool.Stop()
}

// closeGroups does the Calls on each closing lane that a sequential run gets to, and switches off the others.
func closeGroups(j *job, closes bool) {
	ended := j.over.Swap(false)
	closes = closes && (!ended || j.open)
	entries := j.object.Closings
	for _, closing := range j.schedule.Closings {
		*j.slot(closing.Open) = 0
	}
	for _, closing := range j.schedule.Closings {
		own := entries[:len(closing.Steps)]
		entries = entries[len(own):]
		j.call(own[0])
		if !closes || j.failure != nil || *j.slot(closing.Stopped) != 0 {
			continue
		}
		*j.slot(closing.Open) = 1
		for i := 1; i < len(own) && j.failure == nil; i++ {
			j.call(own[i])
			if _, j.failure = callGo(j, closing.Steps[i].Call); j.failure != nil {
				*j.slot(closing.Open) = 0
			}
		}
	}
}
