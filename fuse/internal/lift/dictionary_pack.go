package lift

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// shift leaves two to four homes for each key.
func (d dictionary) shift(s *snapshot) uint64 {
	return uint64(bits.LeadingZeros64(uint64(max(d.value(s).Len()-1, 0)))) - 1
}

// slotBytes returns what a slot takes in each part.
func (d dictionary) slotBytes() []int {
	sizes := []int{slotTags: 8 * d.tagWords(), slotValues: int(d.typ.Elem().Size()), slotStrings: 0}
	if d.typ.Key().Kind() == reflect.String {
		sizes[slotStrings] = int(d.typ.Key().Size())
	}
	return sizes
}

// measure counts less work for a map that is too large for a core's cache, since each search then saves that much more.
func (d dictionary) measure(s *snapshot) {
	const entryCost, cachedKeys, missCost = 256, 1 << 16, 8
	keys, bytes := uint64(d.value(s).Len()), uint64(0)
	for _, size := range d.slotBytes() {
		bytes += uint64(size) << (64 - d.shift(s))
	}
	work := keys*entryCost + min(bytes, maxPacked)
	if keys > cachedKeys {
		work /= missCost
	}
	s.spend(bytes, work)
}

func (d dictionary) pack(s *snapshot) []packed {
	if d.measure(s); s.budget < 0 {
		return nil
	}
	t := newSlots(d.slotBytes(), d.shift(s))
	key, value := reflect.New(d.typ.Key()).Elem(), reflect.New(d.typ.Elem()).Elem()
	tag, hasStrings := make([]byte, t.sizes[slotTags]), key.Kind() == reflect.String
	entry, compared := [][]byte{slotTags: tag, slotValues: bytesOf(value), slotStrings: nil}, make([]byte, key.Type().Size())
	if hasStrings {
		entry[slotStrings] = bytesOf(key)
	} else {
		tag[len(compared)] = 1
		for _, f := range d.keyFields() {
			copy(compared[f.Offset:], slices.Repeat([]byte{0xff}, f.Type.Size()))
		}
	}
	for it, keyBytes := d.value(s).MapRange(), bytesOf(key); it.Next(); t.add(entry) {
		key.SetIterKey(it)
		if value.SetIterValue(it); hasStrings {
			binary.LittleEndian.PutUint64(tag, hashString(key.String(), seed)|stringTag)
			continue
		}
		for i, mask := range compared {
			tag[i] = keyBytes[i] & mask
		}
	}
	t.flush()
	for i, p := range t.parts {
		t.parts[i].extents = []extent{{address: addressOf(p.bytes), size: uint64(len(p.bytes))}}
	}
	return t.parts
}

// slots are the parts of a dictionary that is being packed. Entries go in a batch at a time, so that their cache misses overlap.
type slots struct {
	parts []packed
	sizes []int
	shift uint64

	homes   []int
	batch   []byte
	touched byte
}

func newSlots(sizes []int, shift uint64) *slots {
	const spare = 64 // slots, for the searches that start near the end
	t, n := &slots{sizes: sizes, shift: shift}, 1<<(64-shift)
	for _, size := range sizes {
		room := (n + spare) * size
		bytes := prim.Column[byte](memory.Make(prim.TypeOf[byte](), room), room)
		clear(bytes) // or else each new page would fault twice: when it is read, and when it is written
		t.parts = append(t.parts, packed{bytes: bytes[:n*size]})
	}
	return t
}

func (t *slots) add(entry [][]byte) {
	const batch = 256
	hash := seed
	for word := range slices.Chunk(entry[slotTags], 8) {
		hash = (hash ^ binary.LittleEndian.Uint64(word)) * goldenRatio
	}
	for _, part := range entry {
		t.batch = append(t.batch, part...)
	}
	if t.homes = append(t.homes, int(hash>>t.shift)); len(t.homes) == batch {
		t.flush()
	}
}

func (t *slots) flush() {
	tagBytes, entries, touched := t.sizes[slotTags], t.batch, t.touched
	for _, home := range t.homes {
		touched += t.parts[slotTags].bytes[home*tagBytes]
	}
	for _, slot := range t.homes {
		for binary.LittleEndian.Uint64(t.parts[slotTags].bytes[(slot+1)*tagBytes-8:]) != 0 {
			slot++
		}
		isLast := (slot+1)*tagBytes == len(t.parts[slotTags].bytes)
		for i, size := range t.sizes {
			p := &t.parts[i]
			if entries = entries[copy(p.bytes[slot*size:], entries[:size]):]; isLast { // searches don't wrap, so the last slot stays empty
				p.bytes = append(p.bytes, make([]byte, size)...)
			}
		}
	}
	t.homes, t.batch, t.touched = t.homes[:0], t.batch[:0], touched
}
