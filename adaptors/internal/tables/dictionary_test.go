package tables

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// numbersOf has a dictionary number keys, whose hashes are first changed by spoil, and checks that against a map.
func numbersOf[K comparable](t *testing.T, spoil func(uint64) uint64, keys []K) {
	t.Helper()
	h := newHasher(KeysOf[K]())
	from := rows{keys: unsafe.Pointer(&keys[0]), hashes: make([]uint64, len(keys)), rests: make([]uint64, len(keys))}
	h.hashAll(from.hashes, from.rests, from.keys, 0, new(int))
	for i, hash := range from.hashes {
		from.hashes[i] = spoil(hash)
	}
	d, seen, all := dictionary{Keys: h.Keys}, map[K]int{}, make([]int, len(keys))
	for i := range all {
		all[i] = i
	}
	for some := range slices.Chunk(all, 100) {
		l := lookup{from: &from, at: some}
		if err := d.number(&l, false); err != nil {
			t.Fatal(err)
		}
		for i, row := range some {
			want, ok := seen[keys[row]]
			if !ok {
				want = len(seen) + 1
				seen[keys[row]] = want
			}
			if l.numbers[i] != want {
				t.Fatalf("%T %[1]v has the number %d, want %d", keys[row], l.numbers[i], want)
			}
		}
	}
}

// hashesAlike checks that generated code would hash flat keys as Go does.
func hashesAlike[K comparable](t *testing.T, keys []K) {
	t.Helper()
	h := newHasher(KeysOf[K]())
	if h.parts == nil || !h.Flat {
		return
	}
	hashes, rests := make([]uint64, len(keys)), make([]uint64, len(keys))
	h.hashAll(hashes, rests, unsafe.Pointer(&keys[0]), 0, new(int))
	for i, key := range keys {
		var b ir.Builder
		var fields []*ir.Value
		for _, f := range h.Fields {
			fields = append(fields, b.Const(f.Type, prim.Bits(unsafe.Pointer(&keys[i]), f)))
		}
		hash, rest := h.hashFields(&b, fields, b.Const(ir.I64, h.start))
		got, err := ir.Eval([]*ir.Value{hash, rest}, nil)
		if err != nil || key == keys[i] && got[0] != hashes[i] || h.hasRest() && got[1] != rests[i] {
			t.Fatalf("%T %[1]v has the hash and the rest %x (%v), want %x and %x", key, got, err, hashes[i], rests[i])
		}
	}
}

// keysLike checks some keys, also where their slots can't tell them apart.
func keysLike[K comparable](t *testing.T, key func(a, b int) K) {
	t.Helper()
	r, keys := rand.New(rand.NewPCG(1, 2)), make([]K, 900)
	for i := range keys {
		keys[i] = key(r.IntN(20), r.IntN(20))
	}
	hashesAlike(t, keys)
	numbersOf(t, func(hash uint64) uint64 { return hash }, keys)
	if KeysOf[K]().proof == byEq {
		numbersOf(t, func(hash uint64) uint64 { return hash & (3 << 62) }, keys)
	}
	var first *uint64
	numbersOf(t, func(hash uint64) uint64 { // so one key has the hash of an empty slot
		first = cmp.Or(first, &hash)
		return hash - *first
	}, keys)
}

// soiled returns key with junk in the bytes at some offsets.
func soiled[K any](key K, offsets ...int) K {
	for _, offset := range offsets {
		*(*byte)(unsafe.Add(unsafe.Pointer(&key), offset)) = byte(rand.Uint32())
	}
	return key
}

func TestKeysAreEqualJustWhereAMapSaysSo(t *testing.T) {
	type padded struct {
		a int8
		_ int8
		b int32
	}
	type mixed struct {
		name string
		at   [2]float32
		flag bool
	}
	type priced struct {
		item  int16
		price float32
		sold  bool
	}
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), 1, math.Inf(1)}
	text := func(a, b int) string { return strings.Repeat("\x00", a) + strings.Repeat("a", b) }
	targets := make([]int, 20)
	keysLike(t, func(int, int) struct{} { return struct{}{} })
	keysLike(t, func(a, _ int) bool { return a < 3 })
	keysLike(t, func(a, b int) int16 { return int16(a<<9 - b) })
	keysLike(t, func(a, b int) [3]byte { return [3]byte{byte(a), 0, byte(b)} })
	keysLike(t, func(a, b int) [7]byte { return [7]byte{byte(a), 6: byte(b)} })
	keysLike(t, func(a, b int) [11]byte { return [11]byte{1: byte(a), 10: byte(b)} })
	keysLike(t, func(a, b int) [2]int { return [2]int{a, b} })
	keysLike(t, func(a, b int) [5]int { return [5]int{2: a, 4: b} })
	keysLike(t, func(a, b int) [40]int { return [40]int{a, 39: b} })
	keysLike(t, func(a, b int) padded { return soiled(padded{a: int8(a), b: int32(b)}, 1, 2, 3) })
	keysLike(t, func(a, _ int) float64 { return floats[a%5] })
	keysLike(t, func(a, b int) complex64 { return complex64(complex(floats[a%5], floats[b%5])) })
	keysLike(t, func(a, b int) [3]int32 { return [3]int32{int32(a), 2: int32(-b)} })
	keysLike(t, func(a, b int) priced { return priced{int16(a), float32(floats[b%5]), b > 9} })
	keysLike(t, text)
	keysLike(t, func(a, b int) [2]string { return [2]string{text(a%3, b%3), text(a/7, b/7)} })
	keysLike(t, func(a, b int) mixed { return mixed{text(a, 0), [2]float32{1: float32(floats[b%5])}, b > 9} })
	keysLike(t, func(a, _ int) *int { return &targets[a] })
	keysLike(t, func(a, b int) any { return []any{a, int8(a), text(a, 0), floats[a%5], nil}[b%5] })
}
