// Stations prints the lowest, mean and highest reading of each weather station,
// from lines such as "Tromsø;-4.2". Blank lines are skipped, and so are the quotes
// and empty cells that a spreadsheet adds.
//
//	go run ./examples/stations [FILE]
//
// The file is streamed. It takes three passes to find the lines, parse them and
// tally them, and three short ones to sort the stations.
package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

const sample = "Tromsø;-4.2\nLima;19.0\n東京;8.5\nLima;23.4\nTromsø;1.6\nLima;20.0\n"

type (
	line     = ranges.Pair[int, string] // its number counts from 0
	station  = ranges.Pair[string, readings]
	readings struct{ n, min, sum, max float64 }
)

func merge(a, b readings) readings {
	return readings{a.n + b.n, min(a.min, b.min), a.sum + b.sum, max(a.max, b.max)}
}

// bare returns text without what may lie around a cell.
func bare(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r == '"' || r == ';' || unicode.IsSpace(r) })
}

func parse(l line) (station, error) {
	name, number, _ := strings.Cut(l.Second, ";")
	x, err := strconv.ParseFloat(bare(number), 64)
	switch name = bare(name); {
	case !utf8.ValidString(name):
		return station{}, fmt.Errorf("line %d: %.40q isn't UTF-8", l.First+1, name)
	case name == "" || err != nil || math.IsNaN(x) || math.IsInf(x, 0):
		return station{}, fmt.Errorf("line %d: got %.40q, want a name and a number, as in Lima;19.5", l.First+1, l.Second)
	}
	return station{First: norm.NFC.String(name), Second: readings{1, x, x, x}}, nil // é has two spellings
}

func stationsOf(text ranges.Range[byte]) ranges.Range[station] {
	lines := ranges.Enumerate(ranges.Strings(ranges.Lines(text))).
		Filter(func(l line) bool { return bare(l.Second) != "" })
	name, value := func(s station) string { return s.First }, func(s station) readings { return s.Second }
	return ranges.SortBy(ranges.ReduceByKey(ranges.TryTransform(lines, parse), name, value, merge), name)
}

func run(d *demo.Demo) error {
	in, err := d.Open(sample)
	if err != nil {
		return err
	}
	stations, err := demo.Run(d, stationsOf(d.Stream(in)).Collect())
	for _, s := range stations {
		r := s.Second
		d.Printf("%7.1f %7.1f %7.1f  %s\n", r.min, r.sum/r.n, r.max, s.First)
	}
	return err
}

func main() { demo.MainWithFile(run) }
