package main

import (
	"errors"
	"time"

	"github.com/rangefuse/rangefuse/bench/everyday"
	"github.com/rangefuse/rangefuse/ranges"
)

// compareEveryday prints the table of pipelines over text and records.
func compareEveryday(m *machine, names []string) error {
	if m.device != nil || *withPeers || *prebuilt != "" {
		return errors.New("the suite everyday runs only on the CPU, and has no peer but the loop")
	}
	minRuns, minTime = 3, time.Second/10
	inputs := everyday.NewInputs(int(16 << 20 / *shrink))
	lazily := func(result any) checksum { return func() uint64 { return everyday.Checksum(result) } }
	return compare(m, each(everyday.Rows, func(row everyday.Row) workload {
		return workload{name: row.Name, setUp: func(*machine) contest {
			ways := row.Prepare(inputs)
			return contest{
				loop: func() (checksum, error) {
					result, err := ways.Loop()
					return lazily(result), err
				},
				query: func(opts ...ranges.Option) (checksum, error) {
					result, err := ways.Pipeline(opts...)
					return lazily(result), err
				},
				plan:  ways.Plan,
				reset: func() {},
			}
		}}
	}), names)
}
