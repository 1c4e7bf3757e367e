package everyday

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rangefuse/rangefuse/ranges"
)

// spreadsheets work on the fields of CSV files.
var spreadsheets = []Row{
	{"wide blanks in each column", func(in *Inputs) Ways {
		sheet := in.wide()
		type counts = [24]int
		return tryBoth(func() ranges.Query[counts] {
			blanks := ranges.TransformGroups(ranges.CSV(ranges.Text(sheet), ','), func(fields []string) (blank [24]bool) {
				for i, field := range fields {
					blank[i] = strings.TrimSpace(field) == ""
				}
				return blank
			})
			return ranges.Fold(blanks, func() counts { return counts{} }, func(n counts, blank [24]bool) counts {
				for i, is := range blank {
					if is {
						n[i]++
					}
				}
				return n
			}, func(a, b counts) counts {
				for i := range a {
					a[i] += b[i]
				}
				return a
			})
		}, func() (n counts, _ error) {
			for fields, err := range csvRecords(sheet) {
				if err != nil {
					return n, err
				}
				for i, field := range fields {
					if strings.TrimSpace(field) == "" {
						n[i]++
					}
				}
			}
			return n, nil
		})
	}},
	{"labs sodium summarized", func(in *Inputs) Ways {
		sheet := labSheet(in)
		usable := func(fields []string) bool {
			return fields[2] == "sodium" && fields[3] != "pending" && !strings.Contains(fields[4], "haemolysed")
		}
		value := func(fields []string) (float64, error) {
			return strconv.ParseFloat(strings.TrimLeft(fields[3], "<>"), 64)
		}
		return asFloats(tryBoth(func() ranges.Query[ranges.Summary[float64]] {
			records := ranges.CSV(ranges.FromReader(strings.NewReader(sheet)), ',')
			return ranges.Summarize(ranges.TryTransformGroups(records.Filter(usable), value))
		}, func() (ranges.Summary[float64], error) {
			s, squares := ranges.Summary[float64]{Min: math.Inf(1), Max: math.Inf(-1)}, 0.0
			for fields, err := range csvRecords(sheet) {
				if err != nil {
					return s, err
				}
				if !usable(fields) {
					continue
				}
				x, err := value(fields)
				if err != nil {
					return s, err
				}
				s.Count++
				s.Min, s.Max = min(s.Min, x), max(s.Max, x)
				d := x - s.Mean
				s.Mean += d / float64(s.Count)
				squares += d * (x - s.Mean)
			}
			s.Variance = squares / float64(s.Count-1)
			return s, nil
		}))
	}},
	{"quoted reviews written as TSV", func(in *Inputs) Ways {
		sheet := in.quoted()
		escape := strings.NewReplacer("\t", `\t`, "\n", `\n`, `\`, `\\`)
		return written(func(w io.Writer) ranges.Query[int] {
			escaped := ranges.TransformEach(ranges.CSV(ranges.Text(sheet), ','), escape.Replace)
			rows := escaped.Transform(func(fields []string) string { return strings.Join(fields, "\t") })
			return ranges.WriteTo(ranges.FlatTransform(rows, func(dst []byte, row string) []byte { return append(append(dst, row...), '\n') }), w)
		}, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			for fields, err := range csvRecords(sheet) {
				if err != nil {
					return err
				}
				for i, field := range fields {
					fields[i] = escape.Replace(field)
				}
				if _, err := out.WriteString(strings.Join(fields, "\t") + "\n"); err != nil {
					return err
				}
			}
			return out.Flush()
		})
	}},
	{"tsv fastest trip, by column names", func(in *Inputs) Ways {
		sheet := tripSheet(in)
		header, body, _ := strings.Cut(sheet, "\n")
		column := map[string]int{}
		for i, name := range strings.Split(header, "\t") {
			column[name] = i
		}
		type speed struct {
			plate string
			kmh   float64
		}
		parse := func(fields []string) (speed, error) {
			start, startErr := time.Parse(time.DateTime, fields[column["start"]])
			end, endErr := time.Parse(time.DateTime, fields[column["end"]])
			metres, metresErr := strconv.Atoi(fields[column["metres"]])
			return speed{fields[column["plate"]], float64(metres) / 1000 / end.Sub(start).Hours()}, cmp.Or(startErr, endErr, metresErr)
		}
		return tryBoth(func() ranges.Query[speed] {
			return ranges.TryTransformGroups(ranges.CSV(ranges.Text(body), '\t'), parse).
				MaxFunc(func(a, b speed) int { return cmp.Compare(a.kmh, b.kmh) })
		}, func() (fastest speed, _ error) {
			for line := range lines(body) {
				s, err := parse(strings.Split(line, "\t"))
				if err != nil {
					return fastest, err
				}
				if s.kmh > fastest.kmh {
					fastest = s
				}
			}
			return fastest, nil
		})
	}},
	{"marks total of each pupil's best five", func(in *Inputs) Ways {
		sheet := markSheet(in)
		mark := func(field string) int {
			n, _ := strconv.Atoi(field) // an absence counts as 0
			return n
		}
		higher := func(a, b int) int { return b - a }
		return both(func() ranges.Query[[]int] {
			fields := ranges.SplitEach(ranges.Lines(ranges.Text(sheet)), ',').DropEach(2)
			marks := ranges.TransformEach(fields, func(field []byte) int { return mark(string(field)) })
			return marks.SortEach(higher).TakeEach(5).Reduce(0, ranges.Add).Collect()
		}, func() (totals []int) {
			var marks []int
			for line := range lines(sheet) {
				marks = marks[:0]
				for _, field := range strings.Split(line, ",")[2:] {
					marks = append(marks, mark(field))
				}
				slices.SortFunc(marks, higher)
				total := 0
				for _, m := range marks[:min(5, len(marks))] {
					total += m
				}
				totals = append(totals, total)
			}
			return totals
		})
	}},
	{"marks pupils by their absences", func(in *Inputs) Ways {
		sheet := markSheet(in)
		return both(func() ranges.Query[[]int] {
			absences := ranges.SplitEach(ranges.Lines(ranges.Text(sheet)), ',').DropEach(2).
				FilterEach(func(field []byte) bool { return len(field) == 0 || bytes.EqualFold(field, []byte("abs")) })
			return ranges.Histogram(absences.Sizes(), mostMarks+1).Collect()
		}, func() []int {
			pupils := make([]int, mostMarks+1)
			for line := range lines(sheet) {
				n := 0
				for _, field := range strings.Split(line, ",")[2:] {
					if field == "" || strings.EqualFold(field, "abs") {
						n++
					}
				}
				pupils[n]++
			}
			return pupils
		})
	}},
	{"csv sales off the price list, iterated", func(in *Inputs) Ways {
		_, sales, _ := strings.Cut(in.csv(), "\n")
		prices := text(len(sales)/50, func(a author, _ int) string {
			return fmt.Sprintf("%s,%d.99", a.phrase(1, 2), a.IntN(300))
		})()
		type item struct {
			product string
			price   float64
		}
		product := func(it item) string { return it.product }
		columns := func(product, price int) func([]string) (item, error) {
			return func(fields []string) (item, error) {
				x, err := strconv.ParseFloat(fields[price], 64)
				return item{fields[product], x}, err
			}
		}
		parseSold, parseListed := columns(2, 4), columns(0, 1)
		type finding = ranges.Match[item, item]
		type findings struct{ Unlisted, Cheap int }
		return iterated(func() ranges.Range[finding] {
			sold := ranges.TryTransformGroups(ranges.CSV(ranges.Text(sales), ','), parseSold)
			listed := ranges.TryTransformGroups(ranges.CSV(ranges.Text(prices), ','), parseListed)
			return ranges.LeftJoin(sold, ranges.DistinctBy(listed, product), product, product).
				Filter(func(m finding) bool { return !m.Found || m.First.price < m.Second.price/4 })
		}, func(visit func(finding)) error {
			listed := map[string]item{}
			for fields, err := range csvRecords(prices) {
				if err != nil {
					return err
				}
				it, err := parseListed(fields)
				if err != nil {
					return err
				}
				if _, ok := listed[it.product]; !ok {
					listed[it.product] = it
				}
			}
			for fields, err := range csvRecords(sales) {
				if err != nil {
					return err
				}
				sold, err := parseSold(fields)
				if err != nil {
					return err
				}
				if it, ok := listed[sold.product]; !ok || sold.price < it.price/4 {
					visit(finding{First: sold, Second: it, Found: ok})
				}
			}
			return nil
		}, func(n *findings, m finding) {
			if m.Found {
				n.Cheap++
			} else {
				n.Unlisted++
			}
		}, func(n *findings) findings { return *n })
	}},
	{"meters estimates in three files", func(in *Inputs) Ways {
		all := slices.Collect(strings.Lines(meterExport(in)))
		var files []string
		for part := range slices.Chunk(all, (len(all)+2)/3) {
			files = append(files, "meter;day;kWh;kind\n"+strings.Join(part, ""))
		}
		estimated := func(fields []string) bool {
			day, _ := strconv.Atoi(fields[1][:2])
			return fields[len(fields)-1] == "E" && day >= 25
		}
		return tryBoth(func() ranges.Query[[]string] {
			var records ranges.Groups[string]
			for _, file := range files {
				records = records.Concat(ranges.CSV(ranges.FromReader(strings.NewReader(file)), ';').Drop(1))
			}
			return records.Filter(estimated).Transform(func(fields []string) string { return fields[0] + " " + fields[1] }).Collect()
		}, func() (found []string, _ error) {
			for _, file := range files {
				r := csv.NewReader(strings.NewReader(file))
				r.Comma, r.ReuseRecord = ';', true
				for header := true; ; header = false {
					fields, err := r.Read()
					if errors.Is(err, io.EOF) {
						break
					}
					if err != nil {
						return nil, err
					}
					if !header && estimated(fields) {
						found = append(found, fields[0]+" "+fields[1])
					}
				}
			}
			return found, nil
		})
	}},
}

const mostMarks = 12

// markSheet has a pupil, a class and some marks in each line. An absence is blank, or says so.
func markSheet(in *Inputs) string {
	return text(32*len(in.samples()), func(a author, _ int) string {
		fields := []string{a.phrase(2, 2), fmt.Sprintf("%d%c", 7+a.IntN(5), 'a'+a.IntN(4))}
		for range mostMarks - a.IntN(9) {
			mark := strconv.Itoa(20 + a.IntN(41) + a.IntN(41))
			if a.IntN(12) == 0 {
				mark = a.oneOf("", "abs", "ABS")
			}
			fields = append(fields, mark)
		}
		return strings.Join(fields, ",")
	})()
}

// asFloats turns results that are a Summary into slices, which Checksum rounds.
func asFloats(ways Ways) Ways {
	flat := func(result any, err error) (any, error) {
		s, _ := result.(ranges.Summary[float64])
		return []float64{float64(s.Count), s.Min, s.Max, s.Mean, s.Variance}, err
	}
	return Ways{
		Loop:     func() (any, error) { return flat(ways.Loop()) },
		Pipeline: func(opts ...ranges.Option) (any, error) { return flat(ways.Pipeline(opts...)) },
		Plan:     ways.Plan,
	}
}
