package loops

import (
	"github.com/rangefuse/rangefuse/distribute/tiles"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A feed is what a tile has of one of the pass's Sinks.
type feed struct {
	prim.Feeder
	prim.Lanes
	skipped int // of the tile's first lanes
	first   int // the number of the first that isn't, among all that the sink gets, or -1
	taken   int // and among those of this launch
}

// sinkSteps returns the steps that take a tile into sink i of a pass.
func sinkSteps(e *execution, i int) []*step {
	sink, state := e.pass.Sinks[i], e.in.Feeding(e.pass.Sinks[i].Algorithm)
	lanes := e.domOf[sink.Lanes[0].Domain]

	// A tile goes in only once no earlier one can fault.
	steps := []*step{{carry: new(carry), run: func(t *tile, _ *step) {
		f := &t.feeds[i]
		f.skipped, f.taken, f.Before = min(state.Skip, t.count(lanes)), state.Taken, state.Earlier+state.Taken
		if f.first = f.Before; sink.Method == kernel.TopK || sink.Skipped != nil || e.settings.Sharded {
			f.first = -1
		}
		state.Skip, state.Taken = state.Skip-f.skipped, state.Taken+t.count(lanes)-f.skipped
		if f.Columns = f.Columns[:0]; t.count(lanes) == f.skipped {
			return
		}
		for _, n := range sink.Lanes {
			f.Columns = append(f.Columns, n.Type.At(t.columns[e.stepOf[n].column], f.skipped))
		}
		if last := len(sink.Out) - 1; e.settings.InOrder && sink.Algorithm.Lanes != nil && sink.Func != nil {
			e.in.Observe(sink.Lanes[last].Type, f.Columns[last], t.count(lanes)-f.skipped)
		}
	}}}
	for number, order := range state.Steps() {
		s := &step{run: func(t *tile, _ *step) {
			for f := &t.feeds[i]; t.count(lanes) > f.skipped; {
				if f.Len, f.At = t.count(lanes)-f.skipped, 0; f.Feeder == nil {
					f.Feeder = state.Feeder()
				}
				if sink.Method == kernel.Accumulate && order != tiles.Parallel { // which merges
					f.first = -1
				}
				if f.try(t, sink.Stage, lanes, number) {
					return
				}
				if state.Refuse(f.taken + t.count(lanes) - f.skipped); order != tiles.Parallel {
					return
				}
			}
		}}
		if steps = append(steps, s); order != tiles.Parallel {
			s.carry = new(carry)
		}
	}
	return steps
}

// try runs a step, and cuts the tile where that fails.
func (f *feed) try(t *tile, stage *prim.Stage, lanes *domain, step int) (ok bool) {
	defer func() {
		if value := recover(); value != nil {
			index := f.first
			if index >= 0 {
				index += f.At
			}
			t.cut(lanes, f.skipped+f.At, stage.RecoveredAt(value, index))
		}
	}()
	err := f.Step(step, &f.Lanes)
	if err != nil {
		t.cut(lanes, f.skipped, err)
	}
	return err == nil
}
