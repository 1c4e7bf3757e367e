// Package gorgonia lets pipelines run on the memory of gorgonia.org/cu, and the
// other way round, without a copy.
//
// It is empty unless built with -tags gorgonia, since that module needs cgo and
// CUDA 12's headers, and ends the process as it starts where there is no driver.
//
// Both sides must use the device's primary context:
//
//	ctx, err := cu.Device(0).RetainPrimaryCtx()
//	err = cu.SetCurrentContext(ctx) // on a locked thread
//
// Work on cu.NoStream is ordered with runs. Synchronize any other stream before a run reads what it writes.
package gorgonia
