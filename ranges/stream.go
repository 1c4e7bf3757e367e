package ranges

import (
	"context"
	"errors"
	"io"
	"iter"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/feed"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// FromReader returns the bytes of r. A run takes them a block at a time, on a
// goroutine that reads a block or two ahead, and keeps only those that it will
// need again. It reads r once even if the range is used twice, and a second run
// is an error. An error from r comes back wrapped, unless the query needs only
// bytes that came before it.
func FromReader(r io.Reader) Range[byte] {
	call := prim.Called("FromReader")
	var used atomic.Bool
	return stream[byte](call, r == nil, func(sizes prim.Blocks) (prim.Feed, error) {
		if used.Swap(true) {
			return nil, errors.New("the reader has been read by an earlier run")
		}
		return feed.Reader(call, r, sizes), nil
	})
}

// FromSeq returns the values of seq, which need never end. Each run ranges over
// seq once, on another goroutine, as [FromReader] reads. Values are kept after
// seq has gone on, so it must not reuse memory that they point to.
func FromSeq[T any](seq iter.Seq[T]) Range[T] {
	call := prim.Called("FromSeq")
	return stream[T](call, seq == nil, func(sizes prim.Blocks) (prim.Feed, error) { return feed.Seq(call, seq, sizes), nil })
}

func stream[T any](call prim.Call, isNil bool, open func(prim.Blocks) (prim.Feed, error)) Range[T] {
	place := &prim.Place{Stream: open}
	if isNil {
		place = nil
	}
	return Range[T]{adaptors.From(call, prim.TypeOf[T](), place)}
}

// Values runs r each time it is ranged over, and yields its elements in order,
// a block at a time, so r may be far larger than memory. A break ends the run.
// If the run fails, the error comes last, with a zero element, after all the
// elements before the one that failed.
func (r Range[T]) Values(ctx context.Context, opts ...Option) iter.Seq2[T, error] {
	q := &query{stage: adaptors.Values(prim.Called("Values"), r.in())}
	return func(yield func(T, error) bool) {
		wanted := true
		err := q.yield(ctx, opts, func(data unsafe.Pointer, n int) error {
			for _, x := range prim.Column[T](data, n) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if wanted = yield(x, nil); !wanted {
					return errBreak
				}
			}
			return nil
		})
		if err != nil && wanted {
			yield(*new(T), err)
		}
	}
}

func (q *query) yield(ctx context.Context, opts []Option, block func(data unsafe.Pointer, n int) error) error {
	settings, err := ready(ctx, opts)
	if err == nil {
		_, _, err = q.execute(ctx, settings, &exec.Job{Yield: block})
	}
	return err
}

var errBreak = errors.New("ranges: the loop over Values has ended")
