package distribute

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// These say how large the blocks and batches of a streaming run may grow.

// largest returns how many elements of a size make a full block or batch.
func (r *run) largest(size int) int {
	if r.Tile > 0 {
		return r.Tile + r.Tile/2 + 1
	}
	return r.affordable(CachedBatch, size)
}

// affordable returns how many elements of a size fill so many bytes, or a small share of the memory limit if that is less.
func (r *run) affordable(bytes, size int) int {
	if r.MemoryLimit > 0 {
		bytes = min(bytes, r.MemoryLimit/16)
	}
	return max(bytes/max(size, 1), 1)
}

// shared is largest for what all workers share. It grows with them, since they wait for each other
// after every batch. But where floats are rounded batch by batch, the workers must make no difference.
func (r *run) shared(size int) int {
	if r.Tile > 0 || r.Sharded || r.WholeBlocks || slices.ContainsFunc(r.Passes, func(p *Pass) bool { return p.FullBatches }) {
		return r.largest(size)
	}
	return r.affordable(min(max(r.Host.Workers()/4, 1)*CachedBatch, MaxBatch), size)
}

// fullBatch returns the most lanes in the pass's next batch. Where few lanes stored anything in the last, it has more.
func (c *cursor) fullBatch() int {
	const (
		mostTimes   = 16        // as many lanes, so that little piles up if all come to store
		workerBytes = 256 << 10 // that are still in the cache when a loop over Values comes to them
	)
	r, size := c.run, c.widest()
	most, sparseness := r.shared(max(size, c.bytesALane)), max(c.lastLanes/max(c.lastStored, 1), 1)
	if c.FullBatches || r.WholeBlocks {
		return most
	}
	if c.bytesALane == 0 && !r.Sharded && !slices.ContainsFunc(c.Stores, func(a *prim.Array) bool { return !c.guessesRoom(a) }) {
		most = max(most, min(most*min(sparseness, mostTimes), r.shared(1), r.affordable(math.MaxInt, size)))
	}
	if r.Yield != nil && r.Tile == 0 && r.Target.Memory() == nil && slices.ContainsFunc(c.Stores, func(a *prim.Array) bool { return a.Consumed }) {
		most = min(most, max(r.Host.Workers()*workerBytes/size, 1)*sparseness)
	}
	return most
}

// widest returns the size of the largest element that piles up for a batch.
func (c *cursor) widest() int {
	size, arrays := 1, c.Stores
	if c.FullBatches && !slices.ContainsFunc(c.Reads, (*prim.Array).IsStream) { // what it waits for lies in temporaries
		arrays = slices.Concat(c.Stores, c.Reads)
	}
	for _, a := range arrays {
		size = max(size, a.Elem.Size)
	}
	return size
}
