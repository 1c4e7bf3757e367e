package everyday

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/rangefuse/rangefuse/ranges"
)

// builds asks about what a CI server keeps: a compiler's log, the events of go test -json, and a coverage profile.
var builds = []Row{
	{"build warnings by directory and flag", func(in *Inputs) Ways {
		type kind struct{ dir, flag string }
		type row = ranges.Pair[kind, int]
		log := buildLog(in)
		isWarning := func(line string) bool { return strings.HasSuffix(line, "]") && strings.Contains(line, "warning:") }
		kindOf := func(line string) kind {
			file, _, _ := strings.Cut(line, ":")
			return kind{path.Dir(file), line[strings.LastIndexByte(line, '[')+1 : len(line)-1]}
		}
		return both(func() ranges.Query[[]row] {
			return ranges.CountBy(linesOf(log).Filter(isWarning), kindOf).Collect()
		}, func() (rows []row) {
			place := map[kind]int{}
			for line := range lines(log) {
				if isWarning(line) {
					*entry(&rows, place, kindOf(line))++
				}
			}
			return rows
		})
	}},
	{"build log written without colours", func(in *Inputs) Ways {
		log := buildLog(in)
		appendPlain := func(dst []byte, line string) []byte {
			for {
				before, after, found := strings.Cut(line, "\x1b[")
				dst = append(dst, before...)
				if !found {
					return append(dst, '\n')
				}
				_, line, _ = strings.Cut(after, "m")
			}
		}
		return written(func(w io.Writer) ranges.Query[int] {
			return ranges.WriteTo(ranges.FlatTransform(ranges.Strings(linesRead(log)), appendPlain), w)
		}, func(w io.Writer) error {
			s, out := scanner(log), bufio.NewWriter(w)
			for s.Scan() {
				_, _ = out.Write(appendPlain(out.AvailableBuffer(), s.Text()))
			}
			return cmp.Or(s.Err(), out.Flush())
		})
	}},
	{"build steps that failed", func(in *Inputs) Ways {
		log := buildLog(in)
		isError := func(line string) bool { return strings.Contains(line, "error:") }
		return both(func() ranges.Query[[]string] {
			steps := linesOf(log).ChunkBy(func(_, next string) bool { return !strings.HasPrefix(next, "==> ") })
			failed := steps.Filter(func(step []string) bool { return slices.ContainsFunc(step[1:], isError) })
			return failed.Transform(func(step []string) string { return strings.TrimPrefix(step[0], "==> ") }).Collect()
		}, func() (failed []string) {
			step, reported := "", false
			for line := range lines(log) {
				if name, ok := strings.CutPrefix(line, "==> "); ok {
					step, reported = name, false
				} else if !reported && isError(line) {
					failed, reported = append(failed, step), true
				}
			}
			return failed
		})
	}},
	{"build first error of each shape", func(in *Inputs) Ways {
		log, marker, quoted := buildLog(in), []byte("error:"), regexp.MustCompile(`'[^']*'`)
		shapeOf := func(line string) string {
			_, message, _ := strings.Cut(line, "error:")
			return strings.Map(func(r rune) rune {
				if unicode.IsDigit(r) {
					return -1
				}
				return r
			}, quoted.ReplaceAllString(message, "_"))
		}
		return tryBoth(func() ranges.Query[[]string] {
			failures := linesRead(log).Filter(func(line []byte) bool { return bytes.Contains(line, marker) })
			return ranges.DistinctBy(ranges.Strings(failures), shapeOf).Collect()
		}, func() (firsts []string, err error) {
			s, seen := scanner(log), map[string]bool{}
			for s.Scan() {
				if !bytes.Contains(s.Bytes(), marker) {
					continue
				}
				line := s.Text()
				if shape := shapeOf(line); !seen[shape] {
					seen[shape] = true
					firsts = append(firsts, line)
				}
			}
			return firsts, s.Err()
		})
	}},
	{"gotest flaky tests", func(in *Inputs) Ways {
		const passed, failed = 1, 2
		type row = ranges.Pair[string, uint8]
		events := testEvents(in)
		outcome := func(line string) uint8 {
			switch {
			case strings.Contains(line, `"Action":"pass"`):
				return passed
			case strings.Contains(line, `"Action":"fail"`):
				return failed
			}
			return 0
		}
		field := func(line, name string) string {
			_, rest, _ := strings.Cut(line, `"`+name+`":"`)
			value, _, _ := strings.Cut(rest, `"`)
			return value
		}
		nameOf := func(line string) string { return field(line, "Package") + "." + field(line, "Test") }
		return both(func() ranges.Query[[]string] {
			ends := linesOf(events).Filter(func(line string) bool { return outcome(line) != 0 })
			tests := ranges.ReduceByKey(ends, nameOf, outcome, func(a, b uint8) uint8 { return a | b })
			flaky := tests.Filter(func(r row) bool { return r.Second == passed|failed })
			return ranges.Sort(ranges.Transform(flaky, func(r row) string { return r.First })).Collect()
		}, func() (flaky []string) {
			outcomes := map[string]uint8{}
			for line := range lines(events) {
				if o := outcome(line); o != 0 {
					outcomes[nameOf(line)] |= o
				}
			}
			for name, o := range outcomes {
				if o == passed|failed {
					flaky = append(flaky, name)
				}
			}
			slices.Sort(flaky)
			return flaky
		})
	}},
	{"gotest slowest packages", func(in *Inputs) Ways {
		type event struct {
			Package string
			Elapsed float64
		}
		type row = ranges.Pair[string, time.Duration]
		events := testEvents(in)
		timed := func(line []byte) bool { return bytes.Contains(line, []byte(`"Elapsed"`)) }
		took := func(e event) time.Duration { return time.Duration(e.Elapsed * float64(time.Second)) }
		slower := func(a, b row) int { return cmp.Compare(b.Second, a.Second) }
		return tryBoth(func() ranges.Query[[]row] {
			ends := ranges.TryTransformGroups(linesRead(events).Filter(timed), func(line []byte) (e event, err error) {
				err = json.Unmarshal(line, &e)
				return e, err
			})
			return ranges.ReduceByKey(ends, func(e event) string { return e.Package }, took, ranges.Add).SortFunc(slower).Take(10).Collect()
		}, func() (rows []row, err error) {
			s, place := scanner(events), map[string]int{}
			for s.Scan() {
				if !timed(s.Bytes()) {
					continue
				}
				var e event
				if err := json.Unmarshal(s.Bytes(), &e); err != nil {
					return nil, err
				}
				*entry(&rows, place, e.Package) += took(e)
			}
			slices.SortStableFunc(rows, slower)
			return rows[:min(10, len(rows))], s.Err()
		})
	}},
	{"coverage files under 60 percent", func(in *Inputs) Ways {
		type statements struct{ covered, all int }
		type file = ranges.Pair[string, statements]
		profile := coverProfile(in)
		parse := func(line string) (file, error) {
			fields := strings.Fields(line)
			n, err := strconv.Atoi(fields[1])
			block := file{First: line[:strings.LastIndex(line, ":")], Second: statements{all: n}}
			if fields[2] != "0" {
				block.Second.covered = n
			}
			return block, err
		}
		poor := func(f file) bool { return 100*f.Second.covered < 60*f.Second.all }
		return tryBoth(func() ranges.Query[[]file] {
			blocks := ranges.TryTransform(linesOf(profile).Filter(func(line string) bool { return !strings.HasPrefix(line, "mode:") }), parse)
			return ranges.ReduceByKey(blocks,
				func(b file) string { return b.First },
				func(b file) statements { return b.Second },
				func(a, b statements) statements { return statements{a.covered + b.covered, a.all + b.all} }).Filter(poor).Collect()
		}, func() (files []file, err error) {
			place := map[string]int{}
			for line := range lines(profile) {
				if strings.HasPrefix(line, "mode:") {
					continue
				}
				block, err := parse(line)
				if err != nil {
					return nil, err
				}
				total := entry(&files, place, block.First)
				total.covered += block.Second.covered
				total.all += block.Second.all
			}
			return slices.DeleteFunc(files, func(f file) bool { return !poor(f) }), nil
		})
	}},
}

// buildLog has steps, each a line that begins with "==> " and then what a C compiler printed, in colour.
func buildLog(in *Inputs) string {
	return text(32*len(in.samples()), func(a author, i int) string {
		file := fmt.Sprintf("src/%s/%s.c", a.words[a.skewed(200)], a.word())
		place := fmt.Sprintf("%s:%d:%d:", file, 1+a.IntN(2000), 1+a.IntN(80))
		switch n := a.IntN(100); {
		case i == 0 || n < 4:
			return fmt.Sprintf("==> make %s-%d", a.word(), i)
		case n < 6:
			return fmt.Sprintf("%s \x1b[1;31merror:\x1b[0m %s '%s' in argument %d", place, a.phrase(1, 2), a.word(), 1+a.IntN(6))
		case n < 20:
			flag := a.oneOf("unused-variable", "sign-compare", "shadow", "conversion", "format", "deprecated-declarations")
			return fmt.Sprintf("%s \x1b[1;35mwarning:\x1b[0m %s '%s' [-W%s]", place, a.phrase(2, 6), a.word(), flag)
		case n < 45:
			return fmt.Sprintf("%5d |     %s = %s(%s);", 1+a.IntN(2000), a.word(), a.word(), a.word())
		case n < 70:
			return fmt.Sprintf("[%3d%%] \x1b[32mBuilding C object %s.o\x1b[0m", a.IntN(101), file)
		}
		return fmt.Sprintf("cc -O2 -Wall -Iinclude -c %s -o build/%s.o", file, file)
	})()
}

// testEvents has three lines for each run of a test: its start, its output and its end.
func testEvents(in *Inputs) string {
	return text(32*len(in.samples()), func(a author, i int) string {
		name, action, seconds := fmt.Sprint("TestCase", a.skewed(100)), "pass", a.ExpFloat64()/4
		if a.IntN(20) == 0 {
			action = a.oneOf("fail", "skip")
		}
		at := newYear.Add(time.Duration(i) * 137 * time.Millisecond).Format(time.RFC3339Nano)
		pkg := "example.com/app/" + a.words[a.skewed(300)]
		event := func(action, more string) string {
			return fmt.Sprintf(`{"Time":%q,"Action":%q,"Package":%q,"Test":%q%s}`, at, action, pkg, name, more)
		}
		output := fmt.Sprintf(`,"Output":"--- %s: %s (%.2fs)\n"`, strings.ToUpper(action), name, seconds)
		return event("run", "") + "\n" + event("output", output) + "\n" + event(action, fmt.Sprintf(`,"Elapsed":%.2f`, seconds))
	})()
}

// coverProfile has a line for each block: its file and place, its statements, and how often it ran. A file has about 50.
func coverProfile(in *Inputs) string {
	file, line := "", 0
	return text(32*len(in.samples()), func(a author, i int) string {
		if i == 0 {
			return "mode: count"
		}
		if file == "" || a.IntN(50) == 0 {
			file, line = fmt.Sprintf("example.com/app/%s/%s.go", a.word(), a.word()), 10
		}
		statements := 1 + a.skewed(8)
		line += statements + 2
		return fmt.Sprintf("%s:%d.%d,%d.2 %d %d", file, line-statements-1, 2+a.IntN(60), line, statements, min(a.IntN(3), 1)*(1+a.skewed(5000)))
	})()
}
