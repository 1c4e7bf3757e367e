package ranges

import "github.com/rangefuse/rangefuse/internal/exec"

// Tiles asks for tiles of about so many lanes, so that small inputs cross their edges.
func Tiles(lanes int) Option { return func(c *config) { c.Tile = lanes } }

// Through makes a target of any back end.
type Through struct{ To exec.Backend }

// Backend implements Target.
func (t Through) Backend(exec.Seal[exec.Backend]) (exec.Backend, error) { return t.To, nil }
