// Command bench times each workload as a plain Go loop, naively and fused, and
// prints the ratios. It checks every result against a checksum.
//
//	go run ./bench [-gpu] [-isa avx512|avx2|go] [-workers N] [-naive=false] [workload ...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/ranges"
)

var instructionSets = map[string]cpu.ISA{"any": cpu.AnyISA, "avx512": cpu.AVX512, "avx2": cpu.AVX2, "go": cpu.GoLoops}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	onGPU := flag.Bool("gpu", false, "run on the GPU, on inputs four times as long that are already there")
	isa := flag.String("isa", "any", "the widest instruction set to use: avx512, avx2 or go")
	workers := flag.Int("workers", 0, "goroutines to use; 0 for all cores")
	naive := flag.Bool("naive", true, "time the naive plan too")
	flag.Parse()

	limit, ok := instructionSets[*isa]
	if !ok {
		log.Fatalf("-isa is %q, want avx512, avx2 or go", *isa)
	}
	chosen, err := choose(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	m := &machine{n: 1 << 26, target: cpu.Device{Workers: *workers, MaxISA: limit}}
	name := fmt.Sprintf("%s, %d cores", cpuid.CPU.BrandName, runtime.GOMAXPROCS(0))
	if *onGPU {
		if m.device, err = gpu.Open(); err != nil {
			log.Fatal(err)
		}
		m.n, m.target, name = 4*m.n, m.device, m.device.Name()
	}
	fmt.Printf("%s; %d elements, %d bytes of text; least time of at least %d runs, in ms\n", name, m.n, 4*m.n, minRuns)
	if err := m.report(chosen, *naive); err != nil {
		log.Fatal(err)
	}
}

func choose(names []string) (chosen []workload, err error) {
	var known []string
	for _, w := range workloads {
		if known = append(known, w.name); len(names) == 0 || slices.Contains(names, w.name) {
			chosen = append(chosen, w)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no workload %q; there are %v", name, known)
		}
	}
	return chosen, nil
}

func (m *machine) report(chosen []workload, naive bool) error {
	const columns = "%-11s %9s %9s %9s %11s %12s  %s\n"
	fmt.Printf(columns, "workload", "Go loop", "naive", "fused", "loop/fused", "naive/fused", "fused plan")
	for _, w := range chosen {
		c := w.setUp(m)
		if m.err != nil {
			return m.err
		}
		loop, want, err := measure(c.loop, m.device != nil)
		if err == nil && m.device == nil && w.checksum != 0 && want != w.checksum {
			err = fmt.Errorf("the Go loop's checksum is %016x, want %016x", want, w.checksum)
		}
		fused, fusedErr := m.time(c, want)
		slow, slowErr := math.NaN(), error(nil)
		if naive {
			slow, slowErr = m.time(c, want, ranges.Naive())
		}
		if err := errors.Join(err, fusedErr, slowErr); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		fmt.Printf(columns, w.name, figure(loop, 1), figure(slow, 2), figure(fused, 3), figure(loop/fused, 1), figure(slow/fused, 1), c.plan(ranges.On(m.target)))
		m.release()
	}
	return nil
}

func figure(x float64, decimals int) string {
	if math.IsNaN(x) {
		return "-"
	}
	return fmt.Sprintf("%.*f", decimals, x)
}

func (m *machine) time(c contest, want uint64, opts ...ranges.Option) (ms float64, err error) {
	opts = append(opts, ranges.On(m.target))
	c.reset()
	ms, got, err := measure(func() (checksum, error) { return c.query(opts...) }, false)
	if err == nil && got != want {
		err = fmt.Errorf("the checksum is %016x, but the Go loop's is %016x", got, want)
	}
	return ms, err
}

const minRuns = 5

// measure returns the least time of run after a warm-up, and the checksum of
// its result. What runs once is there only to check a GPU against.
func measure(run func() (checksum, error), once bool) (ms float64, sum uint64, err error) {
	ms = math.Inf(1)
	var check checksum
	for i, begun := 0, time.Now(); i <= minRuns || time.Since(begun) < time.Second/2; i++ {
		start := time.Now()
		if check, err = run(); err != nil {
			return 0, 0, err
		}
		if took := time.Since(start).Seconds() * 1e3; i == 0 {
			runtime.GC()
			if begun = time.Now(); once {
				return took, check(), nil
			}
		} else {
			ms = min(ms, took)
		}
	}
	return ms, check(), nil
}

