package emit

import (
	"cmp"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A lowered is a kernel restated in what a GPU does cheaply. Its Stores, Totals
// and Faults are rewritten copies, and keeps stands in for each domain's Keep.
//
// Lanes are numbered: the root's, then one for each Close. A domain is dense if
// it is all the lanes up to some number, so that a lane's rank is its number.
type lowered struct {
	*kernel.Kernel
	keeps   map[*kernel.Domain]*ir.Value
	closing map[*kernel.Domain]int // how far past the root's end a Close's lane is
	dense   map[*kernel.Domain]int // how far past the root's end a dense domain goes

	columns     []*column
	columnBytes int

	expansion *expansion // nil if there is none
	rows      []*rowFold
	rowWidth  int // 0 if there are none
	windows   []*window
	table     *table // nil if there is none

	allOperators []*kernel.Operator
	operations   int // that a lane's owner does
	loopWords    int // of registers, for its loops; 0 if it has none
	exchanges    []*exchange
	uniforms     []*ir.Value // that the host computes, as the kernel had them
	workload

	b       ir.Builder
	rewrite ir.Rewriter
	known   map[*ir.Value]facts
	work    map[*ir.Value]int // see uniformWork
}

// These are the Refs of the Inputs that lowering adds, beside *column, *exchange, *window and uniform.
// It also leaves no Rank of a dense domain, and no First but the root's.
type (
	position struct{} // the lane's number
	length   struct{} // of the root
)

func lower(k *kernel.Kernel) *lowered {
	copied := *k
	l := &lowered{
		Kernel:  &copied,
		keeps:   map[*kernel.Domain]*ir.Value{},
		closing: map[*kernel.Domain]int{},
		dense:   map[*kernel.Domain]int{k.Domains[0]: 0},
		known:   map[*ir.Value]facts{},
		work:    map[*ir.Value]int{},
	}
	l.rewrite = ir.Rewriter{To: &l.b, Replace: l.replace}
	l.placeCloses()
	l.survey()

	for _, d := range k.Domains {
		if d.Kind == kernel.Filter {
			l.keeps[d] = unstriped(l, d.Parent, l.rewrite.Value(d.Keep))[0]
		}
	}
	l.Stores, l.Totals, l.Faults = slices.Clone(k.Stores), slices.Clone(k.Totals), slices.Clone(k.Faults)
	for i, s := range k.Stores {
		l.Stores[i].Values = l.rewrite.Values(s.Values)
		if s.At != nil {
			l.Stores[i].At = l.rewrite.Value(s.At)
		}
	}
	for i, t := range k.Totals {
		l.Totals[i].Values = l.rewrite.Values(t.Values)
		if t.Op == kernel.Gaps() { // which folds masks
			l.Totals[i].Values = unstriped(l, t.Domain, l.Totals[i].Values...)
		}
	}
	if k.Table != nil {
		l.table = lowerTable(l)
	}
	for i, f := range k.Faults {
		l.Faults[i].When = l.rewrite.Value(f.When)
	}
	for _, d := range k.Domains {
		if d.Kind == kernel.Expand {
			lowerExpansion(l, d)
		}
	}
	l.workload = divide(l)
	l.operations -= l.stripedOperations + len(ir.Order(l.uniforms...))
	return l
}

// placeCloses gives the first lanes to a chain of Closes from the root, which are then dense.
func (l *lowered) placeCloses() {
	tip := l.Domains[0]
	for _, d := range l.Domains {
		if d.Kind == kernel.Close && d.Parent == tip {
			l.closing[d], l.dense[d], tip = l.dense[tip], l.dense[tip]+1, d
		}
	}
	for _, d := range l.Domains {
		if d.Kind == kernel.Close && !l.isDense(d) {
			next := len(l.closing)
			l.closing[d] = next
		}
	}
}

func (l *lowered) isDense(d *kernel.Domain) bool {
	_, ok := l.dense[d]
	return ok
}

// survey finds the kernel's size, its operators and its loops.
func (l *lowered) survey() {
	addOperator := func(op *kernel.Operator) {
		if op != nil && !slices.Contains(l.allOperators, op) {
			l.allOperators = append(l.allOperators, op)
		}
	}
	for _, t := range l.Totals {
		addOperator(t.Op)
	}
	if l.Table != nil {
		addOperator(l.Table.Op)
	}
	values := l.Values()
	for _, v := range values {
		switch ref := v.Ref.(type) {
		case *kernel.Scan:
			addOperator(ref.Op)
		case *kernel.Window:
			addOperator(ref.Op)
		case *kernel.Row:
			addOperator(ref.Op)
			l.rowWidth = ref.Width
		}
	}
	for _, op := range l.allOperators {
		values = append(values, operatorValues(op)...)
	}
	l.operations, l.loopWords = len(values), loopWords(values)
}

func (l *lowered) position() *ir.Value { return l.b.Input(ir.I64, position{}, 0) }

func (l *lowered) replace(v *ir.Value) *ir.Value {
	switch ref := v.Ref.(type) {
	case kernel.Rank:
		if l.isDense(ref.Domain) {
			return l.position()
		}
	case kernel.First:
		return l.first(ref.Domain)
	case *kernel.Window:
		return l.b.Input(v.Type, windowOf(l, v), v.Imm)
	case kernel.Prev, *kernel.Scan, *kernel.Row:
		d := cmp.Or(kernel.DomainOf(v), l.Domains[0])
		return l.b.Input(v.Type, ref, v.Imm, unstriped(l, d, l.rewrite.Values(v.Args)...)...)
	}
	if v.Op == ir.Load {
		return cell(l, v)
	}
	return hoisted(l, v)
}

// first restates First(d). A filter that is sure to keep its parent's first
// lane has the same one; otherwise it is the lane that has none before it.
func (l *lowered) first(d *kernel.Domain) *ir.Value {
	switch {
	case l.isDense(d):
		return l.b.Input(ir.Bool, kernel.First{Domain: l.Domains[0]}, 0)
	case d.Kind == kernel.Filter && holdsOnFirst(d.Keep, d.Parent):
		return l.first(d.Parent)
	}
	return l.b.Op(ir.Not, l.b.Input(ir.Bool, kernel.Prev{Domain: d}, 0, l.b.Bool(true)))
}

func holdsOnFirst(keep *ir.Value, d *kernel.Domain) bool {
	b := new(ir.Builder)
	r := ir.Rewriter{To: b, Replace: func(v *ir.Value) *ir.Value {
		switch {
		case v.Ref == kernel.First{Domain: d}, v.Ref == kernel.Live{Domain: d}:
			return b.Bool(true)
		case v.Op == ir.Input:
			return v // its arguments are about other lanes
		}
		return nil
	}}
	return r.Value(keep).IsConst(1)
}

// at restates v, which is local, as its value on the given lane. The result
// uses no mask or register, so the lane may be another thread's.
func (l *lowered) at(v, lane *ir.Value) *ir.Value {
	b := &l.b
	pastEnd := func(n int) *ir.Value { return b.Op(ir.Add, b.Input(ir.I64, length{}, 0), b.Int(n)) }
	first := b.Op(ir.Eq, lane, b.Int(0))
	r := ir.Rewriter{To: b, Replace: func(v *ir.Value) *ir.Value {
		switch ref := v.Ref.(type) {
		case position:
			return lane
		case *column:
			return b.Input(v.Type, ref, v.Imm, lane)
		case kernel.First:
			return first
		case kernel.Live:
			return b.Op(ir.LtU, lane, pastEnd(l.dense[ref.Domain]))
		case kernel.End:
			return b.Op(ir.Eq, lane, pastEnd(l.closing[ref.Domain]))
		case kernel.Prev:
			return b.Op(ir.Select, first, b.Const(v.Type, 0), l.at(v.Args[0], b.Op(ir.Sub, lane, b.Int(1))))
		}
		return nil
	}}
	return r.Value(v)
}
