// Package adaptors says what each source, adaptor and terminal means. It takes
// the calls that package ranges records, checks their arguments, and hands on
// their lowering to a few primitives. It knows nothing of tiles or targets, so
// what is written here runs fused on all of them.
//
// An adaptor makes its own funcs when it is called, unless most programs need them:
// the linker keeps all that a package's variables are initialised with.
//
// It serves package ranges, and programs have no need to import it.
package adaptors

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// maxDepth is the most stages in a row that a pipeline may have.
const maxDepth = 10_000

// A stage is a call in a pipeline. A bad argument doesn't break the chain: its
// error travels down to the terminal.
type stage struct {
	prim.Stage
	err   error
	depth int
	drops bool // it yields groups, and it or a stage of groups before it may drop some
}

// A Range is a stage that yields elements.
type Range struct {
	*stage
	elem  *prim.Type
	lower func(*builder) *prim.Node

	parts   []*Range   // if set, it is their Concat
	strings *Groups    // if set, it is their Strings
	keys    *prim.Type // if set, each element begins with one, and no two with the same
}

// Groups is a stage that yields groups of elements.
type Groups struct {
	*stage
	elem   *prim.Type
	slices bool      // it is lowered to slices
	parts  []*Groups // if set, it is their Concat
	lines  *Range    // if set, it is the Lines of this

	chunked *Range // if set, its groups are chunks of this, or parts of them
	width   int

	// These, if set, may find the sizes or the folds of the groups without lowering those.
	sizes looper
	folds func(init unsafe.Pointer, op any) looper

	// lower is told whether later stages will work on each element of a group,
	// which is cheapest with a cut, or need only to know where groups lie.
	lower func(b *builder, eachElement bool) groups
}

// A Query is a stage that ends a pipeline.
type Query struct {
	*stage
	lower   func(*builder) []*prim.Node
	results int // how many nodes lower gives

	// Finish makes the query's value, which is of type value, from the results of a run.
	// It puts that at out, which holds the zero value, and still does after an error.
	Finish finisher
	value  *prim.Type

	outcome func([]distribute.Result) (any, error) // if set, a run produces more than the value
}

type finisher = func(results []distribute.Result, out unsafe.Pointer) error

// Outcome returns all that a run produced.
func (q *Query) Outcome(results []distribute.Result) (any, error) {
	if q.outcome != nil {
		return q.outcome(results)
	}
	return q.Value(results)
}

// Value returns what Finish makes.
func (q *Query) Value(results []distribute.Result) (any, error) {
	out := q.value.Make(1)
	err := q.Finish(results, out)
	return q.value.Value(out).Interface(), err
}

func newStage(call prim.Call, shape prim.Shape, inputs ...*stage) *stage {
	s := &stage{Stage: prim.Stage{Call: call, Shape: shape}}
	for _, in := range inputs {
		s.Inputs = append(s.Inputs, &in.Stage)
		s.use(in.Buffers...)
		s.drops = s.drops || in.drops && in.Groups
		if s.depth = max(s.depth, in.depth+1); s.err == nil {
			s.err = in.err
		}
	}
	return s.require(s.depth <= maxDepth, "the pipeline has more than %d stages in a row", maxDepth)
}

// use adds to the buffers of s. It shares the list of an input where it can.
func (s *stage) use(uses ...prim.Use) {
	if s.Buffers == nil {
		s.Buffers = slices.Clip(uses)
		return
	}
	for _, use := range uses {
		if !slices.Contains(s.Buffers, use) {
			s.Buffers = append(s.Buffers, use)
		}
	}
}

// touching records the stage's own use of a place, if that is a buffer.
func (s *stage) touching(p *prim.Place, writes bool) *stage {
	if p != nil && p.Buffer != nil {
		s.use(prim.Use{Place: p, Writes: writes})
	}
	return s
}

// require makes s invalid unless ok. The pipeline's first error is the one kept.
func (s *stage) require(ok bool, format string, args ...any) *stage {
	if !ok && s.err == nil {
		s.err = s.Errorf(format, args...)
	}
	return s
}

func (s *stage) atLeast(least int, name string, n int) *stage {
	return s.require(n >= least, "%s is %d, want at least %d", name, n, least)
}

// stopping records that s may need only the start of its input.
func (s *stage) stopping() *stage {
	s.Stops = true
	return s
}

// blocking records that s needs all of an input before it yields anything.
func (s *stage) blocking() *stage {
	s.Blocks = true
	return s
}

// tallying is blocking, for an s that takes each element in turn and keeps none.
func (s *stage) tallying() *stage {
	s.Tallies = true
	return s.blocking()
}

// needing records that the first n of what s yields, for an n above 0, take the first needs(n) of its input.
func (s *stage) needing(needs func(n int) int) *stage {
	s.Needs = func(n, _ int, _ []prim.Interval) int { return needs(n) }
	return s
}

// inStep records that s yields one element or group for each of its inputs', and ends with the shortest.
func (s *stage) inStep() *stage {
	s.Needs = shortest
	return s
}

// lookingUp records that s yields one element for each of its second input's, and finds it anywhere in its first.
func (s *stage) lookingUp() *stage {
	s.Needs = func(n, input int, _ []prim.Interval) int { return [...]int{math.MaxInt, n}[input] }
	return s.blocking()
}

func shortest(n, _ int, lengths []prim.Interval) int {
	for _, length := range lengths {
		n = min(n, length.Hi)
	}
	return n
}

// calling records the user's funcs.
func (s *stage) calling(funcs ...*prim.Func) *stage {
	for _, f := range funcs {
		s.require(!reflect.ValueOf(f.Value).IsNil() && (f.Wraps == nil || !reflect.ValueOf(f.Wraps).IsNil()), "the func is nil")
	}
	s.Funcs = funcs
	return s
}

func (s *stage) dropping() *stage {
	s.drops = true
	return s
}

func (s *stage) yields(elem *prim.Type, lower func(*builder) *prim.Node) *Range {
	return &Range{stage: s, elem: elem, lower: lower}
}

// selects is yields, for some of the elements of in, each at most once.
func (s *stage) selects(in *Range, lower func(*builder) *prim.Node) *Range {
	return &Range{stage: s, elem: in.elem, lower: lower, keys: in.keys}
}

func (s *stage) cuts(elem *prim.Type, lower func(b *builder, eachElement bool) groups) *Groups {
	s.Groups = true
	return &Groups{stage: s, elem: elem, lower: lower}
}

// makes is cuts, for groups that are slices.
func (s *stage) makes(elem *prim.Type, lower func(*builder) groups) *Groups {
	g := s.cuts(elem, func(b *builder, _ bool) groups { return lower(b) })
	g.slices = true
	return g
}

// changes is cuts, for groups that are slices if those of in are.
func (s *stage) changes(in *Groups, lower func(b *builder, eachElement bool) groups) *Groups {
	g := s.cuts(in.elem, lower)
	g.slices, g.chunked, g.width = in.slices, in.chunked, in.width
	return g
}

// withinGroups records that the funcs of s take the elements within groups.
func (s *stage) withinGroups() *stage {
	s.Within = true
	return s
}

func (s *stage) ends(value *prim.Type, finish finisher, lower func(*builder) *prim.Node) *Query {
	return &Query{stage: s, results: 1, value: value, Finish: finish, lower: func(b *builder) []*prim.Node { return []*prim.Node{lower(b)} }}
}

func (s *stage) tooLong() error { return s.Errorf("the result is longer than the largest int") }

// A failure is what our own funcs panic with when they meet a bad element.
// It is cheap to make, so that they lift.
type failure struct {
	format string
	a, b   int
}

func (f failure) Failure() error { return fmt.Errorf(f.format, f.a, f.b) }
