package lift

import (
	"errors"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// hailstones never returns for 0.
func hailstones(x int) (steps int) {
	for ; x != 1; steps++ {
		if x%2 == 0 {
			x /= 2
		} else {
			x = 3*x + 1
		}
	}
	return steps
}

//go:noinline
func hailstonesCalled(x int) int { return hailstones(x) }

// If a loop were dropped, the check would call one of these with 0, and the test would hang.
func TestALoopThatNothingUsesIsKept(t *testing.T) {
	for name, fn := range map[string]func(int) int{
		"unused":        func(x int) int { _ = hailstones(x); return 7 },
		"called":        func(x int) int { _ = hailstonesCalled(x); return 7 },
		"cancelled out": func(x int) int { n := hailstonesCalled(x); return 7 + n&1&(n+1) },
		"shifted out":   func(x int) int { return 7 + int(uint8(hailstonesCalled(x)<<8)) },
		"beside another": func(x int) int {
			_ = hailstones(x)
			return 7 + hailstones(x&3+1)>>8
		},
		"in a branch": func(x int) int {
			if x < 5 {
				_ = hailstones(x)
			}
			return 7
		},
		"in an unrolled loop": func(x int) int {
			for i := range 3 {
				_ = hailstones(x + i)
			}
			return 7
		},
		"in a loop that is used": func(x int) (n int) {
			for n = x & 1; n < 7; n++ {
				_ = hailstones(x)
			}
			return n
		},
		"on the way out of a loop": func(x int) int {
			for n := x & 1; ; n++ {
				if n == 7 {
					_ = hailstones(x)
					return n
				}
			}
		},
		"with no body": func(x int) int {
			for x == 0 { //nolint:staticcheck // it is meant to spin
			}
			return 7
		},
		"with no way out": func(x int) int {
			if x == 0 {
				for i := 0; ; i++ {
					x += i
				}
			}
			return 7
		},
		"counted": func(x int) int {
			for i := uint(0); i < uint(x-1); i++ {
			}
			return 7
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := mustLift(t, fn).IR
			run := func(x uint64) ([]uint64, error) {
				e := ir.Evaluator{Input: func(*ir.Value) uint64 { return x }, Budget: checkBudget}
				return e.Eval(roots(f))
			}
			if got, err := run(3); err != nil || got[0] != 7 || got[1] != 0 {
				t.Errorf("for 3 got %v, %v; want 7 and no fault, from\n%v", got, err, f)
			}
			if got, err := run(0); !errors.Is(err, ir.ErrBudget) {
				t.Errorf("for 0 got %v, %v; want it to go on, from\n%v", got, err, f)
			}
		})
	}
}

func TestLoopsThatAreUsedAddNoFault(t *testing.T) {
	f := mustLift(t, func(x int) (sum int) {
		for i := range x & 255 {
			sum += hailstones(i + 1)
		}
		return sum
	})
	if !f.IR.Fault.IsConst(0) {
		t.Errorf("got\n%v", f.IR)
	}
}

func TestLoopsOverTextAreKnownToEnd(t *testing.T) {
	weights := map[string]int{"a": 1, "an": 2}
	for want, funcs := range map[bool][]any{
		true: {
			func(s string) bool { return strings.Contains(s, "needle") },
			func(s string) (sum int) {
				for word := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < 'a' }) {
					sum += weights[word]
				}
				return sum
			},
			func(s string) int {
				for n := min(4, len(s)); n > 0; n-- {
					if weight, ok := weights[s[:n]]; ok {
						return weight
					}
				}
				return 0
			},
			func(x uint) (digits int) {
				for ; x != 0; x >>= 4 {
					digits++
				}
				return digits
			},
		},
		false: {
			hailstones,
			func(s string, x int) (sum int) {
				for i := 0; x != 0; i, x = i+1, x-2 {
					if i < len(s) {
						sum += int(s[i])
					}
				}
				return sum
			},
			func(x int) (digits int) {
				for ; x != 0; x >>= 4 { // which stops at -1
					digits++
				}
				return digits
			},
			func(s string) (i int) {
				for s[i] != 0 {
					i = int(s[i])
				}
				return i
			},
		},
	} {
		for _, fn := range funcs {
			if got := mustLift(t, fn).IR.Walks(); got != want {
				t.Errorf("that the func at %s ends is %t, want %t", siteOfFunc(fn), got, want)
			}
		}
	}
}
