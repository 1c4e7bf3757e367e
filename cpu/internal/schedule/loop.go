package schedule

import (
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Loop computes values for lanes 0 to Lanes-1, and puts them somewhere.
type Loop struct {
	Note   string    // what it is for
	Lanes  *ir.Value // a uniform I64, or nil for code that runs once
	Scalar bool      // it runs one lane at a time; if not, all its operations have vector forms
	ByRow  bool      // it starts at the lane in RowStart
	Among  *Column   // if set, the loop is scalar, and Lanes counts the I32s here that number its lanes

	Prefetch []*ir.Value // columns of views, whose later lanes it asks for
	Drain    int         // the bytes of earlier output that it streams out for each lane

	Spread *Spread // a loop that has one does nothing else

	Writes   []Write
	InPlace  bool // Writes and Scatters overwrite what they read
	Packs    []Pack
	Vars     []Var
	WordVars []Var // I64s, which each Word of lanes hands to the next
	Folds    []Fold
	Scatters []Scatter   // only in a scalar loop, or beside WordVars
	Faults   []*ir.Value // where one holds, the loop sets Faulted
}

// These are the Refs of a loop's Inputs.
type (
	// A Column is an array that holds no Bools. A lane's element is Offset +
	// lane*Stride bytes past Args[0] or, without Args, into scratch. A column of
	// stride 0 is a slot.
	Column struct {
		Offset, Stride int
		View           bool // it is the run's input, so may not be in the cache
		Rising         bool // it holds lane numbers, each above the one before

		from    *task // what fills it
		carried bool  // it is set as soon as from's turn begins
	}

	// Running is the present value of the Var that, in a scalar loop, ends up in Final.
	Running struct{ Final Column }

	// A Partner is Args[0] on another lane of the same vector: the last lane
	// before this one's aligned run of Span lanes, if that is an odd run, and
	// elsewhere Fill. If Span is 0 it is the vector's last lane.
	Partner struct {
		Span int
		Fill uint64
	}

	// A Word has a bit for the Bool Args[0] on each of WordLanes lanes. It is only for the
	// WordVars and Scatters of a vector loop, which are scalars, and whose Lane is the first of those.
	Word struct{}

	// Preceding has those bits of Args[1] whose next higher one is in Args[0], which has only bits of Args[1].
	Preceding struct{}

	// A Piece is element Imm, an I32 or an I64, of the 16 bytes that lie Offset past each lane's address, Args[0].
	Piece struct {
		Offset   int
		Spare    int  // scratch memory for the addresses
		Shared   bool // all lanes have one address
		Prefetch int  // if above 0, each lane reads so many bytes in a row; Args[1] is how many a lane has read before
	}

	// A *Block is vector code within a scalar loop. It computes Value on Lanes lanes of its own, with Args
	// for its Operands. If that is a Bool it gives a bit for each lane, and otherwise all lanes combined.
	Block struct {
		Lanes    int
		Operands []*ir.Value
		Value    *ir.Value
		Combine  ir.Op
	}

	// An Operand is a scalar that a Block is given.
	Operand struct{}

	// Scratch is the address of scratch memory.
	Scratch struct{ from *task }

	// Lane is the lane's number, an I32.
	Lane struct{}

	// Listed is the lane's place in a loop's Among, an I32.
	Listed struct{}

	// Head is whether this is lane 0.
	Head struct{}

	// Valid is false on the lanes past the last that fill up a vector.
	Valid struct{}
)

// A Write sets each lane's element of a column in scratch.
type Write struct {
	To    Column
	Value *ir.Value
}

// A Pack writes the lanes where Keep holds to the start of its columns.
type Pack struct {
	Keep   *ir.Value
	Writes []Write
	Counts []Slot // these get the number kept
}

// A Var is a value that each lane of a scalar loop hands to the next. In a vector
// loop it is one vector, which each vector of lanes hands to the next, within a step too.
type Var struct {
	Running
	Init uint64
	Next *ir.Value // not a Bool
}

// A Fold combines Values over all the loop's lanes, and leaves the result in Final.
// It combines only neighbours, the earlier on the left, unless AnyOrder is set.
type Fold struct {
	Func     *ir.Func    // an operator that can't fault, and has a vector form
	Values   []*ir.Value // of 4 or 8 bytes each; if AnyOrder, one of any size
	Identity []uint64    // which Values are on the lanes that aren't Valid
	Final    []Slot
	AnyOrder bool
}

// A Spread fills a loop's lanes, of which there are some, with Count copies of
// the values of source lane 0, then those of source lane 1, and so on.
type Spread struct {
	Count  *ir.Value // an I32
	Writes []Write
	Starts *Column   // if set, it gets the I32 lane of the first copy, which may be in an earlier piece
	Next   *Position // if set, the spread goes on from there
}

// A Scatter stores Value at Address where Guard holds.
type Scatter struct{ Address, Value, Guard *ir.Value }

// Map returns a copy of l in which f has replaced each value that it computes.
func (l *Loop) Map(f func(*ir.Value) *ir.Value) *Loop {
	writes := func(old []Write) []Write {
		return each(old, func(w Write) Write { return Write{w.To, f(w.Value)} })
	}
	c := *l
	c.Faults, c.Writes = each(l.Faults, f), writes(l.Writes)
	c.Packs = each(l.Packs, func(p Pack) Pack { return Pack{f(p.Keep), writes(p.Writes), p.Counts} })
	next := func(v Var) Var { return Var{v.Running, v.Init, f(v.Next)} }
	c.Vars, c.WordVars = each(l.Vars, next), each(l.WordVars, next)
	c.Folds = each(l.Folds, func(fold Fold) Fold {
		fold.Values = each(fold.Values, f)
		return fold
	})
	c.Scatters = each(l.Scatters, func(s Scatter) Scatter { return Scatter{f(s.Address), f(s.Value), f(s.Guard)} })
	if s := l.Spread; s != nil {
		c.Spread = &Spread{f(s.Count), writes(s.Writes), s.Starts, s.Next}
	}
	return &c
}

// Values lists what l computes for each lane.
func (l *Loop) Values() (values []*ir.Value) {
	l.Map(func(v *ir.Value) *ir.Value {
		values = append(values, v)
		return v
	})
	return values
}

// absorb adds the work of other, a loop over the same lanes.
func (l *Loop) absorb(other *Loop) {
	l.Writes = append(l.Writes, other.Writes...)
	l.InPlace = l.InPlace || other.InPlace
	l.Vars = append(l.Vars, other.Vars...)
	l.Scatters = append(l.Scatters, other.Scatters...)
	l.Faults = append(l.Faults, other.Faults...)
	l.WordVars = append(l.WordVars, other.WordVars...)
	l.Folds = append(l.Folds, other.Folds...)
	for _, p := range other.Packs {
		i := slices.IndexFunc(l.Packs, func(q Pack) bool { return q.Keep == p.Keep })
		if i < 0 {
			i = len(l.Packs)
			l.Packs = append(l.Packs, Pack{Keep: p.Keep})
		}
		l.Packs[i].Writes = append(l.Packs[i].Writes, p.Writes...)
		l.Packs[i].Counts = append(l.Packs[i].Counts, p.Counts...)
	}
}

// Describe names an Input for a listing.
func Describe(v *ir.Value) string {
	switch ref := v.Ref.(type) {
	case Column:
		if ref.Stride == 0 {
			return fmt.Sprintf("slot %#x", ref.Offset)
		}
		return fmt.Sprintf("column %#x by %d", ref.Offset, ref.Stride)
	case Running:
		return fmt.Sprintf("running value for %#x", ref.Final.Offset)
	case Partner:
		return fmt.Sprintf("partner at %d", ref.Span)
	case Word:
		return "bits of"
	case Preceding:
		return "bits that precede"
	case Piece:
		return fmt.Sprintf("element %d of the piece %d past", v.Imm, ref.Offset)
	case *Block:
		return fmt.Sprintf("block of %d trips from", ref.Lanes)
	case Scratch:
		return "scratch"
	case Lane:
		return "lane"
	case Listed:
		return "place in the list"
	case Head:
		return "lane is 0"
	}
	return "lane is valid"
}

// Uniforms remembers which values are the same on all lanes of a loop.
type Uniforms map[*ir.Value]bool

// Has reports whether v is one.
func (u Uniforms) Has(v *ir.Value) bool {
	is, known := u[v]
	if known {
		return is
	}
	switch ref := v.Ref.(type) {
	case Column:
		is = ref.Stride == 0
	case Scratch, Operand:
		is = true
	default:
		is = v.Op != ir.Input && v.Op != ir.Var && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !u.Has(arg) })
	}
	u[v] = is
	return is
}

// Narrowest returns the narrowest type, up to an I32, of what a loop computes for roots.
// It overlooks a few narrow values among many wide ones, which had better be made wide too.
func (u Uniforms) Narrowest(roots ...*ir.Value) ir.Type {
	const few = 4
	t, narrow, wide := ir.I32, 0, 0
	for _, x := range ir.Order(roots...) {
		switch {
		case x.Type == ir.Bool || u.Has(x):
		case x.Type < ir.I32:
			t, narrow = min(t, x.Type), narrow+1
		default:
			wide += x.Type.Size() / 4
		}
	}
	if wide > few*narrow {
		return ir.I32
	}
	return t
}

// uses reports whether roots, or what they use outside loops, include a value that matches.
func uses(match func(*ir.Value) bool, roots ...*ir.Value) bool {
	return slices.ContainsFunc(ir.Order(roots...), match)
}

func isLoop(v *ir.Value) bool { return v.Op == ir.Result }

// guarded reports whether v is one of the operations that can do harm.
func guarded(v *ir.Value) bool { return v.Op == ir.Result || v.Op == ir.Load }
