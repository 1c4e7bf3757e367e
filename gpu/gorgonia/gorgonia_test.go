//go:build gorgonia

package gorgonia_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/rangefuse/rangefuse/gpu/gorgonia"
	"github.com/rangefuse/rangefuse/internal/gputest"
	"github.com/rangefuse/rangefuse/ranges"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMemoryIsSharedBothWays(t *testing.T) {
	d := gputest.Device(t)
	runtime.LockOSThread()
	primary, err := cu.Device(0).RetainPrimaryCtx()
	check(t, err)
	check(t, cu.SetCurrentContext(primary))

	xs := []int32{1, 2, 3, 4}
	theirs, err := cu.MemAlloc(16)
	check(t, err)
	check(t, cu.MemcpyHtoD(theirs, unsafe.Pointer(&xs[0]), 16))
	b, err := gorgonia.Wrap[int32](d, theirs, len(xs))
	check(t, err)
	_, err = ranges.FromBuffer(b).Scan(ranges.Add).IntoBuffer(b).Run(t.Context(), ranges.On(d), ranges.Strict())
	check(t, err)

	back, err := gorgonia.Pointer(b)
	if check(t, err); back != theirs {
		t.Errorf("got the pointer %v, want %v", back, theirs)
	}
	check(t, b.Close())
	if check(t, cu.MemcpyDtoH(unsafe.Pointer(&xs[0]), theirs, 16)); !slices.Equal(xs, []int32{1, 3, 6, 10}) {
		t.Errorf("got %v", xs)
	}
	check(t, cu.MemFree(theirs))

	other, err := cu.Device(0).MakeContext(cu.SchedAuto)
	check(t, err)
	defer func() { check(t, other.Destroy()) }()
	theirs, err = cu.MemAlloc(16)
	check(t, err)
	if _, err := gorgonia.Wrap[int32](d, theirs, 4); err == nil || !strings.Contains(err.Error(), "primary context") {
		t.Errorf("memory of another context gave the error %v", err)
	}
}
