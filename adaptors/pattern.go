package adaptors

import (
	"reflect"

	"github.com/rangefuse/rangefuse/internal/prim"
)

const (
	maxCarriedPattern  = 8  // each element of a pattern that is sought in order costs a carry
	maxUnrolledPattern = 64 // a longer one is compared by a Go loop
)

// A Pattern is a sequence of elements to look for.
type Pattern struct {
	elements reflect.Value // a slice
	window   *prim.Type    // its type
	equal    *prim.Func    // of two elements
	fills    *prim.Func    // of a window, which is empty or as long as the pattern
}

// PatternOf returns a copy of elements as a Pattern.
func PatternOf[T any](elements []T) Pattern {
	pattern := append([]T(nil), elements...)
	return Pattern{reflect.ValueOf(pattern), prim.TypeOf[[]T](), prim.Equal[T](), prim.Builtin(prim.Func1(func(window []T) bool {
		for i := range window {
			if any(window[i]) != any(pattern[i]) {
				return false
			}
		}
		return len(window) > 0
	}))}
}

// matches holds where x is element i of p.
func (b *builder) matches(x, guard *prim.Node, p Pattern, i int) *prim.Node {
	return b.Map(p.equal, guard, x, b.Value(x.Type, p.elements.Index(i).Addr().UnsafePointer()))
}

// occurrences holds on the lanes of x at which p ends. It may store x first.
func (b *builder) occurrences(x *prim.Node, p Pattern) (_, found *prim.Node) {
	m := p.elements.Len()
	if !x.Indexable() && m <= maxCarriedPattern {
		found = b.matches(x, nil, p, 0)
		for i := 1; i < m; i++ {
			found = b.And(b.Prev(found), b.matches(x, nil, p, i))
		}
		return x, found
	}

	x, _ = b.indexed(x)
	start := b.Sub(b.Rank(x.Domain), b.Lit(m-1))
	fits := b.Less(b.Lit(m-2), b.Rank(x.Domain))
	if m > maxUnrolledPattern {
		windows := prim.Spans{Elements: x, Start: start, Size: b.Select(fits, b.Lit(m), b.Lit(0))}
		return x, b.MapGroups(p.fills, p.window, windows)
	}
	found = fits
	for i := range m {
		found = b.And(found, b.matches(b.Gather(x, b.Add(start, b.Lit(i)), fits), fits, p, i))
	}
	return x, found
}

// overlapsItself reports whether two occurrences of p can share an element,
// which they can if it ends as it begins.
func (p Pattern) overlapsItself() bool {
	same := func(i, j int) bool { return p.elements.Index(i).Interface() == p.elements.Index(j).Interface() }
	border := make([]int, p.elements.Len()) // of each prefix, as in Knuth, Morris and Pratt's search
	for i := 1; i < len(border); i++ {
		n := border[i-1]
		for n > 0 && !same(i, n) {
			n = border[n-1]
		}
		if same(i, n) {
			border[i] = n + 1
		}
	}
	return border[len(border)-1] > 0
}

// leftmost holds for the occurrences that a search from the left takes: those
// that don't overlap one that it took. They have m elements, and end at ends.
//
// The search is an automaton, whose state is how far it has come since the last
// one taken. Each occurrence is a step, a map from states to states, and maps
// compose associatively. So a scan finds every state at once.
func (b *builder) leftmost(ends *prim.Node, m int) *prim.Node {
	a := packedAutomaton
	if m > 16 {
		a = wideAutomaton
	}
	steps := b.Map(a.step, nil, b.Sub(ends, b.Prev(ends)), b.Lit(m))
	return b.Map(a.takes, nil, b.Prefix(a.then, steps, nil, true))
}

type automaton struct{ step, then, takes *prim.Func }

// packedAutomaton keeps a map of 16 states in one word, 4 bits for each.
var packedAutomaton = automaton{
	step: prim.Builtin(prim.Func2(func(gap, m int) uint64 {
		const identity = 0xfedcba9876543210
		if gap >= m {
			return 0
		}
		return identity >> (4 * uint(gap)) & (1<<(4*uint(m-gap)) - 1)
	})),
	then: prim.Builtin(prim.Operator(func(f, g uint64) (both uint64) {
		for state := uint(0); state < 64; state += 4 {
			both |= g >> (f >> state & 15 * 4) & 15 << state
		}
		return both
	})),
	takes: prim.Builtin(prim.Func1(func(f uint64) bool { return f&15 == 0 })),
}

// wideAutomaton keeps a map as a slice, so it runs in Go loops.
var wideAutomaton = automaton{
	step: prim.Builtin(prim.Func2(func(gap, m int) []int32 {
		f := make([]int32, m)
		for state := range m - gap {
			f[state] = int32(state + gap)
		}
		return f
	})),
	then: prim.Builtin(prim.Operator(func(f, g []int32) []int32 {
		both := make([]int32, len(f))
		for state := range f {
			both[state] = g[f[state]]
		}
		return both
	})),
	takes: prim.Builtin(prim.Func1(func(f []int32) bool { return f[0] == 0 })),
}
