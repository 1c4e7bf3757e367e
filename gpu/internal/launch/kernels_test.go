package launch

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/kernel/kerneltest"
)

func TestKernelsMeanWhatTheySay(t *testing.T) { kerneltest.Check(t, open(t)) }

func TestCarriesAreHandedFromLaunchToLaunch(t *testing.T) {
	d := open(t)
	d.maxTiles = 2
	kerneltest.Check(t, d)
}

// A magnifier overstates its tiles, so that inputs of a few of them are hundreds.
// It gives every kernel the tuned tile, or else every kernel a small one.
type magnifier struct {
	*Device
	tile, times int
}

type magnified struct {
	exec.Program
	times int
}

func (m magnifier) Compile(k *kernel.Kernel, _ int) (exec.Program, error) {
	p, err := m.Device.Compile(k, m.tile)
	return magnified{p, m.times}, err
}

func (m magnified) Tile() int { return m.times * m.Program.Tile() }

func TestLookBackCrossesManyTiles(t *testing.T) { kerneltest.Check(t, magnifier{open(t), 64, 70}) }

func TestTunedTilesMeanTheSame(t *testing.T) { kerneltest.Check(t, magnifier{open(t), 0, 1}) }

// edges returns values of type t where operations tend to go wrong.
func edges(t ir.Type) (bits []uint64) {
	if t.IsFloat() {
		for _, x := range []float64{0, 0.1, 0.5, 1, 1.5, 2.5, 1e-40, 5e-324, 1<<31 - 0.5, 1 << 31, 1 << 63, 3e38, 1e308, math.Inf(1), math.NaN()} {
			bits = append(bits, t.FloatBits(x), t.FloatBits(-x))
		}
		return bits
	}
	for _, x := range []uint64{0, 1, 2, 7, 8, 16, 31, 32, 63, 64, 1<<24 + 1, 0x9e3779b97f4a7c15, t.SignBit() - 1, t.SignBit()} {
		bits = append(bits, x&t.Mask(), -x&t.Mask())
	}
	return bits
}

// everyOperation applies to x, y and z whatever fits their type.
func everyOperation(b builder, x, y, z *ir.Value) (values []*ir.Value) {
	t := x.Type
	apply := func(from, to ir.Op, args ...*ir.Value) {
		for op := from; op <= to; op++ {
			values = append(values, b.Op(op, args...))
		}
	}
	convert := func(op ir.Op, types ...ir.Type) {
		for _, to := range types {
			values = append(values, b.Convert(op, to, x))
		}
	}
	ints := []ir.Type{ir.I8, ir.I16, ir.I32, ir.I64}
	switch {
	case t.IsFloat():
		apply(ir.FAdd, ir.FDiv, x, y)
		apply(ir.FMA, ir.FMA, x, y, z)
		apply(ir.FAdd, ir.FAdd, b.Op(ir.FMul, x, y), z) // which must not be contracted
		apply(ir.FMin, ir.FMax, x, y)
		apply(ir.FSqrt, ir.FRoundEven, x)
		apply(ir.FEq, ir.FLe, x, y)
		convert(ir.FloatToInt, ir.I32, ir.I64)
		convert(ir.FloatToFloat, ir.F32, ir.F64)
		for _, bits := range edges(t)[:16] {
			apply(ir.FAdd, ir.FAdd, x, b.Const(t, bits))
		}
	case t.IsInt():
		apply(ir.Add, ir.MaxU, x, y)
		apply(ir.OnesCount, ir.TrailingZeros, x)
		apply(ir.Eq, ir.LtU, x, y)
		convert(ir.Trunc, ints[:t-ir.I8]...)
		convert(ir.ZeroExt, ints[t:]...)
		convert(ir.SignExt, ints[t:]...)
		if t >= ir.I32 {
			convert(ir.IntToFloat, ir.F32, ir.F64)
		}
		fallthrough
	default:
		apply(ir.And, ir.Xor, x, y)
		apply(ir.Not, ir.Not, x)
	}
	return values
}

func TestOperationsAreExactlyTheIRs(t *testing.T) {
	d := open(t)
	for typ := ir.Bool; typ <= ir.F64; typ++ {
		t.Run(typ.String(), func(t *testing.T) {
			t.Parallel()
			var operands [3][]uint64
			for i, x := range edges(typ) {
				for j, y := range edges(typ) {
					operands[0], operands[1] = append(operands[0], x), append(operands[1], y)
					operands[2] = append(operands[2], edges(typ)[i*j%len(edges(typ))])
				}
			}
			b := build("every operation")
			var args []exec.Arg
			var inputs []*ir.Value
			for _, column := range operands {
				args = append(args, upload(t, d, column, 0))
				inputs = append(inputs, b.Load(typ, b.array(), b.Rank(b.Root), 8, 0, b.Live(b.Root)))
			}
			values := everyOperation(b, inputs[0], inputs[1], inputs[2])
			for _, v := range values {
				if v.Type.IsFloat() {
					v = b.Convert(ir.Bitcast, v.Type-ir.F32+ir.I32, v)
				}
				b.store(b.Root, b.Convert(ir.ZeroExt, ir.I64, v))
			}
			for i, got := range collect[uint64](t, d, b.Kernel, len(operands[0]), args...) {
				for lane, bits := range got {
					compare(t, values[i], bits, func(load *ir.Value) uint64 { // which may have been narrowed
						return operands[load.Args[0].Ref.(*kernel.Param).Index][lane] >> (8 * load.Imm) & load.Type.Mask()
					})
				}
			}
		})
	}
}

// compare checks got against v, whose loads are given by load.
func compare(t *testing.T, v *ir.Value, got uint64, load func(*ir.Value) uint64) {
	var eval func(*ir.Value) (uint64, [3]uint64)
	eval = func(v *ir.Value) (bits uint64, args [3]uint64) {
		switch v.Op {
		case ir.Const:
			return v.Imm, args
		case ir.Load:
			return load(v), args
		}
		for i, arg := range v.Args {
			args[i], _ = eval(arg)
		}
		return ir.Apply(v, args[0], args[1], args[2]), args
	}
	want, args := eval(v)
	arbitrary := ir.DivS <= v.Op && v.Op <= ir.RemU && args[1] == 0
	bothNaN := v.Type.IsFloat() && math.IsNaN(v.Type.Float(got)) && math.IsNaN(v.Type.Float(want))
	if got != want && !arbitrary && !bothNaN {
		t.Errorf("%v of %#x to %v is %#x, want %#x", v.Op, args[:len(v.Args)], v.Type, got, want)
	}
}

func randoms(n int) []uint32 {
	r, s := rand.New(rand.NewPCG(1, 2)), make([]uint32, n)
	for i := range s {
		s[i] = r.Uint32()
	}
	return s
}

func TestInputsNeedNoAlignment(t *testing.T) {
	d, in := open(t), randoms(100_003)
	b := build("forward, backward and gathered")
	array, i := b.array(), b.Rank(b.Root)
	backward := b.element(ir.I32, array, b.Op(ir.Sub, b.Int(len(in)-1), i))
	b.store(b.Root, b.Op(ir.Xor, b.Op(ir.Sub, b.element(ir.I32, array, i), backward), b.element(ir.I32, array, b.with(ir.ShrU, i, 1))))
	want := make([]uint32, len(in))
	for i := range want {
		want[i] = (in[i] - in[len(in)-1-i]) ^ in[i/2]
	}
	for _, skew := range []int{0, 1, 2, 3, 4, 12} {
		if got := collect[uint32](t, d, b.Kernel, len(in), upload(t, d, in, skew))[0]; !slices.Equal(got, want) {
			t.Errorf("the result is wrong %d bytes past alignment", skew)
		}
	}
}

func TestSiblingClosesHaveLanesOfTheirOwn(t *testing.T) {
	d := open(t)
	b := build("three closes")
	x := b.source(ir.I32)
	first, second := b.close(b.Root), b.close(b.Root)
	nested := b.close(first)
	b.store(b.filter(second, b.End(second)), b.Prev(second, x))
	b.store(b.filter(second, b.Op(ir.Not, b.Live(first))), b.Convert(ir.Trunc, ir.I32, b.Rank(second)))
	b.store(b.filter(nested, b.End(nested)), b.Convert(ir.Trunc, ir.I32, b.Rank(nested)))
	p, err := d.Compile(b.Kernel, 0)
	check(t, err)
	for n := p.Tile() - 3; n <= p.Tile(); n++ {
		in := randoms(n)
		got := slices.Concat(collect[uint32](t, d, b.Kernel, n, upload(t, d, in, 0))...)
		if want := []uint32{in[n-1], uint32(n), uint32(n + 1)}; !slices.Equal(got, want) {
			t.Errorf("%d lanes: got %v, want %v", n, got, want)
		}
	}
}

// When the whole GPU is busy, tiles finish in any order and look far back.
func TestTwoLookBacksUnderLoad(t *testing.T) {
	d, in := open(t), randoms(1<<25+5)
	b := build("scan, then filter")
	sum := b.Scan(b.Root, operator(ir.Add, ir.I32), []*ir.Value{b.source(ir.I32)}, nil, true)[0]
	b.store(b.filter(b.Root, b.with(ir.LtS, sum, 0)), sum)
	var want []uint32
	var s uint32
	for _, x := range in {
		if s += x; int32(s) < 0 {
			want = append(want, s)
		}
	}
	arg := upload(t, d, in, 0)
	for range 5 {
		if got := collect[uint32](t, d, b.Kernel, len(in), arg)[0]; !slices.Equal(got, want) {
			t.Fatalf("got %d elements, which differ from the %d wanted", len(got), len(want))
		}
	}
}

func TestFloatsRepeatBitForBit(t *testing.T) {
	d, in := open(t), randoms(1<<24)
	b := build("float scan and total")
	x := b.Convert(ir.IntToFloat, ir.F32, b.source(ir.I32))
	b.store(b.Root, b.Scan(b.Root, operator(ir.FAdd, ir.F32), []*ir.Value{x}, nil, true)[0])
	b.total(b.Root, ir.FAdd, x)
	args, out := []exec.Arg{upload(t, d, in, 0)}, alloc(t, d, 4*len(in))
	once := func() []uint32 {
		progress, err := run(t.Context(), d, b.Kernel, len(in), args, exec.Output{Addr: out.Addr(), Cap: len(in)})
		check(t, err)
		bits := make([]uint32, len(in), len(in)+1)
		check(t, out.Download(bytesOf(bits)))
		return append(bits, uint32(progress.Totals[0].Fields[0]))
	}
	want := once()
	for range 8 {
		if !slices.Equal(once(), want) {
			t.Fatal("two runs differ")
		}
	}
}

// These are the tests whose masks are made without visiting each lane.
func TestGapsAndPeriods(t *testing.T) {
	d, in := open(t), make([]byte, 100_003)
	for i, r := range randoms(len(in)) {
		in[i] = byte(r % uint32(2+i/1000)) // zeros, ever rarer
	}
	type lane struct{ position, rank, gap int }
	var lanes []lane
	for i, x := range in {
		if n := len(lanes); x == 0 && n == 0 {
			lanes = append(lanes, lane{i, n, i})
		} else if x == 0 {
			lanes = append(lanes, lane{i, n, i - lanes[n-1].position})
		}
	}

	b := build("gaps and periods")
	zeros, position := b.filter(b.Root, b.with(ir.Eq, b.source(ir.I8), 0)), b.Rank(b.Root)
	gap := b.Op(ir.Sub, position, b.Prev(zeros, position))
	tests := []struct {
		value *ir.Value
		holds func(lane) bool
	}{
		{b.with(ir.Eq, gap, 0), func(l lane) bool { return l.gap == 0 }},
		{b.with(ir.Eq, gap, 3), func(l lane) bool { return l.gap == 3 }},
		{b.Op(ir.LtS, b.Int(5), gap), func(l lane) bool { return l.gap > 5 }},
		{b.with(ir.LtS, gap, 70), func(l lane) bool { return l.gap < 70 }},
		{b.with(ir.Eq, b.with(ir.RemU, position, 7), 6), func(l lane) bool { return l.position%7 == 6 }},
		{b.with(ir.Eq, b.with(ir.RemU, position, 101), 0), func(l lane) bool { return l.position%101 == 0 }},
		{b.Op(ir.LtS, b.Int(0), b.with(ir.RemU, b.Rank(zeros), 3)), func(l lane) bool { return l.rank%3 > 0 }},
	}
	for _, test := range tests {
		b.store(b.filter(zeros, test.value), position)
	}
	for i, got := range collect[int](t, d, b.Kernel, len(in), upload(t, d, in, 0)) {
		var want []int
		for _, l := range lanes {
			if tests[i].holds(l) {
				want = append(want, l.position)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("test %d holds on %d lanes, which differ from the %d wanted", i, len(got), len(want))
		}
	}
}
