package main

import (
	"runtime"
	"runtime/metrics"
	"time"
)

// heapGrowth returns the most MiB by which the heap grows during run, garbage included. It looks every millisecond.
func heapGrowth(run func()) float64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	heap := func() uint64 {
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, done := heap(), make(chan struct{})
	go func() {
		defer close(done)
		run()
	}()
	for most, ticks := before, time.Tick(time.Millisecond); ; {
		select {
		case <-ticks:
			most = max(most, heap())
		case <-done:
			return float64(max(most, heap())-before) / (1 << 20)
		}
	}
}
