package rangebeam

import (
	"flag"
	"os"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/rangefuse/rangefuse/ranges"
)

var mebibytes = flag.Int("mib", 1024, "the size of the benchmark's text")

// WordStats are a text's number of words, their bytes, and the longest one's.
type WordStats struct{ Words, Bytes, Longest int }

type threeInts = ranges.Pair[int, ranges.Pair[int, int]]

func wordStats(r text, _ none) ranges.Query[threeInts] {
	sizes := r.FieldsFunc(isSpace).Sizes()
	return ranges.Both(sizes.Count(), ranges.Both(ranges.Sum(sizes), ranges.Max(sizes)))
}

var wordStatsOf = RegisterQuery("wordStats", wordStats)

func init() {
	register.Function1x1(statsOfLine)
	register.Function2x1(mergeStats)
}

// statsOfLine is as fast as the usual pipeline gets: it allocates nothing, and emits no words.
func statsOfLine(line string) (s WordStats) {
	size := 0
	for i := 0; i <= len(line); i++ {
		if i < len(line) && !isSpace(line[i]) {
			size++
		} else if size > 0 {
			s, size = mergeStats(s, WordStats{1, size, size}), 0
		}
	}
	return s
}

func mergeStats(a, b WordStats) WordStats {
	return WordStats{a.Words + b.Words, a.Bytes + b.Bytes, max(a.Longest, b.Longest)}
}

// BenchmarkWordStats times whole jobs on Prism, from building the pipeline to its checked result.
func BenchmarkWordStats(b *testing.B) {
	opticks, contents := book(b), make([]byte, *mebibytes<<20)
	for rest := contents; len(rest) > 0; rest = rest[copy(rest, opticks):] {
	}
	name := newTrial(b).file(contents)
	want := onOneMachine(b, wordStats(ranges.From(contents), none{}))
	f, err := os.Open(name)
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	if err := f.Sync(); err != nil { // so that no job is timed while the file is written out
		b.Fatal(err)
	}
	timed := func(what string, add func(t *trial)) {
		b.Run(what, func(b *testing.B) {
			b.SetBytes(int64(*mebibytes) << 20)
			for b.Loop() {
				t := newTrial(b)
				add(t)
				t.run()
			}
		})
	}
	timed("shards", func(t *trial) {
		stats, err := wordStatsOf.Reduce(t.Context(), t.scope, Text(name), none{})
		t.must(err)
		t.expectResult("shards", stats, want)
	})
	timed("lines", func(t *trial) {
		stats := beam.Combine(t.scope, mergeStats, beam.ParDo(t.scope, statsOfLine, textio.Read(t.scope, name)))
		t.expectResult("lines", stats, WordStats{want.First, want.Second.First, want.Second.Second})
	})
}
