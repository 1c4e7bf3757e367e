package adaptors

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// packing returns the func that packs a t into an int, all but the field with a number, and the one that
// makes the t again from that and a key, which is that field. They are nil unless the other fields fit.
func packing(t, key *prim.Type, field int) (pack, unpack *prim.Func) {
	places, used := make([]int, len(t.Fields)), 0 // in bytes
	for i, f := range t.Fields {
		if places[i] = used; i != field {
			used += f.Type.Size()
		}
	}
	if !t.Flat || used > prim.Int.Size || prim.Int.Size < 8 {
		return nil, nil
	}
	var b ir.Builder
	pack, unpack = prim.Handwritten(&b, prim.Int, t), prim.Handwritten(&b, t, prim.Int, key)
	word := b.Int(0)
	for i, f := range t.Fields {
		x := unpack.IR.Params[1]
		if shift := uint64(8 * places[i]); i != field {
			word = b.Op(ir.Or, word, b.OpConst(ir.Shl, b.ToWord(pack.IR.Params[i]), shift))
			x = b.FromWord(f.Type, b.OpConst(ir.ShrU, unpack.IR.Params[0], shift))
		}
		unpack.IR.Results = append(unpack.IR.Results, x)
	}
	pack.IR.Results = []*ir.Value{word}

	// each calls move with the bytes of each field of some elements, and with where else those are.
	each := func(elements, words, keys unsafe.Pointer, lo, hi int, move func(own, other []byte)) {
		for ; lo < hi; lo++ {
			for i, f := range t.Fields {
				if own := t.Bytes(t.At(elements, lo))[f.Offset:][:f.Type.Size()]; i != field {
					move(own, prim.Int.Bytes(prim.Int.At(words, lo))[places[i]:])
				} else if keys != nil {
					move(own, key.Bytes(key.At(keys, lo)))
				}
			}
		}
	}
	pack.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		each(in[0], out, nil, lo, hi, func(own, other []byte) { copy(other, own) })
	}
	unpack.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		each(out, in[0], in[1], lo, hi, func(own, other []byte) { copy(own, other) })
	}
	return pack, unpack
}
