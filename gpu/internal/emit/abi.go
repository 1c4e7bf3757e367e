package emit

import (
	"fmt"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// Limits on one kernel.
const (
	MaxResults    = 2046
	MaxCarryWords = 1024
)

// MaxParameterWords is the most that a kernel takes by value, which is all that
// CUDA 12.0 allows. More are put in device memory, and it takes their address.
const MaxParameterWords = 4096 / 8

// EntryPoint returns the opening of a __global__ function, in whose body `args`
// is a typ of so many words. So many blocks of it are to fit on an SM.
func EntryPoint(name, typ string, words, blocksPerSM int) string {
	head := fmt.Sprintf(`extern "C" __global__ void __launch_bounds__(Threads, %d) %s`, blocksPerSM, name)
	if words > MaxParameterWords {
		return fmt.Sprintf("%s(const %s *__restrict__ inMemory) {\n  const %[2]s &args = *inMemory;", head, typ)
	}
	return fmt.Sprintf("%s(const __grid_constant__ %s args) {", head, typ)
}

// A Launch is the struct of that name in cuda/types.cuh, which describes it.
type Launch struct {
	From, Length uint64
	Tiles        int
	Epoch        uint32 // from 1 to MaxEpoch

	Helped, FirstPiece int

	Ticket, Stop, Status, HandedIn, HandedOut, Report uintptr

	Table Table // for a kernel that has one
}

// MaxEpoch is the largest that fits in a tag.
const MaxEpoch = 1<<31 - 1

// A Report is the struct of that name in cuda/types.cuh.
type Report struct {
	Cancelled, Faulted, NeedsHelp uint64
	Results                       [MaxResults]uint64
}

// MaxTiles returns how many tiles one launch may have, given so many 64-bit words of status.
func (c *Code) MaxTiles(status int) int {
	// The upper rows of the tree of totals add a 31st, and up to a slot each.
	const rows = 8
	return (status/max(1, c.CarryWords) - rows) / 32 * 31
}

// Arguments appends the words of k's struct Args.
func (l Launch) Arguments(words []uint64, k *kernel.Kernel, args []distribute.Arg, outputs []distribute.Output) []uint64 {
	words = append(words, l.From, uint64(l.Tiles), l.Length, uint64(l.Epoch), uint64(l.Helped), uint64(l.FirstPiece))
	for _, addr := range [...]uintptr{l.Ticket, l.Stop, l.Status, l.HandedIn, l.HandedOut, l.Report} {
		words = append(words, uint64(addr))
	}
	for i, p := range k.Params {
		words = append(words, args[i].Bits)
		if p.Memory {
			words = append(words, args[i].Bits+uint64(args[i].Skip), uint64(args[i].Extent-args[i].Skip))
		}
	}
	for _, out := range outputs {
		words = append(words, uint64(out.Addr), uint64(out.Cap))
	}
	if t := l.Table; k.Table != nil {
		words = append(words, uint64(t.Rows), uint64(t.Slots), uint64(t.Counts), uint64(t.Partials), uint64(t.Bits), uint64(t.Room), uint64(t.Rounds), t.Seed)
	}
	return words
}

// ArgumentWords returns the size of k's struct Args, but for its [Code.Uniforms].
func ArgumentWords(k *kernel.Kernel) int {
	return len(Launch{}.Arguments(nil, k, make([]distribute.Arg, len(k.Params)), make([]distribute.Output, len(k.Stores))))
}

func argumentWords(e *emitter) int { return ArgumentWords(e.Kernel) + len(e.uniforms) }

// arguments declares struct Args.
func arguments(e *emitter, out *text) {
	out.open("struct Args : Launch")
	for _, p := range e.Params {
		t := "u64"
		if p.Memory {
			t = "Memory"
		}
		out.line("%s p%d; // %s", t, p.Index, quote(p.Name))
	}
	for i := range e.Stores {
		out.line("Output out%d;", i)
	}
	if e.Table != nil {
		out.line("Table table;")
	}
	if len(e.uniforms) > 0 {
		out.line("u64 uniforms[%d];", len(e.uniforms))
	}
	out.close(";")
	out.line("static_assert(sizeof(Args) == %d);\n", 8*argumentWords(e))
}
