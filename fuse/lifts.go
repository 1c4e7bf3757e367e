package fuse

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/fuse/internal/lift"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// lifts holds the outcome of lifting each func of one plan.
type lifts struct {
	of      map[*prim.Func]*distribute.Lift
	all     []*distribute.Lift
	packing []packing
	exposed map[*prim.Func]bool // it reads through pointers, through which a later func may write
	pure    bool                // none of the user's funcs has an effect
	device  bool                // they are for one
}

func (l *lifts) liftAll(ctx context.Context, stages []*prim.Stage, strict bool) error {
	l.pure, l.exposed = true, map[*prim.Func]bool{}
	var readers []*prim.Func
	for _, s := range stages {
		for _, f := range s.Funcs {
			if err := ctx.Err(); err != nil {
				return err
			}
			if l.pure = !l.hasEffects(f) && l.pure; strict && !f.Builtin && !f.Appends && l.lift(f).IR == nil {
				return s.Errorf("its func can't be lifted: %w", l.lift(f).Refusal)
			}
			if f.Builtin || !takesPointers(f) {
				continue
			}
			for ; l.hasEffects(f) && len(readers) > 0; readers = readers[1:] {
				l.exposed[readers[0]] = true
			}
			if body := l.lift(f).IR; body != nil && f.Fold == nil && readsMemory(body) {
				readers = append(readers, f)
			}
		}
	}
	return nil
}

// takesPointers reports whether f's elements lead to memory that a func could change.
func takesPointers(f *prim.Func) bool {
	if f.Value == nil {
		return false
	}
	for in := range reflect.TypeOf(f.Value).Ins() {
		if f.Groups && in.Kind() == reflect.Slice {
			in = in.Elem()
		}
		if prim.IsMutable(in) {
			return true
		}
	}
	return false
}

func readsMemory(f *ir.Func) bool {
	return slices.ContainsFunc(ir.Order(f.Results...), func(v *ir.Value) bool { return v.Op >= ir.Load })
}

func (l *lifts) lift(f *prim.Func) *distribute.Lift {
	if known := l.of[f]; known != nil {
		return known
	}
	outcome := &distribute.Lift{Func: f, IR: f.IR}
	if f.IR == nil && f.Value == nil {
		outcome.Refusal = errors.New("it allocates")
	} else if f.Appends {
		outcome.Refusal = errors.New("it appends, which Go does on all cores")
	} else if f.IR == nil {
		var lifted *lift.Func
		whole := l.device || f.Fold != nil
		if lifted, outcome.Refusal = lift.Of(f.Value, lift.Options{Groups: takesGroups(f), Whole: whole}); whole && outcome.Refusal != nil {
			lifted, outcome.Refusal = lift.Of(f.Value, lift.Options{Groups: takesGroups(f)})
		}
		if outcome.Refusal == nil {
			outcome.IR, outcome.Leaves, outcome.Lengths = lifted.IR, lifted.Leaves, lifted.Lengths
			outcome.Unseen, outcome.Borrows, outcome.Foreign = lifted.Unseen, lifted.Borrows, lifted.Foreign
			outcome.Reads = func(address uintptr, size int) bool { return lifted.Reads(f.Value, address, size) }
			if lifted.Packs() {
				l.packing = append(l.packing, packing{lifted, f.Value, outcome})
			}
			outcome.Captured = func() ([]ir.Captured, bool) { return lifted.Captured(f.Value) }
		} else if r, ok := errors.AsType[*lift.Refusal](outcome.Refusal); ok && f.Wraps != nil {
			outcome.Refusal = r.Through(f.Value, f.Wraps)
		}
	}
	return l.add(outcome)
}

func takesGroups(f *prim.Func) bool { return f.Groups || f.Builtin }

func (l *lifts) add(outcome *distribute.Lift) *distribute.Lift {
	l.of[outcome.Func] = outcome
	l.all = append(l.all, outcome)
	return outcome
}

// hasEffects reports whether f may have any.
func (l *lifts) hasEffects(f *prim.Func) bool { return !f.Builtin && l.lift(f).Opaque() }

// onlyOnce reports whether f must see no element twice. An operator may.
func (l *lifts) onlyOnce(f *prim.Func) bool { return f.Fold == nil && l.hasEffects(f) || l.exposed[f] }

// mayNotEnd reports whether f is the user's, was lifted, and has a loop that may go on for ever.
func (l *lifts) mayNotEnd(f *prim.Func) bool {
	if f.Builtin && f.Map != nil || f.Fold != nil {
		return false
	}
	body := l.lift(f).IR
	return body != nil && costOf(body).endless
}

// Lifts implements prim.Planner.
func (l *lifts) Lifts(f *prim.Func) bool { return l.lift(f).IR != nil }

// FieldOf implements prim.Planner.
func (l *lifts) FieldOf(f *prim.Func) int {
	body := l.lift(f).IR
	if body == nil || len(body.Results) != 1 || !body.Fault.IsConst(0) {
		return -1
	}
	return slices.Index(body.Params, body.Results[0])
}

// ReturnsFirst implements prim.Planner.
func (l *lifts) ReturnsFirst(f *prim.Func) bool {
	body := l.lift(f).IR
	return body != nil && body.Fault.IsConst(0) && len(body.Results) <= len(body.Params) && slices.Equal(body.Results, body.Params[:len(body.Results)])
}

// mayFail reports whether f is the user's, and can panic.
func (l *lifts) mayFail(f *prim.Func) bool {
	return !f.Builtin && (l.lift(f).IR == nil || !l.lift(f).IR.Fault.IsConst(0))
}

// Harmless implements prim.Planner.
func (l *lifts) Harmless(f *prim.Func) bool {
	body := l.lift(f).IR
	if body == nil || !body.Fault.IsConst(0) {
		return false
	}
	for _, v := range ir.Order(body.Results...) {
		if v.Op == ir.Result { // a loop, which may not end
			return false
		}
	}
	return true
}
