package explain

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A trace has this many lanes at most, in tiles of this many, and cells this wide.
const tracedLanes, tracedTile, maxCell = 24, 4, 16

// Watch is the Before of a distribute.Probe. It adds each pass of a run to t.
func (t *Trace) Watch(plan *distribute.Plan, p *distribute.Pass, in distribute.Inputs, lanes int) {
	d := newDescriber(plan)
	traced := PassTrace{Pass: slices.Index(plan.Passes, p), Lanes: lanes}
	t.Passes = slices.DeleteFunc(t.Passes, func(old PassTrace) bool { return old.Pass >= traced.Pass }) // the run has begun again

	r := tracer{describer: d, pass: p, recorded: record(plan, p, in, d.lifts, lanes), shown: map[*prim.Node]bool{}}
	if len(r.recorded.tiles) == 0 {
		return
	}
	r.text = slices.ContainsFunc(plan.Sources, func(a *prim.Array) bool { return a.Source.Frozen || a.IsStream() })
	for _, tile := range r.recorded.tiles {
		traced.Tiles = append(traced.Tiles, Tile{tile.First, min(tile.Size, tracedLanes), tile.Closing != nil})
	}
	traced.Rows = r.table()
	t.Passes = append(t.Passes, traced)
}

// A tracer chooses what to show of a recording, and puts it in words.
type tracer struct {
	*describer
	pass     *distribute.Pass
	recorded *recording
	text     bool // bytes are characters
	shown    map[*prim.Node]bool
	rows     []placed
}

// A placed row comes after those of lower ID.
type placed struct {
	id int
	Row
}

func (r *tracer) table() (rows []Row) {
	for _, d := range r.pass.Domains {
		r.flags(d)
	}
	for _, c := range carriesOf(r.pass) {
		r.carried(c)
	}
	for _, n := range r.pass.Nodes {
		r.computed(n)
	}
	for _, s := range slices.Backward(r.Stages) { // so that a group's size is shown as that of Sizes
		if v := r.Yields[s]; v != nil && slices.Contains(r.pass.Nodes, v) && !s.Groups && !r.isStored(v) {
			r.values(v, s, "elements", "These are the elements of "+r.label(s)+", each still in the lane that found it.")
		}
	}
	slices.SortStableFunc(r.rows, func(a, b placed) int { return cmp.Compare(a.id, b.id) })
	for _, a := range r.pass.Stores {
		r.written(a)
	}
	for _, n := range r.pass.Totals {
		r.total(n)
	}
	for _, row := range r.rows {
		rows = append(rows, row.Row)
	}
	return rows
}

func (r *tracer) isStored(v *prim.Node) bool {
	return slices.ContainsFunc(r.pass.Stores, func(a *prim.Array) bool { return a.Of == v })
}

func (r *tracer) add(id int, s *prim.Stage, row Row) {
	row.Stage = r.label(s)
	r.rows = append(r.rows, placed{id, row})
}

// cells returns a cell for each column, from the text of each lane of d.
func (r *tracer) cells(d *prim.Domain, text func(i int, l lane) string) (cells []string) {
	for tile, t := range r.recorded.tiles {
		columns := make([]string, t.Size)
		for i, l := range r.recorded.lanes[d] {
			if l.tile == tile && l.copy == distribute.MaxWatchedCopies-1 {
				columns[l.column] += " …"
			} else if l.tile == tile {
				columns[l.column] = strings.TrimSpace(columns[l.column] + " " + text(i, l))
			}
		}
		cells = append(cells, columns[:min(t.Size, tracedLanes)]...)
	}
	return cells
}

func (r *tracer) cellsOf(n *prim.Node) []string {
	return r.cells(n.Domain, func(i int, _ lane) string { return r.format(n.Type, r.recorded.values[n][i]) })
}

func (r *tracer) values(n *prim.Node, s *prim.Stage, name, says string) {
	if !r.shown[n] {
		r.shown[n] = true
		r.add(n.ID, s, Row{Name: name, Kind: Values, Says: says, Cells: r.cellsOf(n)})
	}
}

// computed shows n if it comes from memory or from one of the user's funcs.
func (r *tracer) computed(n *prim.Node) {
	switch {
	case n.Op == prim.Load:
		name := "reads"
		if n.Array.Source == nil {
			name += " " + n.Array.Name
		}
		if at := r.index(n.Args[0]); at != "i" {
			name += " [" + shortened(at, maxCell) + "]"
		}
		r.values(n, n.Array.Stage, name, "Each lane reads one element of "+r.arrayName(n.Array)+". All tiles work at the same time.")
	case n.Op == prim.Window:
		r.values(n, n.Stage, "window", "Each lane gets the fold of the window that starts there. A tile reads past its end for that, and needs no carry.")
	case n.Op == prim.Row:
		r.values(n, n.Stage, "row's fold", "A tile holds whole rows, so each lane gets the fold of its row with no carry.")
	case n.Op == prim.Map && (!n.Func.Builtin || n.Func.Map == nil) && n.Func.Fold == nil && !r.isStored(n) && !r.isFlags(n):
		r.values(n, n.Stage, "func", "The func of "+r.label(n.Stage)+" runs on each lane that is still live, in all tiles at once.")
	}
}

func (r *tracer) isFlags(n *prim.Node) bool {
	return slices.ContainsFunc(r.pass.Domains, func(d *prim.Domain) bool { return d.Keep == n })
}

// flags shows which of its parent's lanes d has.
func (r *tracer) flags(d *prim.Domain) {
	stage := r.label(d.Stage)
	row := Row{Name: "keeps", Kind: Flags, Says: stage + " keeps the lanes marked 1. The others go idle, and nothing is moved."}
	switch {
	case d.Kind == prim.Root || d.Kind == prim.Close || d.Kind == prim.Check:
		return
	case d.Kind == prim.Expand:
		r.add(d.ID, d.Stage, Row{Name: "copies", Kind: Values, Says: "Each lane finds how many elements it will write.", Cells: r.cellsOf(d.Count)})
		return
	case d.Kind == prim.Slice:
		row.Says = stage + " is only a test on the rank, which keeps the lanes marked 1."
	case skipsFirst(d) && isEdges(d.Parent):
		row.Name, row.Says = "closes", "Each edge but the first closes a group. From here on, a group is just the lane marked 1 that closes it."
	case isEdges(d):
		row.Name, row.Says = "edges", stage+" marks the lanes at the edges of groups, and an extra lane at the end. The others go idle. A group lives in the edge that closes it."
	}
	row.Cells = r.cells(d.Parent, func(i int, _ lane) string {
		kept := slices.ContainsFunc(r.recorded.lanes[d], func(l lane) bool { return l.parent == i })
		return r.format(prim.Bool, unsafe.Pointer(&kept))
	})
	r.add(d.ID, d.Stage, row)
}

func (r *tracer) carried(c carry) {
	if d := c.domain; d != nil {
		r.add(d.ID, d.Stage, Row{Name: "count", Kind: Carried, Steps: r.counts(d), Says: "Each tile counts its own live lanes. " + handedOn})
		r.add(d.ID, d.Stage, Row{
			Name: "rank", Kind: Ranks, Says: "A lane's rank is the carry that its tile got, plus the live lanes before it in the tile. That is a scan.",
			Cells: r.cells(d, func(_ int, l lane) string { return strconv.Itoa(l.rank) }),
		})
		return
	}
	n := c.node
	if n.Op == prim.Prev {
		r.previous(n)
		return
	}
	r.add(n.ID, n.Stage, Row{Name: foldName(r.describer, n.Func), Kind: Carried, Steps: r.steps(n), Says: "Each tile folds its own lanes, as if none came before. " + handedOn})
	if n.Inclusive {
		r.values(n, n.Stage, "scan", "Each lane joins the carry to the fold of its tile so far. That is a scan.")
	} else {
		r.values(n, n.Stage, "scan before", "Each lane joins the carry to the fold of the earlier lanes of its tile. That is a scan.")
	}
}

func (r *tracer) previous(n *prim.Node) {
	what := noun(n)
	own := Row{Name: "last " + what, Says: "Each tile notes the " + what + " in its last live lane. "}
	got := Row{Name: "previous " + what, Says: "Each live lane gets the " + what + " of the live lane before it. "}
	if part := ofGroup(n); part != "" {
		own = Row{Name: "open group", Says: "Each tile notes the " + part + " of the group that it leaves open, if it opened that itself. "}
		got = Row{Name: "group's " + part, Says: "Each edge gets its group's " + part + " from the edge before it. "}
	}
	r.add(n.ID, n.Stage, Row{Name: own.Name, Kind: Carried, Steps: r.steps(n), Says: own.Says + handedOn})
	cells := r.cells(n.Domain, func(i int, l lane) string {
		if l.rank == 0 && what != "position" {
			return "" // nothing comes before it
		}
		return r.format(n.Type, r.recorded.values[n][i])
	})
	r.shown[n] = true
	r.add(n.ID, n.Stage, Row{Name: got.Name, Kind: Values, Cells: cells, Says: got.Says + "The first in a tile takes the carry."})
}

const handedOn = "That is its summary, and the only thing that later tiles need from it."

func (r *tracer) counts(d *prim.Domain) (steps []Step) {
	for tile := range r.recorded.tiles {
		in, out := r.recorded.counts[d][tile], r.recorded.counts[d][tile+1]
		steps = append(steps, Step{In: strconv.Itoa(in), Summary: strconv.Itoa(out - in), Out: strconv.Itoa(out)})
	}
	return steps
}

func (r *tracer) steps(n *prim.Node) (steps []Step) {
	var s Step
	for tile := range r.recorded.tiles {
		summary, out, restarts := r.recorded.carried(n, tile)
		s = Step{s.Out, r.format(n.Type, summary), r.format(n.Type, out), restarts}
		steps = append(steps, s)
	}
	return steps
}

func (r *tracer) written(a *prim.Array) {
	row := Row{Name: "writes", Kind: Written, Cells: r.cellsOf(a.Of), Says: "Each live lane writes its value to " + r.arrayName(a) + "[" + r.writtenAt(a)[0] + "]."}
	if !a.Result {
		row.Name += " " + a.Name
	}
	if a.At != nil {
		r.add(0, a.Stage, Row{Name: "place", Kind: Ranks, Cells: r.cellsOf(a.At), Says: "Each live lane works out where its value goes."})
	}
	r.add(0, a.Stage, row)
}

func (r *tracer) total(n *prim.Node) {
	if n.Op == prim.Count {
		r.add(0, n.Stage, Row{Name: "count", Kind: Total, Steps: r.counts(n.Of), Says: "Each tile counts its own live lanes, and the counts are added up."})
	} else {
		r.add(0, n.Stage, Row{Name: foldName(r.describer, n.Func), Kind: Total, Steps: r.steps(n), Says: "Each tile folds its own live lanes, and the folds are combined. No lane waits for them."})
	}
}

// format writes the value at p in a few characters.
func (r *tracer) format(t *prim.Type, p unsafe.Pointer) string {
	if p == nil {
		return ""
	}
	v := t.Value(p)
	switch {
	case v.Kind() == reflect.Bool && v.Bool():
		return "1"
	case v.Kind() == reflect.Bool:
		return "0"
	case v.Kind() == reflect.Uint8 && r.text:
		return character(byte(v.Uint()))
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', 4, 64)
	case v.Kind() == reflect.String:
		return shortened(strconv.Quote(shortened(v.String(), maxCell)), maxCell)
	}
	return shortened(plain(fmt.Sprint(v)), maxCell+4) // room for any int
}

func character(c byte) string {
	switch {
	case c == ' ':
		return "␣"
	case c == 0:
		return `\0`
	case c >= 0x80:
		return fmt.Sprintf(`\x%x`, c)
	}
	return plain(string(rune(c)))
}
