package everyday

import (
	"bufio"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// hospital asks about patients' stays, the results of their tests, and the trace of a heart.
var hospital = []Row{
	{"stays readmitted within 30 days", func(in *Inputs) Ways {
		stays := staysOf(in)
		byArrival := func(a, b *stay) int { return cmp.Or(a.arrived.Compare(b.arrived), a.id-b.id) }
		readmissions := func(history []*stay) (n int) {
			for i := 1; i < len(history); i++ {
				if left := history[i-1].left; left != nil && history[i].arrived.After(*left) && history[i].arrived.Before(left.AddDate(0, 0, 30)) {
					n++
				}
			}
			return n
		}
		return both(func() ranges.Query[int] {
			histories := ranges.GroupByKey(ranges.From(stays), func(s *stay) string { return s.patient }).SortEach(byArrival)
			return ranges.Sum(ranges.TransformGroups(histories, readmissions))
		}, func() (n int) {
			histories := map[string][]*stay{}
			for _, s := range stays {
				histories[s.patient] = append(histories[s.patient], s)
			}
			for _, history := range histories {
				slices.SortFunc(history, byArrival)
				n += readmissions(history)
			}
			return n
		})
	}},
	{"stays beds by ward and night", func(in *Inputs) Ways {
		type wardNight struct {
			ward  string
			night time.Time
		}
		type row = ranges.Pair[wardNight, int]
		stays := staysOf(in)
		return both(func() ranges.Query[[]row] {
			beds := ranges.Expand(ranges.From(stays), (*stay).nights, func(s *stay, i int) wardNight {
				return wardNight{s.ward, s.arrived.Truncate(24*time.Hour).AddDate(0, 0, i)}
			})
			return ranges.CountBy(beds, func(b wardNight) wardNight { return b }).Collect()
		}, func() (rows []row) {
			place := map[wardNight]int{}
			for _, s := range stays {
				first := s.arrived.Truncate(24 * time.Hour)
				for i := range s.nights() {
					*entry(&rows, place, wardNight{s.ward, first.AddDate(0, 0, i)})++
				}
			}
			return rows
		})
	}},
	{"stays diagnoses that go together", func(in *Inputs) Ways {
		type row = ranges.Pair[[2]string, int]
		stays := staysOf(in)
		mostFirst := func(a, b row) int {
			if a.Second != b.Second {
				return b.Second - a.Second
			}
			return slices.Compare(a.First[:], b.First[:])
		}
		return both(func() ranges.Query[[]row] {
			pairs := ranges.FlatTransform(ranges.From(stays), func(dst [][2]string, s *stay) [][2]string {
				for i, a := range s.diagnoses {
					for _, b := range s.diagnoses[:i] {
						dst = append(dst, [2]string{min(a, b), max(a, b)})
					}
				}
				return dst
			})
			return ranges.CountBy(pairs, func(p [2]string) [2]string { return p }).SortFunc(mostFirst).Take(25).Collect()
		}, func() []row {
			counts := map[[2]string]int{}
			for _, s := range stays {
				for i, a := range s.diagnoses {
					for _, b := range s.diagnoses[:i] {
						counts[[2]string{min(a, b), max(a, b)}]++
					}
				}
			}
			rows := make([]row, 0, len(counts))
			for pair, n := range counts {
				rows = append(rows, row{First: pair, Second: n})
			}
			slices.SortFunc(rows, mostFirst)
			return rows[:min(25, len(rows))]
		})
	}},
	{"stays quartiles of children's waits", func(in *Inputs) Ways {
		stays, quartiles := staysOf(in), []float64{0.25, 0.5, 0.75}
		return both(func() ranges.Query[[]float64] {
			children := ranges.From(stays).Filter(func(s *stay) bool { return s.age() < 18 })
			return ranges.Quantiles(ranges.Transform(children, func(s *stay) float64 { return s.seen.Sub(s.arrived).Minutes() }), quartiles...)
		}, func() (result []float64) {
			var waits []float64
			for _, s := range stays {
				if s.age() < 18 {
					waits = append(waits, s.seen.Sub(s.arrived).Minutes())
				}
			}
			slices.Sort(waits)
			for _, q := range quartiles {
				whole, part := math.Modf(q * float64(len(waits)-1))
				low, high := waits[int(whole)], waits[min(int(whole)+1, len(waits)-1)]
				result = append(result, low+part*(high-low))
			}
			return result
		})
	}},
	{"stays diabetics' list written", func(in *Inputs) Ways {
		const layout = "%-12s %-10s %3d  %s  %s\n"
		stays := staysOf(in)
		diabetic := func(s *stay) bool {
			return slices.ContainsFunc(s.diagnoses, func(code string) bool { return strings.HasPrefix(code, "E1") })
		}
		byWard := func(a, b *stay) int { return cmp.Or(cmp.Compare(a.ward, b.ward), cmp.Compare(a.id, b.id)) }
		return written(func(w io.Writer) ranges.Query[int] {
			listed := ranges.From(stays).Filter(diabetic).SortFunc(byWard)
			return ranges.WriteTo(ranges.FlatTransform(listed, func(dst []byte, s *stay) []byte {
				return fmt.Appendf(dst, layout, s.ward, s.patient, s.age(), s.arrived.Format("02 Jan 15:04"), strings.Join(s.diagnoses, " "))
			}), w)
		}, func(w io.Writer) error {
			var listed []*stay
			for _, s := range stays {
				if diabetic(s) {
					listed = append(listed, s)
				}
			}
			slices.SortFunc(listed, byWard)
			out := bufio.NewWriter(w)
			for _, s := range listed {
				_, _ = fmt.Fprintf(out, layout, s.ward, s.patient, s.age(), s.arrived.Format("02 Jan 15:04"), strings.Join(s.diagnoses, " "))
			}
			return out.Flush()
		})
	}},
	{"labs out of range by test", func(in *Inputs) Ways {
		type row = ranges.Pair[string, int]
		sheet := labSheet(in)
		abnormal := func(record []string) bool {
			value, err := strconv.ParseFloat(strings.TrimLeft(record[3], "<>"), 64)
			if err != nil {
				return false
			}
			normal, known := normalValues[record[2]]
			return known && (value < normal.low || value > normal.high)
		}
		return tryBoth(func() ranges.Query[[]row] {
			flagged := ranges.CSV(ranges.FromReader(strings.NewReader(sheet)), ',').Drop(1).Filter(abnormal)
			tests := ranges.TransformGroups(flagged, func(record []string) string { return record[2] })
			return ranges.CountBy(tests, func(test string) string { return test }).Collect()
		}, func() (rows []row, err error) {
			place := map[string]int{}
			r := csv.NewReader(strings.NewReader(sheet))
			r.ReuseRecord = true
			if _, err := r.Read(); err != nil {
				return nil, err
			}
			for {
				record, err := r.Read()
				if errors.Is(err, io.EOF) {
					return rows, nil
				} else if err != nil {
					return nil, err
				}
				if abnormal(record) {
					*entry(&rows, place, record[2])++
				}
			}
		})
	}},
	{"labs joined to stays, by ward", func(in *Inputs) Ways {
		type test struct {
			patient string
			taken   time.Time
		}
		type match = ranges.Pair[test, *stay]
		type row = ranges.Pair[string, int]
		sheet, stays := labSheet(in), staysOf(in)
		parse := func(line string) (test, error) {
			fields := strings.SplitN(line, ",", 3)
			taken, err := time.Parse("2006-01-02 15:04", fields[1])
			return test{fields[0], taken}, err
		}
		_, body, _ := strings.Cut(sheet, "\n")
		return tryBoth(func() ranges.Query[[]row] {
			matches := ranges.InnerJoin(ranges.TryTransform(linesOf(body), parse), ranges.From(stays),
				func(t test) string { return t.patient }, func(s *stay) string { return s.patient })
			during := matches.Filter(func(m match) bool { return m.Second.covers(m.First.taken) })
			wards := ranges.CountBy(during, func(m match) string { return m.Second.ward })
			return ranges.SortBy(wards, func(r row) string { return r.First }).Collect()
		}, func() (rows []row, err error) {
			histories, counts := map[string][]*stay{}, map[string]int{}
			for _, s := range stays {
				histories[s.patient] = append(histories[s.patient], s)
			}
			for line := range lines(body) {
				t, err := parse(line)
				if err != nil {
					return nil, err
				}
				for _, s := range histories[t.patient] {
					if s.covers(t.taken) {
						counts[s.ward]++
					}
				}
			}
			for _, ward := range slices.Sorted(maps.Keys(counts)) {
				rows = append(rows, row{First: ward, Second: counts[ward]})
			}
			return rows, nil
		})
	}},
	{"ecg histogram of heart rates", func(in *Inputs) Ways {
		const bins = 25
		trace, threshold := heartTrace(in), int16(600)
		bin := func(beat, next int) int { return min(60*heartHertz/(next-beat)/10, bins-1) }
		return both(func() ranges.Query[[]int] {
			rises := ranges.PairwiseTransform(ranges.From(trace), func(prev, next int16) bool { return prev < threshold && next >= threshold })
			beats := rises.Indices(func(rise bool) bool { return rise })
			return ranges.Histogram(ranges.PairwiseTransform(beats, bin), bins).Collect()
		}, func() []int {
			counts, last := make([]int, bins), -1
			for i := 1; i < len(trace); i++ {
				if trace[i-1] < threshold && trace[i] >= threshold {
					if last >= 0 {
						counts[bin(last, i)]++
					}
					last = i
				}
			}
			return counts
		})
	}},
}

type stay struct {
	id                  int
	patient, ward       string
	born, arrived, seen time.Time
	left                *time.Time // nil while the patient is in
	diagnoses           []string
}

func (s *stay) age() int {
	years := s.arrived.Year() - s.born.Year()
	if s.arrived.YearDay() < s.born.YearDay() {
		years--
	}
	return years
}

func (s *stay) nights() int {
	if s.left == nil {
		return 0
	}
	return int(s.left.Sub(s.arrived.Truncate(24*time.Hour)).Hours() / 24)
}

func (s *stay) covers(t time.Time) bool {
	return !t.Before(s.arrived) && (s.left == nil || t.Before(*s.left))
}

var normalValues = map[string]struct{ low, high float64 }{
	"sodium": {135, 145}, "potassium": {3.5, 5.1}, "creatinine": {60, 110}, "glucose": {3.9, 7.8},
	"haemoglobin": {120, 170}, "platelets": {150, 400}, "CRP": {0, 5},
}

// patient picks one of a third as many patients as there are stays.
func (a author) patient(stays int) string { return fmt.Sprintf("MRN%07d", 13*a.IntN(1+stays/3)) }

func stayCount(in *Inputs) int { return len(in.samples()) / 7 }

func staysOf(in *Inputs) []*stay {
	n := stayCount(in)
	return list(n, func(a author, i int) *stay {
		s := &stay{id: i, patient: a.patient(n), born: newYear.AddDate(0, 0, -a.IntN(90*365)), arrived: a.moment()}
		s.ward = a.oneOf("General", "Surgery", "Cardiology", "Maternity", "Oncology", "Neurology", "Renal", "ICU")
		s.seen = s.arrived.Add(time.Duration(60+3000*a.ExpFloat64()) * time.Second)
		if a.IntN(30) > 0 {
			s.left = new(s.seen.Add(time.Duration(1+100*a.ExpFloat64()) * time.Hour))
		}
		for range 1 + a.IntN(5) {
			code := fmt.Sprintf("%s%d.%d", a.oneOf("I", "E", "J", "K", "N", "C"), 10+a.skewed(60), a.skewed(4))
			if !slices.Contains(s.diagnoses, code) {
				s.diagnoses = append(s.diagnoses, code)
			}
		}
		return s
	})()
}

// labSheet has a patient, a time, a test, a value and a note in each line, after a header. Some values aren't numbers.
func labSheet(in *Inputs) string {
	stays := stayCount(in)
	return text(32*len(in.samples()), func(a author, i int) string {
		if i == 0 {
			return "patient,taken,test,value,note"
		}
		test := a.oneOf("sodium", "potassium", "creatinine", "glucose", "haemoglobin", "platelets", "CRP", "ferritin")
		normal := normalValues[test]
		value := fmt.Sprintf("%.1f", math.Abs((normal.low+normal.high)/2+a.NormFloat64()*(1+normal.high-normal.low)/3))
		switch a.IntN(50) {
		case 0:
			value = "pending"
		case 1:
			value = "<" + value
		}
		note := a.oneOf("", "", "", "fasting", `"haemolysed, to repeat"`)
		return strings.Join([]string{a.patient(stays), a.moment().Format("2006-01-02 15:04"), test, value, note}, ",")
	})()
}

const heartHertz = 250

// heartTrace is noise, with a spike at each beat.
func heartTrace(in *Inputs) []int16 {
	beat := 0
	return list(16*len(in.samples()), func(a author, i int) int16 {
		if i > beat+5 {
			beat += 110 + a.IntN(100) + a.IntN(100)
		}
		return int16(max(0, 1000-200*max(i-beat, beat-i)) + a.IntN(80) - 40)
	})()
}
