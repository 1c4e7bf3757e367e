package schedule

import (
	"cmp"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// survey decides which domains are packed and how long a tile is. A domain is
// packed only if something needs the positions of its lanes.
func survey(b *builder) {
	k := b.kernel
	b.dense = map[*kernel.Domain]bool{k.Domains[0]: true}
	b.slices = map[*kernel.Domain]*slice{}
	for _, d := range k.Domains {
		if s := asSlice(b, d); s != nil {
			b.slices[d], b.dense[d], b.dense[open(d.Parent)] = s, true, true
		} else if d.Sparse {
			b.dense[d] = true
		}
	}
	for _, c := range k.Calls {
		b.dense[open(c.Domain)] = true
	}
	for _, s := range k.Stores {
		b.dense[open(s.Domain)] = true
	}
	for _, t := range k.Totals {
		if t.Op != nil && (t.Op == kernel.Gaps() || !b.foldsInVectors(t.Op)) {
			b.dense[open(t.Domain)] = true
		}
	}

	strides := make([]int, len(k.Params))
	values := k.Values()
	for _, v := range values {
		if d := positional(v); d != nil {
			b.dense[open(d)] = true
		} else if param, stride := strided(v); param != nil { // of a wide element, a load brings only so much into the cache
			strides[param.Index] = max(strides[param.Index], min(max(stride, -stride), strides[param.Index]+maxViewStride))
		}
	}
	read := 0
	for _, stride := range strides {
		read += stride
	}
	if b.made.Tile = min(b.Tile, MaxTile); b.Tile <= 0 {
		lanes := b.TileBytes / max(read, bytesWritten(k, read), 1)
		if readsOnce(b, values) { // the start of each input's part of a tile isn't prefetched, so those had better be long
			lanes = max(lanes, min(8*lanes, MaxTile/4))
		}
		lanes = min(lanes, tileOperations/operations(b, values))
		b.made.Tile = min(max(lanes&^(MaxStep-1), MaxStep), MaxTile, cmp.Or(k.MostLanes, MaxTile))
	}
	surveyRows(b, values)
	surveyWindows(b, values)
}

// readsOnce reports whether a kernel that computes values only totals them, in one loop. Its tiles then needn't fit a cache.
func readsOnce(b *builder, values []*ir.Value) bool {
	return len(b.dense) == 1 && len(b.kernel.Stores)+len(b.kernel.Calls) == 0 && !slices.ContainsFunc(values, func(v *ir.Value) bool {
		param, _ := viewed(v)
		_, isRank := v.Ref.(kernel.Rank)
		return guarded(v) && param == nil || positional(v) != nil && !isRank
	})
}

// bytesWritten guesses how many k writes for each lane of its root, which reads so many. A filter of text is likely
// to keep the ends of lines or fields. A tile that took each byte for one of those would have too few to repay its turns.
func bytesWritten(k *kernel.Kernel, read int) int {
	const groupBytes = 32
	share := func(size int, d *kernel.Domain) int {
		for ; read == 1 && d != nil && d.Kind != kernel.Expand; d = d.Parent {
			if d.Kind == kernel.Filter {
				return size
			}
		}
		return size * groupBytes
	}
	written := 0
	for _, c := range k.Calls {
		written = max(written, share(c.Result.Size, c.Domain))
	}
	for _, s := range k.Stores {
		written += share(s.Size, s.Domain)
	}
	return written / groupBytes
}

// tileOperations bounds a tile's work to a few milliseconds of vector code, since nothing can interrupt one of its loops.
const tileOperations = 1 << 26

// operations counts what a lane does to find values, with the kernel's operators.
func operations(b *builder, values []*ir.Value) int {
	n, seen := 1+len(values), map[*kernel.Operator]bool{nil: true, kernel.Gaps(): true}
	add := func(op *kernel.Operator) {
		if !seen[op] {
			n, seen[op] = n+len(ir.Order(op.Func.Results...)), true
		}
	}
	for _, v := range values {
		if scan, ok := v.Ref.(*kernel.Scan); ok {
			add(scan.Op)
		}
	}
	for _, t := range b.kernel.Totals {
		add(t.Op)
	}
	return n
}

// open returns the domain that has d's lanes, but for those that Close domains add.
// Within a tile the two are one.
func open(d *kernel.Domain) *kernel.Domain {
	for d.Kind == kernel.Close {
		d = d.Parent
	}
	return d
}

// positional returns the domain whose order v depends on, if v is such an Input.
func positional(v *ir.Value) *kernel.Domain {
	switch v.Ref.(type) {
	case kernel.Rank, kernel.First, kernel.Prev, *kernel.Scan, *kernel.Window, *kernel.Call:
		return kernel.DomainOf(v)
	}
	return nil
}
