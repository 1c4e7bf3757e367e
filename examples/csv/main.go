// Csv counts the rows and fields of a comma-separated file, whose quoted fields
// may hold commas and newlines. Blank lines are skipped.
//
//	go run ./examples/csv [-sep CHARACTER] [FILE]
//
// A byte is inside quotes if an odd number of them come before it, and that is
// a scan. The file is streamed, in one pass.
package main

import (
	"flag"
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

const sample = "name,note\nZoë,\"tea, no milk\"\n李,\"said \"\"later\"\"\nand left\"\n"

var separator = flag.String("sep", ",", "what separates fields, such as ; or a tab")

// A row counts kinds of bytes. Text is all but white space. A stray is one that can't follow the byte before it.
type row struct{ text, commas, quotes, newlines, strays int }

func (a row) add(b row) row {
	return row{a.text + b.text, a.commas + b.commas, a.quotes + b.quotes, a.newlines + b.newlines, a.strays + b.strays}
}

func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

func count(comma, before, c byte, quoted bool) row {
	opensLate := c == '"' && quoted && before != comma && before != '\n' && before != '"'
	endsLate := !quoted && (before == '\r' || before == '"' && c != '"' && c != comma && c != '\r')
	return row{one(c > ' ' || c == comma), one(c == comma && !quoted), one(c == '"'), one(c == '\n'), one(opensLate || endsLate)}
}

func rowsOf(text ranges.Range[byte], comma byte) ranges.Range[row] {
	quoted := ranges.Transform(text, func(c byte) bool { return c == '"' }).Scan(func(a, b bool) bool { return a != b })
	ends := ranges.ZipTransform(text, quoted, func(c byte, quoted bool) bool { return c == '\n' && !quoted })
	before := text.ExclusiveScan('\n', func(_, c byte) byte { return c })
	counts := ranges.ZipTransform3(before, text, quoted, func(before, c byte, quoted bool) row { return count(comma, before, c, quoted) })
	return counts.SplitWhere(ends).Reduce(row{}, row.add)
}

func run(d *demo.Demo) error {
	if len(*separator) != 1 || strings.ContainsAny(*separator, "\"\r\n") {
		return fmt.Errorf("-sep is %q, want one ASCII character that is no quote or newline", *separator)
	}
	in, err := d.Open(sample)
	if err != nil {
		return err
	}
	line, rows, columns := 1, 0, 0
	for r, err := range demo.Values(d, rowsOf(d.Stream(in), (*separator)[0])) {
		switch {
		case err != nil:
			return err
		case r.strays > 0 || r.quotes%2 == 1:
			return fmt.Errorf("line %d: a quote is unclosed or not next to %q (see -sep), or a CR has no LF", line, *separator)
		case r.text > 0 && rows > 0 && r.commas+1 != columns:
			return fmt.Errorf("line %d: got %d fields separated by %q (see -sep), want %d as in the first row", line, r.commas+1, *separator, columns)
		case r.text > 0:
			rows, columns = rows+1, r.commas+1
		}
		line += r.newlines + 1
	}
	d.Printf("%d rows of %d fields separated by %q\n", rows, columns, *separator)
	return nil
}

func main() { demo.MainWithFile(run) }
