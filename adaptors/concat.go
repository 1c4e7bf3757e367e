package adaptors

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Concat yields the elements of each part in turn.
func Concat(call prim.Call, parts ...*Range) *Range {
	var inputs []*stage
	for _, part := range parts {
		inputs = append(inputs, part.stage)
	}
	s := newStage(call, prim.APriori, inputs...)
	s.Needs = inTurn
	r := s.yields(parts[0].elem, func(b *builder) *prim.Node {
		var all []*prim.Node
		var copied []*Groups
		for _, part := range flattened(b, nil, parts, func(r *Range) ([]*Range, *stage) { return r.parts, r.stage }) {
			v := b.elements(part)
			if all = append(all, v); v.Func == prim.NewString {
				copied = append(copied, part.strings)
			} else if !isEmpty(b, v) {
				copied = append(copied, nil)
			}
		}
		if lines, ok := linesInTurn(b, copied, false); ok { // so that only those that are kept are copied
			return b.kept(lines, prim.NewString, letter.Slice())
		}
		return concat(b, all, s.tooLong())
	})
	r.parts = parts
	return r
}

// ConcatGroups yields the groups of each part in turn.
func ConcatGroups(call prim.Call, parts ...*Groups) *Groups {
	var inputs []*stage
	for _, part := range parts {
		inputs = append(inputs, part.stage)
	}
	s := newStage(call, prim.APriori, inputs...)
	s.Needs, s.drops = inTurn, false
	areSlices := slices.ContainsFunc(parts, func(g *Groups) bool { return g.slices })
	g := s.cuts(parts[0].elem, func(b *builder, eachElement bool) groups {
		all := flattened(b, nil, parts, func(g *Groups) ([]*Groups, *stage) { return g.parts, g.stage })
		some := slices.DeleteFunc(slices.Clone(all), func(g *Groups) bool { return isEmpty(b, b.groupsOrSlices(g, false).size) })
		if lines, ok := linesInTurn(b, some, eachElement); ok {
			return lines
		} else if records, ok := recordsInTurn(b, some); ok {
			return records
		} else if areSlices {
			return slicesInTurn(b, all, s.tooLong())
		}
		return groupsInTurn(b, all, s.tooLong())
	})
	g.parts, g.slices = parts, areSlices
	return g
}

// linesInTurn returns the groups of parts, if they are all Lines, as the lines of one text.
func linesInTurn(b *builder, parts []*Groups, eachElement bool) (_ groups, ok bool) {
	if len(parts) < 2 || !b.FusesOnCPU() || slices.ContainsFunc(parts, func(g *Groups) bool { return g == nil || g.lines == nil }) {
		return groups{}, false
	}
	var texts []*prim.Node
	for _, part := range parts {
		texts = append(texts, b.elements(part.lines))
	}
	return linesOf(b, b.Apply(prim.Algorithm{Method: kernel.Concat, EndsLines: true}, texts, nil, letter)[0], eachElement), true
}

// recordsInTurn returns the groups of parts, if they are all records of one format, as those of one text. Each part has checked its own.
func recordsInTurn(b *builder, parts []*Groups) (_ groups, ok bool) {
	const lineEnd = "\r\n" // of which a record that ends in CR loses nothing
	var all []*records
	for _, part := range parts {
		r := b.groupsOrSlices(part, false).records
		if all = append(all, r); r == nil || r.comma != all[0].comma {
			return groups{}, false
		}
	}
	if len(all) < 2 || !b.FusesOnCPU() {
		return groups{}, false
	}
	texts := []*prim.Node{source(b, letter, prim.PlaceOf([]byte(lineEnd)))} // so that no record is taken for a byte order mark
	for _, r := range all {
		texts = append(texts, written(b, r.text, "", lineEnd))
	}
	return all[0].of(b, b.Apply(prim.Algorithm{Method: kernel.Concat}, texts, nil, letter)[0], false), true
}

// slicesInTurn returns the groups of parts as slices, which some of them are already.
func slicesInTurn(b *builder, parts []*Groups, tooLong error) groups {
	var all []*prim.Node
	elem := parts[0].elem
	for _, part := range parts {
		g := b.groupsOrSlices(part, false)
		if g.slices == nil {
			g = b.made(copying(elem), g)
		}
		all = append(all, g.slices(drop(0)))
	}
	whole := concat(b, all, tooLong)
	wholes := func(_ index.Slice, kept ...prim.Selection) *prim.Node { return picked(whole, kept) }
	return b.made(copying(elem), groups{size: b.Map(prim.Length(whole.Type), nil, whole), slices: wholes})
}

// groupsInTurn lays out the elements of any groups anew.
func groupsInTurn(b *builder, parts []*Groups, tooLong error) groups {
	var elements, separators []*prim.Node
	nonEmpty := true
	for _, part := range parts {
		g := b.groups(part, false)
		x, flags := b.withSeparators(g)
		x, _ = b.indexed(x)
		flags, _ = b.indexed(flags)
		both := zip(b, x, flags)
		elements, separators, nonEmpty = append(elements, both[0]), append(separators, both[1]), nonEmpty && g.nonEmpty
	}
	both := zip(b, concat(b, elements, tooLong), concat(b, separators, tooLong))
	return b.separated(both[0], both[1], nonEmpty)
}

// inTurn is the Needs of a Concat.
func inTurn(n, input int, lengths []prim.Interval) int {
	for _, earlier := range lengths[:input] {
		n -= min(n, earlier.Lo)
	}
	return n
}

// flattened appends parts to all, each Concat among them as its own parts. So one that
// was built in a loop is a balanced tree, in which no part is moved more than a few times.
func flattened[S any](b *builder, all, parts []*S, open func(*S) ([]*S, *stage)) []*S {
	for _, part := range parts {
		if inner, s := open(part); inner != nil && b.uses[&s.Stage] == 1 {
			all = flattened(b, all, inner, open)
		} else {
			all = append(all, part)
		}
	}
	return all
}

// concat returns the elements of each part in turn. They are copied to one place if they would be stored anyway, or are slices too many to choose among.
func concat(b *builder, parts []*prim.Node, tooLong error) *prim.Node {
	const short, few = 1 << 10, 8
	some := slices.DeleteFunc(slices.Clone(parts), func(v *prim.Node) bool { return isEmpty(b, v) })
	known := slices.DeleteFunc(slices.Clone(some), func(v *prim.Node) bool { return !v.Indexable() || !hasKnownLength(b, v) })
	long := func(v *prim.Node) bool { return v.Domain.Bound > short }
	computed := func(v *prim.Node) bool {
		a, _ := v.InMemory()
		return a == nil
	}
	if b.FusesOnCPU() && (len(some)-len(known) > 1 && !slices.ContainsFunc(known, long) || len(some) > few && !slices.ContainsFunc(known, computed) && b.InBatches()) {
		return b.Apply(prim.Algorithm{Method: kernel.Concat}, some, nil, some[0].Type)[0]
	}
	return chosen(b, parts, tooLong)
}

func hasKnownLength(b *builder, v *prim.Node) bool {
	return v.Domain.APriori && b.InFull(b.Length(v.Domain)).Op == prim.Const
}

func isEmpty(b *builder, v *prim.Node) bool { return v.Domain.Bound == 0 && hasKnownLength(b, v) }

// maxConcatWeight bounds the work on each lane, which holds that of every part.
const maxConcatWeight = 400

// chosen is concat by a choice on each lane.
func chosen(b *builder, parts []*prim.Node, tooLong error) *prim.Node {
	if len(parts) == 1 {
		return parts[0]
	}
	half := func(parts []*prim.Node) (v, n *prim.Node) {
		if v = chosen(b, parts, tooLong); v.Weight > maxConcatWeight {
			v = b.Stored(v, "Concat has too many parts to choose among for each element")
		}
		return b.indexed(v)
	}
	x, m := half(parts[:len(parts)/2])
	y, n := half(parts[len(parts)/2:])
	fits := b.Not(b.Less(b.Sub(b.Lit(math.MaxInt), m), n))
	b.Require(fits, tooLong)
	lane := b.Rank(b.Lanes(b.After(m, b.Select(fits, n, b.Lit(0)))))
	m = b.SoFar(m)
	early := b.Less(lane, m)
	return b.Select(early, b.Gather(x, lane, early), b.Gather(y, b.Sub(lane, m), b.Not(early)))
}
