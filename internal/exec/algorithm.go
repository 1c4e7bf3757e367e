package exec

import (
	"cmp"
	"context"
	"errors"
	"math"
	"sync"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Library is a Backend that has algorithms of its own. On any other they run as typed Go.
type Library interface {
	// Algorithm is as Compile is, for an algorithm.
	Algorithm(a *kernel.Algorithm, tile int) (Routine, error)
}

// A Routine is the generated code of an algorithm.
type Routine interface {
	Source() string

	// Run returns ErrFault after a fault, and ctx.Err() soon after there is one.
	// Nothing of it is running on return.
	Run(ctx context.Context, c Call) error
}

// A Call is the arguments of a Routine.
type Call struct {
	Args []Arg // one for each of the algorithm's Params
	In   []Operand
	Size int // for a sort, at most the length of its input

	// Out makes the outputs, each of n elements, and is called once. They are
	// aligned only as their Go types are, may hold anything, and overlap no input.
	Out func(n int) ([]uintptr, error)
}

// An Operand is an array that a Routine reads. It is aligned only as its Go type is.
type Operand struct {
	Addr uintptr
	Len  int
}

// algorithm runs a pass that is one. It needs all of its input, so after a
// failure in that it has no output, and whatever reads that meets the failure.
func (r *run) algorithm(p *Pass) error {
	a := p.Algorithm
	size := r.arrays[a.In[0]].len
	good, failed := r.firstFailure(a.In)
	if a.Size != nil {
		u, _ := r.evaluate(a.Size)
		if size = u.int; u.failed != nil {
			return r.fail(a, cmp.Or(failed, u.failed))
		}
	}
	if failed != nil {
		if a.Method.Tallies() { // so it may fail on an earlier element
			failed = cmp.Or(r.typedGo(a, size, good), failed)
		}
		return r.fail(a, failed)
	}
	if p.Code != nil {
		if err := r.routine(p, size); !errors.Is(err, ErrFault) {
			return err
		}
	}
	err := r.typedGo(a, size, math.MaxInt)
	if _, panicked := errors.AsType[*prim.Panic](err); panicked {
		return r.fail(a, err)
	}
	return err
}

// firstFailure returns what ended the shortest of the arrays that ended early, and its length.
func (r *run) firstFailure(arrays []*prim.Array) (n int, failed error) {
	for _, a := range arrays {
		if s := r.arrays[a]; s.failed != nil && (failed == nil || s.len < n) {
			n, failed = s.len, s.failed
		}
	}
	return n, failed
}

// fail ends the outputs of a before their first elements.
func (r *run) fail(a *prim.Algorithm, failed error) error {
	return cmp.Or(r.ctx.Err(), r.createAll(a.Out, nil, 0, func(s *storage) { s.failed = failed }))
}

func (r *run) routine(p *Pass, size int) error {
	m := p.Code.Backend.Memory()
	if err := r.bringAll(p.Reads, m); err != nil {
		return err
	}
	args, release, err := r.args(p.Code.Params, m, math.MaxInt)
	defer release()
	if err != nil {
		return err
	}
	call := Call{Args: args, Size: size, Out: func(n int) (addrs []uintptr, err error) {
		err = r.createAll(p.Algorithm.Out, m, n, func(s *storage) { addrs = append(addrs, s.addr(m)) })
		return addrs, err
	}}
	for _, in := range p.Algorithm.In {
		call.In = append(call.In, Operand{r.arrays[in].addr(m), r.arrays[in].len})
	}
	return p.Code.Routine.Run(r.ctx, call)
}

// typedGo runs a on the CPU, on at most limit elements of each input.
func (r *run) typedGo(a *prim.Algorithm, size, limit int) (err error) {
	if err := r.bringAll(a.In, nil); err != nil {
		return err
	}
	var mu sync.Mutex // tasks reserve too
	scratch := 0
	defer func() {
		r.held, r.spent.Temporary = r.held-scratch, scratch
		if value := recover(); value != nil {
			err = a.Stage.Recovered(value)
		}
	}()
	work := &prim.Work{
		Size: size, Workers: r.Host.Workers(), Tile: r.Tile, InOrder: r.InOrder,
		Each: func(n int, do func(worker, i int)) error { return r.Host.Each(r.ctx, a.Stage, n, do) },
		Reserve: func(bytes int) error {
			mu.Lock()
			defer mu.Unlock()
			if bytes < 0 || !r.fits(bytes) {
				return a.Stage.Errorf("its scratch is %w", ErrTooLarge)
			}
			scratch, r.held = scratch+bytes, r.held+bytes
			return nil
		},
		Out: func(n int) (outs []unsafe.Pointer, err error) {
			err = r.createAll(a.Out, nil, n, func(s *storage) { outs = append(outs, s.host) })
			return outs, err
		},
	}
	for _, in := range a.In {
		work.In = append(work.In, prim.Place{Data: r.arrays[in].host, Len: min(r.arrays[in].len, limit)})
	}
	if r.InOrder && a.Method == kernel.ReduceByKey && len(a.In) > 1 {
		r.Observe(a.Func, nil, work.In[1].Data, work.In[1].Len)
	}
	return a.Go(work)
}

// createAll makes arrays of exactly n elements in m.
func (r *run) createAll(arrays []*prim.Array, m Memory, n int, made func(*storage)) error {
	for _, a := range arrays {
		out, err := r.create(a, m, n, true)
		if err != nil {
			return err
		}
		out.len = n
		made(out.storage)
	}
	return nil
}
