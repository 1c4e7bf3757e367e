package main

// generate maps the first n outputs of splitmix64 with seed 1 through f.
func generate[T any](n int, f func(r uint64) T) []T {
	xs := make([]T, n)
	state := uint64(1)
	for i := range xs {
		state += 0x9e3779b97f4a7c15
		z := (state ^ state>>30) * 0xbf58476d1ce4e5b9
		z = (z ^ z>>27) * 0x94d049bb133111eb
		xs[i] = f(z ^ z>>31)
	}
	return xs
}

// values are spread evenly below 2^20.
func values(n int) []int32 { return generate(n, func(r uint64) int32 { return int32(r >> 44) }) }

// text has a space for one byte in six, and otherwise letters.
func text(n int) []byte {
	return generate(n, func(r uint64) byte {
		if r%6 == 0 {
			return ' '
		}
		return 'a' + byte((r>>8)%26)
	})
}

func mix(h, word uint64) uint64 { return h*0x100000001b3 + word + 1 }

func hashInts[T int32 | uint32](xs []T) (h uint64) {
	for _, x := range xs {
		h = mix(h, uint64(uint32(x)))
	}
	return h
}
