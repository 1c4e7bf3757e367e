package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rangefuse/rangefuse/ranges"
)

// groupJobs work within groups, and find statistics.
func groupJobs(xs []int32) []job {
	const width = 25
	var offsets []int
	var sums, least []int32
	for at := 0; at < len(xs); at += int(xs[at])%40 + 1 {
		offsets = append(offsets, at)
	}
	for i, end := range offsets[1:] {
		sums = append(sums, 0)
		for _, x := range xs[offsets[i]:end] {
			sums[i] += x
		}
	}
	for chunk := range slices.Chunk(xs, width) {
		least = append(least, slices.Min(chunk))
	}
	in, sorted := ranges.From(xs), slices.Sorted(slices.Values(xs))
	top := ranges.Fold(in, func() int32 { return 0 }, ranges.Larger, ranges.Larger)
	return []job{
		gives(ranges.ChunkAt(in, ranges.From(offsets)).Reduce(0, ranges.Add).Collect(), are(sums)),
		gives(in.Chunk(width).SortEach(cmp.Compare).TakeEach(1).Join().Collect(), are(least)),
		gives(ranges.Quantiles(in, 0, 1), are([]float64{float64(sorted[0]), float64(sorted[len(xs)-1])})),
		gives(top, is(sorted[len(xs)-1])),
	}
}

// lineJobs write numbers as lines, and read those from several streams.
func lineJobs(xs []int32) []job {
	var text []byte
	short := 0
	for i, x := range xs {
		if text = fmt.Appendf(text, "%d %d\n", i, x); x < 100 {
			short++
		}
	}
	lines := func() ranges.Groups[byte] { return ranges.Lines(ranges.FromReader(bytes.NewReader(text))) }
	return []job{
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			rows := ranges.SplitEach(lines(), ' ').Filter(func(fields [][]byte) bool { return len(fields[1]) < 3 })
			return gives(rows.Count(), is(short))(ctx, r, opts)
		},
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			both := ranges.Strings(lines()).Concat(ranges.Strings(lines()))
			return gives(ranges.DistinctBy(both, func(line string) string { return line }).Count(), is(len(xs)))(ctx, r, opts)
		},
	}
}
