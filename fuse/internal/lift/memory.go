package lift

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

var (
	strayPointer    = objection{"reads through a pointer that it computes or looks up", hintTables}
	writesOutside   = objection{"writes to a variable outside itself", hintEffects}
	atomicOperation = objection{"uses an atomic operation", hintEffects}
)

// rootOf returns the pointer that v is an offset from: the stack pointer, one
// from the arguments, a cell or a pointer from a table. It returns nil if there is none.
func (l *lifter) rootOf(v *ir.Value) *ir.Value {
	if v.Type != ir.I64 {
		return nil
	}
	s := ir.SumOf(v)
	var best *cell
	var loaded *ir.Value
	for _, term := range s.Terms {
		if term.Times != 1 {
			continue
		}
		if _, ok := l.targets[term.X]; ok || term.X == l.stack {
			return term.X
		}
		if c, ok := term.X.Ref.(*cell); ok && (best == nil || c.now > best.now) && c.isPointer() {
			best = c
		}
		if from := l.origins[term.X]; from != nil && holdsPointers(l, from.column) {
			loaded = term.X
		}
	}
	switch _, static := image.sectionOf(s.Const); {
	case static:
		return nil
	case best != nil:
		return best.value
	}
	return loaded
}

// choiceIn returns the Select between pointers that address is an offset from, or nil.
func (l *lifter) choiceIn(address *ir.Value) *ir.Value {
	tried := map[*ir.Value]bool{} // Selects share their arms, so there can be very many ways to one
	var find func(address *ir.Value) *ir.Value
	isPointer := func(arm *ir.Value) bool {
		_, static := image.sectionOf(ir.SumOf(arm).Const)
		return static || l.rootOf(arm) != nil || find(arm) != nil
	}
	find = func(address *ir.Value) *ir.Value {
		for _, term := range ir.SumOf(address).Terms {
			if term.Times != 1 || term.X.Op != ir.Select || tried[term.X] {
				continue
			}
			if tried[term.X] = true; slices.ContainsFunc(term.X.Args[1:], isPointer) {
				return term.X
			}
		}
		return nil
	}
	return find(address)
}

// eachChoice runs step on every address that a Select between pointers may give.
func (l *lifter) eachChoice(s *state, address, choice *ir.Value, step func(s *state, address *ir.Value)) {
	offset := l.Op(ir.Sub, address, choice)
	split(l, s, choice, func(s *state, arm *ir.Value) {
		if pointsAtNothing(arm) {
			panics(l, s)
		} else {
			step(s, l.Op(ir.Add, arm, offset))
		}
	})
}

// notEmpty returns the address of a byte that is known to exist, without the choices of a text that has none.
func (l *lifter) notEmpty(address *ir.Value) *ir.Value {
	for choice := l.choiceIn(address); choice != nil && l.rootOf(address) == nil; choice = l.choiceIn(address) {
		empty := slices.IndexFunc(choice.Args[1:], pointsAtNothing)
		if empty < 0 {
			break
		}
		address = l.Op(ir.Add, choice.Args[2-empty], l.Op(ir.Sub, address, choice))
	}
	return address
}

// emptiness is where the runtime puts all objects of no size.
var emptiness = reflect.New(reflect.TypeFor[struct{}]()).Pointer()

func pointsAtNothing(p *ir.Value) bool { return p.IsConst(0) || p.IsConst(uint64(emptiness)) }

// offsetFrom returns address - root. The compiler scales an index x>>k by clearing
// bits of x; that is undone, so that the offset holds the index that was checked.
func (l *lifter) offsetFrom(root, address *ir.Value) *ir.Value {
	offset := l.Op(ir.Sub, address, root)
	for _, term := range ir.SumOf(offset).Terms {
		if x, mask, ok := term.X.WithConst(ir.And); ok && bits.OnesCount64(-mask) == 1 {
			s := ir.SumOf(offset)
			s.Add(term.X, -term.Times)
			s.Add(l.OpConst(ir.ShrU, x, uint64(bits.TrailingZeros64(mask))), -mask*term.Times)
			offset = l.Sum(s)
		}
	}
	return offset
}

// load reads a t. It may end some of the paths of s.
func (l *lifter) load(s *state, t ir.Type, address *ir.Value) *ir.Value {
	v := l.loadAny(s, t, address)
	if from := l.origins[v]; from != nil && from.address == nil {
		from.address, l.wordsAt[address] = address, append(l.wordsAt[address], v)
	}
	return v
}

func (l *lifter) loadAny(s *state, t ir.Type, address *ir.Value) *ir.Value {
	if s.path == never {
		return l.Const(t, 0)
	}
	root := l.rootOf(address)
	if root == nil {
		return l.loadRootless(s, t, address)
	}
	offset := l.offsetFrom(root, address)
	if root == l.stack {
		return l.loadLocal(s, t, offset)
	}
	if _, ok := l.targets[root]; ok {
		return loadTarget(l, s, t, root, offset)
	}
	if l.origins[root] != nil {
		return loadRow(l, s, t, root, offset)
	}

	p := root.Ref.(*cell)
	p.narrow(ir.Span{Lo: firstPage, Hi: unpinned.Hi})
	switch {
	case offset.Op != ir.Const:
		return loadTable(l, s, t, p, offset)
	case mayFollow(l, p, s.path):
		return cellAt(l, p, offset.Imm, t).value
	}
	s.path = never
	return l.Const(t, 0)
}

func (l *lifter) loadRootless(s *state, t ir.Type, address *ir.Value) *ir.Value {
	if known := l.notEmpty(address); known != address && isModel(outermost(l.pc).File) { // which reads only within its texts
		return l.load(s, t, known)
	}
	if choice := l.choiceIn(address); choice != nil {
		var cases []guarded
		l.eachChoice(s, address, choice, func(s *state, address *ir.Value) {
			v := l.load(s, t, address)
			cases = addCase(l, cases, s.path, plain(v))
		})
		if cases == nil {
			return l.Const(t, 0)
		}
		return as(l, t, choose(l, cases))
	}
	sum := ir.SumOf(address)
	if _, ok := image.sectionOf(sum.Const); ok || address.Op == ir.Const && address.Imm >= firstPage {
		return loadStatic(l, s, t, address)
	}
	if len(sum.Terms) == 1 && sum.Terms[0].X == l.g {
		return as(l, t, l.stackGuard(sum.Const))
	}
	if l.isNil(sum) {
		panics(l, s)
		return l.Const(t, 0)
	}
	if p := likelyPointer(l, sum, s.path); p != nil {
		return loadRow(l, s, t, p, l.offsetFrom(p, address))
	}
	panic(strayPointer)
}

func (l *lifter) stackGuard(offset uint64) *ir.Value {
	if offset != 16 {
		refuse("uses the runtime's own state, as a lock, a pool or an allocation does", hintEffects)
	}
	return l.unknown
}

// isNil reports whether address seems to be an offset from nil, for as long as the lift fits.
func (l *lifter) isNil(address ir.Sum) bool {
	found := len(address.Terms) == 0
	for _, term := range address.Terms {
		if c, ok := term.X.Ref.(*cell); ok && term.Times == 1 && c.now == 0 {
			c.fix()
			found = true
		}
	}
	return found
}

// An access is a Load without its guard.
type access struct {
	typ          ir.Type
	base, offset *ir.Value
}

// loadElement reads from base + offset, by whole elements of size bytes if it can.
func (l *lifter) loadElement(s *state, t ir.Type, base, offset *ir.Value, size int64) *ir.Value {
	key := access{t, base, offset}
	for _, earlier := range l.loads[key] {
		if l.conds.implies(s.path, earlier.path) {
			return earlier.v
		}
	}
	index := ir.SumOf(offset)
	if size == 0 || slices.ContainsFunc(index.Terms, func(t ir.Term) bool { return int64(t.Times)%size != 0 }) {
		size = 1
	}
	for i, term := range index.Terms {
		index.Terms[i].Times = uint64(int64(term.Times) / size)
	}
	field := (int64(index.Const)%size + size) % size
	index.Const = uint64((int64(index.Const) - field) / size)
	v := l.Load(t, base, l.Sum(index), size, field, l.conds.value(s.path))
	l.loads[key] = append(l.loads[key], guarded{s.path, v})
	return v
}

// localPlaces returns the places on the stack that offset may be.
func (l *lifter) localPlaces(offset *ir.Value, path cond) []place {
	if offset.Op == ir.Const {
		return []place{place(offset.Imm)}
	}
	const maxPlaces = 256
	sum, r := ir.SumOf(offset), offsets(l, offset, path)
	var factors uint64
	for _, term := range sum.Terms {
		factors |= term.Times
	}
	step := int64(1) << min(bits.TrailingZeros64(factors), 16)
	if r.size() > 30 || (r.hi-r.lo)/step >= maxPlaces {
		refuse("indexes a local array that is large, or whose bounds aren't plain", "use a smaller array, or a table outside the func")
	}
	var places []place
	for at := r.lo + (int64(sum.Const)-r.lo)&(step-1); at <= r.hi; at += step {
		places = append(places, place(at))
	}
	return places
}

func (l *lifter) loadLocal(s *state, t ir.Type, offset *ir.Value) *ir.Value {
	var v *ir.Value
	for _, at := range l.localPlaces(offset, s.path) {
		if x := as(l, t, read(l, s, at, t.Size())); v == nil {
			v = x
		} else {
			v = l.Op(ir.Select, l.OpConst(ir.Eq, offset, uint64(at)), x, v)
		}
	}
	return as(l, t, v)
}

// store writes size bytes, which must be the func's own.
func (l *lifter) store(s *state, address *ir.Value, size int, v *ir.Value) {
	if s.path == never || isCounter(address) || isNew(l, address) {
		return
	}
	if l.rootOf(address) != l.stack {
		choice := l.choiceIn(address)
		if choice == nil {
			panic(writesOutside)
		}
		l.eachChoice(s, address, choice, func(s *state, address *ir.Value) { l.store(s, address, size, v) })
		return
	}
	offset := l.offsetFrom(l.stack, address)
	for _, at := range l.localPlaces(offset, s.path) {
		if old := read(l, s, at, size); old == nil || offset.Op == ir.Const {
			write(l, s, at, size, v)
		} else {
			write(l, s, at, size, pick(l, l.OpConst(ir.Eq, offset, uint64(at)), v, old))
		}
	}
}

// isCounter reports whether address is that of a coverage counter, which no result depends on.
func isCounter(address *ir.Value) bool {
	return address.Op == ir.Const && image.counters.has(address.Imm)
}
