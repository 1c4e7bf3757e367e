// Weld turns a soup of triangles, each with corners of its own, into a mesh: a
// list of distinct vertices, and three indices into it for each triangle.
//
//	go run ./examples/weld
//
// It takes four passes: make keys, sort them, drop repeats, and look each corner up.
package main

import (
	"math"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

type point struct{ x, y float32 }

// key is the same for equal points, and unlike them can be radix sorted.
// Adding 0 turns -0 into 0.
func key(p point) uint64 {
	return uint64(math.Float32bits(p.x+0))<<32 | uint64(math.Float32bits(p.y+0))
}

func pointOf(key uint64) point {
	return point{math.Float32frombits(uint32(key >> 32)), math.Float32frombits(uint32(key))}
}

func weld(corners []point) ranges.Query[ranges.Pair[[]point, []int]] {
	keys := ranges.Transform(ranges.From(corners), key)
	distinct := ranges.Unique(ranges.Sort(keys))
	return ranges.Both(ranges.Transform(distinct, pointOf).Collect(), ranges.LowerBound(distinct, keys).Collect())
}

// grid covers a square with two triangles for each cell.
func grid(side int) (corners []point) {
	for i := range side * side {
		x, y := float32(i%side), float32(i/side)
		corners = append(corners, point{x, y}, point{x + 1, y}, point{x, y + 1}, point{x + 1, y}, point{x + 1, y + 1}, point{x, y + 1})
	}
	return corners
}

func run(d *demo.Demo) error {
	corners := grid(300)
	mesh, err := demo.Run(d, weld(corners))
	if err != nil {
		return err
	}
	vertices, indices := mesh.First, mesh.Second
	d.Printf("%d corners are %d vertices\n", len(corners), len(vertices))
	d.Printf("the first triangle is %v: %v %v %v\n", indices[:3], vertices[indices[0]], vertices[indices[1]], vertices[indices[2]])
	return nil
}

func main() { demo.Main(run) }
