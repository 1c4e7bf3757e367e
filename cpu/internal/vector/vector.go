// Package vector runs kernels as machine code that it generates.
package vector

import (
	"errors"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// An ISA is a set of vector instructions.
type ISA uint8

// The instruction sets, each of which includes those before it.
const (
	AVX2 ISA = iota + 1
	AVX512
)

// Best returns the widest instruction set that this process can run, or 0.
func Best() ISA { return 0 }

// A Backend runs kernels on Workers goroutines, which must be at least 1.
type Backend struct {
	ISA     ISA
	Workers int
}

// Name implements [exec.Backend].
func (b Backend) Name() string { return [...]string{AVX2: "AVX2", AVX512: "AVX-512"}[b.ISA] }

// Memory implements [exec.Backend]. Programs use Go's own memory.
func (Backend) Memory() exec.Memory { return nil }

// Compile implements [exec.Backend].
func (Backend) Compile(*kernel.Kernel, int) (exec.Program, error) {
	return nil, errors.ErrUnsupported
}
