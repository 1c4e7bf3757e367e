package adaptors

import (
	"math"
	"math/rand/v2"
	"reflect"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/adaptors/internal/tables"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A device finds a top k without storing its input. One pass deals a sample of the lanes out at random among some more
// than k buckets, and keeps the least key of each. At least k keys are then no greater than the kth least of those,
// and in whatever order they come, few more are. A second pass stores just these for the sort.

// The sample is one in so many runs of lanes. A warp skips the others whole.
const sampleShare, sampleRun = 16, 2048

var (
	lesser = prim.Builtin(prim.Selecting(prim.Operator(func(a, b int) int { return min(a, b) })))
	dealt  = prim.Builtin(prim.Func3(func(position int, seed, buckets uint32) uint32 {
		x := (uint32(position) ^ seed) * 0x9e3779b9
		return uint32(uint64((x^x>>15)*0x846ca68b) * uint64(buckets) >> 32)
	}))
	isFirstBucket = prim.Builtin(prim.Func1(func(bucket uint32) bool { return bucket == 0 }))
)

// shortlist returns some lanes of keys, among which are those that a stable sort puts among the first k, or among the last.
// It keeps all if they are few, or are no numbers, or if the sort can select the first from where they are stored.
func shortlist(b *builder, keys *prim.Node, k int, last bool) prim.Selection {
	const spareBuckets = 64
	kind, buckets := keys.Type.Go.Kind(), 2*k+spareBuckets
	if stored, _ := keys.InMemory(); kind == reflect.String || stored != nil && !last || keys.Domain.Bound <= sampleShare*max(buckets, sampleRun) {
		return prim.Selection{Domain: keys.Domain, Pick: func(v *prim.Node) *prim.Node { return v }}
	}
	ordinals := b.Map(algorithms.Ordinal(kind), nil, keys)
	if last {
		ordinals = b.Calc(ir.Xor, ordinals, b.Lit(-1))
	}
	word := func(x uint32) *prim.Node { return b.Value(dealt.Out, unsafe.Pointer(&x)) }
	position, seed := b.On(keys.Domain, b.Rank(keys.Domain.Root())), word(rand.Uint32())
	sample := b.Filter(b.Map(isFirstBucket, nil, b.Map(dealt, nil, b.Div(position, b.Lit(sampleRun)), seed, word(sampleShare))))
	bucket := b.Map(dealt, nil, sample.Pick(position), seed, word(uint32(buckets)))
	least := b.Apply(tables.ReduceByKey[int](tables.KeysOf[uint32](), lesser), []*prim.Node{bucket, sample.Pick(ordinals)}, nil, dealt.Out, prim.Int)[1]
	first := b.slice(sortedBy(b, algorithms.RadixSort(reflect.Int), least, prim.Int), take(k))
	bound := b.Total(b.Reduce(prim.Greater, first, b.Lit(math.MinInt)))
	bound = b.Select(b.Less(b.Length(first.Domain), b.Int(k)), b.Lit(math.MaxInt), bound)

	ties := b.Eq(ordinals, bound)
	place := b.Prefix(plus, b.Bit(ties), nil, true) // among those, from 1
	if last {
		place = b.Sub(b.Add(b.Count(b.Filter(ties).Domain), b.Lit(1)), place)
	}
	return b.Filter(b.Or(b.Less(ordinals, bound), b.And(ties, b.Less(place, b.Int(k+1)))))
}
