package adaptors

import (
	"math"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// CSV is read on ever fewer lanes:
//
//	bytes    1 2 , " a , b " , c LF
//	marks        , " a ,   " ,   LF    the bytes that may mean something, and those after a quote
//	pieces                       LF    records, and empty lines

// csvMarks are what is known of each mark, and of the end of the text. One that stands for several bytes is the last of them.
type csvMarks struct {
	text           *prim.Node // on the lanes of bytes
	position, last *prim.Node
	lf, afterCR    *prim.Node
	quoted         *prim.Node // it lies between quotes, or opens them
	comma          *prim.Node // outside quotes
	byteOrderMark  *prim.Node
	bad            *prim.Node // it is sure to be an error
}

func marksOfCSV(b *builder, text *prim.Node, separator string) csvMarks {
	equals := func(x *prim.Node, want byte) *prim.Node {
		return b.Map(prim.Builtin(prim.Func1(func(c byte) bool { return c == want })), nil, x)
	}
	among := func(x *prim.Node, fixed func(c byte) bool, others string) *prim.Node {
		found := b.Map(prim.Builtin(prim.Func1(fixed)), nil, x)
		for _, c := range []byte(others) {
			found = b.Or(found, equals(x, c))
		}
		return found
	}
	means := func(x *prim.Node) *prim.Node {
		return among(x, func(c byte) bool { return c == '"' || c == '\n' || c == '\r' || c == 0xef || c == 0xbb || c == 0xbf }, separator)
	}
	text, last := b.closed(text)
	before := b.Prev(text)
	lanes := b.Filter(b.Or(b.Or(last, means(text)), among(before, func(c byte) bool { return c == '"' || c == '\r' }, separator[:len(separator)-1])))
	m := csvMarks{text: text, position: lanes.Pick(b.Rank(text.Domain)), last: lanes.Pick(last), afterCR: equals(lanes.Pick(before), '\r')}

	adjacent := means(lanes.Pick(before))
	is := func(c byte) *prim.Node { return b.And(b.Not(m.last), equals(lanes.Pick(text), c)) }
	follows := func(v *prim.Node) *prim.Node { return b.And(b.Prev(v), adjacent) }
	match := func(starts *prim.Node, pattern string) *prim.Node {
		ends := b.And(starts, is(pattern[0]))
		for _, c := range []byte(pattern[1:]) {
			ends = b.And(follows(ends), is(c))
		}
		return ends
	}
	first, quote, comma := b.And(b.First(lanes.Domain), b.Eq(m.position, b.Lit(0))), is('"'), match(nil, separator)
	m.lf, m.byteOrderMark = is('\n'), match(first, "\ufeff")
	m.quoted = b.Prefix(prim.Builtin(prim.Operator(func(a, b bool) bool { return a != b })), quote, nil, true)

	// A quote opens only at the start of a field, or just after one has closed.
	mayOpen := b.Or(first, follows(b.Or(b.Or(comma, quote), b.Or(m.lf, m.byteOrderMark))))
	m.bad = b.And(m.quoted, b.Or(m.last, b.And(quote, b.Not(mayOpen))))

	// One that closes comes before another, the end of the line, or all the bytes of a comma.
	closed, lineEnds := follows(b.And(quote, b.Not(m.quoted))), b.Or(m.lf, m.last)
	m.bad = b.Or(m.bad, b.And(closed, b.Not(b.Or(b.Or(is(separator[0]), quote), b.Or(is('\r'), lineEnds)))))
	m.bad = b.Or(m.bad, b.And(follows(match(closed, "\r")), b.Not(lineEnds)))
	for i := 1; i < len(separator); i++ {
		m.bad = b.Or(m.bad, b.And(follows(match(closed, separator[:i])), b.Not(is(separator[i]))))
	}
	m.comma = b.And(comma, b.Not(b.Or(m.quoted, m.byteOrderMark)))
	return m
}

// csvPieces are the records of a text, and its empty lines. Each has a lane.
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
	bytes, goesOn := m.text.Domain.Parent, b.And(m.lf, m.quoted)
	cuts := b.Or(b.Or(m.lf, m.last), b.Or(m.bad, m.byteOrderMark))
	events := b.Filter(cuts)
	next, inside := b.Add(events.Pick(m.position), b.Bit(b.Not(events.Pick(m.last)))), events.Pick(goesOn)
	if b.Streaming && !b.Sharded && (!bytes.APriori || b.InFull(b.Length(bytes)).Op != prim.Const) {
		start := b.Prefix(prim.Greater, b.Select(inside, b.Lit(0), next), nil, true)
		inside = b.And(inside, b.Less(b.Sub(next, start), b.Lit(longestOpenQuote)))
	}
	lines := b.Add(b.Rank(events.Domain), b.Bit(b.Not(b.Prefix(either, events.Pick(m.byteOrderMark), nil, true))))
	edges := b.Filter(b.Not(inside))
	ends := events.Then(edges)

	p := csvPieces{x: m.text, next: edges.Pick(next), line: b.Add(b.Prev(edges.Pick(lines)), b.Lit(1))}
	p.start = b.Prev(p.next)
	p.end = b.Select(ends.Pick(m.byteOrderMark), b.Lit(0), b.Sub(ends.Pick(m.position), b.Bit(ends.Pick(m.afterCR))))
	p.bad = b.Or(ends.Pick(b.Or(m.bad, goesOn)), b.Less(b.Lit(longestRecord), b.Sub(p.next, p.start)))

	// Commas are counted in int32s, of which vectors hold twice as many. Each record adds where its k'th is to a running sum.
	add := prim.Builtin(prim.Operator(func(a, b int32) int32 { return a + b }))
	one, wide := prim.Builtin(prim.Func1(func(comma bool) int32 { return int32(flag(comma)) })), prim.Builtin(prim.Func1(func(n int32) int { return int(n) }))
	offset := prim.Builtin(prim.Func3(func(sum, before int32, start int) int { return int(sum - before - int32(start)) }))
	number := b.Prefix(add, b.Map(one, nil, m.comma), b.Prev(b.And(cuts, b.Not(goesOn))), true)
	found := map[int]*prim.Node{}
	p.commas = b.Map(wide, nil, ends.Pick(number))
	p.after = func(k int) *prim.Node {
		if found[k] == nil {
			kth := prim.Builtin(prim.Func3(func(comma bool, number int32, at int) int32 {
				return -int32(flag(comma)&flag(number == int32(k))) & int32(at+1)
			}))
			sum := ends.Pick(b.Prefix(add, b.Map(kth, nil, m.comma, number, m.position), nil, true))
			found[k] = b.Map(offset, nil, sum, b.Prev(sum), p.start)
		}
		return found[k]
	}
	return p
}

const (
	longestRecord    = math.MaxInt32
	longestOpenQuote = 32 << 20 // of a stream, that a quote which is never closed can take into memory
)
