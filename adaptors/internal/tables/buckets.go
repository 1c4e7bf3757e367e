package tables

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A device looks keys up in the kernel of its pass. These funcs are for that, and exist only as IR. Their keys are flat.

// Bucket returns the func that takes a key, a seed and a number of buckets to one of those.
func Bucket(key *prim.Type) *prim.Func {
	var b ir.Builder
	f := prim.Handwritten(&b, prim.Int, key, prim.Int, prim.Int)
	n := len(key.Fields)
	hash, buckets := f.IR.Params[n], f.IR.Params[n+1]
	for i, field := range key.Fields {
		word := f.IR.Params[i]
		if field.Blank {
			continue
		} else if t := word.Type; t.IsFloat() {
			word = b.Op(ir.Select, b.OpConst(ir.FEq, word, 0), b.Const(t, 0), word) // -0 is +0
		}
		hash = permuted(&b, b.Op(ir.Xor, hash, b.ToWord(word)))
	}
	f.IR.Results = []*ir.Value{b.Op(ir.MulHiU, hash, buckets)}
	return f
}

// Position returns the func that takes a view of keys and a key to where that first is in it, or to its length.
func Position(key *prim.Type) *prim.Func {
	var b ir.Builder
	f := prim.Handwritten(&b, prim.Int, prim.Int, prim.Int, key)
	keys, n, wanted := f.IR.Params[0], f.IR.Params[1], f.IR.Params[2:]
	f.IR.Results = b.Loop([]*ir.Value{b.Int(0)}, func(at []*ir.Value) (while *ir.Value, next []*ir.Value) {
		within, both := b.Op(ir.LtS, at[0], n), slices.Clone(wanted)
		for _, field := range key.Fields {
			both = append(both, b.Load(field.Type, keys, at[0], int64(key.Size), int64(field.Offset), within))
		}
		same, _ := b.Inline(key.Equality().IR, both, nil, within)
		return b.Op(ir.And, within, b.Op(ir.Not, same[0])), []*ir.Value{b.OpConst(ir.Add, at[0], 1)}
	})
	return f
}
