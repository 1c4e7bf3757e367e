package fuse

import "slices"

// A rule is a way to do with less memory traffic what the naive plan does with
// a pass. The plan prints the rules that fire.
type rule string

const (
	indexMap      rule = "fold into the index map" // Drop(d).Stride(k) reads element d + i*k
	rankTest      rule = "test the rank"           // after a filter, Stride(k) keeps the ranks that k divides
	composeSlices rule = "compose rank tests"      // Drop(d).Stride(k) after a filter is one test
	skipFirst     rule = "skip the first lane"     // Drop(1) after a filter needs no rank
	maskLanes     rule = "mask the lanes"          // a filter moves nothing until something is stored
	viewInPlace   rule = "view groups in place"    // a func of a group reads the source itself
	carryEnds     rule = "carry the group's ends"  // func(w) { return w[0] } needs no group in memory
	alignRows     rule = "align tiles to rows"     // each element gets its row's fold with no carry
	writeCopies   rule = "write copies in place"   // the scan of counts and the copies share a pass
	topK          rule = "top k"                   // a sort before Take(k) finds only the k least
)

// fire notes that r shaped the stage being lowered.
func (p *planner) fire(r rule) {
	if !p.Naive && !slices.Contains(p.fired[p.Stage], string(r)) {
		p.fired[p.Stage] = append(p.fired[p.Stage], string(r))
	}
}
