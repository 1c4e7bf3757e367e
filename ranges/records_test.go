//go:build !fewtypes

package ranges_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

type customer struct {
	name string
	next *customer
}

type purchase struct {
	id     int
	state  string
	placed time.Time
	items  []int
	tags   []string
	by     *customer
	note   any
	wide   [100]int16
}

func purchases(n int) []purchase {
	zones := []*time.Location{time.UTC, time.FixedZone("", 5*3600)}
	return tabulate(n, func(i int) purchase {
		p := purchase{id: i, state: []string{"paid", "", "pair", "refunded"}[i*i/3%4], items: upTo(5)[:i%4]}
		p.placed, p.wide[99] = time.Unix(1.7e9+int64(i)*40_000, int64(i)).In(zones[i%2]), int16(i)
		if i%3 > 0 {
			p.by, p.tags, p.note = &customer{name: fmt.Sprint(i)}, []string{"a", fmt.Sprint(i % 10)}, i
		}
		return p
	})
}

func TestFuncsOfRecordsLift(t *testing.T) {
	all, state, noon := purchases(orIfShort(3000, 700)), strings.Clone("pair"), time.Unix(1.71e9, 0)
	eachWay(t, func(t *testing.T, w way) {
		for _, keep := range []func(purchase) bool{
			func(p purchase) bool { return p.wide[99]%5 == 0 },
			func(p purchase) bool { return p.state == "paid" && p.placed.Month() == time.February },
			func(p purchase) bool { return p.state == state || p.state > "q" },
			func(p purchase) bool { return p.placed.After(noon) && p.placed.Sub(noon) < 1000*time.Hour },
			func(p purchase) bool { return p.placed.Hour() < 6 || p.placed.Weekday() == time.Monday },
			func(p purchase) bool { return slices.Contains(p.items, 2) },
			func(p purchase) bool { return len(p.tags) > 1 && p.tags[1] == "7" },
			func(p purchase) bool { return p.by != nil && strings.HasSuffix(p.by.name, "1") },
			func(p purchase) bool { return p.note == nil },
		} {
			want := slices.DeleteFunc(slices.Clone(all), func(p purchase) bool { return !keep(p) })
			expect(t, onTheHost(w), ranges.From(all).Filter(keep).Count(), len(want))
			expectAll(t, onTheHost(w), ranges.From(all).Filter(keep), want...)
			expectAll(t, w, ranges.FromSeq(slices.Values(all)).Filter(keep).Drop(1).Take(5), want[1:6]...)
		}
		runs := slices.CompactFunc(slices.Clone(all), func(a, b purchase) bool { return a.state == b.state })
		expect(t, onTheHost(w), ranges.From(all).ChunkBy(func(a, b purchase) bool { return a.state == b.state }).Count(), len(runs))
		expect(t, onTheHost(w), ranges.Sum(ranges.Transform(of(make([]int, 1, 7), nil), func(s []int) int { return cap(s) })), 7)
	})
}

func TestPromise8ALiftNeverFollowsABadPointer(t *testing.T) {
	all := purchases(500)
	initial := func(p purchase) bool { return p.state != "" && p.state[0] == 'p' }
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.From(all).Drop(1).Filter(func(p purchase) bool { return p.by.name == "" }).Count(), nil, "nil pointer")
		expectError(t, w, ranges.From(all).Filter(func(p purchase) bool { return p.by != nil && p.by.next.name == "" }).Count(), nil, "nil pointer")
		expectError(t, w, ranges.Gather(ranges.From(all), of(1, 1<<40, -1<<40)).Filter(initial).Count(), nil, "out of range")
		expect(t, w, ranges.From(all[:4]).Concat(ranges.From(all[:3])).Filter(initial).Count(), 4)
	})
}

func TestATimeInAnotherPeriodOfItsZoneIsLeftToTheRealFunc(t *testing.T) {
	zone, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Skip(err)
	}
	times, want := make([]time.Time, 400), 0
	for i := range times {
		times[i] = time.Unix(1.7e9+int64(i)*86400, 0).In(zone)
		want += times[i].Hour()
	}
	expect(t, way{}, ranges.Sum(ranges.Transform(ranges.From(times), time.Time.Hour)), want)
}

func TestALoopThatWaitsOnAnElementIsNotLifted(t *testing.T) {
	flag := new(int32)
	time.AfterFunc(time.Millisecond, func() { atomic.StoreInt32(flag, 1) })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	n, err := of(flag).Filter(func(p *int32) bool {
		for atomic.LoadInt32(p) == 0 { //nolint:revive // it waits
		}
		return true
	}).Count().Run(ctx)
	if n != 1 || err != nil {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestAFuncThatIsNotLiftedSeesOnlyTheGroupsThatReachIt(t *testing.T) {
	var text strings.Builder
	for i := range orIfShort(20_000, 3000) {
		fmt.Fprint(&text, strings.Repeat("x", i%7), i, []string{"\n", "\r\n", "\n\n"}[i%3])
	}
	text.WriteString("last 7")
	lines := strings.Split(strings.ReplaceAll(text.String(), "\r", ""), "\n")
	long := slices.DeleteFunc(slices.Clone(lines), func(s string) bool { return len(s) < 5 })
	want := slices.DeleteFunc(slices.Clone(long), func(s string) bool { return !strings.Contains(s, "7") })
	errLate := errors.New("late")
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range []func() ranges.Range[byte]{
			func() ranges.Range[byte] { return ranges.Text(text.String()) },
			func() ranges.Range[byte] { return ranges.FromReader(strings.NewReader(text.String())) },
		} {
			var calls atomic.Int64
			reaching := func() ranges.Groups[byte] {
				return ranges.Lines(source()).Filter(func(w []byte) bool { return len(w) >= 5 })
			}
			seven := func(w []byte) bool { calls.Add(1); return slices.Contains(w, '7') }
			if expect(t, w, ranges.Strings(reaching().Filter(seven)).Collect(), want); calls.Load() != int64(len(long)) {
				t.Errorf("%s: %d calls for %d lines", w.name, calls.Load(), len(long))
			}
			expect(t, w, ranges.Strings(reaching().Filter(seven).Drop(2).Take(3)).Collect(), want[2:5])
			expect(t, w, reaching().Take(len(long)-1).Filter(seven).Count(), len(want)-1)
			expect(t, w, ranges.Strings(reaching()).Filter(func(s string) bool { return strings.Contains(s, "7") }).Collect(), want)

			failing := func() ranges.Range[string] {
				return ranges.TryTransform(ranges.Strings(reaching()), func(s string) (string, error) {
					if s == want[100] || s == "last 7" {
						return "", errLate
					}
					return s, nil
				})
			}
			before := slices.Index(long, want[100])
			expect(t, w, failing().Take(before).Collect(), long[:before])
			expectError(t, w, failing().Take(before+1).Count(), errLate, "TryTransform")

			calls.Store(0) // a fault in generated code must not have the func called again
			first := ranges.Lines(source()).Filter(func(w []byte) bool { return len(w) > 0 && w[len(w)/9*9] != 0 })
			if expectError(t, w, first.Filter(seven).Count(), nil, "out of range"); calls.Load() > int64(len(lines)) {
				t.Errorf("%s: %d calls for %d lines", w.name, calls.Load(), len(lines))
			}
		}
	})
}

func TestThePlanSaysWhatIsLeftToGo(t *testing.T) {
	needLifting(t)
	lines := ranges.Strings(ranges.Lines(ranges.Text("a b\nc")))
	words := strings.Fields("secret token")
	for want, keep := range map[string]func(string) bool{
		"faster called": func(s string) bool {
			return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(s, word) })
		},
		"many branches in a loop over text": func(s string) bool {
			for depth := 0; len(s) > 0; s = s[1:] {
				switch c := s[0]; {
				case c == '(' || c == '[' || c == '{':
					depth = depth*4 + int(c%3) + 1
				case (c == ')' || c == ']' || c == '}') && depth%4 != int(c%3)+1:
					return false
				case c == '\\' && len(s) > 1:
					s, depth = s[1:], depth^int(s[1])
				case c > 'z':
					depth /= 5
				}
			}
			return true
		},
		"only Go can store a string": func(s string) bool { return len(s) > 1 },
	} {
		plan, err := lines.Filter(keep).Collect().Plan(ranges.Strict())
		if err != nil || len(plan.Passes) != 1 || !strings.Contains(plan.String(), " and Go, because ") ||
			!strings.Contains(plan.String(), want) || plan.Passes[0].Source() == "" {
			t.Errorf("got %v and a plan without %q:\n%v", err, want, plan)
		}
	}
}

func TestGeneratedCodeReadsRecordsWhileTheCollectorRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ctx.Err() == nil {
			runtime.GC()
		}
	}()
	fresh := ranges.FromSeq(func(yield func(string) bool) {
		for i := 0; i < 50_000 && yield(fmt.Sprint(i)); i++ {
		}
	})
	want := tabulate(5000, func(i int) string { return fmt.Sprint(10*i + 7) })
	expect(t, way{"2 workers", on(cpu.Device{Workers: 2})}, fresh.Filter(func(s string) bool { return s[len(s)-1] == '7' }).Collect(), want)
}

func TestAFuncThatReadsMuchOfALargeElementIsCalled(t *testing.T) {
	type row struct {
		name  string
		cells [40]int
	}
	rows := tabulate(3000, func(i int) row { return row{strconv.Itoa(i), [40]int{0: i % 17, 39: i * i % 101}} })
	total := func(r row) (sum int) {
		for _, cell := range r.cells {
			sum += cell
		}
		return sum
	}
	byLast := func(a, b row) int { return a.cells[39] - b.cells[39] }
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, ranges.Transform(ranges.From(rows), total), mapped(rows, total)...)
		expect(t, w, ranges.From(rows).MaxFunc(byLast), slices.MaxFunc(rows, byLast))
	})
	needLifting(t)
	if plan, err := ranges.Sum(ranges.Transform(ranges.From(rows), total)).Plan(ranges.Strict()); err != nil || !strings.Contains(plan.String(), "a large element") {
		t.Errorf("got %v and the plan %v", err, plan)
	}
}
