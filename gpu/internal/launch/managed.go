package launch

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
)

// Managed returns size bytes of any content, whose pages move to whichever side touches them.
func (d *Device) Managed(size int) (*Block, error) {
	if !d.gpu.SharesManaged {
		return nil, fmt.Errorf("gpu: %s can't share managed memory with the host on this system: %w", d.gpu.Name, errors.ErrUnsupported)
	}
	return d.allocate(size, func(t driver.Thread, a *allocation) (err error) {
		if a.host, err = t.AllocManaged(max(size, 1)); err != nil {
			return err
		}
		a.addr, a.free = uintptr(a.host), func(t driver.Thread) error { return d.memory.free(t, a.addr) }
		d.memory.adopt(a.addr)
		return nil
	})
}

// Visit calls f with the host's address of b, which is managed.
// The device isn't closed meanwhile, though its Close may have begun.
func (b *Block) Visit(f func(unsafe.Pointer)) error {
	if b.host == nil {
		return errors.New("gpu: the buffer didn't come from AllocManaged")
	}
	v := &b.device.visits
	v.mu.Lock()
	err := b.check(0)
	if err == nil {
		v.under.Add(1)
		defer v.under.Done()
	}
	if v.mu.Unlock(); err == nil {
		f(unsafe.Add(b.host, b.offset))
	}
	return err
}

// visits are the calls of Visit under way. They may nest, and may call the device.
type visits struct {
	mu    sync.Mutex
	under sync.WaitGroup
}

// wait is called once the device is shut, so no visit begins after it has the lock.
func (v *visits) wait() {
	v.mu.Lock()
	v.mu.Unlock() //nolint:staticcheck // it only waits for a visit that is beginning
	v.under.Wait()
}
