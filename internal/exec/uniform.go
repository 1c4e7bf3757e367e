package exec

import (
	"encoding/binary"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A uniform is the value of a node that has no domain.
//
// A pass that fails doesn't end the run, since a later Take may never reach the
// element that failed. Its counts become lower bounds, and carry the error to
// whatever needs more of them.
type uniform struct {
	int    int            // an int or a bool; the count of a Fold
	data   unsafe.Pointer // a Const or a Fold
	failed error
}

// evaluate returns the value of n, unless a pass has yet to find it.
func (r *run) evaluate(n *prim.Node) (u uniform, ok bool) {
	if n.Op == prim.Const {
		return uniform{int: n.Lo, data: n.Data}, true
	}
	if u, ok = r.uniforms[n]; ok || n.Op == prim.Count || n.Op == prim.Fold {
		return u, ok
	}
	var args [3]uniform
	for i, arg := range n.Args {
		if args[i], ok = r.evaluate(arg); !ok {
			return u, false
		}
	}
	switch x, y := args[0], args[1]; {
	case n.Op == prim.Len:
		s := r.arrays[n.Array]
		if s == nil {
			return u, false
		}
		u = uniform{int: s.len, failed: s.failed}
	case n.Op == prim.Total:
		if u.failed = x.failed; x.failed == nil {
			u.int = *(*int)(x.data)
		}
	case n.Op == prim.Select:
		if u = args[2-x.int]; x.failed != nil {
			u.failed = x.failed
		}
	case n.Calc == ir.MinS && y.failed == nil && y.int <= x.int:
		u = y
	case n.Calc == ir.MinS && x.failed == nil && x.int <= y.int:
		u = x
	default:
		if u = (uniform{int: prim.Calculate(n.Calc, x.int, y.int), failed: x.failed}); u.failed == nil {
			u.failed = y.failed
		}
	}
	r.uniforms[n] = u
	return u, true
}

// Uniform implements Inputs.
func (r *run) Uniform(n *prim.Node) unsafe.Pointer {
	switch u, _ := r.evaluate(n); {
	case u.data != nil:
		return u.data
	case n.Type == prim.Bool:
		return unsafe.Pointer(new(u.int != 0))
	default:
		return unsafe.Pointer(new(u.int))
	}
}

// bound returns the most lanes that d can have, which it has if it is APriori.
func (r *run) bound(d *prim.Domain) int {
	limit := distribute.Unlimited
	if d.Kind == prim.Expand {
		return limit
	}
	if d.Count != nil {
		u, _ := r.evaluate(d.Count)
		limit = u.int
	}
	switch d.Kind {
	case prim.Root:
		return limit
	case prim.Slice:
		return distribute.Slice{Start: d.Start, Step: d.Step, Count: limit}.Len(r.bound(d.Parent))
	case prim.Close:
		n := r.bound(d.Parent)
		return max(n, n+1)
	}
	return r.bound(d.Parent)
}

// total records what a pass found for a Count or a Fold.
func (r *run) total(n *prim.Node, t Total, failed error) {
	u := uniform{int: t.Count, failed: failed}
	if n.Op == prim.Fold && failed == nil {
		if u.data = t.Value; t.Value == nil {
			u.data = n.Type.Make(1)
			for i, bits := range t.Fields {
				copy(fieldOf(u.data, n.Type.Fields[i]), binary.LittleEndian.AppendUint64(make([]byte, 0, 8), bits))
			}
		}
		if len(n.Args) > 1 {
			u.data, u.failed = after(r.Uniform(n.Args[1]), n, u)
		}
	}
	r.uniforms[n] = u
}

// after folds init in on the left of what fold found.
func after(init unsafe.Pointer, fold *prim.Node, found uniform) (result unsafe.Pointer, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fold.Stage.Recovered(value)
		}
	}()
	result = fold.Type.Make(1)
	fold.Type.Copy(result, init, 1)
	fold.Func.Fold(nil, result, found.data, 0, min(found.int, 1), new(0))
	return result, nil
}

func fieldOf(value unsafe.Pointer, f ir.Field) []byte {
	return prim.Column[byte](unsafe.Add(value, f.Offset), f.Type.Size())
}

// bitsOf reads a field. Generated code runs only on little-endian machines.
func bitsOf(value unsafe.Pointer, f ir.Field) uint64 {
	var bits [8]byte
	copy(bits[:], fieldOf(value, f))
	return binary.LittleEndian.Uint64(bits[:])
}
