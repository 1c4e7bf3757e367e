package tables

import (
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// Keys says how to hash and compare the keys of one type.
type Keys struct {
	*prim.Type
	equal func(a, b unsafe.Pointer) bool
	hash  func(maphash.Seed, unsafe.Pointer) uint64

	// A key is hashed one part after another, each in a loop over many keys. One that has no parts is left to hash.
	parts []part
	proof proof
}

// A proof is what shows that two keys with one hash are equal.
type proof uint8

const (
	byHash     proof = iota // nothing more: each key of a word or less has a hash of its own
	byRest                  // the second word
	byRestOrEq              // that, for a string of up to 15 bytes, and for a longer one ==
	byEq
)

// A part is a piece of a key.
type part struct {
	kind         reflect.Kind // String, Float32, Float64, or Uint64 for up to 8 bytes that are compared as they are
	offset, size int
	mask         uint64 // of those bytes, without padding and blank fields
}

// KeysOf returns the Keys of K.
//
//go:noinline
func KeysOf[K comparable]() *Keys {
	return newKeys(prim.TypeOf[K](),
		func(a, b unsafe.Pointer) bool { return *(*K)(a) == *(*K)(b) },
		func(seed maphash.Seed, key unsafe.Pointer) uint64 { return maphash.Comparable(seed, *(*K)(key)) })
}

func newKeys(t *prim.Type, equal func(a, b unsafe.Pointer) bool, hash func(maphash.Seed, unsafe.Pointer) uint64) *Keys {
	const mostBytes = 128 // the runtime is faster on more
	k := &Keys{Type: t, equal: equal, hash: hash, proof: byEq}
	if t.Size == 0 || t.Size > mostBytes || prim.Holds(t.Go, reflect.Interface) {
		return k
	}
	compared := make([]byte, max(t.Size, 8))
	k.survey(t.Go, 0, compared)
	others := len(k.parts)
	for offset, size := 0, min(t.Size, 8); offset < t.Size; offset += 8 {
		p := part{kind: reflect.Uint64, offset: min(offset, t.Size-size), size: size}
		if slices.Contains(compared[offset:p.offset+size], 0xff) {
			p.mask = binary.NativeEndian.Uint64(compared[p.offset:])
			k.parts = append(k.parts, p)
		}
	}
	switch {
	case others == 0 && len(k.parts) == 1:
		k.proof = byHash
	case others == 0 && len(k.parts) == 2:
		k.proof = byRest
	case len(k.parts) == 1 && k.parts[0].kind == reflect.String:
		k.proof = byRestOrEq
	}
	return k
}

// survey adds a part for each string and float in a t at an offset, and marks the other bytes that == compares.
func (k *Keys) survey(t reflect.Type, offset int, compared []byte) {
	switch size := int(t.Size()); t.Kind() {
	case reflect.Struct:
		for f := range t.Fields() {
			if f.Name != "_" {
				k.survey(f.Type, offset+int(f.Offset), compared)
			}
		}
	case reflect.Array:
		for at := 0; at < size; at += int(t.Elem().Size()) {
			k.survey(t.Elem(), offset+at, compared)
		}
	case reflect.Complex64:
		k.survey(reflect.TypeFor[[2]float32](), offset, compared)
	case reflect.Complex128:
		k.survey(reflect.TypeFor[[2]float64](), offset, compared)
	case reflect.String, reflect.Float32, reflect.Float64:
		k.parts = append(k.parts, part{kind: t.Kind(), offset: offset})
	default:
		for i := range size {
			compared[offset+i] = 0xff
		}
	}
}

// Equality returns == on keys, which are flat.
func (k *Keys) Equality() *prim.Func {
	f := k.Type.Equality()
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
		for ; lo < hi; lo++ {
			*prim.Element[bool](out, lo) = k.equal(k.At(in[0], lo), k.At(in[1], lo))
		}
	}
	return f
}

func (k *Keys) hasRest() bool { return k.proof == byRest || k.proof == byRestOrEq }
