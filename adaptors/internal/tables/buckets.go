package tables

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A device looks keys up in the kernel of its pass. These funcs are for that. Their keys are flat.

// Buckets returns what takes keys to one of so many buckets each, by a seed of its own. It is nil unless a kernel can.
func Buckets(k *Keys) func(b prim.Builder, keys, buckets *prim.Node) *prim.Node {
	if k.parts == nil || !k.Flat {
		return nil
	}
	h := newHasher(k)
	return func(b prim.Builder, keys, buckets *prim.Node) *prim.Node {
		return b.Map(bucketOf, nil, h.column(b.Graph, keys, false), buckets)
	}
}

var bucketOf = prim.Builtin(prim.Func2(func(hash uint64, buckets int) int {
	bucket, _ := bits.Mul64(hash, uint64(buckets))
	return int(bucket)
}))

// Position returns the func that takes a view of keys and a key to where that first is in it, or to its length.
func Position(key *Keys) *prim.Func {
	var b ir.Builder
	f := prim.Handwritten(&b, prim.Int, prim.Int, prim.Int, key.Type)
	keys, n, wanted := f.IR.Params[0], f.IR.Params[1], f.IR.Params[2:]
	f.IR.Results = b.Loop([]*ir.Value{b.Int(0)}, func(at []*ir.Value) (while *ir.Value, next []*ir.Value) {
		within, both := b.Op(ir.LtS, at[0], n), slices.Clone(wanted)
		for _, field := range key.Fields {
			both = append(both, b.Load(field.Type, keys, at[0], int64(key.Size), int64(field.Offset), within))
		}
		same, _ := b.Inline(key.Equality().IR, both, nil, within)
		return b.Op(ir.And, within, b.Op(ir.Not, same[0])), []*ir.Value{b.OpConst(ir.Add, at[0], 1)}
	})
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		for ; lo < hi; lo++ {
			view, at := prim.Element[prim.SliceHeader](in[0], lo), prim.Element[int](out, lo)
			for *at = 0; *at < view.Len && !key.equal(key.At(view.Data, *at), key.At(in[1], lo)); {
				*at++
			}
		}
	}
	return f
}
