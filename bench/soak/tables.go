package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/rangefuse/rangefuse/ranges"
)

// tableJobs have keys, joins and windows, of numbers below 1000.
func tableJobs(xs []int32) []job {
	type count = ranges.Pair[int32, int]
	var counts []count
	var maxima []int32
	places, matches := map[int32]int{}, 0
	for _, x := range xs {
		if places[x] == 0 {
			counts = append(counts, count{First: x})
			places[x] = len(counts)
		}
		counts[places[x]-1].Second++
	}
	for _, x := range xs[:300] {
		matches += counts[places[x]-1].Second
	}
	for i := range len(xs) - 99 {
		maxima = append(maxima, slices.Max(xs[i:i+100]))
	}
	var sizes []int
	for _, c := range counts {
		sizes = append(sizes, c.Second)
	}
	in, sorted, itself := ranges.From(xs), slices.Sorted(slices.Values(xs)), func(x int32) int32 { return x }
	return []job{
		gives(ranges.CountBy(in, itself).Collect(), are(counts)),
		gives(ranges.DistinctBy(ranges.Iota(0, len(xs)), func(i int) int { return i / 2 }).Count(), is((len(xs)+1)/2)),
		gives(ranges.GroupByKey(in, itself).Sizes().Collect(), are(sizes)),
		gives(ranges.InnerJoin(in, in.Take(300), itself, itself).Count(), is(matches)),
		gives(in.Slide(100).Reduce1(ranges.Larger).Collect(), are(maxima)),
		gives(ranges.Sort(in).Take(10).Collect(), are(sorted[:10])),
	}
}

// csvJobs write numbers as CSV, and total them from a stream of that.
func csvJobs(xs []int32) []job {
	type total = ranges.Pair[string, int]
	appendRow := func(dst []byte, x int32) []byte { return fmt.Appendf(dst, "\"key, %d\",%d\n", x%7, x) }
	var text []byte
	sums := map[string]int{}
	for _, x := range xs {
		text = appendRow(text, x)
		sums[fmt.Sprint("key, ", x%7)] += int(x)
	}
	parse := func(fields []string) (total, error) {
		n, err := strconv.Atoi(fields[1])
		return total{First: fields[0], Second: n}, err
	}
	return []job{
		gives(ranges.WriteTo(ranges.FlatTransform(ranges.From(xs), appendRow), io.Discard), is(len(text))),
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			rows := ranges.TryTransformGroups(ranges.CSV(ranges.FromReader(bytes.NewReader(text)), ','), parse)
			totals := ranges.ReduceByKey(rows, func(t total) string { return t.First }, func(t total) int { return t.Second }, ranges.Add)
			return gives(totals.Collect(), func(got []total) bool {
				return len(got) == len(sums) && !slices.ContainsFunc(got, func(t total) bool { return sums[t.First] != t.Second })
			})(ctx, r, opts)
		},
	}
}
