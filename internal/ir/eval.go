package ir

import (
	"encoding/binary"
	"errors"
	"unsafe"
)

// The ways in which an evaluation fails.
var (
	ErrBudget  = errors.New("ir: loops ran past their budget")
	ErrAddress = errors.New("ir: load from outside the memory given")
)

// An Evaluator computes values one lane at a time. It is slow and plain, since
// its job is to judge the lifter and the code generators.
type Evaluator struct {
	// Input returns the bits of an Input. Its Args are not evaluated.
	Input func(*Value) uint64

	// Memory returns the size bytes at an address, or nil if they may not be read.
	Memory func(address uint64, size int) []byte

	// Budget is how many more values loops may compute.
	Budget int

	known map[*Value]uint64
	ended map[*Loop]bool // its Vars are known, and hold its results
	err   error
}

// Eval returns the bits of roots. Loads read the process's own memory, so
// their addresses must be good and must not lie on a goroutine's stack.
func Eval(roots []*Value, input func(*Value) uint64) ([]uint64, error) {
	e := Evaluator{Input: input, Memory: ownMemory, Budget: 1 << 26}
	return e.Eval(roots)
}

func ownMemory(address uint64, size int) []byte {
	p := uintptr(address)
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&p)), size)
}

// Tables returns the Memory of an Evaluator that may read only the tables among captured, each at its Bits.
func Tables(captured []Captured) func(address uint64, size int) []byte {
	return func(address uint64, size int) []byte {
		for _, c := range captured {
			if at := address - c.Bits; at < uint64(len(c.Table)) && size <= len(c.Table[at:]) {
				return c.Table[at:][:size]
			}
		}
		return nil
	}
}

// Eval returns the bits of roots. It remembers nothing from earlier calls.
func (e *Evaluator) Eval(roots []*Value) ([]uint64, error) {
	if e.known == nil {
		e.known, e.ended = map[*Value]uint64{}, map[*Loop]bool{}
	}
	clear(e.known)
	clear(e.ended)
	e.err = nil
	results := e.values(roots)
	return results, e.err
}

func (e *Evaluator) values(vs []*Value) []uint64 {
	bits := make([]uint64, len(vs))
	for i, v := range vs {
		bits[i] = e.value(v)
	}
	return bits
}

func (e *Evaluator) value(v *Value) uint64 {
	if v.Op == Const {
		return v.Imm
	}
	x, ok := e.known[v]
	if !ok {
		x = e.compute(v)
		e.known[v] = x
	}
	return x
}

func (e *Evaluator) compute(v *Value) uint64 {
	switch v.Op {
	case Input:
		return e.Input(v) & v.Type.Mask()
	case Result:
		l := v.Ref.(*Loop)
		if !e.ended[l] {
			e.run(l)
		}
		return e.known[l.Vars[v.Imm]]
	}
	var args [3]uint64
	for i, arg := range v.Args {
		args[i] = e.value(arg)
	}
	if v.Op != Load {
		return Apply(v, args[0], args[1], args[2])
	}
	if args[2] == 0 {
		return 0
	}
	x, ok := v.Read(args[0]+args[1]*uint64(v.Scale)+v.Imm, e.Memory)
	if !ok {
		e.err = ErrAddress
	}
	return x
}

// Read returns what v, a Load, finds at an address in the Memory of an Evaluator, and whether it may read there.
func (v *Value) Read(address uint64, memory func(address uint64, size int) []byte) (bits uint64, ok bool) {
	var word [8]byte
	if ok = copy(word[:], memory(address, v.Type.Size())) > 0; !ok && v.IsAlignedWord() {
		for i := range word {
			word[i] = byte(address>>3) + byte(i) // which nothing may depend on
			ok = copy(word[i:], memory(address+uint64(i), 1)) > 0 || ok
		}
	}
	return binary.LittleEndian.Uint64(word[:]) & v.Type.Mask(), ok
}

func (e *Evaluator) run(l *Loop) {
	for vars := e.values(l.Init); ; vars = e.values(l.Next) {
		for i, v := range l.Vars {
			e.known[v] = vars[i]
		}
		for _, v := range l.Body {
			delete(e.known, v)
			if v.Op == Result {
				delete(e.ended, v.Ref.(*Loop))
			}
		}
		if e.value(l.While) == 0 || e.err != nil {
			break
		}
		if e.Budget -= 1 + len(l.Body); e.Budget < 0 {
			e.err = ErrBudget
		}
	}
	e.ended[l] = true
}
