package main

import (
	"math"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	corners := append(grid(100), point{float32(math.Copysign(0, -1)), 0}, point{-1, 0.5}, point{0.5, -1})
	distinct := map[point]bool{}
	for _, p := range corners {
		distinct[p] = true
	}
	demotest.Check(t, weld(corners), 4, func(t *testing.T, mesh ranges.Pair[[]point, []int]) {
		vertices, indices := mesh.First, mesh.Second
		if len(vertices) != len(distinct) || len(indices) != len(corners) {
			t.Fatalf("got %d vertices and %d indices, want %d and %d", len(vertices), len(indices), len(distinct), len(corners))
		}
		for i, p := range corners {
			if vertices[indices[i]] != p {
				t.Fatalf("corner %d is %v, want %v", i, vertices[indices[i]], p)
			}
		}
	})
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "540000 corners are 90601 vertices\nthe first triangle is [0 301 1]: {0 0} {1 0} {0 1}\n")
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "Unique") }
