package everyday

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/rangefuse/rangefuse/ranges"
)

// oncall has what one asks of a service's logs when it misbehaves.
var oncall = []Row{
	{"log 10 busiest addresses", func(in *Inputs) Ways {
		log := in.log()
		address := func(line string) string { return strings.SplitN(line, " ", 4)[2] }
		return tryBoth(func() ranges.Query[[]tally] {
			return ranges.CountBy(ranges.Strings(linesRead(log)), address).SortFunc(commonestFirst).Take(10).Collect()
		}, func() ([]tally, error) {
			counts, s := map[string]int{}, scanner(log)
			for s.Scan() {
				counts[address(s.Text())]++
			}
			return commonest(counts, 10), s.Err()
		})
	}},
	{"log percentiles of the API", func(in *Inputs) Ways {
		log := in.log()
		return tryBoth(func() ranges.Query[[]float64] {
			calls := linesOf(log).Filter(func(line string) bool { return strings.Contains(line, " /api/") })
			return ranges.Quantiles(ranges.TryTransform(calls, millisTaken), 0.5, 0.95, 0.99)
		}, func() (percentiles []float64, err error) {
			var took []int
			for line := range lines(log) {
				if !strings.Contains(line, " /api/") {
					continue
				}
				ms, err := millisTaken(line)
				if err != nil {
					return nil, err
				}
				took = append(took, ms)
			}
			slices.Sort(took)
			for _, q := range []float64{0.5, 0.95, 0.99} {
				at := q * float64(len(took)-1)
				low, high := took[int(at)], took[min(int(at)+1, len(took)-1)]
				percentiles = append(percentiles, float64(low)+(at-float64(int(at)))*float64(high-low))
			}
			return percentiles, nil
		})
	}},
	{"log minutes with much trouble", func(in *Inputs) Ways {
		const minute = len("2026-01-01T00:00")
		log := in.log()
		troubled := func(line string) bool {
			_, rest, _ := strings.Cut(line, " ")
			switch level, _, _ := strings.Cut(rest, " "); level {
			case "WARN", "ERROR", "FATAL":
				return true
			}
			return false
		}
		return both(func() ranges.Query[[]string] {
			minutes := linesOf(log).ChunkBy(func(a, b string) bool { return a[:minute] == b[:minute] })
			return minutes.Filter(func(group []string) bool {
				bad := 0
				for _, line := range group {
					if troubled(line) {
						bad++
					}
				}
				return 6*bad > len(group)
			}).Transform(func(group []string) string { return group[0][:minute] }).Collect()
		}, func() (minutes []string) {
			now, all, bad := "", 0, 0
			for line := range lines(log) {
				if line[:minute] != now {
					if 6*bad > all {
						minutes = append(minutes, now)
					}
					now, all, bad = line[:minute], 0, 0
				}
				all++
				if troubled(line) {
					bad++
				}
			}
			if 6*bad > all {
				minutes = append(minutes, now)
			}
			return minutes
		})
	}},
	{"log hits from blocked subnets", func(in *Inputs) Ways {
		log := in.log()
		subnets := []netip.Prefix{netip.MustParsePrefix("10.1.0.0/18"), netip.MustParsePrefix("10.2.128.0/20"), netip.MustParsePrefix("10.3.7.0/24")}
		blocked := func(addr netip.Addr) bool {
			return slices.ContainsFunc(subnets, func(p netip.Prefix) bool { return p.Contains(addr) })
		}
		return tryBoth(func() ranges.Query[int] {
			addrs := ranges.TryTransform(linesOf(log), func(line string) (netip.Addr, error) { return netip.ParseAddr(strings.Fields(line)[2]) })
			return addrs.Filter(blocked).Count()
		}, func() (hits int, err error) {
			for line := range lines(log) {
				addr, err := netip.ParseAddr(strings.Fields(line)[2])
				if err != nil {
					return 0, err
				}
				if blocked(addr) {
					hits++
				}
			}
			return hits, nil
		})
	}},
	{"log written with hosts masked", func(in *Inputs) Ways {
		log := in.log()
		appendMasked := func(dst []byte, line string) []byte {
			if start := strings.Index(line, " 10."); start >= 0 {
				end := start + 1 + strings.IndexByte(line[start+1:], ' ')
				dst = append(dst, line[:strings.LastIndexByte(line[:end], '.')]...)
				dst = append(dst, ".xxx"...)
				line = line[end:]
			}
			return append(append(dst, line...), '\n')
		}
		return written(func(w io.Writer) ranges.Query[int] {
			return ranges.WriteTo(ranges.FlatTransform(ranges.Strings(linesRead(log)), appendMasked), w)
		}, func(w io.Writer) error {
			s, out := scanner(log), bufio.NewWriter(w)
			for s.Scan() {
				_, _ = out.Write(appendMasked(out.AvailableBuffer(), s.Text()))
			}
			return cmp.Or(s.Err(), out.Flush())
		})
	}},
	{"log longest run without a 503", func(in *Inputs) Ways {
		log, unavailable := in.log(), []byte(" 503 ")
		return tryBoth(func() ranges.Query[int] {
			failed := ranges.TransformGroups(linesRead(log), func(line []byte) bool { return bytes.Contains(line, unavailable) })
			return ranges.Max(failed.Split(true).Sizes())
		}, func() (longest int, err error) {
			s, run := scanner(log), 0
			for s.Scan() {
				if bytes.Contains(s.Bytes(), unavailable) {
					run = 0
					continue
				}
				run++
				longest = max(longest, run)
			}
			return longest, s.Err()
		})
	}},
	{"json uncached bytes by city", func(in *Inputs) Ways {
		events := in.json()
		return tryBoth(func() ranges.Query[[]tally] {
			misses := ranges.Strings(linesRead(events)).Filter(func(line string) bool { return jsonValue(line, "cached") == "false" })
			sizes := ranges.TryTransform(misses, func(line string) (tally, error) {
				n, err := strconv.Atoi(jsonValue(line, "bytes"))
				if err != nil {
					return tally{}, fmt.Errorf("event %s: %w", jsonValue(line, "id"), err)
				}
				return tally{First: jsonValue(line, "city"), Second: n}, nil
			})
			return ranges.ReduceByKey(sizes, func(t tally) string { return t.First }, func(t tally) int { return t.Second }, ranges.Add).Collect()
		}, func() (rows []tally, err error) {
			place, s := map[string]int{}, scanner(events)
			for s.Scan() {
				line := s.Text()
				if jsonValue(line, "cached") != "false" {
					continue
				}
				n, err := strconv.Atoi(jsonValue(line, "bytes"))
				if err != nil {
					return nil, fmt.Errorf("event %s: %w", jsonValue(line, "id"), err)
				}
				*entry(&rows, place, jsonValue(line, "city")) += n
			}
			return rows, s.Err()
		})
	}},
	{"json distinct users by level", func(in *Inputs) Ways {
		type seen struct{ level, user string }
		events := in.json()
		return both(func() ranges.Query[[]tally] {
			all := ranges.Transform(linesOf(events), func(line string) seen { return seen{jsonValue(line, "level"), jsonValue(line, "user")} })
			once := ranges.DistinctBy(all, func(s seen) seen { return s })
			counts := ranges.CountBy(once, func(s seen) string { return s.level })
			return ranges.SortBy(counts, func(t tally) string { return t.First }).Collect()
		}, func() (rows []tally) {
			users := map[string]map[string]bool{}
			for line := range lines(events) {
				level := jsonValue(line, "level")
				if users[level] == nil {
					users[level] = map[string]bool{}
				}
				users[level][jsonValue(line, "user")] = true
			}
			for _, level := range slices.Sorted(maps.Keys(users)) {
				rows = append(rows, tally{First: level, Second: len(users[level])})
			}
			return rows
		})
	}},
}

func millisTaken(line string) (int, error) {
	_, rest, ok := strings.Cut(line, "took=")
	if !ok {
		return 0, errors.New("no duration")
	}
	number, _, _ := strings.Cut(rest, "ms")
	return strconv.Atoi(number)
}

// jsonValue finds a key in a flat object that has no escapes. It gives "" if there is none.
func jsonValue(line, key string) string {
	_, rest, ok := strings.Cut(line, `"`+key+`":`)
	if !ok {
		return ""
	}
	if quoted, ok := strings.CutPrefix(rest, `"`); ok {
		value, _, _ := strings.Cut(quoted, `"`)
		return value
	}
	return rest[:strings.IndexAny(rest, ",}")]
}

func commonestFirst(a, b tally) int {
	return cmp.Or(cmp.Compare(b.Second, a.Second), cmp.Compare(a.First, b.First))
}

// commonest is for the loops.
func commonest(counts map[string]int, k int) []tally {
	rows := make([]tally, 0, len(counts))
	for key, n := range counts {
		rows = append(rows, tally{First: key, Second: n})
	}
	slices.SortFunc(rows, commonestFirst)
	return rows[:min(k, len(rows))]
}
