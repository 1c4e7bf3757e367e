// Package inside lets the Beam module take apart what package ranges has built,
// with no exported name there. Package ranges sets its variables.
package inside

import (
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Query is a ranges.Query without its type.
type Query struct {
	prim.Query
	Finish func([]exec.Result) (any, error) // makes its result
}

var (
	// Open returns the parts of a ranges.Query, or the first bad argument in it.
	Open func(query any) (Query, error)

	// Settings returns those of a run on a target.
	Settings func(on exec.Target) (exec.Settings, error)
)
