package tables

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"golang.org/x/exp/constraints"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A hasher hashes keys with seeds of its own, so that no input is always slow.
type hasher struct {
	*Keys
	seeds [3]uint64
	seed  maphash.Seed
}

func newHasher(k *Keys) *hasher {
	return &hasher{k, [...]uint64{rand.Uint64(), rand.Uint64(), rand.Uint64() | 1}, maphash.MakeSeed()}
}

// chunk is how many rows go through each short loop before the next. The
// processor overlaps the work on many, and what the loops share stays in L1.
const chunk = 1024

// hashAll sets the hash and the rest of each key from row first on. It keeps the row that it is on in *at, if that can panic.
func (h *hasher) hashAll(hashes, rests []uint64, keys unsafe.Pointer, first int, at *int) {
	keys = h.At(keys, first)
	if h.parts == nil {
		for i := range hashes {
			*at = first + i
			hashes[i] = h.hash(h.seed, h.At(keys, i))
		}
		return
	}
	before := uint64(0) // masks what hashes holds, which is nothing until one part has been through
	for _, p := range h.parts {
		c := column{hashes, rests[:len(hashes)], unsafe.Add(keys, p.offset), h.Size, h.seeds[0], before}
		switch before = math.MaxUint64; {
		case p.kind == reflect.String:
			hashStrings(c, h)
		case p.kind == reflect.Float32:
			hashFloats[float32](c)
		case p.kind == reflect.Float64:
			hashFloats[float64](c)
		case p.size == 8:
			hashWords[uint64](c, p)
		case p.size >= 4:
			hashWords[uint32](c, p)
		case p.size >= 2:
			hashWords[uint16](c, p)
		default:
			hashWords[uint8](c, p)
		}
	}
}

// A column is one part of some keys, on its way into their hashes.
type column struct {
	hashes, rests []uint64
	first         unsafe.Pointer
	stride        int
	seed, before  uint64
}

// permute shuffles the uint64s. So a hash loses nothing of a word that goes into it, if the others are known.
func permute(x uint64) uint64 {
	x *= firstOdd
	x = (x ^ x>>32) * secondOdd
	return x ^ x>>32
}

const firstOdd, secondOdd = 0xbf58476d1ce4e5b9, 0x94d049bb133111eb

// halves returns the first U of size bytes and the last, which between them have all.
func halves[U constraints.Unsigned](p unsafe.Pointer, size int) uint64 {
	const bits = 8
	width := unsafe.Sizeof(U(0))
	if width == 8 {
		return uint64(*(*U)(p))
	}
	return uint64(*(*U)(p)) | uint64(*(*U)(unsafe.Add(p, size-int(width))))<<(bits*width)
}

func wordAt(p unsafe.Pointer, size int) uint64 {
	return [...]func(unsafe.Pointer, int) uint64{halves[uint8], halves[uint16], halves[uint32], halves[uint64]}[bits.Len(uint(size))-1](p, size)
}

//go:nocheckptr
func hashWords[U constraints.Unsigned](c column, p part) {
	hashes, rests, first, stride, seed, before, size, mask := c.hashes, c.rests[:len(c.hashes)], c.first, c.stride, c.seed, c.before, p.size, p.mask
	for i := range hashes {
		word := halves[U](unsafe.Add(first, i*stride), size) & mask
		hashes[i], rests[i] = permute(hashes[i]&before^seed^word), word
	}
}

func hashFloats[F float32 | float64](c column) {
	for i := range c.hashes {
		x := float64(*(*F)(unsafe.Add(c.first, i*c.stride)))
		word := math.Float64bits(x)
		if x == 0 {
			word = 0
		} else if x != x { // each NaN is a key of its own, and they mustn't all want one slot
			word = rand.Uint64()
		}
		c.hashes[i] = permute(c.hashes[i]&c.before ^ c.seed ^ word)
	}
}

// A string of up to short bytes is two words, the second of which ends in its length. The rest of a longer one is long.
const short, long = 15, 1 << 63

// lowBytes has the mask of each number of bytes, in two words.
var lowBytes = func() (masks [short + 2][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// hashStrings has no branch on a length, which no processor could predict. As the runtime's
// own hash does, it reads whole words where that stays within a page, and masks what isn't its own.
//
//go:nocheckptr
//go:norace
func hashStrings(c column, h *hasher) {
	const page = 4096 // the least of any platform
	var longer [probeChunk + 1]uint16
	var copied [short + 1]byte
	for start := 0; start < len(c.hashes); start += probeChunk {
		hashes := c.hashes[start:min(start+probeChunk, len(c.hashes))]
		rests, first, n := c.rests[start:][:len(hashes)], unsafe.Add(c.first, start*c.stride), uint(0)
		for i := range hashes {
			s := *(*string)(unsafe.Add(first, i*c.stride))
			text := (*[short + 1]byte)(unsafe.Pointer(unsafe.StringData(s)))
			if len(s) == 0 || uintptr(unsafe.Pointer(text))%page > page-short-1 {
				copy(copied[:], s)
				text = &copied
			}
			size := min(uint(len(s)), short+1)
			rest := binary.LittleEndian.Uint64(text[8:])&lowBytes[size][1] | uint64(size)<<56
			high, low := bits.Mul64(rest^h.seeds[1], h.seeds[2])
			hashes[i], rests[i] = permute(hashes[i]&c.before^c.seed^high^low^binary.LittleEndian.Uint64(text[:])&lowBytes[size][0]), rest
			longer[n%probeChunk], n = uint16(i), n+size/(short+1)
		}
		for _, i := range longer[:n] {
			hashes[i], rests[i] = permute(hashes[i]^maphash.String(h.seed, *(*string)(unsafe.Add(first, int(i)*c.stride)))), long
		}
	}
}

// at is s[i], for an i that is in range by construction, without the test of that.
func at[T any](s []T, i int) *T { return prim.Element[T](unsafe.Pointer(unsafe.SliceData(s)), i) }
