package emit

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A table is a [kernel.Table], as cuda/table.cuh fills it.
type table struct {
	*kernel.Table
	key, value []*ir.Value // the key is in words
	inOrder    bool
	roomy      bool // as in Options
	striped    bool // its values are computed in stripes
	spans      bool // each warp takes consecutive lanes, and meets no other

	// queued are the values that go from their lanes' owners to one thread each, if it folds in order.
	queued []*ir.Value
}

// A TableLayout is what the host must know of a kernel's table.
type TableLayout struct {
	RowBytes        int
	KeyAt, FoldAt   int  // in a row
	Strings         uint // a bit for each word of a key that is a string's address
	Blocks          int  // the most that are worth launching
	MostKeys        int  // if it folds in order; else 0
	PartialBytes    int  // for a block, if it does
	Keys, KeysBytes int  // places in a [Report]'s Results: of how many keys there are, and of the bytes of their strings
}

// A Table is the struct of that name in cuda/types.cuh.
type Table struct {
	Rows, Slots, Counts, Partials uintptr
	Bits, Room, Rounds            int
	Seed                          uint64
}

func lowerTable(l *lowered) *table {
	t := &table{Table: l.Table, value: l.rewrite.Values(l.Table.Value.Values), inOrder: !l.Table.Op.Commutes()}
	word := ir.I64
	if t.Key.Size <= 4 {
		word = ir.I32
	}
	size := word.Size()
	t.key = slices.Repeat([]*ir.Value{l.b.Const(word, 0)}, max(1, (t.Key.Size+size-1)/size))
	for i, f := range t.Key.Fields {
		x := l.b.Resize(word, l.b.ToWord(l.rewrite.Value(t.Key.Values[i])))
		t.key[f.Offset/size] = l.b.Op(ir.Or, t.key[f.Offset/size], l.b.OpConst(ir.Shl, x, uint64(f.Offset%size*8)))
	}
	t.striped = l.factsOf(t.values()...).striped || l.sparse(t.Domain, t.values())
	for _, v := range t.values() {
		if t.inOrder && !t.striped && l.facts(v).varies && !slices.Contains(t.queued, v) {
			t.queued = append(t.queued, v)
		}
	}
	return t
}

func (t *table) values() []*ir.Value { return slices.Concat(t.key, t.value) }

func (t *table) keyBytes() int  { return len(t.key) * t.key[0].Type.Size() }
func (t *table) foldWords() int { return (t.Value.Size + 7) / 8 }

func (t *table) monoidBytes() int { return 4 * fold{op: t.Op}.monoid().words }

// planes returns the words of the first n queued values.
func (t *table) planes(n int) (planes int) {
	for _, v := range t.queued[:n] {
		planes += words(v.Type)
	}
	return planes
}

// slotBytes is the shared memory for each slot of a BlockTable.
func (t *table) slotBytes() int {
	bytes := t.key[0].Type.Size() + 4
	if len(t.key) > 1 {
		bytes += t.keyBytes()
	}
	if t.inOrder {
		return bytes + 4
	}
	return bytes + 8*t.foldWords()
}

// tableBytes bounds the size of a BlockTable, whose unused arrays have one element.
func (s shape) tableBytes(t *table) int {
	if t == nil {
		return 0
	}
	return s.cacheSlots*t.slotBytes() + (s.threads/32*s.numbers+1)*t.monoidBytes() + t.keyBytes() + 8*t.foldWords() + 32
}

func (e *emitter) tableLayout(target Target) *TableLayout {
	t := e.table
	l := &TableLayout{KeyAt: 16, Blocks: target.SMs * e.blocksPerSM, MostKeys: e.numbers, PartialBytes: e.numbers * t.monoidBytes()}
	l.FoldAt = l.KeyAt + (t.keyBytes()+7)/8*8
	l.RowBytes = (l.FoldAt + 8*t.foldWords() + 8*min(e.numbers, 1) + 15) / 16 * 16
	for _, offset := range t.Strings {
		l.Strings |= 1 << (offset / 8)
	}
	return l
}

// fillTable adds the tile's lanes.
func fillTable(e *emitter) {
	t := e.table
	declareFold(e, t.Op, false)
	add := func(live, position string, values []string) string {
		method, key, value := "add", values[:len(t.key)], values[len(t.key):]
		if t.inOrder {
			method = "addInOrder"
		}
		return fmt.Sprintf("table.%s(t, %s, %s, {{%s}}, {%s});", method, live, position, strings.Join(key, ", "), strings.Join(value, ", "))
	}
	var out text
	switch {
	case t.striped:
		forStripes(e, t.Domain, t.values(), func(st *stripe, values []string) string {
			return add(st.live(), fmt.Sprintf("%s.position(t, %s)", st.name, st.lane()), values)
		})
	case t.inOrder:
		queueLanes(e, &out)
		out.open("for (u32 rank = t.peer; rank - t.peer < queue.count; rank += 32)")
		s := newScope(e, &out, "")
		for i, v := range t.queued {
			s.names[v] = s.define(v.Type, fmt.Sprintf("dequeue<%s>(t, %d, rank)", typeName(v.Type), t.planes(i)))
		}
		out.line("%s", add("rank < queue.count", "t.warpStart + rank", s.values(t.values())))
		out.close("")
	default:
		lanes := live(e, t.Domain)
		out.open("if (__any_sync(WholeWarp, %s != 0))", lanes)
		forLanes(e, &out, nil, t.values(), func(lane string, values []string) string {
			return add(fmt.Sprintf("has(%s, %s)", lanes, lane), "t.start + "+lane, values)
		})
		out.close("")
	}
	e.body.add(&out)
}

// queueLanes packs the queued values in the staging area.
func queueLanes(e *emitter, out *text) {
	t := e.table
	if e.isDense(t.Domain) {
		out.line("const Ranks queue = %s;", ranksOf(e, t.Domain))
	} else {
		out.line("const Ranks queue = ranksInWarp(t, %s);", live(e, t.Domain))
	}
	out.line("u32 place = queue.thread;")
	forLanes(e, out, t.Domain, t.queued, func(_ string, values []string) (lines string) {
		for i, value := range values {
			lines += fmt.Sprintf("enqueue(t, %d, place, %s);\n", t.planes(i), value)
		}
		return lines + "place++;"
	})
	out.line("__syncwarp();")
}

// declareTable declares what cuda/keys.cuh and cuda/table.cuh leave open, and then includes them.
func declareTable(e *emitter, out *text) {
	t, f := e.table, declareFold(e, e.table.Op, false)
	out.line("using Word = %s;\nconstexpr int KeyWords = %d, Strings = %#x;\n", typeName(t.key[0].Type), len(t.key), e.code.Table.Strings)
	out.include("keys")
	out.line("// ---- The table's types ----\n")
	out.line("using Fold = %s;\nusing Monoid = %s;", f.name, f.monoid().typ)
	out.line("constexpr bool InOrder = %t, Bins = %t;", t.inOrder, t.Bins != nil)
	out.line("constexpr int FoldWords = %d, RowBytes = %d;", t.foldWords(), e.code.Table.RowBytes)
	out.line("constexpr int BucketBytes = %d, CacheBits = %d, NumberBits = %d;", max(e.bucketBytes, t.key[0].Type.Size()), bits.Len(uint(e.cacheSlots))-1, max(bits.Len(uint(e.numbers))-1, 0))
	out.line("constexpr int TableOffset = %d, TableBytes = %d;\n", e.tableOffset(e.rows, e.windows), e.tableBytes(t))
	if f.seeded() {
		out.line("DEVICE Monoid monoid(Fold x) { return x; }")
	} else {
		out.line("DEVICE Monoid monoid(Fold x) { return {x, true}; }")
	}
	out.line("DEVICE bool readable(const Args &args, u64 address, u64 size) { return %s; }", readable(e, "address", "size"))

	var gets, sets, folds []string
	for i, field := range t.Value.Fields {
		place, x := fmt.Sprintf("(%s *)((u8 *)fold + %d)", bitsName(field.Type), field.Offset), fromField(field.Type, fmt.Sprint("x.f", i))
		gets, sets = append(gets, fromBits(field.Type, "*"+place)), append(sets, fmt.Sprintf("*%s = %s;", place, toBits(field.Type, x)))
		switch r := t.Op.Func.Results[i]; {
		case t.inOrder:
		case r.Op == ir.Add && r.Type.Size() >= 4:
			folds = append(folds, fmt.Sprintf("increase<Shared>(%s, %s);", place, x))
		default:
			joined := fmt.Sprintf("%s(%s)", typeName(r.Type), expression(r, []string{fromBits(r.Type, "old"), x}))
			folds = append(folds, fmt.Sprintf("update(%s, [&](%s old) { return %s; });", place, bitsName(r.Type), toBits(r.Type, joined)))
		}
	}
	out.line("DEVICE Fold getFold(u64 *fold) { return {%s}; }", strings.Join(gets, ", "))
	out.line("DEVICE void setFold(u64 *fold, Fold x) { %s }", strings.Join(sets, " "))
	out.line("template <bool Shared> DEVICE void accumulate(u64 *fold, Fold x) { %s }\n", strings.Join(folds, " "))
	out.include("table")
}

// takeTiles opens the loop in which a block takes its tiles.
func takeTiles(e *emitter, out *text) {
	out.line("BlockTable &table = BlockTable::open();")
	if e.table.spans {
		out.open("for (Span span(args); span.next();)")
		out.line("Tile t = span.tile();")
	} else {
		out.open("for (u32 index; (index = table.nextTile(args)) < args.tiles;)")
		out.line("Tile t(args, index);")
	}
}
