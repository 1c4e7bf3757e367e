// Package cudatest lets this module's tests check, without a GPU, that the CUDA
// of a kernel compiles. Programs have no use for it.
package cudatest

import (
	"os"
	"sync"
	"testing"

	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/gpu/internal/nvrtc"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

var (
	open     = sync.OnceValues(func() (*nvrtc.Compiler, error) { return nvrtc.Open(90, nvrtc.Newest) })
	verdicts sync.Map // a kernel's key to a func() error
)

// Checker returns a func that reports whether some CUDA compiles for sm_90. It skips the test
// where NVRTC can't be loaded, or fails it if RANGEFUSE_REQUIRE_NVRTC is 1.
func Checker(t testing.TB) func(source string) error {
	t.Helper()
	compiler, err := open()
	if err != nil {
		if os.Getenv("RANGEFUSE_REQUIRE_NVRTC") == "1" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	return compiler.Check
}

// Compiler is Checker for kernels. Those with one key are compiled once.
func Compiler(t testing.TB) func(*kernel.Kernel) error {
	t.Helper()
	check := Checker(t)
	return func(k *kernel.Kernel) error {
		verdict, _ := verdicts.LoadOrStore(k.Key(), sync.OnceValue(func() error {
			code, err := emit.Generate(k, emit.H100, emit.Options{})
			if err != nil {
				return err
			}
			return check(code.Source)
		}))
		return verdict.(func() error)()
	}
}
