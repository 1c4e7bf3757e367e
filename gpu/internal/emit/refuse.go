package emit

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/kernel"
)

func hasRowsOrCopies(k *kernel.Kernel) bool {
	var roots []*ir.Value
	for _, s := range k.Stores {
		roots = append(roots, s.Values...)
	}
	for _, f := range k.Faults {
		roots = append(roots, f.When)
	}
	return slices.ContainsFunc(k.Domains, func(d *kernel.Domain) bool { return d.Kind == kernel.Expand }) ||
		slices.ContainsFunc(ir.Order(roots...), func(v *ir.Value) bool { _, ok := v.Ref.(*kernel.Row); return ok })
}
