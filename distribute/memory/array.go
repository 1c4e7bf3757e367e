package memory

import (
	"fmt"
	"math"
	"sync"
	"time"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// An Array is the memory of some elements: on the host, on a device or both.
type Array struct {
	Budget   *Budget
	Elem     *prim.Type
	Host     unsafe.Pointer
	Block    Block
	Len, Cap int

	// Dropped is how many elements came before those in memory. Only a run in batches drops any.
	Dropped int

	owned int // bytes at Host that count against the budget
}

// End returns the position after the last element.
func (a *Array) End() int { return a.Dropped + a.Len }

// Bytes returns the first n elements on the host.
func (a *Array) Bytes(n int) []byte { return prim.Column[byte](a.Host, n*a.Elem.Size) }

// Ints returns the elements on the host, which are ints.
func (a *Array) Ints() []int { return prim.Column[int](a.Host, a.Len) }

// At returns the address of element i on the host, which is never past its memory.
func (a *Array) At(i int) unsafe.Pointer {
	if i >= max(a.Len, a.Cap) {
		return a.Host
	}
	return a.Elem.At(a.Host, i)
}

// Addr returns where code that runs on a device finds a.
func (a *Array) Addr(on Device) uintptr {
	if on == nil {
		return uintptr(a.Host)
	}
	return a.Block.Addr()
}

// Fits reports whether a could have room for n elements on the host, in place of what it has.
func (a *Array) Fits(n int) bool {
	return n <= math.MaxInt/max(a.Elem.Size, 1) && a.Budget.fits(n*a.Elem.Size, a.owned)
}

// TooLarge returns the error for n elements that don't fit.
func (a *Array) TooLarge(n int) error {
	return fmt.Errorf("%d elements of %v are %w", n, a.Elem.Go, ErrTooLarge)
}

var allocating sync.Mutex

// Allocate gives a new room for n elements on a device. It leaves what a has elsewhere.
func (a *Array) Allocate(on Device, n int) (err error) {
	if on == nil && n > addressStep/max(a.Elem.Size, 1) && addressSpaceIsLimited() { // so that two runs don't count on the same room
		allocating.Lock()
		defer allocating.Unlock()
	}
	switch {
	case on == nil && a.Fits(n):
		a.Budget.held += n*a.Elem.Size - a.owned
		a.Host, a.owned = a.Elem.Make(n), n*a.Elem.Size
	case on == nil || n > math.MaxInt/max(a.Elem.Size, 1):
		return a.TooLarge(n)
	default:
		a.Block, err = on.Alloc(n * a.Elem.Size)
	}
	return err
}

// Free gives up all of a's memory.
func (a *Array) Free() {
	a.Evict()
	a.Budget.Return(a.owned)
	a.Host, a.owned = nil, 0
}

// Evict gives up a's copy on a device.
func (a *Array) Evict() {
	if a.Block != nil {
		a.Block.Release()
		a.Block = nil
	}
}

// Bring makes a readable on a device, by copying it there if need be.
func (a *Array) Bring(to Device) error {
	switch {
	case to == nil && (a.Host != nil || a.Block == nil):
		return nil
	case to != nil && a.Block != nil && a.Block.Memory() != to:
		return ErrOtherDevice
	case to != nil && a.Block != nil:
		return nil
	}
	defer a.Budget.TimeCopy(time.Now())
	if err := a.Allocate(to, a.Len); err != nil {
		return err
	}
	if to == nil {
		return a.Block.Download(a.Bytes(a.Len))
	}
	return a.Block.Upload(a.Bytes(a.Len))
}

// Resize moves the elements of a, which lie only on one device, to new room for n.
// On the host it can leave the first drop of them behind.
func (a *Array) Resize(on Device, n, drop int) error {
	kept, old := a.At(drop), a.Block
	if err := a.Allocate(on, n); err != nil {
		a.Block = old
		return err
	}
	if a.Dropped, a.Len, a.Cap = a.Dropped+drop, a.Len-drop, n; on == nil {
		piece := max(1<<20/max(a.Elem.Size, 1), 1) // the collector has to wait for each
		for i := 0; i < a.Len && a.Elem.Size > 0; i += piece {
			a.Elem.Copy(a.At(i), a.Elem.At(kept, i), min(piece, a.Len-i))
		}
		return nil
	}
	defer old.Release()
	if a.Len == 0 {
		return nil
	}
	return a.Block.Copy(old, a.Len*a.Elem.Size)
}

// Affordable returns the room that a, on the host, should grow to if it needs some and wants more.
// It takes at most half of what the budget has beyond the need, and less than the need only if that doesn't fit.
func (a *Array) Affordable(need, want int) int {
	most := math.MaxInt
	if size := a.Elem.Size; size > 0 && want > surelyAllowed/size || a.Budget.Limit > 0 {
		most = max(a.Budget.Left()+a.owned, 0) / max(size, 1)
	}
	n := min(want, most, need+max(most-need, 0)/2)
	for n > need && !a.Fits(n) {
		n = need + (n-need)/2
	}
	return n
}

// Trim gives up room on the host that holds nothing, if there is much and a copy fits.
func (a *Array) Trim() {
	if a.owned/4 > a.Len*a.Elem.Size/3 && a.Block == nil {
		_ = a.Resize(nil, a.Len, 0)
	}
}
