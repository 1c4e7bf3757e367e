package launch

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/internal/algorithms"
	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// Algorithm implements [distribute.Library].
func (d *Device) Algorithm(a *kernel.Algorithm, tile int) (distribute.Routine, error) {
	return algorithms.New(d, a, algorithms.Tuned.WithTile(tile)), d.Err()
}

// Launch implements [algorithms.Device].
func (d *Device) Launch(ctx context.Context, k algorithms.Kernel, blocks int, args []distribute.Arg, words []uint64) error {
	p := d.programs.Add(programKey{kernel: k.Source}, &program{
		device: d, kernel: &kernel.Kernel{Title: k.Name, Params: k.Params}, code: &emit.Code{Source: k.Source, Threads: k.Threads},
	})
	if err := p.load(); err != nil {
		return err
	}
	w, err := takeWorkspace(d)
	if err != nil {
		return err
	}
	defer d.workspaces.put(w)
	return d.do(func(t driver.Thread) error {
		report := w.report()
		report.Cancelled, report.Faulted = 0, 0
		if k.Loops {
			cancel := func() { atomic.StoreUint64(&report.Cancelled, 1) }
			defer whenDone(ctx, cancel)()
			defer whenDone(d.open, cancel)()
		}
		l, err := w.next(t, 0)
		if err != nil {
			return err
		}
		l.Tiles = blocks
		if err := p.execute(t, blocks, append(l.Arguments(nil, p.kernel, args, nil), words...)); err != nil {
			return err
		}
		if report.Faulted != 0 {
			return cmp.Or(ctx.Err(), d.Err(), distribute.ErrFault) // loops give up by faulting
		}
		return nil
	})
}
