//go:build gorgonia

package gorgonia

import (
	"gorgonia.org/cu"

	"github.com/rangefuse/rangefuse/gpu"
)

// Wrap returns the n elements at p as a buffer, as [gpu.Wrap] does. Free p after closing it.
func Wrap[T any](d *gpu.Device, p cu.DevicePtr, n int) (*gpu.Buffer[T], error) {
	return gpu.Wrap[T](d, uintptr(p), n)
}

// Pointer returns the memory of b, as [gpu.Buffer.Addr] does. It must not be freed.
func Pointer[T any](b *gpu.Buffer[T]) (cu.DevicePtr, error) {
	addr, err := b.Addr()
	return cu.DevicePtr(addr), err
}
