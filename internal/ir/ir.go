// Package ir is the typed scalar language between the lifter and the code
// generators. It takes expressions from a [Builder] and hands on a graph that
// is shared, simplified and immutable.
//
// The graph has no control flow but loops. A branch is a [Select] between two
// values that are both computed, so every operation is total: none traps, and
// the two that could do harm, loads and loops, carry their own guard. A code
// generator may therefore compute any value on any lane. What would have
// panicked in Go is an ordinary Bool, the func's Fault.
package ir

// A Type is the type of a scalar. Integers have no sign; operations do.
type Type uint8

// The types. A Bool in memory is one byte, 0 or 1. An address is an I64.
const (
	Bool Type = iota
	I8
	I16
	I32
	I64
	F32
	F64
)

// Size returns the bytes that a t takes in memory.
func (t Type) Size() int { return [...]int{1, 1, 2, 4, 8, 4, 8}[t] }

// IsInt reports whether t is one of I8 to I64.
func (t Type) IsInt() bool { return I8 <= t && t <= I64 }

// IsFloat reports whether t is F32 or F64.
func (t Type) IsFloat() bool { return t >= F32 }

func (t Type) String() string {
	return [...]string{"bool", "i8", "i16", "i32", "i64", "f32", "f64"}[t]
}

// An Op is an operation. Unless its comment says otherwise, its arguments and
// its result have one type. A suffix S or U reads integers as signed or
// unsigned. Where a result is "arbitrary", any value will do, but not a trap.
type Op uint8

// The operations.
const (
	Const Op = iota // Imm holds the bits, zero-extended
	Input           // defined by whoever made it: see Value.Ref

	// Integers, wrapping.
	Add
	Sub
	Mul
	MulHiS // the upper half of the full product
	MulHiU
	DivS // truncates; min / -1 is min; arbitrary for a zero divisor
	DivU
	RemS // has the dividend's sign; arbitrary for a zero divisor
	RemU
	Shl // the count is taken modulo the width
	ShrS
	ShrU
	MinS
	MinU
	MaxS
	MaxU
	OnesCount
	LeadingZeros // the width, for zero
	TrailingZeros

	// Integers and Bools.
	And
	Or
	Xor
	Not

	// Floats, each rounded once to nearest even. Which NaN comes out is arbitrary.
	FAdd
	FSub
	FMul
	FDiv
	FMA  // a*b + c
	FMin // as Go's min: NaN wins, and -0 is below +0
	FMax
	FSqrt
	FFloor
	FCeil
	FTrunc
	FRoundEven

	// Comparisons, which give a Bool. The float ones are false for a NaN.
	Eq // of integers
	LtS
	LtU
	FEq
	FLt
	FLe

	Select // Args[1] where the Bool Args[0] holds, else Args[2]

	// Conversions to the value's Type.
	Trunc        // to a narrower integer
	ZeroExt      // to a wider integer, from an integer or a Bool
	SignExt      // to a wider integer
	IntToFloat   // from a signed I32 or I64
	FloatToInt   // to I32 or I64, truncating; as on amd64, NaN and overflow give the least integer
	FloatToFloat // between F32 and F64
	Bitcast      // between an integer and the float of its size

	// Load reads the address Args[0] + Args[1]*Scale + Imm, which need not be
	// aligned, where the Bool Args[2] holds. Elsewhere the result is arbitrary
	// and the address may be wild. Memory doesn't change while code runs.
	// Of an aligned word just one byte need be readable. Those that aren't are arbitrary.
	Load

	Var    // variable Imm of the *Loop in Ref, inside the loop
	Result // variable Imm of the *Loop in Ref, after it; Args are all that the loop uses from outside

	numOps
)

// A Value is one operation applied to its arguments. A Builder makes each
// distinct value once, so its values are equal if and only if their pointers are.
type Value struct {
	Op    Op
	Type  Type
	Args  []*Value
	Imm   uint64
	Scale int64

	// Ref is the Loop of a Var or a Result. For an Input it is any comparable
	// value that tells its maker, with Imm and Args, what the input stands for.
	Ref any

	id      int    // orders the arguments of operations that commute
	sameKey *Value // the Builder's previous value that has this one's key
}

// A Loop is
//
//	for Vars = Init; While; Vars = Next {}
//
// Each lane leaves it in its own time.
type Loop struct {
	Vars, Init, Next []*Value
	While            *Value

	// Body lists the values behind While and Next that depend on Vars, each
	// after its arguments. An inner loop appears as its Results.
	Body []*Value

	Seldom bool // most lanes make no trip, so other code has the better claim to registers
}

// A Func is a pure function of scalars.
type Func struct {
	// Params are Inputs: the Words of each Go parameter in turn. A group is
	// just two I64s, its address and its length, which is also its capacity.
	Params []*Value

	// Captures are Inputs too, whose values are read anew for each run.
	Captures []*Value

	Results []*Value // the Fields of the Go result
	Fault   *Value   // holds where the Go func would panic; Results are then arbitrary
}

// Roots returns f's Fault, and then its Results.
func (f *Func) Roots() []*Value { return append([]*Value{f.Fault}, f.Results...) }

// A Captured is the present value of one of a Func's Captures.
type Captured struct {
	Bits uint64 // a scalar, zero-extended

	// Table, unless nil, is memory without pointers that the func may Load
	// from. The capture is then the address of Table, or of a copy of it.
	Table []byte

	// Pack, unless nil, makes the table out of a map or of many slices, and Table is
	// only an empty stand-in. It gives up if the func's tables would take more than
	// so many bytes. Once it has succeeded it costs nothing.
	Pack func(bytes int) (table []byte, ok bool)
}
