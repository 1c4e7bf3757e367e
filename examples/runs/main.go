// Runs run-length encodes the pixels of a picture, and decodes them in two ways.
//
//	go run ./examples/runs -plan
//
// Encoding takes one pass. Decoding takes one with ReplicateBy, and three the
// long way, as libraries without it spell it.
package main

import (
	"bytes"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

func encode(pixels ranges.Range[byte]) (shades ranges.Range[byte], lengths ranges.Range[int]) {
	runs := pixels.ChunkBy(func(a, b byte) bool { return a == b })
	return runs.Transform(func(run []byte) byte { return run[0] }), runs.Sizes()
}

// decodeTheLongWay gives what ReplicateBy does, for lengths above 0 that add up to n.
func decodeTheLongWay(shades []byte, lengths []int, n int) ranges.Range[byte] {
	starts := ranges.From(lengths).ExclusiveScan(0, ranges.Add)                       // 3 1 2 gives 0 3 4
	marks := ranges.Scatter(ranges.Iota(0, len(shades)), starts, ranges.Repeat(0, n)) // 0 0 0 1 2 0
	return ranges.Gather(ranges.From(shades), marks.Scan(ranges.Larger))              // at 0 0 0 1 2 2
}

// rings draws circles around the middle of a square.
func rings(side int) []byte {
	pixels := make([]byte, side*side)
	for i := range pixels {
		x, y := i%side-side/2, i/side-side/2
		pixels[i] = byte((x*x + y*y) >> 14)
	}
	return pixels
}

func run(d *demo.Demo) error {
	pixels := rings(1024)
	shades, lengths := encode(ranges.From(pixels))
	code, err := demo.Run(d, ranges.Both(shades.Collect(), lengths.Collect()))
	if err != nil {
		return err
	}
	d.Printf("%d pixels are %d runs\n", len(pixels), len(code.First))

	short, err := demo.Run(d, ranges.ReplicateBy(ranges.From(code.First), ranges.From(code.Second)).Collect())
	if err != nil {
		return err
	}
	long, err := demo.Run(d, decodeTheLongWay(code.First, code.Second, len(pixels)).Collect())
	if err != nil {
		return err
	}
	d.Printf("decoded the same: %v by ReplicateBy, %v the long way\n", bytes.Equal(short, pixels), bytes.Equal(long, pixels))
	return nil
}

func main() { demo.Main(run) }
