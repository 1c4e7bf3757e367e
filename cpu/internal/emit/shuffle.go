package emit

import (
	"github.com/rangefuse/rangefuse/cpu/internal/schedule"
	"github.com/rangefuse/rangefuse/cpu/internal/x86"
	"github.com/rangefuse/rangefuse/internal/ir"
)

const clearByte = 0x80 // as an index of VPSHUFB

// partner returns one part of v with each lane replaced by its partner.
func (r *routine) partner(p schedule.Partner, v *ir.Value, part int) x86.Reg {
	width := v.Type.Size()
	run := p.Span * width // in bytes
	has := func(offset int) bool { return run == 0 || offset&run != 0 }
	end := func(offset int) int { // of the partner
		if run == 0 {
			return r.vector
		}
		return offset &^ (run - 1)
	}
	pattern := func(where, elsewhere uint64) x86.Reg {
		return r.table(width, func(i int) uint64 {
			if has(i * width) {
				return where
			}
			return elsewhere
		})
	}
	if v.Op == ir.Const {
		return pattern(v.Imm, p.Fill)
	}
	x := r.reg(v, part)
	if 0 < run && run < 16 {
		x = r.vec(x86.VPSHUFB, x, r.table(1, func(i int) uint64 {
			if !has(i) {
				return clearByte
			}
			return uint64(end(i)-width+i%width) % 16
		}))
	} else {
		if width < 4 { // fill each dword with its last element
			x = r.vec(x86.VPSHUFB, x, r.table(1, func(i int) uint64 { return uint64(i&12 + 4 - width + i%width) }))
		}
		dwords := max(width/4, 1)
		x = r.vec(x86.VPERMD, r.table(4, func(i int) uint64 { return uint64(end(4*i)/4 - dwords + i%dwords) }), x)
		if run > 0 {
			x = r.vec(x86.VPAND, x, pattern(v.Type.Mask(), 0))
		}
	}
	if p.Fill != 0 {
		x = r.vec(x86.VPOR, x, pattern(0, p.Fill))
	}
	return x
}

// A lookup is Args[0], an I8, looked up by its low four bits. It is 0 where the top bit is set.
type lookup [16]byte

func (r *routine) lookup(l lookup, v *ir.Value, part int) x86.Reg {
	return r.vec(x86.VPSHUFB, r.table(1, func(i int) uint64 { return uint64(l[i%16]) }), r.operand(v, part))
}

// byteSet returns v in fewer operations if it is several comparisons that test a
// byte for being one of some ASCII characters, or else nil.
func byteSet(v *ir.Value) *ir.Value {
	if v.Type != ir.Bool || v.Op != ir.And && v.Op != ir.Or {
		return nil
	}
	x, set, ok := ir.TestOf(v)
	if !ok || x.Type != ir.I8 {
		return nil
	}
	if !set.Has(0xFF) {
		return inASCIISet(x, set)
	}
	if outside := inASCIISet(x, set.Complement(ir.I8)); outside != nil {
		return op(ir.Not, outside)
	}
	return nil
}

func inASCIISet(x *ir.Value, set ir.Set) *ir.Value {
	if len(set) == 0 || set[len(set)-1].Hi >= 0x80 {
		return nil
	}
	look := func(l lookup, x *ir.Value) *ir.Value {
		return &ir.Value{Op: ir.Input, Type: ir.I8, Ref: l, Args: []*ir.Value{x}}
	}
	var members, columns lookup // by the low four bits: the member, and a bit for the high four of each
	members[0] = 1              // which no byte with low bits 0 equals
	distinct := true
	for c := range byte(0x80) {
		if set.Has(uint64(c)) {
			distinct = distinct && columns[c%16] == 0
			members[c%16] = c
			columns[c%16] |= 1 << (c / 16)
		}
	}
	switch {
	case distinct:
		return op(ir.Eq, look(members, x), x)
	case len(set) < 3:
		return nil
	}
	row := look(lookup{1, 2, 4, 8, 16, 32, 64, 128}, shift(ir.ShrU, x, 4))
	return op(ir.Not, with(ir.Eq, op(ir.And, look(columns, x), row), 0))
}
