// Bars turns a day's trades into one bar for each minute that had any: its
// open, high, low and close prices, and its volume.
//
//	go run ./examples/bars
//
// It takes one pass.
package main

import (
	"math/rand/v2"

	"github.com/rangefuse/rangefuse/examples/internal/demo"
	"github.com/rangefuse/rangefuse/ranges"
)

type (
	trade struct{ millisecond, cents, shares int32 }
	bar   struct {
		minute, open, high, low, close int32
		volume                         int64
	}
)

func barOf(t trade) bar {
	return bar{t.millisecond / 60_000, t.cents, t.cents, t.cents, t.cents, int64(t.shares)}
}

// then is associative, though not commutative.
func (a bar) then(b bar) bar {
	return bar{a.minute, a.open, max(a.high, b.high), min(a.low, b.low), b.close, a.volume + b.volume}
}

// barsOf takes trades in order of time.
func barsOf(trades []trade) ranges.Range[bar] {
	return ranges.Transform(ranges.From(trades), barOf).
		ChunkBy(func(a, b bar) bool { return a.minute == b.minute }).
		Reduce1(bar.then)
}

// randomWalk makes n trades from 09:30 on.
func randomWalk(n int) []trade {
	random, trades := rand.New(rand.NewPCG(1, 2)), make([]trade, n)
	t := trade{millisecond: (9*60 + 30) * 60_000, cents: 20_000}
	for i := range trades {
		t = trade{t.millisecond + random.Int32N(47), t.cents + random.Int32N(3) - 1, 1 + random.Int32N(500)}
		trades[i] = t
	}
	return trades
}

func run(d *demo.Demo) error {
	trades := randomWalk(1_000_000)
	bars, err := demo.Run(d, barsOf(trades).Collect())
	if err != nil {
		return err
	}
	d.Printf("%d trades are %d bars\n        open   high    low  close  volume\n", len(trades), len(bars))
	for _, b := range bars[:5] {
		d.Printf("%02d:%02d %6d %6d %6d %6d %7d\n", b.minute/60, b.minute%60, b.open, b.high, b.low, b.close, b.volume)
	}
	return nil
}

func main() { demo.Main(run) }
