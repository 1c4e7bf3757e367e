package ranges_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

func TestRowsOfAnArrayAreFoldedAsALoopDoes(t *testing.T) {
	for _, width := range []int{2, 3, 8, 33, 300} {
		xs := drawn(130*width+width/2, func(r *rand.Rand) int32 { return r.Int32() })
		maps := mapped(xs, func(x int32) affine { return affine{uint32(x | 1), uint32(x)} })
		rows := slices.Collect(slices.Chunk(xs, width))
		sum := func(row []int32) int32 { return fold(7, row, ranges.Add) }
		eachWay(t, func(t *testing.T, w way) {
			w = w.strictly()
			chunks := ranges.From(xs).Chunk(width)
			expectAll(t, w, chunks.Reduce(7, ranges.Add), mapped(rows, sum)...)
			expectAll(t, w, chunks.Stride(2).Reduce1(ranges.Smaller), mapped(strided(rows, 2), slices.Min)...)
			expectAll(t, w, chunks.DropEach(width-1).Reduce(7, ranges.Add), mapped(rows, func(row []int32) int32 { return sum(row[min(width-1, len(row)):]) })...)
			expectError(t, w, chunks.DropEach(width-1).Reduce1(ranges.Add).Collect(), ranges.ErrEmpty)
			expectAll(t, w, ranges.From(maps).Chunk(width).Reduce1(affine.then), mapped(slices.Collect(slices.Chunk(maps, width)), func(row []affine) affine {
				return fold(row[0], row[1:], affine.then)
			})...)
		})
	}
}

func TestUnevenRowsAreFoldedAsALoopDoes(t *testing.T) {
	sizes := drawn(3000, func(r *rand.Rand) int { return r.IntN(4) })
	sizes[1234] = orIfShort(150_000, 9000)
	offsets := scanned(append([]int{5}, sizes...), ranges.Add)
	n := offsets[len(sizes)] + 5
	want := tabulate(len(sizes), func(i int) int {
		return fold(linearAt(1), tabulate(sizes[i], func(j int) int { return linearAt(offsets[i] + j) }), compose)
	})
	inside := func(i int) int { return linearAt(failsAt(4, "before")(failsAt(n-5, "after")(i))) }
	eachWay(t, func(t *testing.T, w way) {
		rows := func(offsets ...int) ranges.Groups[int] {
			return ranges.ChunkAt(ranges.Iota(0, n).Transform(inside), ranges.From(offsets))
		}
		if !isNaive(w) {
			expectAll(t, w, rows(offsets...).Reduce(linearAt(1), compose), want...)
			expectAll(t, w, rows(5, 6, 8, 2, 9).Reduce1(ranges.Smaller).Take(2), linearAt(5), linearAt(6))
			expectError(t, w, rows(5, 6, 6, 8).Reduce1(ranges.Add).Collect(), ranges.ErrEmpty)
			expectError(t, w, rows(5, 6, 8, 7, 9).Reduce(0, ranges.Add).Collect(), nil, "offsets fall from 8 to 7")
			expectError(t, w, rows(5, 6, n+1).Reduce(0, ranges.Add).Collect(), nil, "out of range")
			expectError(t, w, rows(-1, 6).Reduce(0, ranges.Add).Collect(), nil, "out of range")
			expectError(t, w, rows(3, 6).Reduce(0, ranges.Add).Collect(), nil, "before")
			expectAll(t, w, rows(6, 6, 6).Reduce(9, ranges.Add), 9, 9)
		}
	})
}

func TestCopiesOfManyElementsAreTotalledInBoundedMemory(t *testing.T) {
	const n = 3 << 20
	copies := ranges.Expand(ranges.Iota(0, n), func(x int) int { return x % 3 }, func(_, i int) int { return i + 1 })
	expect(t, limited(8<<20), ranges.Sum(copies), n/3*4)
	expect(t, limited(8<<20), ranges.Max(copies.Filter(isEven).Scan(ranges.Add)), n/3*2)
}

func TestAFoldOfEachPieceOfALine(t *testing.T) {
	lines := tabulate(orIfShort(3000, 300), func(i int) string {
		return strings.Join(tabulate(1+i%7, func(j int) string { return []string{strconv.Itoa(i * j), "", "1_0", "-4"}[(i+j)%4] }), ",")
	})
	var refused atomic.Int64
	number := func(field []byte) int {
		n, err := strconv.Atoi(string(field))
		if err != nil {
			refused.Add(1)
		}
		return n
	}
	digest, isLong := func(a, b int) int { return 31*a + b }, func(field []byte) bool { return len(field) > 2 }
	var digests, long, checksums []int
	for i, line := range lines {
		digests, long = append(digests, 5), append(long, 0)
		for field := range bytes.SplitSeq([]byte(line), []byte(",")) {
			if digests[i] = digest(digests[i], number(field)); isLong(field) {
				long[i]++
			}
		}
		if len(line) > 9 {
			checksums = append(checksums, 0)
			for _, c := range []byte(line) {
				checksums[len(checksums)-1] += int(c)
			}
		}
	}
	once, text := refused.Swap(0), strings.Join(lines, "\r\n")
	expectAll(t, way{}, ranges.TransformEach(ranges.SplitEach(ranges.Lines(ranges.Text(text)), ','), number).Reduce(5, digest), digests...)
	if refused.Load() != once {
		t.Errorf("the func had its effect %d times, want %d", refused.Load(), once)
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range sourcesOfText[:2] {
			all := func() ranges.Groups[byte] { return ranges.Lines(source(0, text)) }
			expectAll(t, w, ranges.TransformEach(ranges.SplitEach(all(), ','), number).Reduce(5, digest), digests...)
			expectAll(t, w, ranges.SplitEach(all(), ',').FilterEach(isLong).Sizes(), long...)
			codes := func() ranges.Groups[int] {
				return ranges.TransformEach(all().Filter(func(line []byte) bool { return len(line) > 9 }), func(c byte) int { return int(c) })
			}
			expectAll(t, w, codes().Reduce1(ranges.Add), checksums...)
			expectAll(t, w, ranges.TransformGroups(codes().Scan(ranges.Add), func(sums []int) int { return sums[len(sums)-1] }), checksums...)
			expectError(t, w, ranges.TransformEach(all().DropEach(3), func(c byte) int { return int(c) }).Reduce1(ranges.Add).Collect(), ranges.ErrEmpty)

			first := ranges.TransformEach(ranges.SplitEach(all(), ','), func(field []byte) byte { return field[0] }).Reduce1(ranges.Larger)
			if panicked, _ := errors.AsType[*ranges.PanicError](errorOf(t, w, first.Collect(), nil)); panicked == nil || panicked.Stage != "TransformEach" || panicked.Index != -1 {
				t.Errorf("got %#v, want a panic of TransformEach", panicked)
			}
		}
	})
}
