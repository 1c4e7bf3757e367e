package loops

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// shift sets the column of s to first and then all but the last lane of values.
func (t *tile) shift(s *step, first, values unsafe.Pointer) {
	out := t.buffer(s)
	if n := t.count(s.domain); n > 1 {
		s.Type.Copy(s.Type.At(out, 1), values, n-1)
	}
	s.Type.Copy(out, first, 1)
}

func (t *tile) prev(s *step) {
	before, in := t.spare(s, s.Type, 1), t.args[0]
	t.takeTurn(func(c *carry) {
		s.Type.Copy(before, c.value, 1)
		if n := t.count(s.domain); n > 0 {
			s.Type.Copy(c.value, s.Type.At(in, n-1), 1)
		}
	})
	t.shift(s, before, in)
}

// prefix scans the tile as if nothing came before it, passes the carry on, and
// only then folds the carry that it got into its own lanes. So tiles wait for
// each other just for the length of one call.
func (t *tile) prefix(s *step) {
	d, typ, in := s.domain, s.Type, t.args[0]
	var heads []bool
	open := t.count(d) // the lanes before it are in a segment of an earlier tile's
	if len(s.args) > 1 {
		heads = column[bool](t, s.args[1], open)
		open = next(heads, 0, true)
	}
	before, out := t.spare(s, typ, 1), t.buffer(s)
	seeded := t.inOrder && s.carry.count > 0
	t.try(s.Stage, d, func() {
		for lo, hi := 0, open; lo < t.count(d); lo, hi = hi, next(heads, min(hi+1, len(heads)), true) {
			if lo == 0 && seeded && open > 0 {
				typ.Copy(before, s.carry.value, 1)
				t.fold(s.Func, d, out, before, in, 0, hi)
			} else if lo < hi {
				typ.Copy(before, typ.At(in, lo), 1)
				typ.Copy(typ.At(out, lo), before, 1)
				t.fold(s.Func, d, out, before, in, lo+1, hi)
			}
		}
	})

	joins := false
	t.takeTurn(func(c *carry) {
		typ.Copy(before, c.value, 1)
		n := t.count(d)
		if joins = c.count > 0 && open > 0 && !seeded; joins && 0 < n && n <= open {
			t.try(s.Stage, d, func() { s.Func.Fold(nil, c.value, out, n-1, n, &t.at) })
		} else if n > 0 {
			typ.Copy(c.value, typ.At(out, n-1), 1)
		}
		c.count += n
	})
	if joins {
		left := t.spare(typ, typ, t.size)
		typ.Fill(left, before, open)
		t.args[0], t.args[1] = left, out
		t.try(s.Stage, d, func() {
			t.stretches(d, 0, open, func(lo, hi int) { s.Func.Map(out, t.args[:], lo, hi, &t.at) })
		})
	}
	if !s.Inclusive {
		t.shift(s, before, out)
	}
}

func (t *tile) fold(op *prim.Func, d *domain, out, acc, in unsafe.Pointer, lo, hi int) {
	if t.inOrder && lo < hi {
		t.in.Observe(op, acc, op.Out.At(in, lo), hi-lo)
		defer t.in.Observe(op, acc, nil, 0)
	}
	t.stretches(d, lo, hi, func(lo, hi int) { op.Fold(out, acc, in, lo, hi, &t.at) })
}

// summarise folds the tile's part of a total.
func (t *tile) summarise(total *prim.Node) {
	d := t.domOf[total.Of]
	if total.Op != prim.Fold || t.count(d) == 0 || t.inOrder {
		return
	}
	acc, in := t.spare(total, total.Type, 1), t.columns[t.stepOf[total.Args[0]].column]
	total.Type.Copy(acc, in, 1)
	t.try(total.Stage, d, func() { t.fold(total.Func, d, nil, acc, in, 1, t.count(d)) })
}

// addTo adds the tile's part of a total to the earlier tiles'.
func (t *tile) addTo(sum *exec.Total, total *prim.Node) {
	d := t.domOf[total.Of]
	if total.Op == prim.Fold && t.count(d) > 0 {
		parts, lo, hi := t.spares[total], 0, 1
		if t.inOrder {
			parts, hi = t.columns[t.stepOf[total.Args[0]].column], t.count(d)
		}
		if sum.Count == 0 {
			total.Type.Copy(sum.Value, parts, 1)
			lo++
		}
		t.try(total.Stage, d, func() { t.fold(total.Func, d, nil, sum.Value, parts, lo, hi) })
	}
	sum.Count += t.count(d)
}
