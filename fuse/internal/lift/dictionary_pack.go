package lift

import (
	"encoding/binary"
	"math/bits"
	"reflect"
	"slices"
	"sync"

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
	t := &slots{sizes: d.slotBytes(), shift: d.shift(s)}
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
	t.inserting.Wait()
	t.insert(t.batch)
	for i, p := range t.parts {
		t.parts[i].extents = []extent{{address: addressOf(p.bytes), size: uint64(len(p.bytes))}}
	}
	return t.parts
}

// slots are the parts of a dictionary that is being packed. Go can walk a map only on one core, so another inserts what it finds.
type slots struct {
	parts []packed
	sizes []int
	shift uint64

	batch, spare batch
	inserting    sync.WaitGroup
	touched      byte
}

// A batch is some entries, and the slot at which the search for each starts.
type batch struct {
	entries []byte
	homes   []int
}

func (t *slots) add(entry [][]byte) {
	const worthAGoroutine = 1 << 15
	hash, b := seed, &t.batch
	for word := range slices.Chunk(entry[slotTags], 8) {
		hash = (hash ^ binary.LittleEndian.Uint64(word)) * goldenRatio
	}
	for _, part := range entry {
		b.entries = append(b.entries, part...)
	}
	if b.homes = append(b.homes, int(hash>>t.shift)); len(b.homes) == worthAGoroutine {
		t.inserting.Wait()
		t.batch, t.spare = batch{t.spare.entries[:0], t.spare.homes[:0]}, t.batch
		t.inserting.Go(func() { t.insert(t.spare) })
	}
}

func (t *slots) allocate() {
	const spare = 64 // slots, for the searches that start near the end
	n := 1 << (64 - t.shift)
	for _, size := range t.sizes {
		room := (n + spare) * size
		bytes := prim.Column[byte](memory.Make(prim.TypeOf[byte](), room), room)
		clear(bytes) // or else each new page would fault twice: when it is read, and when it is written
		t.parts = append(t.parts, packed{bytes: bytes[:n*size]})
	}
}

func (t *slots) insert(b batch) {
	const overlapped = 256 // cache misses
	if t.parts == nil {
		t.allocate()
	}
	parts, sizes, touched := t.parts, t.sizes, t.touched
	tags, tagBytes := &parts[slotTags], sizes[slotTags]
	for homes := range slices.Chunk(b.homes, overlapped) {
		for _, home := range homes {
			touched += tags.bytes[home*tagBytes]
		}
		for _, slot := range homes {
			for binary.LittleEndian.Uint64(tags.bytes[(slot+1)*tagBytes-8:]) != 0 {
				slot++
			}
			isLast := (slot+1)*tagBytes == len(tags.bytes)
			for i, size := range sizes {
				p := &parts[i]
				if b.entries = b.entries[copy(p.bytes[slot*size:], b.entries[:size]):]; isLast { // searches don't wrap, so the last slot stays empty
					p.bytes = append(p.bytes, make([]byte, size)...)
				}
			}
		}
	}
	t.touched = touched
}
