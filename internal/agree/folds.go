package agree

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Folds watches operators fold from left to right. From that it learns how much
// another grouping can change by rounding, and it tries some other groupings.
type Folds struct {
	// Tries is how many times each of the user's operators is regrouped.
	Tries int

	// Suspect says that results are known to differ. Until then an operator is
	// tried only if it works on plain integers and bools, which can't round, or
	// on one float, whose rounding can't be gross.
	Suspect bool

	// Found is the first grouping that made a difference, or nil.
	Found *CounterExample

	operations int
	largest    float64 // of the finite floats among operands and results
	folds      map[*prim.Func]*fold
}

// A CounterExample shows that Op isn't associative.
type CounterExample struct {
	Op                   *prim.Func
	a, b, c, left, right string
}

func (e *CounterExample) String() string {
	return fmt.Sprintf("op(op(%s, %s), %s) is %s, but op(%[1]s, op(%[2]s, %[3]s)) is %[5]s", e.a, e.b, e.c, e.left, e.right)
}

// A fold is the latest step of an operator: ab is op(a, b).
type fold struct {
	a, b, ab reflect.Value
	tries    int
}

// Differ returns the first difference between a and b, which have one type,
// that is more than the folds so far could have made by rounding.
func (f *Folds) Differ(a, b any) error { return within(f.operations, f.largest, a, b) }

// Watch is the Folding of an exec.Probe.
func (f *Folds) Watch(op *prim.Func, acc, operands unsafe.Pointer, n int) {
	f.operations += n
	f.measure(op.Out, operands, n)
	if acc != nil {
		f.measure(op.Out, acc, 1)
	}
	exact := op.Out.Flat && !slices.ContainsFunc(op.Out.Fields, func(f ir.Field) bool { return f.Type.IsFloat() })
	if n > 0 && f.Found == nil && !op.Builtin && (f.Suspect || (exact || isFloat(op.Out.Go)) && acc != nil) {
		f.regroup(op, acc, operands, n)
	}
}

func (f *Folds) measure(t *prim.Type, column unsafe.Pointer, n int) {
	for _, field := range t.Fields {
		for i := 0; i < n && field.Type.IsFloat(); i++ {
			p := unsafe.Add(t.At(column, i), field.Offset)
			x := float64(*(*float32)(p))
			if field.Type == ir.F64 {
				x = *(*float64)(p)
			}
			if x = math.Abs(x); x > f.largest && !math.IsInf(x, 0) {
				f.largest = x
			}
		}
	}
}

// regroup follows the fold, and at each step also combines the last two
// operands first. So op sees only combinations of adjacent elements.
func (f *Folds) regroup(op *prim.Func, acc, operands unsafe.Pointer, n int) {
	if f.folds[op] == nil {
		if f.folds == nil {
			f.folds = map[*prim.Func]*fold{}
		}
		f.folds[op] = new(fold)
	}
	last := f.folds[op]
	if last.tries >= f.Tries {
		return
	}
	defer func() { _ = recover() }() // the fold itself will meet any panic that matters

	t, fn := op.Out, reflect.ValueOf(op.Value)
	apply := func(a, b reflect.Value) reflect.Value { return fn.Call([]reflect.Value{a, b})[0] }
	i := 0
	if acc == nil {
		acc, i = operands, 1
	}
	if start := t.Value(acc); !last.ab.IsValid() || within(0, 0, start.Interface(), last.ab.Interface()) != nil {
		*last = fold{ab: start, tries: last.tries} // a new segment
	}
	for ; i < n && last.tries < f.Tries; i++ {
		c := t.Value(t.At(operands, i))
		left := apply(last.ab, c)
		if last.tries++; last.a.IsValid() {
			if right := apply(last.a, apply(last.b, c)); f.apart(left, right, last.a, last.b, c) {
				f.Found = &CounterExample{op, show(last.a), show(last.b), show(c), show(left), show(right)}
				return
			}
		}
		last.a, last.b, last.ab = last.ab, c, left
	}
}

// gross is a share of an operator's largest operand or result that no rounding accounts for.
const gross = 0.01

// apart reports whether left and right, two groupings of operands, refute an operator.
func (f *Folds) apart(left, right reflect.Value, operands ...reflect.Value) bool {
	if f.Suspect || !isFloat(left.Type()) {
		return within(slack, f.largest, left.Interface(), right.Interface()) != nil
	}
	size := 0.0 // an infinity or a NaN here refutes nothing
	for _, v := range append(operands, left, right) {
		size = max(size, math.Abs(v.Float()))
	}
	return math.Abs(left.Float()-right.Float()) > gross*size
}

func isFloat(t reflect.Type) bool { return t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64 }

func show(v reflect.Value) string {
	if v.Kind() == reflect.String {
		return fmt.Sprintf("%.40q", v)
	}
	return fmt.Sprintf("%.80s", fmt.Sprint(v))
}
