package adaptors

import (
	"io"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Collect gives the elements in a new slice.
func Collect(call prim.Call, in *Range) *Query {
	return newStage(call, prim.Terminal, in.stage).ends(in.elem.Slice(), asSlice, func(b *builder) *prim.Node { return b.Output(b.elements(in), nil) })
}

func asSlice(results []distribute.Result, out unsafe.Pointer) error {
	*(*prim.SliceHeader)(out) = prim.SliceHeader{Data: results[0].Data, Len: results[0].Len, Cap: results[0].Len}
	return nil
}

func asLength(results []distribute.Result, out unsafe.Pointer) error {
	*(*int)(out) = results[0].Len
	return nil
}

// Into puts the elements in dst, and gives their number. A nil dst is a nil argument.
func Into(call prim.Call, in *Range, dst *prim.Place) *Query {
	s := newStage(call, prim.Terminal, in.stage).require(dst != nil, "the buffer is nil").touching(dst, true)
	q := s.ends(prim.Int, asLength, func(b *builder) *prim.Node { return b.Output(b.elements(in), dst) })
	q.outcome = func(results []distribute.Result) (any, error) { return Collect(call, in).Outcome(results) }
	return q
}

// Values gives the number of elements, which the run yields as it finds them.
func Values(call prim.Call, in *Range) *Query {
	q := Into(call, in, prim.Consumer)
	q.Streams = true
	return q
}

// GroupValues is Values for groups, which are views only if they are cut from a slice.
func GroupValues(call prim.Call, in *Groups) *Query {
	clone := prim.Clone(in.elem.Slice(), in.elem)
	clone.Clones = false // the run doesn't hold them
	s := newStage(call, prim.Terminal, in.stage)
	s.Streams = true
	return s.ends(prim.Int, asLength, func(b *builder) *prim.Node {
		g, f := b.groupsOrSlices(in, false), clone
		if g.slices != nil {
			return b.Output(g.slices(drop(0)), prim.Consumer)
		}
		if a, _ := g.x.Unclosed().InMemory(); a != nil && a.Source != nil && a.Source.Data != nil && !a.Source.Frozen {
			f = prim.Itself(clone.Out)
		}
		return b.Output(b.kept(g, f, clone.Out), prim.Consumer)
	})
}

// WriteTo writes bytes to w as the run finds them, and gives their number.
func WriteTo(call prim.Call, in *Range, w io.Writer) *Query {
	q := Into(call, in, &prim.Place{Writer: w})
	q.require(w != nil, "the writer is nil").Streams = true
	return q
}

// ForEach calls f, which may fail, for each element, and gives their number.
func ForEach(call prim.Call, in *Range, f *prim.Func) *Query {
	return newStage(call, prim.Terminal, in.stage).calling(f).ends(prim.Int, asLength, func(b *builder) *prim.Node {
		return count(b, b.Checked(b.Map(f, nil, b.elements(in))))
	})
}

// Count gives the number of elements.
func Count(call prim.Call, in *Range) *Query {
	return newStage(call, prim.Terminal, in.stage).ends(prim.Int, asLength, func(b *builder) *prim.Node { return count(b, b.elements(in)) })
}

// CountGroups gives the number of groups.
func CountGroups(call prim.Call, in *Groups) *Query {
	return newStage(call, prim.Terminal, in.stage).ends(prim.Int, asLength, func(b *builder) *prim.Node { return count(b, b.groupsOrSlices(in, false).size) })
}

// count computes no element, unless that could be an error.
func count(b *builder, v *prim.Node) *prim.Node {
	if v.Checks {
		return b.Count(v.Domain, v)
	}
	return b.InFull(b.Length(v.Domain))
}

// Reduce gives the fold of init, unless that is nil, and the elements.
func Reduce(call prim.Call, in *Range, init unsafe.Pointer, op *prim.Func) *Query {
	finish := func(results []distribute.Result, out unsafe.Pointer) error {
		switch {
		case results[0].Len > 0:
			in.elem.Copy(out, results[0].Data, 1)
		case init != nil:
			in.elem.Copy(out, init, 1)
		default:
			return call.Errorf("%w", prim.ErrEmpty)
		}
		return nil
	}
	return newStage(call, prim.Terminal, in.stage).calling(op).ends(in.elem, finish, func(b *builder) *prim.Node {
		x := b.elements(in)
		if init == nil {
			return b.Reduce(op, x, nil)
		}
		first := b.Value(in.elem, init)
		if b.Regroups(op) {
			return b.Reduce(op, x, first)
		}
		return b.Reduce(op, seeded(b, first, op, x, b.First(x.Domain)), nil)
	})
}

// Index gives the position of the first element that matches, or -1.
func Index(call prim.Call, in *Range, match *prim.Func) *Query {
	return find(call, in, match, true, prim.Int, func(results []distribute.Result, out unsafe.Pointer) error {
		if *(*int)(out) = -1; results[0].Len > 0 {
			*(*int)(out) = *(*int)(results[0].Data)
		}
		return nil
	})
}

// Quantify gives whether any element matches, or whether all do.
func Quantify(call prim.Call, in *Range, match *prim.Func, all bool) *Query {
	return find(call, in, match, !all, prim.Bool, func(results []distribute.Result, out unsafe.Pointer) error {
		*(*bool)(out) = (results[0].Len > 0) != all
		return nil
	})
}

// find has one result, a fold of the position of the first element for which
// match gives want. It folds nothing if there is none, and reads no further.
func find(call prim.Call, in *Range, match *prim.Func, want bool, value *prim.Type, finish finisher) *Query {
	return newStage(call, prim.Terminal, in.stage).calling(match).stopping().ends(value, finish, func(b *builder) *prim.Node {
		found := b.Map(match, nil, b.elements(in))
		if !want {
			found = b.Not(found)
		}
		return b.Fold(plus, b.slice(positions(b, found), take(1)), nil)
	})
}

// Both gives a value of type pair, a struct whose two fields are the values of first and second.
// Its outcome is such a struct of theirs.
func Both(call prim.Call, first, second *Query, pair *prim.Type) *Query {
	n, offset := first.results, pair.Go.Field(1).Offset
	return &Query{
		stage:   newStage(call, prim.Terminal, first.stage, second.stage),
		lower:   func(b *builder) []*prim.Node { return slices.Concat(b.query(first), b.query(second)) },
		results: n + second.results,
		value:   pair,
		Finish: func(results []distribute.Result, out unsafe.Pointer) error {
			err := first.Finish(results[:n], out)
			if err == nil {
				err = second.Finish(results[n:], unsafe.Add(out, offset))
			}
			if err != nil {
				pair.Clear(out, 1)
			}
			return err
		},
		outcome: func(results []distribute.Result) (_ any, err error) {
			var both struct{ First, Second any }
			if both.First, err = first.Outcome(results[:n]); err == nil {
				both.Second, err = second.Outcome(results[n:])
			}
			return both, err
		},
	}
}

// CollectGroups gives the groups as slices. The groups of a slice are views of it. Others
// are views of one new slice, or if they may be only a few of its elements, each a copy.
func CollectGroups(call prim.Call, in *Groups) *Query {
	view := in.elem.Slice()
	clone := prim.Clone(view, in.elem)
	return &Query{stage: newStage(call, prim.Terminal, in.stage), results: 2, value: view.Slice(), Finish: asGroups, lower: func(b *builder) []*prim.Node {
		g := b.groupsOrSlices(in, false)
		if g.slices != nil {
			return []*prim.Node{b.Output(g.slices(drop(0)), nil), b.Lit(-1)}
		}
		a, offset := g.x.Unclosed().InMemory()
		isSource := a != nil && a.Source != nil && !a.Source.Frozen
		var elements *prim.Node
		switch {
		case g.sparse && (!isSource || a.IsStream() || a.Source.Buffer != nil):
			return []*prim.Node{b.Output(b.kept(g, clone, view), nil), b.Lit(-1)}
		case isSource:
			if a.Result, elements = true, b.Len(a); offset != nil {
				g.start = b.Add(g.start, offset)
			}
		default:
			elements = b.Output(g.x.Unclosed(), nil)
		}
		makeSpan := prim.Builtin(prim.Func2(func(start, size int) span { return span{start, size} }))
		return []*prim.Node{elements, b.Output(b.Map(makeSpan, nil, g.start, g.size), nil)}
	}}
}

// asGroups finishes CollectGroups, whose results are the groups, or else elements and spans of them.
func asGroups(results []distribute.Result, out unsafe.Pointer) error {
	elements, spans := results[0], results[1]
	if spans.Len < 0 {
		return asSlice(results, out)
	}
	views := make([]prim.SliceHeader, spans.Len)
	for i, s := range prim.Column[span](spans.Data, spans.Len) {
		if views[i] = (prim.SliceHeader{Data: elements.Data}); s.size > 0 {
			views[i] = prim.SliceHeader{Data: elements.Type.At(elements.Data, s.start), Len: s.size, Cap: s.size}
		}
	}
	*(*[]prim.SliceHeader)(out) = views
	return nil
}
