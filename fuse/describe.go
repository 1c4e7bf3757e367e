package fuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// Describe returns the Plan of runnable passes.
func Describe(plan *exec.Plan) *Plan {
	d := describer{plan, map[*prim.Func]error{}, map[*prim.Stage]bool{}}
	for _, l := range plan.Lifts {
		d.refusals[l.Func] = l.Refusal
	}
	described := &Plan{naive: plan.Naive, target: plan.Target.Name()}
	for i, pass := range plan.Passes {
		described.Passes = append(described.Passes, d.pass(pass, i == len(plan.Passes)-1))
	}
	if len(plan.Passes) == 0 {
		for _, s := range plan.Stages {
			described.idle = append(described.idle, d.stage(s))
		}
	}
	return described
}

type describer struct {
	*exec.Plan
	refusals map[*prim.Func]error
	listed   map[*prim.Stage]bool
}

func (d describer) pass(p *exec.Pass, last bool) Pass {
	pass := Pass{engine: "Go loops", reason: p.Reason, carries: carries(p)}
	switch {
	case p.Code == nil:
	case p.Algorithm != nil:
		pass.engine, pass.source = p.Code.Backend.Name(), p.Code.Routine.Source
	default:
		pass.engine, pass.source = p.Code.Backend.Name(), p.Code.Program.Source
	}
	if p.Algorithm != nil {
		pass.engine += " (" + p.Algorithm.Method.String() + ")"
	}
	for _, s := range d.stagesOf(p, last) {
		pass.stages = append(pass.stages, d.stage(s))
		for _, r := range d.Rules[s] {
			pass.rules = appendNew(pass.rules, r.Name)
		}
	}
	for _, a := range p.Reads {
		pass.reads = append(pass.reads, array(a))
	}
	for _, a := range p.Stores {
		if pass.writes = append(pass.writes, array(a)); !a.Result && !d.Naive {
			pass.ends = appendNew(pass.ends, a.Why)
		}
	}
	for _, total := range p.Totals {
		if total.Op == prim.Count {
			pass.writes = appendNew(pass.writes, "a count")
		} else {
			pass.writes = append(pass.writes, fmt.Sprintf("one %v", total.Type.Go))
		}
	}
	return pass
}

// stagesOf lists the stages that work in p, and with them those that cost
// nothing, such as a Stride, each in the first pass that it leads to.
func (d describer) stagesOf(p *exec.Pass, last bool) []*prim.Stage {
	here := map[*prim.Stage]bool{}
	var list func(*prim.Stage)
	list = func(s *prim.Stage) {
		here[s], d.listed[s] = true, true
		for _, in := range s.Inputs {
			if !d.listed[in] {
				list(in)
			}
		}
	}
	for _, s := range p.Working() {
		list(s)
	}
	if terminal := d.Stages[len(d.Stages)-1]; last {
		list(terminal)
	}
	return slices.DeleteFunc(slices.Clone(d.Stages), func(s *prim.Stage) bool { return !here[s] })
}

func (d describer) stage(s *prim.Stage) stage {
	var funcs []string
	for _, f := range s.Funcs {
		switch {
		case f.Builtin:
		case d.refusals[f] != nil:
			funcs = append(funcs, "not lifted: "+d.refusals[f].Error())
		default:
			funcs = append(funcs, "lifted")
		}
	}
	return stage{s.Name, s.Site(), s.Shape.String(), strings.Join(funcs, "; ")}
}

func array(a *prim.Array) string {
	switch {
	case a.Source != nil && a.Source.Stream != nil:
		return fmt.Sprintf("a stream of %v", a.Elem.Go)
	case a.Source != nil:
		return fmt.Sprintf("%d %v", a.Source.Len, a.Elem.Go)
	case a.Result:
		return fmt.Sprintf("the result (%v)", a.Elem.Go)
	}
	return fmt.Sprintf("temporary %s of %s (%v)", a.Name, a.Stage.Name, a.Elem.Go)
}

// carries lists what each tile of p has to tell the next.
func carries(p *exec.Pass) (list []string) {
	rank := func(d *prim.Domain) {
		for d.Kind == prim.Slice || d.Kind == prim.Close { // their ranks follow from the parent's
			d = d.Parent
		}
		if d.Kind != prim.Root {
			list = appendNew(list, "the rank after "+d.Stage.Name)
		}
	}
	for _, d := range p.Domains {
		if d.Kind == prim.Slice {
			rank(d)
		}
	}
	for _, n := range p.Nodes {
		switch {
		case n.Op == prim.Rank:
			rank(n.Domain)
		case n.Op == prim.Prev && !n.Args[0].Unclosed().Indexable():
			list = appendNew(list, fmt.Sprintf("the last %v of %s", n.Type.Go, n.Stage.Name))
		case n.Op == prim.Prefix:
			list = appendNew(list, fmt.Sprintf("the running %v of %s", n.Type.Go, n.Stage.Name))
		}
	}
	for _, a := range p.Stores {
		if a.Of != nil && a.At == nil {
			rank(a.Of.Domain)
		}
	}
	return list
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
