package rangebeam

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/local"

	"github.com/rangefuse/rangefuse/ranges"
)

type (
	text  = ranges.Range[byte]
	tally = ranges.Pair[string, int]
	none  struct{}
)

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func itself(w string) string { return w }

func words(r text) ranges.Groups[byte] {
	return r.ChunkBy(func(a, b byte) bool { return isSpace(a) == isSpace(b) }).Filter(func(w []byte) bool { return !isSpace(w[0]) })
}

func meanLength(r text, _ none) ranges.Query[float64] { return ranges.Mean(words(r).Sizes()) }

func counts(r text, _ none) ranges.Range[tally] {
	return ranges.CountBy(ranges.Strings(words(r)), itself)
}

func commonest(r text, n int) ranges.Range[string] {
	top := ranges.SortBy(counts(r, none{}), func(t tally) int { return -t.Second }).Take(n)
	return ranges.Transform(top, func(t tally) string { return t.First })
}

// initials folds by an operator that doesn't commute: for each length, its words' first letters in order.
func initials(r text, _ none) ranges.Query[[]ranges.Pair[int, string]] {
	length, first := func(w string) int { return len(w) }, func(w string) string { return w[:1] }
	return ranges.ReduceByKey(ranges.Strings(words(r)), length, first, func(a, b string) string { return a + b }).Collect()
}

func grep(r text, pattern string) ranges.Range[string] {
	return ranges.Strings(ranges.Lines(r)).Filter(func(line string) bool { return strings.Contains(line, pattern) })
}

// records has a carry that depends on another: every third paragraph's length, and the longest so far.
func records(r text, _ none) ranges.Range[int] {
	return r.Split('\n', '\n').Sizes().Stride(3).Scan(ranges.Larger)
}

var (
	meanLengthOf = RegisterQuery("meanLength", meanLength)
	initialsOf   = RegisterQuery("initials", initials)
	countsOf     = RegisterRange("counts", counts)
	commonestOf  = RegisterRange("commonest", commonest)
	grepOf       = RegisterRange("grep", grep)
	recordsOf    = RegisterRange("records", records)
)

// addBook adds a query of each kind on some text, which in holds.
func addBook(t *trial, contents []byte, in Input[byte]) {
	ctx, r := t.Context(), ranges.From(contents)
	lines := func(lines []string) []byte { return []byte(strings.Join(append(lines, ""), "\n")) }

	if len(contents) > 0 {
		mean, err := meanLengthOf.Reduce(ctx, t.scope, in, none{})
		t.must(err)
		t.expectResult("meanLength", mean, onOneMachine(t, meanLength(r, none{})))
	}

	byLength, err := initialsOf.Reduce(ctx, t.scope, in, none{})
	t.must(err)
	t.expectResult("initials", byLength, onOneMachine(t, initials(r, none{})))

	tallies, err := countsOf.Elements(ctx, t.scope, in, none{})
	t.must(err)
	expectElements(t, "counts", tallies, onOneMachine(t, counts(r, none{}).Collect()))

	matches, err := grepOf.Elements(ctx, t.scope, in, "ight")
	t.must(err)
	expectElements(t, "grep", matches, onOneMachine(t, grep(r, "ight").Collect()))

	prefix := t.path()
	_, err = grepOf.Write(ctx, t.scope, in, "e", prefix)
	t.must(err)
	t.expectFiles("grep to files", prefix, lines(onOneMachine(t, grep(r, "e").Collect())))

	prefix = t.path()
	_, err = commonestOf.Write(ctx, t.scope, in, 20, prefix)
	t.must(err)
	t.expectFiles("commonest", prefix, lines(onOneMachine(t, commonest(r, 20).Collect())))

	prefix = t.path()
	_, err = recordsOf.Write(ctx, t.scope, in, none{}, prefix)
	t.must(err)
	t.expectFiles("records", prefix, bytesOf(onOneMachine(t, records(r, none{}).Collect())))
}

func TestABookGivesWhatOneMachineDoes(t *testing.T) {
	opticks := book(t)
	for _, c := range []struct{ length, shardLen int }{{0, 1}, {150, 1}, {2000, 61}, {len(opticks), 40_009}, {len(opticks), shardBytes}} {
		t.Run(fmt.Sprintf("%d bytes in shards of %d", c.length, c.shardLen), func(t *testing.T) {
			trial := newTrial(t)
			addBook(trial, opticks[:c.length], Text(trial.file(opticks[:c.length])).ShardLen(c.shardLen))
			trial.run()
		})
	}
}

func TestFilesAreLaidEndToEnd(t *testing.T) {
	trial, opticks := newTrial(t), book(t)[:50_000]
	for name, part := range map[string][]byte{"b1": opticks[:1001], "b2": nil, "b3": opticks[1001:1002], "b4": opticks[1002:33_333], "a": opticks[33_333:]} {
		trial.must(os.WriteFile(filepath.Join(trial.dir, name+".txt"), part, 0o600))
	}
	addBook(trial, opticks, Text(filepath.Join(trial.dir, "b*.txt"), "counted://"+filepath.Join(trial.dir, "a.txt")).ShardLen(7001))
	trial.run()
}

func TestEachRoundReadsTheInputOnce(t *testing.T) {
	opticks := slices.Repeat(book(t), 8)
	const shardLen = 1 << 19
	measure := func(add func(*trial, Input[byte])) (times float64) {
		trial := newTrial(t)
		add(trial, Text("seeking://"+trial.file(opticks)).ShardLen(shardLen))
		bytesRead.Store(0)
		trial.run()
		return float64(bytesRead.Load()) / float64(len(opticks))
	}
	if times := measure(func(t *trial, in Input[byte]) {
		mean, err := meanLengthOf.Reduce(t.Context(), t.scope, in, none{})
		t.must(err)
		t.expectResult("meanLength", mean, onOneMachine(t, meanLength(ranges.From(opticks), none{})))
	}); times < 1 || times > 1+1.0*margin/shardLen {
		t.Errorf("the mean word length read the input %.3f times, want once", times)
	}
	if times := measure(func(t *trial, in Input[byte]) {
		_, err := recordsOf.Write(t.Context(), t.scope, in, none{}, t.path())
		t.must(err)
	}); times < 3.5 || times > 4+4.0*margin/shardLen {
		t.Errorf("four rounds read the input %.3f times", times)
	}
}

func TestThePlanPrintsTheRounds(t *testing.T) {
	plan, err := recordsOf.Plan(none{})
	if err != nil {
		t.Fatal(err)
	}
	const want = `each shard looks back from its start for
  Split: the previous value
  Split: whether anything came before
round 1 of 4 reads the input, and folds the shards' summaries into
  Split: the fold so far
round 2 of 4 reads the input, and folds the shards' summaries into
  Split: the count so far
  Split: the previous value
round 3 of 4 reads the input, and folds the shards' summaries into
  Scan: the fold so far
round 4 of 4 reads the input, and runs the query
`
	if got := sites.ReplaceAllString(plan, ""); got != want {
		t.Errorf("got plan:\n%s\nwant:\n%s", got, want)
	}
}

var sites = regexp.MustCompile(` at book_test.go:\d+`)

// A counter is the local filesystem under another scheme. It counts the bytes
// read, and unless it seeks, its files can't, as those of object stores can't.
type counter struct {
	filesystem.Interface
	scheme string
	seeks  bool
}

var bytesRead atomic.Int64

func init() {
	for scheme, seeks := range map[string]bool{"counted": false, "seeking": true} {
		filesystem.Register(scheme, func(ctx context.Context) filesystem.Interface { return counter{local.New(ctx), scheme + "://", seeks} })
	}
}

func (c counter) List(ctx context.Context, glob string) ([]string, error) {
	names, err := c.Interface.List(ctx, strings.TrimPrefix(glob, c.scheme))
	for i := range names {
		names[i] = c.scheme + names[i]
	}
	return names, err
}

func (c counter) Size(ctx context.Context, name string) (int64, error) {
	return c.Interface.Size(ctx, strings.TrimPrefix(name, c.scheme))
}

func (c counter) OpenRead(_ context.Context, name string) (io.ReadCloser, error) {
	f, err := os.Open(strings.TrimPrefix(name, c.scheme))
	if c.seeks {
		return struct {
			countedFile
			io.Seeker
		}{countedFile{f}, f}, err
	}
	return countedFile{f}, err
}

type countedFile struct{ io.ReadCloser }

func (f countedFile) Read(p []byte) (int, error) {
	n, err := f.ReadCloser.Read(p)
	bytesRead.Add(int64(n))
	return n, err
}
