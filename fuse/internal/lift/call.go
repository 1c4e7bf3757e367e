package lift

import (
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// call executes a call, and forgets the callee's frame.
func call(l *lifter, s *state, target *ir.Value) {
	if s.path == never {
		return
	}
	top := l.Op(ir.Sub, s.get(stackPointer), l.stack)
	if top.Op != ir.Const {
		refuse("moves its stack in a way that isn't modelled", "write this line another way")
	}
	moveStack(l, s, -pushedByCall)
	jump(l, s, target)
	if s.path != never {
		s.set(stackPointer, l.Op(ir.Add, l.stack, top))
		s.slots = slices.DeleteFunc(s.slots, func(s slot) bool { return s.at < place(top.Imm) })
		s.flags = nil
	}
}

// jump executes the function at target, as a tail call does.
func jump(l *lifter, s *state, target *ir.Value) {
	if s.path == never {
		return
	}
	switch c, isCell := target.Ref.(*cell); {
	case target.Op == ir.Const:
		invoke(l, s, uintptr(target.Imm))
	case isCell:
		if c.parent != nil {
			c.parent.leadsToCode = true
		}
		invoke(l, s, uintptr(c.fix()))
	case target.Op == ir.Select:
		split(l, s, target, func(s *state, target *ir.Value) { jump(l, s, target) })
	default:
		refuse("calls a func that it looks up", "choose the func with a switch, or before the pipeline")
	}
}

func invoke(l *lifter, s *state, entry uintptr) {
	f, skipped := functionAt(l, entry), l.skipped
	if !emulate(l, s, f) {
		descend(l, s, f)
	}
	// A slow path is taken to lead nowhere that the usual one doesn't, which fails if there is no usual one.
	if s.path == never && l.skipped > skipped && !isLibrary(outermost(l.pc)) {
		panic(explain(l, objection{"has no quick path here", hintCalled}, entry))
	}
}

// descend executes f, or its model.
func descend(l *lifter, s *state, f *function) {
	entry := f.entry
	m, modelled := models[f.name]
	if fn := keptModels[f.name]; fn != nil && l.keeps {
		m = model{fn: fn}
	}
	if !modelled {
		refuseRuntime(f.name)
		refuseLibrary(l, f)
	}
	if len(l.callers) == maxDepth {
		refuse("is recursive, or nests its calls too deeply", "write it as a loop")
	}
	pc := l.pc
	l.callers = append(l.callers, pc)
	switch {
	case modelled && (f.assembly || !m.onStack) && !slices.ContainsFunc(l.replaced, standsFor(f)):
		substitute(l, s, m, f)
	case f.assembly && f.name == "math.archExp":
		x := stackWord(l, s, 0)
		if enter(l, s, entry); s.path != never {
			l.exps[as(l, ir.F64, stackWord(l, s, 1))] = as(l, ir.F64, x)
		}
	case f.name == withinName:
		noteMatch(l, s, entry)
	default:
		enter(l, s, entry)
	}
	l.callers, l.pc = l.callers[:len(l.callers)-1], pc
}

// isScalarAssembly reports whether f is one of package math's, which is as plain as compiled code.
func isScalarAssembly(f *function) bool {
	return f.assembly && strings.HasPrefix(f.name, "math.arch")
}

// standsFor returns what tells whether a model that is under way has turned to f, the real function.
func standsFor(f *function) func(*function) bool {
	const parsers = "internal/strconv." // which call each other
	return func(replaced *function) bool {
		return replaced == f || strings.HasPrefix(f.name, parsers) && strings.HasPrefix(replaced.name, parsers)
	}
}

// A rarity is a slow path that few arguments take, but that every lane would pay for. It is a fault, and so left to the real func.
type rarity struct {
	what   string // the arguments that take it
	unseen bool   // it gives results that no other path does, after which the func may do anything
	wholly bool   // a whole lift follows it
}

var (
	beyondASCII = rarity{"text beyond ASCII", true, true}
	oddNumbers  = rarity{what: "numbers in unusual forms", unseen: true}
	rarities    = map[string]rarity{
		"math.trigReduce":                     {what: "angles past 2^29"},
		"time.(*Location).lookup":             {what: "times whose zone had another offset than it has now"},
		"internal/strconv.atofHex":            oddNumbers,
		"internal/strconv.(*decimal).set":     oddNumbers,
		"runtime.decoderune":                  beyondASCII,
		"unicode/utf8.decodeRuneSlow":         beyondASCII,
		"unicode/utf8.decodeRuneInStringSlow": beyondASCII,
	}
)

// rarityAt returns the rarity that a call of f is, if it is one in this lift.
func rarityAt(l *lifter, f *function) (r rarity, ok bool) {
	switch r, ok = rarities[f.name]; {
	case f.name == uncommonName || f.name == unmodelledName:
		r, ok = rarity{"unusual arguments of " + strings.TrimPrefix(explain(l, objection{}).Reason, "calls "), true, f.name == uncommonName}, true
	case f.name == "math.pow" && isWithin(l, f):
		r, ok = rarity{what: "powers of -Inf"}, true
	}
	return r, ok && (!r.wholly || !l.whole)
}

// emulate does what f would, if f is one that isn't followed, and reports whether it is.
func emulate(l *lifter, s *state, f *function) bool {
	arg := func(i int) *ir.Value { return as(l, ir.I64, s.get(intRegisters[i])) }
	switch r, isRare := rarityAt(l, f); {
	case isRare:
		if !r.unseen {
			l.skipped++
		}
		if l.unseen = l.unseen || r.unseen; !slices.Contains(l.leaves, r.what) {
			l.leaves = append(l.leaves, r.what)
		}
		panics(l, s)
	case f.name == uncommonName, hasAnyPrefix(f.name, "runtime.race", "runtime.checkptr", "runtime.asan", "runtime.msan"):
	case f.name == firstBytesName:
		return readInWords(l, s, arg(0), arg(2))
	case f.name == isConstantName:
		s.set(intRegisters[0], l.Resize(ir.I64, l.Bool(arg(0).Op == ir.Const)))
	case hasAnyPrefix(f.name, "sync/atomic.StoreUint32", "sync/atomic.AddUint32") && isCounter(arg(0)):
	case strings.HasPrefix(f.name, "runtime.convT"):
		// Going on finds the call that the interface was made for, which is the better reason.
		s.set(intRegisters[0], l.unknown)
	case hasAnyPrefix(f.name, "runtime.newobject", "runtime.mallocgc"):
		allocate(l, s)
	case f.name == "fmt.Errorf", f.name == "fmt.errorf":
		allocate(l, s, f.entry)
		returnError(l, s, errors.ErrUnsupported)
	case l.concatenates && operandsOf[f.name] > 0:
		concatenate(l, s, operandsOf[f.name])
	case f.name == "strconv.toError":
		returnError(l, s, &strconv.NumError{})
	case strings.HasPrefix(f.name, "runtime.mapaccess"):
		lookUp(l, s, f.name)
	case f.name == "unicode.Is", f.name == "unicode.isExcludingLatin":
		return isInClass(l, s)
	case f.name == "math.FMA":
		x := func(i int) *ir.Value { return as(l, ir.F64, s.get(floatRegister(i))) }
		s.set(floatRegister(0), l.Op(ir.FMA, x(0), x(1), x(2)))
	case f.name == "time.(*Location).get":
		_ = time.Local.String() // which loads the local zone, once and for all
		s.set(intRegisters[0], pick(l, l.OpConst(ir.Eq, arg(0), 0), l.Const(ir.I64, uint64(reflect.ValueOf(time.UTC).Pointer())), arg(0)))
	case f.name == "runtime.slicebytetostringtmp":
	case f.name == "runtime.slicebytetostring" && isUnchanging(l, arg(1)):
		bytes, length := arg(1), arg(2)
		l.converts = true
		s.set(intRegisters[0], bytes)
		s.set(intRegisters[1], length)
	case f.name == "runtime.memmove":
		copyBytes(l, s, arg(0), arg(1), arg(2))
	case f.name == "runtime.memclrNoHeapPointers":
		copyBytes(l, s, arg(0), nil, arg(1))
	default:
		return false
	}
	return true
}

func isWithin(l *lifter, f *function) bool {
	return len(l.callers) > 0 && (f.contains(l.pc) || slices.ContainsFunc(l.callers, f.contains))
}

// isUnchanging reports whether address is outside the stack, where the func can't write.
func isUnchanging(l *lifter, address *ir.Value) bool {
	if root := l.rootOf(address); root != nil {
		return root != l.stack
	}
	choice := l.choiceIn(address)
	return choice != nil && !slices.ContainsFunc(choice.Args[1:], func(arm *ir.Value) bool {
		_, static := image.sectionOf(ir.SumOf(arm).Const)
		return !static && !pointsAtNothing(arm) && !isUnchanging(l, arm)
	})
}

// copyBytes copies n bytes, or zeros if from is nil.
func copyBytes(l *lifter, s *state, to, from, n *ir.Value) {
	if l.rootOf(to) != l.stack {
		panic(writesOutside)
	}
	if n.Op != ir.Const || n.Imm > 8*maxSlots {
		copyFewBytes(l, s, to, from, n)
		return
	}
	parts := tile(nil, 0, place(n.Imm))
	for i, part := range parts {
		if parts[i].v = l.Const(intType(part.size), 0); from != nil {
			parts[i].v = l.load(s, intType(part.size), l.OpConst(ir.Add, from, uint64(part.at)))
		}
	}
	for _, part := range parts {
		l.store(s, l.OpConst(ir.Add, to, uint64(part.at)), part.size, part.v)
	}
}

// copyFewBytes is copyBytes for an n that varies.
func copyFewBytes(l *lifter, s *state, to, from, n *ir.Value) {
	const maxBytes = 32
	most := hull(ir.I64, valuesOf(l, n, s.path)).hi
	if most > maxBytes || from == nil || !isUnchanging(l, from) {
		refuse("copies a number of elements that varies", "read the elements where they are")
	}
	for i := range uint64(max(most, 0)) {
		when(l, s, l.Op(ir.LtS, l.Const(ir.I64, i), n), func(s *state) {
			l.store(s, l.OpConst(ir.Add, to, i), 1, l.load(s, ir.I8, l.OpConst(ir.Add, from, i)))
		})
	}
}

// stackAddress returns the address of a word of the arguments, on entry to a function.
func stackAddress(l *lifter, s *state, word int) *ir.Value {
	return l.Op(ir.Add, s.get(stackPointer), l.Int(8+8*word))
}

func stackWord(l *lifter, s *state, word int) *ir.Value {
	return l.load(s, ir.I64, stackAddress(l, s, word))
}
