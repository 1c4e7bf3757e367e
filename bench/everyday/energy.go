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

// energy asks about a site with a wind turbine, in columns of numbers, and about an export of households' meters.
var energy = []Row{
	{"columns bill by time of use", func(in *Inputs) Ways {
		site, peak, standard, night := siteOf(in), 0.41, 0.27, 0.12
		rate := func(unix int64) float64 {
			t := time.Unix(unix, 0).UTC()
			switch hour := t.Hour(); {
			case hour < 7:
				return night
			case t.Weekday() == time.Saturday, t.Weekday() == time.Sunday:
				return standard
			case hour >= 16 && hour < 19:
				return peak
			default:
				return standard
			}
		}
		return both(func() ranges.Query[float64] {
			return ranges.Sum(ranges.ZipTransform3(ranges.From(site.unix), ranges.From(site.used), ranges.From(site.made),
				func(unix int64, used, made float64) float64 { return math.Max(used-made, 0) * rate(unix) }))
		}, func() (bill float64) {
			for i, unix := range site.unix {
				bill += math.Max(site.used[i]-site.made[i], 0) * rate(unix)
			}
			return bill
		})
	}},
	{"columns times a battery is flat", func(in *Inputs) Ways {
		site, capacity := siteOf(in), 200.0
		return both(func() ranges.Query[int] {
			surplus := ranges.ZipTransform(ranges.From(site.made), ranges.From(site.used), func(made, used float64) float64 { return made - used })
			charge := surplus.ExclusiveScan(capacity/2, func(charge, kwh float64) float64 { return min(max(charge+kwh, 0), capacity) })
			return charge.Filter(func(kwh float64) bool { return kwh == 0 }).Count()
		}, func() (flat int) {
			charge := capacity / 2
			for i, made := range site.made {
				if charge == 0 {
					flat++
				}
				charge = min(max(charge+(made-site.used[i]), 0), capacity)
			}
			return flat
		})
	}},
	{"columns power curve of a turbine", func(in *Inputs) Ways {
		type reading = ranges.Pair[float32, float64]
		type total struct {
			kwh float64
			n   int
		}
		type bin = ranges.Pair[int, total]
		site := siteOf(in)
		return both(func() ranges.Query[[]float64] {
			valid := ranges.Zip(ranges.From(site.wind), ranges.From(site.made)).Filter(func(r reading) bool { return !math.IsNaN(float64(r.First)) })
			bins := ranges.ReduceByKey(valid,
				func(r reading) int { return int(math.Round(float64(r.First) * 2)) },
				func(r reading) total { return total{r.Second, 1} },
				func(a, b total) total { return total{a.kwh + b.kwh, a.n + b.n} })
			rising := ranges.SortBy(bins, func(b bin) int { return b.First })
			return ranges.Transform(rising, func(b bin) float64 { return b.Second.kwh / float64(b.Second.n) }).Collect()
		}, func() (curve []float64) {
			var bins []total
			for i, wind := range site.wind {
				if math.IsNaN(float64(wind)) {
					continue
				}
				b := int(math.Round(float64(wind) * 2))
				for len(bins) <= b {
					bins = append(bins, total{})
				}
				bins[b].kwh += site.made[i]
				bins[b].n++
			}
			for _, b := range bins {
				if b.n > 0 {
					curve = append(curve, b.kwh/float64(b.n))
				}
			}
			return curve
		})
	}},
	{"columns load factor of each day", func(in *Inputs) Ways {
		used := siteOf(in).used
		loadFactor := func(day []float64) float64 {
			sum := 0.0
			for _, kwh := range day {
				sum += kwh
			}
			return sum / float64(len(day)) / slices.Max(day)
		}
		return both(func() ranges.Query[[]float64] {
			return ranges.From(used).Chunk(48).Transform(loadFactor).Collect()
		}, func() (factors []float64) {
			for day := range slices.Chunk(used, 48) {
				factors = append(factors, loadFactor(day))
			}
			return factors
		})
	}},
	{"columns steepest ramps in 3 hours", func(in *Inputs) Ways {
		const lag, wanted = 6, 20
		type ramp = ranges.Pair[int64, float64]
		site := siteOf(in)
		return both(func() ranges.Query[[]ramp] {
			used := ranges.From(site.used)
			changes := ranges.ZipTransform(used, used.Drop(lag), func(before, after float64) float64 { return after - before })
			return ranges.SortBy(ranges.Zip(ranges.From(site.unix), changes), func(r ramp) float64 { return -math.Abs(r.Second) }).Take(wanted).Collect()
		}, func() (top []ramp) {
			for i := lag; i < len(site.used); i++ {
				change := site.used[i] - site.used[i-lag]
				at := len(top)
				for at > 0 && math.Abs(top[at-1].Second) < math.Abs(change) {
					at--
				}
				if at < wanted {
					top = slices.Insert(top, at, ramp{First: site.unix[i-lag], Second: change})
					top = top[:min(len(top), wanted)]
				}
			}
			return top
		})
	}},
	{"meters use from decimal commas", func(in *Inputs) Ways {
		type span struct{ first, last float64 }
		type meter = ranges.Pair[string, span]
		export := meterExport(in)
		return tryBoth(func() ranges.Query[[]float64] {
			readings := ranges.TryTransform(ranges.Strings(linesRead(export)), parseMeterReading)
			meters := ranges.ReduceByKey(readings.Filter(func(r meterReading) bool { return !r.estimated }),
				func(r meterReading) string { return r.meter },
				func(r meterReading) span { return span{r.kwh, r.kwh} },
				func(a, b span) span { return span{a.first, b.last} })
			return ranges.Transform(meters, func(m meter) float64 { return m.Second.last - m.Second.first }).Collect()
		}, func() (use []float64, err error) {
			var first []float64
			place := map[string]int{}
			s := scanner(export)
			for s.Scan() {
				r, err := parseMeterReading(s.Text())
				if err != nil {
					return nil, err
				}
				if r.estimated {
					continue
				}
				if i, ok := place[r.meter]; ok {
					use[i] = r.kwh - first[i]
				} else {
					place[r.meter] = len(use)
					first, use = append(first, r.kwh), append(use, 0)
				}
			}
			return use, s.Err()
		})
	}},
	{"meters written as JSON lines", func(in *Inputs) Ways {
		export := meterExport(in)
		return written(func(w io.Writer) ranges.Query[int] {
			readings := ranges.TryTransform(linesOf(export), parseMeterReading)
			return ranges.WriteTo(ranges.FlatTransform(readings, func(dst []byte, r meterReading) []byte { return r.appendJSON(dst) }), w)
		}, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			for line := range lines(export) {
				r, err := parseMeterReading(line)
				if err != nil {
					return err
				}
				_, _ = out.Write(r.appendJSON(out.AvailableBuffer()))
			}
			return out.Flush()
		})
	}},
}

// A windSite has a row for each half hour. Wind is in m/s, or NaN if it wasn't measured, and energy in kWh.
type windSite struct {
	unix       []int64
	wind       []float32
	used, made []float64
}

func siteOf(in *Inputs) (site windSite) {
	type row struct{ wind, used, made float64 }
	gust := 0.0
	rows := list(len(in.samples()), func(a author, i int) row {
		gust = 0.95*gust + a.NormFloat64()
		wind := math.Abs(7 + gust)
		r := row{wind, 20 - 10*math.Cos(float64(i%48)*math.Pi/24) + 4*a.ExpFloat64(), min(wind*wind*wind/20, 80) * (0.9 + a.Float64()/5)}
		if a.IntN(100) == 0 {
			r.wind = math.NaN()
		}
		return r
	})()
	for i, r := range rows {
		site.unix = append(site.unix, newYear.Unix()+1800*int64(i))
		site.wind = append(site.wind, float32(r.wind))
		site.used = append(site.used, r.used)
		site.made = append(site.made, r.made)
	}
	return site
}

type meterReading struct {
	meter     string
	day       time.Time
	kwh       float64
	estimated bool
}

func parseMeterReading(line string) (meterReading, error) {
	fields := strings.Split(line, ";")
	if len(fields) != 4 {
		return meterReading{}, fmt.Errorf("%d fields in %q, want 4", len(fields), line)
	}
	day, dayErr := time.Parse("02.01.2006", fields[1])
	kwh, kwhErr := strconv.ParseFloat(strings.Replace(fields[2], ",", ".", 1), 64)
	return meterReading{fields[0], day, kwh, fields[3] == "E"}, cmp.Or(dayErr, kwhErr)
}

func (r meterReading) appendJSON(b []byte) []byte {
	b = strconv.AppendQuote(append(b, `{"meter":`...), r.meter)
	b = r.day.AppendFormat(append(b, `,"day":"`...), time.DateOnly)
	b = strconv.AppendFloat(append(b, `","kwh":`...), r.kwh, 'f', -1, 64)
	b = strconv.AppendBool(append(b, `,"estimated":`...), r.estimated)
	return append(b, "}\n"...)
}

// meterExport has lines such as 1ESY0000004711;31.01.2026;1234,56;A, about 30 for each meter. E marks an estimate.
func meterExport(in *Inputs) string {
	registers := make([]int, 1+len(in.samples())/36)
	return text(32*len(in.samples()), func(a author, i int) string {
		m := a.IntN(len(registers))
		registers[m] = cmp.Or(registers[m], a.IntN(5_000_000)) + a.IntN(2000)
		day := newYear.AddDate(0, 0, i/len(registers)).Format("02.01.2006")
		return fmt.Sprintf("1ESY%010d;%s;%d,%02d;%s", 4711+97*m, day, registers[m]/100, registers[m]%100, a.oneOf("A", "A", "A", "E"))
	})()
}
