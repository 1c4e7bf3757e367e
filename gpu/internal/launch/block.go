package launch

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/internal/exec"
)

var errReleased = errors.New("gpu: the memory has been released")

// A Block is one holder's use of a piece of device memory.
type Block struct {
	*allocation
	released atomic.Bool
}

// An allocation goes back to the pool when its last holder releases it.
type allocation struct {
	device  *Device
	span    span
	size    int // as asked for
	holders atomic.Int64
}

// Alloc implements [exec.Memory].
func (d *Device) Alloc(size int) (exec.Block, error) {
	b, err := d.NewBlock(size)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// NewBlock returns size bytes of any content.
func (d *Device) NewBlock(size int) (*Block, error) {
	if size < 0 || size > d.gpu.Memory {
		return nil, fmt.Errorf("gpu: %d bytes on a device that has %d: %w", size, d.gpu.Memory, exec.ErrTooLarge)
	}
	a := &allocation{device: d, size: size}
	err := d.do(func(t driver.Thread) (err error) {
		a.span, err = d.memory.get(t, size)
		return err
	})
	if err != nil {
		return nil, allocError(size, err)
	}
	return a.hold(), nil
}

func allocError(size int, err error) error {
	if errors.Is(err, driver.ErrOutOfMemory) {
		return fmt.Errorf("gpu: %d bytes: %w: %w", size, exec.ErrTooLarge, err)
	}
	return err
}

func (a *allocation) hold() *Block {
	a.holders.Add(1)
	return &Block{allocation: a}
}

// Share returns another hold on the memory of b, which has not been released.
func (b *Block) Share() (*Block, error) {
	if err := b.device.Err(); err != nil {
		return nil, err
	}
	return b.hold(), nil
}

// Release implements [exec.Block]. A second call does nothing.
func (b *Block) Release() {
	if b.released.Swap(true) || b.holders.Add(-1) > 0 {
		return
	}
	// It fails only on a device that is closed or lost, and the memory with it.
	d := b.device
	_ = d.do(func(t driver.Thread) error {
		d.memory.put(b.span)
		return d.memory.trim(t, d.gpu.Memory/idleShare)
	})
}

// Memory implements [exec.Block].
func (b *Block) Memory() exec.Memory { return b.device }

// Addr implements [exec.Block].
func (b *Block) Addr() uintptr { return b.span.addr }

// Zero clears the block.
func (b *Block) Zero() error {
	return b.access(b.size, func(t driver.Thread) error { return t.Zero(b.Addr(), b.size) })
}

// Upload implements [exec.Block].
func (b *Block) Upload(from []byte) error {
	return b.access(len(from), func(t driver.Thread) error { return t.Upload(b.Addr(), from) })
}

// Download implements [exec.Block].
func (b *Block) Download(to []byte) error {
	return b.access(len(to), func(t driver.Thread) error { return t.Download(to, b.Addr()) })
}

// Copy implements [exec.Block].
func (b *Block) Copy(from exec.Block, size int) error {
	source, ok := from.(*Block)
	if !ok || source.device != b.device {
		return errors.New("gpu: the memory belongs to another device")
	}
	if err := source.check(size); err != nil {
		return err
	}
	return b.access(size, func(t driver.Thread) error { return t.Copy(b.Addr(), source.Addr(), size) })
}

// access calls f, which touches the first size bytes of b, unless there are none.
func (b *Block) access(size int, f func(driver.Thread) error) error {
	if err := b.check(size); err != nil || size == 0 {
		return err
	}
	return b.device.do(f)
}

func (b *Block) check(size int) error {
	switch {
	case b.released.Load():
		return errReleased
	case size < 0 || size > b.size:
		return fmt.Errorf("gpu: a copy of %d bytes in a block of %d", size, b.size)
	}
	return b.device.Err()
}
