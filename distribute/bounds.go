package distribute

import "github.com/rangefuse/rangefuse/internal/prim"

// bounds finds the interval that an int of a pass lies in, on some of its lanes.
// That tells which elements a batch must take to a device, and which a stream may drop.
type bounds struct {
	// leaf returns what is known of a node on those lanes, if anything is.
	leaf func(*prim.Node) (prim.Interval, bool)

	// exact says to allow for sums and products that wrap. One that only stands for
	// the position of an element needn't, since that is read only where it hasn't.
	exact bool

	// past says that the lanes go on past their domain's end, as a Window's do, so that what was known before running doesn't hold.
	past bool

	found map[*prim.Node]prim.Interval
}

func (b *bounds) of(n *prim.Node) prim.Interval {
	z, ok := b.found[n]
	if !ok {
		if z, ok = b.leaf(n); !ok {
			z = b.derive(n)
		}
		if !b.past {
			z = z.Intersect(n.Interval())
		}
		set(&b.found, n, z)
	}
	return z
}

func (b *bounds) derive(n *prim.Node) prim.Interval {
	switch n.Op {
	case prim.Narrow:
		return b.of(n.Args[0])
	case prim.Select:
		return b.of(n.Args[1]).Union(b.of(n.Args[2]))
	case prim.Calc:
		if z, wraps := prim.Bounds(n.Calc, b.of(n.Args[0]), b.of(n.Args[1])); !wraps || !b.exact {
			return z
		}
	}
	return prim.Unbounded
}
