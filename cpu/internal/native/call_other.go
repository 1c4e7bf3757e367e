//go:build !amd64

package native

import "unsafe"

// Load fails on this architecture, so there is no Code to call.
func call(uintptr, unsafe.Pointer) { panic("native: unreachable") }

func streamLines(dst, src *byte, n int) { copy(unsafe.Slice(dst, n), unsafe.Slice(src, n)) }

// Fence waits for the stores that have bypassed the cache.
func Fence() {}
