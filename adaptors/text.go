package adaptors

import (
	"unicode/utf8"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

var (
	isLF   = prim.Builtin(prim.Func1(func(c byte) bool { return c == '\n' }))
	isCR   = prim.Builtin(prim.Func1(func(c byte) bool { return c == '\r' }))
	letter = prim.TypeOf[byte]()
)

// Lines cuts text as bufio.ScanLines does. A line ends with LF or with the
// text, and loses a CR before that. The last line isn't one if it has no bytes.
func Lines(call prim.Call, in *Range) *Groups {
	return newStage(call, prim.Discovered, in.stage).cuts(letter, func(b *builder, eachElement bool) groups {
		x := b.elements(in)
		if eachElement {
			x = b.withoutCRs(x)
		}
		x, m := b.splitMarks(x, b.Map(isLF, nil, x))
		m.edge = b.And(m.edge, b.Or(b.Not(b.End(x.Domain)), b.Prev(m.member)))
		m.closes = m.edge
		if eachElement {
			return b.delimited(x, m)
		}
		g, edges := b.cutAt(x, m, nil, b.Lit(1))
		endsInCR := edges.Pick(b.Map(isCR, nil, b.Prev(x)))
		return groups{x: x, start: g.start, size: b.Sub(g.size, b.Bit(endsInCR))}
	})
}

// withoutCRs returns text with the same lines, each ended by LF alone.
func (b *builder) withoutCRs(x *prim.Node) *prim.Node {
	x, n := b.indexed(x)
	next := b.Add(b.Rank(x.Domain), b.Lit(1))
	cr, lf := b.Map(isCR, nil, x), b.Value(letter, unsafe.Pointer(new(byte('\n'))))
	kept := b.Filter(b.Not(b.And(cr, b.Map(isLF, nil, b.padded(x, next)))))
	return kept.Pick(b.Select(b.And(cr, b.Eq(next, n)), lf, x))
}

// Runes decodes UTF-8 as ranging over a string does. No byte of a good sequence
// but its first could start another, so each lane can tell from its neighbours
// alone whether it starts a rune.
func Runes(call prim.Call, in *Range) *Range {
	return newStage(call, prim.Discovered, in.stage).yields(prim.TypeOf[rune](), func(b *builder) *prim.Node {
		x, _ := b.indexed(b.elements(in))
		near := func(v *prim.Node, offset int) *prim.Node { return b.padded(v, b.Add(b.Rank(x.Domain), b.Lit(offset))) }
		decodeAt := func(i int) *prim.Node {
			return b.Map(decode, nil, near(x, i), near(x, i+1), b.Map(pairOfBytes, nil, near(x, i+2), near(x, i+3)))
		}
		starts := b.Map(startsRune, nil, decodeAt(-3), decodeAt(-2), decodeAt(-1))
		return b.Filter(starts).Pick(b.Map(runeOf, nil, decodeAt(0)))
	})
}

// A decoded holds a rune above its width in bytes.
type decoded int32

var (
	pairOfBytes = prim.Builtin(prim.Func2(func(a, b byte) uint16 { return uint16(a)<<8 | uint16(b) }))
	runeOf      = prim.Builtin(prim.Func1(func(d decoded) rune { return rune(d >> 3) }))
	startsRune  = prim.Builtin(prim.Func3(func(a, b, c decoded) bool { return a&7 < 4 && b&7 < 3 && c&7 < 2 }))

	decode = prim.Builtin(prim.Func3(func(first, second byte, rest uint16) decoded {
		a, b, c, d := decoded(first), decoded(second)^0x80, decoded(rest>>8)^0x80, decoded(rest&0xff)^0x80
		two, three, four := a&0x1f<<6|b, a&0x0f<<12|b<<6|c, a&0x07<<18|b<<12|c<<6|d
		switch {
		case a < 0x80:
			return a<<3 | 1
		case a>>5 == 0b110 && b < 0x40 && two >= 0x80:
			return two<<3 | 2
		case a>>4 == 0b1110 && b|c < 0x40 && three >= 0x800 && three>>11 != 0xd800>>11:
			return three<<3 | 3
		case a>>3 == 0b11110 && b|c|d < 0x40 && four >= 0x10000 && four <= utf8.MaxRune:
			return four<<3 | 4
		}
		return utf8.RuneError<<3 | 1
	}))
)

// Strings yields each group of bytes as a string. Those of a Text share its
// memory, and others share one copy that nothing can change.
func Strings(call prim.Call, in *Groups) *Range {
	return newStage(call, prim.APriori, in.stage).yields(asString.Out, func(b *builder) *prim.Node {
		g := b.groups(in, false)
		x := g.x.Unclosed()
		if a, _ := x.InMemory(); a == nil || a.Source == nil || !a.Source.Frozen {
			x = b.Map(sameByte, nil, x)
		}
		// Generated code can't make strings, but it finds them far sooner than Go loops.
		spans := b.Map(makeSpan, nil, g.start, g.size)
		if !spans.Indexable() {
			spans = b.Stored(spans, "strings are made by Go loops")
		}
		return b.MapGroups(asString, prim.TypeOf[[]byte](), prim.Spans{
			Elements: x, Start: b.Map(spanStart, nil, spans), Size: b.Map(spanSize, nil, spans),
		})
	})
}

var (
	sameByte  = prim.Builtin(prim.Func1(func(c byte) byte { return c }))
	spanStart = prim.Builtin(prim.Func1(func(s span) int { return s.start }))
	spanSize  = prim.Builtin(prim.Func1(func(s span) int { return s.size }))
	asString  = prim.Builtin(prim.Func1(func(w []byte) string { return unsafe.String(unsafe.SliceData(w), len(w)) }))
)
