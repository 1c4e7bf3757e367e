package lift

import (
	"math"
	"strconv"
)

// These models parse decimal numbers a word at a time. Most have only one, so there a loop makes no trip.

const (
	wordBytes = 8
	ones      = 1 << 64 / 0xff // a 1 in each byte
)

// A digits has 8 bytes of text less '0', the first in its lowest byte.
type digits uint64

// firstDigits returns the bytes of s before its whole words, after as many zeros as make them 8. A sign becomes a zero too.
// s has 1 to 32 bytes.
func firstDigits(s string) (d digits, first uint64) {
	n := (len(s)-1)&(wordBytes-1) + 1
	head := firstBytes(s, n)
	if d, first = digits(head^'0'*ones), head<<56; isSign(first) {
		d &^= 0xff
	}
	return d << (uint(-8*n) % 64), first
}

// wholeWords returns how many follow those, and wholeWord returns one.
func wholeWords(s string) int { return (len(s) - 1) >> 3 & 3 }

func wholeWord(s string, i int) digits {
	return digits(wordAt[uint64](s, len(s)+wordBytes*(i-wholeWords(s))) ^ '0'*ones)
}

// A first byte is kept at the top of a word, so that vectors have one width throughout.
const plus, minus = '+' << 56, '-' << 56

func isSign(first uint64) bool { return (first-plus)&^(minus-plus) == 0 }

// wrong is 0 if all of d are from 0 to 9.
func (d digits) wrong() digits { return (d + (0x80-10)*ones | d) & (0x80 * ones) }

// value joins neighbours into pairs, and those into fours. A vector multiplies fastest what fits 32 bits.
func (d digits) value() uint64 {
	pairs := uint64(10*d+d>>8) & 0x00ff00ff00ff00ff
	four := func(pairs uint64) uint64 { return pairs * (100<<16 + 1) >> 16 & 0x3fff }
	return four(pairs&(1<<31-1))*10000 + four(pairs>>32)
}

// float is value. Every vector can make a float of it so.
func (d digits) float() float64 {
	return math.Float64frombits(d.value()|math.Float64bits(1<<52)) - 1<<52
}

// A syntaxError stands for any. Package strconv wraps it in an error that a lift can't look into.
type syntaxError struct{}

func (syntaxError) Error() string { return "invalid syntax" }

// mostDigits is how many can't overflow an int64.
const mostDigits = 18

// integer parses s, which is at most mostDigits long. first is its first byte.
func integer(s string) (n, first uint64, ok bool) {
	if s == "" {
		return 0, 0, false
	}
	d, first := firstDigits(s)
	n, wrong := d.value(), d.wrong()
	for i := range wholeWords(s) {
		d := wholeWord(s, i)
		n, wrong = n*1e8+d.value(), wrong|d.wrong()
	}
	return n, first, wrong == 0 && (len(s) > 1 || !isSign(first))
}

func atoi(s string) (int, error) {
	n, err := parseInt(s, 10, 0)
	return int(n), err
}

func parseInt(s string, base, bitSize int) (int64, error) {
	if base == 10 && uint(bitSize) <= 64 {
		if len(s) <= mostDigits {
			n, first, ok := integer(s)
			switch wide := bitSize%64 == 0; {
			case !ok && wide:
				return 0, syntaxError{}
			case ok && (wide || n>>(uint(bitSize-1)&63) == 0):
				if first == minus {
					n = -n
				}
				return int64(n), nil
			}
		}
		uncommon()
	}
	return strconv.ParseInt(s, base, bitSize)
}

func parseUint(s string, base, bitSize int) (uint64, error) {
	if base == 10 && uint(bitSize) <= 64 {
		if len(s) <= mostDigits {
			n, first, ok := integer(s)
			switch wide := bitSize%64 == 0; {
			case (!ok || isSign(first)) && wide:
				return 0, syntaxError{}
			case ok && !isSign(first) && (wide || n>>(uint(bitSize)&63) == 0):
				return n, nil
			}
		}
		uncommon()
	}
	return strconv.ParseUint(s, base, bitSize)
}

// A decimal is mantissa / scale. Its scale is 0 until it has a point.
type decimal struct {
	mantissa, scale float64
	wrong           digits
}

// withoutPoint moves the digits before the first point up into its place. It also returns a 1 in that place, or 0 if there is none.
func (d digits) withoutPoint() (rest, point digits) {
	x := d ^ ('.'^'0')*ones
	found := (x - ones) &^ x & (0x80 * ones) // of which the lowest is right
	if found != 0 {
		d ^= (d ^ d<<8) & (found ^ (found - 1))
	}
	return d, found & -found >> 7
}

func (x decimal) and(d digits) decimal {
	d, point := d.withoutPoint()
	weight := 1e8
	if point != 0 {
		if weight = 1e7; x.scale != 0 {
			x.wrong = 1
		}
	}
	return decimal{float64(x.mantissa*weight) + d.float(), float64(x.scale*1e8) + point.float(), x.wrong | d.wrong()}
}

// parseFloat takes digits that fit a float's mantissa. They and their power of ten are then exact, so that one division rounds rightly.
func parseFloat(s string, bitSize int) (float64, error) {
	const longest = 23 // a point, and as many digits as the greatest exact power of ten has zeros
	if uint(len(s)-1) < longest {
		d, first := firstDigits(s)
		d, point := d.withoutPoint()
		x := decimal{d.float(), point.float(), d.wrong()}
		for i := range wholeWords(s) {
			x = x.and(wholeWord(s, i))
		}
		others, scale := 0, 1.0 // than digits
		if x.scale != 0 {
			others, scale = 1, x.scale
		}
		if isSign(first) {
			others++
		}
		divisor := scale
		if first == minus {
			divisor = -scale
		}
		switch {
		case x.wrong != 0 || others >= len(s):
		case bitSize != 32 && x.mantissa < 1<<53:
			return x.mantissa / divisor, nil
		case bitSize == 32 && x.mantissa < 1<<24 && scale <= 1e10:
			return float64(float32(x.mantissa) / float32(divisor)), nil
		}
	}
	uncommon()
	return strconv.ParseFloat(s, bitSize)
}
