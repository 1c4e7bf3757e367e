package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/bench/jobs"
	"github.com/rangefuse/rangefuse/ranges"
)

// jobTimes has a job's times in ms, by the titles of their columns.
type jobTimes map[string]float64

var tools = []string{"DuckDB", "Polars", "NumPy", "ripgrep"}

func (t jobTimes) of(title string) float64 { return cmp.Or(t[title], math.NaN()) }

// addRatios takes as the best peer the fastest of the tools, and of a perfect split of the loop among the cores.
func (t jobTimes) addRatios() {
	best := t.of("Go loop") / float64(cmp.Or(*workers, runtime.GOMAXPROCS(0)))
	for _, tool := range tools {
		if ms, ok := t[tool]; ok && (ms < best || math.IsNaN(best)) {
			best = ms
		}
	}
	ours := t["rangefuse"]
	t["loop / ours"], t["best peer / ours"], t["ours / floor"] = t.of("Go loop")/ours, best/ours, ours/t.of("floor")
}

// compareJobs prints the table of whole jobs, beside the tools that people might pick instead.
func compareJobs(m *machine, names []string) error {
	if m.device != nil {
		return errors.New("the jobs run only on the CPU")
	}
	chosen, err := chooseBy(jobs.All, func(j jobs.Job) string { return j.Name }, names)
	if err != nil {
		return err
	}
	peers, err := findPeers("jobs")
	if err != nil {
		return err
	}
	folder := filepath.Join(*dataFolder, fmt.Sprint("shrink-", *shrink))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	titles := []string{"Go loop", "by hand", "rangefuse", "loop / ours", "heap, MiB"}
	if peers != "" {
		titles = append(append([]string{"Go loop", "by hand"}, tools...), "rangefuse", "floor", "loop / ours", "best peer / ours", "ours / floor")
	}
	minRuns, minTime = 3, time.Second
	m.heading("in ms")
	t := newTable("job", len(meanRow), titles...)
	var (
		results []jobTimes
		plans   []planned
	)
	for _, job := range chosen {
		in := &jobs.Setting{Folder: folder, Shrink: *shrink, Options: []ranges.Option{ranges.On(m.target)}}
		times, err := timeJob(job, in, peers)
		if err != nil {
			return fmt.Errorf("%s: %w", job.Name, err)
		}
		times.addRatios()
		t.row(job.Name, each(titles, times.of)...)
		results, plans = append(results, times), append(plans, planned{job.Name, in.Plan.String()})
	}
	t.row(meanRow, each(titles, func(title string) float64 {
		return geometricMean(each(results, func(times jobTimes) float64 { return times.of(title) }))
	})...)
	printPlans(plans)
	if *chartFile == "" {
		return nil
	}
	return jobChart(m, chosen, results).save(*chartFile)
}

// jobChart draws the jobs that both DuckDB and Polars have done.
func jobChart(m *machine, all []jobs.Job, results []jobTimes) chart {
	c := chart{title: "Speed as a share of the fastest's", subtitle: m.name + "; longer is faster"}
	c.bars = []series{{name: "Go loop"}, {name: "DuckDB"}, {name: "Polars"}, {name: "rangefuse"}}
	for i, job := range all {
		times := each(c.bars, func(s series) float64 { return results[i].of(s.name) })
		if fastest := slices.Min(times); !math.IsNaN(fastest) {
			c.rows = append(c.rows, job.Name)
			for j, ms := range times {
				c.bars[j].values = append(c.bars[j].values, fastest/ms)
			}
		}
	}
	return c
}

// timeJob times each way of doing a job, and checks its digest against the loop's.
func timeJob(job jobs.Job, in *jobs.Setting, peers peers) (jobTimes, error) {
	progress(job.Name + ": making the input")
	ways, times := job.Prepare(in), jobTimes{}
	try := func(who string, way func() jobs.Digest, once bool) (d jobs.Digest) {
		progress(job.Name + ": " + who)
		times[who], _, _ = measure(func() (checksum, error) { // a way that fails ends the program
			d = way()
			return func() uint64 { return 0 }, nil
		}, once)
		return d
	}
	want := try("Go loop", ways.Loop, !*withLoop)
	err := want.Check("rangefuse", try("rangefuse", ways.Pipeline, false))
	if err == nil && ways.Hand != nil {
		err = want.Check("the contest entry", try("by hand", ways.Hand, false))
	}
	if err != nil {
		return nil, err
	}
	if peers == "" {
		times["heap, MiB"] = heapGrowth(func() { ways.Pipeline() })
		return times, nil
	}
	if progress(job.Name + ": the peers"); ways.Read >= 1<<20 { // the least that floor takes
		if times["floor"], err = peers.floor(ways.Read, 0); err != nil {
			return nil, err
		}
	}
	name, _, _ := strings.Cut(job.Name, " ")
	return times, peers.timeTools(name, in.Folder, want, times)
}

// timeTools adds to times each tool that can do a job, at the fastest of its engines.
func (p peers) timeTools(job, folder string, want jobs.Digest, times jobTimes) error {
	python, err := p.command("conda/bin/python", filepath.Join(string(p), "jobs.py"), folder, job)
	if err != nil {
		return err
	}
	out, err := python.Output()
	if err != nil {
		return fmt.Errorf("jobs.py: %w", err)
	}
	for line := range strings.Lines(string(out)) {
		engine, rest, _ := strings.Cut(line, " ")
		var numbers []float64 // the time, and then the digest
		for field := range strings.FieldsSeq(rest) {
			x, failed := strconv.ParseFloat(field, 64)
			numbers, err = append(numbers, x), errors.Join(err, failed)
		}
		if err != nil || len(numbers) == 0 {
			return fmt.Errorf("jobs.py printed %q, want a tool, a time and a digest", line)
		}
		if err := want.Check(engine, numbers[1:]); err != nil {
			return err
		}
		tool, _, _ := strings.Cut(engine, "/")
		times[tool] = min(numbers[0], cmp.Or(times[tool], math.Inf(1)))
	}
	return nil
}
