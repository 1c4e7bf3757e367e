package adaptors

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors/internal/algorithms"
	"github.com/rangefuse/rangefuse/adaptors/internal/fields"
	"github.com/rangefuse/rangefuse/distribute/index"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Some groups lie nowhere until they are made from others, as the fields of a line do. Go makes those
// as a step within the tile, in memory that it uses again, and generated code goes on with them.

// A maker appends to a slice the elements of one group, given a view of that which it is made from.
// It needn't make more than so many.
type maker func(to *prim.SliceHeader, from prim.SliceHeader, most int)

// A recipe says how to make groups of elem, from those of source.
type recipe struct {
	elem, source *prim.Type
	newMaker     func(lent bool) maker // if lent, nothing that it has made is still in use when it is given an empty slice
	keepsSize    bool                  // it makes an element for each
	views        bool                  // what it makes points into the source
}

// copying is the recipe for the same groups.
func copying(elem *prim.Type) recipe {
	fill := func(to *prim.SliceHeader, from prim.SliceHeader, most int) {
		n := min(from.Len, most)
		elem.Copy(elem.Extend(to, n), from.Data, n)
	}
	return recipe{elem: elem, source: elem, keepsSize: true, newMaker: func(bool) maker { return fill }}
}

// made returns the groups that r makes of those of g.
func (b *builder) made(r recipe, g groups) groups {
	made := groups{slices: b.making(r, g), size: g.size, nonEmpty: r.keepsSize && g.nonEmpty}
	if whole := made.slices(drop(0)); !r.keepsSize || whole.Domain != g.size.Domain {
		made.size = b.Map(prim.Length(whole.Type), nil, whole)
	}
	return made
}

// making returns their slices.
func (b *builder) making(r recipe, g groups) func(index.Slice, ...prim.Selection) *prim.Node {
	if g.slices == nil {
		a, _ := g.x.Unclosed().InMemory()
		r.views = r.views && (b.Streaming || a != nil && a.Source != nil && a.Source.Frozen)
	}
	stage, parts := b.Stage, map[index.Slice]*prim.Func{}
	return func(part index.Slice, kept ...prim.Selection) *prim.Node {
		defer b.enterAgain(stage)()
		if parts[part] == nil {
			parts[part] = r.asFunc(part)
		}
		if g.slices != nil {
			return b.Map(parts[part], nil, g.slices(drop(0), kept...))
		}
		return b.MapGroups(parts[part], r.source.Slice(), prim.Spans{Elements: g.x, Start: picked(g.start, kept), Size: picked(g.size, kept)})
	}
}

func picked(v *prim.Node, selections []prim.Selection) *prim.Node {
	for _, some := range selections {
		v = some.Pick(v)
	}
	return v
}

// asFunc returns the func that makes a part of each group, with no stride. If r views, its Map first copies what it is given.
func (r recipe) asFunc(part index.Slice) *prim.Func {
	most := part.Span(index.Unlimited)
	loop := func(all *prim.SliceHeader, fill maker, out, from []prim.SliceHeader, lo int, at *int) {
		for i, group := range from {
			first := all.Len
			*at = lo + i
			fill(all, group, most)
			all.Len = first + min(all.Len-first, most)
			if n := min(all.Len-first-part.Start, part.Count); n > 0 {
				out[i] = prim.SliceHeader{Data: r.elem.At(all.Data, first+part.Start), Len: n, Cap: n}
			} else {
				out[i] = prim.SliceHeader{Data: unsafe.Pointer(new(struct{}))}
			}
		}
	}
	lanes := func(column unsafe.Pointer, lo, hi int) []prim.SliceHeader {
		return prim.Column[prim.SliceHeader](column, hi)[lo:]
	}

	f, clone := &prim.Func{Out: r.elem.Slice(), Builtin: true}, prim.Clone(r.source.Slice(), r.source)
	f.Lend = func() prim.Mapper {
		all, fill := new(prim.SliceHeader), r.newMaker(true)
		return func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
			if lo == 0 {
				all.Len = 0
			}
			loop(all, fill, lanes(out, lo, hi), lanes(in[0], lo, hi), lo, at)
		}
	}
	f.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, at *int) {
		const mostShared = 2048 // elements, which one group that is kept may keep alive
		all, fill, to, from := new(prim.SliceHeader), r.newMaker(false), lanes(out, lo, hi), lanes(in[0], lo, hi)
		if r.views {
			clone.Map(unsafe.Pointer(&to[0]), []unsafe.Pointer{unsafe.Pointer(&from[0])}, 0, hi-lo, at)
			from = to
		}
		loop(all, fill, to[:1], from[:1], lo, at)
		room := min(all.Len*(hi-lo-1), mostShared) + 1 // the others are likely to be as long as the first
		loop(&prim.SliceHeader{Data: r.elem.Make(room), Cap: room}, fill, to[1:], from[1:], lo+1, at)
	}
	return f
}

// laidEndToEnd returns g, whose groups are slices, with all their elements laid out and each group followed by a delimiter.
func (b *builder) laidEndToEnd(g groups, elem *prim.Type) groups {
	out := b.Apply(algorithms.Concatenation(elem, true), []*prim.Node{g.slices(drop(0))}, nil, elem, prim.Bool)
	return b.separated(out[0], out[1], g.nonEmpty)
}

// SplitEach cuts each group at each occurrence of pattern, as bytes.Split does, and yields a group of its pieces.
//
//go:noinline
func SplitEach[T comparable](call prim.Call, in *Groups, pattern []T) *Groups {
	split := fields.Splitter(append([]T(nil), pattern...))
	fill := func(to *prim.SliceHeader, from prim.SliceHeader, most int) {
		pieces := (*[][]T)(unsafe.Pointer(to))
		*pieces = split(*pieces, *(*[]T)(unsafe.Pointer(&from)), most)
	}
	r := recipe{elem: in.elem.Slice(), source: in.elem, views: true, newMaker: func(bool) maker { return fill }}
	return newStage(call, prim.APriori, in.stage).inStep().makes(r.elem, func(b *builder) groups {
		g := b.made(r, b.groupsOrSlices(in, false))
		g.nonEmpty = true
		return g
	})
}

// SortEach sorts each group by itself, and stably. If only its first few elements are read, it selects those.
//
//go:noinline
func SortEach[T any](call prim.Call, in *Groups, compare func(a, b T) int) *Groups {
	return sortEach(call, in, algorithms.Comparison(compare), compare)
}

func sortEach(call prim.Call, in *Groups, order *algorithms.Order, compare any) *Groups {
	r := recipe{elem: in.elem, source: in.elem, keepsSize: true, newMaker: func(bool) maker {
		s := &algorithms.Sorter{Order: order}
		return func(to *prim.SliceHeader, from prim.SliceHeader, most int) { s.Least(to, from, most) }
	}}
	return newStage(call, prim.APriori, in.stage).calling(algorithms.MergeSort(order, compare).Func).inStep().makes(in.elem, func(b *builder) groups {
		return b.made(r, b.groupsOrSlices(in, false))
	})
}
