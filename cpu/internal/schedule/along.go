package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// To go along a walk is to make a block of its trips at once, one in each element of a vector:
//
//	for i < len(s) && s[i] != ',' { i++ }
//
// compares 64 bytes with the comma, and counts the trailing zeros of the mask.

// goesAlong reports whether w can.
func (w *walk) goesAlong() bool {
	const longestStep = 32
	reductions, ok := w.Reductions()
	backward := w.Streams[0].Step < 0
	for _, s := range w.Streams {
		step := max(s.Step, -s.Step)
		ok = ok && s.Step < 0 == backward && step <= longestStep &&
			!slices.ContainsFunc(s.Loads, func(load *ir.Value) bool { return load.Type.Size() > step })
	}
	return ok && (!backward || len(reductions) == 0) &&
		!slices.ContainsFunc(w.Body, func(v *ir.Value) bool { return v.Op != ir.Load && !w.Vectorizes(v) })
}

// onlyCounts reports whether w, which goes along, needs only the bits of masks. That is cheap enough for the shortest groups.
func (w *walk) onlyCounts() bool {
	reductions, _ := w.Reductions()
	return !slices.ContainsFunc(reductions, func(r ir.Reduction) bool { return !isCount(r) })
}

func isCount(r ir.Reduction) bool {
	return r.Op == ir.Add && r.Term.Op == ir.ZeroExt && r.Term.Args[0].Type == ir.Bool
}

// firstBlock makes one block of the trips of w, which only searches. Most searches end there, and this takes no
// branch. It returns how many trips each lane has done, and whether it may have more to do.
func firstBlock(f *frame, w *walk) (done, unfinished *ir.Value) {
	lanes, some := blockLanes(w), w.not(w.isZero(w.trips))
	safe := w.and(some, w.blockIsReadable(w.Int(0), nil, lanes))
	passed := finishLanes(f, []*ir.Value{w.int32(0)}, safe, func([]*ir.Value) []*ir.Value {
		alone := w.hoisted(func(v *ir.Value) *ir.Value { return forScalars(f, v) })
		return []*ir.Value{w.Resize(ir.I32, passing(alone, w.Int(0), lanes))}
	})[0]
	done = w.Op(ir.MinS, w.trips, w.Resize(ir.I64, w.OpConst(ir.MinS, passed, uint64(lanes))))
	return done, w.and(w.Op(ir.LtS, done, w.trips), w.Op(ir.Or, w.not(safe), w.Op(ir.Eq, done, w.Int(lanes))))
}

func (w *walk) blockIsReadable(done *ir.Value, state []*ir.Value, lanes int) *ir.Value {
	all := w.Bool(true)
	for i, s := range w.Streams {
		low, high := span(s, lanes)
		if max(s.Step, -s.Step) > smallestLoad(s) { // which is cut from whole vectors
			high += w.VectorSize
		}
		all = w.and(all, w.readable(i, done, state, low, high))
	}
	return all
}

// along returns the variables after w, for a scalar loop that has done so many trips. Where a block can't be read, it makes one plain trip and tries again.
func along(w *walk, done *ir.Value) []*ir.Value {
	state := w.state(w.init)
	if len(w.Tests) == 0 && !w.onlyCounts() {
		done, state = wholeBlocks(w, done, state)
	}
	vars := w.builder.Loop(blocks(w, done, state), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		done, unfinished, state := vars[0], vars[1], vars[2:]
		inBounds := w.and(unfinished, w.Op(ir.LtS, done, w.trips))
		r := w.trip(done, state)
		for i, s := range w.Streams {
			for j, load := range s.Loads {
				r.Set(load, w.Load(load.Type, w.starts[i], done, int64(s.Step), int64(s.Offsets[j]), w.and(inBounds, r.Value(load.Args[2]))))
			}
		}
		return w.and(inBounds, w.passes(r)), blocks(w, w.plus(done, w.Int(1)), r.Values(w.state(w.Next)))
	})
	vars[0].Ref.(*ir.Loop).Seldom = true
	return w.vars(vars[0], vars[2:])
}

// blocks makes trips by blocks, after so many. It returns how many are done then, whether more may follow, and the state.
func blocks(w *walk, done *ir.Value, state []*ir.Value) []*ir.Value {
	lanes := blockLanes(w)
	whole := w.Int(lanes)
	// The next block's place doesn't depend on what this one finds, so that its loads needn't wait.
	vars := w.builder.Loop(append([]*ir.Value{done, whole}, state...), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		at, made, state := vars[0], vars[1], slices.Clone(vars[2:])
		goesOn := w.and(w.and(w.Op(ir.Eq, made, whole), w.Op(ir.LtS, at, w.trips)), w.blockIsReadable(at, state, lanes))
		made = w.Op(ir.MinS, w.Op(ir.MinS, w.minus(w.trips, at), whole), passing(w, at, lanes))
		reductions, _ := w.Reductions()
		for i, r := range reductions {
			state[i] = w.Op(r.Op, state[i], reduceBlock(w, r, at, made, lanes))
		}
		return goesOn, append([]*ir.Value{w.plus(at, whole), made}, state...)
	})
	return append([]*ir.Value{w.plus(w.minus(vars[0], whole), vars[1]), w.Op(ir.Eq, vars[1], whole)}, vars[2:]...)
}

// wholeBlocks makes the trips of w, which has no tests, that need no mask. Loads under one are several times slower to come from memory.
func wholeBlocks(w *walk, done *ir.Value, state []*ir.Value) (*ir.Value, []*ir.Value) {
	lanes := blockLanes(w)
	vars := w.builder.Loop(append([]*ir.Value{done}, state...), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		at, next, state := vars[0], w.plus(vars[0], w.Int(lanes)), slices.Clone(vars[1:])
		goesOn := w.and(w.not(w.Op(ir.LtS, w.trips, next)), w.blockIsReadable(at, state, lanes))
		reductions, _ := w.Reductions()
		for i, r := range reductions {
			state[i] = w.Op(r.Op, state[i], reduceBlock(w, r, at, nil, lanes))
		}
		return goesOn, append([]*ir.Value{next}, state...)
	})
	return vars[0], vars[1:]
}

func smallestLoad(s *ir.Stream) int {
	return slices.Min(each(s.Loads, func(load *ir.Value) int { return load.Type.Size() }))
}

// blockLanes returns the trips in a block. They fill whole vectors of every type.
func blockLanes(w *walk) int {
	narrowest := 8
	for _, v := range slices.Concat(w.Vars, w.Body) {
		if v.Type != ir.Bool || v.Op == ir.Var || v.Op == ir.Load {
			narrowest = min(narrowest, v.Type.Size())
		}
	}
	return min(WordLanes, 128/narrowest)
}

// passing returns how many trips of a block pass the tests before one fails, or more than it has.
func passing(w *walk, at *ir.Value, lanes int) *ir.Value {
	if len(w.Tests) == 0 {
		return w.Int(lanes)
	}
	k := newBlock(w, at, lanes)
	fails := k.result(ir.I64, k.Op(ir.Not, w.passes(k.copier)))
	if w.Streams[0].Step < 0 {
		return w.Op(ir.LeadingZeros, w.OpConst(ir.Shl, fails, uint64(WordLanes-lanes)))
	}
	return w.Op(ir.TrailingZeros, fails)
}

// reduceBlock combines the terms of the first few trips of a block, or of all if trips is nil.
func reduceBlock(w *walk, r ir.Reduction, at, trips *ir.Value, lanes int) *ir.Value {
	k := newBlock(w, at, lanes)
	counts := k.among(trips)
	if isCount(r) {
		return w.Resize(r.Var.Type, w.Op(ir.OnesCount, k.result(ir.I64, k.Op(ir.And, counts, k.copier.Value(r.Term.Args[0])))))
	}
	unit, _ := r.Op.Identity(r.Var.Type)
	t := inMemory(r.Var.Type)
	k.Combine = r.Op
	return w.loaded(r.Var.Type, k.result(t, k.Op(ir.Select, counts, k.Convert(ir.ZeroExt, t, k.copier.Value(r.Term)), k.Const(t, unit))))
}

// A block is a Block that is being made.
type block struct {
	ir.Builder
	Block
	to     *builder
	args   []*ir.Value
	copier *ir.Rewriter // takes the values of a trip to the block's lanes
}

// newBlock begins one for the trips that follow so many. Its lanes are in the order of their addresses.
func newBlock(w *walk, done *ir.Value, lanes int) *block {
	k := &block{Block: Block{Lanes: lanes}, to: w.builder}
	k.copier = &ir.Rewriter{To: &k.Builder, Replace: func(v *ir.Value) *ir.Value {
		switch {
		case v == w.Count:
			trips := k.Convert(ir.SignExt, ir.I64, k.lane())
			if w.Streams[0].Step < 0 {
				trips = k.Op(ir.Sub, k.Int(lanes-1), trips)
			}
			return k.Op(ir.Add, k.operand(w.vars(done, w.state(w.init))[v.Imm]), trips)
		case !w.Varies(v):
			return k.operand(w.outside(v))
		}
		return nil
	}}
	assumeBounds(k.copier, &w.Walk)
	for i, s := range w.Streams {
		for j, load := range s.Loads {
			c := Column{Offset: s.Offsets[j] + min((lanes-1)*s.Step, 0), Stride: max(s.Step, -s.Step)}
			element := k.Input(inMemory(load.Type), c, 0, k.operand(w.address(i, done)))
			if load.Type == ir.Bool {
				element = k.Op(ir.Not, k.OpConst(ir.Eq, element, 0))
			}
			k.copier.Set(load, element)
		}
	}
	return k
}

func (k *block) lane() *ir.Value { return k.Input(ir.I32, Lane{}, 0) }

// among returns whether a lane is among the first so many. All are, if that is nil.
func (k *block) among(first *ir.Value) *ir.Value {
	if first == nil {
		return k.Bool(true)
	}
	t := intOfSize(max(min(k.to.VectorSize/k.Lanes, 4), 1))
	return k.Op(ir.LtS, k.Resize(t, k.lane()), k.operand(k.to.Resize(t, first)))
}

// operand returns v, a scalar, for use in the block.
func (k *block) operand(v *ir.Value) *ir.Value {
	if v.Op == ir.Const {
		return k.Const(v.Type, v.Imm)
	}
	if !slices.Contains(k.args, v) {
		k.args = append(k.args, v)
		k.Operands = append(k.Operands, k.Input(v.Type, Operand{}, uint64(len(k.args))))
	}
	return k.Operands[slices.Index(k.args, v)]
}

// result returns the t that the block makes of v.
func (k *block) result(t ir.Type, v *ir.Value) *ir.Value {
	k.Value = v
	return k.to.Convert(ir.Bitcast, t, k.to.Input(intOfSize(t.Size()), &k.Block, 0, k.args...))
}
