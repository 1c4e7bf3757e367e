// Package offline is how package gputest reaches the CUDA emitter, which is
// internal to package gpu. Importing gpu sets Compiler.
package offline

import "github.com/rangefuse/rangefuse/internal/kernel"

// Compiler loads NVRTC. The func that it returns emits a kernel's CUDA for
// sm_90 and reports whether that compiles. Neither needs a GPU.
var Compiler func() (func(*kernel.Kernel) error, error)
