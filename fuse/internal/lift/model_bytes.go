package lift

import (
	"math/bits"
	"unsafe"
)

// These models compare and search bytes.

func equalBytes(a, b string) bool { return len(a) == len(b) && isAt(a, b, 0) }

// isAt reports whether s has part at i, where it has room for it.
func isAt(s, part string, i int) bool {
	switch n := len(part); {
	case !isConstant(n) || n < 4 || n > 32:
		alike := 0
		for alike < len(part) && at(s, i+alike) == part[alike] {
			alike++
		}
		return alike == n
	case n < 8:
		return wordAt[uint32](s, i)^wordAt[uint32](part, 0)|(wordAt[uint32](s, i+n-4)^wordAt[uint32](part, n-4)) == 0
	}
	var differ uint64
	for j := 0; j < len(part); j += 8 {
		within := min(j, len(part)-8)
		differ |= wordAt[uint64](s, i+within) ^ wordAt[uint64](part, within)
	}
	return differ == 0
}

// common returns how many bytes a and b begin with alike.
func common(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

func compareBytes(a, b string) int {
	difference := len(a) - len(b)
	if n := common(a, b); uint(n) < uint(len(a)) && uint(n) < uint(len(b)) {
		difference = int(a[n]) - int(b[n])
	}
	return max(-1, min(difference, 1))
}

func indexByte(s string, c byte) int {
	i := 0
	for i < len(s) && s[i] != c {
		i++
	}
	return within(i, len(s))
}

// within returns i if it is below n, and otherwise -1. i isn't negative, and n is at most a length.
//
//go:noinline
func within(i, n int) int {
	if i < n {
		return i
	}
	return -1
}

func countByte(s string, c byte) (n int) {
	for i := range len(s) {
		if s[i] == c {
			n++
		}
	}
	return n
}

// index looks for three of part's bytes at once, and compares the rest only where it finds them.
func index(s, part string) int {
	switch {
	case len(part) == 0:
		return 0
	case len(part) == 1:
		return indexByte(s, part[0])
	case len(part) > len(s):
		return -1
	}
	starts, half := len(s)-len(part)+1, len(part)/2
	first, second := rarest(part, 0, half-1), rarest(part, half, max(half, len(part)-2))
	i := candidate(s, part, 0, first, second)
	if len(part) <= 3 || i >= starts || isAt(s, part, i) {
		return within(i, starts)
	}
	for misses, end := 0, starts; i < end; misses++ {
		if misses > 16+i>>bits.Len(uint(len(part))) { // the real func has a method that is linear on any text
			uncommon()
		}
		i = candidate(s, part, i+1, first, second)
		end = endOfSearch(s, part, i, starts)
	}
	return within(i, starts)
}

// endOfSearch returns i if part is there, and otherwise starts. A loop that ends by that needs no trip after its last.
//
//go:noinline
func endOfSearch(s, part string, i, starts int) int {
	if i < starts && isAt(s, part, i) {
		return i
	}
	return starts
}

// candidate returns the first position from i on that has two given bytes of part and its last, or one past the last start.
func candidate(s, part string, i, first, second int) int {
	last := len(part) - 1
	a, b, c := byteOrZero(part, first), byteOrZero(part, second), byteOrZero(part, last)
	for starts := len(s) - last; i < starts && bit(at(s, i+first) == a)&bit(at(s, i+second) == b)&bit(at(s, i+last) == c) == 0; {
		i++
	}
	return i
}

// rarest returns which of the first few bytes of part from lo to hi is least likely to be in a text.
func rarest(part string, lo, hi int) int {
	const few = 6
	best := likelihood(byteOrZero(part, lo)) << 8
	for j := 1; j < few; j++ {
		step := min(j, hi-lo)
		best = min(best, likelihood(byteOrZero(part, lo+step))<<8|step)
	}
	return lo + best&0xff
}

// likelihood ranks a byte by how often it comes in prose, logs, CSV and JSON.
func likelihood(c byte) int {
	const (
		separators = 1<<' ' | 1<<'"' | 1<<',' | 1<<':' | 1<<'/' | 1<<'.' | 1<<'0' | 1<<'1'
		letters    = 1<<('e'-64) | 1<<('t'-64) | 1<<('a'-64) | 1<<('o'-64) | 1<<('i'-64) | 1<<('n'-64) | 1<<('s'-64) | 1<<('r'-64)
	)
	separates := bit(c < 64)&uint32(uint64(separators)>>(c&63)&1) | bit(c >= 0xc0) // which begins most runes of a script
	isCommon := bit(c>>6 == 1) & uint32(uint64(letters)>>(c&63)&1)
	return int(3*separates + isCommon + bit(c-'a' < 26) + bit(c-'2' < 8))
}

func lastIndex(s, part string) int {
	if len(part) == 0 {
		return len(s)
	}
	a, z := part[0], part[len(part)-1]
	for i, misses := len(s)-len(part), 0; ; i, misses = i-1, misses+1 {
		for i >= 0 && (at(s, i)^a)|(at(s, i+len(part)-1)^z) != 0 {
			i--
		}
		if i < 0 || len(part) <= 2 || isAt(s, part, i) {
			return max(i, -1)
		}
		if misses > 16+(len(s)-i)>>bits.Len(uint(len(part))) {
			uncommon()
		}
	}
}

// byteOrZero is s[i], with no panic whose test would become part of every later path.
//
//go:noinline
func byteOrZero(s string, i int) byte {
	if uint(i) < uint(len(s)) {
		return s[i]
	}
	return 0
}

// at is s[i] for an i that is in range, without the test of that.
func at(s string, i int) byte { return wordAt[byte](s, i) }

func wordAt[Word byte | uint32 | uint64](s string, i int) Word {
	return *(*Word)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))
}
