package algorithms

import (
	"context"
	"fmt"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A Readout makes the outputs of a [kernel.Table] from its rows, with the kernels of cuda/readout.cuh.
type Readout struct {
	*routine
	sorter *radixSorter

	orderFew, listFirsts launcher[rowsTo]
	copyRows             launcher[copyRowsArgs]
}

// Rows are a table that a pass has filled: so many keys, whose strings have so many bytes.
type Rows struct {
	emit.Table
	Keys, Bytes int
}

type (
	rowsTo struct {
		rows, slots uintptr
		n           int
		out         uintptr
	}
	copyRowsArgs struct {
		rowsTo                      // whose out is the order
		keys, folds, text, textUsed uintptr
	}
)

// NewReadout returns that of a table. It compiles each kernel only when a run first needs it.
func NewReadout(d Device, t *kernel.Table, l *emit.TableLayout, tuning Tuning) *Readout {
	o := &Readout{routine: &routine{device: d, tuning: tuning}}
	o.sorter = newRadixSorter(o.routine, number{size: 8}, true)
	types := fmt.Sprintf("using Key = %s;\nusing Value = %s;\nconstexpr int RowBytes = %d, KeyAt = %d, FoldAt = %d, Strings = %#x;",
		record(t.Key.Element), record(t.Value.Element), l.RowBytes, l.KeyAt, l.FoldAt, l.Strings)
	u := addUnit(o.routine, "Rows of a table", simple, nil, types, "readout")
	o.orderFew, o.listFirsts = declare[rowsTo](u, "OrderFew"), declare[rowsTo](u, "ListFirsts")
	o.copyRows = declare[copyRowsArgs](u, "CopyRows")
	return o
}

// Run gives to the outputs.
func (o *Readout) Run(ctx context.Context, from Rows, to *distribute.Table) error {
	r := &run{ctx: ctx, device: o.device}
	defer r.release(0)
	c, n, blocks := distribute.Call{Out: to.Out}, from.Keys, ceilDiv(from.Keys, threads)
	rows := func(out uintptr) rowsTo { return rowsTo{from.Rows, from.Slots, n, out} }
	out, ok := r.outputs(c, n)
	if !ok {
		return r.err
	}
	order := r.alloc(n, position.size)
	if n <= o.tuning.FewRows {
		o.orderFew(r, ceilDiv(32*n, threads), rows(order))
	} else {
		firsts := r.alloc(n, 8)
		o.listFirsts(r, blocks, rows(firsts))
		o.sorter.sortBuffers(r, keyBuffers{keys: firsts}, n, destination{keep: n, keyBuffers: keyBuffers{positions: order}})
	}
	if to.Strings == nil {
		o.copyRows(r, blocks, copyRowsArgs{rowsTo: rows(order), keys: out[0], folds: out[1]})
		return r.err
	}
	text := r.alloc(from.Bytes, 1)
	block := r.latest()
	r.readBack(func(used uintptr) { o.copyRows(r, blocks, copyRowsArgs{rows(order), out[0], out[1], text, used}) })
	if r.err != nil {
		return r.err
	}
	return to.Strings(block, from.Bytes)
}
