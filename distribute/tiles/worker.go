package tiles

// A worker is one goroutine of a pool.
type worker struct {
	*Pool
	own     *task // or nil
	running *task // in a step: its own, or a parked one whose turn it has taken over
}

// next finds the worker a task, and reports whether there was one.
// Tiles that are ready come before new ones, since other tiles wait for them.
func (w *worker) next() bool {
	if w.own != nil {
		if w.queued.Load() == 0 {
			if tile, ok := w.claim(); ok {
				w.own.tile, w.own.step = tile, 0
				return true
			}
		}
		w.own.Flush()
	}
	w.own = w.exchange(w.own)
	return w.own != nil
}

// run takes the worker's task to its end, or leaves it parked.
func (w *worker) run() {
	t := w.own
	for t.step < len(w.Steps) {
		var s *sequencer
		if w.sequencers != nil {
			s = w.sequencers[t.step]
		}
		switch {
		case s == nil:
			w.step(t)
		case s.order == Exclusive:
			s.mu.Lock()
			w.step(t)
			s.mu.Unlock()
		case s.enter(t):
			w.step(t)
			for parked := s.leave(); parked != nil; parked = s.leave() {
				if w.isPipelined(t.step) {
					w.resume(parked) // which has its turn
					break
				}
				w.step(parked) // at once, since handing it to another worker would hold up all later tiles
				w.resume(parked)
			}
		default:
			w.own = nil
			return
		}
	}
}

// isPipelined reports whether several turns come in a row from a step on, as those at a table's shards do.
// A worker that stayed behind to run parked tiles would have them park again at each, and end up running all.
func (w *worker) isPipelined(step int) bool {
	return step+1 < len(w.Steps) && w.Steps[step] == InOrder && w.Steps[step+1] == InOrder
}

func (w *worker) step(t *task) {
	w.running = t
	t.Step(t.tile, t.step)
	w.running = nil
	t.step++
}

// outliveGoexit is deferred. If a step has called runtime.Goexit, it queues the
// worker's tasks again, and goes on working for as long as the goroutine is needed.
func (w *worker) outliveGoexit() {
	if w.running == nil {
		return
	}
	if value := recover(); value != nil {
		panic(value) // jobs recover the panics of users' funcs, so this is a bug
	}
	w.running.Abort()
	if w.running != w.own {
		w.resume(w.own)
	}
	w.resume(w.running) // which still has its turn, if the step is InOrder
	w.work()
}
