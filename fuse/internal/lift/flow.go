package lift

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// An edge is a state on its way to an instruction, or out of the function if that is nil.
type edge struct {
	to *node
	*state
}

// A sweep is one pass over a region. It takes the instructions in order, so all
// that leads to one has arrived, and is merged, before it is executed.
type sweep struct {
	*lifter
	region  *region
	isLoop  bool
	waiting map[*node][]*state

	again []*state // these came back to the loop's head
	exits []edge
	tests []*ir.Value // those for leaving the loop, other than by a panic
}

// enter executes the function at entry, and leaves in s the state in which it returns.
func enter(l *lifter, s *state, entry uintptr) {
	f := functionAt(l, entry)
	l.pc = entry
	if f.assembly && !isScalarAssembly(f) {
		refuse("calls "+f.name+", which is written in assembly", "write it in Go")
	}
	if f.nodes == nil {
		decodeFunction(l, f)
	}
	var returned []*state
	for _, e := range sweepRegion(l, &f.body, false, s.fork(s.path)).exits {
		returned = append(returned, e.state)
	}
	*s = *merge(l, returned)
}

func sweepRegion(l *lifter, r *region, isLoop bool, start *state) *sweep {
	w := &sweep{lifter: l, region: r, isLoop: isLoop, waiting: map[*node][]*state{}}
	if isLoop {
		w.waiting[r.nodes[0]] = []*state{start}
	} else {
		w.send(edge{r.nodes[0], start})
	}
	for _, n := range r.nodes {
		states := w.waiting[n]
		if states == nil {
			continue
		}
		l.pc = n.pc
		if s := merge(l, states); n.loop != nil && n.loop != r {
			for _, e := range loop(l, n.loop, s) {
				w.send(e)
			}
		} else {
			w.step(n, s)
		}
	}
	return w
}

func (w *sweep) send(e edge) {
	switch {
	case e.path == never:
	case e.to != nil && !e.to.returns:
		// Whatever happens on the way to the panic, the real func will do it.
		panics(w.lifter, e.state)
	case w.isLoop && e.to == w.region.nodes[0]:
		w.again = append(w.again, e.state)
	case w.region.has[e.to]:
		w.waiting[e.to] = append(w.waiting[e.to], e.state)
	default:
		w.exits = append(w.exits, e)
	}
}

func spend(l *lifter) {
	if l.steps++; l.steps > maxSteps {
		refuse("is too long to lift", hintSimpler)
	}
}

func (w *sweep) step(n *node, s *state) {
	spend(w.lifter)
	in := instruction{w.lifter, n, s}
	switch {
	case n.control == isReturn:
		w.send(edge{nil, s})
	case n.control == isJump && n.leaves:
		jump(w.lifter, s, in.callee())
		w.send(edge{nil, s})
	case n.control == isJump && n.target == 0:
		w.dispatch(in)
	case n.control == isBranch:
		w.branch(in)
	case n.atomic:
		panic(atomicOperation)
	default:
		if n.control == isCall {
			call(w.lifter, s, in.callee())
		} else if n.control != isJump {
			in.execute()
		}
		w.send(edge{n.succs[0], s})
	}
}

func (w *sweep) branch(in instruction) {
	s, taken, fallen := in.s, in.succs[0], in.succs[1]
	if taken.grows {
		w.send(edge{fallen, s})
		return
	}
	if fallen.grows {
		w.send(edge{taken, s})
		return
	}
	test := in.condition()
	if slices.ContainsFunc(in.succs, func(n *node) bool { return n.returns && !w.region.has[n] }) {
		w.tests = append(w.tests, test)
	}
	c := w.conds.of(settle(w.lifter, test, s.path))
	jumped := s.fork(w.conds.and(s.path, c))
	s.path = w.conds.and(s.path, w.conds.not(c))
	resolveSearches(w.lifter, jumped)
	resolveSearches(w.lifter, s)
	w.send(edge{taken, jumped})
	w.send(edge{fallen, s})
}

// dispatch executes a jump through a table.
func (w *sweep) dispatch(in instruction) {
	const maxCases = 1024
	table, index := in.tableAndIndex()
	cases := members(valuesOf(w.lifter, index, in.s.path), maxCases)
	if table.Op != ir.Const || cases == nil {
		in.unknownInstruction()
	}
	sets := map[*node]ir.Set{}
	for _, i := range cases {
		pc, _ := tryPeek(table.Imm+8*i, 8)
		to := slices.IndexFunc(in.succs, func(n *node) bool { return uint64(n.pc) == pc })
		if to < 0 {
			in.unknownInstruction()
		}
		sets[in.succs[to]] = sets[in.succs[to]].Union(ir.Set{{Lo: i, Hi: i}})
	}
	// The last case takes all that is left, so that together they make up the path.
	left := in.s.path
	for _, to := range in.succs {
		set, ok := sets[to]
		if !ok {
			continue
		}
		c := always
		if delete(sets, to); len(sets) > 0 {
			c = w.conds.of(w.In(index, set))
		}
		w.send(edge{to, in.s.fork(w.conds.and(left, c))})
		left = w.conds.and(left, w.conds.not(c))
	}
}
