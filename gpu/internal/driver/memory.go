package driver

import (
	"cmp"
	"errors"
	"runtime"
	"unsafe"
)

const (
	hostDeviceMap = 2 // CU_MEMHOSTALLOC_DEVICEMAP
	hostPortable  = 1 // CU_MEMHOSTREGISTER_PORTABLE
	attachGlobal  = 1 // CU_MEM_ATTACH_GLOBAL

	pointerContext       = 1 // values of CUpointer_attribute
	pointerDeviceOrdinal = 9
)

// Alloc returns size bytes of device memory, aligned to 256. Size is above 0.
func (Thread) Alloc(size int) (uintptr, error) {
	var addr uintptr
	err := call(cuMemAlloc, uintptr(unsafe.Pointer(&addr)), uintptr(size))
	return addr, err
}

// AllocManaged is Alloc for memory that the host can reach too, at the same address.
// The driver would let it exceed the device's free memory and then crawl, so that is refused.
func (Thread) AllocManaged(size int) (unsafe.Pointer, error) {
	var (
		p           unsafe.Pointer
		free, total int
	)
	if err := call(cuMemGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total))); err != nil {
		return nil, err
	}
	if size > free {
		return nil, ErrOutOfMemory
	}
	err := call(cuMemAllocManaged, uintptr(unsafe.Pointer(&p)), uintptr(size), attachGlobal)
	return p, err
}

// Find returns where the allocation that holds addr starts, and its size. It
// fails unless that is memory which this context's kernels can use.
func (t Thread) Find(addr uintptr) (start uintptr, size int, err error) {
	var (
		context uintptr // 0 for memory from a stream-ordered pool
		index   int32
	)
	err = cmp.Or(
		call(cuMemGetAddressRange, uintptr(unsafe.Pointer(&start)), uintptr(unsafe.Pointer(&size)), addr),
		call(cuPointerGetAttribute, uintptr(unsafe.Pointer(&context)), pointerContext, addr),
		call(cuPointerGetAttribute, uintptr(unsafe.Pointer(&index)), pointerDeviceOrdinal, addr),
	)
	if err == nil && (int(index) != t.device.Index || context != 0 && context != t.device.context) {
		err = errors.New("it belongs to another context")
	}
	return start, size, err
}

// Register pins pages of the host's, which no other registration may share.
func (Thread) Register(pages []byte) error {
	return call(cuMemHostRegister, uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages)), hostPortable)
}

// Unregister undoes Register.
func (Thread) Unregister(pages []byte) error {
	return call(cuMemHostUnregister, uintptr(unsafe.Pointer(&pages[0])))
}

// Free undoes Alloc or AllocManaged. It may wait for all that the device is running.
func (Thread) Free(addr uintptr) error { return call(cuMemFree, addr) }

// Zero clears device memory.
func (Thread) Zero(addr uintptr, size int) error {
	return finish(call(cuMemsetD8Async, addr, 0, uintptr(size), streamPerThread))
}

// Upload copies to the device.
func (t Thread) Upload(to uintptr, from []byte) error {
	defer runtime.KeepAlive(from)
	return finish(t.StartUpload(to, from))
}

// StartUpload is Upload, but that from is in use until [Thread.Wait].
func (Thread) StartUpload(to uintptr, from []byte) error {
	return call(cuMemcpyHtoDAsync, to, uintptr(unsafe.Pointer(&from[0])), uintptr(len(from)), streamPerThread)
}

// Download copies from the device.
func (t Thread) Download(to []byte, from uintptr) error {
	defer runtime.KeepAlive(to)
	return finish(t.StartDownload(to, from))
}

// StartDownload is Download, but that to is in use until [Thread.Wait].
func (Thread) StartDownload(to []byte, from uintptr) error {
	return call(cuMemcpyDtoHAsync, uintptr(unsafe.Pointer(&to[0])), from, uintptr(len(to)), streamPerThread)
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

// Bytes returns the same memory as Words.
func (m Mapped) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&m.Words[0])), 8*len(m.Words))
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
