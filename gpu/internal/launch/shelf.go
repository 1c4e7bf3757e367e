package launch

import "sync"

// A shelf keeps things that are slow to make: as many as have ever been in use at once.
type shelf[T any] struct {
	mu        sync.Mutex
	all, idle []T
}

// add records a new thing, which is in use.
func (s *shelf[T]) add(x T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, x)
}

func (s *shelf[T]) take() (x T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ok = len(s.idle) > 0; ok {
		x, s.idle = s.idle[len(s.idle)-1], s.idle[:len(s.idle)-1]
	}
	return x, ok
}

func (s *shelf[T]) put(x T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, x)
}
