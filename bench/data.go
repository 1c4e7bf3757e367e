package main

import "math"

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

// fractions are spread evenly from 0 to 1.
func fractions(n int) []float32 {
	return generate(n, func(r uint64) float32 { return float32(r>>40) / (1 << 24) })
}

// keys rise by one at one element in eight.
func keys(n int) []int32 {
	var key int32
	return generate(n, func(r uint64) int32 {
		if r%8 == 0 {
			key++
		}
		return key
	})
}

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

func hashPairs(ps []pair) (h uint64) {
	for _, p := range ps {
		h = mix(mix(h, uint64(uint32(p.First))), uint64(uint32(p.Second)))
	}
	return h
}

// hashMoments is exact but for the sum of squares, which it rounds to an integer.
func hashMoments(m moments) (h uint64) {
	for _, x := range []float64{float64(m.count), float64(m.min) * (1 << 24), float64(m.max) * (1 << 24), m.sum * (1 << 24), m.sumSq} {
		h = mix(h, uint64(math.Round(x)))
	}
	return h
}

// roundedDot tolerates another exp or order of summation, so it checks only to about 3 parts in a million.
func roundedDot(xs, ys []float32) uint64 {
	var dot float64
	for i, x := range xs {
		dot += float64(x) * float64(ys[i])
	}
	return uint64(math.Round(10 * dot))
}
