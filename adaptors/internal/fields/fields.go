// Package fields cuts one group into its pieces, in Go: a line at a separator, or a record of CSV.
// It takes the group, and appends views of it to a slice.
package fields

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	blockSize = 64
	ones      = 0x0101010101010101
	lows      = 0x7f * ones
)

// find returns a bit for each of the bytes of text from an offset, up to a block of them, that is a or b.
// It takes eight at a time, with no branch on what they are.
func find(text []byte, offset int, a, b byte) (found uint64) {
	as, bs := uint64(a)*ones, uint64(b)*ones
	hits := func(word uint64) uint64 {
		x, y := word^as, word^bs
		return (^((x&lows + lows | x) & (y&lows + lows | y)) &^ lows) * 0x0002040810204081 >> 56
	}
	if len(text) < 8 {
		var word [8]byte
		return hits(binary.LittleEndian.Uint64(append(word[:0], text...)[:8])) & (1<<len(text) - 1)
	}
	end := min(offset+blockSize, len(text))
	for rest, shift := text[offset:end], 0; len(rest) > 8; rest, shift = rest[8:], shift+8 {
		found |= hits(binary.LittleEndian.Uint64(rest)) << (shift & 63)
	}
	last := hits(binary.LittleEndian.Uint64(text[end-8:])) // which may overlap the word before, or the block
	return found | last<<56>>((blockSize-(end-offset))&63)
}

// Splitter returns a func that appends the pieces of a group between occurrences of pattern. There is always one.
// It may stop once it has appended most.
func Splitter[T comparable](pattern []T) func(pieces [][]T, group []T, most int) [][]T {
	index := func(rest []T) int {
		for i := range len(rest) - len(pattern) + 1 {
			if slices.Equal(rest[i:i+len(pattern)], pattern) {
				return i
			}
		}
		return -1
	}
	switch text, isText := any(pattern).([]byte); {
	case len(pattern) == 0:
		index = func(rest []T) int { return min(2*len(rest)-3, 1) }
	case isText && len(text) == 1:
		return any(func(pieces [][]byte, group []byte, most int) [][]byte { return splitAt(pieces, group, text[0], most) }).(func([][]T, []T, int) [][]T)
	case isText:
		index = any(func(rest []byte) int { return bytes.Index(rest, text) }).(func([]T) int)
	}
	return func(pieces [][]T, rest []T, most int) [][]T {
		for i := index(rest); i >= 0; i = index(rest) {
			if pieces, rest, most = append(pieces, rest[:i:i]), rest[i+len(pattern):], most-1; most <= 0 {
				return pieces
			}
		}
		return append(pieces, slices.Clip(rest))
	}
}

func splitAt(pieces [][]byte, text []byte, separator byte, most int) [][]byte {
	start, before := 0, len(pieces)
	for offset := 0; offset < len(text); offset += blockSize {
		for found := find(text, offset, separator, separator); found != 0; found &= found - 1 {
			i := offset + bits.TrailingZeros64(found)
			pieces, start = append(pieces, text[start:i:i]), i+1
		}
		if len(pieces)-before >= most {
			return pieces
		}
	}
	return append(pieces, slices.Clip(text[start:]))
}
