package emit

import (
	"maps"

	"github.com/rangefuse/rangefuse/cpu/internal/x86"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// funcLoop emits the loop that result comes from, and makes all its results known.
func (r *routine) funcLoop(result *ir.Value) {
	l := result.Ref.(*ir.Loop)
	if _, ran := r.at.known[key{value: l.Vars[0]}]; !ran {
		for _, outside := range result.Args {
			r.scalar(outside)
		}
		for i, v := range l.Vars {
			r.at.known[key{value: v}] = r.copy(r.scalar(l.Init[i]))
		}
		// What the body computes is not there if the loop goes round no times.
		known := maps.Clone(r.at.known)
		r.rounds(len(l.Body), func(done x86.Label) {
			r.leaveUnless(l.While, done)
			var next []x86.Reg
			for _, v := range l.Next {
				next = append(next, r.copy(r.scalar(v)))
			}
			for i, v := range l.Vars {
				r.assign(r.scalar(v), next[i])
			}
		})
		r.at.known = known
	}
	r.at.known[key{value: result}] = r.at.known[key{value: l.Vars[result.Imm]}]
}

// rounds repeats the code of round, which is about so many operations, until it jumps to done.
func (r *routine) rounds(operations int, round func(done x86.Label)) {
	if r.pause == 0 {
		r.pause = r.newLabel()
	}
	if r.budget == (x86.Reg{}) {
		r.budget = r.in(r.entry, func() x86.Reg { return r.immediate(uint64(r.Budget)) })
	}
	top, done, weight := r.newLabel(), r.newLabel(), r.at.weight
	r.at.weight *= 8
	r.emit(x86.LABEL, 0, top)
	round(done)
	r.emit(x86.SUBI, 8, r.budget, x86.Imm(1+operations))
	r.emit(x86.J[x86.Greater], 0, top)
	r.emit(x86.CALL, 0, r.pause)
	r.emit(x86.MOVI, 8, r.budget, x86.Imm(r.Budget))
	r.emit(x86.JMP, 0, top)
	r.emit(x86.LABEL, 0, done)
	r.at.weight = weight
}

// leaveUnless jumps to done unless v holds. The code after it knows that v does,
// so the loads that v guards need no guard there.
func (r *routine) leaveUnless(v *ir.Value, done x86.Label) {
	if v.Op == ir.And {
		r.leaveUnless(v.Args[0], done)
		r.leaveUnless(v.Args[1], done)
		return
	}
	r.emit(x86.J[r.test(v).Not()], 0, done)
	r.at.known[key{form: asTrue, value: v}] = x86.Reg{}
}

// holds reports whether v is sure to be true here.
func (r *routine) holds(v *ir.Value) bool {
	_, tested := r.at.known[key{form: asTrue, value: v}]
	return tested || v.IsConst(1) || v.Op == ir.And && r.holds(v.Args[0]) && r.holds(v.Args[1])
}
