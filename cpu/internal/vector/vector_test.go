package vector

import (
	"testing"

	"github.com/rangefuse/rangefuse/internal/kernel/kerneltest"
)

// onEachISA runs test with a back end for each instruction set that this machine has.
func onEachISA(t *testing.T, test func(*testing.T, Backend)) {
	for _, isa := range []ISA{AVX2, AVX512} {
		b := Backend{ISA: isa, Workers: 3}
		t.Run(b.Name(), func(t *testing.T) {
			if isa > Best() {
				t.Skip("this machine can't run it")
			}
			test(t, b)
		})
	}
}

func TestKernelsMatchTheReference(t *testing.T) {
	onEachISA(t, func(t *testing.T, b Backend) { kerneltest.Check(t, b) })
}

func TestEveryKernelHasAListingOnAnyMachine(t *testing.T) {
	for _, isa := range []ISA{AVX2, AVX512} {
		for _, c := range kerneltest.Cases() {
			p, err := Backend{ISA: isa, Workers: 1}.Compile(c.Kernel, 0)
			if err != nil || p.Source() == "" {
				t.Errorf("%s: no listing: %v", c.Kernel.Title, err)
			}
		}
	}
}
