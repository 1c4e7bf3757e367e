package driver

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/dl"
)

// A Thread has the calls that need a current context; [Device.Do] lends one.
// Each is complete on return. They use the thread's own stream, so those of
// different goroutines overlap.
type Thread struct{}

const (
	streamPerThread = 2 // CU_STREAM_PER_THREAD
	hostDeviceMap   = 2 // CU_MEMHOSTALLOC_DEVICEMAP

	maxDynamicSharedSizeBytes = 8 // a CUfunction_attribute
)

// finish waits for the work whose queueing returned err.
func finish(err error) error { return cmp.Or(err, call(cuStreamSynchronize, streamPerThread)) }

// Alloc returns size bytes of device memory, aligned to 256. Size is above 0.
func (Thread) Alloc(size int) (uintptr, error) {
	var addr uintptr
	err := call(cuMemAlloc, uintptr(unsafe.Pointer(&addr)), uintptr(size))
	return addr, err
}

// Free undoes Alloc. It may wait for all that the device is running.
func (Thread) Free(addr uintptr) error { return call(cuMemFree, addr) }

// Zero clears device memory.
func (Thread) Zero(addr uintptr, size int) error {
	return finish(call(cuMemsetD8Async, addr, 0, uintptr(size), streamPerThread))
}

// Upload copies to the device.
func (Thread) Upload(to uintptr, from []byte) error {
	defer runtime.KeepAlive(from)
	return finish(call(cuMemcpyHtoDAsync, to, uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), streamPerThread))
}

// Download copies from the device.
func (Thread) Download(to []byte, from uintptr) error {
	defer runtime.KeepAlive(to)
	return finish(call(cuMemcpyDtoHAsync, uintptr(unsafe.Pointer(&to[0])), from, uintptr(len(to)), streamPerThread))
}

// Copy copies within the device.
func (Thread) Copy(to, from uintptr, size int) error {
	return finish(call(cuMemcpyDtoDAsync, to, from, uintptr(size), streamPerThread))
}

// Mapped is pinned host memory that kernels can reach too.
type Mapped struct {
	Words []uint64
	Addr  uintptr // of Words, for the device
}

// AllocMapped returns n words of any content.
func (Thread) AllocMapped(n int) (Mapped, error) {
	var host *uint64
	if err := call(cuMemHostAlloc, uintptr(unsafe.Pointer(&host)), uintptr(8*n), hostDeviceMap); err != nil {
		return Mapped{}, err
	}
	m := Mapped{Words: unsafe.Slice(host, n)}
	if err := call(cuMemHostGetDevicePointer, uintptr(unsafe.Pointer(&m.Addr)), uintptr(unsafe.Pointer(host)), 0); err != nil {
		return Mapped{}, cmp.Or(err, call(cuMemFreeHost, uintptr(unsafe.Pointer(host))))
	}
	return m, nil
}

// FreeMapped undoes AllocMapped.
func (Thread) FreeMapped(m Mapped) error {
	return call(cuMemFreeHost, uintptr(unsafe.Pointer(&m.Words[0])))
}

// A Kernel is a loaded module's one function, and the shape of its blocks.
type Kernel struct {
	module, function uintptr
	threads, shared  int
}

// Load loads a cubin, or PTX that ends in a zero byte. Each block of the named
// function will have that many threads and bytes of dynamic shared memory.
func (t Thread) Load(image []byte, name string, threads, shared int) (Kernel, error) {
	k := Kernel{threads: threads, shared: shared}
	if err := call(cuModuleLoadData, uintptr(unsafe.Pointer(&k.module)), uintptr(unsafe.Pointer(&image[0]))); err != nil {
		return Kernel{}, err
	}
	err := call(cuModuleGetFunction, uintptr(unsafe.Pointer(&k.function)), k.module, uintptr(unsafe.Pointer(dl.CString(name))))
	if err == nil {
		err = call(cuFuncSetAttribute, k.function, maxDynamicSharedSizeBytes, uintptr(shared))
	}
	if err != nil {
		return Kernel{}, cmp.Or(err, t.Unload(k))
	}
	return k, nil
}

// Unload undoes Load.
func (Thread) Unload(k Kernel) error { return call(cuModuleUnload, k.module) }

// Run runs blocks of k, whose only parameter is a struct of these words.
func (Thread) Run(k Kernel, blocks int, words []uint64) error {
	var pin runtime.Pinner
	defer pin.Unpin()
	params := [...]*uint64{&words[0]}
	pin.Pin(params[0])
	return finish(call(cuLaunchKernel, k.function, uintptr(blocks), 1, 1, uintptr(k.threads), 1, 1,
		uintptr(k.shared), streamPerThread, uintptr(unsafe.Pointer(&params)), 0))
}
