package distribute

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Guess is a uniform that a plan takes to hold. Only the passes that find it run until it is known to.
type Guess struct {
	Holds  *prim.Node
	Wrong  *atomic.Bool
	By, In *prim.Stage // the stage that guesses, and that whose elements it is about
	Kept   *prim.Array // those, if they can be had only once
}

// ErrWrongGuess says that a run has set a Guess's Wrong. It has had no other effect but in finding what is now Known to its Job.
var ErrWrongGuess = errors.New("a plan has guessed wrong")

// guessed returns the cutoff of a Guess that isn't settled yet, or else the error of those that are wrong.
func (r *run) guessed() (open cutoff, err error) {
	for _, g := range r.Guesses {
		v := r.now(g.Holds)
		if kept := r.arrays[g.Kept]; kept != nil && kept.awaits != nil && v.err == nil {
			return kept.cutoff, nil
		} else if v.awaits != nil {
			return v.cutoff, nil
		} else if v.err != nil || v.int == 0 {
			g.Wrong.Store(true)
			err = ErrWrongGuess
		}
	}
	for _, g := range r.Guesses {
		if kept := r.arrays[g.Kept]; kept != nil && err != nil {
			set(&r.Known, g.In, placeOf(kept, r.now(g.Holds).err))
		}
	}
	return cutoff{}, err
}

// keeps reports whether a is Kept for a Guess.
func (r *run) keeps(a *prim.Array) bool {
	return slices.ContainsFunc(r.Guesses, func(g Guess) bool { return g.Kept == a })
}

// placeOf returns the elements of a. If more might have come, they end with the error that stopped that.
func placeOf(a *array, stopped error) *prim.Place {
	if a.final() {
		return &prim.Place{Data: a.Host, Len: a.Len}
	}
	failed := failedFeed{a.Elem, a.Host, a.Len, cmp.Or(a.err, stopped)}
	return &prim.Place{Apart: true, Stream: func(prim.Pace) (prim.Feed, error) { return failed, nil }}
}

// A failedFeed implements [prim.Feed], for some elements and then an error.
type failedFeed struct {
	elem *prim.Type
	data unsafe.Pointer
	n    int
	err  error
}

func (f failedFeed) Len() int { return f.n }
func (f failedFeed) Close()   {}

func (f failedFeed) Next(_ context.Context, to prim.Tail) error {
	to.Extend(f.n, func(room unsafe.Pointer) int {
		f.elem.Copy(room, f.data, f.n)
		return f.n
	})
	return f.err
}
