package launch

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/internal/exec"
)

// The bus moves only pinned memory. The driver copies any other to pinned memory
// first, on one core, which is several times slower than the bus. So a long copy
// is shared among goroutines that each have a pinned stage.
const (
	stageBytes = 2 << 20
	maxStagers = 12
)

// Upload implements [exec.Block].
func (b *Block) Upload(from []byte) error {
	return b.transfer(from, func(t driver.Thread, addr uintptr, host, stage []byte) error {
		if stage != nil {
			host = stage[:copy(stage, host)]
		}
		return t.Upload(addr, host)
	})
}

// Download implements [exec.Block].
func (b *Block) Download(to []byte) error {
	return b.transfer(to, func(t driver.Thread, addr uintptr, host, stage []byte) error {
		if stage == nil {
			return t.Download(host, addr)
		}
		defer copy(host, stage)
		return t.Download(stage[:len(host)], addr)
	})
}

// transfer calls move for parts of host and their addresses in b, with a stage if that is faster.
func (b *Block) transfer(host []byte, move func(t driver.Thread, addr uintptr, host, stage []byte) error) error {
	d := b.device
	direct := func(t driver.Thread) error { return move(t, b.Addr(), host, nil) }
	if len(host) < 2*stageBytes {
		return b.access(len(host), direct)
	}
	if pin := d.pins.holding(host); pin != nil {
		defer pin.copies.RUnlock()
		return b.access(len(host), direct)
	}
	var (
		taken   atomic.Int64
		stagers sync.WaitGroup
		errs    = make([]error, min(runtime.GOMAXPROCS(0), maxStagers, len(host)/stageBytes))
	)
	parts := func(t driver.Thread) error {
		stage, err := d.takeStage(t)
		if err != nil {
			return err
		}
		defer d.stages.put(stage)
		for err == nil {
			at := int(taken.Add(stageBytes)) - stageBytes
			if at >= len(host) {
				break
			}
			err = cmp.Or(move(t, b.Addr()+uintptr(at), host[at:min(at+stageBytes, len(host))], stage.Bytes()), d.Err())
		}
		return err
	}
	for i := range errs {
		stagers.Go(func() { errs[i] = b.access(len(host), parts) })
	}
	stagers.Wait()
	return cmp.Or(errs...)
}

func (d *Device) takeStage(t driver.Thread) (stage driver.Mapped, err error) {
	if stage, ok := d.stages.take(); ok {
		return stage, nil
	}
	if stage, err = t.AllocMapped(stageBytes / 8); err == nil {
		d.stages.add(stage)
	}
	return stage, allocError(stageBytes, err)
}

// Zero clears the block.
func (b *Block) Zero() error {
	return b.access(b.size, func(t driver.Thread) error { return t.Zero(b.Addr(), b.size) })
}

// Fill repeats a pattern, whose size divides the block's, by doubling what has been filled.
func (b *Block) Fill(pattern []byte) error {
	const seed = 64 << 10
	return b.access(b.size, func(t driver.Thread) error {
		first := bytes.Repeat(pattern, max(min(b.size, seed)/len(pattern), 1))
		err := t.Upload(b.Addr(), first)
		for done := len(first); done < b.size && err == nil; done *= 2 {
			err = t.Copy(b.Addr()+uintptr(done), b.Addr(), min(done, b.size-done))
		}
		return err
	})
}

// Copy implements [exec.Block]. The blocks may overlap.
func (b *Block) Copy(from exec.Block, size int) error {
	source, ok := from.(*Block)
	if !ok || source.device != b.device {
		return errors.New("gpu: the memory belongs to another device")
	}
	if err := source.check(size); err != nil {
		return err
	}
	if to, from := b.Addr(), source.Addr(); max(to, from)-min(to, from) < uintptr(size) {
		temporary, err := b.device.NewBlock(size)
		if err != nil {
			return err
		}
		defer temporary.Release()
		if err := temporary.Copy(source, size); err != nil {
			return err
		}
		source = temporary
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
