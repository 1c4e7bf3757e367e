package ranges_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

// expectValues checks that r yields want, and then an error that wraps failure unless that is nil.
func expectValues[T any](t reporter, w way, r ranges.Range[T], want []T, failure error) {
	t.Helper()
	expectYielded(t, w, r.Values(context.Background(), w.opts...), want, failure)
}

func expectYielded[T any](t reporter, w way, values iter.Seq2[T, error], want []T, failure error) {
	t.Helper()
	var got []T
	var last error
	for x, err := range values {
		if last != nil {
			t.Errorf("%s: %v, %v follows the error %v", w.name, x, err, last)
		}
		if last = err; err == nil {
			got = append(got, x)
		}
	}
	if diff := difference(reflect.ValueOf(got), reflect.ValueOf(want)); diff != "" || !errors.Is(last, failure) {
		t.Errorf("%s: Values: %s; error %v, want %v", w.name, diff, last, failure)
	}
}

func naturals(yield func(int) bool) {
	for i := 0; yield(i); i++ {
	}
}

// looping is a reader that gives its text again and again.
type looping struct {
	text string
	at   int
}

func (l *looping) Read(p []byte) (int, error) {
	n := copy(p, l.text[l.at:])
	l.at = (l.at + n) % len(l.text)
	return n, nil
}

func scan(text string, split bufio.SplitFunc) (tokens []string) {
	s := bufio.NewScanner(strings.NewReader(text))
	for s.Split(split); s.Scan(); {
		tokens = append(tokens, s.Text())
	}
	return tokens
}

func TestAStreamGivesWhatASliceDoesHoweverItIsRead(t *testing.T) {
	text := strings.Repeat("żółć\r\n\r\n世界 aaaaa 🙂\r\r\n\xf0\x9f<-->b\n"+strings.Repeat("x", 101)+" ", 40) + "end\xe4\r"
	lines, words := scan(text, bufio.ScanLines), strings.FieldsFunc(text, func(r rune) bool { return r < 128 && isSpace(byte(r)) })
	readers := map[string]func(io.Reader) io.Reader{"bytes": iotest.OneByteReader, "halves": iotest.HalfReader, "early EOF": iotest.DataErrReader}
	eachWay(t, func(t *testing.T, w way) {
		for name, split := range readers {
			w := way{name, w.opts}
			stream := func() ranges.Range[byte] { return ranges.FromReader(split(strings.NewReader(text))) }
			expectAll(t, w, ranges.Runes(stream()), []rune(text)...)
			expectAll(t, w, ranges.Strings(ranges.Lines(stream())), lines...)
			expectAll(t, w, ranges.Lines(stream()).JoinWith('|'), []byte(strings.Join(lines, "|"))...)
			expectAll(t, w, ranges.Lines(stream()).Join(), []byte(strings.Join(lines, ""))...)
			expectAll(t, w, ranges.Strings(stream().Split([]byte("<-->")...)), strings.Split(text, "<-->")...)
			expectAll(t, w, ranges.Strings(stream().Split('a', 'a')), strings.Split(text, "aa")...)
			expectValues(t, w, ranges.Strings(stream().FieldsFunc(isSpace)), words, nil)
			expect(t, w, stream().Count(), len(text))

			dst := make([]byte, len(text)+1)
			if expect(t, w, stream().Into(dst), len(text)); string(dst) != text+"\x00" {
				t.Errorf("%s: Into wrote %.80q", name, dst)
			}
			expectError(t, w, stream().Into(dst[2:]), io.ErrShortBuffer, "Into at stream_test.go")
		}
	})
}

func TestKeysOfAStreamAreTalliedPieceByPiece(t *testing.T) {
	xs := tabulate(5000, func(i int) int { return i * i % 211 })
	key, asMap := func(x int) int { return x % 50 }, func(x int) affine { return affine{uint32(2*x + 1), uint32(x)} }
	eachWay(t, func(t *testing.T, w way) {
		same := func(stream, slice any) {
			t.Helper()
			if !reflect.DeepEqual(stream, slice) {
				t.Errorf("a stream gives %v, and a slice %v", stream, slice)
			}
		}
		all := func(r ranges.Range[int]) (results any) {
			folds := ranges.Both(ranges.ReduceByKey(r, key, asMap, affine.then).Collect(), ranges.CountBy(r, key).Collect())
			results, err := ranges.Both(folds, ranges.Histogram(r, 211).Collect()).Run(t.Context(), w.opts...)
			if err != nil {
				t.Error(err)
			}
			return results
		}
		for _, n := range []int{0, 1, 97, len(xs)} {
			same(all(ranges.FromSeq(slices.Values(xs[:n]))), all(ranges.From(xs[:n])))
		}
		expectError(t, w, ranges.Histogram(ranges.FromSeq(naturals), 1000).Collect(), nil, "Histogram", "1000")
	})
}

func TestAnEndlessSourceEndsWhereItIsNoLongerNeeded(t *testing.T) {
	for _, w := range []way{{"fused", nil}, {"naive", []ranges.Option{ranges.Naive()}}, {"Go loops", on(cpu.Device{MaxISA: cpu.GoLoops})}} {
		before := goleak.IgnoreCurrent()
		for _, r := range []ranges.Range[int]{ranges.FromSeq(naturals), ranges.FromSeq(naturals).Concat(of(-1))} {
			odd := r.Filter(func(x int) bool { return x%2 == 1 })
			expectAll(t, w, r.Drop(5000).Take(2), 5000, 5001)
			expectAll(t, w, odd.TakeWhile(func(x int) bool { return x < 6 }), 1, 3, 5)
			expectAll(t, w, odd.Replicate(2).Take(3), 1, 1, 3)
			expectAll(t, w, ranges.ReplicateBy(r, r).Take(4), 1, 2, 2, 3)
			expectAll(t, w, odd.Slide(2).Reduce1(ranges.Add).Take(2), 4, 8)
			expectAll(t, w, r.Chunk(3).Stride(2).Take(2).Join(), 0, 1, 2, 6, 7, 8)
			expectAll(t, w, ranges.ZipTransform(odd, of(10, 20), ranges.Add), 11, 23)
			expectAll(t, w, ranges.ZipTransform(odd, ranges.Iota(0, math.MaxInt).Filter(func(x int) bool { return x%3 == 0 }), ranges.Add).Take(2), 1, 6)
			expect(t, w, odd.IndexFunc(func(x int) bool { return x > 100_000 }), 50_000)
		}
		expectAll(t, w, ranges.Strings(ranges.Lines(ranges.FromReader(&looping{text: "y\r\n"}))).Take(2), "y", "y")
		expectAll(t, w, ranges.Runes(ranges.FromReader(&looping{text: "世"})).Take(2), '世', '世')

		for _, r := range []ranges.Range[int]{ranges.FromSeq(naturals), ranges.Iota(0, math.MaxInt), ranges.Iota(0, 1<<20).Cycle(1 << 40)} {
			next := 0
			for x, err := range ranges.TransformGroups(r.Filter(func(x int) bool { return x >= 0 }).Slide(2), slices.Min).Values(t.Context(), w.opts...) {
				if x != next || err != nil {
					t.Fatalf("%s: got %d, %v; want %d", w.name, x, err, next)
				}
				if next++; next == 3000 {
					break
				}
			}
		}
		goleak.VerifyNone(t, before)
	}
}

func TestASlowSourceIsNotWaitedFor(t *testing.T) {
	r, w := io.Pipe()
	next, stop := iter.Pull2(ranges.Strings(ranges.Lines(ranges.FromReader(r))).Values(t.Context()))
	defer stop()
	defer w.Close()
	for _, line := range []string{"one", "", "three"} {
		go io.WriteString(w, line+"\r\n") //nolint:errcheck // a failure shows as a missing line
		if got, err, _ := next(); got != line || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, line)
		}
	}

	seen := make(chan struct{})
	waits := func(yield func(byte) bool) {
		for _, c := range "a世" {
			for _, b := range []byte(string(c)) {
				yield(b)
			}
			<-seen
		}
	}
	var got []rune
	for c, err := range ranges.Runes(ranges.FromSeq(waits)).Values(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, c)
		seen <- struct{}{}
	}
	if string(got) != "a世" {
		t.Errorf("got %q", got)
	}
}

func TestAStreamsErrorComesAfterWhatPrecedesIt(t *testing.T) {
	broken := errors.New("broken")
	text := strings.Repeat("ab 世\n", 200)
	stream := func() ranges.Range[byte] {
		return ranges.FromReader(io.MultiReader(strings.NewReader(text+"cu\xe4"), iotest.ErrReader(broken)))
	}
	eachWay(t, func(t *testing.T, w way) {
		expectValues(t, w, stream(), []byte(text+"cu\xe4"), broken)
		expectValues(t, w, ranges.Runes(stream()), []rune(text+"cu"), broken)
		expectValues(t, w, ranges.Strings(ranges.Lines(stream())), scan(text, bufio.ScanLines), broken)
		expectValues(t, w, stream().Concat(ranges.Text("later")), []byte(text+"cu\xe4"), broken)
		expectValues(t, w, ranges.Lines(stream()).Stride(2).Join(), bytes.Repeat([]byte("ab 世"), 100), broken)
		expectValues(t, w, ranges.Transform(stream().Replicate(33), func(byte) bool { return true }), slices.Repeat([]bool{true}, 33*(len(text)+3)), broken)
		expectAll(t, w, stream().Take(2), 'a', 'b')
		expectError(t, w, stream().Count(), broken, "FromReader at stream_test.go")
		expectError(t, w, ranges.Sort(stream()).Collect(), broken)
		expectError(t, w, ranges.CountBy(stream(), isSpace).Collect(), broken)

		inverse := func(x int) (int, error) {
			if x == 700 {
				return 0, broken
			}
			return -x, nil
		}
		expectValues(t, w, ranges.TryTransform(ranges.FromSeq(naturals), inverse), tabulate(700, func(i int) int { return -i }), broken)
		expectError(t, w, ranges.Sum(ranges.FromSeq(naturals).Transform(func(x int) int { return 1 / (x - 700) })), nil, "Transform", "divide by zero")
		expectError(t, w, ranges.FromSeq(func(func(int) bool) { panic(broken) }).Count(), broken, "FromSeq", "panic")
		expectError(t, w, ranges.FromSeq(func(func(int) bool) { runtime.Goexit() }).Count(), nil, "Goexit")
		expectError(t, w, ranges.FromReader(stalled{}).Count(), io.ErrNoProgress)
		expectError(t, w, ranges.ReplicateBy(of(1, 2), ranges.FromSeq(naturals)).Collect(), nil, "ReplicateBy", "don't match")
	})
}

type stalled struct{}

func (stalled) Read([]byte) (int, error) { return 0, nil }

func TestPromise3FloatsOfAStreamDoNotDependOnItsReads(t *testing.T) {
	text := strings.Repeat("floats repeat", 3000)
	sum := func(r io.Reader, workers int) float32 {
		thirds := ranges.Transform(ranges.FromReader(r), func(c byte) float32 { return float32(c) / 3 })
		sum, err := ranges.Sum(thirds).Run(t.Context(), ranges.On(cpu.Device{Workers: workers}))
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	if a, b := sum(strings.NewReader(text), 1), sum(iotest.OneByteReader(strings.NewReader(text)), 3); a != b {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestPromise3FloatsOfALongFileDoNotDependOnWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("its file is several full batches")
	}
	const line, times = "floats repeat\n", 1 << 20
	path := filepath.Join(t.TempDir(), "lines")
	if err := os.WriteFile(path, []byte(strings.Repeat(line, times)), 0o600); err != nil {
		t.Fatal(err)
	}
	file, third := ranges.FromFile(path), func(c byte) float32 { return float32(c) / 3 }
	one, many := way{"1 worker", on(cpu.Device{Workers: 1})}, way{"16 workers", on(cpu.Device{Workers: 16})}
	for _, q := range []ranges.Query[float32]{
		ranges.Sum(ranges.Transform(file, third)),
		ranges.Max(ranges.Transform(file, third).Scan(ranges.Add)),
		ranges.Max(ranges.Transform(ranges.ReduceByKey(file, isSpace, third, ranges.Add), func(p ranges.Pair[bool, float32]) float32 { return p.Second })),
	} {
		want, err := q.Run(t.Context(), one.opts...)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, many, q, want)
	}
	words := ranges.CountBy(ranges.Strings(file.FieldsFunc(func(c byte) bool { return c <= ' ' })), func(s string) string { return s })
	expectAll(t, many, words, []ranges.Pair[string, int]{{First: "floats", Second: times}, {First: "repeat", Second: times}}...)
}

func TestPromise11AStreamTakesAFewBlocksOfMemory(t *testing.T) {
	const line, times = "some words, and more\r\n", 6000
	if testing.Short() {
		t.Skip("it runs thousands of blocks")
	}
	eachWay(t, func(t *testing.T, w way) {
		w.opts = append(slices.Clone(w.opts), ranges.Tiles(256), ranges.MemoryLimit(times*len(line)))
		stream := func() ranges.Range[byte] {
			return ranges.FromReader(io.LimitReader(&looping{text: line}, int64(times*len(line))))
		}
		long := func(w []byte) bool { return bytes.IndexByte(w, 'o') == 1 }
		size := func(s string) int { return len(s) }
		same := func(s string) string { return s }
		words := stream().FieldsFunc(isSpace)
		expect(t, w, ranges.Both(words.Count(), ranges.Sum(words.Sizes())), ranges.Pair[int, int]{First: 4 * times, Second: 17 * times})
		expect(t, w, ranges.Sum(ranges.Transform(ranges.Strings(ranges.Lines(stream())), size)), 20*times)
		expect(t, w, ranges.CountBy(ranges.Strings(stream().FieldsFunc(isSpace)), same).Count(), 4)
		expect(t, w, ranges.Max(stream().FieldsFunc(isSpace).Filter(long).JoinWith('~')), '~')
		expect(t, w, ranges.Max(ranges.Runes(stream())), 'w')
		expect(t, w, ranges.Max(stream().Stride(1000).Concat(stream().Drop(1000))), 'w')
		expect(t, w, ranges.Max(ranges.TransformGroups(stream().Slide(3), slices.Max)), 'w')
		expect(t, w, ranges.Max(ranges.ZipTransform(stream().Filter(isSpace), stream().Drop(1), ranges.Smaller)), ' ')
		expect(t, w, ranges.Max(ranges.Histogram(stream(), 256)), 3*times)
		rows := stream().Chunk(len(line))
		expect(t, w, ranges.Max(ranges.ZipEach(rows, rows.Reduce1(ranges.Smaller), ranges.Add).Join()), 'w'+'\n')
		expectError(t, w, ranges.Max(stream().Concat(stream()).Reverse()), ranges.ErrTooLarge)
	})
}

func TestPromise11AReaderIsReadOnce(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := ranges.FromReader(strings.NewReader("abc"))
		q := r.Concat(r.Reverse(), r).Collect()
		expect(t, w, q, []byte("abccbaabc"))
		expectError(t, w, q, nil, "FromReader", "earlier run")
	})
}

func TestViewsOfAStreamMayBeKept(t *testing.T) {
	xs := tabulate(3000, func(i int) int { return i })
	eachWay(t, func(t *testing.T, w way) {
		views := ranges.TransformGroups(ranges.FromSeq(slices.Values(xs)).Chunk(7), func(w []int) []int { return w })
		expectAll(t, w, views, slices.Collect(slices.Chunk(xs, 7))...)
	})
}

func TestTheLastChunkOfAStreamWaitsForItsEnd(t *testing.T) {
	broken := errors.New("broken")
	text := numberedLines(300)
	eachWay(t, func(t *testing.T, w way) {
		for _, width := range []int{1, 7, 16, len(text), len(text) + 1} {
			want := mapped(slices.Collect(slices.Chunk([]byte(text), width)), func(chunk []byte) string { return string(chunk) })
			expectAll(t, w, ranges.Strings(readerOf(text).Chunk(width)), want...)
			failing := ranges.FromReader(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)))
			expectValues(t, w, ranges.Strings(failing.Chunk(width)), want[:len(text)/width], broken)
		}
		expect(t, w, readerOf("").Chunk(3).Count(), 0)
	})
}
