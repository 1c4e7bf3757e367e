// Package emit turns a kernel into CUDA C++. It takes a [kernel.Kernel] and
// hands on the source of one __global__ function, with what a launch must know.
//
// The device code that is the same for all kernels is in cuda/, and is the
// place to start reading. The generated part is a straight line:
//
//	fetch the contiguous inputs into registers
//	for each level of carries: fold the thread's lanes, post, receive
//	store, and fold the totals
//
// Bools that steer it are masks, computed for all of a thread's lanes at once
// and when first needed. Other values are computed inside a loop over lanes by
// whichever step uses them, and the compiler merges the repeats.
// Funcs that loop or look into a group run in stripes, with one lane to a thread.
package emit

import (
	"embed"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

//go:embed cuda/*.cuh
var headers embed.FS

// Entry is the name of the generated function.
const Entry = "pass"

// Code is a generated kernel.
type Code struct {
	Source  string
	Threads int  // in a block
	Tile    int  // the lanes of a block
	Shared  int  // bytes of dynamic shared memory for a block
	Closes  int  // lanes that follow the root's
	Loops   bool // it runs a user's loops, and so heeds a Report's Cancelled
	Piece   int  // the most copies that a block writes, or 0 if there is no Expand

	// Align is what each Param must be a multiple of, or 0; see [Options].
	Align []uint64

	// CarryWords is the size of all the carries, in 32-bit words. A tile takes
	// as many 64-bit words of status for them; see [Code.MaxTiles].
	CarryWords int

	// These give places in a [Report]'s Results: of the count of lanes of each
	// Store, Stop and Total, and of each Total's fields.
	Stored, Stops, Counts []int
	Fields                [][]int

	Table *TableLayout // nil if there is none

	uniforms []*ir.Value
}

// An emitter writes one kernel.
type emitter struct {
	*lowered
	shape
	levels    [][]*prefix // the prefixes that share each look-back
	stores    []*store
	unaligned bool

	types   text // what the entry point needs declared before it
	waiting text // work for while the inputs are on their way
	body    text
	serial  int // for fresh names

	masks        map[*ir.Value]string
	ranks        map[*kernel.Domain]string
	befores      map[*ir.Value]string // for a Prev, its value on the thread's first lane
	operators    map[*kernel.Operator]string
	pending      []kernel.Fault // striped ones that can be known by now
	tables       int
	walks, quads bool // whether they have been used
	code         Code
}

// Options are what one kernel's code may vary by.
type Options struct {
	Tile      int  // if above 0, about how many lanes are wanted in one
	Unaligned bool // the code is to ask nothing of the alignment of Memory
	Roomy     bool // a table that folds in order is to hold as many keys as it can, though that is slower
}

// Generate returns the CUDA for k.
func Generate(k *kernel.Kernel, target Target, options Options) (*Code, error) {
	e := &emitter{
		unaligned: options.Unaligned,
		code:      Code{Align: make([]uint64, len(k.Params))},
		lowered:   lower(k),
		masks:     map[*ir.Value]string{},
		ranks:     map[*kernel.Domain]string{},
		befores:   map[*ir.Value]string{},
		operators: map[*kernel.Operator]string{},
	}
	planStores(e)
	e.planCarries()
	if t := e.table; t != nil {
		if t.roomy, t.spans = options.Roomy, len(e.levels)+len(e.Stops)+len(e.windows) == 0; t.inOrder && !t.spans {
			return nil, errors.New("gpu: a table whose operator doesn't commute can't share a kernel with carries")
		}
	}
	e.shape = target.shape(demandOf(e), options.Tile)

	foldWindows(e)
	for level, prefixes := range e.levels {
		e.faults(level)
		e.carry(level+1, prefixes)
	}
	e.faults(len(e.levels))
	for _, s := range e.stores {
		emitStore(e, s)
	}
	if e.table != nil {
		fillTable(e)
	}
	results := report(e)
	if e.table != nil {
		e.code.Table = e.tableLayout(target)
		e.code.Table.Keys, e.code.Table.KeysBytes = results, results+1
	}

	e.code.Tile = e.tile
	if e.expansion != nil {
		e.code.Piece = target.PieceTiles * e.tile
	}
	c := e.code
	c.uniforms = e.uniforms
	c.Source, c.Loops = e.source(), e.loopWords > 0
	c.Threads, c.Shared, c.Closes = e.threads, e.tableOffset(e.rows, e.windows)+e.tableBytes(e.table), len(e.closing)
	shared := c.Shared + e.staticShared(c.CarryWords)
	if results > MaxResults || c.CarryWords > MaxCarryWords || shared > target.SharedPerBlock {
		return nil, fmt.Errorf("gpu: a pass with %d words of carries and %d of results is too wide for one kernel", c.CarryWords, results)
	}
	return &c, nil
}

// faults raises those that can be known after so many look-backs. They come as
// early as they can, since a loop may never end on what a faulted lane makes.
func (e *emitter) faults(level int) {
	for _, f := range e.Faults {
		if max(e.level(f.Domain), e.facts(f.When).level) != level {
			continue
		}
		if e.facts(f.When).striped {
			e.pending = append(e.pending, f)
		} else {
			e.body.line("if (%s & %s) fault(t);", live(e, f.Domain), mask(e, f.When))
		}
	}
}

func (e *emitter) source() string {
	var out text
	out.line("// %s", quote(e.Title))
	out.line("//\n// Generated by rangefuse. The pass itself is at the end, after what all passes share.\n")
	e.preamble(&out)
	out.include("monoids")
	carries := e.code.CarryWords > 0
	if carries {
		out.include("lookback")
	}
	if e.expansion != nil {
		out.include("expand")
	}
	if e.rowWidth > 0 {
		out.include("rows")
	}
	if e.windows != nil {
		out.include("windows")
	}
	if e.hasStripes() {
		out.include("stripes")
	}
	if e.quads {
		out.include("quads")
	}
	if e.walks {
		out.line("constexpr int TeamCost = %d; // in steps\n", e.teamCost)
		out.include("walks")
	}
	out.line("// ---- The pass ----\n")
	if out.add(&e.types); e.table != nil {
		declareTable(e, &out)
	}

	out.line("%s", EntryPoint(Entry, "Args", argumentWords(e), e.blocksPerSM))
	out.depth++
	switch {
	case e.table != nil:
		takeTiles(e, &out)
	case e.expansion != nil:
		claimPiece(e, &out)
	case carries:
		out.line("Tile t(args, takeTicket(args));")
	case e.rowWidth > 0:
		out.line("Tile t(args, blockIdx.x, %d);", e.tile)
	default:
		out.line("Tile t(args, blockIdx.x);")
	}
	fetch(e, &out)
	if out.add(&e.body); e.table != nil {
		out.close("")
		out.line("table.close(args, %d);", e.code.Table.Keys)
	}
	out.close("")
	return out.String()
}

// preamble declares what all kernels share.
func (e *emitter) preamble(out *text) {
	out.line("constexpr int Threads = %d, Lanes = %d; // in a block, and in a thread", e.threads, e.lanes)
	out.line("constexpr int StagingBytes = %d; // for a warp", e.staging)
	out.line("constexpr int BackOff = %d; // ns between looks at a tile that is pending", e.backOff)
	out.line("constexpr int Ahead = %d; // lanes between a prefetch and its use", e.ahead)
	if e.expansion != nil {
		out.line("constexpr int PieceCopies = %d; // the most that a block writes", e.code.Piece)
	}
	if e.rowWidth > 0 {
		out.line("constexpr int RowWidth = %d;", e.rowWidth)
	}
	out.line("constexpr int MaxResults = %d;\n", MaxResults)
	out.include("types")
	out.line("using Mask = u%d;\n", max(32, (e.lanes+31)/32*32))
	arguments(e, out)
	out.include("arithmetic", "tile", "memory")
}

// fresh returns a new name. With a number, stem must not spell one of the prelude's, as i does in i64.
func (e *emitter) fresh(stem string) string {
	e.serial++
	return stem + strconv.Itoa(e.serial)
}

// quote makes any text safe at the end of a // comment: it has no line break,
// and its closing quotation mark keeps a backslash from joining the next line.
func quote(s string) string { return strconv.Quote(s) }

// A text is lines of C++, indented by their braces.
type text struct {
	lines []string
	depth int
}

func (t *text) line(format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		if line != "" {
			line = strings.Repeat("  ", t.depth) + line
		}
		t.lines = append(t.lines, line)
	}
}

func (t *text) open(format string, args ...any) {
	t.line(format+" {", args...)
	t.depth++
}

func (t *text) close(after string) {
	t.depth--
	t.line("}%s", after)
}

func (t *text) add(other *text) {
	for _, line := range other.lines {
		t.line("%s", line)
	}
}

func (t *text) include(names ...string) {
	for _, name := range names {
		header, err := headers.ReadFile("cuda/" + name + ".cuh")
		if err != nil {
			panic(err)
		}
		t.lines = append(t.lines, string(header))
	}
}

func (t *text) String() string { return strings.Join(t.lines, "\n") + "\n" }
