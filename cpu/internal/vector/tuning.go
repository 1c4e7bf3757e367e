package vector

import (
	"github.com/rangefuse/rangefuse/cpu/internal/emit"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
)

// The tuned numbers. BenchmarkKernels is what to run after changing one.
const (
	tileBytes   = 128 << 10 // of input or of output, so that a tile and its columns stay in L2
	prefetch    = 2048      // bytes ahead
	streamBytes = 8 << 20   // an output this large won't be in the cache when it is next read
	loopBudget  = 1 << 15   // rounds of a func's loop between pauses, about 100 µs
	cachedCodes = 256
)

func (isa ISA) emitting() emit.Options {
	return emit.Options{AVX512: isa == AVX512, Budget: loopBudget, Prefetch: prefetch}
}

func (isa ISA) scheduling(tile int) schedule.Options {
	return schedule.Options{Tile: tile, TileBytes: tileBytes, VectorSize: isa.emitting().VectorSize(), Vectorizes: isa.emitting().Vectorizes}
}
