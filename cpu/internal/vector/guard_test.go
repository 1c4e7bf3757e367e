//go:build unix

package vector

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// fenced returns size bytes, a whole number of pages, between two pages that can't be touched.
func fenced(t *testing.T, size int) []byte {
	page := unix.Getpagesize()
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) })
	inside := all[page:][:size]
	if err := unix.Mprotect(inside, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(inside, encode(ir.I8, random(size, 256)))
	return inside
}

func TestLoadsAtAnyStrideStayInsideTheirMemory(t *testing.T) {
	data := fenced(t, 1<<16)
	onEachISA(t, func(t *testing.T, b Backend) {
		for _, typ := range intTypes {
			size := typ.Size()
			for _, stride := range []int{1, 2, 3, 4, 5, 6, 8, 12, 16, 20, 24, 32, 40, 128, 200, -1, -2, -4, -8, -12, -24} {
				n, start := min((len(data)-size)/max(stride, -stride)+1, 3000), 0
				if stride < 0 {
					start = len(data) - size
				}
				// The first walk starts at one fence, and the second ends at the other.
				starts := []int{start, len(data) - size - start - (n-1)*stride}
				k := newTrial()
				for _, start := range starts {
					base := k.Op(ir.Add, k.array(data), k.scalar(ir.I64, uint64(start)))
					x := k.Load(typ, base, k.Rank(k.Root), int64(stride), 0, k.Live(k.Root))
					k.store(k.Root, x)
					k.store(k.Root, k.Prev(k.Root, x))
				}
				got, _ := k.run(t, b, 256, n)
				for i, start := range starts {
					want := []uint64{0}
					for lane := range n {
						want = append(want, decode(size, data[start+lane*stride:][:size])...)
					}
					expect(t, fmt.Sprint(typ, " by ", stride), got[2*i], want[1:])
					expect(t, fmt.Sprint("Prev of ", typ, " by ", stride), got[2*i+1], want[:n])
				}
			}
		}
	})
}

func TestAFalseGuardHidesAWildAddress(t *testing.T) {
	data := fenced(t, 1<<16)
	onEachISA(t, func(t *testing.T, b Backend) {
		const n = 500
		k := newTrial()
		rank, array := k.Rank(k.Root), k.array(data)
		first := k.with(ir.Eq, rank, 0)
		for _, load := range []*ir.Value{
			k.Load(ir.I8, array, k.Op(ir.Mul, rank, k.with(ir.Mul, rank, -1)), 1, 0, first),
			k.Load(ir.I8, array, rank, -1, 0, first),
		} {
			k.total(k.filter(k.Root, first), ir.Add, load)
		}
		k.total(k.filter(k.Root, k.scalar(ir.Bool, 0)), ir.Add, k.Load(ir.I8, array, rank, 1, 1<<62, k.scalar(ir.Bool, 0)))
		_, got := k.run(t, b, 64, n)
		expect(t, "loads", []uint64{got[0].Fields[0], got[1].Fields[0], uint64(got[2].Count)}, []uint64{uint64(data[0]), uint64(data[0]), 0})
	})
}
