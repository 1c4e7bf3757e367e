package adaptors

import (
	"bytes"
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
	g := newStage(call, prim.Discovered, in.stage).cuts(letter, func(b *builder, eachElement bool) groups { return linesOf(b, b.elements(in), eachElement) })
	g.lines = in
	return g
}

func linesOf(b *builder, x *prim.Node, eachElement bool) groups {
	if eachElement {
		x = withoutCRs(b, x)
	}
	x, m := splitMarks(b, x, b.Map(isLF, nil, x))
	m.edge = b.And(m.edge, b.Or(b.Not(b.End(x.Domain)), b.Prev(m.member)))
	m.closes = m.edge
	if eachElement {
		return b.delimited(x, m)
	}
	g, edges := b.cutAt(x, m, nil, b.Lit(1))
	endsInCR := edges.Pick(b.Map(isCR, nil, b.Prev(x)))
	return groups{x: x, start: g.start, size: b.Sub(g.size, b.Bit(endsInCR))}
}

// withoutCRs returns text with the same lines, each ended by LF alone.
func withoutCRs(b *builder, x *prim.Node) *prim.Node {
	text, position := lookingAhead(b, x, lastCR)
	x, next := b.Gather(text, position, nil), b.Add(position, b.Lit(1))
	cr, lf := b.Map(isCR, nil, x), b.Value(letter, unsafe.Pointer(new(byte('\n'))))
	kept := b.Filter(b.Not(b.And(cr, b.Map(isLF, nil, b.padded(text, next)))))
	return kept.Pick(b.Select(b.And(cr, b.Eq(next, b.SoFar(text.Domain.Count))), lf, x))
}

// lookingAhead returns the bytes x indexed, and the positions of those whose
// meaning is settled. Until x has ended, unsure counts the last few that aren't.
func lookingAhead(b *builder, x *prim.Node, unsure func(tail []byte) int) (text, positions *prim.Node) {
	if text, n := b.indexed(x); n.Op == prim.Const {
		return text, b.Rank(text.Domain)
	}
	text = b.Stored(x, b.Stage.Name+" looks ahead, which may be past the end of a block")
	a, _ := text.InMemory()
	return text, b.Rank(b.Lanes(b.Settled(a, text.Domain.Count, prim.Func1(unsure))))
}

func lastCR(tail []byte) int { return len(tail) - len(bytes.TrimSuffix(tail, []byte{'\r'})) }

func partialRune(tail []byte) int {
	for len(tail) > 0 && utf8.FullRune(tail) {
		tail = tail[1:]
	}
	return len(tail)
}

// Runes decodes UTF-8 as ranging over a string does. No byte of a good sequence
// but its first could start another, so each lane can tell from its neighbours
// alone whether it starts a rune.
func Runes(call prim.Call, in *Range) *Range {
	claim, confirm := prim.Builtin(prim.Func2(claimedWidth)), prim.Builtin(prim.Func3(confirmedWidth))
	startsRune := prim.Builtin(prim.Func3(func(a, b, c byte) bool { return flag(a < 4)&flag(b < 3)&flag(c < 2) != 0 }))
	join := prim.Builtin(prim.Func3(func(a, b, c byte) rune { return rune(a&0x3f)<<12 | rune(b&0x3f)<<6 | rune(c&0x3f) }))
	decode := prim.Builtin(prim.Func3(decodeRune))
	return newStage(call, prim.Discovered, in.stage).yields(prim.TypeOf[rune](), func(b *builder) *prim.Node {
		x, position := lookingAhead(b, b.elements(in), partialRune)
		near := func(offset int) *prim.Node { return b.padded(x, b.Add(position, b.Lit(offset))) }
		widthAt := func(i int) *prim.Node {
			return b.Map(confirm, nil, b.Map(claim, nil, near(i), near(i+1)), near(i+2), near(i+3))
		}
		starts := b.Map(startsRune, nil, widthAt(-3), widthAt(-2), widthAt(-1))
		return b.Filter(starts).Pick(b.Map(decode, nil, widthAt(0), near(0), b.Map(join, nil, near(1), near(2), near(3))))
	})
}

// These work on bytes as far as they can, of which a vector has the most.

func flag(holds bool) byte {
	if holds {
		return 1
	}
	return 0
}

func continues(c byte) byte { return flag(int8(c) < -0x40) }

// claimedWidth returns that of a good sequence that begins with these bytes, or else 1.
func claimedWidth(a, b byte) byte {
	low, lowest := flag(b < 0xa0), flag(b < 0x90)
	overlong := flag(a == 0xe0)&low | flag(a == 0xf0)&lowest
	outside := flag(a == 0xed)&^low | flag(a == 0xf4)&^lowest // a surrogate, or past the last rune
	good := flag(a-0xc2 <= 0xf4-0xc2) & continues(b) &^ (overlong | outside)
	return 1 + -good&(1+flag(a >= 0xe0)+flag(a >= 0xf0))
}

// confirmedWidth returns width if the third and the fourth byte continue what they must, or else 1.
func confirmedWidth(width, c, d byte) byte {
	if width > 2+continues(c)+continues(c)&continues(d) {
		return 1
	}
	return width
}

// decodeRune takes the first byte, and six bits of each of the next three.
func decodeRune(width, first byte, rest rune) rune {
	if width > 1 {
		return (rune(first)&(0x7f>>width)<<18 | rest) >> ((24 - 6*width) & 31)
	} else if first >= utf8.RuneSelf {
		return utf8.RuneError
	}
	return rune(first)
}

// Strings yields each group of bytes as a string. Those of a Text share its
// memory. Others are copies, so that keeping one doesn't keep the rest.
func Strings(call prim.Call, in *Groups) *Range {
	r := newStage(call, prim.APriori, in.stage).inStep().yields(prim.AsString.Out, func(b *builder) *prim.Node {
		g, convert := b.groups(in, false), prim.NewString
		if a, _ := g.x.Unclosed().InMemory(); a != nil && a.Source != nil && a.Source.Frozen {
			convert = prim.AsString
		}
		return b.kept(g, convert, prim.TypeOf[[]byte]())
	})
	r.strings = in
	return r
}
