package ir

import "slices"

// A Builder makes values, simplifying each as it goes. Its zero value is ready
// to use. Arguments may come from another Builder, which it never changes.
type Builder struct {
	Verbatim bool // it simplifies nothing

	made       map[key]*Value // the latest; earlier ones follow from it
	simplified map[key]*Value // rules recurse, and would revisit what is shared
	last       int
}

// A key tells most values apart. Those with many arguments may share one.
type key struct {
	op    Op
	typ   Type
	args  [3]*Value
	imm   uint64
	scale int64
	ref   any
}

func keyOf(v *Value) key {
	k := key{op: v.Op, typ: v.Type, imm: v.Imm, scale: v.Scale, ref: v.Ref}
	copy(k.args[:], v.Args)
	return k
}

// intern returns the Builder's one copy of v.
func (b *Builder) intern(v Value) *Value {
	k := keyOf(&v)
	latest := b.made[k]
	for old := latest; old != nil; old = old.sameKey {
		if slices.Equal(old.Args, v.Args) {
			return old
		}
	}
	if b.made == nil {
		b.made = make(map[key]*Value, 14) // which spares a small kernel the first growth
	}
	b.last++
	made := new(v)
	made.id, made.sameKey, b.made[k] = b.last, latest, made
	return made
}

// Const returns the t that has the low bits of bits.
func (b *Builder) Const(t Type, bits uint64) *Value {
	return b.intern(Value{Op: Const, Type: t, Imm: bits & t.Mask()})
}

// Int returns the I64 n.
func (b *Builder) Int(n int) *Value { return b.Const(I64, uint64(n)) }

// Bool returns the Bool x.
func (b *Builder) Bool(x bool) *Value {
	if x {
		return b.Const(Bool, 1)
	}
	return b.Const(Bool, 0)
}

// Input returns the input that ref, imm and args stand for.
//
//go:noinline
func (b *Builder) Input(t Type, ref any, imm uint64, args ...*Value) *Value {
	return b.intern(Value{Op: Input, Type: t, Ref: ref, Imm: imm, Args: args})
}

// Op applies an operation from Add to Select.
func (b *Builder) Op(op Op, args ...*Value) *Value { return b.make(operation(op, args)) }

// OpConst applies op to x and the constant of x's type that has these bits.
func (b *Builder) OpConst(op Op, x *Value, bits uint64) *Value {
	return b.Op(op, x, b.Const(x.Type, bits))
}

func operation(op Op, args []*Value) Value {
	t := args[len(args)-1].Type
	if Eq <= op && op <= FLe {
		t = Bool
	}
	return Value{Op: op, Type: t, Args: args}
}

// Convert applies an operation from Trunc to Bitcast. It returns x if that is already a t.
//
//go:noinline
func (b *Builder) Convert(op Op, t Type, x *Value) *Value {
	if x.Type == t {
		return x
	}
	return b.make(Value{Op: op, Type: t, Args: []*Value{x}})
}

// Resize truncates or zero-extends x, an integer or a Bool, to the integer type t.
func (b *Builder) Resize(t Type, x *Value) *Value {
	if t < x.Type {
		return b.Convert(Trunc, t, x)
	}
	return b.Convert(ZeroExt, t, x)
}

// ToWord returns the bits of x, of any type, in an I64.
func (b *Builder) ToWord(x *Value) *Value {
	if x.Type.IsFloat() {
		x = b.Convert(Bitcast, x.Type-F32+I32, x)
	}
	return b.Convert(ZeroExt, I64, x)
}

// FromWord returns the t whose bits are the lowest of a word.
func (b *Builder) FromWord(t Type, word *Value) *Value {
	switch {
	case t == Bool:
		return b.Op(Not, b.OpConst(Eq, b.Resize(I8, word), 0))
	case t.IsFloat():
		return b.Convert(Bitcast, t, b.Resize(t-F32+I32, word))
	}
	return b.Resize(t, word)
}

// Load reads a t from base + index*scale + offset, where guard holds.
func (b *Builder) Load(t Type, base, index *Value, scale, offset int64, guard *Value) *Value {
	return b.make(Value{Op: Load, Type: t, Args: []*Value{base, index, guard}, Scale: scale, Imm: uint64(offset)})
}

// FirstBytes returns an I64 whose lowest bytes are the n at an address, where guard holds. n is from 1 to 8,
// and the other bytes are arbitrary. It reads the aligned words that hold the first and the last.
func (b *Builder) FirstBytes(address, n, guard *Value) *Value {
	wordAround := func(address *Value) *Value {
		return b.Load(I64, b.OpConst(And, address, ^uint64(7)), b.Int(0), 1, 0, guard)
	}
	skew := b.OpConst(Shl, address, 3) // shifts take it modulo 64
	low, high := wordAround(address), wordAround(b.Op(Add, address, b.Op(Sub, n, b.Int(1))))
	return b.Op(Or, b.Op(ShrU, low, skew), b.Op(Shl, b.Op(Add, high, high), b.Op(Not, skew)))
}

// IsAlignedWord reports whether v is a Load of one, as in FirstBytes.
func (v *Value) IsAlignedWord() bool {
	if v.Op != Load || v.Type != I64 || !v.Args[1].IsConst(0) || v.Imm != 0 {
		return false
	}
	_, mask, ok := v.Args[0].WithConst(And)
	return ok && mask == ^uint64(7)
}

// Loop builds a loop whose variables start as init, and returns their last values.
func (b *Builder) Loop(init []*Value, body func(vars []*Value) (while *Value, next []*Value)) []*Value {
	l := &Loop{Init: init}
	inside := map[*Value]bool{}
	for i, x := range init {
		l.Vars = append(l.Vars, b.intern(Value{Op: Var, Type: x.Type, Ref: l, Imm: uint64(i)}))
		inside[l.Vars[i]] = true
	}
	l.While, l.Next = body(l.Vars)

	roots := append([]*Value{l.While}, l.Next...)
	uses := slices.Concat(init, roots)
	for _, v := range Order(roots...) {
		if slices.ContainsFunc(v.Args, func(arg *Value) bool { return inside[arg] }) {
			inside[v] = true
			l.Body = append(l.Body, v)
			uses = append(uses, v.Args...)
		}
	}
	var outside []*Value
	for _, v := range uses {
		if !inside[v] && !slices.Contains(outside, v) {
			outside = append(outside, v)
		}
	}
	results := make([]*Value, len(init))
	for i, x := range init {
		results[i] = b.intern(Value{Op: Result, Type: x.Type, Ref: l, Imm: uint64(i), Args: outside})
	}
	return results
}

// IsConst reports whether v is the constant with these bits.
func (v *Value) IsConst(bits uint64) bool { return v.Op == Const && v.Imm == bits }

// WithConst takes v apart if it is op applied to some x and a constant.
func (v *Value) WithConst(op Op) (x *Value, bits uint64, ok bool) {
	if v.Op != op || v.Args[1].Op != Const {
		return nil, 0, false
	}
	return v.Args[0], v.Args[1].Imm, true
}

// Order lists roots and all that they use, each value after its arguments.
// It doesn't look inside loops.
func Order(roots ...*Value) []*Value {
	var order []*Value
	seen := map[*Value]bool{}
	var visit func(*Value)
	visit = func(v *Value) {
		if seen[v] {
			return
		}
		seen[v] = true
		for _, arg := range v.Args {
			visit(arg)
		}
		order = append(order, v)
	}
	for _, v := range roots {
		visit(v)
	}
	return order
}

// Average returns (x + y) / 2, unsigned and without overflow.
func (b *Builder) Average(x, y *Value) *Value {
	return b.Op(Add, b.Op(And, x, y), b.OpConst(ShrU, b.Op(Xor, x, y), 1))
}

// In returns whether the integer or Bool x is in s.
func (b *Builder) In(x *Value, s Set) *Value {
	t := x.Type
	possible := Set{{0, Upper(x)}}
	switch inside := s.Intersect(possible); {
	case x.Op == Const:
		return b.Bool(s.Has(x.Imm))
	case len(inside) == 0 || inside[0] == possible[0]:
		return b.Bool(len(inside) > 0)
	case t == Bool:
		return b.Op(Xor, x, b.Bool(s.Has(0)))
	case x.Op == ZeroExt:
		return b.In(x.Args[0], inside)
	case x.Op == SignExt:
		narrow := x.Args[0].Type
		half := narrow.SignBit()
		return b.In(x.Args[0], s.Plus(t, half).Intersect(Set{{0, narrow.Mask()}}).Plus(narrow, half))
	case x.Op == Select && (x.Args[1].Op == Const || x.Args[2].Op == Const):
		return b.Op(Select, x.Args[0], b.In(x.Args[1], s), b.In(x.Args[2], s))
	}
	if p, k, ok := x.WithConst(Add); ok {
		return b.In(p, s.Plus(t, -k))
	}
	if wide := maskedWide(b, x); wide != nil {
		return b.In(wide, s.Intersect(possible))
	}
	if _, bit, ok := x.WithConst(And); ok && bit&(bit-1) == 0 { // it is 0 or bit
		return b.Op(Select, b.verbatim(Eq, x, b.Const(t, 0)), b.Bool(s.Has(0)), b.Bool(s.Has(bit)))
	}
	in, inCost := spans(b, x, s)
	if out, outCost := spans(b, x, s.Complement(t)); outCost < inCost {
		return b.verbatim(Not, out)
	}
	return in
}

// Inline calls f where guard holds. Elsewhere the results are arbitrary and fault is false.
func (b *Builder) Inline(f *Func, args, captures []*Value, guard *Value) (results []*Value, fault *Value) {
	return (&Rewriter{To: b, Guard: guard}).Inline(f, args, captures)
}

// Sum puts s together again.
func (b *Builder) Sum(s Sum) *Value {
	var total *Value
	var negated []*Value
	for _, t := range s.Terms {
		switch {
		case t.Times == s.Type.Mask():
			negated = append(negated, t.X)
		case total == nil:
			total = multiple(b, t)
		default:
			total = b.verbatim(Add, total, multiple(b, t))
		}
	}
	c := b.Const(s.Type, s.Const)
	if total == nil {
		total, c = c, b.Const(s.Type, 0)
	}
	for _, x := range negated {
		total = b.verbatim(Sub, total, x)
	}
	if c.Imm == 0 {
		return total
	}
	return b.verbatim(Add, total, c)
}
