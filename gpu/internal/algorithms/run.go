package algorithms

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
)

// A run is one call of a routine. After its first error all its methods do
// nothing and return zeros, so an algorithm reads as a straight line.
type run struct {
	ctx     context.Context
	device  Device
	args    []distribute.Arg
	scratch []memory.Block
	err     error
}

// maxLen keeps positions, which are 32 bits, far enough from wrapping for any tile.
const maxLen = math.MaxUint32 - 1<<20

// fits reports whether kernels can count to n. If not, it leaves the pass to the CPU.
func (r *run) fits(n int) bool {
	if r.err == nil && uint64(n) > maxLen {
		r.err = distribute.ErrFault
	}
	return r.err == nil
}

// outputs makes the outputs, of n elements each, and reports whether there is anything to write.
func (r *run) outputs(c distribute.Call, n int) (out []uintptr, write bool) {
	if r.err == nil {
		out, r.err = c.Out(n)
	}
	return out, r.err == nil && n > 0
}

// alloc returns scratch for n elements of so many bytes, aligned for any type.
func (r *run) alloc(n, size int) uintptr {
	if r.err != nil {
		return 0
	}
	block, err := r.device.Alloc(n * size)
	if r.err = err; err != nil {
		return 0
	}
	r.scratch = append(r.scratch, block)
	return block.Addr()
}

// latest returns the block that alloc last made, or nil after an error.
func (r *run) latest() memory.Block {
	if r.err != nil {
		return nil
	}
	return r.scratch[len(r.scratch)-1]
}

// release frees all scratch but the first so many allocations.
func (r *run) release(kept int) {
	for _, block := range r.scratch[kept:] {
		block.Release()
	}
	r.scratch = r.scratch[:kept]
}

// scope returns a func that frees what is allocated from now until it is called.
func (r *run) scope() func() {
	kept := len(r.scratch)
	return func() { r.release(kept) }
}

// readBack returns what launches leave in a word of scratch that starts as zero.
func (r *run) readBack(launches func(word uintptr)) uint64 {
	var bytes [8]byte
	word := r.alloc(1, len(bytes))
	if r.err != nil {
		return 0
	}
	block := r.latest()
	r.err = block.Upload(bytes[:])
	if launches(word); r.err == nil {
		r.err = block.Download(bytes[:])
	}
	return binary.LittleEndian.Uint64(bytes[:])
}

// offset returns the address of element i of an array.
func offset(array uintptr, i, size int) uintptr { return array + uintptr(i*size) }

func ceilDiv(n, size int) int { return (n + size - 1) / size }
