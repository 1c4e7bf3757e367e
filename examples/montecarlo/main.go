// Montecarlo prices a European call option by simulating ten million outcomes.
// Random gives the same numbers on every target, so the price is the same too,
// to rounding.
//
//	go run ./examples/montecarlo
//
// It takes one pass, which reads no memory.
package main

import (
	"math"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

type option struct{ spot, strike, rate, volatility, years float64 }

// normal makes a normal deviate from two halves of bits, by the Box-Muller transform.
func normal(bits uint64) float64 {
	u, v := (float64(bits>>32)+0.5)/(1<<32), float64(uint32(bits))/(1<<32)
	return math.Sqrt(-2*math.Log(u)) * math.Cos(2*math.Pi*v)
}

// payoffs returns what o is worth today in each of n outcomes.
func (o option) payoffs(seed uint64, n int) ranges.Range[float64] {
	spread, strike := o.volatility*math.Sqrt(o.years), o.strike*math.Exp(-o.rate*o.years)
	return ranges.Transform(ranges.Random(seed, n), func(bits uint64) float64 {
		return max(o.spot*math.Exp(spread*(normal(bits)-spread/2))-strike, 0)
	})
}

// exact is the formula of Black and Scholes.
func (o option) exact() float64 {
	spread, strike := o.volatility*math.Sqrt(o.years), o.strike*math.Exp(-o.rate*o.years)
	below := func(z float64) float64 { return math.Erfc(-z/math.Sqrt2) / 2 }
	z := math.Log(o.spot/strike)/spread + spread/2
	return o.spot*below(z) - strike*below(z-spread)
}

func run(d *demo.Demo) error {
	const n = 10_000_000
	o := option{spot: 100, strike: 105, rate: 0.05, volatility: 0.2, years: 1}
	payoffs := o.payoffs(1, n)
	squares := payoffs.Transform(func(x float64) float64 { return x * x })
	means, err := demo.Run(d, ranges.Both(ranges.Mean(payoffs), ranges.Mean(squares)))
	if err != nil {
		return err
	}
	price, variance := means.First, means.Second-means.First*means.First
	d.Printf("simulated  %.4f ± %.4f\nexact      %.4f\n", price, math.Sqrt(variance/n), o.exact())
	return nil
}

func main() { demo.Main(run) }
