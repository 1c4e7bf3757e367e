package vector

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// texts start and end in every way, and have words and gaps longer than a tile.
func texts() []string {
	all := []string{"", " ", "a", "a ", " a", "  ", "ab  c", strings.Repeat("x", 300) + strings.Repeat(" ", 300) + "y"}
	for _, n := range []int{63, 64, 65, 700, 701, 702} {
		text := encode(ir.I8, random(n, 3))
		for i, c := range text {
			text[i] = " ab"[c]
		}
		all = append(all, string(text))
	}
	return all
}

func sizes(groups []string) (sizes []uint64, sum uint64) {
	for _, g := range groups {
		sizes, sum = append(sizes, uint64(len(g))), sum+uint64(len(g))
	}
	return sizes, sum
}

// A cutter returns a lane for each group of c and the group's size, and the same groups of a text.
type cutter struct {
	cut  func(k *trial, c *ir.Value) (groups *kernel.Domain, size *ir.Value)
	want func(text string) []string
}

func chunkBy(keepSpaces bool) cutter {
	return cutter{func(k *trial, c *ir.Value) (*kernel.Domain, *ir.Value) {
		lanes := k.close(k.Root)
		flips := k.Op(ir.Xor, k.with(ir.Eq, k.Prev(lanes, c), ' '), k.with(ir.Eq, c, ' '))
		edges := k.filter(lanes, k.Op(ir.Or, k.Op(ir.Or, k.End(lanes), k.First(lanes)), flips))
		groups := k.Domain(kernel.Domain{Kind: kernel.Slice, Parent: edges, Start: k.Int(1), Step: 1})
		keep := k.Op(ir.Xor, k.with(ir.Eq, k.Prev(edges, c), ' '), k.Bool(!keepSpaces))
		return k.filter(groups, keep), k.Op(ir.Sub, k.Rank(lanes), k.Prev(edges, k.Rank(lanes)))
	}, func(text string) []string {
		return strings.FieldsFunc(text, func(c rune) bool { return (c == ' ') != keepSpaces })
	}}
}

func split(keepEmpty bool) cutter {
	return cutter{func(k *trial, c *ir.Value) (*kernel.Domain, *ir.Value) {
		lanes := k.close(k.Root)
		groups := k.filter(lanes, k.Op(ir.Select, k.End(lanes), k.Op(ir.Not, k.First(lanes)), k.with(ir.Eq, c, ' ')))
		size := k.Op(ir.Sub, k.Rank(lanes), k.Prev(groups, k.with(ir.Add, k.Rank(lanes), 1)))
		if !keepEmpty {
			groups = k.filter(groups, k.Op(ir.LtS, k.Int(0), size))
		}
		return groups, size
	}, func(text string) []string {
		if !keepEmpty || text == "" {
			return strings.Fields(text)
		}
		return strings.Split(text, " ")
	}}
}

var cutters = map[string]cutter{"words": chunkBy(false), "gaps": chunkBy(true), "split": split(true), "fields": split(false)}

func TestSizesOfGroupsAndTheirSum(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) {
		for name, c := range cutters {
			for _, text := range texts() {
				k := newTrial()
				groups, size := c.cut(k, k.source(ir.I8, []byte(text)))
				k.store(groups, size)
				k.total(groups, ir.Add, size)
				stored, totals := k.run(t, b, 64, len(text))
				want, sum := sizes(c.want(text))
				expect(t, fmt.Sprintf("%s of %q", name, text), stored[0], want)
				if got := totals[0]; got.Count != len(want) || got.Count > 0 && got.Fields[0] != sum {
					t.Errorf("%s of %q: got the total %v, want %d and %d", name, text, got, len(want), sum)
				}
			}
		}
	})
}

func TestSetsOfBytes(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) {
		var every []byte
		for c := range 256 {
			every = append(every, byte(c))
		}
		sets := [][]byte{[]byte(" \n\t\r"), {0, 1, 5}, []byte("0@P!,"), {3, 0x83}, []byte("aeiouAEIOU\x7f")}
		k := newTrial()
		c := k.source(ir.I8, every)
		for _, set := range sets {
			in := k.Bool(false)
			for _, member := range set {
				in = k.Op(ir.Or, in, k.with(ir.Eq, c, int(member)))
			}
			k.store(k.filter(k.Root, in), c)
			k.total(k.filter(k.Root, k.Op(ir.Not, in)), ir.Add, c)
		}
		stored, totals := k.run(t, b, 0, len(every))
		for i, set := range sets {
			expect(t, fmt.Sprintf("%q", set), stored[i], decode(1, slices.Sorted(slices.Values(set))))
			expect(t, fmt.Sprintf("all but %q", set), []uint64{uint64(totals[i].Count)}, []uint64{uint64(256 - len(set))})
		}
	})
}

func TestScansAtEveryWidth(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) {
		const n = 700
		flags := random(n, 23)
		for _, typ := range intTypes {
			for _, op := range []*kernel.Operator{operator(ir.Add, typ), operator(ir.MinU, typ), leftmost(typ)} {
				k, xs := newTrial(), random(n, typ.Mask())
				x, head := k.source(typ, encode(typ, xs)), k.with(ir.Eq, k.source(ir.I8, encode(ir.I8, flags)), 0)
				k.store(k.Root, k.Scan(k.Root, op, []*ir.Value{x}, nil, true)[0])
				k.store(k.Root, k.Scan(k.Root, op, []*ir.Value{x}, head, true)[0])
				got, _ := k.run(t, b, 300, n)
				for segmented := range got {
					want := slices.Clone(xs)
					for i := 1; i < n; i++ {
						if segmented == 0 || flags[i] != 0 {
							result, _ := ir.Eval(op.Func.Results, func(v *ir.Value) uint64 { return want[i-1+slices.Index(op.Func.Params, v)] })
							want[i] = result[0]
						}
					}
					expect(t, fmt.Sprint(k.Kernel), got[segmented], want)
				}
			}
		}
	})
}

func TestSegmentsAreFoldedAlikeWhateverTheirLength(t *testing.T) {
	const n, tile = 30_000, 1000
	marks := random(n, 1<<16)
	for i, m := range marks { // stretches of a few tiles have few, some, many or none
		marks[i] = m >> 14 * uint64(flag(m%(1<<14) < [...]uint64{40, 200, 8000, 0, 10}[i/3300%5]))
	}
	ops := []*kernel.Operator{operator(ir.FMax, ir.F32), operator(ir.FMin, ir.F64), operator(ir.Mul, ir.I32)}
	for _, typ := range intTypes {
		ops = append(ops, operator(ir.Add, typ), operator(ir.MinS, typ))
	}
	onEachISA(t, func(t *testing.T, b Backend) {
		for i, op := range slices.Concat(ops, ops) {
			typ, inclusive := op.Func.Results[0].Type, i < len(ops)
			k, xs := newTrial(), random(n, typ.Mask())
			for i := 0; i < n && typ.IsFloat(); i++ {
				xs[i] = typ.FloatBits(float64(int16(xs[i])))
			}
			m := k.source(ir.I8, encode(ir.I8, marks))
			heads, ends := k.with(ir.Eq, k.with(ir.And, m, 1), 1), k.filter(k.Root, k.Op(ir.And, k.with(ir.Eq, k.with(ir.And, m, 2), 2), k.Op(ir.Not, k.First(k.Root))))
			k.store(ends, k.Scan(k.Root, op, []*ir.Value{k.source(typ, encode(typ, xs))}, heads, inclusive)[0])

			var want []uint64
			for i := 1; i < n; i++ {
				if marks[i]&1 == 0 {
					result, _ := ir.Eval(op.Func.Results, func(v *ir.Value) uint64 { return xs[i-1+slices.Index(op.Func.Params, v)] })
					xs[i] = result[0]
				}
				if marks[i]&2 != 0 {
					want = append(want, xs[i-1+flag(inclusive)])
				}
			}
			got, _ := k.run(t, b, tile, n)
			expect(t, fmt.Sprint(k.Kernel), got[0], want)
		}
	})
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// leftmost keeps the first operand that is odd. It neither commutes nor has a known identity.
func leftmost(t ir.Type) *kernel.Operator {
	var b ir.Builder
	x, y := b.Input(t, "left", 0), b.Input(t, "right", 0)
	result := b.Op(ir.Select, b.OpConst(ir.Eq, b.OpConst(ir.And, x, 1), 0), y, x)
	return kernel.NewOperator(&ir.Func{Params: []*ir.Value{x, y}, Results: []*ir.Value{result}, Fault: b.Bool(false)}, nil)
}

func TestEachFieldOfAGroupsFold(t *testing.T) {
	var ops ir.Builder
	f := &ir.Func{Fault: ops.Bool(false)}
	for i, t := range []ir.Type{ir.I16, ir.I64, ir.I8, ir.I16, ir.I64, ir.I8} {
		f.Params = append(f.Params, ops.Input(t, f, uint64(i)))
	}
	f.Results = []*ir.Value{f.Params[0], ops.Op(ir.Add, f.Params[1], f.Params[4]), ops.Op(ir.MaxU, f.Params[2], f.Params[5])}
	onEachISA(t, func(t *testing.T, b Backend) {
		for _, text := range texts()[1:] {
			k, xs := newTrial(), random(len(text), 256)
			c, x, lanes := k.source(ir.I8, []byte(text)), k.source(ir.I8, encode(ir.I8, xs)), k.close(k.Root)
			heads := k.Op(ir.Or, k.Op(ir.Or, k.End(lanes), k.First(lanes)), k.Op(ir.Not, k.Op(ir.Eq, c, k.Prev(lanes, c))))
			edges := k.filter(lanes, heads)
			groups := k.filter(edges, k.Op(ir.Not, k.First(edges)))
			values := []*ir.Value{k.Convert(ir.ZeroExt, ir.I16, x), k.Convert(ir.ZeroExt, ir.I64, x), x}
			for _, field := range k.Scan(lanes, kernel.NewOperator(f, nil), values, heads, false) {
				k.store(groups, field)
			}
			var first, sum, most []uint64
			for i, x := range xs {
				if i == 0 || text[i] != text[i-1] {
					first, sum, most = append(first, x), append(sum, 0), append(most, 0)
				}
				sum[len(sum)-1] += x
				most[len(most)-1] = max(most[len(most)-1], x)
			}
			got, _ := k.run(t, b, 64, len(text))
			for i, want := range [][]uint64{first, sum, most} {
				expect(t, fmt.Sprintf("field %d of %q", i, text), got[i], want)
			}
		}
	})
}

func TestOnlyAnEmptyGroupFaultsForBeingEmpty(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) {
		for name, c := range cutters {
			const text = "a  b"
			k := newTrial()
			groups, size := c.cut(k, k.source(ir.I8, []byte(text)))
			k.Kernel.Faults = []kernel.Fault{{Domain: groups, When: k.with(ir.Eq, size, 0)}}
			_, err := k.advance(t.Context(), b, 0, distribute.Batch{To: len(text), Last: true})
			if errors.Is(err, distribute.ErrFault) != slices.Contains(c.want(text), "") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	})
}

func TestRemaindersOfRanks(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) {
		const n = 500
		k := newTrial()
		rank := k.Rank(k.Root)
		k.store(k.Root, k.Prev(k.Root, k.with(ir.RemS, rank, 7)))
		k.store(k.Root, k.with(ir.And, rank, 300))
		k.store(k.filter(k.Root, k.Op(ir.Eq, k.scalar(ir.I64, 140), rank)), rank)
		k.store(k.filter(k.Root, k.Op(ir.Eq, rank, k.scalar(ir.I64, 1<<32+5))), rank)
		want := [][]uint64{make([]uint64, n), make([]uint64, n), {140}, nil}
		for i := 1; i < n; i++ {
			want[0][i], want[1][i] = uint64(i-1)%7, uint64(i)&300
		}
		got, _ := k.run(t, b, 70, n)
		for i := range want {
			expect(t, fmt.Sprint("store ", i), got[i], want[i])
		}
	})
}
