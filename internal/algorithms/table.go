package algorithms

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A table numbers distinct keys from 0, as it first sees them. It is open
// addressing with linear probing. Its zero value is ready to use.
type table[K comparable] struct {
	keys   []K
	hashes []uint64

	// A slot is 0, or the top of a key's hash above 1 more than its number.
	slots []uint64
}

const (
	numberMask = 1<<40 - 1
	minSlots   = 64
	slotsAKey  = 4 // at least, so that nearly every probe is the only one
)

// number sets numbers[i] to that of keys[i], whose hash is hashes[i].
func (t *table[K]) number(numbers []int, keys []K, hashes []uint64) {
	t.grow(len(t.keys) + len(keys))
	slots, mask := t.slots, uint64(len(t.slots)-1)
	for i, hash := range hashes {
		at := hash & mask
		for slots[at] != 0 && (slots[at]^hash > numberMask || t.keys[slots[at]&numberMask-1] != keys[i]) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			t.keys, t.hashes = append(t.keys, keys[i]), append(t.hashes, hash)
			slots[at] = hash&^numberMask | uint64(len(t.keys))
		}
		numbers[i] = int(slots[at]&numberMask) - 1
	}
}

// grow makes room for n keys.
func (t *table[K]) grow(n int) {
	if n*slotsAKey <= len(t.slots) {
		return
	}
	t.slots = make([]uint64, max(minSlots, 1<<bits.Len(uint(n*slotsAKey-1))))
	mask := uint64(len(t.slots) - 1)
	for i, hash := range t.hashes {
		at := hash & mask
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = hash&^numberMask | uint64(i+1)
	}
}

// reset empties t and keeps its memory.
func (t *table[K]) reset() {
	t.keys, t.hashes = t.keys[:0], t.hashes[:0]
	clear(t.slots)
}

// A hasher sets hashes[i] to the hash of keys[i].
type hasher[K comparable] func(hashes []uint64, keys []K)

// newHasher returns one with a seed of its own, so that no input is always slow.
func newHasher[K comparable]() hasher[K] {
	if t := reflect.TypeFor[K](); reflect.Bool <= t.Kind() && t.Kind() <= reflect.Uintptr {
		return [...]hasher[K]{1: hashBits[K, uint8](), 2: hashBits[K, uint16](), 4: hashBits[K, uint32](), 8: hashBits[K, uint64]()}[t.Size()]
	}
	seed := maphash.MakeSeed()
	return func(hashes []uint64, keys []K) {
		for i := range keys {
			hashes[i] = maphash.Comparable(seed, keys[i])
		}
	}
}

// hashBits hashes keys that are equal only if they are the same U, without a call for each.
func hashBits[K comparable, U constraints.Unsigned]() hasher[K] {
	seed := rand.Uint64()
	return func(hashes []uint64, keys []K) {
		for i, key := range prim.Column[U](unsafe.Pointer(unsafe.SliceData(keys)), len(keys)) {
			hi, lo := bits.Mul64(uint64(key)^seed, 0x9e3779b97f4a7c15)
			hi, lo = bits.Mul64(hi^lo, 0xbf58476d1ce4e5b9)
			hashes[i] = hi ^ lo
		}
	}
}
