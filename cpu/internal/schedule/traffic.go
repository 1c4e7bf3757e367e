package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A core that computes, then reads, then writes, is idle two ways out of three.
// So one loop of a tile carries all its traffic with memory: beside its own work
// it asks for input that is yet to come, and streams out the output before.

// planTraffic chooses the loops that do so, for one kind of tile.
func planTraffic(b *builder, tiles Tiles) {
	s := b.made
	steps := slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return !step.Tiles.Include(tiles) })
	carrier := firstOf(steps, func(l *Loop) bool { return !l.Scalar && len(viewsOf(l)) > 0 })
	if s.Row > 0 && carrier != nil { // the input of the next row is as near as any
		for _, step := range steps {
			if !step.Scalar && work(b, step.Values()...) > work(b, carrier.Values()...) {
				carrier = step.Loop
			}
		}
	}
	for _, step := range steps {
		l := step.Loop
		if s.Row > 0 && carrier != nil {
			l = carrier
		}
		for _, v := range viewsOf(step.Loop) {
			if !step.Scalar && !slices.ContainsFunc(steps, func(other Step) bool { return slices.ContainsFunc(other.Prefetch, sameView(v)) }) {
				l.Prefetch = append(l.Prefetch, v)
			}
		}
	}
	if !b.Drains || len(s.Stores) == 0 || s.Stores[0].Size == 0 {
		return
	}
	bytes := s.Stores[0].Size
	if s.Copies != nil {
		carrier = s.Copies.Steps[0].Loop
	} else if frameOf(b, b.kernel.Stores[0].Domain).parent != nil && carrier != nil {
		bytes = min(bytes, max(bytesRead(carrier), 1))
	}
	if carrier != nil {
		carrier.Drain = bytes
	}
}

func firstOf(steps []Step, match func(*Loop) bool) *Loop {
	for _, step := range steps {
		if match(step.Loop) {
			return step.Loop
		}
	}
	return nil
}

// viewsOf returns a column of each View that l reads.
func viewsOf(l *Loop) (views []*ir.Value) {
	for _, v := range ir.Order(l.Values()...) {
		if isView(v) && !slices.ContainsFunc(views, sameView(v)) {
			views = append(views, v)
		}
	}
	return views
}

func sameView(v *ir.Value) func(*ir.Value) bool {
	return func(other *ir.Value) bool { return other.Args[0] == v.Args[0] }
}

func bytesRead(l *Loop) (perLane int) {
	for _, v := range viewsOf(l) {
		stride := v.Ref.(Column).Stride
		perLane += max(stride, -stride)
	}
	return perLane
}
