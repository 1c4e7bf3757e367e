package gpu

import (
	"github.com/rangefuse/rangefuse/gpu/internal/launch"
	"github.com/rangefuse/rangefuse/internal/gputest/offline"
)

func init() { offline.Compiler = launch.Offline }
