// Package x86 encodes the x86-64 instructions that generated code uses. It
// takes instructions whose registers are allocated, and hands on bytes or a
// listing in Intel's syntax.
package x86

// A Class is a register file.
type Class uint8

// The register files.
const (
	General Class = iota + 1
	Vector
	Mask
)

// FirstVirtual is the least number of a register that is yet to be allocated.
const FirstVirtual = 32

// A Reg is a register, at whatever size its instruction gives it. The zero Reg is none.
type Reg struct {
	Class Class
	N     int32
}

// The registers that instructions or the calling convention single out.
var (
	RAX = Reg{General, 0}
	RDX = Reg{General, 2}
	RDI = Reg{General, 7}
)

// Virtual reports whether r is yet to be allocated.
func (r Reg) Virtual() bool { return r.N >= FirstVirtual }

// A Mem is the memory at Base + Index*Scale + Disp or, if it has no Base, at Label + Disp.
type Mem struct {
	Base, Index Reg
	Scale       int
	Disp        int
	Label       Label
}

// Plus returns the memory n bytes after m.
func (m Mem) Plus(n int) Mem {
	m.Disp += n
	return m
}

// An Imm is an immediate operand.
type Imm int64

// A Label names a place in code or data.
type Label int

// An Operand is a [Reg], [Mem], [Imm] or [Label].
type Operand interface{ operand() }

func (Reg) operand()   {}
func (Mem) operand()   {}
func (Imm) operand()   {}
func (Label) operand() {}

// An Inst is one instruction, with the destination first.
type Inst struct {
	Op   *Op
	Size int // in bytes, of the operands whose size Op leaves open
	Args []Operand

	Mask Reg  // the lanes that are written, if not all
	Zero bool // the other lanes are cleared

	Text string // of a COMMENT or of DATA
}

// Reads reports whether the instruction needs the old value of operand i.
func (in *Inst) Reads(i int) bool { return in.Op.slots[i].reads }

// Writes reports whether the instruction changes operand i.
func (in *Inst) Writes(i int) bool { return in.Op.slots[i].writes }

// TakesMemory reports whether operand i, a register, could be memory instead.
func (in *Inst) TakesMemory(i int) bool { return in.Op.slots[i].place == 'm' }

// Class returns the kind of register that op's first operand is.
func (op *Op) Class() Class { return op.slots[0].class() }

// A Cond is a condition on the flags.
type Cond uint8

// The conditions. Below and Above are unsigned, Less and Greater signed.
const (
	Below Cond = iota + 2
	AboveOrEqual
	Equal
	NotEqual
	BelowOrEqual
	Above
	Less Cond = iota + 6
	GreaterOrEqual
	LessOrEqual
	Greater
)

// Not returns the opposite condition.
func (c Cond) Not() Cond { return c ^ 1 }
