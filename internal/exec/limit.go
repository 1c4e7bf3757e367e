package exec

import (
	"cmp"
	"math"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// A run may take this much without asking what the limits are now.
const surelyAllowed = 1 << 20

// fits reports whether the run may take so many more bytes of Go memory for its arrays.
func (r *run) fits(bytes int) bool {
	if r.MemoryLimit == 0 && bytes <= surelyAllowed-r.held {
		return true
	}
	return bytes <= cmp.Or(r.MemoryLimit, defaultLimit())-r.held
}

// Fits reports whether Go memory can hold so many bytes, outside any run.
func Fits(bytes int) bool { return bytes <= defaultLimit() }

// defaultLimit is GOMEMLIMIT, or if that is more three quarters of what the
// machine or its cgroup has, which leaves room for the inputs and the rest.
func defaultLimit() int {
	return int(min(uint64(debug.SetMemoryLimit(-1)), machineMemory()/4*3, math.MaxInt))
}

var machineMemory = sync.OnceValue(func() uint64 {
	total := cmp.Or(memory.TotalMemory(), math.MaxUint32)
	if limit, err := memlimit.FromCgroup(); err == nil {
		return min(limit, total)
	}
	return total
})
