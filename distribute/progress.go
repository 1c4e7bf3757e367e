package distribute

import (
	"context"
	"math"
	"sync"

	"github.com/rangefuse/rangefuse/distribute/tiles"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Meter measures runs in the elements of their sources. The passes of a round share those that it
// has taken evenly, and a pass's tiles its share. The zero Meter is ready to use, and a nil one does nothing.
type Meter struct {
	mu           sync.Mutex
	taken, total int  // the latter is -1 while it isn't known
	span         span // of the tiles under way
	tiles        tiles.Meter
	done         int
	started      bool
}

// A span is a stretch of progress.
type span struct{ from, to float64 }

// part returns the stretch from lo to hi, if s is n long.
func (s span) part(lo, hi, n int) span {
	each := (s.to - s.from) / float64(max(n, 1))
	return span{s.from + each*float64(lo), s.from + each*float64(hi)}
}

// Read returns how far runs have come, which never falls, and how far they will or -1.
func (m *Meter) Read() (done, total int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.started {
		return 0, -1
	}
	began, all := m.tiles.Read()
	m.done = max(m.done, int(min(m.span.part(0, began, all).to, math.MaxInt/2)))
	if m.total < 0 {
		return m.done, -1
	}
	return m.done, max(m.total, m.done)
}

// Taken returns how far a run that has succeeded has come.
func (m *Meter) Taken() int { return max(m.done, m.taken) }

func (m *Meter) watching(ctx context.Context) context.Context {
	if m == nil {
		return ctx
	}
	return m.tiles.Watch(ctx)
}

// begin says what the next tiles will do.
func (m *Meter) begin(s span) {
	if m != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.span = s
		m.tiles.Reset()
	}
}

// round returns the span of the elements that r has taken since its last.
func (m *Meter) round(r *run) span {
	if m == nil {
		return span{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before, known := m.taken, true
	m.taken, m.total, m.started = 0, 0, true
	for _, s := range r.Stages {
		if len(s.Inputs) == 0 && r.Yields[s] != nil {
			taken, total := elementsOf(r, s)
			m.taken += min(taken, math.MaxInt-m.taken)
			m.total, known = m.total+min(total, math.MaxInt-max(m.total, 0)), known && total >= 0
		}
	}
	if !known {
		m.total = -1
	}
	m.span = span{float64(min(before, m.taken)), float64(min(before, m.taken))}
	return span{m.span.from, float64(m.taken)}
}

// elementsOf returns how many of a source's elements r has taken, and how many there are or -1.
func elementsOf(r *run, source *prim.Stage) (taken, total int) {
	count := r.Yields[source].Domain.Root().Count
	switch now := r.now(count); {
	case count.Op == prim.OnDemand:
		return now.int, count.Args[0].Lo
	case now.awaits == nil:
		return now.int, now.int
	case r.feeds[source] != nil:
		return now.int, r.feeds[source].Len()
	}
	return 0, -1
}
