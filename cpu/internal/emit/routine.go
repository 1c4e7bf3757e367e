package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/cpu/internal/asm"
	"github.com/rangefuse/rangefuse/cpu/internal/regalloc"
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/internal/ir"
)

// A routine is the code of one loop:
//
//	entry: constants, and the registers that go round the loop
//	if there are no lanes, goto done
//	prologue: what is the same on all lanes
//	hot: one or more steps, none of which is the first or a partial one, or fails a check of bounds
//	edge: any step
//	done: leave the counts and the last values in scratch
//
// Values are emitted when they are asked for, each in the earliest block that can have it.
type routine struct {
	*program
	target
	loop *schedule.Loop

	entry, prologue, at *block
	registers           int32
	uniforms            schedule.Uniforms
	expansions          map[*ir.Value]*ir.Value
	widths              map[*ir.Value]int // see maskWidth
	constants           map[string]asm.Reg

	vector int // the bytes in one
	step   int // the lanes that run at once

	lane    asm.Reg // the step's first, or none in a Block
	listed  asm.Reg // its place in the loop's Among
	vars    map[schedule.Running]asm.Reg
	folds   []*folding
	cursors []asm.Reg // one for each Pack
	faulted asm.Reg
	budget  asm.Reg
	drain   drain
}

// A block is a stretch of code and the values that it has computed.
type block struct {
	insts  []regalloc.Inst
	weight float32
	known  map[key]asm.Reg
	next   map[schedule.Running]*ir.Value // of each Var
}

// A key names what a register holds.
type key struct {
	form        form
	value       *ir.Value
	width, part int
}

type form uint8

const (
	asScalar form = iota
	asVector
	asMask
	asBits
	asOffset // the lane times width
	asPiece
	asShuffled  // for a machine's own ends
	asAddresses // no register, unless they are all one
	asTrue      // no register: a branch has found the value true
)

func newBlock(weight float32) *block {
	return &block{weight: weight, known: map[key]asm.Reg{}, next: map[schedule.Running]*ir.Value{}}
}

// routine adds the code of l to p.
func (p *program) routine(l *schedule.Loop) asm.Label {
	r := &routine{
		program:    p,
		loop:       l,
		entry:      newBlock(1),
		prologue:   newBlock(1),
		registers:  asm.FirstVirtual,
		uniforms:   schedule.Uniforms{},
		expansions: map[*ir.Value]*ir.Value{},
		widths:     map[*ir.Value]int{},
		constants:  map[string]asm.Reg{},
		vector:     p.machine.VectorSize,
		step:       1,
		vars:       map[schedule.Running]asm.Reg{},
	}
	r.target = newTarget(r)
	p.comment(l.Note)
	start := p.newLabel()
	p.add(asm.LABEL, 16, start)
	code, spills := allocate(r, r.generate())
	p.insts, p.spills = append(p.insts, code...), max(p.spills, spills)
	return start
}

func (r *routine) generate() []regalloc.Inst {
	l := r.loop
	if l.Lanes == nil {
		r.at = r.prologue
		r.begin()
		r.body(l)
		r.end()
		return slices.Concat(r.entry.insts, r.prologue.insts)
	}
	if l.Spread != nil {
		r.begin()
		spread(r, l.Spread)
		return slices.Concat(r.entry.insts, r.prologue.insts, r.at.insts)
	}
	hot, edge := specialize(l)
	inBounds := constant(ir.Bool, 1)
	if !l.Scalar {
		if hot, inBounds = assumeBounds(hot); maskedValues(r, edge) == nil {
			hot = shareHalves(r, hot)
		}
		if r.step = r.chooseStep(hot, edge); r.step > 1 && maskedValues(r, edge) != nil {
			hot, edge = promote(r, hot), promote(r, edge)
		} else if r.step > 1 && gainsByPromotion(r, edge) {
			hot, edge, r.step = promote(r, hot), promote(r, edge), promotedStep(r)
		}
	}
	if r.comments {
		text, _ := ir.Print(hot.Values(), schedule.Describe)
		r.comment(text)
	}
	r.begin()
	r.at = r.prologue
	if l.Among != nil {
		among(r, edge)
		return slices.Concat(r.entry.insts, r.prologue.insts, r.at.insts)
	}
	hotStart, test, edgeStart, done := r.newLabel(), r.newLabel(), r.newLabel(), r.newLabel()
	lanes := scalar(r, l.Lanes)
	jumpIf(r, lanes, asm.LessOrEqual, asm.Imm(0), done)
	unroll := unrolling(r, hot)
	lastWhole := address(r, asm.Mem{Base: lanes, Disp: -unroll * r.step})
	if !inBounds.IsConst(1) {
		lastWhole = scalar(r, op(ir.Select, inBounds, hold(ir.I64, lastWhole), constant(ir.I64, ir.I64.Mask())))
	}

	r.at = newBlock(64)
	hotBlock, hasHead := r.at, usesHead(l)
	if hasHead {
		r.emit(forms.jump, 0, edgeStart)
	} else {
		r.emit(forms.jump, 0, test)
	}
	r.emit(asm.LABEL, 32, hotStart)
	for range unroll {
		clear(r.at.known)
		prefetch(r, hot)
		drainFor(r, r.step)
		if r.step > 1 {
			interleave(r, hot)
		}
		r.body(hot)
	}
	settleFolds(r)
	r.emit(asm.LABEL, 0, test)
	jumpIf(r, r.lane, asm.LessOrEqual, lastWhole, hotStart)

	r.at = newBlock(2)
	if hasHead || r.step > 1 || !inBounds.IsConst(1) {
		jumpIf(r, r.lane, asm.GreaterOrEqual, lanes, done)
		r.emit(asm.LABEL, 0, edgeStart)
		if unroll > 1 { // a short row may have only these steps
			prefetch(r, edge)
			drainFor(r, r.step)
		}
		r.body(edge)
		settleFolds(r)
		r.emit(forms.jump, 0, test)
	}
	r.emit(asm.LABEL, 0, done)
	r.end()
	return slices.Concat(r.entry.insts, r.prologue.insts, hotBlock.insts, r.at.insts)
}

// masksAhead is how many masks a loop that packs computes before it stores, so
// that the addresses of the stores are known early.
const masksAhead = 2

// fewValues is how many a loop may compute, and still have the registers for that.
const fewValues = 48

// chooseStep returns enough lanes to fill a vector of the narrowest type, and
// several of the widest. Wider types take several vectors, a value's parts.
func (r *routine) chooseStep(hot, edge *schedule.Loop) int {
	if len(hot.WordVars) > 0 {
		return schedule.WordLanes
	}
	roots := slices.Concat(hot.Values(), edge.Values())
	for _, f := range hot.Folds {
		roots = append(roots, f.Func.Results...)
	}
	narrowest, widest := 4, 1 // a lane's number is an I32
	masked := slices.Concat(maskedValues(r, hot), maskedValues(r, edge))
	values := ir.Order(roots...)
	for _, v := range slices.Concat(values, masked) {
		switch {
		case r.uniforms.Has(v) && !slices.Contains(roots, v):
		case !r.uniforms.Has(v) && !r.Vectorizes(v) && v.Op != ir.Result && !r.Masks(v):
			return 1 // specializing has let the simplifier change an operation
		case v.Type != ir.Bool:
			narrowest, widest = min(narrowest, v.Type.Size()), max(widest, v.Type.Size())
		}
	}
	if masked != nil {
		return maskedStep(r, masked)
	}
	step := max(r.vector/narrowest, vectorsAStep*r.vector/widest)
	if floats := longChains(r, hot); floats != nil {
		step = max(step, chains*r.vector/floats[len(floats)/2].Type.Size())
	}
	for _, p := range hot.Packs {
		if len(p.Writes) > 0 && len(hot.Vars)+len(hot.Folds) == 0 && len(values) <= fewValues {
			step = max(step, masksAhead*r.vector/min(maskWidth(r, p.Keep), widest))
		}
	}
	return min(step, schedule.MaxStep)
}

// in has do emit into b.
func (r *routine) in(b *block, do func() asm.Reg) asm.Reg {
	defer func(was *block) { r.at = was }(r.at)
	r.at = b
	return do()
}

// once returns the register that holds k, and has compute emit it if there is none yet.
func (r *routine) once(k key, compute func() asm.Reg) asm.Reg {
	b := r.at
	if k.value != nil && r.uniforms.Has(k.value) {
		if b, k.part = r.prologue, 0; k.value.Op == ir.Const {
			b = r.entry
		}
	}
	reg, ok := b.known[k]
	if !ok {
		reg = r.in(b, compute)
		b.known[k] = reg
	}
	return reg
}

func (r *routine) newReg(class asm.Class) asm.Reg {
	r.registers++
	return asm.Reg{Class: class, N: r.registers - 1}
}

// append and those like it have hundreds of callers, so inlining them would swell every program.
//
//go:noinline
func (r *routine) append(in asm.Inst) {
	r.at.insts = append(r.at.insts, regalloc.Inst{Inst: in, Weight: r.at.weight})
}

//go:noinline
func (r *routine) emit(op *asm.Op, size int, args ...asm.Operand) {
	r.append(asm.Inst{Op: op, Size: size, Args: args})
}

// def emits op with a new register as its destination.
//
//go:noinline
func (r *routine) def(op *asm.Op, size int, args ...asm.Operand) asm.Reg {
	to := r.newReg(op.Roles[0].Class)
	r.emit(op, size, append([]asm.Operand{to}, args...)...)
	return to
}

// update emits op, which changes its destination, on a copy of x.
func (r *routine) update(op *asm.Op, size int, x asm.Reg, args ...asm.Operand) asm.Reg {
	to := r.copy(x)
	r.emit(op, size, append([]asm.Operand{to}, args...)...)
	return to
}

func (r *routine) copy(x asm.Reg) asm.Reg {
	to := r.newReg(x.Class)
	r.assign(to, x)
	return to
}

func (r *routine) assign(to, from asm.Reg) { r.append(r.machine.Load(to, from)) }

// element returns where a column holds the lane that is so many past the step's first.
func (r *routine) element(c schedule.Column, address []*ir.Value, lane int) asm.Mem {
	m := scratch(c.Offset + lane*c.Stride)
	if len(address) > 0 {
		m.Base = scalar(r, address[0])
	}
	switch {
	case c.Stride == 0 || r.lane == asm.Reg{}:
	case c.Stride == 1 || c.Stride == 2 || c.Stride == 4 || c.Stride == 8:
		m.Index, m.Scale = r.lane, c.Stride
	default:
		m.Scale = 1
		m.Index = r.once(key{form: asOffset, width: c.Stride}, func() asm.Reg {
			return calculated(r, ir.Mul, r.lane, scalar(r, constant(ir.I64, uint64(c.Stride))))
		})
	}
	return m
}

// among emits a scalar loop over the lanes that l lists.
func among(r *routine, l *schedule.Loop) {
	top, done := r.newLabel(), r.newLabel()
	count, listed := scalar(r, l.Lanes), immediate(r, 0)
	r.listed = listed
	jumpIf(r, count, asm.LessOrEqual, asm.Imm(0), done)
	r.at = newBlock(64)
	r.emit(asm.LABEL, 32, top)
	r.lane = load(r, ir.I32, asm.Mem{Base: asm.Scratch, Index: listed, Scale: l.Among.Stride, Disp: l.Among.Offset})
	r.body(l)
	modify(r, ir.Add, listed, asm.Imm(1))
	jumpIf(r, listed, asm.Less, count, top)
	r.emit(asm.LABEL, 0, done)
	r.end()
}
