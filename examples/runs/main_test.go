package main

import (
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	pixels := append(rings(501), make([]byte, 300_000)...) // the last run spans tiles
	var want ranges.Pair[[]byte, []int]
	for i, shade := range pixels {
		if i == 0 || shade != pixels[i-1] {
			want.First, want.Second = append(want.First, shade), append(want.Second, 0)
		}
		want.Second[len(want.Second)-1]++
	}
	shades, lengths := encode(ranges.From(pixels))
	demotest.Check(t, ranges.Both(shades.Collect(), lengths.Collect()), 1, demotest.Equal(want))
	demotest.Check(t, ranges.ReplicateBy(ranges.From(want.First), ranges.From(want.Second)).Collect(), 1, demotest.Equal(pixels))
	demotest.Check(t, decodeTheLongWay(want.First, want.Second, len(pixels)).Collect(), 3, demotest.Equal(pixels))
}

func TestRunsWithNoArguments(t *testing.T) {
	demotest.Prints(t, run, "1048576 pixels are 32768 runs\ndecoded the same: true by ReplicateBy, true the long way\n")
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "Scatter") }
