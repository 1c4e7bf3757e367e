package ranges

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Stride returns elements 0, k, 2k, ... of r: abcdefg by 3 is adg.
// A k below 1 is an error.
func (r Range[T]) Stride(k int) Range[T] {
	return Range[T]{adaptors.Stride(prim.Called("Stride"), stageOf(r), k)}
}

// Take returns the first n elements of r, or all if it has fewer. A run ends
// soon after it has found them. A negative n is an error.
func (r Range[T]) Take(n int) Range[T] {
	return Range[T]{adaptors.Take(prim.Called("Take"), stageOf(r), n)}
}

// Drop returns all but the first n elements of r, which is none if it has
// fewer. A negative n is an error.
func (r Range[T]) Drop(n int) Range[T] {
	return Range[T]{adaptors.Drop(prim.Called("Drop"), stageOf(r), n)}
}

// Reverse returns the elements of r from last to first.
func (r Range[T]) Reverse() Range[T] {
	return Range[T]{adaptors.Reverse(prim.Called("Reverse"), stageOf(r))}
}

// Cycle returns all of r so many times: abc twice is abcabc.
// A negative count is an error.
func (r Range[T]) Cycle(times int) Range[T] {
	return Range[T]{adaptors.Cycle(prim.Called("Cycle"), stageOf(r), times)}
}

// Replicate returns each element of r so many times: abc twice is aabbcc.
// A negative count is an error.
func (r Range[T]) Replicate(times int) Range[T] {
	return Range[T]{adaptors.Replicate(prim.Called("Replicate"), stageOf(r), times)}
}

// Concat returns the elements of r, and then those of each of more.
func (r Range[T]) Concat(more ...Range[T]) Range[T] {
	parts := []*adaptors.Range{stageOf(r)}
	for _, part := range more {
		parts = append(parts, stageOf(part))
	}
	return Range[T]{adaptors.Concat(prim.Called("Concat"), parts...)}
}

// Scan returns the fold by op of each prefix of r: 1 2 3 by [Add] is 1 3 6.
// It runs in parallel if op is associative.
func (r Range[T]) Scan(op func(T, T) T) Range[T] {
	return Range[T]{adaptors.Scan(prim.Called("Scan"), stageOf(r), prim.Operator(op))}
}

// ExclusiveScan returns, for each element of r, the fold by op of init and the
// elements before it: 1 2 3 from 0 by [Add] is 0 1 3. It runs as [Range.Scan] does.
func (r Range[T]) ExclusiveScan(init T, op func(T, T) T) Range[T] {
	return Range[T]{adaptors.ExclusiveScan(prim.Called("ExclusiveScan"), stageOf(r), unsafe.Pointer(&init), prim.Operator(op))}
}

// Zip returns the elements of a and b side by side. It is as long as the shorter.
func Zip[A, B any](a Range[A], b Range[B]) Range[Pair[A, B]] {
	return Range[Pair[A, B]]{adaptors.Transform(prim.Called("Zip"), pair[A, B](), stageOf(a), stageOf(b))}
}

// Enumerate returns each element of r after its position, which counts from 0.
func Enumerate[T any](r Range[T]) Range[Pair[int, T]] {
	return Range[Pair[int, T]]{adaptors.Enumerate(prim.Called("Enumerate"), stageOf(r), pair[int, T]())}
}

// CartesianProduct returns each element of a with each of b, which varies
// fastest: ab and 12 give a1 a2 b1 b2.
func CartesianProduct[A, B any](a Range[A], b Range[B]) Range[Pair[A, B]] {
	return Range[Pair[A, B]]{adaptors.CartesianProduct(prim.Called("CartesianProduct"), stageOf(a), stageOf(b), pair[A, B]())}
}

// Gather returns the element of r at each position in at. A position that r
// doesn't have is an error.
func Gather[T any, I Integer](r Range[T], at Range[I]) Range[T] {
	return Range[T]{adaptors.Gather(prim.Called("Gather"), stageOf(r), stageOf(at), toInt[I]())}
}

// toInt converts positions and counts. One that no int holds becomes negative, so it is an error.
func toInt[I Integer]() *prim.Func {
	return prim.Builtin(prim.Func1(func(i I) int {
		if I(int(i)) != i {
			return -1
		}
		return int(i)
	}))
}

// Filter returns the elements of r for which keep is true.
func (r Range[T]) Filter(keep func(T) bool) Range[T] {
	return Range[T]{adaptors.Filter(prim.Called("Filter"), stageOf(r), prim.Func1(keep))}
}

// TakeWhile returns the elements of r before the first for which keep is false.
// A run ends soon after it has found that.
func (r Range[T]) TakeWhile(keep func(T) bool) Range[T] {
	return Range[T]{adaptors.TakeWhile(prim.Called("TakeWhile"), stageOf(r), prim.Func1(keep))}
}

// DropWhile returns the elements of r from the first for which drop is false.
func (r Range[T]) DropWhile(drop func(T) bool) Range[T] {
	return Range[T]{adaptors.DropWhile(prim.Called("DropWhile"), stageOf(r), prim.Func1(drop))}
}

// Indices returns the position of each element of r for which match is true.
func (r Range[T]) Indices(match func(T) bool) Range[int] {
	return Range[int]{adaptors.Indices(prim.Called("Indices"), stageOf(r), prim.Func1(match))}
}

// Unique returns the first of each run of equal elements, as slices.Compact
// does: aabba is aba. A NaN equals nothing, so all stay.
func Unique[T comparable](r Range[T]) Range[T] {
	return Range[T]{adaptors.Unique(prim.Called("Unique"), stageOf(r), prim.Equal[T]())}
}

// ReplicateBy returns each element of r as many times as its count says, which
// is run-length decoding: abc by 2 0 1 is aac. It is an error if a count is
// negative, or if there isn't one for each element.
func ReplicateBy[T any, I Integer](r Range[T], counts Range[I]) Range[T] {
	return Range[T]{adaptors.ReplicateBy(prim.Called("ReplicateBy"), stageOf(r), stageOf(counts), toInt[I]())}
}

// Expand returns f(x, 0), f(x, 1), ..., f(x, count(x)-1) for each element x of r.
// A negative count is an error.
func Expand[T, U any](r Range[T], count func(T) int, f func(x T, i int) U) Range[U] {
	return Range[U]{adaptors.Expand(prim.Called("Expand"), stageOf(r), prim.Func1(count), prim.Func2(f))}
}

// Runes decodes r as UTF-8, as ranging over a string does: each byte that is
// no part of a good sequence becomes U+FFFD.
func Runes(r Range[byte]) Range[rune] {
	return Range[rune]{adaptors.Runes(prim.Called("Runes"), stageOf(r))}
}

// Chunk cuts r after every n elements: abcde by 2 is ab, cd, e. No group is
// empty. An n below 1 is an error.
func (r Range[T]) Chunk(n int) Groups[T] {
	return Groups[T]{adaptors.Chunk(prim.Called("Chunk"), stageOf(r), n)}
}

// Slide returns every window of n elements: abcd by 3 is abc, bcd. There is
// none if r is shorter. An n below 1 is an error.
func (r Range[T]) Slide(n int) Groups[T] {
	return Groups[T]{adaptors.Slide(prim.Called("Slide"), stageOf(r), n)}
}

// ChunkBy cuts r between each two neighbours for which together is false:
// aabca by == is aa, b, c, a. No group is empty.
func (r Range[T]) ChunkBy(together func(prev, next T) bool) Groups[T] {
	return Groups[T]{adaptors.ChunkBy(prim.Called("ChunkBy"), stageOf(r), prim.Func2(together))}
}

// Split cuts r at each occurrence of the whole pattern, and drops that:
// "a,,b," by ',' is "a", "", "b", "". Of occurrences that overlap, the leftmost
// counts. An empty pattern cuts between all elements, and unlike strings.Split
// an empty range has no groups. It is an error if T isn't comparable.
func (r Range[T]) Split(pattern ...T) Groups[T] {
	return Groups[T]{adaptors.Split(prim.Called("Split"), stageOf(r), adaptors.PatternOf(pattern))}
}

// SplitFunc is [Range.Split] at each element for which isDelimiter is true.
func (r Range[T]) SplitFunc(isDelimiter func(T) bool) Groups[T] {
	return Groups[T]{adaptors.SplitFunc(prim.Called("SplitFunc"), stageOf(r), prim.Func1(isDelimiter))}
}

// FieldsFunc is [Range.SplitFunc] without the empty groups.
func (r Range[T]) FieldsFunc(isDelimiter func(T) bool) Groups[T] {
	return Groups[T]{adaptors.FieldsFunc(prim.Called("FieldsFunc"), stageOf(r), prim.Func1(isDelimiter))}
}

// SplitWhere is [Range.Split] at each element whose flag is true. It is an
// error if there isn't one flag for each element.
func (r Range[T]) SplitWhere(isDelimiter Range[bool]) Groups[T] {
	return Groups[T]{adaptors.SplitWhere(prim.Called("SplitWhere"), stageOf(r), stageOf(isDelimiter))}
}

// ChunkAt cuts r as the rows of a sparse matrix in CSR form are: group i is
// r[offsets[i]:offsets[i+1]]. There is none for fewer than two offsets. It is
// an error if offsets fall, or lie outside 0 to the length of r.
func ChunkAt[T any, I Integer](r Range[T], offsets Range[I]) Groups[T] {
	return Groups[T]{adaptors.ChunkAt(prim.Called("ChunkAt"), stageOf(r), stageOf(offsets), toInt[I]())}
}

// Lines cuts r into lines, as bufio.ScanLines does. They end with LF or CRLF,
// which is dropped, and the last needs neither. A line may be of any length.
func Lines(r Range[byte]) Groups[byte] {
	return Groups[byte]{adaptors.Lines(prim.Called("Lines"), stageOf(r))}
}

// CSV returns a group of fields for each record of text, as encoding/csv reads them with this Comma and its other
// defaults: it skips empty lines, and every record must have as many fields as the first. Its errors
// wrap the same *csv.ParseError. It drops a leading UTF-8 byte order mark.
//
// In a stream, a record that is still within quotes after 32 MiB is a csv.ErrQuote. One of over 2 GiB is an error.
func CSV(text Range[byte], comma rune) Groups[string] {
	return Groups[string]{adaptors.CSV(prim.Called("CSV"), stageOf(text), comma)}
}

// SortFunc returns the elements of r in the order of cmp, as
// slices.SortStableFunc does. If cmp is no strict weak ordering, their order is
// arbitrary. Where a number can be the key, [SortBy] is faster.
func (r Range[T]) SortFunc(cmp func(a, b T) int) Range[T] {
	return Range[T]{adaptors.SortFunc(prim.Called("SortFunc"), stageOf(r), cmp)}
}
