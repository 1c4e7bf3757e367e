package tables

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A device can't store a string. It joins keys that hold some by their hashes, and then compares the keys of each match.
// These funcs are for that, and exist only as IR. Their keys hold nothing else but integers.

// Fingerprint returns the func that takes a key and a seed to an int.
func Fingerprint(key *prim.Type) *prim.Func {
	var b ir.Builder
	f := prim.Handwritten(&b, prim.Int, key, prim.Int)
	words, hash := f.IR.Params[:len(key.Words)], f.IR.Params[len(key.Words)]
	add := func(hash, word *ir.Value) *ir.Value { return permuted(&b, b.Op(ir.Xor, hash, word)) }
	for i, field := range key.Words {
		switch {
		case field.Blank:
		case slices.Contains(key.Strings, field.Offset):
			hash = foldWords(&b, hash, words[i+1], func(hash *ir.Value, wordOf func(text *ir.Value) *ir.Value) *ir.Value {
				return add(hash, wordOf(words[i]))
			})
		default:
			hash = add(hash, b.ToWord(words[i]))
		}
	}
	f.IR.Results = []*ir.Value{hash}
	return f
}

// Verify returns the func of two keys that is true, and faults unless they are equal. The real funcs then run, with a hash index.
func Verify(key *prim.Type) *prim.Func {
	var b ir.Builder
	f := prim.Handwritten(&b, prim.Bool, key, key)
	x, y, differ := f.IR.Params[:len(key.Words)], f.IR.Params[len(key.Words):], b.Int(0)
	add := func(differ, x, y *ir.Value) *ir.Value { return b.Op(ir.Or, differ, b.Op(ir.Xor, x, y)) }
	for i, field := range key.Words {
		switch {
		case field.Blank:
		case slices.Contains(key.Strings, field.Offset):
			differ = foldWords(&b, differ, b.Op(ir.MinS, x[i+1], y[i+1]), func(differ *ir.Value, wordOf func(text *ir.Value) *ir.Value) *ir.Value {
				return add(differ, wordOf(x[i]), wordOf(y[i]))
			})
		default:
			differ = add(differ, b.ToWord(x[i]), b.ToWord(y[i]))
		}
	}
	f.Checks, f.IR.Results, f.IR.Fault = true, []*ir.Value{b.Bool(true)}, b.Op(ir.Not, b.OpConst(ir.Eq, differ, 0))
	return f
}

// foldWords takes state through the first n bytes of some texts, eight at a time.
func foldWords(b *ir.Builder, state, n *ir.Value, step func(state *ir.Value, wordOf func(text *ir.Value) *ir.Value) *ir.Value) *ir.Value {
	return b.Loop([]*ir.Value{b.Int(0), state}, func(vars []*ir.Value) (while *ir.Value, next []*ir.Value) {
		while = b.Op(ir.LtS, vars[0], b.OpConst(ir.ShrS, b.OpConst(ir.Add, n, 7), 3))
		done := b.OpConst(ir.Mul, vars[0], 8)
		bytes := b.OpConst(ir.MinS, b.Op(ir.Sub, n, done), 8)
		wordOf := func(text *ir.Value) *ir.Value {
			return b.Op(ir.Shl, b.FirstBytes(b.Op(ir.Add, text, done), bytes, while), b.Op(ir.Mul, bytes, b.Int(-8)))
		}
		return while, []*ir.Value{b.OpConst(ir.Add, vars[0], 1), step(vars[1], wordOf)}
	})[1]
}
