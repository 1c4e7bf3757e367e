package main

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/ranges"
)

// keyed are the rows of the suite keys: tables, joins and windows. Their loops only check them, so they index slices and use no maps.
func keyed() (all []workload) {
	add := func(setUp func(*machine) contest, name ...any) {
		all = append(all, workload{name: fmt.Sprint(name...), setUp: setUp})
	}
	for _, keys := range []int{1, 16, 1000, 100_000, 10_000_000} {
		add(sumsByKey[uint32, uint32](keys), "uint32 by ", keys)
	}
	for _, keys := range []int{16, 1000, 100_000} {
		add(sumsByKey[uint64, uint64](keys), "uint64 by ", keys)
	}
	for _, keys := range []int{16, 1000, 100_000} {
		add(sumsByKey[uint64, float64](keys), "float64 by ", keys)
	}
	for _, bins := range []int{256, 100_000} {
		add(binned(bins), "histogram of ", bins)
	}
	add(joined, "join")
	add(countedWords, "count words")
	add(joinedWords, "join words")
	add(least(100), "least 100")
	for _, width := range []int{40, 500, 4000} {
		add(rollingMaxima(width), "rolling maximum of ", width)
	}
	return all
}

// compareKeyed prints each row beside a plain sum of as many bytes as it reads, and on a GPU beside CUB.
func compareKeyed(m *machine, names []string) error {
	chosen, err := choose(keyed(), names)
	if err != nil {
		return err
	}
	var cub map[string]result
	if m.device != nil {
		peers, err := findPeers("gpu")
		if err == nil && peers != "" {
			cub, err = peers.cub([]workload{{name: "keys"}})
		}
		if err != nil {
			return err
		}
	}
	*withLoop = false
	m.heading("in ms")
	t, sums := newTable("workload", longestName(chosen), "plain sum", "best CUB", "rangefuse", "CUB / ours", "ours / sum"), map[int]float64{}
	var plans []planned
	for _, w := range chosen {
		var read int
		r, plan, err := contend(m, workload{setUp: func(m *machine) contest { defer func() { read = m.read }(); return w.setUp(m) }}, "", w.name+": ")
		if _, known := sums[read]; err == nil && !known {
			var sum result
			sum, _, err = contend(m, workload{setUp: plainSum(read)}, "", "a plain sum: ")
			sums[read] = sum.fused
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		peer := math.NaN()
		if p, ok := cub[strings.ReplaceAll(w.name, " ", "_")]; ok {
			peer = p.tuned
		}
		t.row(w.name, sums[read], peer, r.fused, peer/r.fused, r.fused/sums[read])
		plans = append(plans, planned{w.name, plan})
	}
	printPlans(plans)
	return nil
}

func plainSum(bytes int) func(*machine) contest {
	return func(m *machine) contest {
		xs := generate(bytes/8, func(r uint64) uint64 { return r })
		return reducing(ranges.Sum(input(m, xs)), func() (sum uint64) {
			for _, x := range xs {
				sum += x
			}
			return sum
		}, itself)
	}
}

// spreading and its inverse scatter small numbers over a type, as real ids are.
const spreading, gathering uint64 = 0x9e3779b97f4a7c15, 0xf1de83e19937733d

func times[K unsigned](x K, odd uint64) K { return K(uint64(x) * odd) }

// foldsOf returns the sum of the values of each of so many keys, as they are first seen.
func foldsOf[K unsigned, V ranges.Number](keys int, rows func(yield func(K, V) bool)) (out []ranges.Pair[K, V]) {
	places := make([]int32, keys)
	for key, value := range rows {
		place := &places[times(key, gathering)]
		if *place == 0 {
			out = append(out, ranges.Pair[K, V]{First: key})
			*place = int32(len(out))
		}
		out[*place-1].Second += value
	}
	return out
}

func hashFolds[K unsigned, V ranges.Number](folds []ranges.Pair[K, V]) (h uint64) {
	for _, f := range folds {
		h = mix(mix(h, uint64(f.First)), uint64(f.Second))
	}
	return h
}

// sumsByKey has values that floats can add exactly.
func sumsByKey[K unsigned, V ranges.Number](distinct int) func(*machine) contest {
	return func(m *machine) contest {
		n := 4 * m.n / bytesOf(make([]K, 1))
		keys := generate(n, func(r uint64) K { return times(K(r>>8%uint64(distinct)), spreading) })
		values := generate(n, func(r uint64) V { return V(r & 0xff) })
		type row = ranges.Pair[K, V]
		sums := ranges.ReduceByKey(ranges.Zip(input(m, keys), input(m, values)), func(r row) K { return r.First }, func(r row) V { return r.Second }, ranges.Add)

		return collecting(m, sums, distinct, func([]row) []row {
			return foldsOf(distinct, func(yield func(K, V) bool) {
				for i := 0; i < n && yield(keys[i], values[i]); i++ {
				}
			})
		}, hashFolds)
	}
}

func binned(bins int) func(*machine) contest {
	return func(m *machine) contest {
		xs := generate(m.n, func(r uint64) uint32 { return uint32(r >> 8 % uint64(bins)) })
		counts := ranges.Transform(ranges.Histogram(input(m, xs), bins), func(n int) uint64 { return uint64(n) })

		return collecting(m, counts, bins, func([]uint64) []uint64 {
			out := make([]uint64, bins)
			for _, x := range xs {
				out[x]++
			}
			return out
		}, hashAll)
	}
}

// joined totals payments by their customers' segments. A fifth of them have no customer.
func joined(m *machine) contest {
	const customers, segments = 1 << 20, 25
	type row = ranges.Pair[uint64, uint64]
	segmentOf := func(id uint64) uint64 { return times(times(id, gathering)%segments, spreading) }
	known := make([]row, customers)
	for i := range known {
		id := times(uint64(i), spreading)
		known[i] = row{First: id, Second: segmentOf(id)}
	}
	payments := generate(m.n/2, func(r uint64) row { return row{First: times(r>>8%(customers*5/4), spreading), Second: r & 0xff} })
	id := func(r row) uint64 { return r.First }
	type match = ranges.Pair[row, row]
	totals := ranges.ReduceByKey(ranges.InnerJoin(input(m, payments), input(m, known), id, id),
		func(p match) uint64 { return p.Second.Second }, func(p match) uint64 { return p.First.Second }, ranges.Add)

	return collecting(m, totals, segments, func([]row) []row {
		return foldsOf(segments, func(yield func(uint64, uint64) bool) {
			for _, p := range payments {
				if times(p.First, gathering) < customers && !yield(segmentOf(p.First), p.Second) {
					return
				}
			}
		})
	}, hashFolds)
}

// countedWords has 10,000 of them, the k'th about 1/k as often as the first.
// least finds the k least squares.
func least(k int) func(*machine) contest {
	return func(m *machine) contest {
		xs := generate(m.n, func(r uint64) uint32 { return uint32(r) })
		square := func(x uint32) uint32 { return x * x }
		return collecting(m, ranges.Sort(input(m, xs).Transform(square)).Take(k), k, func([]uint32) (best []uint32) {
			for _, x := range xs {
				if x = square(x); len(best) < k || x < best[k-1] {
					at, _ := slices.BinarySearch(best, x)
					best = slices.Insert(best, at, x)[:min(k, len(best)+1)]
				}
			}
			return best
		}, hashAll)
	}
}

// joinedWords counts the words of a text that are among the commonest thousand.
func joinedWords(m *machine) contest {
	words, page := pageOfWords(m)
	common := slices.Compact(slices.Sorted(slices.Values(words[:1000])))
	same := func(word string) string { return word }
	matches := ranges.InnerJoin(wordsOf(m, bytes.Repeat(page, pages)), wordsOf(m, []byte(strings.Join(common, ""))), same, same)
	return reducing(matches.Count(), func() (n int) {
		for word := range strings.SplitAfterSeq(string(page), " ") {
			if _, found := slices.BinarySearch(common, word); found {
				n += pages
			}
		}
		return n
	}, func(n int) uint64 { return uint64(n) })
}

// pages is how often a text repeats its page.
const pages = 128

// pageOfWords returns some words, the commonest first, and a page of them. Each ends in a space.
func pageOfWords(m *machine) (words []string, page []byte) {
	const vocabulary = 10_000
	words = generate(vocabulary, func(r uint64) string { return fmt.Sprintf("%x ", r>>(16+r%40)) })
	for _, word := range generate(m.n>>8, func(r uint64) string { return words[int(math.Pow(vocabulary+1, float64(r>>11)/(1<<53)))-1] }) {
		page = append(page, word...)
	}
	return words, page
}

func wordsOf(m *machine, text []byte) ranges.Range[string] {
	return ranges.Strings(input(m, text).FieldsFunc(func(c byte) bool { return c == ' ' }))
}

func countedWords(m *machine) contest {
	_, page := pageOfWords(m)
	text := wordsOf(m, bytes.Repeat(page, pages))
	type count = ranges.Pair[string, int]

	return reducing(ranges.CountBy(text, func(word string) string { return word }).Collect(), func() (out []count) {
		places := map[string]int{}
		for word := range strings.FieldsSeq(string(page)) {
			if places[word] == 0 {
				out = append(out, count{First: word})
				places[word] = len(out)
			}
			out[places[word]-1].Second += pages
		}
		return out
	}, func(counts []count) (h uint64) {
		for _, c := range counts {
			h = mix(mix(h, hashAll([]byte(c.First))), uint64(c.Second))
		}
		return h
	})
}

// rollingMaxima adds up the bits of each, so that it has no rounding.
func rollingMaxima(width int) func(*machine) contest {
	return func(m *machine) contest {
		xs := generate(m.n/2, func(r uint64) float64 { return float64(r >> 11) })
		q := ranges.Sum(ranges.Transform(input(m, xs).Slide(width).Reduce1(ranges.Larger), math.Float64bits))

		return reducing(q, func() (sum uint64) {
			for i, at := width-1, -1; i < len(xs); i++ {
				if at <= i-width {
					at = i - width + 1
					for j := at; j < i; j++ {
						if xs[j] >= xs[at] {
							at = j
						}
					}
				}
				if xs[i] >= xs[at] {
					at = i
				}
				sum += math.Float64bits(xs[at])
			}
			return sum
		}, itself)
	}
}
