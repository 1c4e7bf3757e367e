package fuse

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// A Plan describes how a query runs. It holds no data and runs nothing.
type Plan struct {
	// Passes has one entry for each trip through memory, which is one kernel on
	// a GPU. Copies to and from a device aren't passes. A query whose result is
	// known a priori, such as the Count of a Stride, has none.
	Passes []Pass

	naive  bool
	target string
	idle   []stage // all the stages, if there is no pass
}

// A Pass is one trip through memory.
type Pass struct {
	engine  string // "AVX2", "Go loops"
	reason  string // why the engine isn't the target
	stages  []stage
	reads   []string
	writes  []string
	carries []string
	rules   []string
	ends    []string // why what it writes goes through memory
	source  func() string
}

type stage struct{ name, site, shape, funcs string }

// Source returns the pass's generated code: CUDA, or a listing of the vector
// code. It is empty for a pass that runs in Go loops.
func (p Pass) Source() string {
	if p.source == nil {
		return ""
	}
	return p.source()
}

// String lists the passes. Under each are its stages, with their call sites,
// whether their shapes are known a priori or discovered, and whether their
// funcs were lifted.
func (p *Plan) String() string {
	var text strings.Builder
	kind := "fused"
	if p.naive {
		kind = "naive"
	}
	fmt.Fprintf(&text, "%s plan for %s: %s\n", kind, p.target, counted(len(p.Passes), "pass", "passes"))
	printStages(&text, p.idle)
	for i, pass := range p.Passes {
		fmt.Fprintf(&text, "pass %d in %s", i+1, pass.engine)
		if pass.reason != "" {
			fmt.Fprintf(&text, ", because %s", pass.reason)
		}
		text.WriteByte('\n')
		printStages(&text, pass.stages)
		printList(&text, "reads", pass.reads)
		printList(&text, "carries", pass.carries)
		printList(&text, "writes", pass.writes)
		printList(&text, "rules", pass.rules)
		printList(&text, "ends", pass.ends)
	}
	return text.String()
}

func printStages(text *strings.Builder, stages []stage) {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for _, s := range stages {
		fmt.Fprintf(w, "  %s\t%s\t%s\t%s\n", s.name, s.site, s.shape, s.funcs)
	}
	w.Flush()
	for line := range strings.Lines(table.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func printList(text *strings.Builder, label string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(text, "    %-8s %s\n", label+":", strings.Join(items, "; "))
	}
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}
