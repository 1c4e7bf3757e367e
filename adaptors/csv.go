package adaptors

import (
	"encoding/csv"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors/internal/fields"
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// CSV yields the fields of each record, as package csv reads them. A scan of the quotes finds the commas and
// the line ends that count, and all errors. A func that reads a few fields gets just those. For any other use Go cuts the record.
func CSV(call prim.Call, in *Range, comma rune) *Groups {
	valid := utf8.ValidRune(comma) && !strings.ContainsRune("\x00\"\r\n\ufffd", comma)
	s := newStage(call, prim.Discovered, in.stage).require(valid, "%q can't separate fields", comma)
	f := &format{
		comma: string(comma), field: prim.Builtin(prim.Func3(fields.View)),
		recipe:     recipe{elem: prim.TypeOf[string](), source: letter, views: true, newMaker: func(lent bool) maker { return parsing(string(comma), lent) }},
		wellFormed: prim.Checking(prim.Builtin(prim.Func2(wellFormed(comma)))), isAsLong: prim.Checking(prim.Builtin(prim.Func2(isAsLong))),
	}
	f.split = f.asFunc(drop(0))
	return s.makes(f.elem, func(b *builder) groups { return f.of(b, b.elements(in), true) })
}

// A format is CSV with one comma. Its recipe makes the fields of a record.
type format struct {
	recipe
	comma                string
	split, field         *prim.Func // as OfFields takes them
	wellFormed, isAsLong *prim.Func
}

// of returns the records of text. Unless it checks them they must be well formed, but needn't have as many fields as each other.
func (f *format) of(b *builder, text *prim.Node, checks bool) groups {
	p := piecesOf(b, marksOfCSV(b, text, f.comma))
	good := within(b, p.start.Domain)
	if checks {
		all := prim.Spans{Elements: p.x, Start: p.start, Size: b.Sub(p.next, p.start), With: b.Select(p.bad, p.line, b.Lit(0))}
		good = within(b, b.Checked(b.MapGroups(f.wellFormed, letter.Slice(), all)).Domain)
	}
	some := good.Then(b.Filter(good.Pick(b.Less(p.start, p.end))))
	size := some.Pick(b.Add(p.commas, b.Lit(1)))
	if checks {
		alike := b.Or(b.First(size.Domain), b.Eq(size, b.Prev(size)))
		some = some.Then(within(b, b.Checked(b.Map(f.isAsLong, nil, alike, some.Pick(p.line))).Domain))
	}
	lines := groups{x: p.x, start: some.Pick(p.start), size: some.Pick(b.Sub(p.end, p.start))}
	return groups{
		size: b.On(some.Domain, size), nonEmpty: true, slices: b.making(f.recipe, lines),
		records: &records{f, lines, func(k int) *prim.Node { return some.Pick(p.after(k)) }},
	}
}

// within selects the lanes of d.
func within(b *builder, d *prim.Domain) prim.Selection {
	return b.Slice(d, index.Slice{Step: 1, Count: index.Unlimited}, nil)
}

// records are groups of strings that are the fields of some text.
type records struct {
	*format
	text  groups
	after func(k int) *prim.Node // as in csvPieces
}

func (r *records) keeping(some prim.Selection) *records {
	if r == nil {
		return nil
	}
	kept := *r
	kept.text, kept.after = r.text.keeping(some), func(k int) *prim.Node { return some.Pick(r.after(k)) }
	return &kept
}

// viewFields returns f of each record, of so many fields, with only those found that f reads. It returns nil unless the planner can tell which.
func (b *builder) viewFields(r *records, size *prim.Node, f *prim.Func) *prim.Node {
	f, read := b.OfFields(f, r.split, r.field)
	if f == nil {
		return nil
	}
	spans := []*prim.Node{size}
	for _, k := range read {
		start, end := b.Lit(0), b.Sub(r.after(k+1), b.Lit(len(r.comma)))
		if k > 0 {
			start = r.after(k)
		}
		spans = append(spans, start, b.Select(b.Less(b.Lit(k+1), size), end, r.text.size))
	}
	return b.MapGroups(f, letter.Slice(), prim.Spans{Elements: r.text.x, Start: r.text.start, Size: r.text.size, With: b.Tuple(spans...)})
}

func parsing(comma string, lent bool) maker {
	p := &fields.Parser{Comma: comma}
	return func(to *prim.SliceHeader, from prim.SliceHeader, _ int) {
		if to.Len == 0 && lent {
			p.Unquoted = p.Unquoted[:0]
		}
		all := (*[]string)(unsafe.Pointer(to))
		*all = p.Parse(*all, prim.Column[byte](from.Data, from.Len))
	}
}

// A malformed is a record that has an error, up to that.
type malformed struct {
	text  []byte
	line  int
	comma rune
}

func (m malformed) Failure() error {
	if len(m.text) > longestRecord {
		return fmt.Errorf("the record on line %d has more than 2 GiB", m.line)
	}
	err := fields.Explain(m.text, m.line, m.comma)
	if len(m.text) >= longestOpenQuote {
		return fmt.Errorf("a record has more than %d MiB: %w", longestOpenQuote>>20, err)
	}
	return err
}

// wellFormed returns a func that fails on a record unless its line is 0.
func wellFormed(comma rune) func(text []byte, line int) bool {
	return func(text []byte, line int) bool {
		if line != 0 {
			panic(malformed{text, line, comma})
		}
		return true
	}
}

// A misfit is the line of a record that has another number of fields than the first.
type misfit int

func (line misfit) Failure() error {
	return &csv.ParseError{StartLine: int(line), Line: int(line), Column: 1, Err: csv.ErrFieldCount}
}

func isAsLong(alike bool, line int) bool {
	if !alike {
		panic(misfit(line))
	}
	return true
}
