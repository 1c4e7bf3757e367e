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

// longestRecord is how much of a stream a quote that is never closed can take into memory.
const longestRecord = 32 << 20

// CSV yields the fields of each record, as package csv reads them. A scan of the quotes finds the commas and
// the line ends that count, and all errors. A func that reads a few fields gets just those. For any other use Go cuts the record.
func CSV(call prim.Call, in *Range, comma rune) *Groups {
	valid := utf8.ValidRune(comma) && !strings.ContainsRune("\x00\"\r\n\ufffd", comma)
	s := newStage(call, prim.Discovered, in.stage).require(valid, "%q can't separate fields", comma)
	separator := string(comma)
	r := recipe{elem: prim.TypeOf[string](), source: letter, views: true, newMaker: func(lent bool) maker { return parsing(separator, lent) }}
	wellFormed, isAsLong := prim.Checking(prim.Builtin(prim.Func2(wellFormed(comma)))), prim.Checking(prim.Builtin(prim.Func2(isAsLong)))
	split, field := r.asFunc(drop(0)), prim.Builtin(prim.Func3(fields.View))
	return s.makes(r.elem, func(b *builder) groups {
		p := piecesOf(b, marksOfCSV(b, b.elements(in), separator))
		check := b.MapGroups(wellFormed, letter.Slice(), prim.Spans{Elements: p.x, Start: p.start, Size: b.Sub(p.next, p.start), With: b.Select(p.bad, p.line, b.Lit(0))})
		good := within(b, b.Checked(check).Domain)
		some := good.Then(b.Filter(good.Pick(b.Less(p.start, p.end))))

		size := some.Pick(b.Add(p.commas, b.Lit(1)))
		alike := b.Or(b.First(size.Domain), b.Eq(size, b.Prev(size)))
		some = some.Then(within(b, b.Checked(b.Map(isAsLong, nil, alike, some.Pick(p.line))).Domain))

		text := groups{x: p.x, start: some.Pick(p.start), size: some.Pick(b.Sub(p.end, p.start))}
		return groups{
			size: b.On(some.Domain, size), nonEmpty: true, slices: b.making(r, text),
			records: &records{text, split, field, len(separator), func(k int) *prim.Node { return some.Pick(p.after(k)) }},
		}
	})
}

// within selects the lanes of d.
func within(b *builder, d *prim.Domain) prim.Selection {
	return b.Slice(d, index.Slice{Step: 1, Count: index.Unlimited}, nil)
}

// csvMarks are what is known of each byte of x. One that stands for several bytes is on the last of them.
type csvMarks struct {
	x, lf, cr     *prim.Node
	quoted        *prim.Node // it lies between quotes, or opens them
	comma         *prim.Node // outside quotes
	byteOrderMark *prim.Node
	bad           *prim.Node // it is sure to be an error
	unfinished    *prim.Node // the text can't end with it
}

func marksOfCSV(b *builder, x *prim.Node, separator string) csvMarks {
	tests := map[byte]*prim.Node{}
	is := func(want byte) *prim.Node {
		if tests[want] == nil {
			tests[want] = b.Map(prim.Builtin(prim.Func1(func(c byte) bool { return c == want })), nil, x)
		}
		return tests[want]
	}
	match := func(starts *prim.Node, pattern string) *prim.Node {
		ends := b.And(starts, is(pattern[0]))
		for _, c := range []byte(pattern[1:]) {
			ends = b.And(b.Prev(ends), is(c))
		}
		return ends
	}
	first, quote := b.First(x.Domain), is('"')
	m := csvMarks{x: x, lf: is('\n'), cr: is('\r'), byteOrderMark: match(first, "\ufeff")}
	m.quoted = b.Prefix(prim.Builtin(prim.Operator(func(a, b bool) bool { return a != b })), quote, nil, true)
	comma := match(nil, separator)

	// A quote opens only at the start of a field, or just after one has closed.
	mayOpen := b.Or(first, b.Prev(b.Or(b.Or(comma, quote), b.Or(m.lf, m.byteOrderMark))))
	m.bad, m.unfinished = b.And(b.And(quote, m.quoted), b.Not(mayOpen)), m.quoted

	// One that closes comes before another, the end of the line, or all the bytes of a comma.
	closed := b.Prev(b.And(quote, b.Not(m.quoted)))
	m.bad = b.Or(m.bad, b.And(closed, b.Not(b.Or(b.Or(is(separator[0]), quote), b.Or(m.lf, m.cr)))))
	m.bad = b.Or(m.bad, b.And(b.Prev(b.And(closed, m.cr)), b.Not(m.lf)))
	for i := 1; i < len(separator); i++ {
		begun := match(closed, separator[:i])
		m.bad, m.unfinished = b.Or(m.bad, b.And(b.Prev(begun), b.Not(is(separator[i])))), b.Or(m.unfinished, begun)
	}
	m.comma = b.And(comma, b.Not(b.Or(b.Or(m.quoted, m.bad), m.byteOrderMark)))
	return m
}

// csvPieces are the records of x, and its empty lines. Each has a lane.
type csvPieces struct {
	x                *prim.Node
	start, end, next *prim.Node // its line's end lies between the last two
	line             *prim.Node // on which it begins
	commas           *prim.Node
	bad              *prim.Node
	after            func(k int) *prim.Node // the offset in it after its k'th comma, if it has so many
}

// piecesOf cuts after each LF that lies outside quotes, and after a byte order mark, which is an empty
// piece. It also cuts where there is sure to be an error, so that a stray quote hides nothing that follows.
func piecesOf(b *builder, m csvMarks) csvPieces {
	unbounded := b.Streaming && !b.Sharded && (!m.x.Domain.APriori || b.InFull(b.Length(m.x.Domain)).Op != prim.Const)
	x, last := b.closed(m.x)
	holds := func(v *prim.Node) *prim.Node { return b.And(b.Not(last), b.On(x.Domain, v)) }
	held := func(v *prim.Node) *prim.Node { return b.Prev(b.On(x.Domain, v)) }
	position, lineGoesOn := b.Rank(x.Domain), holds(b.And(m.lf, m.quoted))

	marked := b.Filter(b.Or(last, b.On(x.Domain, b.Or(b.Or(m.comma, m.lf), b.Or(m.bad, m.byteOrderMark)))))
	comma := marked.Pick(holds(m.comma))
	others := b.Filter(b.Not(comma))
	events := marked.Then(others)
	next, inside, mark := b.Add(events.Pick(position), b.Bit(b.Not(events.Pick(last)))), events.Pick(lineGoesOn), events.Pick(holds(m.byteOrderMark))
	if unbounded {
		start := b.Prefix(prim.Greater, b.Select(inside, b.Lit(0), next), nil, true)
		inside = b.And(inside, b.Less(b.Sub(next, start), b.Lit(longestRecord)))
	}
	lines := b.Add(b.Rank(events.Domain), b.Bit(b.Not(b.Prefix(either, mark, nil, true))))
	commas := b.Sub(others.Pick(b.Rank(marked.Domain)), b.Rank(events.Domain))

	edges := b.Filter(b.Not(inside))
	ends, since := events.Then(edges), func(total *prim.Node) *prim.Node { return b.Sub(total, b.Prev(total)) }
	p := csvPieces{x: x, next: edges.Pick(next), line: b.Add(b.Prev(edges.Pick(lines)), b.Lit(1)), commas: since(edges.Pick(commas))}
	p.start, p.end = b.Prev(p.next), b.Select(edges.Pick(mark), b.Lit(0), b.Sub(ends.Pick(position), b.Bit(ends.Pick(held(m.cr)))))
	p.bad = ends.Pick(b.Or(b.Or(holds(m.bad), lineGoesOn), b.And(last, held(m.unfinished))))

	// Of the commas that each record adds to a running sum of positions, only its k'th counts. Vectors hold twice as many int32s.
	add := prim.Builtin(prim.Operator(func(a, b int32) int32 { return a + b }))
	one := prim.Builtin(prim.Func1(func(comma bool) int32 { return int32(flag(comma)) }))
	offset := prim.Builtin(prim.Func3(func(sum, before int32, start int) int { return int(sum - before - int32(start)) }))
	number := b.Prefix(add, b.Map(one, nil, comma), b.Prev(b.Not(b.Or(comma, marked.Pick(lineGoesOn)))), true)
	found := map[int]*prim.Node{}
	p.after = func(k int) *prim.Node {
		if found[k] == nil {
			kth := prim.Builtin(prim.Func3(func(comma bool, number int32, at int) int32 {
				return -int32(flag(comma)&flag(number == int32(k))) & int32(at+1)
			}))
			sum := others.Then(edges).Pick(b.Prefix(add, b.Map(kth, nil, comma, number, marked.Pick(position)), nil, true))
			found[k] = b.Map(offset, nil, sum, b.Prev(sum), p.start)
		}
		return found[k]
	}
	return p
}

// records are groups of strings that are the fields of some text.
type records struct {
	text         groups
	split, field *prim.Func // as OfFields takes them
	commaSize    int
	after        func(k int) *prim.Node // as in csvPieces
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
		start, end := b.Lit(0), b.Sub(r.after(k+1), b.Lit(r.commaSize))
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
	err := fields.Explain(m.text, m.line, m.comma)
	if len(m.text) >= longestRecord {
		return fmt.Errorf("a record has more than %d MiB: %w", longestRecord>>20, err)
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
