package demo

import (
	"errors"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/ranges"
)

// Compare prints the fused plan of q and times it against the naive one: on
// the CPU, and on a GPU if there is one.
func Compare[R any](d *Demo, q ranges.Query[R]) error {
	d.last = comparing(d, q)
	if err := compareOn(d, q, cpu.Device{}); err != nil {
		return err
	}
	dev, err := gpu.Open()
	if errors.Is(err, gpu.ErrNoDevice) {
		return nil
	} else if err != nil { // such as a GPU without NVRTC, which is worth a word but no failure
		d.Printf("\nNot run on the GPU: %v\n", err)
		return nil
	}
	defer dev.Close()
	return compareOn(d, q, dev)
}

func compareOn[R any](d *Demo, q ranges.Query[R], target ranges.Target) error {
	c, err := q.Compare(d.Context, ranges.On(target))
	if err != nil {
		return err
	}
	d.Printf("\n%v\n%v", c.Fused.Plan, c)
	return nil
}
