// Package driver binds the calls of the CUDA driver API that a back end needs.
// All are in both CUDA 12 and CUDA 13.
package driver

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/dl"
)

var symbols []*dl.Func

func symbol(name string) *dl.Func {
	f := &dl.Func{Name: name}
	symbols = append(symbols, f)
	return f
}

// A name without its _v2 is an older call with 32-bit sizes.
var (
	cuInit                    = symbol("cuInit")
	cuDriverGetVersion        = symbol("cuDriverGetVersion")
	cuGetErrorString          = symbol("cuGetErrorString")
	cuDeviceGetCount          = symbol("cuDeviceGetCount")
	cuDeviceGet               = symbol("cuDeviceGet")
	cuDeviceGetName           = symbol("cuDeviceGetName")
	cuDeviceGetAttribute      = symbol("cuDeviceGetAttribute")
	cuDeviceTotalMem          = symbol("cuDeviceTotalMem_v2")
	cuDevicePrimaryCtxRetain  = symbol("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = symbol("cuDevicePrimaryCtxRelease_v2")
	cuCtxPushCurrent          = symbol("cuCtxPushCurrent_v2")
	cuCtxPopCurrent           = symbol("cuCtxPopCurrent_v2")
	cuMemAlloc                = symbol("cuMemAlloc_v2")
	cuMemAllocManaged         = symbol("cuMemAllocManaged")
	cuMemGetInfo              = symbol("cuMemGetInfo_v2")
	cuMemGetAddressRange      = symbol("cuMemGetAddressRange_v2")
	cuPointerGetAttribute     = symbol("cuPointerGetAttribute")
	cuMemHostRegister         = symbol("cuMemHostRegister_v2")
	cuMemHostUnregister       = symbol("cuMemHostUnregister")
	cuMemFree                 = symbol("cuMemFree_v2")
	cuMemHostAlloc            = symbol("cuMemHostAlloc")
	cuMemHostGetDevicePointer = symbol("cuMemHostGetDevicePointer_v2")
	cuMemFreeHost             = symbol("cuMemFreeHost")
	cuMemcpyHtoDAsync         = symbol("cuMemcpyHtoDAsync_v2")
	cuMemcpyDtoHAsync         = symbol("cuMemcpyDtoHAsync_v2")
	cuMemcpyDtoDAsync         = symbol("cuMemcpyDtoDAsync_v2")
	cuMemsetD8Async           = symbol("cuMemsetD8Async")
	cuModuleLoadData          = symbol("cuModuleLoadData")
	cuModuleUnload            = symbol("cuModuleUnload")
	cuModuleGetFunction       = symbol("cuModuleGetFunction")
	cuFuncSetAttribute        = symbol("cuFuncSetAttribute")
	cuLaunchKernel            = symbol("cuLaunchKernel")
	cuStreamSynchronize       = symbol("cuStreamSynchronize")
)

var load = sync.OnceValue(func() error {
	lib, err := dl.Open("libcuda.so.1")
	if err != nil {
		return fmt.Errorf("can't load NVIDIA's driver; with a GPU, install one for CUDA 12 or later: %w", err)
	}
	if err := lib.Bind(symbols...); err != nil {
		return err
	}
	return call(cuInit, 0)
})

// An Error is a CUresult other than success.
type Error int32

// ErrOutOfMemory is CUDA_ERROR_OUT_OF_MEMORY.
const ErrOutOfMemory Error = 2

func (e Error) Error() string {
	var text *byte
	if cuGetErrorString.Call(uintptr(e), uintptr(unsafe.Pointer(&text))) != 0 {
		return fmt.Sprintf("CUDA error %d", int32(e))
	}
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), n)) != 0 {
		n++
	}
	return fmt.Sprintf("%s (CUDA error %d)", unsafe.Slice(text, n), int32(e))
}

//go:uintptrescapes
func call(f *dl.Func, args ...uintptr) error {
	if status := f.Call(args...); status != 0 {
		return fmt.Errorf("%s: %w", f.Name, Error(status))
	}
	return nil
}
