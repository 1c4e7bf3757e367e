package fuse

import (
	"context"
	"math/bits"
	"slices"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/internal/cache"
	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

// A Rewritten is a kernel to which the planner's rewrites have been applied.
type Rewritten struct {
	Kernel *kernel.Kernel
	Rules  []distribute.Rule // those that fired

	// results, unless nil, has the count and then the fields of each Total that
	// the kernel had at first, in terms of the outcomes of those that it has now.
	results [][]*ir.Value
}

// An outcome is the Ref of an Input that stands for a Total's count, if Imm is 0, or else its field Imm-1.
type outcome struct {
	kernel.Total
	index int // among the kernel's
}

// A rewriter changes a kernel in place.
type rewriter struct {
	*kernel.Builder
	results [][]*ir.Value
	views   []view // those of bytes
	lanes   int    // the most that the root can have
	scans   bool   // the kernel has some

	keepsTotals bool
}

// Rewrite applies the rewrites to b's kernel, whose root has at most so many
// lanes, for the host or for a device. It verifies the kernel before and after.
func Rewrite(b *kernel.Builder, lanes int, onHost bool) (*Rewritten, error) {
	return (&rewriter{Builder: b, lanes: lanes}).run(onHost)
}

// A rewriting is all that the outcome of the rewrites depends on.
type rewriting struct {
	kernel              string
	laneBits            int
	onHost, keepsTotals bool
}

// rewritings spare a query that is built again most of the time that planning takes.
var rewritings = cache.Cache[rewriting, Rewritten]{Generation: 128}

// cached is run, unless an equal kernel has lately been rewritten.
func (r *rewriter) cached(onHost bool) (*Rewritten, error) {
	key := rewriting{r.Kernel.Key(), bits.Len(uint(r.lanes)), onHost, r.keepsTotals}
	if done := rewritings.Get(key); done != nil {
		return done, nil
	}
	done, err := r.run(onHost)
	if err != nil {
		return nil, err
	}
	done.Kernel.Freeze()
	return rewritings.Add(key, done), nil
}

func (r *rewriter) run(onHost bool) (*Rewritten, error) {
	b := r.Builder
	if err := kernel.Verify(b.Kernel); err != nil {
		return nil, err
	}
	done := &Rewritten{Kernel: b.Kernel}
	values := b.Kernel.Values()
	if !slices.ContainsFunc(values, looksBack) {
		return done, nil
	}
	r.scans = slices.ContainsFunc(values, func(v *ir.Value) bool { _, ok := v.Ref.(*kernel.Scan); return ok })
	for _, rule := range rewrites {
		if (onHost || !rule.hostOnly) && rule.apply(r) {
			done.Rules = append(done.Rules, distribute.Rule(rule.rule))
		}
	}
	r.prune()
	done.results = r.results
	return done, kernel.Verify(b.Kernel)
}

// looksBack reports whether v is a Prev or a Scan, without which no rewrite has anything to do.
func looksBack(v *ir.Value) bool { return kernel.DomainOf(v) != nil && len(v.Args) > 0 }

// replace copies all the kernel's values, and asks with about each. That returns
// nil, or a replacement that it makes from copies. It reports whether there was one.
func (r *rewriter) replace(with func(v *ir.Value, copies *ir.Rewriter) *ir.Value) (changed bool) {
	copies := &ir.Rewriter{To: &r.Builder.Builder}
	copies.Replace = func(v *ir.Value) *ir.Value {
		to := with(v, copies)
		if changed = changed || to != nil; to == nil && !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return copies.Value(arg) != arg }) {
			return v // which spares loops a copy
		}
		return to
	}
	for _, place := range r.Kernel.Roots() {
		*place = copies.Value(*place)
	}
	return changed
}

// prune removes the domains that nothing uses any more.
func (r *rewriter) prune() {
	k := r.Kernel
	used, seen := map[*kernel.Domain]bool{nil: true, r.Root: true}, map[*ir.Value]bool{nil: true}
	var use func(d *kernel.Domain, values ...*ir.Value)
	use = func(d *kernel.Domain, values ...*ir.Value) {
		if !used[d] {
			used[d] = true
			use(d.Parent, d.Keep, d.Count)
		}
		for _, v := range values {
			if !seen[v] {
				seen[v] = true
				use(kernel.DomainOf(v), v.Args...)
			}
		}
	}
	for _, s := range k.Stores {
		use(s.Domain, s.At)
		use(s.Domain, s.Values...)
	}
	for _, t := range k.Totals {
		use(t.Domain, t.Values...)
	}
	if t := k.Table; t != nil {
		use(t.Domain, slices.Concat(t.Key.Values, t.Value.Values)...)
	}
	for _, f := range k.Faults {
		use(f.Domain, f.When)
	}
	for _, c := range k.Calls {
		use(c.Domain, c.When, c.Root)
		use(c.Domain, c.Otherwise...)
		for _, arg := range c.Args {
			use(c.Domain, arg.Values...)
		}
	}
	for _, s := range k.Stops {
		use(s.Domain)
	}
	k.Domains = slices.DeleteFunc(k.Domains, func(d *kernel.Domain) bool { return !used[d] })
	for i, d := range k.Domains {
		d.Index = i
	}
}

// Compile returns a program for target that reports the Totals which the kernel had at first.
func (r *Rewritten) Compile(target distribute.Backend, tile int) (distribute.Program, error) {
	program, err := target.Compile(r.Kernel, tile)
	if err != nil || r.results == nil {
		return program, err
	}
	return derivingProgram{program, r.results}, nil
}

type derivingProgram struct {
	distribute.Program
	results [][]*ir.Value
}

func (p derivingProgram) Start(args []distribute.Arg) (distribute.Execution, error) {
	execution, err := p.Program.Start(args)
	if err != nil {
		return nil, err
	}
	return derivingExecution{execution, p.results}, nil
}

type derivingExecution struct {
	distribute.Execution
	results [][]*ir.Value
}

func (e derivingExecution) Advance(ctx context.Context, b distribute.Batch) (distribute.Progress, error) {
	progress, err := e.Execution.Advance(ctx, b)
	found := progress.Totals
	if err != nil || len(found) == 0 {
		return progress, err
	}
	read := func(v *ir.Value) uint64 {
		t := found[v.Ref.(*outcome).index]
		if v.Imm == 0 || t.Count == 0 {
			return uint64(t.Count)
		}
		return t.Fields[v.Imm-1]
	}
	progress.Totals = make([]distribute.Total, len(e.results))
	for i, values := range e.results {
		bits, _ := ir.Eval(values, read) // which fails only on loads and loops
		progress.Totals[i] = distribute.Total{Count: int(bits[0]), Fields: bits[1:]}
	}
	return progress, nil
}
