package kernel

import (
	"fmt"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A Method is a way to reorder or tally whole arrays, which no walk over lanes can do.
type Method uint8

// The methods. Positions and counts are I64s. Where one has a Size, it is its Call's.
const (
	// RadixSort gives the first Size numbers or strings of In[0] in the order of cmp.Less,
	// which has NaNs first and -0 equal to +0. It is stable.
	RadixSort Method = iota

	// RadixOrder gives the positions in In[0] of what RadixSort gives.
	RadixOrder

	// RadixPairs gives what RadixOrder does, or if there is an In[1] the I64s at those positions in it.
	// A second output has what RadixSort gives. Only a CPU has it.
	RadixPairs

	// MergeSort gives the first Size elements of In[0] in the order of Func. It is stable.
	MergeSort

	// Merge gives the elements of In[0] and In[1], both in the order of Func, in
	// that order, those of In[0] first among equals. A second output, if there is
	// one, has a Bool for each that says it is from In[1]. If the inputs aren't in
	// order the result is arbitrary, but nothing is read or written out of bounds.
	Merge

	// Join gives the groups that start at In[0] and have the sizes In[1], out of the elements In[2], with a
	// separator. A second output, if there is one, has a Bool for each element that says it is a separator's. Only a CPU has it.
	Join

	// Concat gives the elements of each input in turn. Only a CPU has it.
	Concat

	// Quantiles gives the length of In[0] and then some of its quantiles, as float64s. Only a CPU has it.
	Quantiles

	// ReduceByKey gives each distinct key of In[0], as it was first seen and in
	// that order, and in a second output the fold by Func, in order, of its values
	// in In[1]. With no In[1] that is its count. Keys are compared as by ==, so
	// each NaN is a key of its own, -0 is +0, and blank fields and padding are nothing.
	ReduceByKey

	// NumberKeys gives, for each key of In[0], how many distinct keys were seen before it first was. Only a CPU has it.
	NumberKeys

	// TopK gives the elements of each input that a stable sort by In[0] puts among the first Size, or among the last. Only a CPU has it.
	TopK

	// Histogram gives how often each of 0 to Size-1 is in In[0], which holds
	// integers. Any other is a fault.
	Histogram

	// LastPosition gives the last position at which each of 0 to Size-1 is in
	// In[0], or -1. Any other integer is a fault.
	LastPosition

	// Flatten gives the elements that a func makes of each of In[0]. A second output, if there
	// is one, marks a separator after those of each. Only a CPU has it.
	Flatten

	// Accumulate gives one accumulator, to which In[0] has been added, or none if that is empty. Only a CPU has it.
	Accumulate
)

func (m Method) String() string {
	return [...]string{
		"radix sort", "radix sort of positions", "radix sort of pairs", "merge sort", "merge", "copy of groups", "copy of parts", "selection",
		"hash table", "hash index", "top k", "histogram", "last writer", "flat map", "accumulator",
	}[m]
}

// Sorts reports whether m is a sort.
func (m Method) Sorts() bool { return m <= MergeSort }

// OnDevices reports whether m is one that a device may have.
func (m Method) OnDevices() bool {
	return m <= Merge && m != RadixPairs || m == ReduceByKey || m == Histogram || m == LastPosition
}

// Tallies reports whether a sequential m would deal with each element before it read the next.
func (m Method) Tallies() bool { return m >= ReduceByKey }

// An Algorithm is a pass that applies a Method. It is immutable.
type Algorithm struct {
	Method  Method
	In, Out []Element
	Params  []*Param // what Func captures

	// Func is the operator of ReduceByKey. For MergeSort and Merge it is a
	// comparison, whose one result is an I64 with the sign that cmp.Compare gives.
	// A comparison may be inconsistent; the result is then in an arbitrary order.
	Func *Operator
}

// An Element is the type of an array's elements.
type Element struct {
	Size   int
	Fields []ir.Field
	Signed bool // it is a signed integer
}

// Key is equal for two algorithms only if one's code can serve the other.
func (a *Algorithm) Key() string {
	p := printer{operators: map[*Operator]int{}}
	var key strings.Builder
	fmt.Fprintln(&key, a.Method, a.In, a.Out, p.operator(a.Func))
	for _, param := range a.Params {
		fmt.Fprintln(&key, *param)
	}
	return key.String() + p.definitions.String()
}
