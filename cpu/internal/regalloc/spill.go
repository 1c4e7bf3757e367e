package regalloc

import (
	"github.com/rangefuse/rangefuse/cpu/internal/x86"
)

// spill moves regs to memory. An instruction that can read one there does so;
// any other gets a register that lives only around it.
func (a *allocator) spill(regs []x86.Reg) {
	homes := map[x86.Reg]x86.Mem{}
	for _, r := range regs {
		size := a.size(r)
		a.spillSize += -a.spillSize & (size - 1)
		homes[r] = a.Spill.Plus(a.spillSize)
		a.spillSize += size
	}
	out := make([]Inst, 0, len(a.insts)+2*len(regs))
	for _, in := range a.insts {
		readInPlace(&in.Inst, homes)
		var result x86.Reg
		if len(in.Args) > 0 && in.Writes(0) {
			result, _ = in.Args[0].(x86.Reg)
		}
		mapRegs(&in.Inst, func(r x86.Reg, written bool) x86.Reg {
			home, ok := homes[r]
			if !ok {
				return r
			}
			standIn := x86.Reg{Class: r.Class, N: a.next}
			a.next++
			if !written {
				out = append(out, Inst{a.Load(standIn, home), in.Weight})
			}
			return standIn
		})
		out = append(out, in)
		if home, ok := homes[result]; ok {
			out = append(out, Inst{a.Store(home, in.Args[0].(x86.Reg)), in.Weight})
		}
	}
	a.insts = out
}

// Load returns an instruction that sets the whole of r from a register of its class or from memory.
func (m Machine) Load(r x86.Reg, from x86.Operand) x86.Inst {
	op := [...]*x86.Op{x86.General: x86.MOV, x86.Vector: x86.VMOVUPS, x86.Mask: x86.KMOV}[r.Class]
	return x86.Inst{Op: op, Size: m.size(r), Args: []x86.Operand{r, from}}
}

// Store returns an instruction that writes the whole of r to memory.
func (m Machine) Store(to x86.Mem, r x86.Reg) x86.Inst {
	op := [...]*x86.Op{x86.General: x86.STORE.Of(8), x86.Vector: x86.VSTORE, x86.Mask: x86.KSTORE}[r.Class]
	return x86.Inst{Op: op, Size: m.size(r), Args: []x86.Operand{to, r}}
}

func (m Machine) size(r x86.Reg) int {
	if r.Class == x86.Vector {
		return m.VectorSize
	}
	return 8
}

// readInPlace replaces a spilled register that in only reads by its home, if the form allows.
func readInPlace(in *x86.Inst, homes map[x86.Reg]x86.Mem) {
	for i, arg := range in.Args {
		r, _ := arg.(x86.Reg)
		if home, ok := homes[r]; ok && in.TakesMemory(i) && !in.Writes(i) {
			in.Args[i] = home
		}
	}
}
