package emit

import (
	"maps"
	"slices"

	"github.com/rangefuse/rangefuse/cpu/internal/asm"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// stragglers is how many lanes a masked loop leaves to the scalar one after it.
// A round of vector code costs about as much as a scalar round for each of them.
const stragglers = 2

// masksLoop reports whether l goes faster on vectors. It doesn't if they must piece together 64-bit quotients.
func (o Options) masksLoop(l *ir.Loop) bool {
	return o.AVX512 || !slices.ContainsFunc(l.Body, func(v *ir.Value) bool {
		return ir.MulHiS <= v.Op && v.Op <= ir.RemU && v.Type == ir.I64 && !byPowerOfTwo(v)
	})
}

func byPowerOfTwo(v *ir.Value) bool {
	return v.Args[1].Op == ir.Const && v.Args[1].Imm&(v.Args[1].Imm-1) == 0
}

// maskedValues lists all that l computes on vectors in its masked loops. It is empty if l has none.
func maskedValues(r *routine, l *schedule.Loop) (values []*ir.Value) {
	seen := map[*ir.Loop]bool{}
	var visit func([]*ir.Value)
	visit = func(candidates []*ir.Value) {
		for _, v := range candidates {
			if loop, ok := v.Ref.(*ir.Loop); ok && !seen[loop] && !r.uniforms.Has(v) {
				seen[loop], values = true, slices.Concat(values, loop.Vars, loop.Body)
				visit(loop.Body)
			}
		}
	}
	visit(ir.Order(l.Values()...))
	return values
}

// maskedLoop emits the loop that result comes from, for all lanes until its While holds on only the stragglers.
func maskedLoop(r *routine, result *ir.Value, part int) asm.Reg {
	l := result.Ref.(*ir.Loop)
	home := func(i, part int) key { return key{form: asVector, value: l.Vars[i], part: part} }
	eachVar := func(do func(i, part int)) { r.eachPart(len(l.Vars), func(i int) *ir.Value { return l.Vars[i] }, do) }
	if _, ran := r.at.known[home(0, 0)]; !ran {
		for _, outside := range result.Args {
			computeOnce(r, outside)
		}
		eachVar(func(i, part int) { r.at.known[home(i, part)] = r.copy(reg(r, l.Init[i], part)) })
		known := maps.Clone(r.at.known)
		rounds(r, len(l.Body)*r.step/4, func(done asm.Label) {
			var active asm.Reg
			eachCount(r, l.While, func(n asm.Reg) {
				if active != (asm.Reg{}) {
					n = calculated(r, ir.Add, n, active)
				}
				active = n
			})
			jumpIf(r, active, asm.BelowOrEqual, asm.Imm(stragglers), done)
			next := map[key]asm.Reg{}
			eachVar(func(i, part int) { next[home(i, part)] = r.copy(reg(r, l.Next[i], part)) })
			eachVar(func(i, part int) { r.assign(known[home(i, part)], next[home(i, part)]) })
		})
		r.at.known = known
	}
	return r.at.known[home(int(result.Imm), part)]
}

// computeOnce emits v before a loop that uses it, unless it needs no work in there.
func computeOnce(r *routine, v *ir.Value) {
	if r.uniforms.Has(v) || isDense(v) {
		return
	}
	if v.Type == ir.Bool {
		for part := range r.step * maskWidth(r, v) / r.vector {
			mask(r, v, maskWidth(r, v), part)
		}
		return
	}
	for part := range r.step / r.lanesIn(v.Type) {
		reg(r, v, part)
	}
}

// maskedStep returns the lanes in a step of a loop that has masked loops. Each trip waits for the
// one before, so two vectors of them keep the processor busier, if it has the registers and isn't waiting for memory.
func maskedStep(r *routine, values []*ir.Value) int {
	readsLines := func(v *ir.Value) bool { p, _ := v.Ref.(schedule.Piece); return p.Offset >= line-blockSize }
	if r.AVX512 && !slices.ContainsFunc(values, readsLines) {
		return 2 * r.vector / 4
	}
	return promotedStep(r)
}
