package everyday

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// ledger has a bookkeeper's jobs, and sums over columns of numbers.
var ledger = []Row{
	{"csv invoices with tax written", func(in *Inputs) Ways {
		type invoice struct {
			id, city string
			gross    float64
		}
		sales := in.csv()
		tax := map[string]float64{"Oslo": 0.25, "Lima": 0.18, "Zürich": 0.081, "Nairobi": 0.16, "Perth": 0.1}
		bill := func(fields []string) (invoice, error) {
			quantity, err := strconv.Atoi(fields[3])
			if err != nil {
				return invoice{}, err
			}
			price, err := strconv.ParseFloat(fields[4], 64)
			return invoice{fields[0], fields[1], float64(quantity) * price * (1 + tax[fields[1]])}, err
		}
		return written(func(w io.Writer) ranges.Query[int] {
			invoices := ranges.TryTransformGroups(ranges.CSV(ranges.FromReader(strings.NewReader(sales)), ',').Drop(1), bill)
			large := invoices.Filter(func(v invoice) bool { return v.gross >= 1000 })
			return ranges.WriteTo(ranges.FlatTransform(large, func(dst []byte, v invoice) []byte {
				return fmt.Appendf(dst, "%8s  %-14s%10.2f\n", v.id, v.city, v.gross)
			}), w)
		}, func(w io.Writer) error {
			out, header := bufio.NewWriter(w), true
			for fields, err := range csvRecords(sales) {
				if err != nil {
					return err
				}
				if header {
					header = false
					continue
				}
				v, err := bill(fields)
				if err != nil {
					return err
				}
				if v.gross >= 1000 {
					_, _ = fmt.Fprintf(out, "%8s  %-14s%10.2f\n", v.id, v.city, v.gross)
				}
			}
			return out.Flush()
		})
	}},
	{"numbers deepest fall of a balance", func(in *Inputs) Ways {
		statement := in.floats()
		cents := func(line string) (int64, error) {
			x, err := strconv.ParseFloat(line, 64)
			return int64(math.Round(100 * x)), err
		}
		return tryBoth(func() ranges.Query[int64] {
			balances := ranges.TryTransform(ranges.Strings(linesRead(statement)), cents).Scan(ranges.Add)
			return ranges.Max(ranges.ZipTransform(balances.Scan(ranges.Larger), balances, func(peak, now int64) int64 { return peak - now }))
		}, func() (deepest int64, err error) {
			s := scanner(statement)
			balance, peak := int64(0), int64(math.MinInt64)
			for s.Scan() {
				change, err := cents(s.Text())
				if err != nil {
					return 0, err
				}
				balance += change
				peak = max(peak, balance)
				deepest = max(deepest, peak-balance)
			}
			return deepest, s.Err()
		})
	}},
	{"floats mean of clipped logarithms", func(in *Inputs) Ways {
		latencies, low, high := in.latencies(), 1.0, 500.0
		return both(func() ranges.Query[float64] {
			return ranges.Mean(ranges.From(latencies).Transform(func(x float64) float64 { return math.Log(math.Min(math.Max(x, low), high)) }))
		}, func() float64 {
			sum := 0.0
			for _, x := range latencies {
				sum += math.Log(math.Min(math.Max(x, low), high))
			}
			return sum / float64(len(latencies))
		})
	}},
	{"ids gone since the first half", func(in *Inputs) Ways {
		ids := in.ids()
		before, after := ids[:len(ids)/2], ids[len(ids)/2:]
		return both(func() ranges.Query[[]int] {
			return ranges.Difference(ranges.Unique(ranges.Sort(ranges.From(before))), ranges.Sort(ranges.From(after))).Collect()
		}, func() (gone []int) {
			stayed := make(map[int]struct{}, len(after))
			for _, id := range after {
				stayed[id] = struct{}{}
			}
			for _, id := range before {
				if _, ok := stayed[id]; !ok {
					gone = append(gone, id)
				}
			}
			slices.Sort(gone)
			return slices.Compact(gone)
		})
	}},
	{"trips joined to their vans' fines", func(in *Inputs) Ways {
		type fine struct {
			plate string
			at    time.Time
			cents int
		}
		trips := tripsOf(in)
		var fines []fine
		for i := 0; i < len(trips); i += 40 {
			fines = append(fines, fine{trips[i].plate, trips[i].start.Add(time.Duration(i%90) * time.Minute), 2000 + i%7*500})
		}
		during := func(t trip, f fine) bool { return !f.at.Before(t.start) && f.at.Before(t.end) }
		return both(func() ranges.Query[[]tally] {
			type match = ranges.Pair[trip, fine]
			matches := ranges.InnerJoin(ranges.From(trips), ranges.From(fines), func(t trip) string { return t.plate }, func(f fine) string { return f.plate })
			return ranges.ReduceByKey(matches.Filter(func(m match) bool { return during(m.First, m.Second) }),
				func(m match) string { return m.First.from },
				func(m match) int { return m.Second.cents },
				ranges.Add).Collect()
		}, func() (rows []tally) {
			byPlate := map[string][]fine{}
			for _, f := range fines {
				byPlate[f.plate] = append(byPlate[f.plate], f)
			}
			place := map[string]int{}
			for _, t := range trips {
				for _, f := range byPlate[t.plate] {
					if during(t, f) {
						*entry(&rows, place, t.from) += f.cents
					}
				}
			}
			return rows
		})
	}},
	{"clicks spread of each user's spend", func(in *Inputs) Ways {
		type spread struct{ user, clicks, width int }
		clicks := in.clicks()
		widestFirst := func(a, b spread) int { return cmp.Or(b.width-a.width, a.user-b.user) }
		return both(func() ranges.Query[[]spread] {
			byCents := func(a, b click) int { return cmp.Compare(a.cents, b.cents) }
			regulars := ranges.GroupByKey(ranges.From(clicks), userOf).Filter(func(cs []click) bool { return len(cs) >= 3 })
			return ranges.TransformGroups(regulars, func(cs []click) spread {
				return spread{cs[0].user, len(cs), slices.MaxFunc(cs, byCents).cents - slices.MinFunc(cs, byCents).cents}
			}).SortFunc(widestFirst).Collect()
		}, func() (spreads []spread) {
			type bounds struct{ n, low, high int }
			users := map[int]bounds{}
			for _, c := range clicks {
				b, ok := users[c.user]
				if !ok {
					b.low = c.cents
				}
				users[c.user] = bounds{b.n + 1, min(b.low, c.cents), max(b.high, c.cents)}
			}
			for user, b := range users {
				if b.n >= 3 {
					spreads = append(spreads, spread{user, b.n, b.high - b.low})
				}
			}
			slices.SortFunc(spreads, widestFirst)
			return spreads
		})
	}},
	{"samples sums for a line of fit", func(in *Inputs) Ways {
		type sums struct{ n, x, y, xx, xy int }
		samples := in.samples()
		return both(func() ranges.Query[sums] {
			return ranges.Fold(ranges.From(samples), func() sums { return sums{} }, func(t sums, s sample) sums {
				x := 60*s.at.Hour() + s.at.Minute()
				return sums{t.n + 1, t.x + x, t.y + s.watts, t.xx + x*x, t.xy + x*s.watts}
			}, func(a, b sums) sums { return sums{a.n + b.n, a.x + b.x, a.y + b.y, a.xx + b.xx, a.xy + b.xy} })
		}, func() (t sums) {
			for _, s := range samples {
				x := 60*s.at.Hour() + s.at.Minute()
				t.n++
				t.x += x
				t.y += s.watts
				t.xx += x * x
				t.xy += x * s.watts
			}
			return t
		})
	}},
}
