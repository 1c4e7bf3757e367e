package launch

import (
	"errors"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// Compile implements [exec.Backend].
func (d *Device) Compile(*kernel.Kernel, int) (exec.Program, error) {
	return nil, errors.New("gpu: there is no code generator")
}

// Offline returns a func that reports whether a kernel compiles, with no GPU.
func Offline() (func(*kernel.Kernel) error, error) {
	return nil, errors.New("gpu: there is no code generator")
}
