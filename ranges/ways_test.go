package ranges_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/cudatest"
	"github.com/rangefuse/rangefuse/internal/gputest"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
	"github.com/rangefuse/rangefuse/ranges"
)

// lifts is whether this build turns funcs into generated code.
var lifts = os.Getenv("RANGEFUSE_LIFT") != "off" && (runtime.GOARCH == "arm64" || runtime.GOARCH == "amd64" && cpuid.CPU.Has(cpuid.AVX2))

func needLifting(t *testing.T) {
	t.Helper()
	if !lifts {
		t.Skip("funcs aren't lifted here")
	}
}

// A way is one way to run queries. Every way must give the same results.
type way struct {
	name string
	opts []ranges.Option
}

const simulated = "simulated device"

func on(device cpu.Device, opts ...ranges.Option) []ranges.Option {
	return append(opts, ranges.On(device))
}

// generates reports whether w runs lifted funcs as generated code.
func generates(w way) bool { return lifts && !strings.HasPrefix(w.name, "Go loops") }

// strictly returns w, failing on any func that isn't lifted.
func (w way) strictly() way {
	if lifts && w.name != simulated { // which leaves sorts to the CPU
		w.opts = append(slices.Clone(w.opts), ranges.Strict())
	}
	return w
}

// eachWay runs test on every target, fused and naive, and with tiles so small
// that every carry crosses an edge. With RANGEFUSE_COMPILE_KERNELS=1 it instead
// has NVRTC compile each kernel that the test makes, which needs no GPU.
func eachWay(t *testing.T, test func(*testing.T, way)) {
	t.Helper()
	run := func(name string, opts func(*testing.T) []ranges.Option) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, way{name, opts(t)})
		})
	}
	onTarget := func(name string, target func(*testing.T) ranges.Target) {
		run(name, func(t *testing.T) []ranges.Option { return []ranges.Option{ranges.On(target(t))} })
		run(name+" naive", func(t *testing.T) []ranges.Option { return []ranges.Option{ranges.On(target(t)), ranges.Naive()} })
	}
	if os.Getenv("RANGEFUSE_COMPILE_KERNELS") == "1" {
		onTarget("nvrtc", compilingToo)
		return
	}
	onTarget("cpu", func(*testing.T) ranges.Target { return cpu.Device{} })
	onTarget("gpu", func(t *testing.T) ranges.Target { return gputest.Device(t) })
	ways := []way{
		{"7 workers, tiny tiles", on(cpu.Device{Workers: 7}, ranges.Tiles(64))},
		{"Go loops", on(cpu.Device{Workers: 2, MaxISA: cpu.GoLoops})},
	}
	if !testing.Short() {
		ways = append(ways, way{"1 worker", on(cpu.Device{Workers: 1})}, way{"Go loops, naive", on(cpu.Device{MaxISA: cpu.GoLoops}, ranges.Naive())})
	}
	if cpuid.CPU.Has(cpuid.AVX512F) {
		ways = append(ways, way{"AVX2", on(cpu.Device{MaxISA: cpu.AVX2})})
	}
	if cpuid.CPU.Has(cpuid.AVX512VBMI2) {
		ways = append(ways, way{"no VBMI2", on(cpu.Device{MaxISA: cpu.AVX512Base})})
	}
	if lifts {
		ways = append(ways, way{simulated, []ranges.Option{ranges.On(new(gputest.Simulated)), ranges.Tiles(256)}})
	}
	for _, w := range ways {
		run(w.name, func(*testing.T) []ranges.Option { return w.opts })
	}
}

// onTheHost returns w strictly, unless its target can't follow pointers or it stores every stage.
func onTheHost(w way) way {
	if strings.HasPrefix(w.name, "gpu") || strings.HasPrefix(w.name, "nvrtc") || strings.HasSuffix(w.name, "naive") {
		return w
	}
	return w.strictly()
}

// orIfShort returns n, or with -short its stand-in, which suits the race detector and an emulator.
func orIfShort(n, short int) int {
	if testing.Short() {
		return short
	}
	return n
}

// compilingToo returns the CPU, made to compile the CUDA of each kernel that it is given.
func compilingToo(t *testing.T) ranges.Target {
	host, err := cpu.Device{}.Backend(prim.Seal[distribute.Backend]{})
	if err != nil {
		t.Fatal(err)
	}
	return ranges.Through{To: &compiling{host.(distribute.Host), t, cudatest.Compiler(t)}}
}

type compiling struct {
	distribute.Host
	t    *testing.T
	cuda func(*kernel.Kernel) error
}

func (c *compiling) Compile(k *kernel.Kernel, tile int) (distribute.Program, error) {
	if len(k.Calls) > 0 { // which only the host is given
		return c.Host.Compile(k, tile)
	}
	if err := c.cuda(k); err != nil {
		c.t.Errorf("%v\n%v", err, k)
	}
	return c.Host.Compile(k, tile)
}

// A reporter is a *testing.T, or rapid's like.
type reporter interface {
	Helper()
	Errorf(format string, args ...any)
}

// expect checks the result of q. Empty slices are equal, nil or not.
func expect[R any](t reporter, w way, q ranges.Query[R], want R) {
	t.Helper()
	got, err := q.Run(context.Background(), w.opts...)
	if err != nil {
		t.Errorf("%s: %v", w.name, err)
	} else if diff := difference(reflect.ValueOf(got), reflect.ValueOf(want)); diff != "" {
		plan, _ := q.Plan(w.opts...)
		t.Errorf("%s: %s\ngot  %.300s\nwant %.300s\n%v", w.name, diff, fmt.Sprint(got), fmt.Sprint(want), plan)
	}
}

func difference(got, want reflect.Value) string {
	switch {
	case reflect.DeepEqual(got.Interface(), want.Interface()):
		return ""
	case got.Kind() != reflect.Slice:
		return fmt.Sprintf("%v for %v", got, want)
	case got.Len() != want.Len():
		return fmt.Sprintf("%d elements for %d", got.Len(), want.Len())
	}
	for i := range got.Len() {
		if diff := difference(got.Index(i), want.Index(i)); diff != "" {
			return fmt.Sprintf("at %d: %.200s", i, diff)
		}
	}
	return ""
}

func expectAll[T any](t reporter, w way, r ranges.Range[T], want ...T) {
	t.Helper()
	expect(t, w, r.Collect(), want)
}

// expectError checks that q fails with an error that wraps target, unless that is nil, and has each of words.
func expectError[R any](t *testing.T, w way, q ranges.Query[R], target error, words ...string) {
	t.Helper()
	_ = errorOf(t, w, q, target, words...)
}

// errorOf is expectError, and returns the error.
func errorOf[R any](t *testing.T, w way, q ranges.Query[R], target error, words ...string) error {
	t.Helper()
	got, err := q.Run(context.Background(), w.opts...)
	if err == nil || target != nil && !errors.Is(err, target) {
		plan, _ := q.Plan(w.opts...)
		t.Errorf("got %.200s and error %v, want error %v %q\n%v", fmt.Sprint(got), err, target, words, plan)
		return err
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error %q lacks %q", err, word)
		}
	}
	return err
}

func of[T any](xs ...T) ranges.Range[T] { return ranges.From(xs) }

// tabulate returns f(0), f(1), ... f(n-1).
func tabulate[T any](n int, f func(i int) T) []T {
	xs := make([]T, n)
	for i := range xs {
		xs[i] = f(i)
	}
	return xs
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
