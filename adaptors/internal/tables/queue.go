package tables

import (
	"cmp"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// Once a table has outgrown the caches, each row that goes into it misses them three times. So the table is cut into
// many shards, and tiles only queue their rows, sorted by shard. When there are as many rows as keys, each
// worker brings one shard after another into its cache, and adds all the rows for it.
//
// That is for keys and values without pointers, and an operator that can't fail: nothing can tell that a row has waited.

// A queue has the rows that wait.
type queue struct {
	outgrown atomic.Bool
	waiting  []*batch
	queued   int // rows
	spare    []*batch
	players  []*feeder // one for each worker
}

// A batch is a copy of a hand's rows, in their order there.
type batch struct {
	rows
	hand           // whose rows count up
	places []int32 // of each row in fresh
	fresh  []uint8 // as a feeder's
}

// hasOutgrown reports whether rows wait from now on. Tiles ask in order, in their turn at the first shard.
func (t *table) hasOutgrown() bool {
	const cachedKeys = 1 << 17
	if t.outgrown.Load() {
		return true
	}
	many := t.shards[0].len*t.turns > cmp.Or(t.Tile, cachedKeys)
	harmless := t.fold == nil || t.Watch == nil && (t.Generated != nil || t.Identity != nil)
	if many && harmless && t.value != nil && t.value.Flat && t.Flat {
		t.outgrown.Store(true)
	}
	return t.outgrown.Load()
}

// copyWaiting makes a batch of each of the feeder's hands, if its rows are to wait.
func (f *feeder) copyWaiting() error {
	if !f.waits {
		return nil
	}
	folded := new(rows)
	if f.local != nil {
		folded = &f.local.rows
	}
	return cmp.Or(f.copyHand(0, &f.folded, folded, f.localRows+1), f.copyHand(1, &f.raw, &f.tile, f.Len))
}

func (f *feeder) copyHand(i int, h *hand, from *rows, span int) error {
	n := len(h.rows)
	if len(h.ends) < 1<<shardBits { // it was dealt before the table had outgrown them
		f.deal(h, from.hashes, append([]int(nil), h.rows...), 0, 0)
	}
	b := cmp.Or(f.batches[i], new(batch))
	if f.batches[i] = b; n > len(b.hashes) {
		room := n + n/8
		if err := f.Reserve((room - len(b.hashes)) * (f.rowBytes(f.value) + 5)); err != nil {
			return err
		}
		b.rows, b.places = rows{f.Make(room), f.value.Make(room), make([]uint64, room), nil}, make([]int32, room)
		if f.hasRest() {
			b.rests = make([]uint64, room)
		}
	}
	b.hand, b.fresh = hand{upTo(n), append(b.ends[:0], h.ends...)}, sized(b.fresh, min(n, 1)*span)
	f.Gather(b.keys, from.keys, h.rows)
	f.value.Gather(b.values, from.values, h.rows)
	for j, row := range h.rows {
		b.hashes[j], b.places[j] = from.hashes[row], int32(row)
	}
	for j := 0; j < n && f.hasRest(); j++ {
		b.rests[j] = from.rests[h.rows[j]]
	}
	return nil
}

// enqueue adds the feeder's batches to the queue, and plays that if it is long enough.
func (f *feeder) enqueue() error {
	for i, b := range f.batches {
		if len(b.hand.rows) == 0 {
			continue
		}
		f.waiting, f.queued, f.batches[i] = append(f.waiting, b), f.queued+len(b.hand.rows), nil
		if last := len(f.spare) - 1; last >= 0 {
			f.batches[i], f.spare = f.spare[last], f.spare[:last]
		}
	}
	if f.queued < min(f.keys(), f.Room*f.Workers/f.rowBytes(f.value)) {
		return nil
	}
	return f.playQueue()
}

func (t *table) keys() (n int) {
	for i := range t.shards {
		n += t.shards[i].len
	}
	return n
}

// playQueue adds the rows that wait to their shards.
func (t *table) playQueue() error {
	if !t.outgrown.Load() {
		return nil
	}
	if err := t.reshard(); err != nil {
		return err
	}
	warms := 4*t.queued > t.keys()
	err := t.playAll(func(player *feeder, i int) (err error) {
		if warms {
			player.lookup.touched = t.shards[i].warm()
		}
		for waiting := t.waiting; len(waiting) > 0 && err == nil; waiting = waiting[len(player.merged.runs):] {
			err = player.play(i, upTo(player.merge(waiting, i)), &player.merged.rows, player.merged.markFresh(i))
		}
		return err
	})
	for _, b := range t.waiting {
		t.note(b.fresh)
	}
	t.waiting, t.queued, t.spare = t.waiting[:0], 0, append(t.spare, t.waiting...)
	return err
}

// A batch has only a few rows for each shard. A merged has those of several side by side, so that their cache misses overlap.
type merged struct {
	rows
	runs []run
}

// A run is the rows of a merged up to end, which lie so much further on in their batch.
type run struct {
	*batch
	end, shift int
}

// merge takes about a chunk of the rows for a shard from the first few batches, and returns how many.
func (f *feeder) merge(batches []*batch, shard int) (n int) {
	m := &f.merged
	for m.runs = m.runs[:0]; len(m.runs) < len(batches) && n < chunk; {
		b := batches[len(m.runs)]
		n += len(b.of(shard))
		m.runs = append(m.runs, run{b, n, b.ends[shard] - n})
	}
	if room := n + n/4 + 1; n >= len(m.hashes) {
		m.rows = rows{f.Make(room), f.value.Make(room), make([]uint64, room), make([]uint64, room)}
	}
	start := 0
	for _, r := range m.runs {
		if from, size := start+r.shift, r.end-start; size > 0 {
			f.Copy(f.Keys.At(m.keys, start), f.Keys.At(r.keys, from), size)
			f.value.Copy(f.value.At(m.values, start), f.value.At(r.values, from), size)
			if copy(m.hashes[start:r.end], r.hashes[from:]); r.rests != nil {
				copy(m.rests[start:r.end], r.rests[from:])
			}
		}
		start = r.end
	}
	return n
}

// markFresh returns what marks rows, which rise, as new to a shard.
func (m *merged) markFresh(shard int) func(rows []int) {
	runs := m.runs
	return func(rows []int) {
		for _, row := range rows {
			for row >= runs[0].end {
				runs = runs[1:]
			}
			runs[0].fresh[runs[0].places[row+runs[0].shift]] = uint8(shard + 1)
		}
	}
}

// playAll calls do for each shard, in parallel.
func (t *table) playAll(do func(player *feeder, shard int) error) error {
	if t.players == nil {
		t.players = make([]*feeder, t.Workers)
	}
	failed := make([]error, len(t.shards))
	err := t.Each(len(t.shards), func(worker, i int) {
		if t.players[worker] == nil {
			t.players[worker] = t.newFeeder()
		}
		failed[i] = do(t.players[worker], i)
	})
	return cmp.Or(append(failed, err)...)
}

// reshard deals the keys out among as many shards as there can be, unless it has done so.
func (t *table) reshard() error {
	old := t.shards
	if len(old) == 1<<shardBits {
		return nil
	}
	hands, next := make([]hand, len(old)), make([]int, len(old))
	for i := range old {
		(&feeder{table: t}).deal(&hands[i], old[i].hashes, nil, min(1, old[i].len), old[i].len+min(1, old[i].len))
		next[i] = old[i].output
	}
	for place, i := range t.order {
		next[i]++
		t.order[place] = uint8(old[i].hashes[next[i]] >> shardShift % (1 << shardBits))
	}
	t.shards = t.newShards(1 << shardBits)
	return t.playAll(func(player *feeder, i int) error {
		from, rows := &old[i%len(old)], hands[i%len(old)].of(i)
		t.shards[i].output, _ = slices.BinarySearch(rows, from.output+1)
		return player.play(i, rows, &from.rows, func([]int) {})
	})
}

// warm reads what a search and a fold will, in order, which is much faster than at random.
func (d *dictionary) warm() (sum uint64) {
	const line = 64
	for _, column := range [...][]byte{bytesOf(d.slots), prim.Column[byte](d.values, d.len*d.value.Size)} {
		for i := 0; i < len(column); i += line {
			sum += uint64(column[i])
		}
	}
	return sum
}

func bytesOf(words []uint64) []byte {
	return prim.Column[byte](unsafe.Pointer(unsafe.SliceData(words)), 8*len(words))
}
