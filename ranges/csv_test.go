package ranges_test

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/rangefuse/rangefuse/ranges"
)

// expectCSV checks that the records of text, and the error that ends them, are those of package csv.
func expectCSV(t *testing.T, w way, source ranges.Range[byte], text string, comma rune) {
	t.Helper()
	oracle := csv.NewReader(strings.NewReader(strings.TrimPrefix(text, "\ufeff")))
	oracle.Comma = comma
	var want, got [][]string
	record, wantErr := oracle.Read()
	for ; wantErr == nil; record, wantErr = oracle.Read() {
		want = append(want, record)
	}

	gotErr := io.EOF
	for record, err := range ranges.CSV(source, comma).Values(t.Context(), w.opts...) {
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			gotErr = bad
		} else if err != nil {
			t.Fatalf("%.200q: %v", text, err)
		} else {
			got = append(got, record)
		}
	}
	if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(gotErr, wantErr) {
		t.Fatalf("%s: %.200q gives %.200q, %v; want %.200q, %v", w.name, text, fmt.Sprint(got), gotErr, fmt.Sprint(want), wantErr)
	}
	if len(want) > 0 && !errors.Is(wantErr, io.EOF) {
		return
	}
	for k := range 3 * min(len(want), 1) { // by the other way, in which Go cuts no record
		column := k * (len(want[0]) - 1) / 2
		field := func(fields []string) string { return fields[column] }
		expectAll(t, w, ranges.TransformGroups(ranges.CSV(ranges.Text(text), comma), field), mapped(want, field)...)
	}
}

var awkwardCSV = []string{
	"", "\n", "\r", "\r\n\r\n", ",", "a", "a\r", "a\r\r\n", "a,b\nc,d", "a,b\r\n\r\nc,d\r\n", "a\rb,c\n", " a , b \n", `""`, `"",""` + "\r",
	`"a,b","c""d"` + "\n" + `"e` + "\r\n" + `f",""""`, "\"a\n\n\"\n\"\r\"\n",
	"\ufeff", "\ufeff\n", "\ufeffa,b\n\ufeffc,d", "\ufeff\"a\",b\n", "a\n\ufeff\"b\"\n", "a,\xbf\"b\n\"\n",
	"a,b\nc\nd,e\n", "a\n\n\"b\nc\",d\n", "a,b\nc,d\"e\nf,g\n", "a,b\n\"c\"d,e\n", "a,b\n\"c,d\ne,f\n", "a,b\n\"c\nd\" ,e\n", "a,b\nc\"\n", `"a"` + "\r\r\n",
	"\ufeff\ufeffa", "ab\xbf\"c\"", "\ufeffa\nb\"", "\"a\"\r,b", "\"a\"\r\"", "\"a\"\xe2", "\"a\"\xe2\x86b", "\"a\"\xe2\x86\n", "\"a\r\",\"\"\r\n,\r",
}

func TestCSVIsThatOfPackageCSV(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		for _, text := range awkwardCSV {
			expectCSV(t, w, ranges.Text(text), text, ',')
			expectCSV(t, w, ranges.FromReader(iotest.OneByteReader(strings.NewReader(text))), text, ',')
			text = strings.ReplaceAll(text, ",", "→")
			expectCSV(t, w, ranges.From([]byte(text)), text, '→')
		}
	})
}

// drawnCSV returns records that package csv has written, in which one byte may then have been changed.
func drawnCSV(r *rand.Rand, records int, comma rune) string {
	pieces := []string{"a", "bcdefghij", strings.Repeat("k", 70), `"`, "\n", "\r", "\r\n", " ", string(comma), "←", "\xbf"}
	var text strings.Builder
	out, fields, plain := csv.NewWriter(&text), 1+r.IntN(12), r.IntN(3) == 0
	out.Comma, out.UseCRLF = comma, r.IntN(2) == 0
	for range records {
		_ = out.Write(tabulate(fields, func(int) (field string) { // a Builder can't fail
			for range r.IntN(4) {
				if plain {
					field += pieces[r.IntN(2)]
				} else {
					field += pieces[r.IntN(len(pieces))]
				}
			}
			return field
		}))
	}
	out.Flush()
	if at := r.IntN(2 * text.Len()); at < text.Len() {
		return text.String()[:at] + pieces[r.IntN(len(pieces))] + text.String()[at+1:]
	}
	return text.String()
}

func TestRandomCSVIsThatOfPackageCSV(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := rand.New(rand.NewPCG(1, 2))
		for i := range orIfShort(60, 12) {
			comma := []rune{',', ',', '\t', '→'}[i%4]
			text := drawnCSV(r, 1+r.IntN(300), comma)
			expectCSV(t, w, ranges.From([]byte(text)), text, comma)
			expectCSV(t, w, ranges.FromReader(iotest.HalfReader(strings.NewReader(text))), text, comma)
		}
	})
}

func FuzzCSV(f *testing.F) {
	for _, text := range awkwardCSV {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		expectCSV(t, way{}, ranges.Text(text), text, ',')
		expectCSV(t, way{}, ranges.FromReader(strings.NewReader(text)), text, '¿')
	})
}

func TestFuncsOfRecordsSeeTheirFields(t *testing.T) {
	const n = 5000
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "%d,\"the \"\"%d\"\"\",%d.5\r\n", i, i%3, i)
	}
	name := func(i int) string { return fmt.Sprintf(`the "%d"`, i%3) }
	eachWay(t, func(t *testing.T, w way) {
		eachSource(text.String(), func(source func() ranges.Range[byte]) {
			records := func() ranges.Groups[string] { return ranges.CSV(source(), ',') }
			second := func(fields []string) string { return fields[1] }
			ids := ranges.TryTransformGroups(records().Drop(1), func(fields []string) (int, error) { return strconv.Atoi(fields[0]) })
			expect(t, w, ranges.Sum(ids), n*(n-1)/2)
			expect(t, w, records().Count(), n)
			expectAll(t, w, ranges.TransformGroups(records(), second), tabulate(n, name)...)
			expectAll(t, w, records().DropEach(1).TakeEach(1).Join(), tabulate(n, name)...)
			expectAll(t, w, ranges.TransformGroups(records().Stride(1000), itself), tabulate(5, func(i int) []string {
				return []string{fmt.Sprint(1000 * i), name(1000 * i), fmt.Sprint(1000*i, ".5")}
			})...)
			expectAll(t, w, ranges.CountBy(ranges.TransformGroups(records(), second), itself), reducedByKey(tabulate(n, name), func(int) int { return 1 }, ranges.Add)...)
			expect(t, w, records().Filter(func(fields []string) bool { return fields[0] == "7" }).Collect(), [][]string{{"7", name(7), "7.5"}})
		})
	})
}

func TestAFuncGetsOnlyTheFieldsThatItReads(t *testing.T) {
	rows := tabulate(3000, func(i int) []string {
		return []string{strconv.Itoa(i), "a \"note\",\nof two lines", []string{"x, y", "", "z"}[i%3], strconv.Itoa(i % 9)}
	})
	var text strings.Builder
	if err := csv.NewWriter(&text).WriteAll(rows); err != nil {
		t.Fatal(err)
	}
	records := ranges.CSV(ranges.From([]byte(text.String())), ',')
	name, digit := func(fields []string) string { return fields[2] }, func(fields []string) int { return int(fields[3][0] - '0') }
	type row = ranges.Pair[string, int]
	sums := ranges.ReduceByKey(ranges.TransformGroups(records.Filter(func(fields []string) bool { return fields[0] != "0" }), func(fields []string) row { return row{name(fields), digit(fields)} }),
		func(r row) string { return r.First }, func(r row) int { return r.Second }, ranges.Add)
	want := reducedByKey(mapped(rows[1:], name), func(i int) int { return digit(rows[i+1]) }, ranges.Add)
	expectInKernel(t, "sums", byAtomics, sums, want)
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, sums, want...)
		column := 0
		sizes := ranges.Sum(ranges.TransformGroups(records, func(fields []string) int { return len(fields[column]) }))
		for column = range 4 {
			expect(t, w, sizes, fold(0, mapped(rows, func(fields []string) int { return len(fields[column]) }), ranges.Add))
		}
		column = 4
		if failed, ok := errors.AsType[*ranges.PanicError](errorOf(t, w, sizes, nil, "TransformGroups at", "out of range")); !ok || failed.Index != 0 {
			t.Errorf("got %#v, want a panic at the first record", failed)
		}
	})
}

func TestABadRecordIsAnErrorEvenIfItIsSkipped(t *testing.T) {
	text := strings.Repeat("a,b\n", 3000) + "c\n" + "d,e\n"
	eachWay(t, func(t *testing.T, w way) {
		eachSource(text, func(source func() ranges.Range[byte]) {
			expectError(t, w, ranges.CSV(source(), ',').Count(), csv.ErrFieldCount, "CSV at", "line 3001")
			expectError(t, w, ranges.CSV(source(), ',').Drop(3001).Collect(), csv.ErrFieldCount)
			expect(t, w, ranges.CSV(source(), ',').Take(3000).Count(), 3000)
		})
	})
	for _, comma := range []rune{0, '"', '\n', '\r', -1, 0xfffd} {
		expectError(t, way{}, ranges.CSV(ranges.Text("a"), comma).Count(), nil, "can't separate fields")
	}
}

func TestAStrayQuoteDoesNotSwallowAStream(t *testing.T) {
	for start, want := range map[string]error{"a,b\nc,d\"e\n": csv.ErrBareQuote, "a,b\nc,\"d\n": csv.ErrQuote} {
		endless := ranges.FromReader(io.MultiReader(strings.NewReader(start), &looping{text: strings.Repeat("f,"+strings.Repeat("g", 500)+"\n", 100)}))
		expectError(t, limited(256<<20), ranges.CSV(endless, ',').Count(), want, "line 2")
	}
}

func TestFieldsAreNotAllocated(t *testing.T) {
	needLifting(t)
	const n = 50_000
	text := []byte(strings.Repeat("1,\"a \"\"b\"\"\",22,333\n", n))
	for name, q := range map[string]ranges.Query[int]{
		"CSV":       ranges.Sum(ranges.TransformGroups(ranges.CSV(ranges.From(text), ','), func(fields []string) int { return len(fields[3]) })),
		"SplitEach": ranges.Sum(ranges.TransformGroups(ranges.SplitEach(ranges.Lines(ranges.From(text)), ','), func(fields [][]byte) int { return len(fields[3]) })),
	} {
		if made := allocations(t, func() ranges.Query[int] { return q }, 3*n); made > n/100 {
			t.Errorf("%s makes %v allocations for %d lines", name, made, n)
		}
	}
}
