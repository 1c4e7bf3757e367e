package adaptors

import (
	"math/rand/v2"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/adaptors/internal/tables"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// HashJoin yields pair of each element of left and each of right that has its key, in the order of left and then of right.
// If pair takes a third argument, that says whether there is a match, and an element that has none comes once.
//
//go:noinline
func HashJoin[K comparable](call prim.Call, left, right *Range, leftKey, rightKey, pair *prim.Func) *Range {
	return hashJoin(call, left, right, leftKey, rightKey, pair, tables.KeysOf[K]())
}

func hashJoin(call prim.Call, left, right *Range, leftKey, rightKey, pair *prim.Func, t *tables.Keys) *Range {
	index := indexing(t)
	outer := reflect.TypeOf(pair.Value).NumIn() == 3
	repeats := new(atomic.Bool) // a run has found a key twice in right
	s := newStage(call, prim.Discovered, left.stage, right.stage).calling(leftKey, rightKey)
	return s.yields(pair.Out, func(b *builder) *prim.Node {
		index, standIn := index, func(keys *prim.Node) *prim.Node { return keys }
		byHash := b.InKernels() && t.Strings != nil && t.IsPlain()
		if byHash {
			fingerprint, seed := tables.Fingerprint(t.Type), b.Value(prim.Int, unsafe.Pointer(new(rand.Int())))
			index, standIn = indexing(tables.KeysOf[int]()), func(keys *prim.Node) *prim.Node { return b.Map(fingerprint, nil, keys, seed) }
		}
		y := b.elements(right)
		keys := index(b, standIn(b.Map(rightKey, nil, y)))
		x := b.elements(left)
		find := func(x *prim.Node) *prim.Node { return keys.find(standIn(b.Map(leftKey, nil, x))) }
		var at *prim.Node
		unique := y
		if right.keys != rightKey.Out || !t.IsPlain() || !b.FusesOnCPU() || !b.ReturnsFirst(rightKey) {
			unique = b.Guess(b.Eq(keys.distinct, keys.all), repeats, &right.Stage, y, rightKey)
		}
		if unique != nil { // then a key's number is its position
			number := find(x)
			lanes := b.Filter(b.Or(b.Less(b.Lit(-1), number), b.Bool(outer)))
			x, y, at = lanes.Pick(x), unique, lanes.Pick(number)
		} else {
			x, _ = b.indexed(x)
			var owners *prim.Node
			owners, at = matching(b, keys.numbers(), b.Add(keys.distinct, b.Lit(1)), find(x), outer, s.tooLong())
			x = b.Gather(x, owners, nil)
		}
		var found *prim.Node
		if outer {
			found = b.Less(b.Lit(-1), at)
		}
		y = b.Gather(y, at, found)
		if byHash {
			same := b.Map(tables.Verify(t.Type), found, b.Map(leftKey, nil, x), b.Map(rightKey, found, y))
			verified := b.Checked(same).Domain
			if x, y = b.On(verified, x), b.On(verified, y); outer {
				found = b.On(verified, found)
			}
		}
		if !outer {
			return b.Map(pair, nil, x, y)
		}
		return b.Map(pair, nil, x, b.Select(found, y, b.Zero(y.Type)), found)
	})
}

// matching gives each lane of number one for each of numbers that is equal to it, and returns the positions of both.
// They are below keys, and number isn't the last of those. If outer, a number of -1 gets one lane too, whose position is -1.
func matching(b *builder, numbers, keys, number *prim.Node, outer bool, tooLong error) (owners, at *prim.Node) {
	why := b.Stage.Name + " keeps where each element's matches are"
	counts := binned(b, algorithms.Histogram[int](), numbers, keys)
	starts := b.Stored(b.Sub(b.Prefix(plus, counts, nil, true), counts), why)
	byKey := sortedBy(b, algorithms.RadixOrder(reflect.Int), numbers, prim.Int)

	found := b.Less(b.Lit(-1), number)
	start, end := b.Gather(starts, number, found), b.Gather(starts, b.Add(number, b.Lit(1)), found)
	count := b.Stored(b.Select(found, b.Sub(end, start), b.Bit(b.Bool(outer))), why)
	lanes, i := b.Expand(count, tooLong)
	owners = lanes.Pick(b.Rank(count.Domain))
	start = b.Gather(b.Stored(b.Select(found, start, b.Lit(-1)), why), owners, nil)
	found = b.Less(b.Lit(-1), start)
	return owners, b.Select(found, b.Gather(byKey, b.Add(start, i), found), b.Lit(-1))
}
