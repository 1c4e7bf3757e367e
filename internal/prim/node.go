// Package prim holds the few primitives that every adaptor is made of. It takes
// calls from an adaptor's lowering, and hands on a graph for the planner.
//
// A [Domain] is an ordered set of lanes, and a [Node] has one value on each lane
// of its domain, so a range is a node. A node with no domain is uniform: one
// value, found before the passes that use it. Lanes learn of each other only
// through Rank, Prev and Prefix, and passes only through an [Array].
package prim

import (
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// An Op is a primitive.
type Op uint8

// The primitives.
const (
	// Uniform.
	Const Op = iota // the value at Data
	Count           // the number of lanes in Of; Args, if any, must be computed for their errors
	Fold            // the lanes of Args[0] combined by Func, after the uniform Args[1] if there is one
	Total           // the int that Args[0], a Fold, found
	Len             // the length of Array
	Built           // what the algorithm that makes Array has built beside it, or as an int how many things that holds

	// Uniform, and about lengths that may grow or have failed. The methods of Graph explain them.
	OnDemand
	SoFar
	After
	Settled
	Covered
	Dropped
	Parameter

	// Uniform if their Args are.
	Calc   // Calc, on ints and bools
	Select // Args[1] where Args[0] holds, else Args[2]

	Rank   // the number of earlier lanes
	First  // whether there are none
	End    // whether this is the lane that the domain, a Close, added
	Narrow // Args[0], which is uniform or of the parent domain, on this domain's lanes
	Load   // element Args[0] of Array
	View   // the Args[1] elements of Array from Args[0], as a slice
	Map    // Func of Args
	Prev   // Args[0] on the previous lane; zero on the first

	// Window combines Args[0] by Func over this lane of a Root and the next Width-1, after the uniform Args[1] if
	// there is one. Those lanes may lie past the domain's end, so Args[0] is Indexable, and can't fail.
	Window

	// These exist only in generated code, where they obey the limits in package kernel.
	Copy // in an Expand domain, the number of earlier lanes with the same parent
	Row  // Args[0] combined by Func over the whole of this lane's row of Width lanes

	// Prefix combines Args[0] by Func up to this lane, starting again wherever
	// Args[1], if there is one, holds. Unless it is Inclusive, each lane has the
	// previous lane's result, and the first an arbitrary one.
	Prefix
)

// A Node is a primitive with its arguments. Equal nodes of a Graph are one node.
type Node struct {
	ID     int // nodes and domains are numbered as they are made, so uses follow definitions
	Op     Op
	Type   *Type
	Domain *Domain
	Stage  *Stage // the first to ask for it
	Args   []*Node

	// Guard, if set, is where a Load, View or Map happens. Elsewhere its value is arbitrary.
	Guard *Node

	// Index, if set, numbers the elements of the Stage's input. It is for the error of a Func that fails, so only Go
	// loops compute it, and it is none of the Inputs. A Window's is always set, and places its blocks.
	Index *Node

	Calc      ir.Op
	Func      *Func
	Array     *Array
	Of        *Domain
	Width     int
	Data      unsafe.Pointer
	Literal   bool // a Const that is written into generated code, not passed to it
	Inclusive bool

	Lo, Hi int  // the bounds of an int or a bool, as far as is known before running
	Checks bool // computing it can end the run with an error that isn't a panic
	Weight int  // roughly, the nodes behind it

	// reach is how many Prevs deep the node looks, or unreachable if it needs a carry.
	reach int

	inOrder bool // it needs more than the lanes after its own and the one before
}

const unreachable = 2

// Indexable reports whether n can be computed at any position without the
// lanes before it, as a source or a map of one can, and a filter or scan can't.
func (n *Node) Indexable() bool { return n.Domain.Kind == Root && n.reach < unreachable }

// Shiftable reports whether n can be computed from any position on, as what is indexable and a window of that can.
func (n *Node) Shiftable() bool { return n.Domain.Kind == Root && !n.inOrder }

// IsShift reports whether n is the rank of a Root, plus what is the same on all lanes.
func (n *Node) IsShift() bool {
	if n.Op == Calc && n.Calc == ir.Add && n.Args[1].Domain == nil {
		n = n.Args[0]
	}
	return n.Op == Rank && n.Domain.Kind == Root
}

// InMemory returns the array whose elements from offset on n merely reads, if there is one.
func (n *Node) InMemory() (a *Array, offset *Node) {
	if n.Op != Load || n.Guard != nil || n.Domain.Kind != Root {
		return nil, nil
	}
	at := n.Args[0]
	if at.Op == Calc && at.Calc == ir.Add && at.Args[1].Domain == nil {
		at, offset = at.Args[0], at.Args[1]
	}
	if at.Op != Rank {
		return nil, nil
	}
	return n.Array, offset
}

// Uniform returns the one value that n has on all lanes, or nil if it may have many.
func (n *Node) Uniform() *Node {
	if n = n.uniformIfPossible(); n.Domain != nil {
		return nil
	}
	return n
}

// Unclosed returns the node that n only extends by a closing lane, or else n.
func (n *Node) Unclosed() *Node {
	if n.Op == Narrow && n.Domain.Kind == Close && n.Args[0].Domain != nil {
		return n.Args[0]
	}
	return n
}

// Inputs returns Args and Guard.
func (n *Node) Inputs() []*Node {
	if n.Guard == nil {
		return n.Args
	}
	return append(n.Args[:len(n.Args):len(n.Args)], n.Guard)
}

// InputsInGo returns what Go loops need on n's own lanes to compute it.
func (n *Node) InputsInGo() []*Node {
	if n.Op == Window {
		return nil
	} else if n.Index == nil {
		return n.Inputs()
	}
	return append(slices.Clip(n.Inputs()), n.Index)
}

// A Kind is a way to make a domain.
type Kind uint8

// The kinds of domain.
const (
	Root   Kind = iota // Count lanes, which is what workers divide among themselves
	Filter             // the parent's lanes where Keep holds
	Slice              // the parent's lanes of rank Start + i*Step; Count of them at most, unless that is nil
	Close              // the parent's lanes and one more, on which a cut closes its last group
	Check              // the parent's lanes, each once its Keep has been computed without an error
	Expand             // Count lanes for each of the parent's; only in generated code
)

// A Domain is an ordered set of lanes. Equal domains of a Graph are one domain.
type Domain struct {
	ID     int
	Kind   Kind
	Parent *Domain
	Stage  *Stage

	Keep        *Node
	Count       *Node
	Start, Step int
	From        *Node // if set, the Start

	Stop Stop

	APriori bool // the number of its lanes follows from its root's
	Bound   int  // and is at most this
}

// A Stop, unless zero, says that its domain gets no more lanes once Watch has had Count.
type Stop struct {
	Watch *Domain
	Count *Node
}

// Root returns the domain that d was made from in the end.
func (d *Domain) Root() *Domain {
	for d.Parent != nil {
		d = d.Parent
	}
	return d
}

// Predictable reports whether the number of d's lanes follows from its root's, unless one fails.
func (d *Domain) Predictable() bool {
	return d.APriori || (d.Kind == Check || d.Kind == Close) && d.Parent.Predictable()
}

// Within reports whether d is ancestor or was made from it.
func (d *Domain) Within(ancestor *Domain) bool {
	for d != nil && d != ancestor {
		d = d.Parent
	}
	return d != nil
}

// Interval returns what is known of n's value before running.
func (n *Node) Interval() Interval { return Interval{n.Lo, n.Hi} }
