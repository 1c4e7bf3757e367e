package adaptors

import (
	"reflect"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/adaptors/internal/tables"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A keyIndex numbers some keys in the order of first sight.
type keyIndex struct {
	distinct *prim.Node // how many keys there are
	all      *prim.Node // and with their repeats

	numbers func() *prim.Node                // of each of the keys. On a device, that of one with a NaN is distinct
	find    func(keys *prim.Node) *prim.Node // the number of each of other keys, or -1
}

// An indexer is the lowering of a keyIndex.
type indexer func(b *builder, keys *prim.Node) keyIndex

func indexing(t *tables.Keys) indexer {
	onHost, bucketsOf := indexingOnHost(t), tables.Buckets(t)
	return func(b *builder, keys *prim.Node) keyIndex {
		if bucketsOf != nil && (b.InKernels() || b.OnDevice() && b.Streaming && !b.Sharded) {
			return indexByBuckets(b, t, keys, bucketsOf)
		}
		return onHost(b, keys)
	}
}

func indexingOnHost(t *tables.Keys) indexer {
	table, find := tables.NumberKeys(t)
	return func(b *builder, keys *prim.Node) keyIndex {
		numbers := b.Apply(table, []*prim.Node{keys}, nil, prim.Int)[0]
		built, _ := numbers.InMemory()
		return keyIndex{
			distinct: b.Built(prim.Int, built), all: b.Len(built),
			numbers: func() *prim.Node { return numbers },
			find: func(keys *prim.Node) *prim.Node {
				return find(b.Builder, b.Built(prim.TypeOf[*tables.Index](), built), keys)
			},
		}
	}
}

// indexByBuckets sorts the distinct keys by their hashes, into as many buckets. To find one is to search its bucket.
func indexByBuckets(b *builder, t *tables.Keys, keys *prim.Node, bucketsOf func(b prim.Builder, keys, buckets *prim.Node) *prim.Node) keyIndex {
	position := tables.Position(t)
	keys = b.Stored(keys, b.Stage.Name+" reads its keys twice")
	distinct := b.Apply(tables.CountByKey(t), []*prim.Node{keys}, nil, t.Type, prim.Int)[0]
	n := b.Length(distinct.Domain)
	size := b.Add(n, b.Lit(1))

	buckets := bucketsOf(b.Builder, distinct, size)
	if t.Floats { // a bucket that no search looks in, so that NaNs make none long
		buckets = b.Select(b.Map(t.Equality(), nil, distinct, distinct), buckets, size)
	}
	why := b.Stage.Name + " sorts its keys into buckets"
	buckets = b.Stored(b.Add(buckets, b.Lit(1)), why)
	starts := b.Stored(b.Prefix(plus, binned(b, algorithms.Histogram[int](), buckets, b.Add(size, b.Lit(2))), nil, true), why)
	order := sortedBy(b, algorithms.RadixOrder(reflect.Int), buckets, prim.Int)
	sorted, _ := b.Stored(b.Gather(distinct, order, nil), why).InMemory()

	find := func(keys, otherwise *prim.Node) *prim.Node {
		bucket := bucketsOf(b.Builder, keys, size)
		start, end := b.Gather(starts, bucket, nil), b.Gather(starts, b.Add(bucket, b.Lit(1)), nil)
		at := b.Add(start, b.Map(position, nil, b.View(t.Slice(), sorted, start, b.Sub(end, start), nil), keys))
		found := b.Less(at, end)
		return b.Select(found, b.Gather(order, at, found), otherwise)
	}
	return keyIndex{
		distinct: n, all: b.Length(keys.Domain),
		numbers: func() *prim.Node { return b.Stored(find(keys, n), b.Stage.Name+" numbers its keys") },
		find:    func(keys *prim.Node) *prim.Node { return find(keys, b.Lit(-1)) },
	}
}
