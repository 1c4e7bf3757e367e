package ranges_test

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"github.com/rangefuse/rangefuse/ranges"
)

// A keyed is a key and the position that it came from.
type keyed[K comparable] = ranges.Pair[K, int]

func keyOf[K comparable](p keyed[K]) K { return p.First }

func numberedKeys[K comparable](keys []K) []keyed[K] {
	return tabulate(len(keys), func(i int) keyed[K] { return keyed[K]{keys[i], i} })
}

// positions packs those of a match into an int. That of no element is -1.
func positions(left, right int) int { return left<<20 + right }

// leftJoined is LeftJoin with a map.
func leftJoined[K comparable](left, right []K) (all, found []int) {
	at := map[K][]int{}
	for j, key := range right {
		at[key] = append(at[key], j)
	}
	for i, key := range left {
		for _, j := range at[key] {
			all, found = append(all, positions(i, j)), append(found, positions(i, j))
		}
		if at[key] == nil {
			all = append(all, positions(i, -1))
		}
	}
	return all, found
}

func joinsOf[K comparable](t *testing.T, name string, key func(int) K) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		among := func(n, keys int) []K { return drawn(n, func(r *rand.Rand) K { return key(r.IntN(keys)) }) }
		eachWay(t, func(t *testing.T, w way) {
			for _, c := range [][2][]K{
				{nil, nil}, {among(9, 5), nil}, {nil, among(9, 5)},
				{among(3001, 900), tabulate(700, key)},
				{among(3001, 900), among(700, 400)},
				{among(5, 2), among(3000, 1)},
			} {
				all, found := leftJoined(c[0], c[1])
				a, b := numberedKeys(c[0]), numberedKeys(c[1])
				for _, left := range []ranges.Range[keyed[K]]{ranges.From(a), ranges.FromSeq(slices.Values(a))} {
					inner := ranges.InnerJoin(left, ranges.From(b), keyOf, keyOf)
					expectAll(t, w, ranges.Transform(inner, func(m ranges.Pair[keyed[K], keyed[K]]) int {
						return positions(m.First.Second, m.Second.Second)
					}), found...)
					expectAll(t, w, ranges.Transform(ranges.LeftJoin(left, ranges.From(b), keyOf, keyOf), func(m ranges.Match[keyed[K], keyed[K]]) int {
						if !m.Found && m.Second == (keyed[K]{}) {
							return positions(m.First.Second, -1)
						}
						return positions(m.First.Second, m.Second.Second)
					}), all...)
				}
			}
		})
	})
}

func TestJoinsAreThoseOfAMapOfSlices(t *testing.T) {
	joinsOf(t, "int", func(i int) int { return i << 33 })
	joinsOf(t, "string", func(i int) string { return "a key that may be long"[:i%23] + strconv.Itoa(i) })
}

func TestAJoinComparesFloatsAsAMapDoes(t *testing.T) {
	xs := of(math.NaN(), 0, math.Copysign(0, -1), 1)
	eachWay(t, func(t *testing.T, w way) { expect(t, w, ranges.InnerJoin(xs, xs, itself, itself).Count(), 5) })
}

func TestAJoinFindsOutOnEachRunWhetherKeysRepeat(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		right := []int{1, 2, 3}
		q := ranges.InnerJoin(ranges.Iota(0, 9), ranges.From(right), itself, itself).Count()
		expect(t, w, q, 3)
		right[0] = 3
		expect(t, w, q, 3)
		right[1] = 30
		expect(t, w, q, 2)
		expect(t, w, ranges.LeftJoin(ranges.Iota(0, 9), ranges.From(right), itself, itself).Count(), 10)
	})
}

func TestAJoinReadsEachInputOnce(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		var calls atomic.Int64
		counted := func(x int) int { calls.Add(1); return x % 10 }
		tens, plain := ranges.Iota(0, 20), func(x int) int { return x % 10 }
		expect(t, w, ranges.InnerJoin(ranges.Iota(0, 300), tens, counted, plain).Count(), 600)
		expect(t, w, ranges.InnerJoin(ranges.Iota(0, 300), tens, plain, counted).Count(), 600)
		expect(t, w, ranges.Both(ranges.Sum(ranges.Iota(0, 5).Transform(counted)), ranges.InnerJoin(tens, tens, plain, plain).Count()), ranges.Pair[int, int]{10, 40})
		if calls.Load() != 325 {
			t.Errorf("the keys of 325 elements took %d calls", calls.Load())
		}
		taken := 0
		expectAll(t, w, ranges.InnerJoin(counting(&taken), tens, plain, plain).Take(3), []ranges.Pair[int, int]{{0, 0}, {0, 10}, {1, 1}}...)
		taken = 0
		expect(t, w, ranges.InnerJoin(tens, counting(&taken).Take(20), plain, plain).Count(), 40)
		var yielded []int
		for m, err := range ranges.InnerJoin(ranges.Iota(0, 2), tens, plain, plain).Values(t.Context(), w.opts...) {
			if yielded = append(yielded, m.Second); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(yielded, []int{0, 10, 1, 11}) {
			t.Errorf("Values gave %v", yielded)
		}
	})
}

func TestManyMatchesAreNotStored(t *testing.T) {
	const n = 3000
	same := func(int) bool { return true }
	all := ranges.InnerJoin(ranges.Iota(0, n), ranges.Iota(0, n), same, same)
	expect(t, limited(1<<20), all.Count(), n*n)
	expect(t, limited(1<<20), ranges.Sum(ranges.Transform(all.Take(n*n/4), func(p ranges.Pair[int, int]) int { return p.Second })), n/4*n*(n-1)/2)
}

func TestAJoinIsOnePassBetweenAFilterAndATally(t *testing.T) {
	needLifting(t)
	type order struct{ customer, cents int }
	type customer struct {
		id   int
		city string
	}
	orders := tabulate(50_000, func(i int) order { return order{i % 100, i} })
	customers := tabulate(90, func(i int) customer { return customer{i, "town " + strconv.Itoa(i%2)} })
	type sale = ranges.Pair[order, customer]
	sales := ranges.InnerJoin(ranges.From(orders).Filter(func(o order) bool { return o.cents < 1000 }), ranges.From(customers),
		func(o order) int { return o.customer }, func(c customer) int { return c.id })
	q := ranges.CountBy(sales, func(s sale) string { return s.Second.city }).Collect()
	expect(t, limited(len(orders)*8).strictly(), q, []ranges.Pair[string, int]{{"town 0", 450}, {"town 1", 450}})
}

func TestTheEarliestFailureOfAJoinWins(t *testing.T) {
	in := ranges.Iota(0, 9000)
	eachWay(t, func(t *testing.T, w way) {
		expectError(t, w, ranges.InnerJoin(in, in, failingAt(4100), itself).Count(), nil, "InnerJoin at", "[4100]")
		expectError(t, w, ranges.LeftJoin(in, in, itself, failingAt(4100)).Count(), nil, "LeftJoin at", "[4100]")
		expectError(t, w, ranges.InnerJoin(of[any](1, []int{}), of[any](1), itself, itself).Count(), nil, "InnerJoin at", "unhashable")
		expect(t, w, ranges.InnerJoin(in, in, failingAt(4100), itself).Take(4100).Count(), 4100)
	})
}

func TestDistinctByAndGroupByKeyKeepTheOrderOfFirstSight(t *testing.T) {
	for _, c := range []struct{ n, keys int }{{0, 1}, {1, 1}, {9001, 7}, {orIfShort(70_001, 9001), 50_000}} {
		xs := numberedKeys(drawn(c.n, func(r *rand.Rand) string { return strconv.Itoa(r.IntN(c.keys)) }))
		groups := groupedByKey(xs, keyOf)
		firsts := mapped(groups, func(g []keyed[string]) keyed[string] { return g[0] })
		eachWay(t, func(t *testing.T, w way) {
			for _, r := range []ranges.Range[keyed[string]]{ranges.From(xs), ranges.FromSeq(slices.Values(xs))} {
				expectAll(t, w, ranges.DistinctBy(r, keyOf), firsts...)
				expect(t, w, ranges.GroupByKey(r, keyOf).Collect(), groups)
			}
		})
	}
}

func TestDistinctByPassesElementsOnAsItFindsThem(t *testing.T) {
	broken := errors.New("broken")
	eachWay(t, func(t *testing.T, w way) {
		tens := func(x int) int { return x / 10 }
		expectAll(t, w, ranges.DistinctBy(counting(new(int)), tens).Take(3), 0, 10, 20)
		expectAll(t, w, ranges.DistinctBy(ranges.Iota(0, 9000), failingAt(25)).Drop(23).Take(2), 23, 24)
		if !isNaive(w) {
			expectAll(t, w, ranges.DistinctBy(ranges.Iota(0, 1<<40), tens).Take(3), 0, 10, 20)
			expectValues(t, w, ranges.DistinctBy(ranges.TryTransform(ranges.Iota(0, 9000), func(x int) (int, error) {
				if x == 25 {
					return 0, broken
				}
				return x, nil
			}), tens), []int{0, 10, 20}, broken)
		}
	})
}

func TestATakeOfMatchesOrOfGroupsCutsNoSortShort(t *testing.T) {
	self, fifth := func(x int) int { return x }, func(x int) int { return x % 5 }
	eachWay(t, func(t *testing.T, w way) {
		left, right := of(1, 2, 3, 1), of(3, 1, 2, 1)
		expectAll(t, w, ranges.InnerJoin(left, right, self, self).Take(1), ranges.Pair[int, int]{First: 1, Second: 1})
		expect(t, w, ranges.LeftJoin(left, right, self, self).Take(3).Count(), 3)
		expectAll(t, w, ranges.GroupBy(ranges.Iota(0, 40), fifth).Take(3).Sizes(), 8, 8, 8)
		expectAll(t, w, ranges.GroupByKey(ranges.Iota(0, 40), fifth).Take(3).Sizes(), 8, 8, 8)
	})
}

func TestASecondRangeThatCanBeHadOnlyOnce(t *testing.T) {
	type ints = ranges.Range[int]
	broken, xs := errors.New("broken"), tabulate(2000, func(i int) int { return i % 700 })
	itself := func(x int) int { return x }
	matched := func(left, right ints) ints {
		return ranges.Transform(ranges.InnerJoin(left, right, itself, itself), func(p ranges.Pair[int, int]) int { return p.Second })
	}
	loop := func(left, right []int) (both []int) {
		for _, x := range left {
			both = append(both, slices.DeleteFunc(slices.Clone(right), func(y int) bool { return y != x })...)
		}
		return both
	}
	read := func(xs []int) ints {
		return ranges.TryTransform(ranges.Strings(ranges.Lines(readerOf(strings.Join(mapped(xs, strconv.Itoa), "\n")))), strconv.Atoi)
	}
	unique, repeated := xs[100:700], xs[500:1300]
	eachWay(t, func(t *testing.T, w way) {
		for _, first := range [][]int{unique, repeated} {
			expect(t, w, matched(read(xs), read(first)).Count(), len(loop(xs, first)))
			for _, second := range [][]int{unique, repeated} {
				expectAll(t, w, matched(matched(read(xs), read(first)), read(second)), loop(loop(xs, first), second)...)
				expectAll(t, w, matched(read(xs), matched(read(first), read(second))), loop(xs, loop(first, second))...)
			}
			shared := read(first)
			expectAll(t, w, matched(shared, shared), loop(first, first)...)

			var calls atomic.Int64
			q := matched(ranges.From(xs), ranges.From(first).Transform(func(y int) int { calls.Add(1); return y })).Collect()
			for run := 1; run <= 2; run++ {
				if expect(t, w, q, loop(xs, first)); calls.Load() != int64(run*len(first)) {
					t.Errorf("after %d runs the func has had %d calls, want %d for each", run, calls.Load(), len(first))
				}
			}
		}
		failing := func() ints {
			return ranges.Transform(ranges.FromReader(io.MultiReader(strings.NewReader("ab"), iotest.ErrReader(broken))), func(c byte) int { return int(c) })
		}
		expectError(t, w, matched(read(xs), failing()).Count(), broken)
	})
	if plan, err := ranges.Sum(matched(read(xs), read(unique))).Plan(); err != nil || len(plan.Passes) != 2 {
		t.Errorf("got %v and %v, want a pass over each range", err, plan)
	}
}

func TestNothingRestsOnAGuessThatIsWrong(t *testing.T) {
	matches := func(right ranges.Range[int], key func(int) int) ranges.Range[int] {
		return ranges.Transform(ranges.InnerJoin(of(1, 2), right, itself, key), func(p ranges.Pair[int, int]) int { return p.Second })
	}
	eachWay(t, func(t *testing.T, w way) {
		for _, right := range []ranges.Range[int]{of(1, 1, 2, 2), ranges.FromSeq(slices.Values([]int{1, 1, 2, 2}))} {
			expectAll(t, w, matches(right, itself).Slide(3).Reduce(0, ranges.Add), 4, 5)
			expectAll(t, w, matches(right, itself).Drop(2), 2, 2)
			expect(t, w, matches(right, itself).Drop(3).Count(), 1)
			expectAll(t, w, ranges.ReplicateBy(matches(right, itself), of(1, 0, 0, 2)), 1, 2, 2)
		}
	})
	expectError(t, limited(8<<20), matches(counting(new(int)), func(x int) int { return 6 / x }).Count(), nil, "divide by zero")
}

func TestAJoinWithATallyOfItsOwnKeys(t *testing.T) {
	type tally = ranges.Pair[string, int]
	words := tabulate(3000, func(i int) string { return strconv.Itoa(i * i % 97) })
	counts := map[string]int{}
	for _, word := range words {
		counts[word]++
	}
	joined := func(key func(tally) string) ranges.Range[int] {
		all := ranges.FromSeq(slices.Values(words))
		common := ranges.CountBy(all, itself).Filter(func(t tally) bool { return t.First != "0" }).Reverse()
		return ranges.Transform(ranges.InnerJoin(all, common, itself, key), func(p ranges.Pair[string, tally]) int { return p.Second.Second })
	}
	word, initial := func(t tally) string { return t.First }, func(t tally) string { return t.First[:1] }
	var want []int
	byInitial := 0
	for _, w := range words {
		if w != "0" {
			want = append(want, counts[w])
		}
		for other := range counts {
			if other != "0" && other[:1] == w {
				byInitial++
			}
		}
	}
	eachWay(t, func(t *testing.T, w way) {
		expectAll(t, w, joined(word), want...)
		expect(t, w, joined(initial).Count(), byInitial)
	})
	needLifting(t)
	if plan, err := joined(word).Collect().Plan(); err != nil || strings.Contains(plan.String(), "offsets") {
		t.Errorf("got %v and %v, want a join that is a filter", err, plan)
	}
}
