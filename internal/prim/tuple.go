package prim

import (
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Tuple gives a func more ints than a node has arguments.
type Tuple [16]int

// Tuple returns the one that begins with some ints, of which the first isn't uniform.
func (g *Graph) Tuple(ints ...*Node) *Node {
	t := TypeOf[Tuple]()
	tuple := g.Zero(t)
	for i, x := range ints {
		set := Handwritten(new(ir.Builder), t, t, Int)
		set.IR.Results = slices.Clone(set.IR.Params[:len(Tuple{})])
		set.IR.Results[i] = set.IR.Params[len(Tuple{})]
		set.Map = func(out unsafe.Pointer, in []unsafe.Pointer, lo, hi int, _ *int) {
			for t.copyLanes(out, in[0], lo, hi); lo < hi; lo++ {
				Element[Tuple](out, lo)[i] = *Element[int](in[1], lo)
			}
		}
		tuple = g.Call(set, nil, tuple, x)
	}
	return tuple
}
