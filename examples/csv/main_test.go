package main

import (
	"encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	const alphabet = "abc ,\"\n"
	var text strings.Builder
	var want []row
	random, w := rand.New(rand.NewPCG(1, 2)), csv.NewWriter(&text)
	for range 10_000 {
		fields := make([]string, 1+random.IntN(6))
		for i := range fields {
			for range random.IntN(9) {
				fields[i] += string(alphabet[random.IntN(len(alphabet))])
			}
		}
		start := text.Len()
		if err := w.WriteAll([][]string{fields}); err != nil {
			t.Fatal(err)
		}
		written := text.String()[start : text.Len()-1]
		want = append(want, row{text: len(written) - strings.Count(written, " ") - strings.Count(written, "\n"), commas: len(fields) - 1, quotes: strings.Count(written, `"`), newlines: strings.Count(written, "\n")})
	}
	demotest.Check(t, rowsOf(ranges.Text(text.String()), ',').Collect(), 1, demotest.Equal(append(want, row{})))
}

func TestReadsTextHoweverItWasSaved(t *testing.T) {
	demotest.Prints(t, run, "3 rows of 2 fields separated by \",\"\n")
	demotest.Reads(t, run, sample, "3 rows of 2 fields separated by \",\"\n")
	demotest.Reads(t, run, "\"a\",\"\",\n,,\n", "2 rows of 3 fields separated by \",\"\n")
	demotest.Reads(t, run, "", "0 rows")
	demotest.Reads(t, run, "a,b\n \t\nc,d\n", "2 rows of 2 ")
}

func TestTakesAnotherSeparator(t *testing.T) {
	t.Cleanup(func() { *separator = "," })
	for _, *separator = range []string{";", "\t"} {
		demotest.Reads(t, run, strings.ReplaceAll("a|\"b|c\"|1,5\n||\n", "|", *separator), "2 rows of 3 ")
	}
	for _, *separator = range []string{"", `\t`, `"`} {
		demotest.Rejects(t, run, "a\n", "-sep is ")
	}
}

func TestNamesTheFirstBadLine(t *testing.T) {
	for _, bad := range []string{`a,"open`, "a,5\" nail\nb,6\" nail", `a,"b"c`, `a, "b"`, `"a";"b"`, "a,b\rc", "a", "a,b,c"} {
		demotest.Rejects(t, run, "x,\"two\nlines\"\r\n\n"+bad+"\n", "line 4: ")
	}
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "SplitWhere") }
