// Softmax turns each row of a table of scores into probabilities:
// exp(x - max) / sum.
//
//	go run ./examples/softmax
//
// It takes one pass, since tiles hold whole rows.
package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

func softmax(table ranges.Range[float32], columns int) ranges.Range[float32] {
	rows := table.Chunk(columns)
	weights := ranges.ZipEach(rows, rows.Reduce1(ranges.Larger), func(x, most float32) float32 {
		return float32(math.Exp(float64(x - most)))
	})
	return ranges.ZipEach(weights, weights.Reduce1(ranges.Add), func(w, sum float32) float32 { return w / sum }).Join()
}

func run(d *demo.Demo) error {
	const rows, columns = 4096, 256
	random, scores := rand.New(rand.NewPCG(1, 2)), make([]float32, rows*columns)
	for i := range scores {
		scores[i] = float32(1000 + 2*random.NormFloat64()) // too large for exp, without the max
	}
	chances, err := demo.Run(d, softmax(ranges.From(scores), columns).Collect())
	if err != nil {
		return err
	}
	for i := range 3 {
		row := chances[i*columns:][:columns]
		d.Printf("row %d: column %d is likeliest, at %.4f\n", i, slices.Index(row, slices.Max(row)), slices.Max(row))
	}
	return nil
}

func main() { demo.Main(run) }
