package everyday

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/ranges"
)

// audits check records, and search them. A search that stops early does so late in its input.
var audits = []Row{
	{"log trouble in a window, iterated", func(in *Inputs) Ways {
		log := in.log()
		span := time.Duration(strings.Count(log, "\n")) * time.Second
		from, to := newYear.Add(span/10*7).Format(time.RFC3339), newYear.Add(span/10*9).Format(time.RFC3339)
		trouble := func(line string) bool {
			_, rest, _ := strings.Cut(line, " ")
			return strings.HasPrefix(rest, "WARN") || strings.HasPrefix(rest, "ERROR")
		}
		return iterated(func() ranges.Range[string] {
			return ranges.Strings(linesRead(log)).
				DropWhile(func(line string) bool { return line < from }).
				TakeWhile(func(line string) bool { return line < to }).
				Filter(trouble)
		}, func(visit func(string)) error {
			s := scanner(log)
			for s.Scan() {
				line := s.Text()
				if line >= to {
					break
				}
				if line >= from && trouble(line) {
					visit(line)
				}
			}
			return s.Err()
		}, func(report *strings.Builder, line string) {
			report.WriteString(line)
			report.WriteByte('\n')
		}, (*strings.Builder).String)
	}},
	{"config first line unlike its backup", func(in *Inputs) Ways {
		backup := in.config()
		live := withLateLine(backup, "debug = true")
		return tryBoth(func() ranges.Query[int] {
			return ranges.Zip(ranges.Strings(linesRead(live)), ranges.Strings(linesRead(backup))).
				IndexFunc(func(p ranges.Pair[string, string]) bool {
					return strings.TrimSpace(p.First) != strings.TrimSpace(p.Second)
				})
		}, func() (int, error) {
			a, b := scanner(live), scanner(backup)
			for i := 0; a.Scan() && b.Scan(); i++ {
				if !bytes.Equal(bytes.TrimSpace(a.Bytes()), bytes.TrimSpace(b.Bytes())) {
					return i, nil
				}
			}
			return -1, cmp.Or(a.Err(), b.Err())
		})
	}},
	{"build log has a leaked secret", func(in *Inputs) Ways {
		log := withLateLine(buildLog(in), "+ export DEPLOY_TOKEN=example")
		marks := []string{"_TOKEN=", "PASSWORD=", "PRIVATE KEY", "Authorization:"}
		leaks := func(line string) bool {
			return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(line, mark) })
		}
		return both(func() ranges.Query[bool] { return linesOf(log).Any(leaks) }, func() bool {
			for line := range lines(log) {
				if leaks(line) {
					return true
				}
			}
			return false
		})
	}},
	{"json a late page of search results", func(in *Inputs) Ways {
		const perPage = 20
		events := in.json()
		city := `"city":"Lima"`
		matches := func(line string) bool { return strings.Contains(line, city) && strings.HasSuffix(line, "false}") }
		skip := strings.Count(events, city) / 2
		return both(func() ranges.Query[[]string] {
			return linesOf(events).Filter(matches).Drop(skip).Take(perPage).Collect()
		}, func() (page []string) {
			n := 0
			for line := range lines(events) {
				if !matches(line) {
					continue
				}
				if n++; n > skip {
					if page = append(page, line); len(page) == perPage {
						break
					}
				}
			}
			return page
		})
	}},
	{"trips are all plausible", func(in *Inputs) Ways {
		trips := tripsOf(in)
		plausible := func(t trip) bool {
			depot, known := depots[t.to]
			switch {
			case !known, len(t.plate) != 8, !t.end.After(t.start):
				return false
			case float64(t.metres)/t.duration().Seconds() > 40:
				return false
			}
			return math.Abs(t.parked.lat-depot.lat) < 1 && math.Abs(t.parked.lon-depot.lon) < 1
		}
		return both(func() ranges.Query[bool] { return ranges.From(trips).All(plausible) }, func() bool {
			for _, t := range trips {
				if !plausible(t) {
					return false
				}
			}
			return true
		})
	}},
	{"stays validated, with errors", func(in *Inputs) Ways {
		stays := staysOf(in)
		validate := func(s *stay) error {
			if !strings.HasPrefix(s.patient, "MRN") {
				return fmt.Errorf("stay %d: bad patient number %q", s.id, s.patient)
			}
			if s.seen.Before(s.arrived) || s.left != nil && s.left.Before(s.seen) {
				return fmt.Errorf("stay %d: times out of order", s.id)
			}
			for _, code := range s.diagnoses {
				if len(code) < 3 || !unicode.IsUpper(rune(code[0])) || strings.Count(code, ".") > 1 {
					return fmt.Errorf("stay %d: bad diagnosis %q", s.id, code)
				}
			}
			return nil
		}
		return tryBoth(func() ranges.Query[int] { return ranges.From(stays).ForEach(validate) }, func() (int, error) {
			for _, s := range stays {
				if err := validate(s); err != nil {
					return 0, err
				}
			}
			return len(stays), nil
		})
	}},
	{"structs orders that the stock covers", func(in *Inputs) Ways {
		orders := in.orders()
		stock := 3 * len(orders) / 2
		wanted := func(o order) bool { return o.state == "paid" || o.state == "sent" }
		return both(func() ranges.Query[int] {
			pieces := ranges.Transform(ranges.From(orders).Filter(wanted), func(o order) int { return o.pieces })
			return pieces.Scan(ranges.Add).TakeWhile(func(total int) bool { return total <= stock }).Count()
		}, func() (n int) {
			total := 0
			for _, o := range orders {
				if wanted(o) {
					if total += o.pieces; total > stock {
						break
					}
					n++
				}
			}
			return n
		})
	}},
	{"ids missing from a run of invoices", func(in *Inputs) Ways {
		last := 100_000
		invoices := list(4*len(in.samples()), func(a author, _ int) int {
			if last++; a.IntN(200) == 0 {
				last += 1 + a.skewed(30)
			}
			return last
		})()
		type gap struct{ first, n int }
		return both(func() ranges.Query[[]int] {
			gaps := ranges.PairwiseTransform(ranges.From(invoices), func(prev, next int) gap { return gap{prev + 1, next - prev - 1} })
			return ranges.Expand(gaps, func(g gap) int { return g.n }, func(g gap, i int) int { return g.first + i }).Collect()
		}, func() (missing []int) {
			for i := 1; i < len(invoices); i++ {
				for id := invoices[i-1] + 1; id < invoices[i]; id++ {
					missing = append(missing, id)
				}
			}
			return missing
		})
	}},
}

// withLateLine puts a line into text, nine tenths of the way through.
func withLateLine(text, line string) string {
	at := strings.LastIndexByte(text[:len(text)/10*9], '\n') + 1
	return text[:at] + line + "\n" + text[at:]
}

// iterated is tryBoth for tasks that range over Values. Both ways add each element to an S, and finish makes the result of that.
func iterated[T, S, R any](source func() ranges.Range[T], loop func(visit func(T)) error, add func(*S, T), finish func(*S) R) Ways {
	return Ways{
		Loop: func() (any, error) {
			var state S
			err := loop(func(x T) { add(&state, x) })
			return finish(&state), err
		},
		Pipeline: func(opts ...ranges.Option) (any, error) {
			var state S
			for x, err := range source().Values(context.Background(), opts...) {
				if err != nil {
					return nil, err
				}
				add(&state, x)
			}
			return finish(&state), nil
		},
		// Values has no Plan, so this is that of Collect.
		Plan: func(opts ...ranges.Option) (*fuse.Plan, error) { return source().Collect().Plan(opts...) },
	}
}
