package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// The farthest apart that a view's lanes, and the fields of one lane, may lie.
// Beyond that a tile would hold mostly bytes that nobody reads.
const (
	maxViewStride = 128
	maxViewOffset = 1024
)

// viewed is strided, if v is a load that a View can serve.
func viewed(v *ir.Value) (memory *kernel.Param, stride int) {
	if memory, stride = strided(v); max(stride, -stride) > maxViewStride {
		return nil, 0
	}
	return memory, stride
}

// strided returns the memory that v reads and the bytes from one lane's address to the next, if v is a load for which that is constant.
func strided(v *ir.Value) (memory *kernel.Param, stride int) {
	if v.Op != ir.Load {
		return nil, 0
	}
	slopes := map[*ir.Value]int64{}
	for _, x := range ir.Order(v.Args[:2]...) {
		s, ok := slope(x, slopes)
		if !ok {
			return nil, 0
		}
		slopes[x] = s
		if p, ok := x.Ref.(*kernel.Param); ok && p.Memory {
			if memory != nil && memory != p {
				return nil, 0
			}
			memory = p
		}
	}
	step := slopes[v.Args[0]] + slopes[v.Args[1]]*v.Scale
	if step == 0 || step != int64(int32(step)) {
		return nil, 0
	}
	return memory, int(step)
}

// slope returns what v gains from one lane of the root to the next, if that is constant.
func slope(v *ir.Value, of map[*ir.Value]int64) (int64, bool) {
	switch ref := v.Ref.(type) {
	case *kernel.Param:
		return 0, true
	case kernel.Rank:
		return 1, open(ref.Domain).Kind == kernel.Root
	}
	switch {
	case v.Op == ir.Input || v.Op == ir.Var || guarded(v):
		return 0, false
	case v.Op == ir.Add:
		return of[v.Args[0]] + of[v.Args[1]], true
	case v.Op == ir.Sub:
		return of[v.Args[0]] - of[v.Args[1]], true
	case v.Op == ir.Not:
		return -of[v.Args[0]], true
	case v.Op == ir.Mul && v.Args[1].Op == ir.Const:
		return of[v.Args[0]] * int64(v.Args[1].Imm), true
	case v.Op == ir.Shl && v.Args[1].Op == ir.Const:
		return of[v.Args[0]] << (v.Args[1].Imm % 64), true
	}
	return 0, !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return of[arg] != 0 })
}

// A viewKey tells views apart. The fields of a struct share one.
type viewKey struct {
	address *ir.Value
	stride  int
}

// view returns load as a column of the root. It needs no guard, since a view can always be read.
func view(b *builder, load *ir.Value, memory *kernel.Param, stride int) *ir.Value {
	atStart := ir.Rewriter{To: &b.Builder, Replace: func(v *ir.Value) *ir.Value {
		switch ref := v.Ref.(type) {
		case *kernel.Param:
			return param(b, ref)
		case kernel.Rank:
			return count(b, ref.Domain).in
		}
		return nil
	}}
	address := b.Op(ir.Add, atStart.Value(load.Args[0]), b.Op(ir.Mul, atStart.Value(load.Args[1]), b.Int(int(load.Scale))))
	offset := int(load.Imm)
	if offset < -maxViewOffset || offset > maxViewOffset {
		address, offset = b.Op(ir.Add, address, b.Int(offset)), 0
	}
	key := viewKey{address, stride}
	v := b.views[key]
	if v == nil {
		v = &View{Param: memory.Index, Address: b.slot(), Stride: stride, Low: offset, High: offset}
		b.views[key] = v
		b.made.Views = append(b.made.Views, v)
		b.made.Locate.Writes = append(b.made.Locate.Writes, Write{v.Address.column(nil), address})
	}
	v.Low, v.High = min(v.Low, offset), max(v.High, offset+load.Type.Size())
	return b.read(load.Type, Column{Offset: offset, Stride: stride, View: true}, b.read(ir.I64, v.Address.column(nil)))
}

func param(b *builder, p *kernel.Param) *ir.Value {
	return b.read(p.Type, b.made.Params[p.Index].column(nil))
}
