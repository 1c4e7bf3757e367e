package ir

// A Rewriter copies values into a Builder, with changes.
type Rewriter struct {
	To *Builder

	// Replace, if set, is asked about each value before its arguments are
	// copied. It returns the value's replacement, or nil to have it copied.
	Replace func(*Value) *Value

	// Guard, if set, is a value of To. Copied loads and loops are idle where it is false.
	Guard *Value

	copies map[*Value]*Value
	loops  map[*Loop][]*Value
}

// Set makes to the copy of from.
func (r *Rewriter) Set(from, to *Value) {
	if r.copies == nil {
		r.copies = map[*Value]*Value{}
	}
	r.copies[from] = to
}

// Value returns the copy of v.
func (r *Rewriter) Value(v *Value) *Value {
	to := r.copies[v]
	if to != nil {
		return to
	}
	if r.Replace != nil {
		to = r.Replace(v)
	}
	if to == nil {
		to = r.copy(v)
	}
	r.Set(v, to)
	return to
}

// Values returns the copies of vs.
func (r *Rewriter) Values(vs []*Value) []*Value {
	copies := make([]*Value, len(vs))
	for i, v := range vs {
		copies[i] = r.Value(v)
	}
	return copies
}

func (r *Rewriter) copy(v *Value) *Value {
	if v.Op == Result {
		return r.loop(v.Ref.(*Loop))[v.Imm]
	}
	c := *v
	c.Args = r.Values(v.Args)
	if v.Op == Load {
		c.Args[2] = r.guarded(c.Args[2])
	}
	return r.To.make(c)
}

func (r *Rewriter) loop(l *Loop) []*Value {
	if results, ok := r.loops[l]; ok {
		return results
	}
	results := r.To.Loop(r.Values(l.Init), func(vars []*Value) (*Value, []*Value) {
		for i, v := range l.Vars {
			r.Set(v, vars[i])
		}
		return r.guarded(r.Value(l.While)), r.Values(l.Next)
	})
	if r.loops == nil {
		r.loops = map[*Loop][]*Value{}
	}
	r.loops[l] = results
	return results
}

func (r *Rewriter) guarded(cond *Value) *Value {
	if r.Guard == nil {
		return cond
	}
	return r.To.Op(And, r.Guard, cond)
}

// Inline calls f where guard holds. Elsewhere the results are arbitrary and fault is false.
func (b *Builder) Inline(f *Func, args, captures []*Value, guard *Value) (results []*Value, fault *Value) {
	r := Rewriter{To: b, Guard: guard}
	for i, p := range f.Params {
		r.Set(p, args[i])
	}
	for i, c := range f.Captures {
		r.Set(c, captures[i])
	}
	return r.Values(f.Results), r.guarded(r.Value(f.Fault))
}
