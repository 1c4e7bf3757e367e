// Package launch runs generated kernels on a GPU. It takes CUDA from package
// emit, and is the [distribute.Backend] that the planner sees.
package launch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/gpu/internal/nvrtc"
	"github.com/rangefuse/rangefuse/internal/cache"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// ErrClosed reports the use of a device that is closed.
var ErrClosed = errors.New("gpu: the device is closed")

// oldestArch is the first whose threads are sure to progress while others spin.
const oldestArch = 70

// A Device is an open GPU, and all that has been made on it.
type Device struct {
	gpu      *driver.Device
	compiler *nvrtc.Compiler

	open  context.Context // done as soon as Close is called or the device is lost, which stops kernels
	shut  context.CancelCauseFunc
	calls sync.RWMutex // read-locked during driver calls, so that Close can wait them out
	gone  bool

	target   emit.Target
	maxTiles int // in a launch, which tests lower

	memory     allocator
	workspaces pool[*workspace]
	staging    pool[driver.Mapped]
	pins       pins
	accesses   hostAccesses
	programs   cache.Cache[programKey, program]
	images     imageCache
	modules    sync.Map // the set of driver.Kernels that are loaded
}

// Open opens the GPU of an index.
func Open(index int) (*Device, error) {
	gpus, err := driver.Devices()
	if err != nil {
		return nil, err
	} else if index < 0 || index >= len(gpus) {
		return nil, fmt.Errorf("%w has the index %d; there are %d", driver.ErrNoDevice, index, len(gpus))
	}
	gpu := gpus[index]
	if gpu.Arch < oldestArch {
		return nil, fmt.Errorf("%w: %s is sm_%d, older than sm_%d", driver.ErrNoDevice, gpu.Name, gpu.Arch, oldestArch)
	}
	compiler, err := nvrtc.Open(gpu.Arch, gpu.CUDA)
	if err != nil {
		return nil, fmt.Errorf("gpu: to use %s, %w", gpu.Name, err)
	}
	if err := gpu.Open(); err != nil {
		return nil, fmt.Errorf("gpu: opening %s: %w", gpu.Name, err)
	}
	d := &Device{gpu: gpu, compiler: compiler, maxTiles: math.MaxInt32, images: userImageCache()}
	d.target = emit.Target{
		SharedPerBlock: gpu.SharedPerBlock, SharedPerSM: gpu.SharedPerSM, L2: gpu.L2,
		SMs: gpu.SMs, ThreadsPerSM: gpu.ThreadsPerSM, Tuning: emit.Tuned,
	}
	d.programs.Generation = 512
	d.open, d.shut = context.WithCancelCause(context.Background())
	return d, nil
}

// GPU describes the hardware.
func (d *Device) GPU() *driver.Device { return d.gpu }

// Name implements [distribute.Backend].
func (d *Device) Name() string { return fmt.Sprint("CUDA sm_", d.gpu.Arch) }

// Memory implements [distribute.Backend].
func (d *Device) Memory() memory.Device { return d }

// Compile implements [distribute.Backend].
func (d *Device) Compile(k *kernel.Kernel, tile int) (distribute.Program, error) {
	p, err := programFor(d, k, emit.Options{Tile: tile})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Alloc implements [memory.Device].
func (d *Device) Alloc(size int) (memory.Block, error) {
	b, err := NewBlock(d, size)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// Err returns ErrClosed once Close has been called, or the error that lost the device if that came first.
func (d *Device) Err() error { return context.Cause(d.open) }

// do lends f a thread, unless the device is closed or lost. Calls don't nest.
func (d *Device) do(f func(driver.Thread) error) error {
	d.calls.RLock()
	defer d.calls.RUnlock()
	if err := d.Err(); err != nil {
		return err
	}
	err := d.gpu.Do(f)
	if errors.Is(err, driver.ErrLost) {
		d.shut(err)
	}
	return err
}

// Close stops what is running and frees everything, in use or not.
func (d *Device) Close() error {
	d.shut(ErrClosed)
	d.accesses.wait()
	d.calls.Lock()
	defer d.calls.Unlock()
	if d.gone {
		return ErrClosed
	}
	d.gone = true
	err := d.gpu.Do(func(t driver.Thread) error {
		err := errors.Join(d.pins.close(t), d.memory.close(t))
		for _, w := range d.workspaces.all { // the allocator had the device's side
			err = errors.Join(err, t.FreeMapped(w.mapped))
		}
		for _, buffer := range d.staging.all {
			err = errors.Join(err, t.FreeMapped(buffer))
		}
		for k := range d.modules.Range {
			err = errors.Join(err, t.Unload(k.(driver.Kernel)))
		}
		return err
	})
	if err = errors.Join(err, d.gpu.Close()); errors.Is(err, driver.ErrLost) {
		return nil // all that it had goes with the context
	}
	return err
}
