// Package nvrtc compiles CUDA C++ with NVIDIA's run-time compiler, which needs
// no GPU. It takes source and hands on an image for the driver to load.
package nvrtc

import (
	"bytes"
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/gpu/internal/dl"
)

// A Compiler is one version of NVRTC, set up for one architecture.
// Many goroutines may use it at once.
type Compiler struct {
	lib     *library
	options []string
	ptx     bool // the architecture is newer than the library, so the driver finishes the job
}

// Go rounds each operation, divides exactly and keeps subnormals.
var exact = []string{"--std=c++17", "--fmad=false", "--ftz=false", "--prec-div=true", "--prec-sqrt=true"}

// Open returns the newest compiler for sm_<arch> whose major version is at most cuda.
func Open(arch, cuda int) (*Compiler, error) {
	var reason error
	for _, v := range versions {
		if v.major > cuda {
			continue
		}
		lib, err := v.load()
		if err != nil {
			reason = cmp.Or(reason, err)
			continue
		}
		i, known := slices.BinarySearch(lib.archs, int32(arch))
		switch {
		case known:
			return &Compiler{lib, target("sm", int32(arch)), false}, nil
		case i > 0:
			return &Compiler{lib, target("compute", lib.archs[i-1]), true}, nil
		}
		reason = fmt.Errorf("NVRTC %s doesn't compile for sm_%d", lib.version, arch)
		cuda = v.major - 1
	}
	if reason == nil {
		return nil, fmt.Errorf("the driver is for CUDA %d: install one for CUDA 12 or later", cuda)
	}
	return nil, fmt.Errorf("install NVRTC %d (cuda-nvrtc, from NVIDIA's repositories or conda-forge) "+
		"and put its folder in LD_LIBRARY_PATH: %w", min(cuda, Newest), reason)
}

func target(kind string, arch int32) []string {
	return append(slices.Clip(exact), fmt.Sprintf("--gpu-architecture=%s_%d", kind, arch))
}

// String tells apart compilers that make different images of one source.
func (c *Compiler) String() string { return fmt.Sprint("NVRTC ", c.lib.version, c.options) }

// Compile returns a cubin, or PTX that ends in a zero byte.
func (c *Compiler) Compile(source string) ([]byte, error) {
	if c.ptx {
		return c.lib.compile(source, c.options, &c.lib.ptx)
	}
	return c.lib.compile(source, c.options, &c.lib.cubin)
}

// Check only looks for errors in source: with NVRTC 13, by the front end alone.
func (c *Compiler) Check(source string) error {
	options := slices.Clip(c.options)
	if c.lib.major >= 13 {
		options = append(options, "--fdevice-syntax-only")
	}
	_, err := c.lib.compile(source, options, &c.lib.ptx)
	return err
}

func (l *library) compile(source string, options []string, want *product) ([]byte, error) {
	var program uintptr
	if err := call(&l.create, uintptr(unsafe.Pointer(&program)), uintptr(unsafe.Pointer(dl.CString(source))),
		uintptr(unsafe.Pointer(dl.CString("pass.cu"))), 0, 0, 0); err != nil {
		return nil, err
	}
	defer func() { l.destroy.Call(uintptr(unsafe.Pointer(&program))) }()

	var pin runtime.Pinner
	defer pin.Unpin()
	argv := make([]*byte, len(options))
	for i, option := range options {
		argv[i] = dl.CString(option)
		pin.Pin(argv[i])
	}
	if err := call(&l.build, program, uintptr(len(argv)), uintptr(unsafe.Pointer(&argv[0]))); err != nil {
		log, _ := l.log.read(program) // the failure to compile is the one to report
		return nil, fmt.Errorf("%w\n%s", err, bytes.TrimRight(log, "\x00\n"))
	}
	return want.read(program)
}

// A product is the pair of calls that fetch one output of a compilation.
type product struct{ size, get dl.Func }

func (p *product) read(program uintptr) ([]byte, error) {
	var size uintptr
	if err := call(&p.size, program, uintptr(unsafe.Pointer(&size))); err != nil {
		return nil, err
	}
	if size == 0 {
		return nil, fmt.Errorf("%s: there is none", p.get.Name)
	}
	data := make([]byte, size)
	return data, call(&p.get, program, uintptr(unsafe.Pointer(&data[0])))
}

//go:uintptrescapes
func call(f *dl.Func, args ...uintptr) error {
	if status := f.Call(args...); status != 0 {
		return fmt.Errorf("%s: NVRTC error %d", f.Name, status)
	}
	return nil
}
