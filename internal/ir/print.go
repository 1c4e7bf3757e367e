package ir

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

var opNames = [numOps]string{
	"Const", "Input",
	"Add", "Sub", "Mul", "MulHiS", "MulHiU", "DivS", "DivU", "RemS", "RemU", "Shl", "ShrS", "ShrU",
	"MinS", "MinU", "MaxS", "MaxU", "OnesCount", "LeadingZeros", "TrailingZeros",
	"And", "Or", "Xor", "Not",
	"FAdd", "FSub", "FMul", "FDiv", "FMA", "FMin", "FMax", "FSqrt", "FFloor", "FCeil", "FTrunc", "FRoundEven",
	"Eq", "LtS", "LtU", "FEq", "FLt", "FLe", "Select",
	"Trunc", "ZeroExt", "SignExt", "IntToFloat", "FloatToInt", "FloatToFloat", "Bitcast",
	"Load", "Var", "Result",
}

func (op Op) String() string { return opNames[op] }

// String lists f, with its Params named p0, p1, ... and its Captures c0, c1, ...
func (f *Func) String() string {
	p := printer{names: map[*Value]string{}, input: func(*Value) string { return "?" }}
	declare := func(prefix string, inputs []*Value) string {
		list := make([]string, len(inputs))
		for i, v := range inputs {
			p.names[v] = prefix + strconv.Itoa(i)
			list[i] = p.names[v] + " " + v.Type.String()
		}
		return strings.Join(list, ", ")
	}
	head := "func(" + declare("p", f.Params) + ")"
	if len(f.Captures) > 0 {
		head += " captures(" + declare("c", f.Captures) + ")"
	}
	p.line(head)
	p.depth++
	results := p.values(f.Results)
	if !f.Fault.IsConst(0) {
		p.line("fault ", p.value(f.Fault))
	}
	p.line("return ", strings.Join(results, ", "))
	return p.text.String()
}

// Print lists roots and all that they use, one value a line, and returns what
// the text calls each root. Constants take no line: they are named like 3:i32.
// Graphs that differ print differently, provided that input tells Inputs apart
// by their Ref and Imm.
func Print(roots []*Value, input func(*Value) string) (text string, names []string) {
	const typical = 14 // values
	p := printer{names: make(map[*Value]string, typical), input: input}
	p.text.Grow(32 * typical)
	names = p.values(roots)
	return p.text.String(), names
}

type printer struct {
	text  strings.Builder
	input func(*Value) string
	names map[*Value]string
	count int
	depth int
}

func (p *printer) line(parts ...string) {
	for range p.depth {
		p.text.WriteByte('\t')
	}
	for _, s := range parts {
		p.text.WriteString(s)
	}
	p.text.WriteByte('\n')
}

func (p *printer) values(vs []*Value) []string {
	names := make([]string, len(vs))
	for i, v := range vs {
		names[i] = p.value(v)
	}
	return names
}

func (p *printer) value(v *Value) string {
	if v.Op == Const {
		return constant(v)
	}
	if name, ok := p.names[v]; ok {
		return name
	}
	args := p.values(v.Args)
	switch v.Op {
	case Input:
		return p.define(v, p.input(v), args...)
	case Load:
		return p.define(v, fmt.Sprintf("Load %s + %s*%d + %d if %s", args[0], args[1], v.Scale, int64(v.Imm), args[2]))
	case Result:
		// After a loop, a variable's name stands for its last value.
		l := v.Ref.(*Loop)
		if _, printed := p.names[l.Vars[0]]; !printed {
			p.loop(l)
		}
		return p.names[l.Vars[v.Imm]]
	}
	return p.define(v, v.Op.String(), args...)
}

func (p *printer) define(v *Value, what string, args ...string) string {
	name := "v" + strconv.Itoa(p.count)
	p.count++
	p.names[v] = name
	if len(args) > 0 {
		what += " " + strings.Join(args, ", ")
	}
	p.line(name, " ", v.Type.String(), " = ", what)
	return name
}

func (p *printer) loop(l *Loop) {
	for i, v := range l.Vars {
		p.define(v, "Var", p.value(l.Init[i]))
	}
	p.line("loop")
	p.depth++
	p.line("while ", p.value(l.While))
	next := p.values(l.Next)
	p.line(strings.Join(p.values(l.Vars), ", "), " = ", strings.Join(next, ", "))
	p.depth--
}

func constant(v *Value) string {
	t := v.Type
	switch {
	case t == Bool:
		return strconv.FormatBool(v.Imm != 0)
	case t.IsInt():
		return strconv.FormatInt(t.Signed(v.Imm), 10) + ":" + t.String()
	case math.IsNaN(t.Float(v.Imm)):
		return fmt.Sprintf("NaN(%#x):%v", v.Imm, t)
	}
	return strconv.FormatFloat(t.Float(v.Imm), 'g', -1, t.Bits()) + ":" + t.String()
}
