package ranges

import (
	"context"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Query is a pipeline with its terminal, ready to plan or run. It can be run
// any number of times, and by many goroutines at once. The zero Query is an error.
type Query[R any] struct {
	_    [0]func() R // so that no other Query converts to this one
	core *query
}

// Run runs q and returns its result. Running it again with the same options
// reuses the plan and its code. It waits for the runs begun before it that write
// a buffer that it uses, or read one that it writes.
//
//go:noinline
func (q Query[R]) Run(ctx context.Context, opts ...Option) (result R, err error) {
	err = q.core.run(ctx, nil, opts, unsafe.Pointer(&result))
	return result, err
}

// Plan returns how Run would run q with the same options, or the error that
// a bad argument or [Strict] would give. It runs nothing.
func (q Query[R]) Plan(opts ...Option) (*fuse.Plan, error) { return q.core.describe(opts) }

// Parts lets the Beam module plan q for itself, and make its result. Programs can't call it.
func (q Query[R]) Parts(prim.Seal[prim.Query]) (prim.Query, func([]distribute.Result) (any, error), error) {
	return q.core.parts()
}

// Start begins to run q on another goroutine, and returns at once. Runs that
// share a buffer take their turns in the order in which they were started, unless
// they only read it. For those that share a slice, use [After].
//
//go:noinline
func (q Query[R]) Start(ctx context.Context, opts ...Option) *Event[R] {
	e := new(Event[R])
	q.core.start(ctx, opts, &e.progress, unsafe.Pointer(&e.result))
	return e
}

// Compare runs q naively and fused, several times each after a warm-up, and
// returns the fastest run of each. It leaves the dst of Into untouched, and
// buffers a stream.
//
// It returns an error if the two results differ by more than rounding. If q has
// operators it also folds them from left to right, and returns an error if
// another grouping gives another result, with a counterexample where it finds one.
func (q Query[R]) Compare(ctx context.Context, opts ...Option) (*Comparison, error) {
	return q.core.compare(ctx, opts)
}

// Trace runs q as [Query.Run] would, and also takes the first 24 lanes of each
// pass through tiles of 4. So a func may be called more than once for an element. It
// leaves the dst of Into untouched, and buffers a stream.
func (q Query[R]) Trace(ctx context.Context, opts ...Option) (*Trace, error) {
	return q.core.trace(ctx, opts)
}
