package ranges

import (
	"context"
	"iter"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Sizes returns the number of elements in each group.
func (g Groups[T]) Sizes() Range[int] {
	return Range[int]{adaptors.Sizes(prim.Called("Sizes"), groupsOf(g))}
}

// Filter returns the groups for which keep is true. What [TransformGroups]
// says of the cost of its func holds for keep.
func (g Groups[T]) Filter(keep func([]T) bool) Groups[T] {
	return Groups[T]{adaptors.FilterGroups(prim.Called("Filter"), groupsOf(g), prim.Func1(keep))}
}

// Stride returns groups 0, k, 2k, ... A k below 1 is an error.
func (g Groups[T]) Stride(k int) Groups[T] {
	return Groups[T]{adaptors.StrideGroups(prim.Called("Stride"), groupsOf(g), k)}
}

// Take returns the first n groups, or all if there are fewer. A negative n is an error.
func (g Groups[T]) Take(n int) Groups[T] {
	return Groups[T]{adaptors.TakeGroups(prim.Called("Take"), groupsOf(g), n)}
}

// Drop returns all but the first n groups. A negative n is an error.
func (g Groups[T]) Drop(n int) Groups[T] {
	return Groups[T]{adaptors.DropGroups(prim.Called("Drop"), groupsOf(g), n)}
}

// Reduce returns, for each group, the fold by op of init and its elements.
// That is init for an empty group. A group is shared among workers only if op is associative,
// and then the windows of a [Range.Slide] take time that doesn't grow with their width.
func (g Groups[T]) Reduce(init T, op func(T, T) T) Range[T] {
	return Range[T]{adaptors.ReduceGroups(prim.Called("Reduce"), groupsOf(g), &init, op)}
}

// Reduce1 is [Groups.Reduce] without an init. An empty group is [ErrEmpty].
func (g Groups[T]) Reduce1(op func(T, T) T) Range[T] {
	return Range[T]{adaptors.ReduceGroups(prim.Called("Reduce1"), groupsOf(g), nil, op)}
}

// Scan is [Range.Scan] within each group: 1 2, 3 4 by [Add] is 1 3, 3 7.
func (g Groups[T]) Scan(op func(T, T) T) Groups[T] {
	return Groups[T]{adaptors.ScanEach(prim.Called("Scan"), groupsOf(g), prim.Operator(op))}
}

// ExclusiveScan is [Range.ExclusiveScan] within each group: 1 2, 3 4 from 0 by [Add] is 0 1, 0 3.
func (g Groups[T]) ExclusiveScan(init T, op func(T, T) T) Groups[T] {
	return Groups[T]{adaptors.ExclusiveScanEach(prim.Called("ExclusiveScan"), groupsOf(g), unsafe.Pointer(&init), prim.Operator(op))}
}

// TakeEach is [Range.Take] within each group.
func (g Groups[T]) TakeEach(n int) Groups[T] {
	return Groups[T]{adaptors.TakeEach(prim.Called("TakeEach"), groupsOf(g), n)}
}

// DropEach is [Range.Drop] within each group. A group left empty stays.
func (g Groups[T]) DropEach(n int) Groups[T] {
	return Groups[T]{adaptors.DropEach(prim.Called("DropEach"), groupsOf(g), n)}
}

// SortEach is [Range.SortFunc] within each group, and leaves the source as it is. Before a [Groups.TakeEach]
// it finds just the elements taken. Groups are shared among workers, but one group isn't.
func (g Groups[T]) SortEach(cmp func(a, b T) int) Groups[T] {
	return Groups[T]{adaptors.SortEach(prim.Called("SortEach"), groupsOf(g), cmp)}
}

// SplitEach is a cut within a cut. Each group becomes its pieces between occurrences of pattern, which are
// those of [Range.Split], except that an empty group has one empty piece, as in bytes.Split.
func SplitEach[T comparable](g Groups[T], pattern ...T) Groups[[]T] {
	return Groups[[]T]{adaptors.SplitEach(prim.Called("SplitEach"), groupsOf(g), pattern)}
}

// Concat returns the groups of g, and then those of each of more.
func (g Groups[T]) Concat(more ...Groups[T]) Groups[T] {
	parts := []*adaptors.Groups{groupsOf(g)}
	for _, part := range more {
		parts = append(parts, groupsOf(part))
	}
	return Groups[T]{adaptors.ConcatGroups(prim.Called("Concat"), parts...)}
}

// FilterEach is [Range.Filter] within each group. A group left empty stays.
func (g Groups[T]) FilterEach(keep func(T) bool) Groups[T] {
	return Groups[T]{adaptors.FilterEach(prim.Called("FilterEach"), groupsOf(g), keep)}
}

// TransformEach is [Transform] within each group.
func TransformEach[T, U any](g Groups[T], f func(T) U) Groups[U] {
	return Groups[U]{adaptors.TransformEach(prim.Called("TransformEach"), groupsOf(g), f)}
}

// ZipEach replaces each element of group i with f of it and element i of
// perGroup. It is an error if there isn't one value for each group.
func ZipEach[T, V, U any](g Groups[T], perGroup Range[V], f func(T, V) U) Groups[U] {
	return Groups[U]{adaptors.ZipEach(prim.Called("ZipEach"), groupsOf(g), stageOf(perGroup), prim.Func2(f))}
}

// Join returns the elements of each group in turn: ab, c is abc.
func (g Groups[T]) Join() Range[T] {
	return Range[T]{adaptors.Join(prim.Called("Join"), groupsOf(g), new(prim.Place))}
}

// JoinWith is [Groups.Join] with pattern between each two groups, empty ones too.
func (g Groups[T]) JoinWith(pattern ...T) Range[T] {
	return Range[T]{adaptors.Join(prim.Called("JoinWith"), groupsOf(g), prim.PlaceOf(pattern))}
}

// Strings returns each group as a string. Those cut from a [Text] share its
// memory. Others are each a copy, so they never change.
func Strings(g Groups[byte]) Range[string] {
	return Range[string]{adaptors.Strings(prim.Called("Strings"), groupsOf(g))}
}

// Collect gives the groups as slices, each with no spare capacity. Groups cut
// straight from a slice are views of it, as with slices.Chunk. Others,
// including those of a [Text], lie in new memory, which holds no group that was dropped.
func (g Groups[T]) Collect() Query[[][]T] {
	return Query[[][]T]{core: newQuery(adaptors.CollectGroups(prim.Called("Collect"), groupsOf(g)))}
}

// Count gives the number of groups.
func (g Groups[T]) Count() Query[int] {
	return Query[int]{core: newQuery(adaptors.CountGroups(prim.Called("Count"), groupsOf(g)))}
}

// Values is [Range.Values] for groups. The loop may keep a slice, but not change it.
//
//go:noinline
func (g Groups[T]) Values(ctx context.Context, opts ...Option) iter.Seq2[[]T, error] {
	return values[[]T](ctx, opts, adaptors.GroupValues(prim.Called("Values"), groupsOf(g)))
}
