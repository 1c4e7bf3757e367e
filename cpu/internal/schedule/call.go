package schedule

import (
	"fmt"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A Call is how a kernel's Call is done. Earlier steps lay its arguments side by side, Go takes a step of its
// own through them, and later steps read its results. So a func sees only the lanes that reach it, while they are in the cache.
type Call struct {
	Index   int   // among the kernel's
	Count   Slot  // of the lanes
	Args    []int // where each is staged
	Lanes   int   // and where their lanes of the root are, as I64 ranks
	Results Slot  // for the runner to fill in, with an address
}

// results returns the fields of c's result, for loops over f, which holds c's lanes.
func results(f *frame, c *kernel.Call) []*ir.Value {
	b := f.builder
	if fields, ok := b.calls[c]; ok {
		return fields
	}
	goStep := &task{Loop: Loop{Note: fmt.Sprint("call ", c.Index), Scalar: true}, over: "in Go", call: &Call{Index: c.Index, Count: b.slot(), Results: b.slot()}}
	if c.Index > 0 { // so that on one lane the earlier stage's panic wins
		earlier := b.kernel.Calls[c.Index-1]
		results(frameOf(b, earlier.Domain), earlier)
		goStep.after = append(goStep.after, b.lastCall)
	}
	vectors := func(v *ir.Value) *ir.Value { return forVectors(f, f.lower(v)) }
	when, list := vectors(c.When), f.newTask("list the lanes that Go is called for")
	newTask, place := f.newTask, f.lane()
	var values []*ir.Value
	if !when.IsConst(1) { // the results start as what they are elsewhere, and those of the listed lanes are replaced
		some := listLanes(f, list, when)
		newTask, place = some, f.Input(ir.I32, Listed{}, 0)
		for i, field := range c.Result.Fields {
			v := f.zero(field.Type)
			if c.Otherwise != nil {
				v = vectors(c.Otherwise[i])
			}
			values = append(values, f.write(list, f.newColumn(field.Type.Size(), list), v))
		}
	}

	stage := newTask("lay out the arguments")
	layOut := func(e kernel.Element, values []*ir.Value) int {
		column := f.newColumn(e.Size, stage)
		for i, field := range e.Fields {
			if v := f.stored(values[i]); stage.Among == nil {
				f.write(stage, Column{Offset: column.Offset + field.Offset, Stride: e.Size}, v)
			} else {
				at := f.plus(f.Input(ir.I64, Scratch{}, 0), f.OpConst(ir.Mul, f.Resize(ir.I64, place), uint64(e.Size)))
				stage.Scatters = append(stage.Scatters, Scatter{f.plus(at, f.Int(column.Offset+field.Offset)), v, f.Bool(true)})
			}
		}
		return column.Offset
	}
	argument := func(v *ir.Value) *ir.Value {
		const cheap = 16 // operations, that listed lanes may repeat one at a time unless they are rare
		if v = vectors(v); stage.Among != nil && c.Otherwise == nil && len(ir.Order(v)) > cheap {
			return f.write(list, f.newColumn(v.Type.Size(), list), v)
		}
		return v
	}
	for _, arg := range c.Args {
		goStep.call.Args = append(goStep.call.Args, layOut(arg.Element, each(arg.Values, argument)))
	}
	goStep.call.Lanes = layOut(kernel.Element{Size: 8, Fields: []ir.Field{{Type: ir.I64}}}, []*ir.Value{vectors(c.Root)})
	f.write(goStep, goStep.call.Count.column(goStep), stage.Lanes)
	goStep.after, b.lastCall, b.goals = append(goStep.after, stage), goStep, append(b.goals, goStep)

	address, patch := f.read(ir.I64, goStep.call.Results.column(goStep)), newTask("take the results")
	fields := make([]*ir.Value, len(c.Result.Fields))
	for i, field := range c.Result.Fields {
		if values == nil {
			fields[i] = f.read(field.Type, Column{Offset: field.Offset, Stride: c.Result.Size, from: goStep}, address)
			continue
		}
		column := columnBehind(values[i])
		column.from = patch
		fields[i] = f.write(patch, column, f.Load(field.Type, address, f.Resize(ir.I64, place), int64(c.Result.Size), int64(field.Offset), f.Bool(true)))
	}
	b.calls[c] = fields
	return fields
}

// columnBehind returns the column that v has been read from.
func columnBehind(v *ir.Value) Column {
	for v.Op != ir.Input {
		v = v.Args[0]
	}
	return v.Ref.(Column)
}

// resultsAtEnd returns the fields of c's result on e, and adds the step that finds them.
func resultsAtEnd(e *end, c *kernel.Call) (fields []*ir.Value) {
	l, call := &Loop{Note: fmt.Sprint("on a closing lane: call ", c.Index), Scalar: true}, &Call{Index: c.Index, Count: e.slot(), Results: e.slot()}
	when := e.and(e.in(c.Domain), e.lower(c.When))
	set(e.builder, l, call.Count.column(nil), e.Resize(ir.I64, when))
	for _, arg := range c.Args {
		call.Args = append(call.Args, e.reserve(arg.Size))
		for i, field := range arg.Fields {
			set(e.builder, l, Column{Offset: call.Args[len(call.Args)-1] + field.Offset}, e.lower(arg.Values[i]))
		}
	}
	closing := e.made.Closings[e.index]
	closing.Steps = append(closing.Steps, Step{Loop: l, Call: call})
	for i, field := range c.Result.Fields {
		otherwise := e.zero(field.Type)
		if c.Otherwise != nil {
			otherwise = e.lower(c.Otherwise[i])
		}
		result := e.Load(field.Type, e.read(ir.I64, call.Results.column(nil)), e.Int(0), 1, int64(field.Offset), when)
		fields = append(fields, e.Op(ir.Select, when, result, otherwise))
	}
	return fields
}
