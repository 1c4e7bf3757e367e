package tables

import (
	"cmp"
	"slices"
	"sync"
)

// A feeder folds the rows of a tile in a local dictionary, which stays in its core's
// cache, and deals out one row for each key. How far it may go depends on the operator:
//
//	any other                      not at all: each key's values are folded from left to right
//	associative                    within a tile, so floats depend only on where tiles end
//	and commuting exactly          from tile to tile. A key's first row is still dealt out, which gives it its place in the order
//
// It gives up on a tile whose keys hardly repeat, and so costs little where there are millions.

// A local is a dictionary that one feeder has at a time.
type local struct {
	dictionary
	taker  *feeder // the last to have it
	before int     // the Before of that one's tile. It can't go back to an earlier, whose first rows it would hide
	taken  int     // rows, since it was empty
	rest   int     // rows to come before it is worth keeping keys from tile to tile again
	idle   int     // tiles to come before it is worth trying even one, which only an operator that commutes can't tell
	firsts []int   // the tile's rows whose keys it didn't have
}

// locals are all those of a table. Tiles that wait for their turns are more than the
// workers, and need none, so there are only about as many large ones as cores.
type locals struct {
	mu        sync.Mutex
	all, idle []*local
}

// takeLocal gives the feeder the one that it had last if it can, since that is likely to be in its core's cache.
func (f *feeder) takeLocal() {
	ls := &f.locals
	ls.mu.Lock()
	defer ls.mu.Unlock()
	best := -1
	for i, l := range ls.idle {
		if l.before <= f.Before && (best < 0 || l.taker == f) {
			best = i
		}
	}
	if best >= 0 {
		f.local = ls.idle[best]
		ls.idle = slices.Delete(ls.idle, best, best+1)
	} else {
		f.local = &local{dictionary: dictionary{Keys: f.Keys}}
		if ls.all = append(ls.all, f.local); f.fold != nil {
			f.local.value = f.value
		}
	}
	f.local.taker, f.local.before = f, f.Before
}

func (f *feeder) returnLocal() {
	f.locals.mu.Lock()
	defer f.locals.mu.Unlock()
	f.locals.idle, f.local = append(f.locals.idle, f.local), nil
}

func (l *local) reset() {
	l.truncate(0)
	l.taken, l.bytes = 0, 0
}

const (
	localBytes = 8 << 20 // the size of a local at which it is emptied into the shards
	idleTiles  = 15
)

// mayGrow reports whether l is under so many bytes, and the keys seem few enough to stay near that.
func (l *local) mayGrow(bytes int) bool {
	const sample = 1 << 13 // keys, that tell well enough
	most, repeats := bytes/(l.rowBytes(l.value)+16*l.stride()), l.taken-l.len
	return l.len < most && (l.len < sample || float64(repeats)/float64(l.taken) > float64(l.len)/float64(4*most))
}

// preaggregate folds what it can of the tile, and deals out the rest.
func (f *feeder) preaggregate() (err error) {
	if f.local == nil {
		f.takeLocal()
	}
	l, n := f.local, f.Len
	var firsts []int
	taken, dealt, kept := 0, 0, false // rows of the tile, and of l
	switch keeps := f.Identity != nil || f.fold == nil; {
	case f.value == nil || !keeps && (!f.Regroups || f.hasNaN):
	case l.idle > 0:
		l.rest, l.idle = l.rest-n, l.idle-1
	case !keeps || l.rest > 0:
		l.rest -= n
		if taken, err = f.foldTile(); keeps && taken < n {
			l.idle = idleTiles
		}
		if dealt = l.len; f.fold == nil {
			firsts, dealt = l.firsts, 0
			l.reset()
		}
	case l.mayGrow(min(localBytes, f.Room)):
		taken, err = f.foldOn()
		firsts = l.firsts
	default:
		const patience = 256
		if l.taken < 2*l.len {
			l.rest = patience * l.len
		}
		if dealt, kept = l.len, true; f.fold == nil {
			dealt = 0
			l.reset()
		}
	}
	f.dealLocal(dealt, kept)
	f.deal(&f.raw, f.tile.hashes, firsts, taken, n)
	if f.fresh = sized(f.fresh, dealt+1+n); dealt == 0 {
		f.returnLocal()
	}
	return err
}

// dealLocal deals out so many rows of the local dictionary. If they were kept from tile to tile, a key such
// as a NaN, which isn't equal to itself, has had its one value dealt out already.
func (f *feeder) dealLocal(keys int, kept bool) {
	f.localRows = keys
	switch l := f.local; {
	case keys == 0:
		f.folded.rows = f.folded.rows[:0]
	case kept && f.proof == byEq:
		var some []int
		for row := 1; row <= keys; row++ {
			if key := l.At(l.keys, row); f.equal(key, key) {
				some = append(some, row)
			}
		}
		f.deal(&f.folded, l.hashes, some, 0, 0)
	default:
		f.deal(&f.folded, l.hashes, nil, 1, keys+1)
	}
}

// dealAllRaw undoes foldTile.
func (f *feeder) dealAllRaw() {
	if f.localRows > 0 {
		f.local.reset()
		f.dealLocal(0, false)
		f.deal(&f.raw, f.tile.hashes, nil, 0, f.Len)
	}
}

// lookUp numbers the tile's next rows in the local dictionary, and notes those that are new to it.
func (f *feeder) lookUp(first int, borrows bool) error {
	l, t, n := &f.lookup, &f.tile, min(chunk, f.Len-first)
	f.part = rows{f.Keys.At(t.keys, first), f.value.At(t.values, first), t.hashes[first:], t.rests[first:]}
	l.from, l.at = &f.part, upTo(n)
	err := f.local.number(l, borrows)
	if first == 0 {
		f.local.firsts = f.local.firsts[:0]
	}
	for _, row := range l.picked {
		f.local.firsts = append(f.local.firsts, first+row)
	}
	return err
}

// foldTile folds the tile's first rows for as long as their keys repeat, and returns how many.
func (f *feeder) foldTile() (taken int, err error) {
	for d := &f.local.dictionary; taken < f.Len && 8*d.len <= 7*taken && err == nil; taken += len(f.lookup.at) {
		if err = f.lookUp(taken, true); err == nil && f.fold != nil {
			err = f.foldInto(d, new(watcher))
		}
	}
	return taken, err
}

// foldOn folds all of the tile's rows into those of earlier tiles, but for the first of each key.
func (f *feeder) foldOn() (taken int, err error) {
	for d := &f.local.dictionary; taken < f.Len && err == nil; taken += len(f.lookup.at) {
		if err = f.lookUp(taken, false); err == nil && f.fold != nil {
			if n := len(f.lookup.fresh); n > 0 {
				f.value.Fill(f.value.At(d.values, d.len-n+1), f.Identity, n)
			}
			f.foldRepeats(d, new(watcher))
		}
	}
	f.local.taken += taken
	return taken, err
}

// flush empties each local dictionary into the shards, which have all of its keys.
func (t *table) flush() error {
	if t.fold == nil {
		return nil
	}
	dealers := make([]feeder, len(t.locals.all))
	for i, l := range t.locals.all {
		dealers[i] = feeder{table: t, local: l}
		dealers[i].dealLocal(l.len, true)
	}
	return t.playAll(func(player *feeder, i int) (err error) {
		for j := range dealers {
			err = cmp.Or(err, player.play(i, dealers[j].folded.of(i), &dealers[j].local.rows, func([]int) {}))
		}
		return err
	})
}
