package lift

import "github.com/rangefuse/rangefuse/internal/ir"

// A search gives a position or -1, and a func then slices by that. The compiler knows nothing of the position, so it checks
// all bounds. A lift knows that it lies within the text, and so keeps of strings.Cut just the one test of whether there is any.

// A match is what a search has found, where found holds: at is from 0 to below end.
type match struct {
	at, end *ir.Value
	made    cond // the search has been made
	found   cond
}

var withinName = nameOf(within)

// noteMatch executes within, and keeps what its result means.
func noteMatch(l *lifter, s *state, entry uintptr) {
	p := match{at: as(l, ir.I64, s.get(intRegisters[0])), end: as(l, ir.I64, s.get(intRegisters[1])), made: s.path}
	p.found = l.conds.and(s.path, l.conds.of(settle(l, l.Op(ir.LtS, p.at, p.end), s.path)))
	l.positions[p.at] = p
	enter(l, s, entry)
}

// resolveSearches puts its position in place of the result of each search that has found one on all paths of s.
func resolveSearches(l *lifter, s *state) {
	for i := 0; len(l.positions) > 0 && i < len(s.slots); i++ {
		v := s.slots[i].v
		if v.Op != ir.Select || !v.Args[2].IsConst(ir.I64.Mask()) {
			continue
		}
		if _, ok := l.positions[v.Args[1]]; ok && l.conds.implies(s.path, l.conds.of(v.Args[0])) {
			s.slots[i].v = plain(v.Args[1])
		}
	}
}

// exceedsBy returns how much high is sure to be above low, if that follows from a position. Both are then small, and not negative.
func exceedsBy(l *lifter, low, high *ir.Value, path cond) (least int64, ok bool) {
	for _, term := range ir.SumOf(low).Terms {
		p, isPosition := l.positions[term.X]
		if !isPosition || !l.conds.implies(path, p.found) {
			continue
		}
		rest, r := l.Op(ir.Sub, l.Op(ir.Sub, high, low), l.Op(ir.Sub, p.end, p.at)), hull(ir.I64, valuesOf(l, low, path))
		if least := int64(rest.Imm) + 1; rest.Op == ir.Const && 0 <= least && least < maxCount && r.lo >= 0 && r.size() <= 62 {
			return least, true
		}
	}
	return 0, false
}

// settleByPositions returns the outcome of test, if it is a comparison that a position decides, and otherwise nil.
func settleByPositions(l *lifter, test *ir.Value, path cond) *ir.Value {
	if !isLess(test) {
		return nil
	}
	if least, ok := exceedsBy(l, test.Args[0], test.Args[1], path); ok && least > 0 {
		return l.Bool(true)
	}
	if _, ok := exceedsBy(l, test.Args[1], test.Args[0], path); ok {
		return l.Bool(false)
	}
	return nil
}
