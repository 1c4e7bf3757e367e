package tables

import (
	"reflect"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Vector code that computes a key can hash it too, if that is only arithmetic on its fields. It isn't for a string,
// whose bytes each lane would have to fetch by itself, nor for a float, since each NaN gets a random hash.

func (h *hasher) hashesInPass() bool { return h.parts != nil && h.Flat && h.Small && !h.Floats }

// inPass returns the hashes of keys, and their rests if they have any. It returns nil if that is left to the table.
func (h *hasher) inPass(g *prim.Graph, keys *prim.Node) []*prim.Node {
	switch {
	case !h.hashesInPass():
		return nil
	case h.hasRest():
		return []*prim.Node{h.column(g, keys, false), h.column(g, keys, true)}
	}
	return []*prim.Node{h.column(g, keys, false)}
}

// column returns the hashes of keys, which are flat, or else their rests. That of a NaN is arbitrary.
func (h *hasher) column(g *prim.Graph, keys *prim.Node, rests bool) *prim.Node {
	var b ir.Builder
	f := prim.Handwritten(&b, hashType, h.Type, hashType)
	hash, rest := h.hashFields(&b, f.IR.Params[:len(h.Fields)], f.IR.Params[len(h.Fields)])
	f.IR.Results = []*ir.Value{[...]*ir.Value{hash, rest}[bit(rests)]}
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		var spare [probeChunk]uint64
		for ; lo < hi; lo += probeChunk {
			both := [2][]uint64{spare[:min(probeChunk, hi-lo)], spare[:]}
			both[bit(rests)] = prim.Column[uint64](out, hi)[lo:][:len(both[0])]
			h.hashAll(both[0], both[1], in[0], lo, at)
		}
	}
	return g.Call(f, nil, keys, g.Value(hashType, unsafe.Pointer(&h.start)))
}

var hashType = prim.TypeOf[uint64]()

// hashFields is hashAll for one key, from its start.
func (k *Keys) hashFields(b *ir.Builder, fields []*ir.Value, hash *ir.Value) (_, rest *ir.Value) {
	for _, p := range k.parts {
		rest = b.Int(0)
		for i, f := range k.Fields {
			switch within := f.Offset - p.offset; {
			case p.kind != reflect.Uint64 && within == 0:
				x := b.Convert(ir.FloatToFloat, ir.F64, fields[i])
				rest = b.Op(ir.Select, b.OpConst(ir.FEq, x, 0), rest, b.ToWord(x)) // -0 is +0
			case p.kind != reflect.Uint64 || f.Blank || f.Type.IsFloat() || within >= p.size || within+f.Type.Size() <= 0:
			case within >= 0:
				rest = b.Op(ir.Or, rest, b.OpConst(ir.Shl, b.ToWord(fields[i]), uint64(8*within)))
			default:
				rest = b.Op(ir.Or, rest, b.OpConst(ir.ShrU, b.ToWord(fields[i]), uint64(-8*within)))
			}
		}
		hash = permuted(b, b.Op(ir.Xor, hash, rest))
	}
	return hash, rest
}

// permuted is permute.
func permuted(b *ir.Builder, x *ir.Value) *ir.Value {
	x = b.OpConst(ir.Mul, x, firstOdd)
	return b.OpConst(ir.Mul, b.Op(ir.Xor, x, b.OpConst(ir.ShrU, x, 32)), secondOdd)
}
