package ranges_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rangefuse/rangefuse/cpu"
	"github.com/rangefuse/rangefuse/ranges"
)

func folded[T any](acc T, xs []T, op func(T, T) T) T {
	for _, x := range xs {
		acc = op(acc, x)
	}
	return acc
}

// foldsInOrder checks op against a plain loop, everywhere that takes an operator.
func foldsInOrder(t *testing.T, w way, xs []int, op func(int, int) int) {
	t.Helper()
	const init, size = 7, 1000
	var chunks, keyed []int
	for chunk := range slices.Chunk(xs, size) {
		chunks = append(chunks, folded(init, chunk, op))
	}
	for key := range 2 {
		values := tabulate((len(xs)+1-key)/2, func(i int) int { return xs[2*i+key] })
		keyed = append(keyed, folded(values[0], values[1:], op))
	}
	for _, r := range []ranges.Range[int]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
		expect(t, w, r.Reduce(init, op), folded(init, xs, op))
		expectAll(t, w, r.Scan(op), scanned(xs, op)...)
		expectAll(t, w, r.ExclusiveScan(init, op), scanned(append([]int{init}, xs[:len(xs)-1]...), op)...)
		expectAll(t, w, r.Chunk(size).Reduce(init, op), chunks...)
		byKey := ranges.ReduceByKey(ranges.Enumerate(r),
			func(p ranges.Pair[int, int]) int { return p.First % 2 }, func(p ranges.Pair[int, int]) int { return p.Second }, op)
		expectAll(t, w, ranges.Transform(byKey, func(p ranges.Pair[int, int]) int { return p.Second }), keyed...)
	}
}

// unlifted returns op as a func that has an effect.
func unlifted[T any](op func(T, T) T) func(T, T) T {
	var calls atomic.Int64
	return func(a, b T) T { calls.Add(1); return op(a, b) }
}

var folds = map[string]func(int, int) int{
	"sum of squares": func(sum, x int) int { return sum + x*x },
	"hash":           func(h, x int) int { return h*31 + x },
	"count":          func(n, _ int) int { return n + 1 },
	"count of the rare": func(n, x int) int {
		if x > 1e9 {
			n++
		}
		return n
	},
	"balance that stops at 0": func(sum, x int) int { return max(sum+x, 0) },
}

func TestPromise2AFoldGivesTheSequentialResult(t *testing.T) {
	xs := tabulate(orIfShort(20_000, 3000), func(i int) int { return min(i/1500, 1) * (i*7%11 - 6) }) // it starts with zeros
	xs[len(xs)-100] = 2e9
	eachWay(t, func(t *testing.T, w way) {
		rare := make([]int, 10_000) // no part of it by itself shows that the balance isn't associative
		rare[0], rare[6789] = 9, -4
		for _, op := range []func(int, int) int{folds["balance that stops at 0"], unlifted(folds["balance that stops at 0"])} {
			expectAll(t, w, ranges.From(rare).Scan(op), scanned(rare, op)...)
			expect(t, w, ranges.From(rare).Reduce1(op), 5)
		}
		large := slices.Repeat([]int{1 << 30}, 100)
		expect(t, w, ranges.From(large).Reduce(0, func(sum, x int) int { return sum + int(int32(x)) }), 100<<30)
		for name, op := range folds {
			foldsInOrder(t, way{w.name + ", " + name, w.opts}, xs, op)
			foldsInOrder(t, way{w.name + ", unlifted " + name, w.opts}, xs, unlifted(op))
		}
		expect(t, w, of(2, 2, 2).Reduce(0, folds["sum of squares"]), 12)
		expect(t, w, of[int]().Reduce(5, folds["count"]), 5)
		expectAll(t, w, of(1, 2, 3, 4).Slide(3).Reduce(0, folds["sum of squares"]), 14, 29)
		expectAll(t, w, of(3, 0, 0, 4, 5).Split(0).Reduce(1, folds["sum of squares"]), 10, 1, 42)

		next := [][2]int{{1, 2}, {2, 0}, {0, 1}} // a state is no input, so a regrouped step panics
		inputs := tabulate(5000, func(i int) int { return i * i / 3 % 2 })
		step := func(state, input int) int { return next[state][input] }
		expect(t, w, ranges.From(inputs).Reduce(0, step), folded(0, inputs, step))
		expect(t, w, ranges.From(inputs).Reduce(0, unlifted(step)), folded(0, inputs, step))

		floats, smooth := tabulate(5000, func(i int) float64 { return math.Sin(float64(i)) }), func(s, x float64) float64 { return 0.9*s + 0.1*x }
		expect(t, w, ranges.From(floats).Reduce(0, smooth), folded(0, floats, smooth))
	})
}

func TestPromise2AFloatOperatorThatIsNearlyAssociative(t *testing.T) {
	most := func(most, x float64) float64 {
		if x > most {
			return x
		}
		return most
	}
	rising := tabulate(10_000, func(i int) float32 { return 100 + float32(i)/1000 })
	eachWay(t, func(t *testing.T, w way) {
		for _, op := range []func(float64, float64) float64{most, unlifted(most)} {
			for _, at := range []int{0, 2, 64, 4096} {
				xs := slices.Repeat([]float64{1}, at+2)
				xs[at], xs[at+1] = math.NaN(), 99
				r := ranges.From(xs)
				expect(t, w, r.Reduce(0, op), 99)
				expectAll(t, w, r.Chunk(at+2).Reduce(0, op), 99)
				byKey := ranges.ReduceByKey(of(0.0).Concat(r), func(float64) int { return 0 }, func(x float64) float64 { return x }, op)
				expectAll(t, w, ranges.Transform(byKey, func(p ranges.Pair[int, float64]) float64 { return p.Second }), 99)
			}
		}
		decay := func(s, x float32) float32 { return 0.9999*s + x }
		for _, op := range []func(float32, float32) float32{decay, unlifted(decay)} {
			expect(t, w, ranges.From(rising).Reduce(100, op), folded(100, rising, decay))
		}
	})
}

func TestAFoldIsInThePlanAndAnErrorUnderStrict(t *testing.T) {
	needLifting(t)
	xs := ranges.From(tabulate(10_000, func(i int) int { return i%9 - 5 }))
	for name, op := range folds {
		q := xs.Reduce(0, op)
		if name == "balance that stops at 0" { // which is associative until there is a withdrawal
			expect(t, way{}.strictly(), of(1, 2, 3).Reduce(0, op), 6)
			expectError(t, way{}.strictly(), q, nil, "Reduce at operators_test.go", "isn't associative")
		}
		if plan, err := q.Plan(); err != nil || !strings.Contains(plan.String(), "Reduce folds in order, since its operator isn't associative: op(op(") {
			t.Errorf("%s: got %v and the plan\n%v", name, err, plan)
		}
		expectError(t, way{}.strictly(), q, nil, "isn't associative")
		expectError(t, way{}.strictly(), xs.Chunk(50).Scan(op).Join().Collect(), nil, "Scan at", "isn't associative")
		expectError(t, way{}.strictly(), ranges.ReduceByKey(xs, isEven, func(x int) int { return x }, op).Count(), nil, "isn't associative")
	}
}

func TestASoundOperatorIsNotAccused(t *testing.T) {
	type mean struct{ n, mean float64 }
	const n, prime = 20_000, 1_000_003
	positive := tabulate(n, func(i int) int { return (i*i+1)%prime*6 + 6 })
	eachWay(t, func(t *testing.T, w way) {
		w = w.strictly()
		for _, op := range []func(int, int) int{
			func(a, b int) int { return a * b % prime },
			func(a, b int) int { return min(a+b, 1e10) },
			func(a, b int) int {
				for b != 0 {
					a, b = b, a%b
				}
				return a
			},
		} {
			expect(t, w, ranges.From(positive).Reduce(6, op), folded(6, positive, op))
			expectAll(t, w, ranges.From(positive).Scan(op), scanned(positive, op)...)
		}
		means := ranges.Transform(ranges.Iota(0, n), func(i int) mean { return mean{1, 1e6 + float64(i)} })
		merged := means.Reduce1(func(a, b mean) mean { return mean{a.n + b.n, (a.n*a.mean + b.n*b.mean) / (a.n + b.n)} })
		if got, err := merged.Run(t.Context(), w.opts...); err != nil || math.Abs(got.mean-(1e6+(n-1)/2.0)) > 1e-6 {
			t.Errorf("got the mean %v, %v", got, err)
		}
	})
}

func TestAnOperatorThatIsNotLiftedStaysParallel(t *testing.T) {
	const n = 1 << 20
	var calls atomic.Int64
	var first sync.Once
	overtaken := make(chan struct{})
	add := func(a, b int) int {
		if calls.Add(1); b == 2 {
			<-overtaken
		} else if b == 3 {
			first.Do(func() { close(overtaken) })
		}
		return a + b
	}
	xs := slices.Repeat([]int{1 << 10}, n)
	xs[100], xs[5000] = 2, 3
	expect(t, way{"2 workers", on(cpu.Device{Workers: 2})}, ranges.From(xs).Reduce(0, add), (n-2)<<10+5)
	if calls.Load() > 2*n+n/8 {
		t.Errorf("%d calls for %d elements", calls.Load(), n)
	}
}

func TestAFoldOfStringsThatShowsOnOneElementIsALoops(t *testing.T) {
	type tally struct {
		text string
		n    int
	}
	words := tabulate(4000, strconv.Itoa)
	words[2345], words[3001] = "clear", "3"
	operators := []func(a, b string) string{
		func(a, b string) string {
			if b == "clear" {
				return ""
			}
			return a + b
		},
		func(a, b string) string {
			if len(b) == 1 && strings.HasPrefix(a, "0123") && strings.Contains(a[:min(len(a), 10)], b) {
				return a
			}
			return a + b
		},
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, op := range operators {
			want := words[0]
			for _, word := range words[1:] {
				want = op(want, word)
			}
			expect(t, w, ranges.From(words).Reduce1(op), want)
			tallies := ranges.Transform(ranges.From(words), func(word string) tally { return tally{word, 1} })
			expect(t, w, tallies.Reduce1(func(a, b tally) tally { return tally{op(a.text, b.text), a.n + b.n} }), tally{want, len(words)})
		}
	})
}

func TestAConcatenationStaysParallel(t *testing.T) {
	needLifting(t)
	words := tabulate(4000, strconv.Itoa)
	inOrder := func(q ranges.Query[string]) bool {
		expect(t, way{}, q, strings.Join(words, ", "))
		plan, err := q.Plan()
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(plan.String(), "Reduce1 folds from left to right")
	}
	if inOrder(ranges.From(words).Reduce1(func(a, b string) string { return a + ", " + b })) {
		t.Error("a concatenation folds in order")
	}
	if !inOrder(ranges.From(words).Reduce1(func(a, b string) string { return strings.TrimSpace(a) + ", " + b })) {
		t.Error("the plan doesn't say that another operator folds in order")
	}
}

func TestAnOperatorMayChangeItsFirstOperand(t *testing.T) {
	parts := tabulate(1000, func(i int) []int { return append(make([]int, 0, 4), i) })
	eachWay(t, func(t *testing.T, w way) {
		expect(t, w, ranges.From(parts).Reduce(nil, func(all, part []int) []int { return append(all, 2*part[0]) }), tabulate(1000, func(i int) int { return 2 * i }))
	})
}

func TestPromise5FloatTotalsCombineOnlyNeighbours(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		expect(t, w, ranges.From(slices.Repeat([]float64{2, 0.5}, 50_000)).Reduce(1, func(a, b float64) float64 { return a * b }), 1)
		expect(t, w, ranges.From(slices.Repeat([]float32{2, 0.5}, 50_000)).Reduce(1, func(a, b float32) float32 { return a * b }), 1)
		expect(t, w, ranges.Sum(ranges.From(slices.Repeat([]float32{3e38, -3e38}, 32))), 0)
	})
}
