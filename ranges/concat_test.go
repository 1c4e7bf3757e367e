package ranges_test

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rangefuse/rangefuse/ranges"
)

func readerOf(text string) ranges.Range[byte] {
	return ranges.FromReader(iotest.HalfReader(strings.NewReader(text)))
}

// sourcesOfText are in memory, streams, and some of each.
var sourcesOfText = []func(i int, text string) ranges.Range[byte]{
	func(_ int, text string) ranges.Range[byte] { return ranges.Text(text) },
	func(_ int, text string) ranges.Range[byte] { return readerOf(text) },
	func(i int, text string) ranges.Range[byte] {
		return []ranges.Range[byte]{readerOf(text), ranges.From([]byte(text))}[i%2]
	},
}

// concatOf joins what part makes of each text, in a loop that starts from nothing.
func concatOf[R interface{ Concat(...R) R }](texts []string, part func(i int, text string) R) (all R) {
	for i, text := range texts {
		all = all.Concat(part(i, text))
	}
	return all
}

func TestTheLinesOfSeveralTexts(t *testing.T) {
	texts := []string{"a\nb", "", "\nc\r", "\n", "\r", numberedLines(700), "d\r\n\r\n", "e"}
	var want []string
	for _, text := range texts {
		want = append(want, scan(text, bufio.ScanLines)...)
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range sourcesOfText {
			lines := func(i int, text string) ranges.Groups[byte] { return ranges.Lines(source(i, text)) }
			expectAll(t, w, ranges.Strings(concatOf(texts, lines)), want...)
			expectAll(t, w, concatOf(texts, lines).Join(), []byte(strings.Join(want, ""))...)
			expectAll(t, w, concatOf(texts, func(i int, text string) ranges.Range[string] { return ranges.Strings(lines(i, text)) }), want...)
			expectAll(t, w, concatOf(texts, source), []byte(strings.Join(texts, ""))...)

			pieces := concatOf(texts, func(i int, text string) ranges.Groups[[]byte] { return ranges.SplitEach(lines(i, text), '1') })
			expectAll(t, w, pieces.Sizes(), mapped(want, func(line string) int { return strings.Count(line, "1") + 1 })...)
			pieces = concatOf(texts, func(i int, text string) ranges.Groups[[]byte] { return ranges.SplitEach(lines(i, text), '1') })
			second := ranges.TransformGroups(pieces.DropEach(1).TakeEach(1), func(some [][]byte) string { return string(bytes.Join(some, nil)) })
			expectAll(t, w, second, mapped(want, func(line string) string { return strings.Split(line+"1", "1")[1] })...)
		}
	})
}

func TestTheRecordsOfSeveralTexts(t *testing.T) {
	texts := []string{
		"h\n\ufeffa\nb\r\r\n", "", "\ufeffh,i\n\"c\r\n\",\"\"\"\"\r\n\r\nd,e", "h", "h\n\"\"\nf\r\r", "h,i,j\n" + strings.Repeat("k,\"l,\",m\n", 300),
	}
	var want [][]string
	for _, text := range texts {
		records, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff"))).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, records[min(len(records), 1):]...)
	}
	first := func(fields []string) string { return fields[0] }
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range sourcesOfText {
			body := func(i int, text string) ranges.Groups[string] { return ranges.CSV(source(i, text), ',').Drop(1) }
			expect(t, w, concatOf(texts, body).Collect(), want)
			expectAll(t, w, ranges.TransformGroups(concatOf(texts, body), first), mapped(want, first)...)

			others := concatOf(texts, body).Concat(ranges.CSV(source(0, "a,b;c"), ';'), of("d", "e", "f").Chunk(2))
			expect(t, w, others.Collect(), append(slices.Clone(want), []string{"a,b", "c"}, []string{"d", "e"}, []string{"f"}))

			for text, cause := range map[string]error{"h\na\n\"b": csv.ErrQuote, "h\na\nb,c\n": csv.ErrFieldCount} {
				bad := concatOf([]string{"h\n\nx\n", text, "h\"\n"}, body)
				if parsing, _ := errors.AsType[*csv.ParseError](errorOf(t, w, bad.Count(), cause)); parsing == nil || parsing.StartLine != 3 {
					t.Errorf("%q: got %v, want an error on its own line 3", text, parsing)
				}
				expectAll(t, w, ranges.TransformGroups(concatOf([]string{"h\n\nx\n", text}, body), first).Take(2), "x", "a")
			}
		}
	})
}

func TestAPartIsReadOnlyInItsTurn(t *testing.T) {
	broken := errors.New("broken")
	lines := func() ranges.Range[string] {
		failing := ranges.FromReader(io.MultiReader(strings.NewReader("c\nd"), iotest.ErrReader(broken)))
		return ranges.Strings(ranges.Lines(readerOf("a\nb")).Concat(ranges.Lines(failing), ranges.Lines(ranges.FromFile("no such file"))))
	}
	fused := way{"fused", nil}
	expectValues(t, fused, lines(), []string{"a", "b", "c"}, broken)
	expectAll(t, fused, lines().Take(2), "a", "b")
	expectError(t, fused, ranges.Lines(readerOf("a")).Concat(ranges.Lines(ranges.FromFile("no such file"))).Count(), os.ErrNotExist)
}

func TestManyFilesTakeTheMemoryOfOne(t *testing.T) {
	const files, lines = 120, 9000
	paths := slices.Repeat([]string{fileOf(t, numberedLines(lines))}, files)
	w := limited(4 << 20)
	expect(t, w, concatOf(paths, func(_ int, path string) ranges.Groups[byte] { return ranges.Lines(ranges.FromFile(path)) }).Count(), files*lines)
	expect(t, w, concatOf(paths, func(_ int, path string) ranges.Groups[string] { return ranges.CSV(ranges.FromFile(path), ',') }).Count(), files*lines)
}

func TestAFileIsClosedAtItsEnd(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it looks in /proc")
	}
	path := fileOf(t, "a\nb")
	all := concatOf(slices.Repeat([]string{path}, 20), func(_ int, path string) ranges.Groups[byte] { return ranges.Lines(ranges.FromFile(path)) })
	for _, err := range all.Values(t.Context()) {
		descriptors, _ := os.ReadDir("/proc/self/fd")
		open := slices.DeleteFunc(descriptors, func(d os.DirEntry) bool {
			target, _ := os.Readlink("/proc/self/fd/" + d.Name())
			return target != path
		})
		if err != nil || len(open) > 1 {
			t.Fatalf("%d files are open, and the error is %v", len(open), err)
		}
	}
}

func TestAFuncMayKeepPartOfAGroupThatGoHasMade(t *testing.T) {
	xs := tabulate(3000, func(i int) int { return i })
	want := [][]int{{2, 3}}
	for chunk := range slices.Chunk(xs, 3) {
		want = append(want, chunk[1:])
	}
	eachWay(t, func(t *testing.T, w way) {
		groups := of(3, 2, 1).Chunk(3).SortEach(cmp.Compare[int]).Concat(ranges.From(xs).Chunk(3))
		expectAll(t, w, ranges.TransformGroups(groups, func(group []int) []int { return group[1:] }), want...)
	})
}

func TestAConcatThatIsDoneWithDoesNotHoldAStream(t *testing.T) {
	const lines = 1 << 20
	text, w := strings.Repeat("abcdefg\n", lines), limited(2<<20)
	for _, first := range []string{"", "a\nb\nc\n"} {
		long := ranges.Lines(readerOf(text))
		all := ranges.Lines(readerOf(first)).Concat(long, ranges.Lines(readerOf("x")))
		expect(t, w, ranges.Both(all.Take(2).Count(), long.Count()), ranges.Pair[int, int]{First: 2, Second: lines})

		both := readerOf(first).Concat(readerOf(text))
		expect(t, w, ranges.Both(both.Any(isSpace), both.Count()), ranges.Pair[bool, int]{First: true, Second: len(first + text)})
	}
	expect(t, w, ranges.Lines(ranges.Text(text)).Concat(ranges.Lines(ranges.Text("x"))).Count(), lines+1)
}

func TestManySlicesInTurn(t *testing.T) {
	xs := tabulate(30_000, func(i int) int { return i })
	parts := mapped(slices.Collect(slices.Chunk(xs, 2900)), ranges.From[[]int])
	eachWay(t, func(t *testing.T, w way) {
		all := parts[0].Concat(parts[1:]...)
		expectAll(t, w, all, xs...)
		expectAll(t, w, all.Drop(2899).Take(2), 2899, 2900)
		expectAll(t, w, all.Reverse().Take(2), 29_999, 29_998)
		expectValues(t, w, all, xs, nil)
	})
}

func TestManySlicesAreNotCopiedWhole(t *testing.T) {
	const parts, n = 12, 1 << 17
	part := ranges.From(tabulate(n, func(i int) int { return i }))
	all, w := part.Concat(slices.Repeat([]ranges.Range[int]{part}, parts-1)...), limited(4*n*8)
	expect(t, w, all.Count(), parts*n)
	expect(t, w, ranges.Max(all), n-1)
	expect(t, w, ranges.CountBy(all, func(x int) int { return x % 5 }).Count(), 5)
	expectAll(t, w, all.Reverse().Take(2), n-1, n-2)
	expectAll(t, w, ranges.Gather(all, of(3*n+1)), 1)
	expectAll(t, w, ranges.Iota(0, math.MaxInt/2).Chunk(1<<25).JoinWith(-1).Take(3), 0, 1, 2)
}
