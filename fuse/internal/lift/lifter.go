package lift

import (
	"fmt"
	"reflect"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A lift gives up past these limits, which so bound its time and memory.
const (
	maxSteps  = 100_000 // instructions executed, over all paths and trials of loops
	maxDepth  = 32      // calls in progress
	maxSlots  = 1024    // values in registers and on the stack
	maxConds  = 500_000 // operations on path conditions
	maxValues = 5000    // in the IR that comes out
)

// A lifter executes one func on symbols.
type lifter struct {
	ir.Builder
	conds conds

	stack   *ir.Value            // the stack pointer on entry
	g       *ir.Value            // the running goroutine
	unknown *ir.Value            // stands for anything on which no result may depend
	targets map[*ir.Value]target // the pointers that are in the arguments, or are found by following those
	counts  map[*ir.Value]bool   // lengths and loop counters, which are never negative

	cells []*cell // the closure itself first, and each after its parent
	loads map[access][]guarded
	exps  map[*ir.Value]*ir.Value // the argument behind each result of math.Exp

	reversals map[*ir.Value]*ir.Value // and that behind each value whose bits have been reversed

	positions map[*ir.Value]match // that searches have found

	suspects []*suspect

	origins  map[*ir.Value]*origin     // of the words loaded from tables
	wordsAt  map[*ir.Value][]*ir.Value // those words, by address
	pointers map[column]bool
	rows     map[rowsKey]*rows

	whole    bool        // see Options
	keeps    bool        // the func keeps the result of a call that may allocate it, so see keptModels
	replaced []*function // those whose models are under way, outermost first
	lists    int         // how many it has left unmade
	skipped  int         // the slow paths that it has left to the real func, and takes to hide nothing
	leaves   []string    // these three are for the Func
	unseen   bool
	converts bool // it has taken bytes for a string, without a copy

	concatenates bool // it follows + of strings, and will give no IR

	excuse *Refusal // for the first allocation, which matters only if its path returns

	fault cond    // the paths that have ended in a panic
	tally []tally // the loops so far, of this trip or outside all loops

	functions map[uintptr]*function
	returned  []place   // where the func leaves its result
	callers   []uintptr // the calls in progress, outermost first
	pc        uintptr
	steps     int
}

// An opaque is the Ref of an Input that must be gone from the finished IR.
type opaque string

// build lifts fn, or records why it can't.
func build(fn reflect.Value, id identity, closure uintptr) *Func {
	f := attempt(fn, id, closure, false)
	if f.refusal != nil && f.refusal.Hint == hintUnmade && !id.Whole {
		if again := attempt(fn, id, closure, true); again.refusal == nil {
			return again
		}
	}
	return f
}

func newLifter(id identity, closure uintptr) *lifter {
	l := &lifter{
		targets:   map[*ir.Value]target{},
		counts:    map[*ir.Value]bool{},
		loads:     map[access][]guarded{},
		exps:      map[*ir.Value]*ir.Value{},
		reversals: map[*ir.Value]*ir.Value{},
		positions: map[*ir.Value]match{},
		origins:   map[*ir.Value]*origin{},
		wordsAt:   map[*ir.Value][]*ir.Value{},
		pointers:  map[column]bool{},
		rows:      map[rowsKey]*rows{},
		functions: map[uintptr]*function{},
		pc:        id.code,
		whole:     id.Whole,
	}
	l.conds = newConds(&l.Builder)
	l.stack = l.Input(ir.I64, opaque("the address of a local variable"), 0)
	l.g = l.Input(ir.I64, opaque("the running goroutine"), 0)
	l.unknown = l.Input(ir.I64, opaque("the address of new memory"), 0)
	addCell(l, &cell{typ: ir.I64, now: uint64(closure), leadsToCode: true})
	return l
}

func attempt(fn reflect.Value, id identity, closure uintptr, keeps bool) (f *Func) {
	l := newLifter(id, closure)
	l.keeps = keeps
	f = &Func{identity: id}
	defer func() {
		if p := recover(); p != nil {
			why, ok := p.(objection)
			blamed, isBlamed := p.(*Refusal)
			if !ok { // a bug here must cost speed, not the program
				why = objection{fmt.Sprint(internalError, p), "please report this"}
			}
			f.IR, f.reader, f.refusal = nil, newReader(l.cells, nil), explain(l, why)
			if isBlamed {
				f.refusal = blamed
			} else if l.excuse != nil && (why == allocates || why == strayPointer) {
				f.refusal = l.excuse
			}
		}
	}()

	raw := l.lift(id)
	l.pc = id.code
	guardAgainstAtomics(l, raw)
	f.Foreign = guardPointers(l, raw, signatureOf(id).result)
	f.IR, f.Leaves, f.Unseen, f.Borrows = tidyKeepingLoops(l, raw), l.leaves, l.unseen, l.converts
	for i, p := range raw.Params {
		if l.counts[p] {
			f.Lengths = append(f.Lengths, i)
		}
	}
	f.reader = newReader(l.cells, f.IR.Captures)
	f.IR, f.invariants = hoistInvariants(f.IR)
	if err := ir.VerifyFunc(f.IR); err != nil {
		panic(err)
	}
	check(f, fn)
	return f
}

// lift calls the func on its Params.
func (l *lifter) lift(id identity) *ir.Func {
	sig := signatureOf(id)
	l.returned = sig.result.places
	s := &state{path: always}
	s.set(stackPointer, l.stack)
	s.set(goroutine, l.g)
	s.set(closurePointer, l.cells[0].value)
	begin(l, s)
	s.set(allocated, l.Bool(false))

	f := &ir.Func{}
	for _, p := range sig.params {
		f.Params = append(f.Params, l.pass(s, p, len(f.Params))...)
	}
	invoke(l, s, id.code)
	forbidAllocation(l, s)
	for i, field := range sig.result.fields {
		f.Results = append(f.Results, l.result(s, sig.result.places[i], field.Type))
	}
	f.Fault = l.conds.value(l.fault)
	return f
}

// A param is the Ref of one of a func's Params, whose Imm is its index.
type param struct{}

// pass makes the Params for one Go parameter, and puts them where the func looks.
func (l *lifter) pass(s *state, p operand, first int) []*ir.Value {
	var params []*ir.Value
	for i, field := range p.fields {
		params = append(params, l.Input(field.Type, param{}, uint64(first+i)))
		noteWord(l, params[i], p.typ, field.Offset)
	}
	words := params
	if len(p.places) > len(params) {
		words = []*ir.Value{params[0], params[1], params[1]}
	}
	for i, at := range p.places {
		if at >= registers {
			s.set(at, words[i])
		} else {
			write(l, s, at, words[i].Type.Size(), words[i])
		}
	}
	return params
}

func (l *lifter) result(s *state, at place, t ir.Type) *ir.Value {
	if s.path == never {
		return l.Const(t, 0)
	}
	v := s.get(at)
	if at < registers {
		v = read(l, s, at, t.Size())
	}
	if t != ir.Bool {
		return as(l, t, v)
	}
	isFalse := l.conds.of(l.OpConst(ir.Eq, as(l, ir.I8, v), 0))
	return l.conds.value(l.conds.restrict(l.conds.not(isFalse), s.path))
}
