// Package jobs has whole jobs that people bring, each as a user would write it with
// ranges and as the plain Go that it replaces. They write their inputs to a folder,
// where bench/peers/jobs.py reads them too. An error in a job ends the program.
package jobs

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/ranges"
)

// A Job is a task that is done in several ways. The peers know it by the first word of its name.
type Job struct {
	Name    string
	Prepare func(*Setting) Ways // makes the inputs, which isn't timed
}

// All has every job.
var All = []Job{
	{"stations", stations},
	{"wordfreq", wordfreq},
	{"grep", grep},
	{"grep in memory", grepInMemory},
	{"weblog", weblog},
	{"csv", sales(salesOfRecords)},
	{"csv by a scan", sales(salesByAScan)},
	{"records", records},
	{"q1", q1},
	{"q6", q6},
	{"join", join(byInnerJoin)},
	{"join by a map", join(byAMap)},
	{"groupby", groupby},
	{"sort", sortRows},
	{"rolling", rolling},
	{"nearest", nearest},
	{"median", median},
	{"spmv", spmv},
	{"extract", extract},
	{"export", export},
}

// Ways each do a whole job, from opening its file and building its query on.
type Ways struct {
	Loop, Pipeline func() Digest
	Hand           func() Digest // as a contest entry does it, or nil
	Read           int           // the input's bytes, where reading them is most of the work; otherwise 0
}

// A Setting is where and how one job runs.
type Setting struct {
	Folder  string  // keeps inputs between runs, so each Shrink needs its own
	Shrink  float64 // inputs are so many times smaller than usual; from 0.1 to 1024
	Options []ranges.Option
	Plan    *fuse.Plan // set by the pipeline's first run
}

func (in *Setting) rows(full int) int { return int(float64(full) / in.Shrink) }

// A Digest is a few numbers that stand for a job's result.
type Digest []float64

// Check returns an error unless who has got d, but for what another order of summation changes.
func (d Digest) Check(who string, got Digest) error {
	if !slices.EqualFunc(got, d, func(a, b float64) bool { return math.Abs(a-b) <= 1e-7*math.Abs(b) }) {
		return fmt.Errorf("%s gives %v, and the loop %v", who, got, d)
	}
	return nil
}

func must[R any](r R, err error) R {
	if err != nil {
		log.Fatal(err)
	}
	return r
}

func run[R any](in *Setting, q ranges.Query[R]) R {
	if in.Plan == nil {
		in.Plan = must(q.Plan(in.Options...))
	}
	return must(q.Run(context.Background(), in.Options...))
}
