// Package gputest gives tests a GPU, or NVRTC without one, and skips them
// where there is neither.
package gputest

import (
	"errors"
	"os"
	"sync"
	"testing"

	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/internal/gputest/offline"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

var (
	open     = sync.OnceValues(gpu.Open)
	compiler = sync.OnceValues(offline.Compiler)
	verdicts sync.Map // a kernel's key to a func() error
)

// Device returns the device that all tests share, so none may close it.
// It skips the test where there is no GPU.
func Device(t testing.TB) *gpu.Device {
	t.Helper()
	d, err := open()
	if errors.Is(err, gpu.ErrNoDevice) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return d
}

// Compiler returns a func that reports whether a kernel's CUDA compiles for
// sm_90. Kernels with one key are compiled once. It skips the test where NVRTC
// can't be loaded, or fails it if RANGEFUSE_REQUIRE_NVRTC is 1.
func Compiler(t testing.TB) func(*kernel.Kernel) error {
	t.Helper()
	compile, err := compiler()
	if err != nil {
		if os.Getenv("RANGEFUSE_REQUIRE_NVRTC") == "1" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return func(k *kernel.Kernel) error {
		verdict, _ := verdicts.LoadOrStore(k.Key(), sync.OnceValue(func() error { return compile(k) }))
		return verdict.(func() error)()
	}
}
