package driver

import (
	"cmp"
	"runtime"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/dl"
)

// A Thread has the calls that need a current context; [Device.Do] lends one.
// Each is complete on return, unless its name says Start. They use the thread's own stream, so those of
// different goroutines overlap.
type Thread struct{ device *Device }

const (
	streamPerThread = 2 // CU_STREAM_PER_THREAD

	maxDynamicSharedSizeBytes = 8 // a CUfunction_attribute
)

// finish waits for the work whose queueing returned err.
func finish(err error) error { return cmp.Or(err, call(cuStreamSynchronize, streamPerThread)) }

// Wait returns once all that the thread has started is complete.
func (Thread) Wait() error { return finish(nil) }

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
