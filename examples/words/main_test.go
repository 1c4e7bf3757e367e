package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	const alphabet = "abcdé \t\n\v\f\r"
	random, text := rand.New(rand.NewPCG(1, 2)), make([]byte, 300_001)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	fields, letters := strings.Fields(string(text)), 0
	var tallies []tally
	seen := map[string]int{}
	for _, w := range fields {
		letters += len(w)
		if _, ok := seen[w]; !ok {
			seen[w], tallies = len(tallies), append(tallies, tally{First: w})
		}
		tallies[seen[w]].Second++
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(b.Second, a.Second) })

	words := wordsOf(ranges.From(text))
	want := ranges.Pair[int, float64]{First: len(fields), Second: float64(letters) / float64(len(fields))}
	demotest.Check(t, ranges.Both(words.Count(), ranges.Mean(words.Sizes())), 1, demotest.Equal(want))
	demotest.CheckStrings(t, commonest(words, 100).Collect(), demotest.Equal(tallies[:100]))
}

func TestReadsTextHoweverItWasSaved(t *testing.T) {
	demotest.Reads(t, run, "été or\n東京 été\n", "4 words, of mean length 4.500 bytes\n         2  été\n         1  or\n         1  東京\n\n")
	demotest.Reads(t, run, "", "0 words\n")
}

func TestRunsWithNoArguments(t *testing.T) {
	got, err := demotest.Output(t, run, nil)
	for _, want := range []string{"words, of mean length 4.027 bytes", "  the\n", "1 pass", "naive"} {
		if err != nil || !strings.Contains(got, want) {
			t.Errorf("got error %v, and no %q in\n%s", err, want, got)
		}
	}
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "ChunkBy") }
