//go:build !race

package ranges_test

import (
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/rangefuse/rangefuse/ranges"
)

func TestALimitOnAddressSpaceGivesErrTooLarge(t *testing.T) {
	if !isChild(t, "GOMAXPROCS=2", "MALLOC_ARENA_MAX=1") { // or else each new thread takes over 64 MiB of it
		return
	}
	var pages uint64
	statm, err := os.ReadFile("/proc/self/statm")
	if _, bad := fmt.Sscan(string(statm), &pages); err != nil || bad != nil {
		t.Fatal(err, bad)
	}
	limit := unix.Rlimit{Cur: pages*uint64(os.Getpagesize()) + 600<<20, Max: unix.RLIM_INFINITY}
	if err := unix.Setrlimit(unix.RLIMIT_AS, &limit); err != nil || unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		t.Skipf("the limit can't be set: %v", err)
	}
	expectError(t, way{}, ranges.Iota(0, 1<<27).Collect(), ranges.ErrTooLarge)
	expectError(t, way{}, ranges.Iota(0, 1<<28).Filter(isEven).Collect(), ranges.ErrTooLarge)
	expectError(t, way{}, ranges.Repeat(1, 1<<27).Filter(unliftedTest).Collect(), ranges.ErrTooLarge)
	expectAll(t, way{}, ranges.Iota(0, 1<<20), upTo(1<<20)...)
}
