package lift

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// A dictionary is a captured map that is only read. A run copies it into a hash
// table with linear probing, whose slots are spread over three tables.
//
// A slot's tag is its key's bytes, in as many words as that takes, or for a string its hash. The first word is then
// replaced by a hash of them all, which loses nothing. That is 0 only in an empty slot, which is all zero, so the slot where
// a search ends has the right value whether or not the key was found. Keys whose hash is 0 get 1, in slots before all homes.
type dictionary struct {
	typ reflect.Type
	m   *cell
}

// The parts of a packed dictionary.
const (
	slotTags = iota
	slotValues
	slotStrings // the keys, if they are strings
)

// A homeCount is the Ref of the Input that has the number of slots at which a search may start.
type homeCount dictionary

// A hashSeed is that of the Input that has seed.
type hashSeed dictionary

// seed begins each hash, so that no keys are always slow.
var seed = rand.Uint64()

const (
	goldenRatio = 0x9e3779b97f4a7c15
	firstHome   = 8
)

// lookUp executes one of the runtime's mapaccess functions.
func lookUp(l *lifter, s *state, name string) {
	arg := func(i int) *ir.Value { return as(l, ir.I64, s.get(intRegisters[i])) }
	d := dictionaryOf(l, arg(0), arg(1))
	if !mayFollow(l, d.m, s.path) {
		s.path = never
		return
	}
	key, keyLength, hasStrings := arg(2), arg(3), d.typ.Key().Kind() == reflect.String
	var tag []*ir.Value
	switch {
	case hasStrings && !strings.HasSuffix(name, "faststr"):
		key, keyLength = l.load(s, ir.I64, key), l.load(s, ir.I64, l.OpConst(ir.Add, key, 8))
		fallthrough
	case hasStrings:
		tag = append(tag, callGo(l, s, hashString, key, keyLength, l.Input(ir.I64, hashSeed(d), 0)))
	case strings.Contains(name, "fast"):
		tag = tagOf(l, d, func(f ir.Field) *ir.Value {
			return l.Resize(intType(f.Type.Size()), l.OpConst(ir.ShrU, key, 8*uint64(f.Offset)))
		})
	default:
		tag = tagOf(l, d, func(f ir.Field) *ir.Value {
			return l.load(s, intType(f.Type.Size()), l.OpConst(ir.Add, key, uint64(f.Offset)))
		})
	}

	slot, found := search(l, s, d, tag)
	if hasStrings { // two strings may share a tag, and the real func then sorts that out
		when(l, s, found, func(s *state) {
			header := slotAddress(l, d, slotStrings, slot, 16)
			bytes, length := l.load(s, ir.I64, header), l.load(s, ir.I64, l.OpConst(ir.Add, header, 8))
			differ := l.OpConst(ir.Eq, as(l, ir.I8, callGo(l, s, equalBytes, bytes, length, key, keyLength)), 0)
			require(l, s, not(l, differ))
		})
	}
	s.set(intRegisters[0], slotAddress(l, d, slotValues, slot, d.typ.Elem().Size()))
	s.set(intRegisters[1], found)
}

func dictionaryOf(l *lifter, typ, m *ir.Value) dictionary {
	if c, ok := typ.Ref.(*cell); ok {
		typ = l.Const(ir.I64, c.fix())
	}
	c, ok := m.Ref.(*cell)
	if !ok || typ.Op != ir.Const {
		refuse("reads a map that it chooses or looks up", "use one map, whose key is a struct")
	}
	var zero any
	(*[2]uintptr)(unsafe.Pointer(&zero))[0] = uintptr(typ.Imm)
	d := dictionary{reflect.TypeOf(zero), c}
	fields, flat := ir.Fields(d.typ.Key())
	if d.typ.Key().Kind() != reflect.String && (!flat || slices.ContainsFunc(fields, func(f ir.Field) bool { return f.Type.IsFloat() })) {
		refuse("reads a map whose keys are of type "+d.typ.Key().String(), "use keys that are strings, integers or structs of integers")
	}
	return d
}

func (d dictionary) tagWords() int {
	if d.typ.Key().Kind() == reflect.String {
		return 1
	}
	return max(int(d.typ.Key().Size()+7)/8, 1)
}

// keyFields returns the fields that == compares.
func (d dictionary) keyFields() []ir.Field {
	fields, _ := ir.Fields(d.typ.Key())
	return slices.DeleteFunc(fields, func(f ir.Field) bool { return f.Blank })
}

func tagOf(l *lifter, d dictionary, read func(ir.Field) *ir.Value) []*ir.Value {
	tag := slices.Repeat([]*ir.Value{l.Int(0)}, d.tagWords())
	for _, f := range d.keyFields() {
		tag[f.Offset/8] = l.Op(ir.Or, tag[f.Offset/8], l.OpConst(ir.Shl, as(l, ir.I64, read(f)), uint64(f.Offset%8*8)))
	}
	return tag
}

// search returns the slot that has tag, or else an empty one. Most searches end where
// they start. That slot is read before the loop, so that the cache misses of many lanes overlap.
func search(l *lifter, s *state, d dictionary, tag []*ir.Value) (slot, found *ir.Value) {
	hash, guard := l.Input(ir.I64, hashSeed(d), 0), l.conds.value(s.path)
	for _, word := range slices.Backward(tag) {
		hash = callGo(l, s.fork(always), mix, hash, word)
	}
	home := callGo(l, s.fork(always), homeOf, hash, l.Input(ir.I64, homeCount(d), 0))
	tag[0] = l.Op(ir.Select, l.OpConst(ir.Eq, hash, 0), l.Int(1), hash)
	wordAt := func(slot *ir.Value, i int) *ir.Value {
		return l.Load(ir.I64, partOf(l, d, slotTags), slot, int64(8*len(tag)), int64(8*i), guard)
	}
	isTaken := func(slot *ir.Value) *ir.Value { return not(l, l.OpConst(ir.Eq, wordAt(slot, 0), 0)) }
	hasAnother := func(slot *ir.Value) *ir.Value {
		same := l.Bool(true)
		for i, word := range tag {
			same = l.Op(ir.And, same, l.Op(ir.Eq, wordAt(slot, i), word))
		}
		return l.Op(ir.And, isTaken(slot), not(l, same))
	}
	collides, takenAtHome := l.Op(ir.And, guard, hasAnother(home)), isTaken(home)
	slot = l.Loop([]*ir.Value{l.Op(ir.Add, home, l.Convert(ir.ZeroExt, ir.I64, collides))}, func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		return l.Op(ir.And, collides, hasAnother(vars[0])), []*ir.Value{l.OpConst(ir.Add, vars[0], 1)}
	})[0]
	guard = collides // so that the others don't miss the cache again
	return slot, l.Op(ir.Select, collides, isTaken(slot), takenAtHome)
}

func slotAddress(l *lifter, d dictionary, table int, slot *ir.Value, size uintptr) *ir.Value {
	base := partOf(l, d, table)
	l.targets[base] = target{size: int64(size)}
	return l.Op(ir.Add, base, l.OpConst(ir.Mul, slot, uint64(size)))
}

func (d dictionary) cells() []*cell { return []*cell{d.m} }

func (d dictionary) value(s *snapshot) reflect.Value {
	m := reflect.New(d.typ)
	*(*unsafe.Pointer)(m.UnsafePointer()) = unsafe.Pointer(unsafe.SliceData(bytesAt(s.cell(d.m), 0)))
	return m.Elem()
}

// mix adds a word to a hash, and loses nothing of either if the other is known. It is both called and lifted, as are the next two.
func mix(hash, word uint64) uint64 {
	x := (hash ^ word) * goldenRatio
	return (x ^ x>>32) * goldenRatio
}

// homeOf returns the slot at which the search for a hash starts.
func homeOf(hash uint64, homes uint32) uint64 {
	if hash == 0 {
		return 0
	}
	return firstHome + hash>>32*uint64(homes)>>32
}

// hashString is FNV-1a, from a seed.
func hashString(s string, h uint64) uint64 {
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return h
}
