package tables

import (
	"fmt"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// An Index is a table that is complete, for many goroutines to look keys up in.
type Index struct {
	*hasher
	shards []indexShard
}

type indexShard struct {
	keys    unsafe.Pointer
	rests   []uint64
	buckets []bucket // a key is in the first that had room for it, from its own on
}

// A bucket is a cache line with all that most searches need. It fills from its first entry.
type bucket struct {
	hashes  [4]uint64
	entries [4]entry
}

// An entry has 1 more than a key's number in its low half, and its row in the high half. An empty one is 0.
type entry uint64

func (e entry) number() int { return int(uint32(e)) - 1 }
func (e entry) row() int    { return int(e >> 32) }

// first returns the first entry that has a hash, or else 0. It has no branch.
func (b *bucket) first(hash uint64) (e entry) {
	e0, e1, e2, e3 := b.entries[0], b.entries[1], b.entries[2], b.entries[3]
	if b.hashes[3] == hash {
		e = e3
	}
	if b.hashes[2] == hash {
		e = e2
	}
	if b.hashes[1] == hash {
		e = e1
	}
	if b.hashes[0] == hash {
		e = e0
	}
	return e
}

// newIndex returns that of t's keys, given the number of each row of each shard.
func newIndex(t *table, keys int, numbers [][]int) (*Index, error) {
	const keysABucket = 2
	if int64(keys) > mostKeys {
		return nil, fmt.Errorf("its keys are %w", memory.ErrTooLarge)
	}
	x, line := &Index{t.hasher, make([]indexShard, len(t.shards))}, prim.TypeOf[bucket]()
	if err := t.Reserve(keys / keysABucket * line.Size); err != nil {
		return nil, err
	}
	return x, t.Each(len(t.shards), func(_, i int) {
		from, s, n := &t.shards[i], &x.shards[i], t.shards[i].len/keysABucket+1
		*s = indexShard{from.keys, from.rests, prim.Column[bucket](memory.Make(line, n), n)}
		filled := make([]uint8, n)
		for row := 1; row <= from.len; row++ {
			place := s.start(from.hashes[row])
			for int(filled[place]) == len(bucket{}.entries) {
				place = s.after(place)
			}
			b := &s.buckets[place]
			b.hashes[filled[place]], b.entries[filled[place]] = from.hashes[row], entry(row)<<32|entry(numbers[i][row]+1)
			filled[place]++
		}
	})
}

func (x *Index) shardOf(hash uint64) *indexShard {
	return at(x.shards, int(hash>>shardShift)&(len(x.shards)-1))
}

func (s *indexShard) start(hash uint64) int { return placeOf(hash, len(s.buckets)) }

func (s *indexShard) after(place int) int { return after(place, len(s.buckets)) }

// probeChunk is how many keys are looked up together, which is enough for their cache misses to overlap.
const probeChunk = 256

// probing returns the func that takes an *Index and a key, or if that is proof its hash, to the key's number or -1.
func probing(hashed bool) *prim.Func {
	return &prim.Func{Out: prim.Int, Builtin: true, Probes: true, Map: func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		x, n, p := *(**Index)(in[0]), probeChunk, new(prober)
		if x.parts == nil { // hashing may panic, and the results before that are still wanted
			n = 1
		}
		for ; lo < hi; lo += n {
			numbers := prim.Column[int](out, min(hi, lo+n))[lo:]
			if hashes := p.hashes[:len(numbers)]; hashed {
				copy(hashes, prim.Column[uint64](in[1], hi)[lo:])
			} else {
				x.hashAll(hashes, p.rests[:], in[1], lo, at)
			}
			x.probe(p, numbers, in[1], lo)
		}
	}}
}

// A prober is the scratch memory of a search.
type prober struct {
	hashes, rests [probeChunk]uint64
	buckets       [probeChunk]*bucket
	entries       [probeChunk]entry
	doubtful      [probeChunk]uint8
	touched       uint64
}

// probe looks up keys from row first on, which p has hashed. Its first loops have no branch on what they read, so many reads are under way at once.
func (x *Index) probe(p *prober, numbers []int, keys unsafe.Pointer, first int) {
	hashes, buckets := p.hashes[:len(numbers)], p.buckets[:len(numbers)]
	touched := x.locate(buckets, hashes)
	doubts := p.settle(numbers, entry(bit(x.proof == byHash)))
	if x.hasRest() {
		doubts = x.compareRests(p, doubts)
	}
	for _, i := range p.doubtful[:doubts] {
		if s := x.shardOf(hashes[i]); numbers[i] < 0 {
			touched += at(s.buckets, s.after(s.start(hashes[i]))).hashes[0]
		}
	}
	for _, i := range p.doubtful[:doubts] {
		numbers[i] = x.find(x.At(keys, first+int(i)), hashes[i], p.rests[i])
	}
	p.touched = touched
}

// locate finds the bucket of each hash, and reads it.
func (x *Index) locate(buckets []*bucket, hashes []uint64) (touched uint64) {
	for i, hash := range hashes {
		s := x.shardOf(hash)
		*at(buckets, i) = at(s.buckets, s.start(hash))
	}
	for _, b := range buckets {
		touched += b.hashes[0]
	}
	return touched
}

// settle sets the numbers that the buckets give, and lists those that may be wrong: of a key that
// is missing from a full bucket, and unless hashes are proof of one that is found. It returns how many.
func (p *prober) settle(numbers []int, proof entry) (doubts uint) {
	for i := range numbers {
		b := p.buckets[uint8(i)]
		e, doubt := b.first(p.hashes[uint8(i)]), b.entries[len(b.entries)-1]
		if e != 0 {
			doubt = 1 - proof
		}
		numbers[i], p.entries[uint8(i)], p.doubtful[uint8(doubts)] = e.number(), e, uint8(i)
		doubts += uint(bit(doubt != 0))
	}
	return doubts
}

// compareRests takes the keys whose rests are proof off the list of so many doubts, and returns how many are left.
func (x *Index) compareRests(p *prober, doubts uint) (left uint) {
	never := uint64(long) * uint64(bit(x.proof == byRestOrEq))
	for _, i := range p.doubtful[:doubts] {
		row, rest := p.entries[i].row(), p.rests[i]
		p.doubtful[uint8(left)] = i
		left += uint(bit(row == 0) | bit(*at(x.shardOf(p.hashes[i]).rests, row)^rest|rest&never != 0))
	}
	return left
}

// find looks up one key.
func (x *Index) find(key unsafe.Pointer, hash, rest uint64) (number int) {
	s := x.shardOf(hash)
	for place := s.start(hash); ; place = s.after(place) {
		b := &s.buckets[place]
		for i, e := range &b.entries {
			switch {
			case e == 0:
				return -1
			case b.hashes[i] != hash, x.hasRest() && s.rests[e.row()] != rest:
			case x.proof <= byRest, x.proof == byRestOrEq && rest != long, x.equal(x.At(s.keys, e.row()), key):
				return e.number()
			}
		}
	}
}

func bit(x bool) int {
	if x {
		return 1
	}
	return 0
}
