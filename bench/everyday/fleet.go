package everyday

import (
	"bufio"
	"bytes"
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

// fleet asks about the trips of some vans, as structs and as lines of TSV.
var fleet = []Row{
	{"trips mean speed by route", func(in *Inputs) Ways {
		type route struct{ from, to string }
		type effort struct {
			metres int
			took   time.Duration
		}
		type speed struct {
			route
			kmh float64
		}
		trips := tripsOf(in)
		speedOf := func(r route, e effort) speed { return speed{r, float64(e.metres) / 1000 / e.took.Hours()} }
		return both(func() ranges.Query[[]speed] {
			efforts := ranges.ReduceByKey(ranges.From(trips),
				func(t trip) route { return route{t.from, t.to} },
				func(t trip) effort { return effort{t.metres, t.duration()} },
				func(a, b effort) effort { return effort{a.metres + b.metres, a.took + b.took} })
			return ranges.Transform(efforts, func(p ranges.Pair[route, effort]) speed { return speedOf(p.First, p.Second) }).Collect()
		}, func() (speeds []speed) {
			var efforts []ranges.Pair[route, effort]
			place := map[route]int{}
			for _, t := range trips {
				e := entry(&efforts, place, route{t.from, t.to})
				e.metres += t.metres
				e.took += t.duration()
			}
			for _, p := range efforts {
				speeds = append(speeds, speedOf(p.First, p.Second))
			}
			return speeds
		})
	}},
	{"trips at night by weekday", func(in *Inputs) Ways {
		trips := tripsOf(in)
		return both(func() ranges.Query[[]int] {
			days := ranges.Transform(ranges.From(trips).Filter(trip.atNight), func(t trip) time.Weekday { return t.start.Weekday() })
			return ranges.Histogram(days, 7).Collect()
		}, func() []int {
			counts := make([]int, 7)
			for _, t := range trips {
				if t.atNight() {
					counts[t.start.Weekday()]++
				}
			}
			return counts
		})
	}},
	{"trips latest of each van", func(in *Inputs) Ways {
		type sighting struct {
			at   time.Time
			city string
		}
		type row = ranges.Pair[string, sighting]
		trips := tripsOf(in)
		return both(func() ranges.Query[[]row] {
			return ranges.ReduceByKey(ranges.From(trips),
				func(t trip) string { return t.plate },
				func(t trip) sighting { return sighting{t.end, t.to} },
				func(a, b sighting) sighting {
					if b.at.After(a.at) {
						return b
					}
					return a
				}).Collect()
		}, func() (rows []row) {
			place := map[string]int{}
			for _, t := range trips {
				if last := entry(&rows, place, t.plate); t.end.After(last.at) {
					*last = sighting{t.end, t.to}
				}
			}
			return rows
		})
	}},
	{"trips most under way at once", func(in *Inputs) Ways {
		type change struct {
			at   int64
			vans int
		}
		trips := tripsOf(in)
		return both(func() ranges.Query[int] {
			all := ranges.From(trips)
			ends := ranges.Transform(all, func(t trip) change { return change{t.end.Unix(), -1} })
			starts := ranges.Transform(all, func(t trip) change { return change{t.start.Unix(), 1} })
			// The sort is stable, so within a second the ends come first.
			changes := ranges.SortBy(ends.Concat(starts), func(c change) int64 { return c.at })
			return ranges.Max(ranges.Transform(changes, func(c change) int { return c.vans }).Scan(ranges.Add))
		}, func() (most int) {
			changes := make([]change, 0, 2*len(trips))
			for _, t := range trips {
				changes = append(changes, change{t.start.Unix(), 1}, change{t.end.Unix(), -1})
			}
			slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), a.vans-b.vans) })
			vans := 0
			for _, c := range changes {
				vans += c.vans
				most = max(most, vans)
			}
			return most
		})
	}},
	{"trips parked far from a depot", func(in *Inputs) Ways {
		trips, limit := tripsOf(in), 25.0
		return both(func() ranges.Query[[]string] {
			strays := ranges.From(trips).Filter(func(t trip) bool {
				depot, ok := depots[t.to]
				return ok && depot.kmTo(t.parked) > limit
			})
			return ranges.Transform(strays, func(t trip) string { return t.plate }).Collect()
		}, func() (plates []string) {
			for _, t := range trips {
				if depot, ok := depots[t.to]; ok && depot.kmTo(t.parked) > limit {
					plates = append(plates, t.plate)
				}
			}
			return plates
		})
	}},
	{"trips idle time between jobs", func(in *Inputs) Ways {
		trips := tripsOf(in)
		byVanAndStart := func(a, b trip) int {
			if c := strings.Compare(a.plate, b.plate); c != 0 {
				return c
			}
			if c := a.start.Compare(b.start); c != 0 {
				return c
			}
			return a.end.Compare(b.end)
		}
		return both(func() ranges.Query[time.Duration] {
			waits := ranges.PairwiseTransform(ranges.From(trips).SortFunc(byVanAndStart), func(prev, next trip) time.Duration {
				if prev.plate != next.plate {
					return 0
				}
				return next.start.Sub(prev.end)
			})
			return ranges.Sum(waits.Filter(func(d time.Duration) bool { return d > 0 && d < 8*time.Hour }))
		}, func() (idle time.Duration) {
			sorted := slices.Clone(trips)
			slices.SortFunc(sorted, byVanAndStart)
			for i := 1; i < len(sorted); i++ {
				if sorted[i-1].plate != sorted[i].plate {
					continue
				}
				if d := sorted[i].start.Sub(sorted[i-1].end); d > 0 && d < 8*time.Hour {
					idle += d
				}
			}
			return idle
		})
	}},
	{"tsv metres by van and day", func(in *Inputs) Ways {
		type vanDay struct{ plate, day string }
		type row = ranges.Pair[vanDay, int]
		sheet := tripSheet(in)
		return tryBoth(func() ranges.Query[[]row] {
			legs := ranges.TryTransformGroups(ranges.SplitEach(linesRead(sheet).Drop(1), '\t'), func(f [][]byte) (row, error) {
				metres, err := strconv.Atoi(string(f[5]))
				return row{First: vanDay{string(f[0]), string(f[3][:len(time.DateOnly)])}, Second: metres}, err
			})
			return ranges.ReduceByKey(legs, func(r row) vanDay { return r.First }, func(r row) int { return r.Second }, ranges.Add).Collect()
		}, func() (rows []row, err error) {
			place := map[vanDay]int{}
			s := scanner(sheet)
			s.Scan()
			for s.Scan() {
				f := strings.Split(s.Text(), "\t")
				metres, err := strconv.Atoi(f[5])
				if err != nil {
					return nil, err
				}
				*entry(&rows, place, vanDay{f[0], f[3][:len(time.DateOnly)]}) += metres
			}
			return rows, s.Err()
		})
	}},
	{"tsv columns cut and written", func(in *Inputs) Ways {
		sheet, tab := tripSheet(in), []byte("\t")
		return written(func(w io.Writer) ranges.Query[int] {
			moved := ranges.SplitEach(linesRead(sheet), '\t').Filter(func(f [][]byte) bool { return !bytes.Equal(f[1], f[2]) })
			cut := ranges.TransformGroups(moved, func(f [][]byte) []byte { return bytes.Join([][]byte{f[4], f[0], f[2]}, tab) })
			return ranges.WriteTo(ranges.FlatTransform(cut, func(dst, line []byte) []byte { return append(append(dst, line...), '\n') }), w)
		}, func(w io.Writer) error {
			s, out := scanner(sheet), bufio.NewWriter(w)
			for s.Scan() {
				if f := bytes.Split(s.Bytes(), tab); !bytes.Equal(f[1], f[2]) {
					_, _ = out.Write(bytes.Join([][]byte{f[4], f[0], f[2]}, tab))
					_ = out.WriteByte('\n')
				}
			}
			return cmp.Or(s.Err(), out.Flush())
		})
	}},
}

type trip struct {
	plate, from, to string
	start, end      time.Time
	metres          int
	parked          spot
}

func (t trip) duration() time.Duration { return t.end.Sub(t.start) }

func (t trip) atNight() bool {
	hour := t.start.Hour()
	return hour >= 22 || hour < 6
}

// A spot is in degrees.
type spot struct{ lat, lon float64 }

// kmTo uses the haversine formula.
func (p spot) kmTo(q spot) float64 {
	const radius, radian = 6371, math.Pi / 180
	north, east := math.Sin((q.lat-p.lat)*radian/2), math.Sin((q.lon-p.lon)*radian/2)
	return 2 * radius * math.Asin(math.Sqrt(north*north+math.Cos(p.lat*radian)*math.Cos(q.lat*radian)*east*east))
}

var depots = map[string]spot{
	"Oslo": {59.91, 10.75}, "Lima": {-12.05, -77.04}, "São Paulo": {-23.55, -46.63}, "Zürich": {47.38, 8.54},
	"Nairobi": {-1.29, 36.82}, "Kuala Lumpur": {3.14, 101.69}, "Perth": {-31.95, 115.86}, "Montréal": {45.50, -73.57},
}

// trip lies within 30 days of the new year.
func (a author) trip(vans int) trip {
	van := a.IntN(vans)
	t := trip{plate: fmt.Sprintf("%c%c-%05d", 'A'+van%26, 'A'+van/26%26, van), from: a.oneOf(cities...), to: a.oneOf(cities...)}
	seconds := 300 + a.IntN(7200)
	t.start = newYear.Add(time.Duration(a.IntN(30*86400)) * time.Second)
	t.end = t.start.Add(time.Duration(seconds) * time.Second)
	t.metres = seconds * (5 + a.IntN(20))
	t.parked = spot{depots[t.to].lat + a.NormFloat64()/10, depots[t.to].lon + a.NormFloat64()/10}
	return t
}

// tripsOf takes about as many bytes as the samples do. A van makes about 50 trips.
func tripsOf(in *Inputs) []trip {
	n := len(in.samples()) / 4
	return list(n, func(a author, _ int) trip { return a.trip(1 + n/50) })()
}

// tripSheet has a plate, two cities, two times and a distance in each line, after a header.
func tripSheet(in *Inputs) string {
	size := 32 * len(in.samples())
	return text(size, func(a author, i int) string {
		if i == 0 {
			return "plate\tfrom\tto\tstart\tend\tmetres"
		}
		t := a.trip(1 + size/16_000)
		return fmt.Sprintf("%s\t%s\t%s\t%s\t%s\t%d", t.plate, t.from, t.to, t.start.Format(time.DateTime), t.end.Format(time.DateTime), t.metres)
	})()
}
