// Package kernel describes one pass in scalars, which is all that a code
// generator needs to know of a pipeline. The planner makes a [Kernel]; a target
// turns it into vector code or CUDA.
//
// A kernel walks lanes 0 to n-1, its root [Domain]. Other domains are made from
// it by dropping lanes. Values are IR, computed for each lane from the Inputs
// below, through which alone one lane learns of another. A value belongs to no
// domain, so a target is free to keep dropped lanes under a mask or to pack the
// survivors together, and to compute a value before packing or after. A value
// that depends on an Input of domain d is arbitrary on lanes outside d, except
// for Live; loads and loops have Live in their guards.
package kernel

import (
	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Kernel is one trip through memory. It is immutable.
type Kernel struct {
	Title   string    // the stages, for people; it may hold any text
	Params  []*Param  // Params[i].Index is i
	Domains []*Domain // the root first, and each after its parent; Domains[i].Index is i

	Stores []Store
	Totals []Total
	Table  *Table // only on a GPU
	Faults []Fault
	Stops  []Stop
	Calls  []*Call // only on the CPU; Calls[i].Index is i

	MostLanes int // above 0, its lanes are so much work that a tile on the CPU should have no more

	key    string
	frozen *Kernel // that has that key; a copy may change
}

// A Param is a value that is the same on all lanes, and may differ between runs.
type Param struct {
	Index int
	Type  ir.Type
	Name  string // for people; it may hold any text

	// Memory marks the address of something that the kernel loads from. A run
	// is told its extent, within which a target may read more than is asked for.
	Memory bool
}

// A Kind is a way to make a domain from its parent.
type Kind uint8

// The kinds of domain.
const (
	Root   Kind = iota
	Filter      // the parent's lanes where Keep holds
	Slice       // the parent's lanes of rank Start + i*Step, for 0 <= i < Count
	Close       // the parent's lanes and then one more, on which the parent's values are arbitrary

	// Expand has Count lanes for each of the parent's, with that lane's values.
	// A kernel has at most one, and no Totals or other Stores with it. It has one
	// Store, which compacts, and perhaps Faults, but no child, and no Input but Live
	// and Copy. However large a Count, the work of its lanes is shared among workers.
	Expand
)

// A Domain is an ordered set of lanes.
type Domain struct {
	Index  int
	Kind   Kind
	Parent *Domain
	Stage  string // the adaptor that made it, for people

	Keep *ir.Value

	// Alternates says that a Filter keeps every other lane, which a target may use or not.
	// Its parent drops the first of some edges, which are the first lane of their own
	// parent, each lane where a test changes, and perhaps a closing lane. Keep is the Prev of that test.
	Alternates bool
	// Sparse says that a Filter is likely to keep few lanes, with much to do for each.
	Sparse bool

	// Start and Count are I64 Params or Consts, and not negative. Count is nil
	// where there is no limit. Start + Count*Step may be past the largest int.
	// The Count of an Expand is any I64 value, from 0 to MaxCopies on the parent's lanes.
	Start, Count *ir.Value
	Step         int
}

const (
	MaxCopies = 1<<31 - 1 // the largest Count of an Expand
	MaxRow    = 4096      // the largest Width of a Row
	MaxWindow = 8192      // and of a Window
)

// These are the Refs of a kernel's Inputs, beside *Param.
type (
	// Live is whether the lane is in Domain. It is meaningful on every lane.
	Live struct{ Domain *Domain }

	// Rank counts the earlier lanes of Domain, in an I64.
	Rank struct{ Domain *Domain }

	// First is whether the Rank is 0.
	First struct{ Domain *Domain }

	// End is whether this is the lane that Domain, a Close, added.
	End struct{ Domain *Domain }

	// Prev is Args[0] on the previous lane of Domain, and zero on its first.
	Prev struct{ Domain *Domain }

	// Copy counts the earlier lanes of Domain, an Expand, that have this one's parent, in an I64.
	Copy struct{ Domain *Domain }

	// A *Row is field Imm of a fold by Op of Args over this lane's whole row, in
	// order. Rows are Width lanes of the root, but for the last. A kernel's Rows
	// have one Width, of which its tiles are a multiple, so they need no carry; one
	// may use another. With them it has no other domain, no Prev, Scan or Total.
	Row struct {
		Width int
		Op    *Operator
	}

	// A *Window is field Imm of a fold by Op, which can't fault, over this lane of Domain, the root, and the next Width-1.
	// Those may lie past the root's end, where Live holds too. Args are the fields of what each lane
	// contributes and then a Bool, which is a Fault. They have no Input but Params, Live and Rank.
	Window struct {
		Domain *Domain
		Width  int
		Op     *Operator
	}

	// A *Scan is field Imm of a fold by Op over the lanes of Domain, in order.
	// Args are the fields of what each lane contributes and then, if Segmented,
	// a Bool: where that holds, the fold starts again with this lane. Inputs
	// that differ only in Imm are one scan.
	Scan struct {
		Domain    *Domain
		Op        *Operator
		Segmented bool

		// Inclusive folds up to and including this lane. Otherwise the value is
		// the inclusive one of the previous lane, and arbitrary on the first,
		// but for a sum of integers, which is 0 there.
		Inclusive bool
	}
)

// An Operator combines two values of the same fields, and is associative.
// Where it faults on real operands, so does the run. A target may combine only
// adjacent runs of lanes, the earlier on the left, but for the fields that
// [Operator.AnyOrder] frees. Floats must be grouped the same way on every run,
// whatever the workers and their timing.
type Operator struct {
	Func     *ir.Func    // its Params are the left operand's fields, then the right's
	Captures []*ir.Value // Params, one for each of Func.Captures

	// Identity has the bits of each field that leave the other operand as it is.
	// It is nil unless Func can't fault, and each field is one operation that has one.
	Identity []uint64
}

// A Store writes an element of Size bytes for each lane of Domain.
// The bytes between its fields may be overwritten with anything.
type Store struct {
	Domain *Domain
	Size   int
	Fields []ir.Field
	Values []*ir.Value

	// At is the element to write, an I64 that differs from lane to lane and is in
	// range. If it is nil the element is the lane's Rank, which is compaction.
	At *ir.Value
}

// A Total counts the lanes of Domain and, unless Op is nil, folds their Values in order.
type Total struct {
	Domain *Domain
	Op     *Operator
	Values []*ir.Value
}

// A Table is [ReduceByKey] of the lanes of Domain. A kernel that has one has no Stores, Totals, Expand or Rows.
// Unless its operator Commutes it has no carries or Windows either, and a target may take only so many keys.
type Table struct {
	Domain     *Domain
	Key, Value Argument // the key has no floats and no blank fields
	Strings    []int    // where the key's strings lie in it; they lead into Memory
	Op         *Operator

	// Bins, if set, is an I64 Param or Const that every key is below. The table then gives a [Histogram].
	Bins *ir.Value
}

// A Fault spoils the run if When holds on any lane of Domain. The target need
// only say that there was one: the pass is then run again with the real funcs.
type Fault struct {
	Domain *Domain
	When   *ir.Value
}

// A Stop says that once Domain has had Count lanes, later lanes of the root
// can't change the result. The lanes that Close domains add still can.
type Stop struct {
	Domain *Domain
	Count  *ir.Value // an I64 Param or Const
}

// A Call has Go compute a value on the lanes of Domain where When holds. As the Ref of an Input it is
// field Imm of that value, or elsewhere of Otherwise. A call uses the results of earlier ones only.
//
// If Go fails on a lane, the run ends there, as if the root had had no lanes from that one's on.
// A kernel that has Calls has no Expand and no Row.
type Call struct {
	Index     int
	Domain    *Domain
	When      *ir.Value
	Root      *ir.Value // the Rank of the root
	Args      []Argument
	Result    Element
	Otherwise []*ir.Value // or nil for zeros
}

// An Argument is a value that Go or a Table is given.
type Argument struct {
	Element
	Values []*ir.Value
}
