package schedule

import (
	"github.com/rangefuse/rangefuse/internal/ir"
)

// forVectors returns v for a vector loop. What has no vector form is left to
// a scalar loop before it, so that one such operation doesn't slow the rest.
func forVectors(f *frame, v *ir.Value) *ir.Value { return f.splitter.Value(v) }

// forScalars returns v for a scalar loop. Unless it is next to no work, a vector loop computes it first.
func forScalars(f *frame, v *ir.Value) *ir.Value {
	const little = 3
	v = forVectors(f, v)
	if work(f.builder, v) <= little {
		return v
	}
	return f.column(v)
}

// work counts the operations that values take on each lane.
func work(b *builder, values ...*ir.Value) (operations int) {
	for _, x := range ir.Order(values...) {
		if x.Op != ir.Input && !b.uniforms.Has(x) {
			operations++
		}
	}
	return operations
}

func split(f *frame, v *ir.Value) *ir.Value {
	if v.Op == ir.Input || f.uniforms.Has(v) {
		return v
	}
	if f.Vectorizes(v) {
		return nil
	}
	if v.Op == ir.Load && f.uniforms.Has(v.Args[0]) {
		guard := f.and(f.valid(), forVectors(f, v.Args[2]))
		if gather := f.Load(v.Type, v.Args[0], forVectors(f, v.Args[1]), v.Scale, int64(v.Imm), guard); f.Masks(gather) {
			return apart(f, gather)
		}
	}
	if loop, ok := v.Ref.(*ir.Loop); ok {
		if f.loops[loop] == nil { // its results share one copy
			f.loops[loop] = runLoop(f, v)
		}
		return f.loops[loop][v.Imm]
	}
	return byScalars(f, v)
}

// apart gives a gather a loop of its own if it may miss the caches. The processor looks only so many
// instructions ahead, so the less that a loop does beside, the more of its misses overlap.
func apart(f *frame, gather *ir.Value) *ir.Value {
	const cachedElements = 1 << 16
	if ir.Upper(gather.Args[1]) < cachedElements || gather.Scale > maxViewStride || gather.Type == ir.Bool {
		return gather
	}
	gather = f.Load(gather.Type, gather.Args[0], forScalars(f, gather.Args[1]), gather.Scale, int64(gather.Imm), gather.Args[2])
	if f.columns[gather] == nil {
		t := f.newTask("gather")
		f.columns[gather] = f.write(t, f.newColumn(gather.Type.Size(), t), gather)
	}
	return f.columns[gather]
}

// vectorizes reports whether a vector loop can compute roots as they are.
func vectorizes(b *builder, roots ...*ir.Value) bool {
	return !uses(func(v *ir.Value) bool { return v.Op != ir.Input && !b.Vectorizes(v) }, roots...)
}
