package schedule

import (
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A task is a piece of a step. Tasks wait for those that fill the columns they read.
type task struct {
	Loop
	over     string // the lanes, for people
	carries  []int  // those of a turn
	anyOrder bool
	call     *Call
	tiles    Tiles
	masked   bool // it runs a func's loop on vectors
	ofCopies bool // it runs over the lanes of an Expand

	after  []*task // these must be done
	beside []*task // these must be done, or share the turn
	slow   bool    // it holds a func's own loop
	done   bool
}

// order groups tasks into steps. It puts off each turn until
// nothing else can run, so that there are few. A func's loop waits until faults
// that are known have been found, since on their garbage it might never end.
func order(todo []*task) []Step {
	var steps []Step
	for len(todo) > 0 {
		i := slices.IndexFunc(todo, func(t *task) bool { return t.ready() && t.carries == nil && !t.slow })
		if i < 0 {
			i = slices.IndexFunc(todo, func(t *task) bool { return t.ready() && t.carries == nil })
		}
		var group []*task
		if i < 0 {
			group = nextTurn(todo)
		} else {
			group = slices.DeleteFunc(slices.Clone(todo), func(t *task) bool { return !t.ready() || !t.joins(todo[i]) })
		}
		steps = append(steps, versions(group)...)
		todo = slices.DeleteFunc(todo, func(t *task) bool { return t.done })
	}
	return steps
}

// needed lists goals and all that they wait for, each after what it waits for.
func needed(goals []*task) []*task {
	var list []*task
	seen := map[*task]bool{nil: true}
	var visit func(*task)
	visit = func(t *task) {
		if seen[t] {
			return
		}
		seen[t] = true
		t.findWaits()
		for _, earlier := range slices.Concat(t.after, t.beside) {
			visit(earlier)
		}
		list = append(list, t)
	}
	for _, t := range goals {
		visit(t)
	}
	return list
}

func (t *task) findWaits() {
	roots := t.Values()
	if t.Lanes != nil {
		roots = append(roots, t.Lanes)
	}
	for _, v := range ir.Order(roots...) {
		t.slow = t.slow || isLoop(v)
		switch from, carried := source(v); {
		case from == nil || from == t:
		case carried:
			t.beside = append(t.beside, from)
		default:
			t.after = append(t.after, from)
		}
	}
}

// source returns the task, if any, that must run before v can be read.
func source(v *ir.Value) (from *task, carried bool) {
	switch ref := v.Ref.(type) {
	case Column:
		return ref.from, ref.carried
	case Scratch:
		return ref.from, false
	}
	return nil, false
}

func pending(t *task) bool { return !t.done }

func (t *task) ready() bool {
	return !slices.ContainsFunc(t.after, pending) && !slices.ContainsFunc(t.beside, pending)
}

func (t *task) joins(other *task) bool {
	alone := func(t *task) bool { return t.Spread != nil || t.WordVars != nil || t.masked || t.call != nil }
	return t == other || !alone(t) && !alone(other) && t.carries == nil && t.Lanes == other.Lanes && t.Scalar == other.Scalar && t.slow == other.slow
}

func nextTurn(todo []*task) (turn []*task) {
	for _, t := range todo {
		outside := func(other *task) bool { return !other.done && !slices.Contains(turn, other) }
		if t.carries != nil && !slices.ContainsFunc(t.after, pending) && !slices.ContainsFunc(t.beside, outside) {
			turn = append(turn, t)
		}
	}
	return turn
}

// versions merges group, once for each kind of tile if its tasks tell them apart.
func versions(group []*task) (steps []Step) {
	if !slices.ContainsFunc(group, func(t *task) bool { return t.tiles != AllTiles }) {
		return []Step{merge(group)}
	}
	for _, tiles := range []Tiles{OfShortSegments, OfLongSegments} {
		if some := slices.DeleteFunc(slices.Clone(group), func(t *task) bool { return !t.tiles.Include(tiles) }); len(some) > 0 {
			steps = append(steps, merge(some))
			steps[len(steps)-1].Tiles = tiles
		}
	}
	return steps
}

func merge(group []*task) Step {
	step := Step{Loop: &Loop{Lanes: group[0].Lanes, Scalar: group[0].Scalar, ByRow: group[0].ByRow, Among: group[0].Among, Spread: group[0].Spread}, AnyOrder: true, Call: group[0].call}
	var notes []string
	for _, t := range group {
		step.absorb(&t.Loop)
		step.Carries = append(step.Carries, t.carries...)
		step.AnyOrder = step.AnyOrder && t.anyOrder
		if !slices.Contains(notes, t.Note) {
			notes = append(notes, t.Note)
		}
		t.done = true
	}
	step.Note = group[0].over + ": " + strings.Join(notes, "; ")
	return step
}
