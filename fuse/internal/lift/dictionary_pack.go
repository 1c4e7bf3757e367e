package lift

import (
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// homes returns three for each key, so that few searches need a second slot.
func (d dictionary) homes(s *snapshot) uint64 { return 3*uint64(d.value(s).Len()) + 1 }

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
		bytes += uint64(size) * (firstHome + d.homes(s))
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
	t := &slots{sizes: d.slotBytes(), homes: uint32(d.homes(s))}
	key, value := reflect.New(d.typ.Key()).Elem(), reflect.New(d.typ.Elem()).Elem()
	keyBytes, tag, hasStrings := bytesOf(key), make([]uint64, d.tagWords()), key.Kind() == reflect.String
	tagBytes, compared := prim.Column[byte](unsafe.Pointer(&tag[0]), 8*len(tag)), make([]byte, 8*len(tag))
	if !hasStrings {
		for _, f := range d.keyFields() {
			copy(compared[f.Offset:], slices.Repeat([]byte{0xff}, f.Type.Size()))
		}
	}
	entry := [][]byte{slotTags: tagBytes, slotValues: bytesOf(value), slotStrings: keyBytes[:t.sizes[slotStrings]]}
	for it := d.value(s).MapRange(); it.Next(); {
		key.SetIterKey(it)
		if value.SetIterValue(it); hasStrings {
			tag[0] = hashString(key.String(), seed)
		} else {
			copy(tagBytes, keyBytes)
			for i := range tag {
				tag[i] &= binary.NativeEndian.Uint64(compared[8*i:])
			}
		}
		hash := seed
		for _, word := range slices.Backward(tag) {
			hash = mix(hash, word)
		}
		tag[0] = max(hash, 1)
		t.add(entry, int(homeOf(hash, t.homes)))
	}
	t.inserting.Wait()
	t.insert(t.batch)
	for i, p := range t.parts {
		t.parts[i].extents = []extent{{address: addressOf(p.bytes), size: uint64(len(p.bytes))}}
	}
	return t.parts
}

// slots are the parts of a dictionary that is being packed. Go can't share out the walk of a map, so one core walks and another inserts.
// Several walks, which start at random entries, see all of a map sooner, but lose more than that by claiming slots atomically.
type slots struct {
	parts []packed
	sizes []int
	homes uint32

	batch, spare batch
	inserting    sync.WaitGroup
	touched      byte
}

// A batch is some entries, and the slot at which the search for each starts.
type batch struct {
	entries []byte
	homes   []int
}

func (t *slots) add(entry [][]byte, home int) {
	const worthAGoroutine = 1 << 15
	b := &t.batch
	for _, part := range entry {
		b.entries = append(b.entries, part...)
	}
	if b.homes = append(b.homes, home); len(b.homes) == worthAGoroutine {
		t.inserting.Wait()
		t.batch, t.spare = batch{t.spare.entries[:0], t.spare.homes[:0]}, t.batch
		t.inserting.Go(func() { t.insert(t.spare) })
	}
}

func (t *slots) allocate() {
	const spare = 64 // slots, for the searches that start near the end
	n := firstHome + int(t.homes)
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
			for binary.NativeEndian.Uint64(tags.bytes[slot*tagBytes:]) != 0 {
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
