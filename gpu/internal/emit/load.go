package emit

import (
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// load reads memory for one lane.
func (s *scope) load(v *ir.Value) string {
	args := s.values(v.Args)
	address, guard := s.define(ir.I64, addressOf(args[0], args[1], v.Scale, v.Imm)), guarded(s, args[2])
	if s.doubtful || s.loopWords > 0 && s.factsOf(v.Args...).striped {
		// A loop that gives up leaves values that Go never could, and which no guard expects.
		if v.IsAlignedWord() {
			guard += " && " + readable(s.emitter, s.value(v.Args[0].Args[0]), "1")
		} else {
			guard += " && " + readable(s.emitter, address, fmt.Sprint(v.Type.Size()))
		}
	}
	load := "load"
	if aligned(s.emitter, v) {
		load = "loadAligned"
	}
	return s.define(v.Type, fromBits(v.Type, fmt.Sprintf("%s ? %s<%s>(%s) : %[3]s(0)", guard, load, bitsName(v.Type), address)))
}

func addressOf(base, index string, scale int64, offset uint64) string {
	address := base
	if scale == 1 {
		address += " + " + index
	} else if scale != 0 {
		address += fmt.Sprintf(" + %s * %s", index, literal(ir.I64, uint64(scale)))
	}
	if offset != 0 {
		address += " + " + literal(ir.I64, offset)
	}
	return address
}

// readable returns a test of whether some Memory holds the bytes at address.
func readable(e *emitter, address, size string) string {
	var tests []string
	for _, p := range e.Params {
		if p.Memory {
			tests = append(tests, fmt.Sprintf("args.p%d.holds(%s, %s)", p.Index, address, size))
		}
	}
	if len(tests) == 0 {
		return "false"
	}
	return "(" + strings.Join(tests, " || ") + ")"
}

// aligned reports whether a load is aligned if its Memory is, and then asks
// for that. A test at run time would keep each load from starting until the
// one before it had ended.
func aligned(e *emitter, load *ir.Value) bool {
	size := uint64(load.Type.Size())
	if size == 1 || load.IsAlignedWord() {
		return true
	}
	base := load.Args[0]
	if base.Op == ir.Add { // as in a view of a group
		for i, arg := range base.Args {
			if isMultiple(arg, size) {
				base = base.Args[1-i]
				break
			}
		}
	}
	memory, ok := base.Ref.(*kernel.Param)
	if e.unaligned || !ok || !memory.Memory || uint64(load.Scale)%size != 0 || load.Imm%size != 0 {
		return false
	}
	e.code.Align[memory.Index] = max(e.code.Align[memory.Index], size)
	return true
}

// isMultiple reports whether v is plainly a multiple of n, a power of two.
func isMultiple(v *ir.Value, n uint64) bool {
	switch v.Op {
	case ir.Const:
		return v.Imm%n == 0
	case ir.Mul:
		return v.Args[1].Op == ir.Const && v.Args[1].Imm%n == 0
	case ir.Shl:
		return v.Args[1].Op == ir.Const && 1<<(v.Args[1].Imm%64)%n == 0
	}
	return false
}
