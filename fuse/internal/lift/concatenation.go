package lift

import (
	"reflect"
	"runtime"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// An operator that concatenates allocates, and so doesn't lift. But its code shows that it is associative.

// A concatenation is the Ref of both words of the string that + makes. It has the words of the operands.
type concatenation struct{ words []*ir.Value }

// operandsOf has the runtime's functions for +, and how many strings each takes after a buffer.
var operandsOf = map[string]int{"runtime.concatstring2": 2, "runtime.concatstring3": 3}

// Concatenates reports whether fn, an operator, does nothing but return a + b, or a + separator + b.
func Concatenates(fn any) (is bool) {
	if unavailable != nil || reflect.TypeOf(fn).Out(0).Kind() != reflect.String {
		return false
	}
	defer runtime.KeepAlive(fn)
	defer func() { _ = recover() }() // a refusal
	id, closure := identify(fn, Options{Whole: true})
	l := newLifter(id, closure)
	l.concatenates = true
	f := l.lift(id)
	c, ok := f.Results[0].Ref.(*concatenation)
	if !ok || f.Results[1] != l.Input(ir.I64, c, 1) || !f.Fault.IsConst(0) || slices.ContainsFunc(l.cells[1:], isFixed) {
		return false
	}
	last := len(c.words) - 2
	return slices.Equal(slices.Concat(c.words[:2], c.words[last:]), f.Params) && !slices.ContainsFunc(c.words[2:last], varies)
}

// isFixed reports whether the lift holds only while c has the value that it has now.
func isFixed(c *cell) bool { return c.pin != unpinned }

// varies reports whether v may differ from one call to the next.
func varies(v *ir.Value) bool {
	_, isCaptured := v.Ref.(*cell)
	return v.Op != ir.Const && !isCaptured
}

// concatenate returns a symbol for the string that a function of the runtime makes of so many.
func concatenate(l *lifter, s *state, operands int) {
	c := new(concatenation)
	for _, register := range intRegisters[1:][:2*operands] {
		c.words = append(c.words, as(l, ir.I64, s.get(register)))
	}
	s.set(intRegisters[0], l.Input(ir.I64, c, 0))
	s.set(intRegisters[1], l.Input(ir.I64, c, 1))
}
