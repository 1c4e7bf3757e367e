package ir

import "slices"

// Ends reports whether every loop of f is sure to end soon.
func (f *Func) Ends() bool { return allEnd(Order(f.Roots()...)) }

func allEnd(values []*Value) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return v.Op == Result && !v.Ref.(*Loop).Ends() })
}

// shortCount is the most trips of a counted loop that is over in a moment.
const shortCount = 1 << 16

// Ends reports whether l, and each loop in it, is sure to end soon. That is so if a
// variable goes by a fixed step, and either walks through memory or counts up to a small number, or if it is halved down to 0.
func (l *Loop) Ends() bool {
	for i, v := range l.Vars {
		x, step, ok := l.Next[i].WithConst(Add)
		steps := ok && x == v
		x, shift, ok := l.Next[i].WithConst(ShrU)
		halves := ok && x == v && shift%uint64(v.Type.Bits()) != 0
		switch {
		case steps && l.walks(l.Body, func(x *Value) bool { return x == v }),
			steps && step == 1 && l.Init[i].IsConst(0) && (failsAt(l.While, v, min(shortCount, v.Type.SignBit()-1)) || countsDown(l.While, v)),
			halves && failsAt(l.While, v, 0):
			return allEnd(l.Body)
		}
	}
	return false
}

// Walks is like Ends, but takes a loop that Walks to end.
func (f *Func) Walks() bool { return allWalk(Order(f.Roots()...)) }

func allWalk(values []*Value) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool {
		l, _ := v.Ref.(*Loop)
		return v.Op == Result && !l.Ends() && (!l.Walks() || !allWalk(l.Body))
	})
}

// Walks reports whether l moves through memory, by steps that may vary, as a loop that decodes text does.
func (l *Loop) Walks() bool {
	return l.walks(withInner(l.Body), func(v *Value) bool {
		return slices.Contains(l.Vars, v) && l.Next[v.Imm] != v && isOffset(l.Next[v.Imm], v, map[*Value]bool{})
	})
}

// withInner returns values, and the bodies of all loops among them.
func withInner(values []*Value) []*Value {
	all, seen := slices.Clone(values), map[*Loop]bool{}
	for i := 0; i < len(all); i++ {
		if l, _ := all[i].Ref.(*Loop); all[i].Op == Result && !seen[l] {
			all, seen[l] = append(all, l.Body...), true
		}
	}
	return all
}

// isOffset reports whether x is v plus something, whichever way its choices go. What is arbitrary once the loop has ended is a constant.
func isOffset(x, v *Value, seen map[*Value]bool) bool {
	if x == v || seen[x] || x.Op == Const {
		return true
	}
	if x.Op == Select {
		seen[x] = isOffset(x.Args[1], v, seen) && isOffset(x.Args[2], v, seen)
		return seen[x]
	}
	return x.Op == Add && slices.ContainsFunc(x.Args, func(arg *Value) bool { return arg.Op != Const && isOffset(arg, v, seen) })
}

// walks reports whether one of values loads from an address that, of all in l's own body, depends only on some positions.
func (l *Loop) walks(values []*Value, isPosition func(*Value) bool) bool {
	return slices.ContainsFunc(values, func(load *Value) bool {
		if load.Op != Load {
			return false
		}
		varying := slices.DeleteFunc(append(SumOf(load.Args[0]).Terms, SumOf(load.Args[1]).Terms...), func(t Term) bool {
			return !slices.Contains(l.Vars, t.X) && !slices.Contains(l.Body, t.X)
		})
		return len(varying) > 0 && !l.outlasts(load, isPosition) && !slices.ContainsFunc(varying, func(t Term) bool {
			return !isPosition(unmasked(t.X)) || len(varying) > 1 && t.Times != varying[0].Times
		})
	})
}

// outlasts reports whether load is made only up to some position, which l may go on past.
func (l *Loop) outlasts(load *Value, isPosition func(*Value) bool) bool {
	limits := func(c *Value) bool {
		if c.Op == Not {
			c = c.Args[0]
		}
		return (c.Op == LtS || c.Op == LtU) && slices.ContainsFunc(c.Args, func(side *Value) bool {
			return slices.ContainsFunc(SumOf(side).Terms, func(t Term) bool { return isPosition(t.X) })
		})
	}
	guard, while := Conjuncts(load.Args[2]), Conjuncts(l.While)
	return slices.ContainsFunc(guard, limits) && !slices.ContainsFunc(while, limits)
}

// unmasked returns the i of s[i:]. Go makes that offset 0 where no element follows, and so none is read.
func unmasked(offset *Value) *Value {
	for i := 0; offset.Op == And && i < 2; i++ {
		if _, bits, ok := offset.Args[i].WithConst(ShrS); ok && bits == 63 {
			return offset.Args[1-i]
		}
	}
	return offset
}

// allows returns the values of v for which while can hold, as far as its tests of v show.
func allows(while, v *Value) Set {
	if while.Op == And {
		return allows(while.Args[0], v).Intersect(allows(while.Args[1], v))
	}
	if x, allowed, ok := TestOf(while); ok && x == v {
		return allowed
	}
	return Set{{0, v.Type.Mask()}}
}

func failsAt(while, v *Value, bits uint64) bool { return !allows(while, v).Has(bits) }

// countsDown reports whether while holds only if v is below what is at most shortCount.
func countsDown(while, v *Value) bool {
	return slices.ContainsFunc(Conjuncts(while), func(c *Value) bool {
		if c.Op != LtS || !c.Args[0].IsConst(0) || c.Args[1].Op != Sub || c.Args[1].Args[1] != v {
			return false
		}
		_, most, ok := c.Args[1].Args[0].WithConst(MinS)
		return ok && most <= shortCount
	})
}
