package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// Loads through pointers have no vector form. In
//
//	a.balance < 0 && a.manager.email != ""
//
// one scalar loop reads every balance, and a vector loop lists the lanes where that is negative. A second scalar
// loop follows both pointers for just those. So && saves the work that it does in Go, with no branch to mispredict.

// A chain is the scalar work on some lanes of a frame.
type chain struct {
	newTask func(note string) *task
	known   map[*ir.Value]*ir.Value // how it computes the columns that it fills, and what follows from those
}

// byScalars returns v, whose operation has no vector form, as a column.
func byScalars(f *frame, v *ir.Value) *ir.Value {
	alone, listed := *v, f.Bool(true)
	if alone.Args = slices.Clone(v.Args); v.Op == ir.Load && !v.IsAlignedWord() { // which all lanes are likely to want
		listed, alone.Args[2] = splitGuard(f.builder, v.Args[2])
	}
	c := chainWhere(f, listed)
	r := &ir.Rewriter{To: &f.Builder}
	for _, arg := range alone.Args {
		r.Set(arg, c.operand(f, forVectors(f, arg)))
	}
	t := c.newTask("compute what has no vector form")
	result := f.write(t, f.newColumn(v.Type.Size(), t), r.Value(&alone))
	c.known[result] = r.Value(&alone)
	return result
}

// splitGuard returns the part of a guard that tests what other loads have read, and the rest. A pointer is seldom nil, so that test is of the rest.
func splitGuard(b *builder, guard *ir.Value) (selective, rest *ir.Value) {
	selective, rest = b.Bool(true), b.Bool(true)
	for _, c := range ir.Conjuncts(guard) {
		notNil := c.Op == ir.Not && c.Args[0].Op == ir.Eq && c.Args[0].Args[1].Type == ir.I64 && c.Args[0].Args[1].IsConst(0)
		if !notNil && !b.uniforms.Has(c) && uses(guarded, c) {
			selective = b.and(selective, c)
		} else {
			rest = b.and(rest, c)
		}
	}
	return selective, rest
}

func chainWhere(f *frame, listed *ir.Value) *chain {
	if f.chains[listed] != nil {
		return f.chains[listed]
	}
	c := &chain{known: map[*ir.Value]*ir.Value{}, newTask: func(note string) *task {
		t := f.newTask(note)
		t.Scalar = true
		return t
	}}
	if !listed.IsConst(1) {
		c.newTask = listLanes(f, f.newTask("list the lanes that load"), forVectors(f, listed))
	}
	f.chains[listed] = c
	return c
}

// operand is forScalars for a v that is ready for vectors. But if v soon follows from what
// c has computed, it has that computed again, so that the two tasks can share one loop.
func (c *chain) operand(f *frame, v *ir.Value) *ir.Value {
	const soon = 12 // operations
	follows, between := map[*ir.Value]bool{}, 0
	for _, x := range ir.Order(v) {
		follows[x] = c.known[x] != nil || x.Op != ir.Input && !guarded(x) && slices.ContainsFunc(x.Args, func(arg *ir.Value) bool { return follows[arg] })
		if follows[x] && c.known[x] == nil {
			between++
		}
	}
	if !follows[v] || between > soon {
		return forScalars(f, v)
	}
	c.known[v] = (&ir.Rewriter{To: &f.Builder, Replace: func(x *ir.Value) *ir.Value {
		if !follows[x] {
			return forScalars(f, x)
		}
		return c.known[x]
	}}).Value(v)
	return c.known[v]
}
