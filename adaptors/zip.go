package adaptors

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// zip puts ranges on the same lanes, as many as the shortest has. The lanes are
// those of a range that can't be indexed, if there is one, since that must be
// walked in order anyway. The others are read at its ranks.
func zip(b *builder, vs ...*prim.Node) []*prim.Node {
	lead := vs[max(0, slices.IndexFunc(vs, func(v *prim.Node) bool { return !v.Shiftable() }))].Domain
	mayGrow := func(v *prim.Node) bool {
		return v.Domain != lead && (!v.Shiftable() || v.Domain.Count.Op != prim.Const)
	}
	if vs = slices.Clone(vs); b.Streaming && slices.ContainsFunc(vs, mayGrow) { // each has to wait for the others
		for i, v := range vs {
			vs[i], _ = b.indexed(v)
		}
		lead = vs[0].Domain
	}
	shifts := !slices.ContainsFunc(vs, func(v *prim.Node) bool { return !v.Shiftable() })
	var limit *prim.Node
	var led []*prim.Node
	zipped := slices.Clone(vs)
	for i, v := range vs {
		if v.Domain == lead {
			led = append(led, v)
			continue
		}
		if !shifts {
			zipped[i], _ = b.indexed(v)
		}
		n := zipped[i].Domain.Count
		if limit != nil {
			n = b.Min(limit, n)
		}
		limit = n
	}
	common := b.Slice(lead, drop(0), limit, led...)
	for i, v := range vs {
		if v.Domain == lead {
			zipped[i] = common.Pick(v)
		} else {
			zipped[i] = b.Gather(zipped[i], b.Rank(common.Domain), nil)
		}
	}
	return zipped
}

// match zips x with one of what for each of its elements, and requires that they are as many.
func match(b *builder, x, other *prim.Node, what string) (_, _ *prim.Node) {
	requireAsMany(b, x.Domain, other.Domain, "elements", what)
	both := zip(b, x, other)
	return both[0], both[1]
}

func requireAsMany(b *builder, x, y *prim.Domain, xs, ys string) {
	if x == y {
		return
	}
	m, n := b.InFull(b.Length(x)), b.InFull(b.Length(y))
	err := b.Stage.Errorf("the %s don't match the %s in number", ys, xs)
	if m.Op == prim.Const && n.Op == prim.Const {
		err = b.Stage.Errorf("there are %d %s for %d %s", n.Lo, ys, m.Lo, xs)
	}
	b.Require(b.Eq(m, n), err)
}
