// Package tables has the hash tables that can end a pass on the CPU. It takes
// the types of keys and values, and hands on a [prim.Algorithm] for an adaptor to apply.
//
// A table is cut into shards by hash. Each tile deals its rows out among the shards, and
// takes a turn at each, in the order of tiles. So while one tile is at the second shard the next
// is at the first, each key's values are folded in their order, and memory grows only with the keys:
//
//	tile 0   hash, deal   shard 0   shard 1   note new keys
//	tile 1   hash, deal   .         shard 0   shard 1   note new keys
//
// Where keys repeat and the operator allows, most rows never get so far: see preaggregate.go.
// Where they are too many for the caches, rows wait until there are enough for each shard: see queue.go.
package tables

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/tiles"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A table implements [prim.Sink].
type table struct {
	*hasher
	*prim.Work
	value  *prim.Type // or nil
	fold   folder     // nil if a key keeps its first value
	counts bool       // there is no column of values, since each is 1

	shards []shard
	turns  int // the shards that it begins with
	queue
	locals locals
	sawNaN bool

	// order has the shard of each key that hasn't been output, in the order of first sight.
	order []uint8
	// numbered, unless nil, has the shard and the number of each lane's key.
	numbered []int
}

// A shard has the keys whose hashes choose it.
type shard struct {
	dictionary
	watch  watcher
	output int // keys so far
	_      [64]byte
}

// A shard is chosen by bits of a hash that tables don't start their searches by.
const shardShift, shardBits, turnBits = 27, 7, 5

// fewLanes are too few to be worth dealing out.
const fewLanes = 1 << 15

func newTable(h *hasher, value *prim.Type, fold folder, w *prim.Work) *table {
	t := &table{hasher: h, Work: w, value: value, fold: fold, turns: 1}
	if w.Workers > 1 && (w.Lanes > fewLanes || w.Tile > 0) {
		t.turns = 1 << min(bits.Len(uint(2*w.Workers-1)), turnBits)
	}
	t.shards = t.newShards(t.turns)
	return t
}

func (t *table) newShards(n int) []shard {
	shards := make([]shard, n)
	for i := range shards {
		if shards[i].dictionary = (dictionary{Keys: t.Keys, value: t.value, reserve: t.Reserve, crowded: n > t.turns}); t.Watch != nil {
			shards[i].watch = t.Watch()
		}
	}
	return shards
}

// Steps are one to hash and deal, one for each turn, one to copy rows that will wait, and one to note the new keys.
func (t *table) Steps() []tiles.Order {
	return slices.Concat([]tiles.Order{tiles.Parallel}, slices.Repeat([]tiles.Order{tiles.InOrder}, t.turns), []tiles.Order{tiles.Parallel, tiles.InOrder})
}

func (t *table) NewFeeder() prim.Feeder { return t.newFeeder() }

func (t *table) newFeeder() *feeder {
	f := &feeder{table: t, Lanes: new(prim.Lanes)}
	if t.fold != nil && t.Generated != nil {
		f.generated = t.Generated()
	}
	return f
}

// A feeder takes one tile after another through the table.
type feeder struct {
	*table
	*prim.Lanes
	generated prim.FoldAt // or nil

	tile, part    rows
	hashes, rests []uint64 // unless it is given them
	ones          []int
	local         *local // or nil
	lookup        lookup

	// A tile has these to deal out: some of the first rows of local, and then some of its own.
	folded, raw hand
	localRows   int
	fresh       []uint8 // for each of those, 1 more than its shard if its key was new there
	anyFresh    bool
	numbers     []int
	hasNaN      bool

	waits   bool      // the tile's rows go into the queue
	batches [2]*batch // for its two hands
	merged  merged    // if it plays the queue
}

// A hand is some rows, sorted by shard.
type hand struct {
	rows []int
	ends []int // for each shard
}

func (f *feeder) Step(step int, lanes *prim.Lanes) (err error) {
	switch f.Lanes = lanes; step {
	case 0:
		f.hashTile()
		return f.preaggregate()
	case f.turns + 2:
		return f.noteKeys()
	case f.turns + 1:
		return f.copyWaiting()
	case 1:
		if f.sawNaN = f.sawNaN || f.hasNaN; f.sawNaN {
			f.dealAllRaw()
		}
		f.waits = f.hasOutgrown()
	}
	if f.waits {
		return nil
	}
	i := step - 1
	if f.localRows > 0 {
		if err := f.play(i, f.folded.of(i), &f.local.rows, f.markFresh(i, 0)); err != nil {
			return err
		}
	}
	raw := f.raw.of(i)
	n, _ := slices.BinarySearch(raw, f.Len) // an operator's panic in another shard may have cut the tile short
	return f.play(i, raw[:n], &f.tile, f.markFresh(i, f.localRows+1))
}

// markFresh returns what marks rows as new to a shard. Their places in fresh count from first.
func (f *feeder) markFresh(shard, first int) func(rows []int) {
	return func(rows []int) {
		for _, row := range rows {
			f.fresh[first+row], f.anyFresh = uint8(shard+1), true
		}
	}
}

func sized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/4)
	}
	return s[:n]
}

func (f *feeder) hashTile() {
	t, n := &f.tile, f.Len
	t.keys = f.Columns[0]
	if hashed := f.Columns[1+bit(f.value != nil && !f.counts):]; len(hashed) > 0 {
		t.hashes, t.rests = prim.Column[uint64](hashed[0], n), prim.Column[uint64](hashed[len(hashed)-1], n)
	} else {
		f.hashes, f.rests = sized(f.hashes, n), sized(f.rests, n)
		for lo := 0; lo < n; lo += chunk {
			f.hashAll(f.hashes[lo:min(lo+chunk, n)], f.rests[lo:], t.keys, lo, &f.At)
		}
		t.hashes, t.rests = f.hashes, f.rests
	}
	switch {
	case f.counts:
		for len(f.ones) < n {
			f.ones = append(f.ones, 1)
		}
		t.values = unsafe.Pointer(&f.ones[0])
	case f.value != nil:
		t.values = f.Columns[1]
		f.hasNaN = f.HasNaN != nil && f.HasNaN(t.values, n)
	default:
		f.numbers = sized(f.numbers, n)
	}
}

// deal makes a hand of some rows, and then those from lo to hi.
func (f *feeder) deal(h *hand, hashes []uint64, some []int, lo, hi int) {
	shards := f.turns
	if f.outgrown.Load() {
		shards = 1 << shardBits
	}
	h.rows = sized(h.rows, len(some)+hi-lo)
	var next [1 << shardBits]int
	mask, rows := uint64(shards-1), h.rows
	for _, row := range some {
		next[hashes[row]>>shardShift&mask%uint64(len(next))]++
	}
	for _, hash := range hashes[lo:hi] {
		next[hash>>shardShift&mask%uint64(len(next))]++
	}
	for i, sum := 0, 0; i < shards; i++ {
		next[i], sum = sum, sum+next[i]
	}
	put := func(row int) {
		place := &next[*at(hashes, row)>>shardShift&mask%uint64(len(next))]
		*at(rows, *place) = row
		*place++
	}
	for _, row := range some {
		put(row)
	}
	for row := lo; row < hi; row++ {
		put(row)
	}
	h.ends = append(h.ends[:0], next[:shards]...)
}

func (h *hand) of(shard int) []int {
	switch {
	case len(h.rows) == 0:
		return nil
	case shard == 0:
		return h.rows[:h.ends[0]]
	}
	return h.rows[h.ends[shard-1]:h.ends[shard]]
}

// play adds some rows to shard i, and tells mark which had new keys.
func (f *feeder) play(i int, all []int, from *rows, mark func(rows []int)) error {
	s, l := &f.shards[i], &f.lookup
	for l.from = from; len(all) > 0; all = all[len(l.at):] {
		l.at = all[:min(chunk, len(all))]
		if err := s.number(l, false); err != nil {
			return err
		}
		mark(l.picked)
		if f.value == nil {
			for j, row := range l.at {
				f.numbers[row] = l.numbers[j]<<shardBits | i
			}
			continue
		}
		if err := f.foldInto(&s.dictionary, &s.watch); err != nil {
			return err
		}
	}
	return nil
}

// foldInto gives the keys that have just been looked up in d their values.
func (f *feeder) foldInto(d *dictionary, watch *watcher) error {
	l := &f.lookup
	if n := len(l.picked); n > 0 {
		firsts := f.value.At(d.values, d.len-n+1)
		if f.value.Gather(firsts, l.from.values, l.picked); f.fold == nil {
			return d.take(f.value.Own(firsts, n))
		}
	}
	f.foldRepeats(d, watch)
	return nil
}

// foldRepeats folds in the values of the keys that weren't new.
func (f *feeder) foldRepeats(d *dictionary, watch *watcher) {
	l := &f.lookup
	for _, i := range l.fresh {
		l.numbers[i] = 0
	}
	switch {
	case f.fold == nil:
	case f.generated != nil && *watch == nil:
		f.generated(d.values, l.from.values, l.numbers, l.at)
	default:
		f.fold(d.values, l.from.values, l.numbers, l.at, &f.At, watch)
	}
}

// noteKeys adds the tile's new keys to the order.
func (f *feeder) noteKeys() error {
	if f.value == nil {
		if err := f.Reserve(8 * f.Len); err != nil {
			return err
		}
		f.numbered = append(f.numbered, f.numbers[:f.Len]...)
	}
	if f.anyFresh {
		f.note(f.fresh)
	}
	if f.anyFresh = false; f.local != nil {
		f.local.reset()
		f.returnLocal()
	}
	if f.waits {
		return f.enqueue()
	}
	return nil
}

// note adds the shards of some new keys to the order, and clears them.
func (t *table) note(fresh []uint8) {
	n := len(t.order)
	order := slices.Grow(t.order, len(fresh))[:n+len(fresh)]
	for _, shard := range fresh {
		order[n] = shard - 1
		n += int(min(shard, 1))
	}
	t.order = order[:n]
	clear(fresh)
}
