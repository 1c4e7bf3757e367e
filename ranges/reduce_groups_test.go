package ranges_test

import (
	"math/rand/v2"
	"slices"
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
