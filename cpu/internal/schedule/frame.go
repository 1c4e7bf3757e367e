package schedule

import (
	"fmt"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A frame is a domain's share of a tile, with its lanes side by side. It lowers
// a kernel's values to values of loops over those lanes. Domains that have no
// frame stay in their parent's, under a mask.
type frame struct {
	*builder
	domain *kernel.Domain
	parent *frame    // that of the nearest ancestor to have one
	lanes  *ir.Value // how many
	tiles  Tiles     // that run its tasks

	lanesInTurn *ir.Value  // the same, for a turn that can't wait for lanes to be written
	slice       *slice     // nil if the lanes are packed
	first       *ir.Value  // a slice's lane 0 among the parent's
	expansion   *expansion // nil unless the domain is an Expand

	lowerer   ir.Rewriter
	splitter  ir.Rewriter
	keepsUse  map[*ir.Value]bool // the kernel's values that are computed to find these lanes
	inherited map[*ir.Value]*ir.Value
	columns   map[*ir.Value]*ir.Value
	chains    map[*ir.Value]*chain     // by the test that lists their lanes
	loops     map[*ir.Loop][]*ir.Value // the results of each func's loop
	counts    map[*kernel.Domain]carry
	prevs     map[*ir.Value]carry
	firsts    map[*ir.Value]*ir.Value
	scans     map[*ir.Value]*scan
	segments  map[*ir.Value]*scan       // those scans that only other frames have the fields of
	folds     map[*ir.Value][]*ir.Value // the fields of the parent's segments, by their first
}

// frameOf returns the frame that holds d's lanes.
func frameOf(b *builder, d *kernel.Domain) *frame {
	for !b.dense[d] {
		d = d.Parent
	}
	if f := b.frames[d]; f != nil {
		return f
	}
	f := newFrame(b, d)
	b.frames[d] = f
	var keeps []*ir.Value
	for outer := d; outer != nil; outer = outer.Parent {
		if outer.Kind == kernel.Filter {
			keeps = append(keeps, outer.Keep)
		}
	}
	for _, v := range ir.Order(keeps...) {
		f.keepsUse[v] = true
	}
	if d.Kind == kernel.Root {
		f.lanes = b.read(ir.I64, Lanes.column(nil))
		f.lanesInTurn, f.counts[d] = f.lanes, b.newCarry(ir.I64, nil)
	} else if f.parent, f.slice = frameOf(b, d.Parent), b.slices[d]; f.slice != nil {
		placeSlice(f)
	} else if d.Kind == kernel.Expand {
		f.lowerer.Replace = func(v *ir.Value) *ir.Value { return replaceInCopies(f, v) }
		placeCopies(f)
	} else {
		f.lanes = f.parent.tally(d)
		f.lanesInTurn = f.lanes
	}
	return f
}

func newFrame(b *builder, d *kernel.Domain) *frame {
	f := &frame{
		builder:   b,
		domain:    d,
		firsts:    map[*ir.Value]*ir.Value{},
		keepsUse:  map[*ir.Value]bool{},
		inherited: map[*ir.Value]*ir.Value{},
		columns:   map[*ir.Value]*ir.Value{},
		chains:    map[*ir.Value]*chain{},
		loops:     map[*ir.Loop][]*ir.Value{},
		counts:    map[*kernel.Domain]carry{},
		prevs:     map[*ir.Value]carry{},
		scans:     map[*ir.Value]*scan{},
		segments:  map[*ir.Value]*scan{},
		folds:     map[*ir.Value][]*ir.Value{},
	}
	f.lowerer = ir.Rewriter{To: &b.Builder, Replace: f.replace}
	f.splitter = ir.Rewriter{To: &b.Builder, Replace: func(v *ir.Value) *ir.Value { return split(f, v) }}
	return f
}

// name is how a listing calls d.
func name(d *kernel.Domain) string {
	if d.Kind == kernel.Root {
		return "the root"
	}
	return fmt.Sprintf("d%d %q", d.Index, d.Stage)
}

func (f *frame) newTask(note string) *task {
	return &task{Loop: Loop{Note: note, Lanes: f.lanes, ByRow: f.made.Row > 0 || f.expansion != nil}, tiles: f.tiles, over: "over " + name(f.domain), ofCopies: f.expansion != nil}
}

// lower returns the kernel's value v, for loops over f.
func (f *frame) lower(v *ir.Value) *ir.Value { return f.lowerer.Value(v) }

func (f *frame) replace(v *ir.Value) *ir.Value {
	switch ref := v.Ref.(type) {
	case *kernel.Param:
		return param(f.builder, ref)
	case kernel.End:
		return f.Bool(false)
	case kernel.Live:
		if f.liesIn(ref.Domain) {
			return f.Bool(true)
		}
		return f.lower(membership(f.builder, ref.Domain))
	case kernel.First:
		if f.parent != nil && open(ref.Domain).Kind == kernel.Root { // whose ranks are likely to be packed anyway
			return f.lower(f.isZero(f.Input(ir.I64, kernel.Rank(ref), 0)))
		}
	}
	if lowered := narrowRank(f, v); lowered != nil {
		return lowered
	}
	d := positional(v)
	memory, stride := viewed(v)
	switch {
	case d != nil && open(d) == f.domain:
		return f.position(v)
	case d != nil && !f.liesIn(d):
		return f.lower(underMask(f.builder, v, d))
	case reducesSegments(f, v):
		first := f.Input(ir.Bool, v.Ref, 0, v.Args...)
		if f.folds[first] == nil {
			f.folds[first] = segmentFolds(f, v)
		}
		return f.folds[first][v.Imm]
	case memory != nil && f.parent == nil:
		return view(f.builder, v, memory, stride)
	case d != nil || memory != nil || f.keepsUse[v] && worthKeeping(v):
		return f.inherit(f.parent.lower(v))
	}
	return nil
}

func (f *frame) liesIn(d *kernel.Domain) bool { return f.domain.Within(open(d)) }

// worthKeeping reports whether to pack v, which is at hand, and not its arguments.
func worthKeeping(v *ir.Value) bool {
	if v.Type == ir.Bool && !guarded(v) {
		return len(slices.DeleteFunc(ir.Order(v), func(x *ir.Value) bool { return !guarded(x) })) > 2
	}
	return guarded(v) || len(v.Args) > 0 && v.Type.Size() <= v.Args[len(v.Args)-1].Type.Size()
}

// position lowers an Input that depends on the order of f's own lanes.
func (f *frame) position(v *ir.Value) *ir.Value {
	switch ref := v.Ref.(type) {
	case kernel.Rank:
		return f.Op(ir.Add, count(f.builder, f.domain).in, f.Convert(ir.SignExt, ir.I64, f.lane()))
	case kernel.First:
		return f.and(f.head(), f.isZero(count(f.builder, f.domain).in))
	case *kernel.Call:
		return results(f, ref)[v.Imm]
	case *kernel.Window:
		return windows(f, ref, v.Args)[v.Imm]
	case *kernel.Scan:
		s := scanOf(f, v)
		if ref.Inclusive {
			return s.fields[v.Imm]
		}
		return f.Op(ir.Select, f.head(), s.carries[v.Imm].in, f.shift(s.fields[v.Imm]))
	}
	return f.prev(f.lower(v.Args[0]))
}

// live returns the kernel's value Live(d).
func live(b *builder, d *kernel.Domain) *ir.Value {
	return b.Input(ir.Bool, kernel.Live{Domain: d}, 0)
}

// membership returns Live(d) in terms of d's parent, for a lane that d didn't add.
func membership(b *builder, d *kernel.Domain) *ir.Value {
	switch d.Kind {
	case kernel.Filter:
		return b.and(live(b, d.Parent), d.Keep)
	case kernel.Expand: // as its parent sees it
		return b.and(live(b, d.Parent), b.not(b.isZero(d.Count)))
	case kernel.Slice:
		rank := b.Input(ir.I64, kernel.Rank{Domain: d.Parent}, 0)
		s := b.slices[d]
		return b.and(live(b, d.Parent), b.Op(ir.LtS, taken(b, s, rank), taken(b, s, b.Op(ir.Add, rank, b.Int(1)))))
	}
	return live(b, d.Parent)
}

// mask returns whether a lane of a vector loop over f is in d.
func (f *frame) mask(d *kernel.Domain) *ir.Value {
	return f.and(f.valid(), forVectors(f, f.lower(live(f.builder, d))))
}

// tally returns how many of f's lanes are in d.
func (f *frame) tally(d *kernel.Domain) *ir.Value {
	if open(d) == f.domain {
		return f.lanes
	}
	t, count := f.newTask("count "+name(d)), f.slot()
	t.Packs = []Pack{{Keep: f.mask(d), Counts: []Slot{count}}}
	return f.read(ir.I64, count.column(t))
}

// count returns the carry that counts d's lanes.
func count(b *builder, d *kernel.Domain) carry {
	d = open(d)
	f := frameOf(b, d)
	c, ok := f.counts[d]
	if !ok {
		c = b.newCarry(ir.I64, newTurn("count "+name(d)))
		f.counts[d] = c
		b.handOn(c, b.Op(ir.Add, c.in, f.tally(d)))
	}
	return c
}

// inherit returns v, a value of the parent, for loops over f. A rank stays a
// 16-bit lane number until it has been moved.
func (f *frame) inherit(v *ir.Value) *ir.Value {
	if f.uniforms.Has(v) {
		return v
	}
	got := f.inherited[v]
	switch {
	case got != nil:
	case f.slice != nil:
		got = sample(f, v)
	case v.Op == ir.ZeroExt && v.Args[0].Type != ir.Bool, v.Op == ir.SignExt:
		got = f.Convert(v.Op, v.Type, f.inherit(v.Args[0]))
	case v.Op == ir.Add && v.Type == ir.I64 && (f.uniforms.Has(v.Args[0]) || f.uniforms.Has(v.Args[1])):
		got = f.Op(ir.Add, f.inherit(v.Args[0]), f.inherit(v.Args[1]))
	case v.Type == ir.Bool:
		got = f.loaded(ir.Bool, f.inherit(f.stored(v)))
	case v.Type.IsFloat() && isView(v): // whose bits may be wanted too
		got = f.Convert(ir.Bitcast, v.Type, f.inherit(f.Input(intOfSize(v.Type.Size()), v.Ref, v.Imm, v.Args...)))
	case v == f.lane():
		got = f.Convert(ir.ZeroExt, ir.I32, f.pack(f.Convert(ir.Trunc, ir.I16, v)))
	default:
		got = f.pack(v)
	}
	f.inherited[v] = got
	return got
}

func isView(v *ir.Value) bool {
	c, ok := v.Ref.(Column)
	return ok && c.View
}

func (f *frame) pack(v *ir.Value) *ir.Value {
	t := f.parent.newTask("pack " + name(f.domain))
	c := f.newColumn(v.Type.Size(), t)
	c.Rising = v.Op == ir.Trunc && v.Type == ir.I16 && v.Args[0] == f.lane()
	t.Packs = []Pack{{Keep: f.parent.mask(f.domain), Writes: []Write{{c, forVectors(f.parent, v)}}}}
	return f.read(v.Type, c)
}

// column returns v as a dense column, or as a test of one if v is a Bool.
func (f *frame) column(v *ir.Value) *ir.Value {
	x := forVectors(f, v)
	x = f.storedBeside(x, x)
	if !isDense(x) && f.columns[x] == nil {
		t := f.newTask("compute values for a later loop")
		f.columns[x] = f.write(t, f.newColumn(x.Type.Size(), t), x)
	}
	if c := f.columns[x]; c != nil {
		x = c
	}
	return f.loaded(v.Type, x)
}
