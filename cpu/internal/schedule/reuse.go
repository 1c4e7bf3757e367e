package schedule

import (
	"maps"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// Each loop computes its values from columns. A func that cuts six fields from a line has a scalar loop
// for each, and the vector loop after the sixth would work out again where the first five end.
// So where a later loop needs a value that cost an earlier one some work, that one leaves it in a column.

// worthAColumn is how many operations take longer than a store and a load.
const worthAColumn = 4

// A made is a value as some loop has it.
type made struct {
	by     *Loop
	value  *ir.Value
	column *ir.Value // nil until a later loop wants it
}

// reuseValues has the vector loops of steps do so.
func reuseValues(b *builder, steps []Step) {
	type lanes struct {
		*ir.Value
		Tiles
	}
	byLanes := map[lanes]map[*ir.Value]*made{}
	for i, step := range steps {
		if step.Scalar || step.Lanes == nil || step.ByRow || step.WordVars != nil {
			continue
		}
		earlier := byLanes[lanes{step.Lanes, step.Tiles}]
		if earlier == nil {
			earlier = map[*ir.Value]*made{}
			byLanes[lanes{step.Lanes, step.Tiles}] = earlier
			maps.Copy(earlier, byLanes[lanes{step.Lanes, AllTiles}])
		}
		var computed []*ir.Value
		r := &ir.Rewriter{To: &b.Builder, Replace: func(v *ir.Value) *ir.Value {
			m := earlier[v]
			switch {
			case v.Op == ir.Input && len(v.Args) == 0 || b.uniforms.Has(v):
				return v
			case m == nil:
				computed = append(computed, v)
				return nil
			case m.column == nil && isCostly(b, v, earlier):
				m.column = keep(b, m)
			}
			return m.column
		}}
		steps[i].Loop = step.Map(r.Value)
		ofOthers, ofTheEnd := map[*ir.Value]bool{}, map[*ir.Value]bool{}
		for _, v := range computed {
			if !step.InPlace && !reaches(v, isOfOtherLanes, ofOthers) && !mattersPastTheEnd(v, ofTheEnd) {
				earlier[v] = &made{by: steps[i].Loop, value: r.Value(v)}
			}
		}
	}
}

// isOfOtherLanes reports whether v is part of a loop or a scan, and so has no one value for a lane.
func isOfOtherLanes(v *ir.Value) bool {
	switch v.Ref.(type) {
	case *ir.Loop, Running, Partner, Piece:
		return true
	}
	return false
}

// mattersPastTheEnd reports whether v tells the lanes past the last from the others. A column can't, since a later loop may
// have a longer step, and so read more of those than were written. What a load gives there is arbitrary in any case.
func mattersPastTheEnd(v *ir.Value, known map[*ir.Value]bool) bool {
	matters, ok := known[v]
	if !ok {
		matters = v.Ref == Valid{} || v.Op != ir.Load && slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return mattersPastTheEnd(arg, known) })
		known[v] = matters
	}
	return matters
}

// isCostly reports whether v takes enough operations to be worth a column, beside those that have one.
func isCostly(b *builder, v *ir.Value, earlier map[*ir.Value]*made) bool {
	operations, seen := 0, map[*ir.Value]bool{}
	var enough func(*ir.Value) bool
	enough = func(v *ir.Value) bool {
		if m := earlier[v]; seen[v] || v.Op == ir.Input || b.uniforms.Has(v) || m != nil && m.column != nil {
			return false
		}
		seen[v], operations = true, operations+1
		return operations >= worthAColumn || guarded(v) || slices.ContainsFunc(v.Args, enough)
	}
	return enough(v)
}

// keep has m's loop put it in a column, and returns what reads that.
func keep(b *builder, m *made) *ir.Value {
	x := b.storedBeside(m.value, m.by.Values()...)
	c := b.newColumn(x.Type.Size(), new(task))
	m.by.Writes = append(m.by.Writes, Write{c, x})
	return b.loaded(m.value.Type, b.read(x.Type, c))
}
