package schedule

import "github.com/rangefuse/rangefuse/internal/ir"

const cacheLine = 64

func (b *builder) slot() Slot {
	b.made.Scratch += 8
	return Slot(b.made.Scratch - 8)
}

// reserve sets aside whole lines for size bytes, with one to spare before them.
func (b *builder) reserve(size int) (offset int) {
	offset = (b.made.Scratch + 2*cacheLine - 1) &^ (cacheLine - 1)
	b.made.Scratch = (offset + size + cacheLine - 1) &^ (cacheLine - 1)
	return offset
}

// newColumn returns room for a tile's elements of size bytes, which from fills.
func (b *builder) newColumn(size int, from *task) Column {
	lanes := b.made.Tile + 2*b.halo
	if from.ofCopies {
		lanes = b.made.Copies.Second + b.made.Copies.Piece
	}
	return Column{Offset: b.reserve((lanes + 2*MaxStep) * size), Stride: size, from: from}
}

func (s Slot) column(from *task) Column { return Column{Offset: int(s), from: from} }

// inMemory returns the type that stands for t in a column.
func inMemory(t ir.Type) ir.Type { return max(t, ir.I8) }

// stored returns v as a column holds it.
func (b *builder) stored(v *ir.Value) *ir.Value { return b.Convert(ir.ZeroExt, inMemory(v.Type), v) }

// storedBeside is stored for a loop that computes others. A Bool is as wide
// as the Narrowest of those, since a narrower value would make a step of the loop many more lanes.
func (b *builder) storedBeside(v *ir.Value, others ...*ir.Value) *ir.Value {
	if v.Type != ir.Bool {
		return v
	}
	return b.Convert(ir.ZeroExt, b.uniforms.Narrowest(others...), v)
}

// loaded undoes stored, for a value of type t.
func (b *builder) loaded(t ir.Type, v *ir.Value) *ir.Value {
	if t == ir.Bool {
		return b.not(b.isZero(v))
	}
	return v
}

// narrowed returns the t that was zero-extended to make v.
func (b *builder) narrowed(t ir.Type, v *ir.Value) *ir.Value {
	if t == ir.Bool {
		return b.loaded(t, v)
	}
	return b.Convert(ir.Trunc, t, v)
}

// read returns a lane's element of c.
func (b *builder) read(t ir.Type, c Column, address ...*ir.Value) *ir.Value {
	return b.loaded(t, b.Input(inMemory(t), c, 0, address...))
}

// write has t put v in c, and returns what later tasks read there.
func (b *builder) write(t *task, c Column, v *ir.Value) *ir.Value {
	t.Writes = append(t.Writes, Write{c, b.stored(v)})
	return b.read(v.Type, c)
}

// element returns column v's element at index, an I64.
func (b *builder) element(v, index, guard *ir.Value) *ir.Value {
	c := v.Ref.(Column)
	return b.Load(v.Type, b.address(v), index, int64(c.Stride), int64(c.Offset), guard)
}

// address returns what the Offset of column v counts from.
func (b *builder) address(v *ir.Value) *ir.Value {
	if len(v.Args) > 0 {
		return v.Args[0]
	}
	return b.Input(ir.I64, Scratch{v.Ref.(Column).from}, 0)
}

// isDense reports whether v is a column in scratch with no gaps.
func isDense(v *ir.Value) bool {
	c, ok := v.Ref.(Column)
	return ok && len(v.Args) == 0 && c.Stride == v.Type.Size()
}

// A carry is a Carry as tasks see it.
type carry struct {
	index int
	in    *ir.Value
	turn  *task
}

func newTurn(note string) *task {
	return &task{Loop: Loop{Note: note, Scalar: true}, over: "in turn"}
}

// newCarry adds a carry to turn. It starts as zero.
func (b *builder) newCarry(t ir.Type, turn *task) carry {
	slots := Carry{b.slot(), b.slot()}
	c := carry{len(b.made.Carries), b.read(t, Column{Offset: int(slots.In), from: turn, carried: true}), turn}
	b.made.Carries = append(b.made.Carries, slots)
	if turn != nil {
		turn.carries = append(turn.carries, c.index)
	}
	return c
}

func (b *builder) handOn(c carry, v *ir.Value) {
	b.write(c.turn, b.made.Carries[c.index].Out.column(c.turn), v)
}

// want keeps c although no task may read it, and returns its index.
func (b *builder) want(c carry) int {
	b.goals = append(b.goals, c.turn)
	return c.index
}

func incoming(carries []carry) []*ir.Value {
	return each(carries, func(c carry) *ir.Value { return c.in })
}

// The rest are shorthands for IR.

func (b *builder) lane() *ir.Value  { return b.Input(ir.I32, Lane{}, 0) }
func (b *builder) head() *ir.Value  { return b.Input(ir.Bool, Head{}, 0) }
func (b *builder) valid() *ir.Value { return b.Input(ir.Bool, Valid{}, 0) }

func (b *builder) plus(x, y *ir.Value) *ir.Value  { return b.Op(ir.Add, x, y) }
func (b *builder) minus(x, y *ir.Value) *ir.Value { return b.Op(ir.Sub, x, y) }
func (b *builder) not(x *ir.Value) *ir.Value      { return b.Op(ir.Not, x) }
func (b *builder) and(x, y *ir.Value) *ir.Value   { return b.Op(ir.And, x, y) }
func (b *builder) zero(t ir.Type) *ir.Value       { return b.Const(t, 0) }
func (b *builder) isZero(x *ir.Value) *ir.Value   { return b.Op(ir.Eq, x, b.zero(x.Type)) }

// choose selects, field by field, xs where cond holds and ys elsewhere.
func (b *builder) choose(cond *ir.Value, xs, ys []*ir.Value) []*ir.Value {
	chosen := make([]*ir.Value, len(xs))
	for i := range xs {
		chosen[i] = b.Op(ir.Select, cond, xs[i], ys[i])
	}
	return chosen
}

func each[T, U any](values []T, f func(T) U) []U {
	out := make([]U, len(values))
	for i, v := range values {
		out[i] = f(v)
	}
	return out
}
