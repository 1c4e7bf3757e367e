package kernel

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// Key is equal for two kernels only if one's code can serve the other.
func (k *Kernel) Key() string {
	if k.frozen == k {
		return k.key
	}
	return k.String()
}

// Freeze says that k won't change any more, so that its Key need be found only once.
func (k *Kernel) Freeze() { k.key, k.frozen = k.String(), k }

// String lists the whole of k, in the same way on every host.
func (k *Kernel) String() string {
	p := printer{scans: map[*Scan]int{}, operators: map[*Operator]int{}}
	for _, param := range k.Params {
		p.line("p" + strconv.Itoa(param.Index) + " " + param.Type.String() + " " + strconv.Quote(param.Name) + " memory=" + strconv.FormatBool(param.Memory))
	}
	for _, d := range k.Domains[1:] {
		head := fmt.Sprintf("d%d %q = ", d.Index, d.Stage)
		switch d.Kind {
		case Filter:
			p.line(head+fmt.Sprintf("filter d%d alternates=%t sparse=%t by", d.Parent.Index, d.Alternates, d.Sparse), d.Keep)
		case Slice:
			p.line(head+fmt.Sprintf("slice d%d step %d from, count", d.Parent.Index, d.Step), d.Start, d.Count)
		case Expand:
			p.line(head+fmt.Sprintf("expand d%d by", d.Parent.Index), d.Count)
		case Close:
			p.line(head + fmt.Sprintf("close d%d", d.Parent.Index))
		}
	}
	for _, s := range k.Stores {
		p.line(fmt.Sprintf("store d%d size %d %v at, values", s.Domain.Index, s.Size, s.Fields), append([]*ir.Value{s.At}, s.Values...)...)
	}
	for _, t := range k.Totals {
		p.line(fmt.Sprintf("total d%d by %s", t.Domain.Index, p.operator(t.Op)), t.Values...)
	}
	if t := k.Table; t != nil {
		p.line(fmt.Sprintf("table d%d of %v strings %v bins, key", t.Domain.Index, t.Key.Element, t.Strings), append([]*ir.Value{t.Bins}, t.Key.Values...)...)
		p.line(fmt.Sprintf("\tfolds %v by %s", t.Value.Element, p.operator(t.Op)), t.Value.Values...)
	}
	for _, f := range k.Faults {
		p.line(fmt.Sprintf("fault d%d when", f.Domain.Index), f.When)
	}
	for _, c := range k.Calls {
		p.line(fmt.Sprintf("call%d d%d gives %v when, root, otherwise", c.Index, c.Domain.Index, c.Result), append([]*ir.Value{c.When, c.Root}, c.Otherwise...)...)
		for _, arg := range c.Args {
			p.line(fmt.Sprintf("\ttakes %v", arg.Element), arg.Values...)
		}
	}
	if k.MostLanes > 0 {
		p.line(fmt.Sprintf("tiles of at most %d", k.MostLanes))
	}
	for _, s := range k.Stops {
		p.line(fmt.Sprintf("stop d%d after", s.Domain.Index), s.Count)
	}

	body, names := ir.Print(p.values, p.input)
	var text strings.Builder
	fmt.Fprintf(&text, "kernel %q\n%s", k.Title, body)
	for _, l := range p.lines {
		text.WriteString(l.head)
		for _, v := range l.values {
			name := "-"
			if v != nil {
				name, names = names[0], names[1:]
			}
			text.WriteString(" " + name)
		}
		text.WriteByte('\n')
	}
	text.WriteString(p.definitions.String())
	return text.String()
}

// A printer gathers lines first, since their values are named all at once.
type printer struct {
	lines       []line
	values      []*ir.Value
	scans       map[*Scan]int
	operators   map[*Operator]int
	definitions strings.Builder
}

type line struct {
	head   string
	values []*ir.Value // some may be nil
}

func (p *printer) line(head string, values ...*ir.Value) {
	p.lines = append(p.lines, line{head, values})
	for _, v := range values {
		if v != nil {
			p.values = append(p.values, v)
		}
	}
}

func (p *printer) input(v *ir.Value) string {
	switch ref := v.Ref.(type) {
	case *Param:
		return "p" + strconv.Itoa(ref.Index)
	case Live:
		return fmt.Sprintf("live d%d", ref.Domain.Index)
	case Rank:
		return fmt.Sprintf("rank d%d", ref.Domain.Index)
	case First:
		return fmt.Sprintf("first d%d", ref.Domain.Index)
	case End:
		return fmt.Sprintf("end d%d", ref.Domain.Index)
	case Prev:
		return fmt.Sprintf("prev d%d", ref.Domain.Index)
	case Copy:
		return fmt.Sprintf("copy d%d", ref.Domain.Index)
	case *Call:
		return fmt.Sprintf("call%d.%d", ref.Index, v.Imm)
	case *Window:
		return fmt.Sprintf("window.%d of %d by %s", v.Imm, ref.Width, p.operator(ref.Op))
	case *Row:
		return fmt.Sprintf("row.%d of %d by %s", v.Imm, ref.Width, p.operator(ref.Op))
	case *Scan:
		if _, ok := p.scans[ref]; !ok {
			p.scans[ref] = len(p.scans)
		}
		return fmt.Sprintf("scan%d.%d d%d by %s segmented=%t inclusive=%t",
			p.scans[ref], v.Imm, ref.Domain.Index, p.operator(ref.Op), ref.Segmented, ref.Inclusive)
	}
	panic(fmt.Sprintf("kernel: unknown input %T", v.Ref))
}

func (p *printer) operator(op *Operator) string {
	if op == nil {
		return "count"
	}
	n, ok := p.operators[op]
	if !ok {
		n = len(p.operators)
		p.operators[op] = n
		fmt.Fprintf(&p.definitions, "op%d identity=%v gaps=%t captures", n, op.Identity, op == Gaps())
		for _, c := range op.Captures {
			p.definitions.WriteString(" " + p.input(c))
		}
		fmt.Fprintf(&p.definitions, "\n%v", op.Func)
	}
	return fmt.Sprintf("op%d", n)
}
