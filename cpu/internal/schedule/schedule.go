// Package schedule decides what a worker does with a tile. It takes a kernel,
// whose lanes learn of each other through domains, and hands on a list of
// plain loops over arrays, with the turns between them at which tiles trade
// carries. It knows no instruction set.
//
// Everything that the loops touch, but for the run's input and output, lies in
// the worker's scratch memory. Offsets in this package count from its start.
package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// MaxStep is the most lanes that a loop may run at once. It may read and write
// a column that far past its last lane, and read one lane before its first.
const MaxStep = 128

// WordLanes is the lanes in a [Word], and so the step of a loop that has any.
const WordLanes = 64

// MaxTile is the most lanes in a tile, whose numbers then fit 16 bits.
const MaxTile = 1 << 16

// A Slot is the offset of one scalar, zero-extended to 8 bytes.
type Slot int

// The slots that every schedule has.
const (
	Faulted  Slot = 8 * iota // not zero once a lane has faulted
	Lanes                    // of the tile's root
	RowStart                 // the lane at which loops over a row or a piece of copies start; their Lanes is where it ends
	Idle                     // what a load or store touches where its guard is false

	// A loop that drains copies lines from the address DrainFrom, which it moves
	// on as far as DrainEnd, to the aligned ones that lie DrainShift bytes later.
	DrainFrom
	DrainEnd
	DrainShift

	fixedSlots
)

// A Schedule is the work on one tile, and on the lanes that follow the last.
type Schedule struct {
	Tile    int // lanes
	Scratch int // bytes

	Params  []Slot
	Extents []Extent
	Views   []*View
	Carries []Carry // Carries[RootCount] is for the runner to fill in

	Locate *Loop // sets the Address of each View
	Steps  []Step
	Long   Slot    // unless 0, Locate sets it to whether the tile should expect long segments
	Row    int     // unless 0, the Steps are run for each row of this width in turn
	Copies *Copies // nil unless the kernel has an Expand
	Finish *Loop   // given every carry, runs the lanes of Close domains and sets the results

	Calls    bool       // the kernel has some
	Closings []*Closing // and then one for each Close, which come before Finish

	Stores []Store
	Totals []Total
	Stops  []Stop
}

// An Extent is a slot for the runner to fill in, with the bytes in a Param that is Memory.
type Extent struct {
	Param int
	Slot  Slot
}

// RootCount is the carry that counts the root's lanes.
const RootCount = 0

// A Carry is a scalar that each tile gets in one slot and hands on in another.
type Carry struct{ In, Out Slot }

// A Step is a loop. If it has Carries, it is a turn: only one tile at a time
// may run it, and in the order of tiles unless AnyOrder is set.
type Step struct {
	*Loop
	Carries  []int
	AnyOrder bool
	Call     *Call // if set, Go does this after the loop
	Tiles    Tiles
}

// Tiles are those that run a Step.
type Tiles uint8

// The last two tell tiles apart by the Schedule's Long.
const (
	AllTiles Tiles = iota
	OfShortSegments
	OfLongSegments
)

// Include reports whether tiles of one kind are among t.
func (t Tiles) Include(kind Tiles) bool { return t == AllTiles || t == kind }

// A Closing is what Go has to do for the lane that a Close adds. The runner decides whether that lane exists.
type Closing struct {
	Steps   []Step // the first sets Stopped, and the others are Calls
	Stopped Slot   // not zero if a Stop within the Close has been reached
	Open    Slot   // for the runner to fill in, with 0 or 1
}

// A View is input that the root reads at a fixed stride. Loops read it like
// any column, edges and all, so where that would leave the param's extent, the
// runner copies what lies inside to spare memory and points Address there.
type View struct {
	Param   int
	Address Slot // of lane 0
	Stride  int
	Low     int // each lane reads from Low
	High    int // to High bytes past its own address
}

// Span returns the bytes, counted from lane 0, that loops over n lanes may read.
func (v *View) Span(n int) (from, to int) {
	const wholeVector = 64
	first, last := -v.Stride, (n+MaxStep)*v.Stride
	return min(first, last) + v.Low, max(first, last) + v.High + wholeVector
}

// A Store is how a kernel's Store is done.
type Store struct {
	Address, Cap Slot // for the runner to fill in
	Count        int  // the carry that counts its lanes
	Result       Slot // the count after Finish

	// Size is 0 if the loops write the output themselves. Otherwise they leave
	// the tile's elements, of Size bytes each, at Staged.
	Size, Staged int
}

// A Total is where Finish leaves a kernel's Total.
type Total struct {
	Count  Slot
	Fields []Slot
}

// A Stop is reached when the carry Count is at least Limit, a Param or a Const.
type Stop struct {
	Count int
	Limit *ir.Value
}

// Options are what a schedule depends on beside its kernel.
type Options struct {
	Tile       int // lanes, or 0 for as many as TileBytes hold
	TileBytes  int
	PieceBytes int // of the output of an Expand
	RowTile    int // the most lanes in a tile of rows, unless one row has more
	WideRow    int // the least width at which steps run a row at a time
	VectorSize int
	Drains     bool                 // loops may stream out the output of earlier tiles
	Vectorizes func(*ir.Value) bool // whether an operation has a vector form
	Masks      func(*ir.Value) bool // or, for a load or a loop, one that pays and is idle where its guard is false
}

// A builder makes the tasks that become a Schedule's steps.
type builder struct {
	ir.Builder
	Options
	kernel *kernel.Kernel
	made   *Schedule

	dense        map[*kernel.Domain]bool
	slices       map[*kernel.Domain]*slice
	frames       map[*kernel.Domain]*frame
	views        map[viewKey]*View
	operators    map[operatorKey]*kernel.Operator
	uniforms     Uniforms
	accumulators []*accumulator
	rows         []*ir.Value // the kernel's Rows, each after those that it uses
	halo         int         // the most lanes past a tile's that a Window needs
	windows      map[*kernel.Window][]*ir.Value
	calls        map[*kernel.Call][]*ir.Value
	lastCall     *task
	goals        []*task // the tasks that are wanted for their own sake
}

// Make schedules k.
func Make(k *kernel.Kernel, opts Options) *Schedule {
	b := &builder{
		Options:   opts,
		kernel:    k,
		made:      &Schedule{Scratch: int(fixedSlots), Locate: &Loop{Note: "find the tile's input", Scalar: true}},
		frames:    map[*kernel.Domain]*frame{},
		views:     map[viewKey]*View{},
		operators: map[operatorKey]*kernel.Operator{},
		uniforms:  Uniforms{},
		windows:   map[*kernel.Window][]*ir.Value{},
		calls:     map[*kernel.Call][]*ir.Value{},
	}
	s := b.made
	survey(b)
	for range k.Params {
		s.Params = append(s.Params, b.slot())
	}
	foldRows(frameOf(b, k.Domains[0]))

	for _, c := range k.Calls {
		s.Calls = true
		results(frameOf(b, c.Domain), c)
	}
	for _, f := range k.Faults {
		fault(b, f)
	}
	for _, store := range k.Stores {
		s.Stores = append(s.Stores, storeOf(b, store, s.Stores))
	}
	for _, t := range k.Totals {
		s.Totals = append(s.Totals, accumulateTotal(b, t))
	}
	for _, stop := range k.Stops {
		s.Stops = append(s.Stops, Stop{b.want(count(b, stop.Domain)), stop.Count})
	}
	s.Finish = finish(b)
	todo := needed(b.goals)
	s.Steps = order(slices.DeleteFunc(slices.Clone(todo), func(t *task) bool { return t.ofCopies }))
	reuseValues(b, s.Steps)
	if s.Copies != nil {
		s.Copies.Steps = order(slices.DeleteFunc(todo, func(t *task) bool { return !t.ofCopies }))
	}
	widenViews(b)
	if planTraffic(b, OfShortSegments); s.Long != 0 {
		planTraffic(b, OfLongSegments)
	}
	b.reserve(MaxStep * maxDenseStep * 8) // what a Slice may read past the last column
	return s
}
