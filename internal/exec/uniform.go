package exec

import (
	"cmp"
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
	if n.Op == prim.Count || n.Op == prim.Fold || n.Op == prim.Given {
		u, ok = r.known[n]
		return u, ok
	}
	if u, ok = r.uniforms[n]; ok {
		return u, ok
	}
	var args [3]uniform
	for i, arg := range n.Args {
		if args[i], ok = r.evaluate(arg); !ok {
			return u, false
		}
	}
	s := r.arrays[n.Array]
	if n.Array != nil && s == nil {
		return u, false
	}
	x, y := args[0], args[1]
	switch u = x; n.Op {
	case prim.Len:
		u = uniform{int: s.length(), failed: cmp.Or(s.failed, s.waiting)}
	case prim.Dropped:
		u.int = s.dropped
	case prim.Total:
		if u = (uniform{failed: x.failed}); x.failed == nil || x.int > 0 {
			u.int = *(*int)(x.data)
		}
	case prim.Select:
		u = args[2-x.int]
		u.failed = cmp.Or(x.failed, u.failed)
	case prim.Metered:
		if quota := r.known[n].int; quota < x.int {
			u = uniform{int: quota, failed: waiting{meter: n}}
		}
	case prim.SoFar:
		u.failed = nil
	case prim.After:
		if x.failed == nil {
			u = uniform{int: x.int + y.int, failed: y.failed}
		}
	case prim.Settled:
		if x.failed != nil {
			u.int -= r.unsure(n, s, x.int)
		}
	default:
		u = calculate(n.Calc, x, y)
	}
	r.uniforms[n] = u
	return u, true
}

func calculate(op ir.Op, x, y uniform) uniform {
	switch {
	case op != ir.MinS:
		return uniform{int: prim.Calculate(op, x.int, y.int), failed: cmp.Or(x.failed, y.failed)}
	case y.int < x.int, y.int == x.int && x.failed != nil && (y.failed == nil || isWaiting(y.failed)):
		return y
	}
	return x
}

// unsure returns how many of the first n bytes of s a Settled leaves out.
func (r *run) unsure(settled *prim.Node, s *storage, n int) int {
	const few = 4
	if r.Sharded || r.bring(s, nil) != nil {
		return min(n, few)
	}
	end := min(max(n-s.dropped, 0), s.len)
	return settled.Func.Value.(func([]byte) int)(s.bytes(end)[max(end-few, 0):])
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
	if n.Op == prim.Fold {
		u.data = t.Value
	}
	if n.Op == prim.Fold && failed == nil {
		if t.Value == nil {
			u.data = n.Type.Make(1)
			for i, bits := range t.Fields {
				copy(fieldOf(u.data, n.Type.Fields[i]), binary.LittleEndian.AppendUint64(make([]byte, 0, 8), bits))
			}
		}
		if len(n.Args) > 1 {
			u.data, u.failed = after(r.Uniform(n.Args[1]), n, u)
		}
	}
	r.known[n] = u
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
