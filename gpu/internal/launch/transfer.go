package launch

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
)

// The bus moves only pinned memory. The driver copies any other to pinned memory
// first, on one core, which is several times slower than the bus. So a long copy
// is shared among goroutines that each have a pinned stage, in two halves: a
// core works on one while the bus works on the other.
const (
	partBytes  = 1 << 20
	maxStagers = 12
)

// A stager takes parts of a copy until there are none.
type stager struct {
	driver.Thread
	halves [2][]byte
	next   func() (addr uintptr, host []byte)
}

// Upload implements [exec.Block].
func (b *Block) Upload(from []byte) error {
	return b.transfer(from, func(t driver.Thread) error { return t.Upload(b.Addr(), from) }, stager.upload)
}

func (s stager) upload() (err error) {
	for i := 0; err == nil; i++ {
		addr, part := s.next()
		staged := s.halves[i%2][:copy(s.halves[i%2], part)]
		if err = s.Wait(); err != nil || len(part) == 0 {
			break
		}
		err = s.StartUpload(addr, staged)
	}
	return err
}

// Download implements [exec.Block].
func (b *Block) Download(to []byte) error {
	return b.transfer(to, func(t driver.Thread) error { return t.Download(to, b.Addr()) }, stager.download)
}

func (s stager) download() (err error) {
	var arrived []byte
	for i := 0; err == nil; i++ {
		addr, part := s.next()
		if len(part) > 0 {
			err = s.StartDownload(s.halves[i%2][:len(part)], addr)
		}
		if copy(arrived, s.halves[1-i%2]); len(part) == 0 {
			break
		}
		arrived, err = part, cmp.Or(err, s.Wait())
	}
	return err
}

// transfer moves host to or from b: directly if it is short or pinned, and else by stages.
func (b *Block) transfer(host []byte, direct func(driver.Thread) error, staged func(stager) error) error {
	d := b.device
	if len(host) < 4*partBytes {
		return b.access(len(host), direct)
	}
	if pin := d.pins.holding(host); pin != nil {
		defer pin.copies.RUnlock()
		return b.access(len(host), direct)
	}
	var taken atomic.Int64
	next := func() (uintptr, []byte) {
		at := min(int(taken.Add(int64(partBytes)))-partBytes, len(host))
		return b.Addr() + uintptr(at), host[at:min(at+partBytes, len(host))]
	}
	work := func(t driver.Thread) error {
		stage, err := d.takeStage(t)
		if err != nil {
			return err
		}
		defer d.stages.put(stage)
		return staged(stager{t, [2][]byte{stage.Bytes()[:partBytes], stage.Bytes()[partBytes:]}, next})
	}
	var stagers sync.WaitGroup
	errs := make([]error, min(runtime.GOMAXPROCS(0), maxStagers, len(host)/partBytes))
	for i := range errs {
		stagers.Go(func() { errs[i] = b.access(len(host), work) })
	}
	stagers.Wait()
	return cmp.Or(errs...)
}

func (d *Device) takeStage(t driver.Thread) (stage driver.Mapped, err error) {
	if stage, ok := d.stages.take(); ok {
		return stage, nil
	}
	if stage, err = t.AllocMapped(2 * partBytes / 8); err == nil {
		d.stages.add(stage)
	}
	return stage, allocError(2*partBytes, err)
}
