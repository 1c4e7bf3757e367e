package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// A mix is the jobs that all goroutines share.
type mix struct {
	targets []ranges.Target
	jobs    []job
}

// A job returns an error unless all went as it should, or as ctx says.
type job func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error

// try runs some job, on some target, and perhaps cancels it.
func (m *mix) try(r *rand.Rand) error {
	ctx, opts := context.Background(), []ranges.Option{ranges.On(m.targets[r.IntN(len(m.targets))])}
	if r.IntN(8) == 0 {
		opts = append(opts, ranges.Naive())
	}
	if r.IntN(4) == 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(r.IntN(2000))*time.Microsecond)
		defer cancel()
	}
	i := r.IntN(len(m.jobs))
	if err := m.jobs[i](ctx, r, opts); err != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("job %d: %w", i, err)
	}
	return nil
}

// gives is the job of running q, which all goroutines share.
func gives[R any](q ranges.Query[R], right func(R) bool) job {
	return func(ctx context.Context, _ *rand.Rand, opts []ranges.Option) error {
		got, err := q.Run(ctx, opts...)
		if err == nil && !right(got) {
			return fmt.Errorf("got %.200s", fmt.Sprint(got))
		}
		return err
	}
}

func is[R comparable](want R) func(R) bool { return func(got R) bool { return got == want } }

func are[T comparable](want []T) func([]T) bool {
	return func(got []T) bool { return slices.Equal(got, want) }
}

func isOdd(x int32) bool  { return x%2 == 1 }
func isSpace(c byte) bool { return c == ' ' }

func newMix(targets []ranges.Target) *mix {
	random := rand.New(rand.NewPCG(1, 2))
	xs, text := make([]int32, 200_003), make([]byte, 300_001)
	for i := range xs {
		xs[i] = random.Int32N(1000)
	}
	for i := range text {
		text[i] = "  abcdefgh"[random.IntN(10)]
	}
	odds := slices.DeleteFunc(slices.Clone(xs), func(x int32) bool { return !isOdd(x) })
	sums, words, lengths := slices.Clone(odds), []string{}, []int{}
	for i := range sums[1:] {
		sums[i+1] += sums[i]
	}
	for word := range bytes.FieldsSeq(text) {
		words, lengths = append(words, string(word)), append(lengths, len(word))
	}
	in, fields := ranges.From(xs), ranges.From(text).FieldsFunc(isSpace)

	total := ranges.Sum(in.Filter(isOdd))
	nested := func(int) int32 {
		sum, err := total.Run(context.Background())
		if err != nil {
			panic(err)
		}
		return sum
	}
	return &mix{targets, slices.Concat(tableJobs(xs), csvJobs(xs[:20_000]), groupJobs(xs[:50_000]), lineJobs(xs[:20_000]), []job{
		gives(total, is(sums[len(sums)-1])),
		gives(in.Filter(isOdd).Scan(ranges.Add).Collect(), are(sums)),
		gives(fields.Sizes().Collect(), are(lengths)),
		gives(ranges.Strings(fields).Collect(), are(words)),
		gives(ranges.Sort(in).Collect(), are(slices.Sorted(slices.Values(xs)))),
		gives(ranges.Max(ranges.Transform(ranges.Iota(0, 3), nested)), is(sums[len(sums)-1])),
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error { // a new kernel, mostly
			step := 1 + r.IntN(2000)
			var want int32
			for i := 0; i < len(odds); i += step {
				want += odds[i]
			}
			return gives(ranges.Sum(in.Filter(isOdd).Stride(step)), is(want))(ctx, r, opts)
		},
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			return gives(ranges.FromReader(bytes.NewReader(text)).FieldsFunc(isSpace).Count(), is(len(words)))(ctx, r, opts)
		},
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			i, enough := 0, r.IntN(len(odds))
			for x, err := range in.Filter(isOdd).Values(ctx, opts...) {
				if err != nil || i == enough {
					return err
				} else if x != odds[i] {
					return fmt.Errorf("value %d is %d, want %d", i, x, odds[i])
				}
				i++
			}
			return fmt.Errorf("only %d values", i)
		},
		func(ctx context.Context, r *rand.Rand, opts []ranges.Option) error {
			zero := r.IntN(len(xs))
			_, err := ranges.Sum(ranges.Iota(0, len(xs)).Transform(func(i int) int { return 1000 / (i - zero) })).Start(ctx, opts...).Wait()
			if _, panicked := errors.AsType[*ranges.PanicError](err); panicked {
				return nil
			}
			return errors.Join(errors.New("no PanicError"), err)
		},
	})}
}
