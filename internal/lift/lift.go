// Package lift turns a Go func into IR, by reading its machine code.
package lift

import "github.com/rangefuse/rangefuse/internal/ir"

// A Func is the lift of all closures that have one code and type.
type Func struct {
	IR *ir.Func
}

// A Refusal says why a func can't be lifted.
type Refusal struct {
	Site   string // the user's line, such as "file.go:12"
	Reason string // in Go's terms, such as "calls time.Now"
	Hint   string // what to try
}

func (r *Refusal) Error() string { return r.Site + ": " + r.Reason + "; " + r.Hint }

// Of lifts fn. Its error is a *Refusal.
func Of(fn any) (*Func, error) {
	return nil, &Refusal{Site: "?", Reason: "lifting is off", Hint: "the func runs as ordinary Go"}
}

// Captured returns the present value of each of f.IR.Captures for the closure fn.
// It fails if f no longer fits fn, and the caller then asks Of again.
func (f *Func) Captured(fn any) (values []ir.Captured, ok bool) { return nil, false }
