package distribute

import (
	"cmp"
	"errors"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// runAlgorithm runs a pass that is one. It needs all of its input, so after a
// failure in that it has no output, and whatever reads that meets the failure.
func runAlgorithm(l *launch) error {
	a := l.pass.Algorithm
	switch a.Method {
	case kernel.Join:
		return runJoin(l)
	case kernel.Concat:
		return runConcat(l)
	}
	size := l.arrays[a.In[0]].Len
	good, failed := firstFailure(l.run, a.In)
	if a.Size != nil {
		v := l.now(a.Size)
		if size = v.int; v.err != nil {
			return failAlgorithm(l.run, a, cmp.Or(failed, v.err))
		}
	}
	if failed != nil && !a.Method.Tallies() { // a tally may fail on an earlier element
		return failAlgorithm(l.run, a, failed)
	}
	if failed == nil && l.pass.Code != nil {
		if err := runRoutine(l, size); !errors.Is(err, ErrFault) {
			return err
		}
	}
	l.device = nil
	if err := l.bring(a.In, nil); err != nil {
		return err
	}
	err := runInGo(l, size, good, good)
	if a.Early && !errors.Is(err, memory.ErrTooLarge) && l.ctx.Err() == nil { // what came before a failure is kept
		for _, out := range a.Out {
			l.arrays[out].err = cmp.Or(err, failed)
		}
		return nil
	}
	if _, panicked := errors.AsType[*prim.Panic](err); panicked || failed != nil ||
		err != nil && l.Sharded && !errors.Is(err, memory.ErrTooLarge) { // an earlier split's bad element may win
		return failAlgorithm(l.run, a, cmp.Or(err, failed))
	}
	return err
}

// firstFailure returns what ended the shortest of the arrays that ended early, and its length.
func firstFailure(r *run, arrays []*prim.Array) (n int, failed error) {
	n = math.MaxInt
	for _, a := range arrays {
		if stored := r.arrays[a]; stored.err != nil && stored.Len < n {
			n, failed = stored.Len, stored.err
		}
	}
	return n, failed
}

// failAlgorithm ends the outputs of a before their first elements.
func failAlgorithm(r *run, a *prim.Algorithm, failed error) error {
	return cmp.Or(r.ctx.Err(), createAll(r, a.Out, nil, 0, func(out *array) { out.err = failed }))
}

func runRoutine(l *launch, size int) (err error) {
	l.device = l.pass.Code.Backend.Memory()
	defer l.unbind()
	if l.args, err = l.bind(l.pass.Code, l.pass.Reads); err != nil {
		return err
	}
	call := Call{Args: l.args, Size: size, Out: l.deviceOut(l.pass.Stores)}
	for _, in := range l.pass.Reads {
		call.In = append(call.In, Operand{l.arrays[in].Addr(l.device), l.arrays[in].Len})
	}
	return l.pass.Code.Routine.Run(l.ctx, call)
}

// runInGo runs an algorithm on the CPU, on at most so many elements of each input.
func runInGo(l *launch, size int, limits ...int) (err error) {
	r, a := l.run, l.pass.Algorithm
	if a.Open != nil {
		n := min(r.arrays[a.In[0]].Len, limits[0])
		if last := a.In[len(a.In)-1]; a.Func != nil {
			r.Observe(last.Elem, r.arrays[last].Host, n)
		}
		return feedArrays(l, a, n)
	}
	var scratch atomic.Int64
	defer func() {
		l.cost.Temporary = int(scratch.Load())
		r.budget.Return(l.cost.Temporary)
		if value := recover(); value != nil {
			err = a.Stage.Recovered(value)
		}
	}()
	work := newWork(r, a, &scratch)
	work.Size, work.Skipped = size, make([]int, len(a.In))
	copy(work.Skipped, a.Skipped)
	for i, in := range a.In {
		work.In = append(work.In, prim.Place{Data: r.arrays[in].Host, Len: min(r.arrays[in].Len, limits[i])})
	}
	return a.Go(work)
}

// newWork returns what any run of a on the CPU is given. It counts what that reserves in scratch.
func newWork(r *run, a *prim.Algorithm, scratch *atomic.Int64) *prim.Work {
	return &prim.Work{
		Workers: r.Host.Workers(), Tile: r.Tile,
		Each: func(n int, do func(worker, i int)) error { return r.Host.Each(r.ctx, a.Stage, n, do) },
		Reserve: func(bytes int) error {
			if err := r.budget.Take(bytes); err != nil {
				return a.Stage.Errorf("its scratch is %w", err)
			}
			scratch.Add(int64(bytes))
			return nil
		},
		Out: func(n int) (outs []unsafe.Pointer, err error) {
			err = createAll(r, a.Out, nil, n, func(out *array) { outs = append(outs, out.Host) })
			return outs, err
		},
	}
}

// deviceOut returns the Out of a Call or a Table, which makes arrays on l's device.
func (l *launch) deviceOut(arrays []*prim.Array) func(n int) ([]uintptr, error) {
	return func(n int) (addrs []uintptr, err error) {
		err = createAll(l.run, arrays, l.device, n, func(out *array) { addrs = append(addrs, out.Addr(l.device)) })
		return addrs, err
	}
}

// createAll makes arrays of exactly n elements on a device.
func createAll(r *run, arrays []*prim.Array, on memory.Device, n int, made func(*array)) error {
	for _, a := range arrays {
		out, err := newOutput(r, a, on, n, true)
		if err != nil {
			return err
		}
		out.Len = n
		made(out.array)
	}
	return nil
}
