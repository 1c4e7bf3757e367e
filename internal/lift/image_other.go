//go:build !amd64

package lift

// Nothing lifts here, so nothing asks about memory.

func describe(*layout) {}

func peek(uint64, int) uint64 { panic("lift: peek on an architecture that doesn't lift") }

func fetch([]byte, uint64) { panic("lift: fetch on an architecture that doesn't lift") }
