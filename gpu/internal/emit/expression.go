package emit

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
)

func typeName(t ir.Type) string {
	return [...]string{"bool", "u8", "u16", "u32", "u64", "float", "double"}[t]
}

// bitsName is the unsigned integer that holds a t in memory.
func bitsName(t ir.Type) string { return fmt.Sprint("u", 8*t.Size()) }

func signedName(t ir.Type) string { return fmt.Sprint("i", 8*t.Size()) }

func fromBits(t ir.Type, bits string) string {
	switch {
	case t == ir.Bool:
		return "bool(" + bits + ")"
	case t.IsFloat():
		return fmt.Sprintf("bitcast<%s>(%s)", typeName(t), bits)
	}
	return bits
}

func toBits(t ir.Type, x string) string {
	switch {
	case t == ir.Bool:
		return "u8(" + x + ")"
	case t.IsFloat():
		return fmt.Sprintf("bitcast<%s>(%s)", bitsName(t), x)
	}
	return x
}

// literal returns a primary expression of exactly type t.
func literal(t ir.Type, bits uint64) string {
	digits := strconv.FormatUint(bits, 10)
	if bits >= 1<<16 {
		digits = fmt.Sprintf("%#x", bits)
	}
	switch t {
	case ir.Bool:
		return strconv.FormatBool(bits != 0)
	case ir.I8, ir.I16:
		return fmt.Sprintf("%s(%s)", typeName(t), digits)
	case ir.I32:
		return digits + "u"
	case ir.I64:
		return digits + "ull"
	}
	// A short decimal is exact in either type. Any other value is given by its bits.
	if x := t.Float(bits); math.Abs(x) < 1<<16 && x*256 == math.Trunc(x*256) && bits != t.SignBit() {
		return fmt.Sprintf("%s(%s)", typeName(t), strconv.FormatFloat(x, 'f', -1, 64))
	}
	return fromBits(t, fmt.Sprintf("%s(%#xull)", bitsName(t), bits))
}

// forms are the operations in C++. A result is converted to its type on
// assignment, which wraps. $a, $b and $c are the arguments, $S and $U the signed
// and unsigned integers of $a's size, $W its width, and $T the result's type.
// C++ would promote a narrow integer to int, which can overflow, so $A is $a
// made at least a u32.
var forms = [...]string{
	ir.Add:           "$a + $b",
	ir.Sub:           "$a - $b",
	ir.Mul:           "$A * $b",
	ir.MulHiS:        "i64($S($a)) * $S($b) >> $W",
	ir.MulHiU:        "u64($a) * $b >> $W",
	ir.DivS:          "divS<$S>($a, $b)",
	ir.DivU:          "divU($a, $b)",
	ir.RemS:          "remS<$S>($a, $b)",
	ir.RemU:          "remU($a, $b)",
	ir.Shl:           "$A << $b % $W",
	ir.ShrS:          "$S($a) >> $b % $W",
	ir.ShrU:          "$a >> $b % $W",
	ir.MinS:          "$S($a) < $S($b) ? $a : $b",
	ir.MinU:          "$a < $b ? $a : $b",
	ir.MaxS:          "$S($a) > $S($b) ? $a : $b",
	ir.MaxU:          "$a > $b ? $a : $b",
	ir.OnesCount:     "__popc($a)",
	ir.LeadingZeros:  "__clz($a) - (32 - $W)",
	ir.TrailingZeros: "$a ? __ffs($a) - 1 : $W",
	ir.And:           "$a & $b",
	ir.Or:            "$a | $b",
	ir.Xor:           "$a ^ $b",
	ir.Not:           "~$a",
	ir.FAdd:          "$a + $b",
	ir.FSub:          "$a - $b",
	ir.FMul:          "$a * $b",
	ir.FDiv:          "$a / $b",
	ir.FMA:           "fma($a, $b, $c)",
	ir.FMin:          "minF<$U>($a, $b)",
	ir.FMax:          "maxF<$U>($a, $b)",
	ir.FSqrt:         "sqrt($a)",
	ir.FFloor:        "floor($a)",
	ir.FCeil:         "ceil($a)",
	ir.FTrunc:        "trunc($a)",
	ir.FRoundEven:    "rint($a)",
	ir.Eq:            "$a == $b",
	ir.LtS:           "$S($a) < $S($b)",
	ir.LtU:           "$a < $b",
	ir.FEq:           "$a == $b",
	ir.FLt:           "$a < $b",
	ir.FLe:           "$a <= $b",
	ir.Select:        "$a ? $b : $c",
	ir.Trunc:         "$T($a)",
	ir.ZeroExt:       "$a",
	ir.SignExt:       "$S($a)",
	ir.IntToFloat:    "$T($S($a))",
	ir.FloatToInt:    "toI32($a)",
	ir.FloatToFloat:  "$T($a)",
	ir.Bitcast:       "bitcast<$T>($a)",
}

type typedOp struct {
	op     ir.Op
	result ir.Type
}

// specialForms take precedence over forms.
var specialForms = map[typedOp]string{
	{ir.Not, ir.Bool}:          "!$a",
	{ir.MulHiS, ir.I64}:        "__mul64hi($a, $b)",
	{ir.MulHiU, ir.I64}:        "__umul64hi($a, $b)",
	{ir.OnesCount, ir.I64}:     "__popcll($a)",
	{ir.LeadingZeros, ir.I64}:  "__clzll($a)",
	{ir.TrailingZeros, ir.I64}: "$a ? __ffsll($a) - 1 : 64",
	{ir.FloatToInt, ir.I64}:    "toI64($a)",
}

// expression applies v's operation to args.
func expression(v *ir.Value, args []string) string {
	form, ok := specialForms[typedOp{v.Op, v.Type}]
	if !ok {
		form = forms[v.Op]
	}
	t, promoted := v.Args[0].Type, args[0]
	if t.Size() < 4 {
		promoted = "u32(" + promoted + ")"
	}
	pairs := []string{"$A", promoted, "$S", signedName(t), "$U", bitsName(t), "$W", strconv.Itoa(8 * t.Size()), "$T", typeName(v.Type)}
	for i, arg := range args {
		pairs = append(pairs, "$"+"abc"[i:i+1], arg)
	}
	return strings.NewReplacer(pairs...).Replace(form)
}
