package tables

import (
	"fmt"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// rows are keys that have been hashed, each with a value.
type rows struct {
	keys, values  unsafe.Pointer
	hashes, rests []uint64
}

// A dictionary numbers distinct keys as it first sees them, from 1, and has a row for each.
// Row 0 is spare. It is open addressing, with linear probing from the top bits of a hash.
type dictionary struct {
	*Keys
	value *prim.Type // or nil
	rows
	len     int
	slots   []uint64 // each is a number, which is 0 if it is empty, a hash, and perhaps a rest
	size    int      // how many there are
	crowded bool     // it is one of many, which take turns in the cache

	// These say how often a key has been new lately.
	asked, lenBefore int

	reserve func(bytes int) error // nil unless it counts against the memory limit
	bytes   int
}

// A lookup is some of a source's rows on their way into a dictionary.
type lookup struct {
	from    *rows
	at      []int // which rows; no more than a chunk
	numbers []int // of the key of each
	fresh   []int // the positions in at whose keys were new
	picked  []int
	doubts  []int // the positions in at whose keys have to be compared
	touched uint64
}

const (
	mostKeys = math.MaxInt32
	// cachedSlots are so few that they stay near a core. It then pays to have more than are needed, for fewer collisions.
	cachedSlots = 1 << 14
)

// number finds the numbers of l's keys, and adds those that are new, without their values.
// The dictionary may keep their strings only if it borrows.
func (d *dictionary) number(l *lookup, borrows bool) error {
	if err := d.makeRoom(len(l.at)); err != nil {
		return err
	}
	l.numbers, l.fresh, l.doubts = sized(l.numbers, len(l.at)), sized(l.fresh, len(l.at))[:0], sized(l.doubts, len(l.at))
	if d.size > cachedSlots {
		l.touched = touch(d.slots, d.size, d.stride(), l.from.hashes, l.at)
	}
	before := d.len
	if d.asked += len(l.at); d.hasRest() {
		probe[[3]uint64](d, l)
	} else {
		probe[[2]uint64](d, l)
	}
	if d.add(l); !d.confirm(l) {
		d.truncate(before)
		probeExactly(d, l)
	}
	if borrows || d.len == before {
		return nil
	}
	return d.take(d.Own(d.At(d.keys, before+1), d.len-before))
}

// stride is the words in a slot.
func (d *dictionary) stride() int { return 2 + bit(d.hasRest()) }

func (d *dictionary) slot(place int) []uint64 { return d.slots[place*d.stride():][:d.stride()] }

// placeOf returns where the search for a hash starts, among so many slots.
func placeOf(hash uint64, size int) int { return int(hash >> 32 * uint64(size) >> 32) }

// after returns the next place that it tries.
func after(place, size int) int {
	if place++; place == size {
		return 0
	}
	return place
}

// touch reads the slot at which each search starts. With no branch to wait for, their cache misses overlap.
func touch(slots []uint64, size, stride int, hashes []uint64, some []int) (sum uint64) {
	for _, row := range some {
		sum += *at(slots, placeOf(*at(hashes, row), size)*stride+1)
	}
	return sum
}

// probe takes keys to be equal if their slots can't tell them apart.
func probe[Slot [2]uint64 | [3]uint64](d *dictionary, l *lookup) {
	slots, hashes, rests := unsafe.Pointer(&d.slots[0]), l.from.hashes, l.from.rests
	for i := 0; ; i++ {
		var slot *Slot
		if i, slot = findKnown[Slot](slots, d.size, hashes, rests, l.at, l.numbers, i); slot == nil {
			return
		}
		l.fresh = append(l.fresh, i)
		l.numbers[i] = d.len + len(l.fresh)
		if (*slot)[0], (*slot)[1] = uint64(l.numbers[i]), hashes[l.at[i]]; len(*slot) > 2 {
			(*slot)[len(*slot)-1] = rests[l.at[i]]
		}
	}
}

// findKnown numbers some rows from the i'th on, until one's search ends at an empty slot. It is so short that all its variables have registers.
func findKnown[Slot [2]uint64 | [3]uint64](slots unsafe.Pointer, size int, hashes, rests []uint64, some, numbers []int, i int) (int, *Slot) {
	for ; i < len(some); i++ {
		row := *at(some, i)
		hash := *at(hashes, row)
		for place := placeOf(hash, size); ; place = after(place, size) {
			slot := prim.Element[Slot](slots, place)
			if (*slot)[0] == 0 {
				return i, slot
			}
			if (*slot)[1] == hash && (len(*slot) == 2 || (*slot)[len(*slot)-1] == *at(rests, row)) {
				*at(numbers, i) = int((*slot)[0])
				break
			}
		}
	}
	return i, nil
}

// add gives the fresh keys their rows.
func (d *dictionary) add(l *lookup) {
	l.picked = l.picked[:0]
	for _, i := range l.fresh {
		l.picked = append(l.picked, l.at[i])
	}
	d.append(l.from, l.picked...)
}

func (d *dictionary) append(from *rows, some ...int) {
	if len(some) == 0 {
		return
	}
	d.Gather(d.At(d.keys, d.len+1), from.keys, some)
	for _, row := range some {
		d.len++
		if d.hashes[d.len] = from.hashes[row]; d.hasRest() {
			d.rests[d.len] = from.rests[row]
		}
	}
}

// confirm reports whether each key is the one that has its number.
func (d *dictionary) confirm(l *lookup) bool {
	switch d.proof {
	case byRestOrEq:
		return d.confirmStrings(l, l.doubts[:longOnes(l.doubts, l.from.rests, l.at)])
	case byEq:
		fresh := d.len - len(l.fresh)
		for i, number := range l.numbers {
			if !d.equal(d.At(d.keys, number), d.At(l.from.keys, l.at[i])) && (number <= fresh || l.fresh[number-fresh-1] != i) { // a NaN isn't itself
				return false
			}
		}
	}
	return true
}

// longOnes lists the positions in some of the strings that are long, and returns how many.
func longOnes(list []int, rests []uint64, some []int) (n int) {
	for i, row := range some {
		*at(list, n) = i
		n += int(*at(rests, row) / long)
	}
	return n
}

// confirmStrings is confirm for some keys, of which only a string is compared.
func (d *dictionary) confirmStrings(l *lookup, some []int) bool {
	own, theirs, size := unsafe.Add(d.keys, d.parts[0].offset), unsafe.Add(l.from.keys, d.parts[0].offset), d.Size
	for _, i := range some {
		if *(*string)(unsafe.Add(own, l.numbers[i]*size)) != *(*string)(unsafe.Add(theirs, l.at[i]*size)) {
			return false
		}
	}
	return true
}

// search returns the first slot from a hash's own on that is empty, or that is the one wanted.
func (d *dictionary) search(hash uint64, wanted func(number int) bool) []uint64 {
	for place := placeOf(hash, d.size); ; place = after(place, d.size) {
		if slot := d.slot(place); slot[0] == 0 || slot[1] == hash && wanted(int(slot[0])) {
			return slot
		}
	}
}

// fill makes a slot that of the key with a number.
func (d *dictionary) fill(slot []uint64, number int) {
	if slot[0], slot[1] = uint64(number), d.hashes[number]; d.hasRest() {
		slot[2] = d.rests[number]
	}
}

// probeExactly is probe and add, one key at a time.
func probeExactly(d *dictionary, l *lookup) {
	l.fresh, l.picked = l.fresh[:0], l.picked[:0]
	for i, row := range l.at {
		slot := d.search(l.from.hashes[row], func(n int) bool { return d.equal(d.At(d.keys, n), d.At(l.from.keys, row)) })
		if slot[0] == 0 {
			d.append(l.from, row)
			d.fill(slot, d.len)
			l.fresh, l.picked = append(l.fresh, i), append(l.picked, row)
		}
		l.numbers[i] = int(slot[0])
	}
}

// truncate forgets all but the first n keys. It takes the latest first, which no search for another passes.
func (d *dictionary) truncate(n int) {
	const wordsAKey = 64 // that can be cleared in the time that it takes to find one
	if n == 0 && d.len*wordsAKey > len(d.slots) {
		clear(d.slots)
		d.len = 0
	}
	for ; d.len > n; d.len-- {
		clear(d.search(d.hashes[d.len], func(number int) bool { return number == d.len }))
	}
	d.asked, d.lenBefore = 0, n
}

// rowBytes returns the size of a row whose value, unless that is nil, has a type.
func (k *Keys) rowBytes(value *prim.Type) int {
	bytes := k.Size + 8 + 8*bit(k.hasRest())
	if value != nil {
		bytes += value.Size
	}
	return bytes
}

// take counts so many more bytes as the dictionary's.
func (d *dictionary) take(bytes int) error {
	if d.bytes += bytes; d.reserve == nil || bytes == 0 {
		return nil
	}
	return d.reserve(bytes)
}

// expected estimates how many keys there are in all, from how often one has been new since the last estimate.
func (d *dictionary) expected() int {
	known := d.asked - (d.len - d.lenBefore)
	keys := float64(d.lenBefore+d.len) / 2 * float64(d.asked) / float64(max(known, 1))
	d.asked, d.lenBefore = 0, d.len
	return int(min(keys, mostKeys))
}

// makeRoom makes sure that so many more keys fit.
func (d *dictionary) makeRoom(more int) error {
	const leap, fewKeys = 8, 1 << 15 // up to which it may grow by so much at once
	need := d.len + more + 1
	if need > mostKeys || need < 0 {
		return fmt.Errorf("its keys are %w", memory.ErrTooLarge)
	}
	if need > len(d.hashes) {
		keys := d.expected()
		room := min(max(keys+keys/8, d.len+d.len/2), max(2*d.len, min(leap*d.len, fewKeys)), mostKeys-more-1) + more + 1
		if err := d.take((room - len(d.hashes)) * d.rowBytes(d.value)); err != nil {
			return err
		}
		d.keys, d.hashes = d.grown(d.Type, d.keys, room), grownWords(d.hashes, room)
		if d.hasRest() {
			d.rests = grownWords(d.rests, room)
		}
		if d.value != nil {
			d.values = d.grown(d.value, d.values, room)
		}
	}
	size := len(d.hashes) + len(d.hashes)*3/4
	if !d.crowded && d.size < min(4*d.len, cachedSlots) {
		size = max(size, min(8*d.len, cachedSlots))
	}
	if size <= d.size {
		return nil
	}
	if err := d.take(8 * d.stride() * (size - d.size)); err != nil {
		return err
	}
	d.slots, d.size = grownWords(nil, d.stride()*size), size
	clear(d.slots) // or else each new page would fault twice: when it is read, and when it is written
	d.reinsert()
	return nil
}

func (d *dictionary) grown(t *prim.Type, old unsafe.Pointer, room int) unsafe.Pointer {
	column := memory.Make(t, room)
	if d.len > 0 {
		t.Copy(column, old, d.len+1)
	}
	return column
}

func grownWords(old []uint64, room int) []uint64 {
	words := prim.Column[uint64](memory.Make(prim.TypeOf[uint64](), room), room)
	copy(words, old)
	return words
}

// reinsert puts all keys in slots that are empty.
func (d *dictionary) reinsert() {
	stride := d.stride()
	for first := 1; first <= d.len; first += probeChunk {
		hashes := d.hashes[first:min(first+probeChunk, d.len+1)]
		d.hashes[0] = touch(d.slots, d.size, stride, hashes, upTo(len(hashes)))
		for i, hash := range hashes {
			place := placeOf(hash, d.size)
			for d.slots[place*stride] != 0 {
				place = after(place, d.size)
			}
			d.fill(d.slots[place*stride:], first+i)
		}
	}
}

var counting atomic.Pointer[[]int]

// upTo returns 0 to n-1, in memory that all tables share.
func upTo(n int) []int {
	if all := counting.Load(); all != nil && len(*all) >= n {
		return (*all)[:n:n]
	}
	all := make([]int, max(2*n, chunk))
	for i := range all {
		all[i] = i
	}
	counting.Store(&all)
	return all[:n:n]
}
