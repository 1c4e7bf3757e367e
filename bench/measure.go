package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// A time is the least of at least so many runs, which together take at least so long.
const (
	minRuns = 5
	minTime = time.Second / 2
)

// measure returns the least time of run after a warm-up, and the checksum of
// its result. What runs once is there only to check against, and has no time.
func measure(run func() (checksum, error), once bool) (ms float64, sum uint64, err error) {
	check, err := run()
	if err != nil {
		return 0, 0, err
	} else if once {
		return math.NaN(), check(), nil
	}
	runtime.GC()
	ms = math.Inf(1)
	for i, begun := 0, time.Now(); i < minRuns || time.Since(begun) < minTime; i++ {
		start := time.Now()
		if check, err = run(); err != nil {
			return 0, 0, err
		}
		ms = min(ms, time.Since(start).Seconds()*1e3)
	}
	return ms, check(), nil
}

// time measures the query of c on m, unless opts name another target.
func (m *machine) time(c contest, want uint64, opts ...ranges.Option) (ms float64, err error) {
	opts = append([]ranges.Option{ranges.On(m.target)}, opts...)
	c.reset()
	ms, got, err := measure(func() (checksum, error) { return c.query(opts...) }, false)
	return ms, checked(got, want, err)
}

func checked(got, want uint64, err error) error {
	if err == nil && got != want {
		return fmt.Errorf("the checksum is %016x, want %016x", got, want)
	}
	return err
}

// progress says on a terminal what is being timed, in place of what it last said.
func progress(doing string) {
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		fmt.Fprintf(os.Stderr, "\r\x1b[K%s", doing)
	}
}
