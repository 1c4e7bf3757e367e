package schedule

import (
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A reduction of groups is a segmented scan that is wanted only where groups end, on the lanes of a packed frame.
// If those were many in the worker's last tile, it scans; if few, it reduces each segment by a plain vector loop.
// To count them in this tile first would leave the core idle while it reads.

// longSegment is the mean length, in vectors, from which that loop is the faster.
const longSegment = 6

// reducesSegments reports whether f gets v, an Input of its parent, so. Both ways must give the same bits.
func reducesSegments(f *frame, v *ir.Value) bool {
	s, ok := v.Ref.(*kernel.Scan)
	return ok && s.Segmented && f.parent != nil && open(s.Domain) == f.parent.domain && f.slice == nil && f.made.Row == 0 && f.made.Copies == nil &&
		s.Op.Commutes() && scansInVectors(f.builder, s.Op) && f.parent.scans[scanKey(f.parent, v)] == nil
}

// segmentFolds returns the fields of the Scan that v is one of, on the lanes of f.
func segmentFolds(f *frame, v *ir.Value) []*ir.Value {
	p, ref, key := f.parent, v.Ref.(*kernel.Scan), scanKey(f.parent, v)
	op, values, heads := ref.Op, each(key.Args[:len(key.Args)-1], p.movable), forVectors(p, key.Args[len(key.Args)-1])
	end := f.inherit(p.lane()) // of what each lane folds
	if ref.Inclusive {
		end = f.plus(end, f.Const(ir.I32, 1))
	}
	if f.made.Long == 0 {
		predictLong(f, values[0].Type.Size())
	}
	isLong, short := f.read(ir.Bool, f.made.Long.column(nil)), p.in(OfShortSegments)
	scanned, _, shortLast := scanTile(short, op, values, heads)
	packing, reducing := short.newTask("pack "+name(f.domain)), f.in(OfLongSegments).newTask("reduce long segments")
	reduced, longLast, longFirst := reduceSegments(f, reducing, op, values, heads, end)
	reducing.after = append(reducing.after, packing)
	local, pack := make([]*ir.Value, len(values)), Pack{Keep: p.mask(f.domain)}
	for i, x := range scanned {
		if !ref.Inclusive {
			x = p.shift(x)
		}
		c := f.newColumn(x.Type.Size(), reducing)
		local[i], pack.Writes = f.write(reducing, c, reduced[i]), append(pack.Writes, Write{c, x})
	}
	packing.Packs = []Pack{pack}

	joinable := f.Op(ir.Select, isLong, longFirst, beforeFirst(short, heads))
	if p.segments[key] == nil {
		p.segments[key] = carryScan(p, op, f.choose(isLong, longLast, shortLast), joinable)
	}
	before := incoming(p.segments[key].carries)
	goesOn := f.and(p.begun(), f.not(f.Op(ir.LtS, f.Resize(ir.I32, joinable), end)))
	return f.choose(f.isZero(end), before, f.join(op, before, local, goesOn))
}

// predictLong has each tile note whether f had few of its lanes, which have elements of so many bytes, and the next go by that.
func predictLong(f *frame, size int) {
	s, t := f.made, &task{Loop: Loop{Note: "note whether segments are long", Scalar: true}, over: "once"}
	long := f.write(t, f.slot().column(nil), f.Op(ir.LtS, f.OpConst(ir.Mul, f.lanes, uint64(longSegment*f.VectorSize/size)), f.parent.lanes))
	s.Long, f.goals = f.slot(), append(f.goals, t)
	s.Locate.Writes = append(s.Locate.Writes, Write{s.Long.column(nil), f.stored(long)})
}

// in returns f for tasks that only some tiles run.
func (f frame) in(tiles Tiles) *frame {
	f.tiles = tiles
	return &f
}

// reduceSegments has t find, for each lane of f, the fold of the parent's values from the last head up to end.
// It also returns that up to the end of the tile, and the lanes before the first head.
func reduceSegments(f *frame, t *task, op *kernel.Operator, values []*ir.Value, heads, end *ir.Value) (folds, last []*ir.Value, joinable *ir.Value) {
	p, listing := f.parent, f.parent.in(OfLongSegments).newTask("list the heads of segments")
	list, listed := f.newColumn(ir.I16.Size(), listing), f.slot()
	listing.Packs = []Pack{{Keep: f.and(f.valid(), heads), Writes: []Write{{list, f.Convert(ir.Trunc, ir.I16, f.lane())}}, Counts: []Slot{listed}}}
	head := func(k *ir.Value) *ir.Value { // or the end of the tile
		exists := f.Op(ir.LtS, k, f.read(ir.I64, listed.column(listing)))
		return f.Op(ir.Select, exists, f.Convert(ir.ZeroExt, ir.I64, f.element(f.read(ir.I16, list), k, exists)), p.lanes)
	}

	t.Scalar, t.Lanes = true, f.plus(f.lanes, f.Int(1))
	end = f.Op(ir.Select, f.Op(ir.LtS, f.Resize(ir.I64, f.lane()), f.lanes), f.Resize(ir.I64, end), p.lanes)
	last = accumulate(f.builder, t, append([]*ir.Value{end, end}, values...), func(now []*ir.Value) []*ir.Value {
		done, passed, open := now[0], now[1], now[2:]
		found := f.Loop([]*ir.Value{done, passed}, func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
			return f.Op(ir.LtS, head(vars[1]), end), []*ir.Value{head(vars[1]), f.plus(vars[1], f.Int(1))}
		})
		folds = reduceLanes(p, op, f.masked(op, open, f.and(f.Op(ir.Eq, found[1], passed), f.not(f.head()))), values, found[0], end)
		return append([]*ir.Value{end, found[1]}, folds...)
	})[2:]
	return folds, last, head(f.Int(0))
}

// reduceLanes returns a scalar loop that adds to folds the values, which are movable, from one lane of f up to another.
func reduceLanes(f *frame, op *kernel.Operator, folds, values []*ir.Value, from, to *ir.Value) []*ir.Value {
	lanes := min(WordLanes, 8*f.VectorSize/values[0].Type.Size())
	add := func(folds []*ir.Value, at, some *ir.Value) (next []*ir.Value) {
		for i, v := range values {
			k := &block{Block: Block{Lanes: lanes, Combine: op.Func.Results[i].Op}, to: f.builder}
			next = append(next, f.Op(k.Combine, folds[i], k.result(v.Type, k.Op(ir.Select, k.among(some), k.moved(v, at), k.Const(v.Type, op.Identity[i])))))
		}
		return next
	}
	vars := f.Loop(append([]*ir.Value{from}, folds...), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		next := f.plus(vars[0], f.Int(lanes))
		return f.Op(ir.LtS, next, to), append([]*ir.Value{next}, add(vars[1:], vars[0], nil)...)
	})
	return add(vars[1:], vars[0], f.minus(to, vars[0]))
}

// moved returns v, which is movable, for the lanes of its frame from a lane on.
func (k *block) moved(v, from *ir.Value) *ir.Value {
	b := k.to
	r := ir.Rewriter{To: &k.Builder, Replace: func(x *ir.Value) *ir.Value {
		switch c, isColumn := x.Ref.(Column); {
		case b.uniforms.Has(x):
			return k.operand(x)
		case isColumn:
			return k.Input(x.Type, Column{Offset: c.Offset, Stride: c.Stride}, 0, k.operand(b.plus(b.address(x), b.OpConst(ir.Mul, from, uint64(c.Stride)))))
		case x == b.lane():
			return k.Op(ir.Add, k.lane(), k.operand(b.Resize(ir.I32, from)))
		}
		return nil
	}}
	return r.Value(v)
}
