// Package launch runs generated kernels on a GPU. It takes CUDA from package
// emit, and is the [exec.Backend] that the planner sees.
package launch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/gpu/internal/nvrtc"
	"github.com/rangefuse/rangefuse/internal/exec"
)

var (
	// ErrNoDevice reports that there is no GPU to open.
	ErrNoDevice = errors.New("gpu: no CUDA device")

	// ErrClosed reports the use of a device that is closed.
	ErrClosed = errors.New("gpu: the device is closed")
)

// oldestArch is the first whose threads are sure to progress while others spin.
const oldestArch = 70

// A Device is an open GPU, and all that has been made on it.
type Device struct {
	gpu      *driver.Device
	compiler *nvrtc.Compiler

	open  context.Context // done as soon as Close is called, which stops kernels
	shut  context.CancelFunc
	calls sync.RWMutex // read-locked during driver calls, so that Close can wait them out
	gone  bool

	target   emit.Target
	maxTiles int // in a launch, which tests lower

	memory     pool
	workspaces workspaces
	programs   programCache
	images     imageCache
	modules    sync.Map // the set of driver.Kernels that are loaded
}

// Open opens the first GPU.
func Open() (*Device, error) {
	gpu, err := driver.Open()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoDevice, err)
	}
	if gpu.Arch < oldestArch {
		return nil, cmp.Or(fmt.Errorf("%w: %s is sm_%d, older than sm_%d", ErrNoDevice, gpu.Name, gpu.Arch, oldestArch), gpu.Close())
	}
	compiler, err := nvrtc.Open(gpu.Arch, gpu.CUDA)
	if err != nil {
		return nil, cmp.Or(fmt.Errorf("gpu: to use %s, %w", gpu.Name, err), gpu.Close())
	}
	d := &Device{gpu: gpu, compiler: compiler, maxTiles: math.MaxInt32, images: userImageCache()}
	d.target = emit.Target{
		SharedPerBlock: gpu.SharedPerBlock, SharedPerSM: gpu.SharedPerSM, L2: gpu.L2,
		ThreadsPerSM: gpu.ThreadsPerSM, Tuning: emit.Tuned,
	}
	d.open, d.shut = context.WithCancel(context.Background())
	return d, nil
}

// Model returns the GPU's name.
func (d *Device) Model() string { return d.gpu.Name }

// Name implements [exec.Backend].
func (d *Device) Name() string { return fmt.Sprint("CUDA sm_", d.gpu.Arch) }

// Memory implements [exec.Backend].
func (d *Device) Memory() exec.Memory { return d }

// Err returns ErrClosed once Close has been called.
func (d *Device) Err() error {
	if d.open.Err() != nil {
		return ErrClosed
	}
	return nil
}

// do lends f a thread, unless the device is closed. Calls don't nest.
func (d *Device) do(f func(driver.Thread) error) error {
	d.calls.RLock()
	defer d.calls.RUnlock()
	if err := d.Err(); err != nil {
		return err
	}
	return d.gpu.Do(f)
}

// Close stops what is running and frees everything, in use or not.
func (d *Device) Close() error {
	d.shut()
	d.calls.Lock()
	defer d.calls.Unlock()
	if d.gone {
		return ErrClosed
	}
	d.gone = true
	err := d.gpu.Do(func(t driver.Thread) error {
		err := errors.Join(d.workspaces.close(t), d.memory.close(t))
		for k := range d.modules.Range {
			err = errors.Join(err, t.Unload(k.(driver.Kernel)))
		}
		return err
	})
	return errors.Join(err, d.gpu.Close())
}
