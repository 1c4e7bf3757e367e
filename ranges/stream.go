package ranges

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/adaptors"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// FromReader returns the bytes of r. A run reads all of them into memory, once
// even if the range is used twice, and a second run is an error. An error from
// r comes back wrapped, unless the query needs only bytes that came before it.
func FromReader(r io.Reader) Range[byte] {
	const block = 64 << 10
	var used atomic.Bool
	read := func(ctx context.Context, room int) (data []byte, err error) {
		if used.Swap(true) {
			return nil, errors.New("the reader has been read by an earlier run")
		}
		for err == nil {
			if err = mayRead(ctx, len(data), room); err == nil {
				data = slices.Grow(data, block)
				var n int
				n, err = r.Read(data[len(data):cap(data)])
				data = data[:len(data)+n]
			}
		}
		if err == io.EOF { //nolint:errorlint // a Reader ends with EOF itself; a wrapped one is a failure
			err = nil
		}
		return data, err
	}
	return stream(prim.Called("FromReader"), r == nil, read)
}

// FromSeq returns the values of seq. Each run ranges over all of seq, once,
// and holds its values in memory.
func FromSeq[T any](seq iter.Seq[T]) Range[T] {
	call := prim.Called("FromSeq")
	return stream(call, seq == nil, func(ctx context.Context, room int) (data []T, err error) {
		for x := range seq {
			if err = mayRead(ctx, len(data), room); err != nil {
				break
			}
			data = append(data, x)
		}
		return data, err
	})
}

func mayRead(ctx context.Context, n, room int) error {
	if n >= room {
		return fmt.Errorf("more than %d elements are %w", n, ErrTooLarge)
	}
	return ctx.Err()
}

func stream[T any](call prim.Call, isNil bool, read func(ctx context.Context, room int) ([]T, error)) Range[T] {
	place := &prim.Place{Read: func(ctx context.Context, room int) (data unsafe.Pointer, n int, err error) {
		defer func() {
			if value := recover(); value != nil {
				err = call.Recovered(value)
			}
		}()
		elements, err := read(ctx, room)
		if err != nil {
			err = call.Errorf("%w", err)
		}
		return unsafe.Pointer(unsafe.SliceData(elements)), len(elements), err
	}}
	if isNil {
		place = nil
	}
	return Range[T]{adaptors.From(call, prim.TypeOf[T](), place)}
}

// Values runs r each time it is ranged over, and yields its elements in order.
// It computes all of them first. If the run fails it yields only the error,
// with a zero element.
func (r Range[T]) Values(ctx context.Context, opts ...Option) iter.Seq2[T, error] {
	q := r.collect(prim.Called("Values"))
	return func(yield func(T, error) bool) {
		elements, err := q.Run(ctx, opts...)
		if err != nil {
			yield(*new(T), err)
		}
		for _, x := range elements {
			if !yield(x, nil) {
				return
			}
		}
	}
}
