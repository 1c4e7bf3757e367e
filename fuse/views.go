package fuse

import (
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// mapGroups is the planner's MapGroups.
func mapGroups(p *planner, f *prim.Func, view *prim.Type, g prim.Spans) *prim.Node {
	g.Elements = g.Elements.Unclosed()
	found := p.Target.Memory() != nil && (!g.Start.Indexable() || !g.Size.Indexable())
	strings := f.Views || len(f.Out.Strings) > 0 && p.Lifts(f)
	p.viewed = p.viewed || found && strings
	if found && (f.Clones || strings && p.storesViews || f.Views && (p.Naive || p.Settings.Sharded)) {
		const why = "the device finds the groups before strings or slices are made of them"
		g.Start = p.Stored(g.Start, why)
		g.Size = p.Gather(p.Stored(g.Size, why), p.Rank(g.Start.Domain), nil)
		if g.With != nil {
			g.With = p.Gather(p.Stored(g.With, why), p.Rank(g.Start.Domain), nil)
		}
	}
	if v := mapEnds(p, f, g); v != nil {
		fire(p, carryEnds)
		return v
	}
	a, offset := g.Elements.InMemory()
	if a == nil {
		why := "the func of " + p.Stage.Name + " views groups, which must be in memory"
		if s := p.producer[g.Elements]; s != nil && p.storeStage[s] == "" {
			p.storeStage[s], p.again = why, true // so that the cut reads them from there too
		}
		a = p.array(g.Elements, "elements", why)
	} else if a.Source != nil {
		fire(p, viewInPlace)
	}
	if offset != nil {
		g.Start = p.Add(g.Start, offset)
	}
	args := []*prim.Node{p.View(view, a, g.Start, g.Size, nil)}
	if g.With != nil {
		args = append(args, g.With)
	}
	return p.Map(f, nil, args...)
}

// mapEnds returns f of each group without a view, where f reads no more than
// the group's length, its first element and its last:
//
//	func(w []byte) bool { return w[0] != ' ' }  becomes  func(size int, first byte) bool
//
// The new func exists only as IR, so the rule declines where Go loops may be needed.
func mapEnds(p *planner, f *prim.Func, g prim.Spans) *prim.Node {
	inMemory, _ := g.Elements.InMemory()
	if p.fallback || g.With != nil || p.lift(f).IR == nil || g.Ends == nil && inMemory != nil {
		return nil
	}
	body, used := readEnds(p.lift(f).IR, g.Elements.Type)
	if body == nil {
		return nil
	}
	args := []*prim.Node{g.Size}
	if used[0] || used[1] {
		ends, ok := ends(p, g)
		if !ok {
			return nil
		}
		for i, end := range ends {
			if used[i] {
				args = append(args, end)
			}
		}
	}
	rewritten := &prim.Func{Out: f.Out, Builtin: true, Checks: f.Checks}
	p.add(&distribute.Lift{Func: rewritten, IR: body, Captured: p.lift(f).Captured})
	return p.Call(rewritten, nil, args...)
}

func ends(p *planner, g prim.Spans) (ends [2]*prim.Node, ok bool) {
	switch {
	case g.Elements.Indexable() && g.Ends == nil:
		some := p.Less(p.Lit(0), g.Size)
		last := p.Sub(p.Add(g.Start, g.Size), p.Lit(1))
		ends[0], ends[1] = gather(p, g.Elements, g.Start, some, true), gather(p, g.Elements, last, some, true)
	case g.Ends != nil:
		ends[0], ends[1] = g.Ends()
	}
	return ends, ends[0] != nil
}

// readEnds rewrites f, a func of a slice of elem, as one of its length and of
// those of its ends that are used. It returns nil if f reads anything else.
func readEnds(f *ir.Func, elem *prim.Type) (body *ir.Func, used [2]bool) {
	var b ir.Builder
	address, length := f.Params[0], f.Params[1]
	body = &ir.Func{Params: []*ir.Value{length}, Captures: f.Captures}
	field := func(end, i int) *ir.Value { return b.Input(elem.Fields[i].Type, body, uint64(end<<16|i)) }

	r := ir.Rewriter{To: &b, Replace: func(v *ir.Value) *ir.Value {
		if v.Op == ir.Input {
			return v
		}
		if v.Op != ir.Load || v.Args[0] != address {
			return nil
		}
		end, offset := placeInSlice(v, length, elem.Size)
		i := slices.IndexFunc(elem.Fields, func(f ir.Field) bool { return f.Offset == offset && f.Type == v.Type })
		if i < 0 {
			return nil
		}
		used[end] = true
		return field(end, i)
	}}
	body.Results, body.Fault = r.Values(f.Results), r.Value(f.Fault)
	if slices.Contains(ir.Order(body.Roots()...), address) {
		return nil, used
	}
	for end := range used {
		for i := 0; used[end] && i < len(elem.Fields); i++ {
			body.Params = append(body.Params, field(end, i))
		}
	}
	return body, used
}

// placeInSlice returns where load reads: at offset from the slice's first
// element (end 0) or its last (end 1). The offset is -1 if it is neither.
func placeInSlice(load, length *ir.Value, size int) (end, offset int) {
	index, offset := load.Args[1], int(load.Imm)
	if index.Op == ir.Add && index.Args[1].Op == ir.Const {
		index, offset = index.Args[0], offset+int(int64(index.Args[1].Imm)*load.Scale)
	}
	switch {
	case index.Op == ir.Const:
		return 0, offset + int(int64(index.Imm)*load.Scale)
	case index == length && load.Scale == int64(size):
		return 1, offset + size
	}
	return 0, -1
}
