package prim

import (
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/tiles"
)

// A Sink is an Algorithm under way that takes its inputs a tile at a time. So it can end
// a pass as a total does, while the tile is in the cache, and the inputs are never stored.
type Sink interface {
	// Steps are what each tile goes through.
	Steps() []tiles.Order
	// NewFeeder is called for each tile that may be under way, but never from two goroutines at a time.
	NewFeeder() Feeder
	// Output calls the Work's Out, after the last tile. If the algorithm is Early it may also be called between tiles.
	Output() error
}

// A Feeder takes one tile after another through the steps of a Sink, each later than the one before.
type Feeder interface {
	// Step fails the run at the tile's first lane if it returns an error, and at At if it panics. A
	// Parallel step is then repeated with the lanes before that, and later steps get just those.
	Step(step int, lanes *Lanes) error
}

// Lanes are those of one tile, of which there is at least one.
type Lanes struct {
	Columns []unsafe.Pointer // of each input; they are valid until the tile's last step ends
	Len     int
	At      int
	Before  int // how many the Sink gets before these
}

// A Folding is what is known of the operator of a Sink. The zero Folding has it fold from left to right.
type Folding struct {
	Regroups bool // it is associative, and can't panic
	// HasNaN, if set, says that it regroups only until some values hold a NaN.
	HasNaN func(values unsafe.Pointer, n int) bool
	// Identity, if set, says that it gives the same bits in any order, and is the value that changes nothing.
	Identity unsafe.Pointer

	// Generated, if set, returns its code, for one goroutine.
	Generated func() FoldAt
	// Watch, if set, returns a func to show each step of the folds of a few keys, until that returns false.
	Watch func() func(key int, fold, value unsafe.Pointer) bool
}

// A FoldAt sets folds[numbers[i]] to the operator of itself and values[rows[i]], for each i in turn.
type FoldAt func(folds, values unsafe.Pointer, numbers, rows []int)
