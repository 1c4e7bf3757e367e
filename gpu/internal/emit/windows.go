package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A window is a [kernel.Window], as cuda/windows.cuh folds it. As the Ref of an Input it stands for field Imm.
type window struct {
	*kernel.Window
	values []*ir.Value // of the lane at any position
	fault  *ir.Value
	name   string // of its Windows, once that is filled
}

// windowOf returns the window that v is a field of. Its lanes aren't the thread's own, so it reads no column.
func windowOf(l *lowered, v *ir.Value) *window {
	ref := v.Ref.(*kernel.Window)
	if i := slices.IndexFunc(l.windows, func(w *window) bool { return w.Window == ref }); i >= 0 {
		return l.windows[i]
	}
	b := &l.b
	live := b.Op(ir.LtU, l.position(), b.Op(ir.Add, b.Input(ir.I64, length{}, 0), b.Int(ref.Width-1)))
	r := ir.Rewriter{To: b, Replace: func(v *ir.Value) *ir.Value {
		switch v.Ref.(type) {
		case kernel.Rank:
			return l.position()
		case kernel.Live:
			return live
		}
		return nil
	}}
	args, n := r.Values(v.Args), len(v.Args)-1
	l.windows = append(l.windows, &window{Window: ref, values: args[:n], fault: b.Op(ir.And, live, args[n])})
	return l.windows[len(l.windows)-1]
}

// windowBytes is the shared memory of the largest of some Windows, which take turns in it.
func (s shape) windowBytes(windows []*window) (most int) {
	for _, w := range windows {
		runs := (s.threads*s.lanes + w.Width + s.lanes - 2) / s.lanes
		most = max(most, 4*operatorWords(w.Op)*runs*(s.lanes+3))
	}
	return most
}

// windowField returns a field of the fold of the lane's window.
func windowField(s *scope, v *ir.Value, w *window) string {
	return s.define(v.Type, fromField(v.Type, fmt.Sprintf("%s.folds[%s].f%d", w.name, s.lane, v.Imm)))
}

// foldWindows folds each window of the tile's lanes.
func foldWindows(e *emitter) {
	for i, w := range e.windows {
		f, out := declareFold(e, w.Op, false), &e.body
		if w.name = e.fresh("windows"); i > 0 {
			out.line("__syncthreads();")
		}
		out.line("Windows<%s, %d> %s(%d);", f.name, w.Width, w.name, e.dynamicShared(e.rows))
		out.line("#pragma unroll %d", e.lanes+4)
		out.open("for (u32 first = 0; first < %s.Cells; first += Threads)", w.name)
		s := newScope(e, out, "")
		s.names[e.position()] = s.define(ir.I64, fmt.Sprintf("args.from + u64(t.index) * TileLanes + min(first + threadIdx.x, %s.Cells - 1u)", w.name))
		if !w.fault.IsConst(0) {
			out.line("if (%s) fault(t);", s.value(w.fault))
		}
		out.line("%s.set(first + threadIdx.x, {%s});", w.name, strings.Join(s.values(w.values), ", "))
		out.close("")
		out.line("%s.fold(t);\n", w.name)
	}
}
