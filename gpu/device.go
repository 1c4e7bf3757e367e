// Package gpu runs pipelines on an NVIDIA GPU, each pass as one CUDA kernel.
//
//	dev, err := gpu.Open()
//	if err != nil {
//		return err
//	}
//	defer dev.Close()
//	sum, err := ranges.Sum(r).Run(ctx, ranges.On(dev))
//
// A query takes host slices and copies them on each run. To keep data on the
// device between runs, put it in a [Buffer].
//
// The package loads the driver and NVRTC, of CUDA 12 or 13, when a device is
// opened, so it builds anywhere without cgo or a toolkit. Any goroutine may
// call anything.
package gpu

import (
	"errors"

	"github.com/rangefuse/rangefuse/gpu/internal/launch"
	"github.com/rangefuse/rangefuse/internal/exec"
)

// ErrNoDevice is wrapped by the error of [Open] where there is no driver, no
// GPU of compute capability 7.0 or later, or the system isn't Linux.
var ErrNoDevice = launch.ErrNoDevice

var errNotOpened = errors.New("gpu: the device didn't come from Open")

// A Device is an open GPU, and a target for ranges.On.
type Device struct {
	backend *launch.Device
}

// Open opens the first GPU that CUDA_VISIBLE_DEVICES allows. If there is one
// but NVRTC is missing, the error says what to install.
func Open() (*Device, error) {
	backend, err := launch.Open()
	if err != nil {
		return nil, err
	}
	return &Device{backend}, nil
}

// Name returns the GPU's model, such as "NVIDIA H100 80GB HBM3".
// It is empty for a device that was never opened.
func (d *Device) Name() string {
	if !d.opened() {
		return ""
	}
	return d.backend.Model()
}

// Close frees the device's buffers and kernels. Runs under way end with an
// error, as does any later use, a second Close included.
func (d *Device) Close() error {
	if !d.opened() {
		return errNotOpened
	}
	return d.backend.Close()
}

// Backend makes d a ranges.Target. Only this module can call it.
func (d *Device) Backend(exec.Seal[exec.Backend]) (exec.Backend, error) {
	if err := d.usable(); err != nil {
		return nil, err
	}
	return d.backend, nil
}

func (d *Device) opened() bool { return d != nil && d.backend != nil }

func (d *Device) usable() error {
	if !d.opened() {
		return errNotOpened
	}
	return d.backend.Err()
}
