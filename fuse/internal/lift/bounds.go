package lift

import (
	"math"
	"math/bits"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// maxCount bounds lengths and counts of trips. No slice is as long, and no loop lasts.
const maxCount = 1 << 60

// valuesOf returns a set that holds the integer v wherever path does.
func valuesOf(l *lifter, v *ir.Value, path cond) ir.Set { return valuesWithin(l, v, path, 6) }

func valuesWithin(l *lifter, v *ir.Value, path cond, depth int) ir.Set {
	s := l.conds.allowed(path, v).Intersect(ir.Set{{Hi: ir.Upper(v)}})
	if p, ok := l.positions[v]; ok && l.conds.implies(path, p.made) {
		s = s.Intersect(ir.Set{{Hi: maxCount}})
	}
	switch {
	case v.Op == ir.Const:
		return ir.Set{{Lo: v.Imm, Hi: v.Imm}}
	case depth == 0 && l.counts[v]:
		return s.Intersect(ir.Set{{Hi: maxCount}})
	case depth == 0:
		return s
	case l.counts[v]:
		return s.Intersect(ir.Set{{Hi: ceiling(l, v, path, depth-1)}})
	}
	arg := func(i int) ir.Set { return valuesWithin(l, v.Args[i], path, depth-1) }
	if _, k, ok := v.WithConst(ir.Add); ok {
		return s.Intersect(arg(0).Plus(v.Type, k))
	}
	switch v.Op {
	case ir.ZeroExt:
		return s.Intersect(arg(0))
	case ir.Select:
		c := l.conds.of(v.Args[0])
		yes := valuesWithin(l, v.Args[1], l.conds.and(path, c), depth-1)
		return s.Intersect(yes.Union(valuesWithin(l, v.Args[2], l.conds.and(path, l.conds.not(c)), depth-1)))
	}
	r := follow(v, func(i int) interval { return hull(v.Args[i].Type, arg(i)) })
	if uint64(r.hi-r.lo) >= v.Type.Mask() {
		return s
	}
	return s.Intersect(ir.Between(v.Type, uint64(r.lo), uint64(r.hi)))
}

// ceiling returns the most that the count v can be, given what path has found it to be less than.
func ceiling(l *lifter, v *ir.Value, path cond, depth int) uint64 {
	most := uint64(maxCount)
	for _, atom := range l.conds.below[v] {
		if l.conds.implies(path, l.conds.of(atom)) {
			if r := hull(ir.I64, valuesWithin(l, atom.Args[1], path, depth)); r.lo >= 0 || atom.Op == ir.LtS {
				most = min(most, uint64(max(r.hi, 1)-1))
			}
		}
	}
	return most
}

// An interval is the signed integers from lo to hi, both included.
type interval struct{ lo, hi int64 }

var anything = interval{math.MinInt64, math.MaxInt64}

// hull returns the least interval that holds s, a set of ts.
func hull(t ir.Type, s ir.Set) interval {
	if len(s) == 0 {
		return interval{} // on a path that is never taken, anything is true
	}
	s = s.Plus(t, t.SignBit())
	return interval{int64(s[0].Lo - t.SignBit()), int64(s[len(s)-1].Hi - t.SignBit())}
}

// size returns the bits in the magnitude of the furthest member.
func (r interval) size() int {
	return bits.Len64(uint64(r.lo^r.lo>>63) | uint64(r.hi^r.hi>>63))
}

func (r interval) plus(s interval) interval {
	if max(r.size(), s.size()) > 61 {
		return anything
	}
	return interval{r.lo + s.lo, r.hi + s.hi}
}

func (r interval) times(k int64) interval {
	if r.size()+(interval{k, k}).size() > 61 {
		return anything
	}
	return interval{min(r.lo*k, r.hi*k), max(r.lo*k, r.hi*k)}
}

// follow returns an interval that holds v, before it wraps, given those of its arguments.
func follow(v *ir.Value, arg func(int) interval) interval {
	switch v.Op {
	case ir.SignExt, ir.Trunc:
		return arg(0)
	case ir.Add:
		return arg(0).plus(arg(1))
	case ir.Sub:
		return arg(0).plus(arg(1).times(-1))
	case ir.Mul, ir.Shl:
		if t := ir.TermOf(v); t.X != v {
			return arg(0).times(v.Type.Signed(t.Times))
		}
	case ir.MinS:
		x, y := arg(0), arg(1)
		return interval{min(x.lo, y.lo), min(x.hi, y.hi)}
	case ir.MaxS:
		x, y := arg(0), arg(1)
		return interval{max(x.lo, y.lo), max(x.hi, y.hi)}
	case ir.ShrS, ir.ShrU, ir.DivS, ir.DivU, ir.RemS:
		if c := v.Args[1]; c.Op == ir.Const && v.Type.Signed(c.Imm) > 0 {
			return scaledDown(v, arg(0), c.Imm)
		}
	}
	return anything
}

// scaledDown follows a shift or a division of x by the positive constant c.
func scaledDown(v *ir.Value, x interval, c uint64) interval {
	switch {
	case v.Op == ir.RemS:
		return interval{max(min(x.lo, 0), 1-int64(c)), min(max(x.hi, 0), int64(c)-1)}
	case x.lo < 0 && (v.Op == ir.ShrU || v.Op == ir.DivU):
		return anything
	}
	apply := func(x int64) int64 { return v.Type.Signed(ir.Apply(v, uint64(x)&v.Type.Mask(), c, 0)) }
	return interval{apply(x.lo), apply(x.hi)}
}

// settle simplifies the Bool test by what is known of the values in it.
func settle(l *lifter, test *ir.Value, path cond) *ir.Value { return settleWithin(l, test, path, 3) }

func settleWithin(l *lifter, test *ir.Value, path cond, depth int) *ir.Value {
	if negated := test.Op == ir.Not; isNeverEqual(l, test) || negated && isNeverEqual(l, test.Args[0]) {
		return l.Bool(negated)
	}
	if v := settleByPositions(l, test, path); v != nil {
		return v
	}
	if x, s, ok := ir.TestOf(test); ok {
		if v := countingUp(l, x, s); v != nil {
			return v
		}
		possible := valuesOf(l, x, path)
		if len(possible.Intersect(s)) == 0 {
			return l.Bool(false)
		}
		if len(possible.Intersect(s.Complement(x.Type))) == 0 {
			return l.Bool(true)
		}
	} else if isLogic := test.Op == ir.Not || test.Op == ir.And || test.Op == ir.Or; isLogic && depth > 0 {
		args := slices.Clone(test.Args)
		for i, arg := range args {
			args[i] = settleWithin(l, arg, path, depth-1)
		}
		return l.Op(test.Op, args...)
	}
	return test
}

// isNeverEqual reports whether test is an Eq of a pointer into the stack and one that is elsewhere.
func isNeverEqual(l *lifter, test *ir.Value) bool {
	if test.Op != ir.Eq {
		return false
	}
	x, y := test.Args[0], test.Args[1]
	return l.rootOf(x) == l.stack && isUnchanging(l, y) || l.rootOf(y) == l.stack && isUnchanging(l, x)
}

// countingUp turns the test that x, the count n-i, is in s into i < n or its opposite, if it is that.
func countingUp(l *lifter, x *ir.Value, s ir.Set) *ir.Value {
	if x.Op != ir.Sub || !l.counts[x.Args[0]] || !l.counts[x.Args[1]] {
		return nil
	}
	positive, more := ir.Set{{Lo: 1, Hi: math.MaxInt64}}, l.Op(ir.LtS, x.Args[1], x.Args[0])
	switch {
	case slices.Equal(s, positive):
		return more
	case slices.Equal(s.Complement(ir.I64), positive):
		return not(l, more)
	}
	return nil
}

// offsets returns an interval that holds the I64 offset wherever path does.
func offsets(l *lifter, offset *ir.Value, path cond) interval {
	r := hull(ir.I64, valuesOf(l, offset, path))
	// The index that was checked may no longer be a part of the offset: 2*i, in 16*i.
	for _, atom := range l.conds.atomsOf(path) {
		if index, _, ok := ir.TestOf(atom); ok && index.Type == ir.I64 {
			if stride, rest, ok := multipleOf(offset, index); ok {
				s := hull(ir.I64, valuesOf(l, index, path)).times(stride).plus(interval{rest, rest})
				r = interval{max(r.lo, s.lo), min(r.hi, s.hi)}
			}
		}
	}
	return r
}

// multipleOf finds the constants for which offset is index*stride + rest, with stride positive.
func multipleOf(offset, index *ir.Value) (stride, rest int64, ok bool) {
	s, unit := ir.SumOf(offset), ir.SumOf(index)
	for _, term := range s.Terms {
		if len(unit.Terms) > 0 && term.X == unit.Terms[0].X {
			stride = int64(term.Times) / int64(unit.Terms[0].Times)
		}
	}
	s.Add(index, uint64(-stride))
	return stride, int64(s.Const), stride > 0 && len(s.Terms) == 0
}

// members lists s, unless it has more than limit members.
func members(s ir.Set, limit int) []uint64 {
	list := []uint64{}
	for _, span := range s {
		if span.Hi-span.Lo >= uint64(limit-len(list)) {
			return nil
		}
		for i := range span.Hi - span.Lo + 1 {
			list = append(list, span.Lo+i)
		}
	}
	return list
}
