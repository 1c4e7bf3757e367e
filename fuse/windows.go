package fuse

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Windows implements prim.Planner. A tile finds its own windows, and reads a little past its end for them.
// That doesn't pay for very wide ones, which take two scans. On a device so do floats that come in batches, whose rounding would depend on those.
func (p *planner) Windows(op *prim.Func, x, start, init *prim.Node, width int) *prim.Node {
	device, free := p.Target.Memory() != nil, p.Regroups(op) && isPlain(p, op)
	if p.Settings.Sharded || device && !free && p.Lifts(op) {
		return nil
	}
	const columns = 64          // of a window's width, that the tiles under way may hold
	const sharedWords = 8 << 10 // that a device's tile may hold past its end
	fits := !device || width*max(x.Type.Size/4, len(x.Type.Fields)) <= sharedWords && (!p.streams || !p.rounds(op))
	inTile := !free || !p.Naive && (width <= kernel.MaxWindow && fits || p.LoopsOnly)
	if inTile && width > kernel.MaxWindow && !(&memory.Budget{Limit: p.MemoryLimit}).Fits(min(width, math.MaxInt>>24)*columns*min(x.Type.Size+8, 1<<16)) {
		return nil
	}
	if !cannotFail(p, x) {
		x = p.Stored(x, p.Stage.Name+" reads each element more than once")
	}
	if fire(p, windowsFromBlocks); inTile {
		return p.Window(op, p.Gather(x, start, nil), init, width)
	}
	folds := scanBothWays(p, op, x, start, width)
	if init != nil {
		return p.Call(op, nil, init, folds)
	}
	return folds
}

// isPlain reports whether generated code can apply op to any values at all.
func isPlain(p *planner, op *prim.Func) bool {
	return op.Out.Flat && len(op.Out.Fields) > 0 && p.Harmless(op) && !readsMemory(p.lift(op).IR)
}

func cannotFail(p *planner, x *prim.Node) bool {
	safe := true
	visit([]*prim.Node{x}, func(n *prim.Node) bool {
		safe = safe && (n.Func == nil || p.Harmless(n.Func) && p.storeFunc[n.Func] == "")
		return false
	})
	return safe
}

// scanBothWays is van Herk's method. In blocks of the width, a window is a suffix of one and a prefix of the next.
func scanBothWays(p *planner, op *prim.Func, x, start *prim.Node, width int) *prim.Node {
	w := p.Lit(width)
	mirrored := func(at *prim.Node) (_, first *prim.Node) {
		phase := p.Rem(at, w)
		return p.Add(p.Sub(p.Sub(at, phase), phase), p.Lit(width-1)), p.Eq(phase, p.Lit(0))
	}
	at, first := mirrored(p.Rank(p.Lanes(p.Mul(p.SlicedLength(start.Domain.Count, 0, width, nil), w))))
	suffixes := p.Stored(p.Prefix(flipped(p, op), p.Gather(x, at, nil), first, true), p.Stage.Name+" scans each block of its windows backwards")

	at, whole := mirrored(start)
	suffix, last := p.Gather(suffixes, at, nil), p.Add(start, p.Lit(width-1))
	prefix := p.Prefix(op, p.Gather(x, last, nil), p.Eq(p.Rem(start, w), p.Lit(1)), true)
	return p.Select(whole, suffix, p.Call(op, p.Not(whole), suffix, prefix))
}

// flipped returns op with its operands swapped.
func flipped(p *planner, op *prim.Func) *prim.Func {
	t, lift := op.Out, p.lift(op)
	f := &prim.Func{Out: t, Builtin: true}
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		op.Map(out, []unsafe.Pointer{in[1], in[0]}, lo, hi, at)
	}
	f.Fold = func(out, acc, in unsafe.Pointer, lo, hi int, _ *int) {
		for i, args, at := lo, []unsafe.Pointer{nil, acc}, new(int); i < hi; i++ {
			args[0] = t.At(in, i)
			if op.Map(acc, args, 0, 1, at); out != nil {
				t.Copy(t.At(out, i), acc, 1)
			}
		}
	}
	r, n := ir.Rewriter{To: new(ir.Builder)}, len(lift.IR.Results)
	body := &ir.Func{Params: r.Values(lift.IR.Params), Captures: r.Values(lift.IR.Captures)}
	body.Results, body.Fault = r.To.Inline(lift.IR, slices.Concat(body.Params[n:], body.Params[:n]), body.Captures, r.To.Bool(true))
	p.add(&distribute.Lift{Func: f, IR: body, Captured: lift.Captured})
	return f
}

// unfitWindow returns why only Go loops can compute n, a Window, or nil.
func unfitWindow(p *planner, n *prim.Node) error {
	if g := p.grouping(n.Func); g.Is != prim.Free && !g.UnlessNaN || !isPlain(p, n.Func) || n.Width > kernel.MaxWindow {
		return byDesign{errors.New("Go folds the windows of " + n.Stage.Name + ", and checks how its operator regroups")}
	}
	return nil
}

// window returns the fields of n, a Window of x, after init unless that is nil.
func window(f *flattener, n *prim.Node, x, init []*ir.Value) []*ir.Value {
	fault, lift := f.Bool(false), f.lift(n.Func)
	if f.groupings.grouping(n.Func).UnlessNaN {
		fault = hasNaN(&f.Builder.Builder, slices.Concat(x, init)...)
	}
	folds := f.Window(n.Width, f.operator(n.Func), x, fault)
	if init != nil {
		folds, _ = f.Inline(lift.IR, slices.Concat(init, folds), f.captured(lift), f.Bool(true))
	}
	return folds
}
