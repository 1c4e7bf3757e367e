// Summary prints the count, minimum, maximum, mean, variance, skewness and
// kurtosis of ten million waiting times.
//
//	go run ./examples/summary
//
// It takes one pass, as one reduction.
package main

import (
	"math"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

// A summary's m2, m3 and m4 are sums of powers of distances from its mean.
// Unlike sums of powers of the values, they stay accurate far from 0.
type summary struct{ n, min, max, mean, m2, m3, m4 float64 }

func single(x float64) summary { return summary{n: 1, min: x, max: x, mean: x} }

// merge moves each side's sums to the joint mean, by the binomial theorem, and adds them.
func merge(a, b summary) summary {
	n := a.n + b.n
	step := (b.mean - a.mean) / n
	p, q := -b.n*step, a.n*step // each side's mean, less the joint one
	return summary{
		n: n, min: min(a.min, b.min), max: max(a.max, b.max), mean: a.mean - p,
		m2: a.m2 + b.m2 + p*p*a.n + q*q*b.n,
		m3: a.m3 + b.m3 + p*(3*a.m2+p*p*a.n) + q*(3*b.m2+q*q*b.n),
		m4: a.m4 + b.m4 + p*(4*a.m3+p*(6*a.m2+p*p*a.n)) + q*(4*b.m3+q*(6*b.m2+q*q*b.n)),
	}
}

func summarize(xs ranges.Range[float64]) ranges.Query[summary] {
	return ranges.Transform(xs, single).Reduce1(merge)
}

func run(d *demo.Demo) error {
	// An exponential distribution has mean 1, variance 1, skewness 2 and kurtosis 9.
	waits := ranges.Transform(ranges.Random(1, 10_000_000), func(bits uint64) float64 {
		return -math.Log(float64(bits>>11+1) / (1 << 53))
	})
	s, err := demo.Run(d, summarize(waits))
	if err != nil {
		return err
	}
	variance := s.m2 / s.n
	d.Printf("count     %.0f\nmin       %.3g\nmax       %.3f\nmean      %.3f\n", s.n, s.min, s.max, s.mean)
	d.Printf("variance  %.3f\nskewness  %.3f\nkurtosis  %.3f\n", variance, s.m3/s.n/math.Pow(variance, 1.5), s.m4/s.n/(variance*variance))
	return nil
}

func main() { demo.Main(run) }
