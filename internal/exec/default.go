package exec

// OpenGPU opens the GPU of an index. It is nil unless package gpu is linked in,
// which package ranges doesn't do, so that a program for the CPU stays static.
var OpenGPU func(index int) (Target, error)
