package prim

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"slices"
	"strings"
)

// A Stage is one call of a source, an adaptor or a terminal, as users see it.
type Stage struct {
	Call
	Shape  Shape
	Groups bool // it yields groups, not elements
	Funcs  []*Func
	Inputs []*Stage

	Streams bool // it is a stream, or hands its elements on as they are found
	Stops   bool // it may need only the start of its input
	Blocks  bool // it needs all of its input before it yields anything
	Tallies bool // but it reads that in order, and once

	Reverses bool // it yields its input from the last to the first
	Within   bool // its funcs take the elements within groups

	// Needs returns how many elements or groups of one input the first n of its own take, given
	// what is known of each input's length. It is nil unless that is known a priori.
	Needs func(n, input int, lengths []Interval) int

	Buffers []Use // by it and the stages behind it
}

// A Use is a stage's reading or writing of a device's buffer.
type Use struct {
	*Place
	Writes bool
}

// Upstream lists s and the stages behind it, each after its inputs.
func (s *Stage) Upstream() []*Stage {
	var order []*Stage
	seen := map[*Stage]bool{}
	var visit func(*Stage)
	visit = func(s *Stage) {
		if seen[s] {
			return
		}
		seen[s] = true
		for _, in := range s.Inputs {
			visit(in)
		}
		order = append(order, s)
	}
	visit(s)
	return order
}

// A Shape says when the length of a stage's output is known.
type Shape uint8

// The shapes.
const (
	APriori    Shape = iota // it follows from the lengths of the inputs
	Discovered              // it depends on the elements
	Terminal                // the output is no range
)

func (s Shape) String() string { return [...]string{"a priori", "discovered", "terminal"}[s] }

// A Call is where a program asked for a stage, and by what name.
type Call struct {
	Name string
	pcs  [2]uintptr // the second is for a call through one of our own methods
}

// Called returns the call of the function that calls it.
//
//go:noinline
func Called(name string) Call {
	c := Call{Name: name}
	runtime.Callers(3, c.pcs[:])
	return c
}

// Site returns the call's file and line: "main.go:12".
func (c Call) Site() string {
	if c.pcs[0] == 0 {
		return ""
	}
	frames := runtime.CallersFrames(slices.Clone(c.pcs[:]))
	frame, _ := frames.Next()
	if strings.HasPrefix(frame.Function, "github.com/rangefuse/rangefuse/ranges.") {
		frame, _ = frames.Next()
	}
	return fmt.Sprintf("%s:%d", path.Base(frame.File), frame.Line)
}

// Errorf returns an error that names the call.
func (c Call) Errorf(format string, args ...any) error {
	if c.pcs[0] == 0 { // the zero Range
		return fmt.Errorf("ranges: %w", fmt.Errorf(format, args...))
	}
	return fmt.Errorf("ranges: %s at %s: %w", c.Name, c.Site(), fmt.Errorf(format, args...))
}

// ErrEmpty reports that there is no element to start a fold from.
var ErrEmpty = errors.New("no elements")

// A Failure is a value to panic with, for a Func that ends the run with an
// ordinary error. To generated code both are a fault, so nothing else is needed.
type Failure interface{ Failure() error }

// Failed is the Failure of any error.
type Failed struct{ Err error }

// Failure implements [Failure].
func (f Failed) Failure() error { return f.Err }

// A Panic is a panic in one of a stage's funcs.
type Panic struct {
	Call
	Value any
	Index int // of the element, or -1
}

func (p *Panic) Error() string { return p.Errorf("panic: %v", p.Value).Error() }

// Recovered returns the error for a panic with value in one of the call's funcs.
func (c Call) Recovered(value any) error { return c.RecoveredAt(value, -1) }

// RecoveredAt is Recovered for an element of the call's input, unless index is -1.
func (c Call) RecoveredAt(value any, index int) error {
	switch f, ok := value.(Failure); {
	case !ok:
		return &Panic{c, value, index}
	case index < 0:
		return c.Errorf("%w", f.Failure())
	default:
		return c.Errorf("element %d: %w", index, f.Failure())
	}
}
