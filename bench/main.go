// Command bench times pipelines against plain Go loops, and prints tables of
// the ratios in Markdown. It checks every result against a checksum.
//
//	go run ./bench [flags] [name ...]
//
// Names choose among a suite's rows. docs/performance.md describes the suites.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"

	"github.com/klauspost/cpuid/v2"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/gpu"
)

var (
	suite      = flag.String("suite", "workloads", "what to time: workloads, jobs, everyday, spellings, sweep, keys, unlifted, small, scale, crowded, copies, build or instructions")
	onGPU      = flag.Bool("gpu", false, "run on the GPU, on inputs four times as long that are already there")
	isa        = flag.String("isa", "any", "the widest instruction set to use: avx512, avx512base, avx2, neon or go")
	workers    = flag.Int("workers", 0, "goroutines to use; 0 for all cores")
	withLoop   = flag.Bool("loop", true, "time the Go loop; otherwise it runs once, to check the result")
	withNaive  = flag.Bool("naive", false, "time the naive plan too")
	withPeers  = flag.Bool("peers", false, "build and time the peers and the memory's floor too, with make, C++ and Rust or for the jobs micromamba, or with nvcc")
	prebuilt   = flag.String("prebuilt", "", "time the peers in this `folder`, which bench/peers/Makefile has built")
	uneven     = flag.Bool("uneven", false, "with -gpu, make inputs neither aligned nor a whole number of tiles")
	withPlans  = flag.Bool("plans", false, "print each row's whole plan after the table")
	shrink     = flag.Float64("shrink", 1, "make the inputs of the suites jobs and everyday so many times smaller: from 0.1, which is ten times larger, to 1024")
	dataFolder = flag.String("data", filepath.Join(os.TempDir(), "rangefuse-jobs"), "keep the jobs' inputs, which take 1.8 GB, in this `folder`")
	profile    = flag.String("cpuprofile", "", "write a profile for pprof to this `file`")
	chartFile  = flag.String("chart", "", "draw the table in this SVG `file` too")
)

// A suite prints one table, of the rows that are named or else of all.
var suites = map[string]func(m *machine, names []string) error{
	"workloads": func(m *machine, names []string) error { return compare(m, workloads, names) },
	"spellings": func(m *machine, names []string) error { return compare(m, spellings(), names) },
	"sweep":     func(m *machine, names []string) error { return compare(m, sweep(), names) },
	"keys":      compareKeyed,
	"jobs":      compareJobs,
	"everyday":  compareEveryday,
	"unlifted":  unlifted,
	"small":     small,
	"scale":     scale,
	"crowded":   crowded,
	"copies":    copies,
	"build":     build,

	"instructions": instructions,
}

var instructionSets = map[string]cpu.ISA{"any": cpu.AnyISA, "avx512": cpu.AVX512, "avx512base": cpu.AVX512Base, "avx2": cpu.AVX2, "neon": cpu.NEON, "go": cpu.GoLoops}

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	flag.Parse()
	spinIfAsked()
	if err := run(); err != nil {
		progress("")
		log.Fatal(err)
	}
}

func run() (err error) {
	limit, ok := instructionSets[*isa]
	if !ok {
		return fmt.Errorf("-isa is %q, want avx512, avx512base, avx2, neon or go", *isa)
	}
	if suites[*suite] == nil {
		return fmt.Errorf("-suite is %q, want one of %v", *suite, slices.Sorted(maps.Keys(suites)))
	}
	if !(0.1 <= *shrink && *shrink <= 1024) {
		return fmt.Errorf("-shrink is %v, want from 0.1 to 1024", *shrink)
	}
	m := &machine{n: 1 << 26, target: cpu.Device{Workers: *workers, MaxISA: limit}}
	m.name = fmt.Sprintf("%s, %d cores", cpuid.CPU.BrandName, runtime.GOMAXPROCS(0))
	if *onGPU {
		if m.device, err = gpu.Open(); err != nil {
			return err
		}
		m.n, m.target, m.name = 4*m.n, m.device, m.device.Name()
		if *uneven {
			m.n -= 4 * 1003
		}
	}
	if *profile != "" {
		f, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer f.Close()
		if err := pprof.StartCPUProfile(f); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	return suites[*suite](m, flag.Args())
}
