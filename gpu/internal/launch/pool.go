package launch

import (
	"errors"
	"math/bits"
	"slices"
	"sync"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
)

// A pool keeps released device memory for reuse, since the driver takes longer
// to allocate and free an array than a kernel takes to read it.
type pool struct {
	mu        sync.Mutex
	all       map[uintptr]bool
	idle      []span // the longest idle first
	idleBytes int
}

type span struct {
	addr uintptr
	size int
}

// A pool keeps at most this many spans, and this share of the device's memory.
const (
	maxIdleSpans = 256
	idleShare    = 4
)

// sizeClass rounds size up by at most a sixteenth, so that near sizes share spans.
func sizeClass(size int) int {
	step := 1 << min(max(9, bits.Len(uint(size))-5), 26)
	return max(1, (size+step-1)/step) * step
}

func (p *pool) get(t driver.Thread, size int) (span, error) {
	size = sizeClass(size)
	if s, ok := p.reuse(size); ok {
		return s, nil
	}
	addr, err := t.Alloc(size)
	if errors.Is(err, driver.ErrOutOfMemory) {
		if err = p.trim(t, 0); err == nil {
			addr, err = t.Alloc(size)
		}
	}
	if err != nil {
		return span{}, err
	}
	p.adopt(addr)
	return span{addr, size}, nil
}

// adopt makes the pool free addr when it is closed.
func (p *pool) adopt(addr uintptr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.all == nil {
		p.all = map[uintptr]bool{}
	}
	p.all[addr] = true
}

// free frees what the pool has adopted, and has no use for.
func (p *pool) free(t driver.Thread, addr uintptr) error {
	p.mu.Lock()
	delete(p.all, addr)
	p.mu.Unlock()
	return t.Free(addr)
}

func (p *pool) reuse(size int) (span, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if s.size == size {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.idleBytes -= size
			return s, true
		}
	}
	return span{}, false
}

func (p *pool) put(s span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	p.idleBytes += s.size
}

// trim frees idle spans until they hold at most keep bytes.
func (p *pool) trim(t driver.Thread, keep int) error {
	var err error
	for _, s := range p.surplus(keep) {
		err = errors.Join(err, t.Free(s.addr)) // outside the lock, since it may wait for kernels
	}
	return err
}

func (p *pool) surplus(keep int) []span {
	p.mu.Lock()
	defer p.mu.Unlock()
	var surplus []span
	for p.idleBytes > keep || len(p.idle) > maxIdleSpans {
		s := p.idle[0]
		p.idle, p.idleBytes = p.idle[1:], p.idleBytes-s.size
		delete(p.all, s.addr)
		surplus = append(surplus, s)
	}
	return surplus
}

// close frees every span. Nothing else is using the pool.
func (p *pool) close(t driver.Thread) error {
	var err error
	for addr := range p.all {
		err = errors.Join(err, t.Free(addr))
	}
	return err
}
