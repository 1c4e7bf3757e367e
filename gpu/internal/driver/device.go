package driver

import (
	"bytes"
	"cmp"
	"runtime"
	"unsafe"
)

// A Device is a GPU and, once it is opened, a hold on its primary context, which
// other CUDA libraries in the process share.
type Device struct {
	Index          int
	Name           string
	Arch           int // the compute capability: 90 for sm_90
	CUDA           int // the major version of the newest CUDA that the driver runs
	Memory         int // in bytes, as are the next three
	SharedPerBlock int
	SharedPerSM    int
	L2             int
	SMs            int
	ThreadsPerSM   int
	SharesManaged  bool // the host may touch managed memory while kernels run

	handle  int32
	context uintptr
}

// Values of CUdevice_attribute.
const (
	multiprocessorCount              = 16
	l2CacheSize                      = 38
	maxThreadsPerMultiprocessor      = 39
	computeCapabilityMajor           = 75
	computeCapabilityMinor           = 76
	maxSharedMemoryPerMultiprocessor = 81
	concurrentManagedAccess          = 89
	maxSharedMemoryPerBlockOptin     = 97
)

// Devices loads the driver and lists its devices, of which there is at least one, without opening any.
func Devices() ([]*Device, error) {
	if err := start(); err != nil {
		return nil, err
	}
	var n int32
	if err := call(cuDeviceGetCount, uintptr(unsafe.Pointer(&n))); err != nil {
		return nil, err
	} else if n == 0 {
		return nil, ErrNoDevice
	}
	devices := make([]*Device, n)
	for i := range devices {
		d := &Device{Index: i}
		if err := call(cuDeviceGet, uintptr(unsafe.Pointer(&d.handle)), uintptr(i)); err != nil {
			return nil, err
		}
		if err := d.describe(); err != nil {
			return nil, err
		}
		devices[i] = d
	}
	return devices, nil
}

// Open takes hold of the context.
func (d *Device) Open() error {
	return call(cuDevicePrimaryCtxRetain, uintptr(unsafe.Pointer(&d.context)), uintptr(d.handle))
}

func (d *Device) describe() error {
	var (
		name    [256]byte
		version int32
	)
	err := cmp.Or(
		call(cuDriverGetVersion, uintptr(unsafe.Pointer(&version))),
		call(cuDeviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(d.handle)),
		call(cuDeviceTotalMem, uintptr(unsafe.Pointer(&d.Memory)), uintptr(d.handle)),
	)
	attribute := func(which uintptr) int {
		var value int32
		err = cmp.Or(err, call(cuDeviceGetAttribute, uintptr(unsafe.Pointer(&value)), which, uintptr(d.handle)))
		return int(value)
	}
	text, _, _ := bytes.Cut(name[:], []byte{0})
	d.Name, d.CUDA = string(text), int(version/1000)
	d.Arch = 10*attribute(computeCapabilityMajor) + attribute(computeCapabilityMinor)
	d.SharedPerBlock = attribute(maxSharedMemoryPerBlockOptin)
	d.SharedPerSM = attribute(maxSharedMemoryPerMultiprocessor)
	d.L2 = attribute(l2CacheSize)
	d.SMs = attribute(multiprocessorCount)
	d.ThreadsPerSM = attribute(maxThreadsPerMultiprocessor)
	d.SharesManaged = attribute(concurrentManagedAccess) != 0
	return err
}

// Close lets go of the context.
func (d *Device) Close() error { return call(cuDevicePrimaryCtxRelease, uintptr(d.handle)) }

// Do calls f on a thread whose current context is the device's, and then puts
// back whichever context the thread had.
func (d *Device) Do(f func(Thread) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := call(cuCtxPushCurrent, d.context); err != nil {
		return err
	}
	var popped uintptr
	return cmp.Or(f(Thread{d}), call(cuCtxPopCurrent, uintptr(unsafe.Pointer(&popped))))
}
