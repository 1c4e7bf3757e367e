package tables

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A hasher hashes keys with seeds of its own, so that no input is always slow.
type hasher struct {
	*Keys
	start, odd uint64
	seed       maphash.Seed
}

func newHasher(k *Keys) *hasher {
	return &hasher{k, rand.Uint64(), rand.Uint64() | 1, maphash.MakeSeed()}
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
	prim.Int.Fill(unsafe.Pointer(unsafe.SliceData(hashes)), unsafe.Pointer(&h.start), len(hashes))
	for _, p := range h.parts {
		switch c := (column{hashes, rests[:len(hashes)], unsafe.Add(keys, p.offset), h.Size}); p.kind {
		case reflect.String:
			hashStrings(c, h)
		case reflect.Float32:
			hashFloats[float32](c)
		case reflect.Float64:
			hashFloats[float64](c)
		default:
			hashBytes(c, p)
		}
	}
}

// A column is one part of some keys, on its way into their hashes.
type column struct {
	hashes, rests []uint64
	first         unsafe.Pointer
	stride        int
}

// permute shuffles the uint64s, so a hash loses nothing of a word that goes into it if the others are known. Its high bits are the best mixed.
func permute(x uint64) uint64 {
	x *= firstOdd
	return (x ^ x>>32) * secondOdd
}

const firstOdd, secondOdd = 0xbf58476d1ce4e5b9, 0x94d049bb133111eb

// hashBytes takes a whole word for each part. For the last few of a shorter one, that is from a copy.
func hashBytes(c column, p part) {
	whole := max(len(c.hashes)-(7/p.size), 0)
	hashWords(c.hashes[:whole], c.rests, c.first, c.stride, p.mask)
	if whole < len(c.hashes) {
		var last [16]byte
		copy(last[:], prim.Column[byte](c.first, len(c.hashes)*p.size)[whole*p.size:])
		hashWords(c.hashes[whole:], c.rests[whole:], unsafe.Pointer(&last), c.stride, p.mask)
	}
}

//go:nocheckptr
func hashWords(hashes, rests []uint64, first unsafe.Pointer, stride int, mask uint64) {
	rests = rests[:len(hashes)]
	for i := range hashes {
		word := binary.NativeEndian.Uint64((*[8]byte)(unsafe.Add(first, i*stride))[:]) & mask
		hashes[i], rests[i] = permute(hashes[i]^word), word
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
		c.hashes[i] = permute(c.hashes[i] ^ word)
	}
}

// A string of up to short bytes is two words, the second of which ends in its length. The rest of a longer one is long.
const short, long = 15, 1 << 63

// A shortForm has the masks of a string's two words, and its length as it lies in the second.
type shortForm struct{ first, second, length, _ uint64 }

var shortForms = func() (forms [short + 1]shortForm) {
	for n := range forms {
		forms[n] = shortForm{first: 1<<(8*n) - 1, second: 1<<(8*max(n-8, 0)) - 1, length: uint64(n) << 56}
	}
	return forms
}()

func (f *shortForm) hash(text *[short + 1]byte, before, odd uint64) (hash, rest uint64) {
	rest = binary.LittleEndian.Uint64(text[8:])&f.second | f.length
	return permute(binary.LittleEndian.Uint64(text[:])&f.first ^ bits.RotateLeft64((rest^before)*odd, 32)), rest
}

func hashStrings(c column, h *hasher) {
	var others [probeChunk]uint8
	for start := 0; start < len(c.hashes); start += probeChunk {
		hashes, rests, first := c.hashes[start:min(start+probeChunk, len(c.hashes))], c.rests[start:], unsafe.Add(c.first, start*c.stride)
		for _, i := range others[:hashShortStrings(hashes, rests, first, c.stride, h.odd, &others)] {
			if s := *(*string)(unsafe.Add(first, int(i)*c.stride)); len(s) > short {
				hashes[i], rests[i] = permute(hashes[i]^maphash.String(h.seed, s)), long
			} else {
				var copied [short + 1]byte
				hashes[i], rests[i] = shortForms[copy(copied[:], s)].hash(&copied, hashes[i], h.odd)
			}
		}
	}
}

// hashShortStrings has no branch on a length, which no processor could predict. As the runtime's own hash does, it reads whole
// words where that stays within a page, and masks what isn't its own. It lists the strings that it leaves, and returns how many.
//
//go:nocheckptr
//go:norace
func hashShortStrings(hashes, rests []uint64, first unsafe.Pointer, stride int, odd uint64, others *[probeChunk]uint8) (n uint) {
	const page = 4096 // the least of any platform
	for i, before := range hashes {
		s := *(*string)(unsafe.Add(first, i*stride))
		others[n%probeChunk] = uint8(i)
		text := (*[short + 1]byte)(unsafe.Pointer(unsafe.StringData(s)))
		if len(s) == 0 || uintptr(unsafe.Pointer(text))%page > page-short-1 {
			n++
			continue
		}
		hash, rest := shortForms[len(s)&short].hash(text, before, odd)
		if len(s) > short {
			hash = before
		}
		hashes[i], *at(rests, i), n = hash, rest, n+uint(short-len(s))>>(bits.UintSize-1)
	}
	return n
}

// at is s[i], for an i that is in range by construction, without the test of that.
func at[T any](s []T, i int) *T { return prim.Element[T](unsafe.Pointer(unsafe.SliceData(s)), i) }
