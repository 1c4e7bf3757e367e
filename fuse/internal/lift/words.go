package lift

import "github.com/rangefuse/rangefuse/internal/ir"

// firstBytes returns a word whose lowest bytes are the first n of s. n is from 1 to 8, and the other bytes are arbitrary.
//
//go:noinline
func firstBytes(s string, n int) (word uint64) {
	for i := range wordBytes {
		word |= uint64(at(s, min(i, n-1))) << (8 * i)
	}
	return word
}

var firstBytesName = nameOf(firstBytes)

// readInWords does what firstBytes would, in two loads, and reports whether it could. It can for the text of an argument.
func readInWords(l *lifter, s *state, text, n *ir.Value) bool {
	if _, ok := commonTarget(l, text); !ok {
		return false
	}
	s.set(intRegisters[0], l.FirstBytes(l.notEmpty(text), n, l.conds.value(s.path)))
	return true
}
