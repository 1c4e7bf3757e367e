package everyday

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// markets asks about the trades in a share, and about payments.
var markets = []Row{
	{"ticks candles of each minute", func(in *Inputs) Ways {
		ticks := ticksOf(in)
		type candle struct {
			minute                         int64
			open, high, low, close, shares int32
		}
		candleOf := func(t tick) candle { return candle{t.micros / 60e6, t.cents, t.cents, t.cents, t.cents, t.shares} }
		extend := func(a, b candle) candle {
			a.high, a.low, a.close = max(a.high, b.high), min(a.low, b.low), b.close
			a.shares += b.shares
			return a
		}
		return both(func() ranges.Query[[]candle] {
			return ranges.Transform(ranges.From(ticks), candleOf).
				ChunkBy(func(a, b candle) bool { return a.minute == b.minute }).Reduce1(extend).Collect()
		}, func() (candles []candle) {
			for _, t := range ticks {
				c := candleOf(t)
				if last := len(candles) - 1; last >= 0 && candles[last].minute == c.minute {
					candles[last] = extend(candles[last], c)
				} else {
					candles = append(candles, c)
				}
			}
			return candles
		})
	}},
	{"ticks where two averages cross", func(in *Inputs) Ways {
		const short, long = 50, 200
		ticks := ticksOf(in)
		return both(func() ranges.Query[[]int] {
			prices := ranges.Transform(ranges.From(ticks), func(t tick) int { return int(t.cents) })
			fast, slow := prices.Slide(short).Reduce(0, ranges.Add).Drop(long-short), prices.Slide(long).Reduce(0, ranges.Add)
			above := ranges.ZipTransform(fast, slow, func(f, s int) bool { return f*long > s*short })
			rose := ranges.PairwiseTransform(above, func(was, is bool) bool { return is && !was })
			return rose.Indices(func(b bool) bool { return b }).Transform(func(i int) int { return i + long }).Collect()
		}, func() (crossings []int) {
			fast, slow, was := 0, 0, false
			for i, t := range ticks {
				fast += int(t.cents)
				slow += int(t.cents)
				if i >= short {
					fast -= int(ticks[i-short].cents)
				}
				if i >= long {
					slow -= int(ticks[i-long].cents)
				}
				is := fast*long > slow*short
				if i >= long && is && !was {
					crossings = append(crossings, i)
				}
				was = is
			}
			return crossings
		})
	}},
	{"ticks smoothed by a median of five", func(in *Inputs) Ways {
		ticks := ticksOf(in)
		median := func(window []tick) float64 {
			var cents [5]int32
			for i, t := range window {
				cents[i] = t.cents
			}
			slices.Sort(cents[:])
			return float64(cents[2]) / 100
		}
		return both(func() ranges.Query[[]float64] {
			return ranges.TransformGroups(ranges.From(ticks).Slide(5), median).Collect()
		}, func() []float64 {
			smooth := make([]float64, len(ticks)-4)
			for i := range smooth {
				smooth[i] = median(ticks[i : i+5])
			}
			return smooth
		})
	}},
	{"ticks longest lull on two venues", func(in *Inputs) Ways {
		var here, there []int64
		for _, t := range ticksOf(in) {
			if t.shares%3 == 0 {
				there = append(there, t.micros)
			} else {
				here = append(here, t.micros)
			}
		}
		return both(func() ranges.Query[time.Duration] {
			return ranges.Max(ranges.PairwiseTransform(ranges.Merge(ranges.From(here), ranges.From(there)), func(prev, next int64) time.Duration {
				return time.Duration(next-prev) * time.Microsecond
			}))
		}, func() time.Duration {
			longest, prev := int64(0), min(here[0], there[0])
			for a, b := here, there; len(a)+len(b) > 0; {
				var next int64
				if len(b) == 0 || len(a) > 0 && a[0] <= b[0] {
					next, a = a[0], a[1:]
				} else {
					next, b = b[0], b[1:]
				}
				longest, prev = max(longest, next-prev), next
			}
			return time.Duration(longest) * time.Microsecond
		})
	}},
	{"binary turnover of large trades", func(in *Inputs) Ways {
		const size = 16
		var feed []byte
		for _, t := range ticksOf(in) {
			feed = binary.BigEndian.AppendUint64(feed, uint64(t.micros))
			feed = binary.BigEndian.AppendUint32(feed, uint32(t.cents))
			feed = binary.BigEndian.AppendUint32(feed, uint32(t.shares))
		}
		decode := func(b []byte) tick {
			return tick{int64(binary.BigEndian.Uint64(b)), int32(binary.BigEndian.Uint32(b[8:])), int32(binary.BigEndian.Uint32(b[12:]))}
		}
		return tryBoth(func() ranges.Query[int64] {
			ticks := ranges.TransformGroups(ranges.FromReader(bytes.NewReader(feed)).Chunk(size), decode)
			return ranges.Sum(ranges.Transform(ticks.Filter(func(t tick) bool { return t.shares >= 100 }), tick.value))
		}, func() (total int64, _ error) {
			r, record := bufio.NewReader(bytes.NewReader(feed)), make([]byte, size)
			for {
				if _, err := io.ReadFull(r, record); errors.Is(err, io.EOF) {
					return total, nil
				} else if err != nil {
					return 0, err
				}
				if t := decode(record); t.shares >= 100 {
					total += t.value()
				}
			}
		})
	}},
	{"seq order flow from a cursor", func(in *Inputs) Ways {
		ticks := ticksOf(in)
		cursor := func(yield func(tick, error) bool) {
			for i, t := range ticks {
				var err error
				if t.cents <= 0 {
					err = fmt.Errorf("row %d has no price", i)
				}
				if !yield(t, err) {
					return
				}
			}
		}
		type flow = map[string]int64
		add := func(f flow, t tick) flow {
			switch {
			case t.shares < 100:
				f["odd lot"] += t.value()
			case t.value() >= 20_000_000:
				f["block"] += t.value()
			default:
				f["round lot"] += t.value()
			}
			return f
		}
		return tryBoth(func() ranges.Query[flow] {
			return ranges.Fold(ranges.FromSeq2(cursor), func() flow { return flow{} }, add, func(a, b flow) flow {
				for kind, cents := range b {
					a[kind] += cents
				}
				return a
			})
		}, func() (flow, error) {
			f := flow{}
			for t, err := range cursor {
				if err != nil {
					return nil, err
				}
				add(f, t)
			}
			return f, nil
		})
	}},
	{"structs instalments due by month", func(in *Inputs) Ways {
		orders := in.orders()
		type payment struct {
			month string
			cents int
		}
		instalments := func(o order) int {
			switch {
			case o.state == "void":
				return 0
			case o.cents < 10_000:
				return 1
			}
			return 3
		}
		due := func(o order, i int) payment {
			n := instalments(o)
			p := payment{o.placed.AddDate(0, 0, 30*i).Format("2006-01"), o.cents / n}
			if i == 0 {
				p.cents += o.cents % n
			}
			return p
		}
		return both(func() ranges.Query[[]tally] {
			return ranges.ReduceByKey(ranges.Expand(ranges.From(orders), instalments, due),
				func(p payment) string { return p.month }, func(p payment) int { return p.cents }, ranges.Add).Collect()
		}, func() (months []tally) {
			place := map[string]int{}
			for _, o := range orders {
				for i := range instalments(o) {
					p := due(o, i)
					*entry(&months, place, p.month) += p.cents
				}
			}
			return months
		})
	}},
}

type tick struct {
	micros        int64
	cents, shares int32
}

func (t tick) value() int64 { return int64(t.cents) * int64(t.shares) }

// ticksOf is in the order of time, with about 100 trades a minute. The price wanders.
func ticksOf(in *Inputs) []tick {
	t := tick{micros: newYear.UnixMicro(), cents: 15_000}
	return list(2*len(in.samples()), func(a author, _ int) tick {
		t.micros += 1 + int64(600_000*a.ExpFloat64())
		t.cents = max(100, t.cents+a.Int32N(7)-3)
		t.shares = 1 + int32(a.skewed(5000))
		return t
	})()
}
