package ranges_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// These tests are of passes that generated code and Go share.

// eachSource runs test on text as a slice, and as a stream.
func eachSource(text string, test func(source func() ranges.Range[byte])) {
	test(func() ranges.Range[byte] { return ranges.Text(text) })
	test(func() ranges.Range[byte] { return ranges.FromReader(strings.NewReader(text)) })
}

func TestGoTakesAStepBetweenVectorSteps(t *testing.T) {
	notThird, even := func(x int) bool { return x%3 != 0 }, func(x int) bool { return x%2 == 0 }
	digits := func(x int) int { return len(strconv.Itoa(x * x)) }
	eachWay(t, func(t *testing.T, w way) {
		for _, n := range []int{0, 1, 63, 64, 65, 5000} {
			var calls atomic.Int64
			xs := tabulate(n, func(i int) int { return i })
			r := ranges.From(xs).Filter(notThird).Transform(func(x int) int { calls.Add(1); return digits(x) }).Filter(even)
			want := filtered(mapped(filtered(xs, notThird), digits), even)
			if expect(t, w, ranges.Sum(r.Transform(func(x int) int { return x + 1 })), fold(len(want), want, ranges.Add)); int(calls.Load()) != len(filtered(xs, notThird)) {
				t.Errorf("%d calls for %d elements", calls.Load(), len(filtered(xs, notThird)))
			}
			expect(t, w, r.Stride(2).Take(9).Collect(), strided(want[:min(18, len(want))], 2))
		}
	})
}

func TestThePlanShowsAStepInGo(t *testing.T) {
	needLifting(t)
	digit := regexp.MustCompile(`\d`)
	matching := ranges.Lines(ranges.Text("a\n1")).Filter(digit.Match)
	plan, err := ranges.Sum(ranges.TransformGroups(matching, func(w []byte) int { return int(w[0]) })).Plan()
	if err != nil || len(plan.Passes) != 1 || !strings.Contains(plan.String(), " and Go, because the func of Filter isn't lifted") {
		t.Errorf("got %v and\n%v", err, plan)
	}
}

func TestAStreamThatReadsAMapMayEndInATable(t *testing.T) {
	lines := tabulate(20_000, func(i int) string { return strconv.Itoa(i * i % 7000) })
	kinds := map[string]int{}
	for _, line := range lines[:3000] { // so many that the first batches don't repay a copy
		kinds[line] = len(kinds) % 5
	}
	kindOf := func(line string) int { return kinds[line] }
	counts := func() ranges.Range[ranges.Pair[int, int]] {
		return ranges.CountBy(ranges.Strings(ranges.Lines(ranges.FromReader(strings.NewReader(strings.Join(lines, "\n"))))), kindOf)
	}
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, counts(), reducedByKey(mapped(lines, kindOf), one, ranges.Add)...)
	})
	needLifting(t)
	if plan, err := counts().Collect().Plan(); err != nil || plan.Passes[0].Source() == "" {
		t.Errorf("got %v and\n%v", err, plan)
	}
}

func TestRareArgumentsGoToTheRealFunc(t *testing.T) {
	odd := []string{"0x1p-2", "1e400", "1_0", "-Inf", "", "1.7976931348623157e308", "0.30000000000000004", "É", "ǅ", "\xff"}
	rng := rand.New(rand.NewPCG(1, 2))
	value := func(s string) float64 {
		if x, err := strconv.ParseFloat(s, 64); err == nil {
			return x
		}
		return float64(strings.Count(strings.ToLower(s), "é"))
	}
	for _, oneIn := range []int{1, 7, 1000} {
		lines := tabulate(3000, func(i int) string {
			if rng.IntN(oneIn) == 0 || i == 2999 {
				return odd[rng.IntN(len(odd))] + odd[3][:i/2999]
			}
			return fmt.Sprintf("%.2f", rng.NormFloat64()*100)
		})
		want := mapped(lines, value)
		eachWay(t, func(t *testing.T, w way) {
			expectAll(t, w, ranges.Transform(ranges.From(lines), value), want...)
			eachSource(strings.Join(lines, "\n"), func(source func() ranges.Range[byte]) {
				values := ranges.Transform(ranges.Strings(ranges.Lines(source())), value)
				expect(t, w, values.Filter(func(x float64) bool { return x > 0 }).Collect(), filtered(want, func(x float64) bool { return x > 0 }))
			})
		})
	}
}

func TestTheEarliestFailureEndsAMixedPass(t *testing.T) {
	const n = 2000
	eachWay(t, func(t *testing.T, w way) {
		for _, bad := range []int{0, 1, 15, 16, 777, n - 2, n - 1} {
			lines := tabulate(n, func(i int) string { return strconv.Itoa(i) })
			lines[min(bad+1, n-1)], lines[n-1] = "later", "later"
			lines[bad] = "first"
			eachSource(strings.Join(lines, "\n"), func(source func() ranges.Range[byte]) {
				numbers := func() ranges.Range[int] {
					return ranges.TryTransform(ranges.Strings(ranges.Lines(source())), strconv.Atoi)
				}
				expectError(t, w, ranges.Sum(numbers()), strconv.ErrSyntax, `"first"`)
				expectError(t, w, numbers().Stride(n).Collect(), strconv.ErrSyntax, `"first"`)
				expectError(t, w, numbers().Take(bad+1).Count(), strconv.ErrSyntax, `"first"`)
				expect(t, w, ranges.Sum(numbers().Take(bad)), bad*(bad-1)/2)
				expect(t, w, numbers().Scan(ranges.Add).Take(bad).Collect(), tabulate(bad, func(i int) int { return i * (i + 1) / 2 }))
			})
		}
	})
}

func TestAFailureBeforeTheEndOfATakeIsKept(t *testing.T) {
	fails := func(x int) (int, error) { return strconv.Atoi([]string{"1", "late"}[min(x/40, 1)]) }
	eachWay(t, func(t *testing.T, w way) {
		for _, source := range []ranges.Range[int]{ranges.Iota(0, 99), ranges.FromSeq(slices.Values(tabulate(99, func(i int) int { return i })))} {
			for _, r := range []ranges.Range[int]{source, source.Scan(ranges.Larger), source.Filter(func(x int) bool { return x != 77 })} {
				sums := ranges.TryTransform(r, fails).Scan(ranges.Add)
				expect(t, w, sums.Take(40).Count(), 40)
				expect(t, w, ranges.Max(sums.TakeWhile(func(x int) bool { return x < 40 })), 39)
				expectError(t, w, sums.Take(41).Count(), strconv.ErrSyntax)
				expectError(t, w, ranges.Sum(sums.Take(60)), strconv.ErrSyntax)
			}
		}
	})
}

func TestGoexitInAStepIsAnError(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		r := ranges.Iota(0, 9000).Transform(func(x int) int {
			if x == 5000 {
				runtime.Goexit()
			}
			return x
		}).Filter(func(x int) bool { return x%2 == 0 })
		if _, err := ranges.Sum(r).Start(t.Context(), w.opts...).Wait(); !strings.Contains(fmt.Sprint(err), "Goexit") {
			t.Errorf("got error %v", err)
		}
	})
}

func TestWhatAStepAllocatesOutlivesTheCollector(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	t.Cleanup(cancel)
	go func() {
		for ctx.Err() == nil {
			runtime.GC()
		}
	}()
	label, tail := func(x int) string { return strings.Repeat(strconv.Itoa(x), 9) }, func(s string) string { return s[len(s)/2:] }
	seven := func(s string) bool { return s[len(s)-1] == '7' }
	xs := tabulate(orIfShort(20_000, 2000), func(i int) int { return i })
	want := filtered(mapped(mapped(xs, label), tail), seven)
	eachWay(t, func(t *testing.T, w way) {
		r := ranges.Transform(ranges.From(xs), label).Transform(tail).Filter(seven)
		expectAll(t, w, r, want...)
		expect(t, w, ranges.Max(r), slices.Max(want))
		expect(t, w, ranges.PairwiseTransform(r, func(a, _ string) int { return int(a[0]) }).Collect(), mapped(want[:len(want)-1], func(s string) int { return int(s[0]) }))
	})
}

func TestAStringOfAGroupIsACopy(t *testing.T) {
	type entry struct {
		name string
		size int
	}
	text := strings.Repeat("ab=1\ncde=22\n", 300) + "f=3"
	name := func(w []byte) string { return string(w[:bytes.IndexByte(w, '=')]) }
	want := mapped(bytes.Fields([]byte(text)), name)
	eachWay(t, func(t *testing.T, w way) {
		input := []byte(text)
		lines := ranges.Lines(ranges.From(input))
		names := ranges.TransformGroups(lines, name)
		var seen atomic.Pointer[string]
		plain, err1 := names.Collect().Run(t.Context(), w.opts...)
		fields, err2 := ranges.TransformGroups(lines, func(w []byte) entry { return entry{name(w), len(w)} }).Collect().Run(t.Context(), w.opts...)
		keys, err3 := ranges.CountBy(names, func(s string) string { return s[:1] }).Collect().Run(t.Context(), w.opts...)
		greatest, err4 := ranges.Max(names).Run(t.Context(), w.opts...)
		_, err5 := ranges.Transform(names.Take(1), func(s string) int { seen.Store(&s); return 1 }).Filter(func(x int) bool { return x > 0 }).Count().Run(t.Context(), w.opts...)
		if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
			t.Fatal(err)
		}
		clear(input)
		if !slices.Equal(plain, want) || !slices.Equal(mapped(fields, func(e entry) string { return e.name }), want) ||
			fmt.Sprint(keys) != "[{a 300} {c 300} {f 1}]" || greatest != "f" || *seen.Load() != "ab" {
			t.Errorf("a string has changed with the input: %q %#v %v %q %q", plain[0], fields[0], keys, greatest, *seen.Load())
		}
	})
}

func TestAFuncComparesWithCapturedStrings(t *testing.T) {
	words := tabulate(500, func(i int) string { return strconv.Itoa(i * 37) })
	one, prefix := words[100], []byte("11")
	eachWay(t, func(t *testing.T, w way) {
		for _, keep := range []func(string) bool{
			func(s string) bool { return s == one },
			func(s string) bool { return s == words[200] || s == "37" },
			func(s string) bool {
				return s > one && strings.HasPrefix(s, string(prefix)) || strings.Contains(s, words[2])
			},
		} {
			expect(t, w, ranges.Strings(ranges.Text(strings.Join(words, " ")).Split(' ')).Filter(keep).Count(), len(filtered(words, keep)))
		}
	})
}

func TestGroupsAreJoinedAfterSomeAreDropped(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	long, letter := func(w []byte) bool { return len(w)%3 != 1 }, func(c byte) bool { return c != 'b' }
	for _, n := range []int{1, 2, 70, 4000} {
		lines := tabulate(n, func(i int) []byte { return []byte(strings.Repeat("abc", 200)[i%3:][:rng.IntN(3+i%41*i%500)]) })
		want := filtered(lines, long)
		eachWay(t, func(t *testing.T, w way) {
			eachSource(string(bytes.Join(lines, []byte("\n")))+"\n", func(source func() ranges.Range[byte]) {
				some := func() ranges.Groups[byte] { return ranges.Lines(source()).Filter(long) }
				joined := bytes.Join(want, []byte(", "))
				expectAll(t, w, some().Join(), slices.Concat(want...)...)
				expectAll(t, w, some().JoinWith(',', ' '), joined...)
				expectAll(t, w, some().JoinWith(',', ' ').Take(50), joined[:min(50, len(joined))]...)
				expectAll(t, w, some().FilterEach(letter).Sizes(), mapped(want, func(w []byte) int { return len(filtered(w, letter)) })...)
				expect(t, w, some().FilterEach(letter).Collect(), mapped(want, func(w []byte) []byte { return filtered(w, letter) }))
			})
			names := mapped(lines, func(w []byte) string { return string(w) })
			pairs := filtered(slices.Collect(slices.Chunk(names, 2)), func(pair []string) bool { return len(pair[0])%2 == 0 })
			expectAll(t, w, ranges.From(names).Chunk(2).Filter(func(pair []string) bool { return len(pair[0])%2 == 0 }).Join(), slices.Concat(pairs...)...)
		})
	}
}

func TestAFuncMayChangeWhatAnEarlierOneHasRead(t *testing.T) {
	type user struct {
		name  string
		score int
	}
	type snapshot struct {
		of  *user
		was user
	}
	const n = 3000
	names := tabulate(n, func(i int) string { return fmt.Sprint("user number ", i) })
	eachWay(t, func(t *testing.T, w way) {
		snapshots := func() ranges.Range[snapshot] {
			users := tabulate(n, func(i int) *user { return &user{strings.Clone(names[i]), i} })
			positive := ranges.From(users).Filter(func(u *user) bool { return u.score >= 0 })
			return ranges.Transform(positive, func(u *user) snapshot { return snapshot{u, *u} })
		}
		change := func(s snapshot) int {
			if *s.of = (user{"changed", -1}); s.was.score == n/2 {
				runtime.GC()
			}
			return 1
		}
		name := func(s snapshot) string { return s.was.name }
		expectAll(t, w, ranges.Transform(snapshots().Filter(func(s snapshot) bool { return change(s) > 0 }), name), names...)
		expectAll(t, w, ranges.Transform(ranges.SortBy(snapshots(), change), name), names...)
		expectAll(t, w, ranges.Expand(snapshots(), change, func(s snapshot, _ int) string { return name(s) }), names...)
	})
}

func TestColumnsThatDifferOnlyAfterTheLastElementAreKeptApart(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		var calls atomic.Int64
		xs, isThree := ranges.From([]int{1, 2, 3, 4, 5, 6, 7, 8}), func(x int) bool { return x == 3 }
		sizes := xs.SplitFunc(isThree).Sizes().Transform(func(n int) int { calls.Add(1); return 10 * n })
		expect(t, w, ranges.Both(xs.Chunk(3).FilterEach(isThree).Take(1).Collect(), sizes.Collect()), ranges.Pair[[][]int, []int]{First: [][]int{{3}}, Second: []int{20, 50}})
		got, err := ranges.Both(xs.Chunk(4).FilterEach(isThree).Collect(), sizes.Collect()).Run(t.Context(), w.opts...)
		if fmt.Sprint(got) != "{[[3] []] [20 50]}" || err != nil {
			t.Errorf("got %v, %v", got, err)
		}
	})
}
