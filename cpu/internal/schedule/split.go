package schedule

import "github.com/rangefuse/rangefuse/internal/ir"

// forVectors returns v for a vector loop. What has no vector form is left to
// a scalar loop before it, so that one such operation doesn't slow the rest.
func (f *frame) forVectors(v *ir.Value) *ir.Value { return f.splitter.Value(v) }

// forScalars returns v for a scalar loop. Unless it is next to no work, a vector loop computes it first.
func (f *frame) forScalars(v *ir.Value) *ir.Value {
	const little = 3
	v = f.forVectors(v)
	if f.work(v) <= little {
		return v
	}
	return f.column(v)
}

// work counts the operations that values take on each lane.
func (b *builder) work(values ...*ir.Value) (operations int) {
	for _, x := range ir.Order(values...) {
		if x.Op != ir.Input && !b.uniforms.Has(x) {
			operations++
		}
	}
	return operations
}

func (f *frame) split(v *ir.Value) *ir.Value {
	if v.Op == ir.Input || f.uniforms.Has(v) {
		return v
	}
	if f.Vectorizes(v) {
		return nil
	}
	// The results of a loop share a rewriter, and so share the copy of the loop.
	loop, _ := v.Ref.(*ir.Loop)
	r := f.loops[loop]
	if r == nil {
		r = &ir.Rewriter{To: &f.Builder}
		for _, arg := range v.Args {
			r.Set(arg, f.forScalars(arg))
		}
		if loop != nil {
			f.loops[loop] = r
		}
	}
	t := f.newTask("compute what has no vector form")
	t.Scalar = true
	return f.write(t, f.newColumn(v.Type.Size(), t), r.Value(v))
}

// vectorizes reports whether a vector loop can compute roots as they are.
func (b *builder) vectorizes(roots ...*ir.Value) bool {
	return !uses(func(v *ir.Value) bool { return v.Op != ir.Input && !b.Vectorizes(v) }, roots...)
}
