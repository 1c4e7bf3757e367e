package tiles

import (
	"sync"
	"sync/atomic"
)

// spins is how often a tile checks for its turn before it is parked, which is for
// about as long as a tile takes. A tile that is parked may lose its place in the cache.
const spins = 50000

// A sequencer admits tiles to one step. If that is InOrder, it gives tiles 0, 1,
// 2, ... a turn each. So a carry that is touched only in that step holds the work
// of exactly the earlier tiles, combined from left to right, whatever the schedule.
type sequencer struct {
	order   Order
	_       [64]byte // keeps turn on a cache line of its own
	turn    atomic.Int64
	waiting atomic.Int32 // len(parked)
	mu      sync.Mutex
	parked  map[int]*task
	_       [64]byte
}

// sequencersFor returns one for each step that isn't Parallel.
func sequencersFor(steps []Order) []*sequencer {
	all := make([]*sequencer, len(steps))
	for i, order := range steps {
		if order != Parallel {
			all[i] = &sequencer{order: order}
		}
	}
	return all
}

// enter reports whether it is t's turn. If not, t is parked, and the caller must not touch it again.
func (s *sequencer) enter(t *task) bool {
	tile := int64(t.tile)
	for range spins {
		if s.turn.Load() == tile {
			return true
		}
		if s.waiting.Load() > 0 { // the tile ahead has already outlasted a spin, so probably isn't running
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting.Add(1)
	if s.turn.Load() == tile { // leave may have looked before t was counted
		s.waiting.Add(-1)
		return true
	}
	if s.parked == nil {
		s.parked = map[int]*task{}
	}
	s.parked[t.tile] = t
	return false
}

// leave ends the present turn. If the next tile is parked, leave returns
// it, and the caller must resume it, or run the step for it and then leave again.
func (s *sequencer) leave() *task {
	next := int(s.turn.Add(1))
	if s.waiting.Load() == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.parked[next]
	if t != nil {
		delete(s.parked, next)
		s.waiting.Add(-1)
	}
	return t
}
