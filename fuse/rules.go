package fuse

import (
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A rule is a way to do with less memory traffic what the naive plan does with
// a pass. The plan prints the rules that fire. Each names the theorem in proofs/
// that says it keeps the result.
type rule distribute.Rule

var (
	indexMap          = rule{"fold into the index map", "gather_needs_no_pass"}               // Drop(d).Stride(k) reads element d + i*k
	rankTest          = rule{"test the rank", "slice_is_rank_test"}                           // after a filter, Stride(k) keeps the ranks that k divides
	composeSlices     = rule{"compose rank tests", "rank_tests_compose"}                      // Drop(d).Stride(k) after a filter is one test
	skipFirst         = rule{"skip the first lane", "drop_one_needs_no_rank"}                 // Drop(1) after a filter needs no rank
	maskLanes         = rule{"mask the lanes", "masking_is_filtering"}                        // a filter moves nothing until something is stored
	viewInPlace       = rule{"view groups in place", "views_need_no_copy"}                    // a func of a group reads the source itself
	carryEnds         = rule{"carry the group's ends", "ends_can_be_carried"}                 // func(w) { return w[0] } needs no group in memory
	readFields        = rule{"find only the fields that are read", "fields_follow_from_sums"} // func(fields) { return fields[2] } needs no slice of them
	alignRows         = rule{"align tiles to rows", "rows_need_no_carry"}                     // each element gets its row's fold with no carry
	writeCopies       = rule{"write copies in place", "one_pass_is_replicate"}                // the scan of counts and the copies share a pass
	handOver          = rule{"begin in generated code", "front_needs_no_temporary"}           // Go loops get only the lanes that reach a func that isn't lifted
	callInTile        = rule{"call Go within the tile", "listed_lanes_are_enough"}            // for a func that isn't lifted, or for a lift's rare arguments
	copyGroups        = rule{"copy groups whole", "groups_can_be_copied"}                     // a Join after a filter of groups needs no lane for each element
	oneText           = rule{"cut the parts as one text", "lines_of_parts"}                   // Lines(a).Concat(Lines(b)) is the Lines of a and b, end to end
	endInTable        = rule{"end in the table", "tiles_fold_by_key"}                         // keys and values go from each tile to a hash table, and aren't stored
	oneMatch          = rule{"expect one match", "one_match_is_a_filter"}                     // a join whose table has no key twice is a filter
	windowsFromBlocks = rule{"share work among windows", "windows_come_from_blocks"}          // a window is made of folds that its neighbours use too
	topK              = rule{"top k", "top_k_needs_no_full_sort"}                             // a sort before Take(k) finds only the k least
)

// A rewrite is a rule that changes a pass's kernel, just before a target gets it.
type rewrite struct {
	rule
	apply func(*rewriter) (changed bool)

	// hostOnly marks one that pays where packed lanes can read their neighbours.
	// On a device it would add a carry, or another wait for earlier tiles.
	hostOnly bool
}

// rewrites are each applied once, in this order.
var rewrites = []rewrite{
	{rule{"carry a test's result", "test_before_prev"}, testBeforePrev, false},
	{rule{"drop bounds checks", "groups_are_not_empty"}, dropNeedlessFaults, false},
	{rule{"sum sizes in place", "sizes_sum_in_place"}, sumSizesInPlace, false},
	{rule{"test the last element", "steady_test_needs_no_carry"}, testLastElement, false},
	{rule{"scan fields apart", "fields_scan_apart"}, scanFieldsApart, true},
	{rule{"fold from the edges", "folds_follow_from_edges"}, foldFromEdges, true},
	{rule{"search the text once", "candidates_come_before_edges"}, searchOnce, true},
}

// fire notes that r shaped the stage being lowered.
func fire(p *planner, r rule) { fireAt(p, p.Stage, r) }

func fireAt(p *planner, s *prim.Stage, r rule) {
	if !p.Naive && !slices.Contains(p.fired[s], distribute.Rule(r)) {
		p.fired[s] = append(p.fired[s], distribute.Rule(r))
	}
}

// rewriteKernel applies the rewrites to the kernel of pass, and notes those that fire at the stage that ends it.
func rewriteKernel(p *planner, backend distribute.Backend, pass *distribute.Pass, f *flattener, keepTotals bool) (*Rewritten, error) {
	k, err := (&rewriter{Builder: f.Builder, views: f.views, lanes: pass.Domains[0].Bound, keepsTotals: keepTotals}).cached(backend.Memory() == nil)
	if err != nil {
		return nil, err
	}
	var last *prim.Stage
	for _, a := range pass.Outputs() {
		last = a.Stage
	}
	for _, n := range pass.Totals {
		last = n.Stage
	}
	for _, r := range k.Rules {
		fireAt(p, last, rule(r))
	}
	return k, nil
}
