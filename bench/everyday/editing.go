package everyday

import (
	"bufio"
	"io"
	"net/url"
	"strings"
	"unicode"

	"github.com/rangefuse/rangefuse/ranges"
)

// editing measures and tidies what people have written.
var editing = []Row{
	{"prose keywords past a stop list", func(in *Inputs) Ways {
		book := in.english()
		stop := map[string]bool{"the": true}
		for _, word := range vocabulary()[:50] {
			stop[word] = true
		}
		plain := func(word string) string { return strings.ToLower(strings.TrimRight(word, ".,?!")) }
		return both(func() ranges.Query[[]tally] {
			words := wordsOf(book).Transform(plain).Filter(func(word string) bool { return !stop[word] })
			return ranges.CountBy(words, func(word string) string { return word }).SortFunc(commonestFirst).Take(25).Collect()
		}, func() []tally {
			counts := map[string]int{}
			for word := range strings.FieldsSeq(book) {
				if word = plain(word); !stop[word] {
					counts[word]++
				}
			}
			return commonest(counts, 25)
		})
	}},
	{"prose frequent pairs of words", func(in *Inputs) Ways {
		type row = ranges.Pair[[2]string, int]
		book := in.english()
		return both(func() ranges.Query[[]row] {
			pairs := ranges.PairwiseTransform(wordsOf(book), func(a, b string) [2]string { return [2]string{a, b} })
			counts := ranges.CountBy(pairs, func(p [2]string) [2]string { return p })
			return counts.Filter(func(r row) bool { return r.Second >= 5 }).Collect()
		}, func() (frequent []row) {
			var counts []row
			place, prev := map[[2]string]int{}, ""
			for word := range strings.FieldsSeq(book) {
				if prev != "" {
					*entry(&counts, place, [2]string{prev, word})++
				}
				prev = word
			}
			for _, r := range counts {
				if r.Second >= 5 {
					frequent = append(frequent, r)
				}
			}
			return frequent
		})
	}},
	{"prose sentences by length", func(in *Inputs) Ways {
		const longest = 15
		book := in.english()
		return both(func() ranges.Query[[]int] {
			sentences := ranges.Strings(ranges.Text(book).SplitFunc(func(c byte) bool { return strings.IndexByte(".?!", c) >= 0 }))
			lengths := ranges.Transform(sentences, func(s string) int { return min(len(strings.Fields(s)), longest) })
			return ranges.Histogram(lengths.Filter(func(n int) bool { return n > 0 }), longest+1).Collect()
		}, func() []int {
			counts := make([]int, longest+1)
			for s := range strings.FieldsFuncSeq(book, func(r rune) bool { return r == '.' || r == '?' || r == '!' }) {
				if n := len(strings.Fields(s)); n > 0 {
					counts[min(n, longest)]++
				}
			}
			return counts
		})
	}},
	{"prose wrapped at 72 columns", func(in *Inputs) Ways {
		book, width := in.english(), 72
		appendWrapped := func(dst []byte, paragraph string) []byte {
			column := 0
			for word := range strings.FieldsSeq(paragraph) {
				switch {
				case column == 0:
				case column+1+len(word) > width:
					dst, column = append(dst, '\n'), 0
				default:
					dst, column = append(dst, ' '), column+1
				}
				dst, column = append(dst, word...), column+len(word)
			}
			return append(dst, "\n\n"...)
		}
		return written(func(w io.Writer) ranges.Query[int] {
			return ranges.WriteTo(ranges.FlatTransform(linesOf(book), appendWrapped), w)
		}, func(w io.Writer) error {
			out := bufio.NewWriter(w)
			var wrapped []byte
			for paragraph := range lines(book) {
				wrapped = appendWrapped(wrapped[:0], paragraph)
				_, _ = out.Write(wrapped)
			}
			return out.Flush()
		})
	}},
	{"unicode runes by script", func(in *Inputs) Ways {
		world := in.world()
		return both(func() ranges.Query[[]tally] {
			return ranges.CountBy(ranges.Runes(ranges.Text(world)).Filter(unicode.IsLetter), scriptOf).Collect()
		}, func() (rows []tally) {
			place := map[string]int{}
			for _, r := range world {
				if unicode.IsLetter(r) {
					*entry(&rows, place, scriptOf(r))++
				}
			}
			return rows
		})
	}},
	{"strings search terms by url.Parse", func(in *Inputs) Ways {
		urls := in.urls()
		term := func(link string) (string, error) {
			u, err := url.Parse(link)
			if err != nil {
				return "", err
			}
			return u.Query().Get("q"), nil
		}
		return tryBoth(func() ranges.Query[[]tally] {
			terms := ranges.TryTransform(ranges.From(urls), term).Filter(func(q string) bool { return q != "" })
			return ranges.CountBy(terms, strings.ToLower).Collect()
		}, func() (rows []tally, err error) {
			place := map[string]int{}
			for _, link := range urls {
				q, err := term(link)
				if err != nil {
					return nil, err
				}
				if q != "" {
					*entry(&rows, place, strings.ToLower(q))++
				}
			}
			return rows, nil
		})
	}},
	{"config last value of each key", func(in *Inputs) Ways {
		type setting = ranges.Pair[string, string]
		config := in.config()
		return both(func() ranges.Query[[]setting] {
			live := linesOf(config).Transform(strings.TrimSpace).Filter(func(line string) bool { return line != "" && line[0] != '#' })
			settings := ranges.Transform(live, func(line string) setting {
				key, value, _ := strings.Cut(line, "=")
				return setting{First: strings.TrimSpace(key), Second: strings.TrimSpace(value)}
			})
			return ranges.ReduceByKey(settings,
				func(s setting) string { return s.First },
				func(s setting) string { return s.Second },
				func(_, later string) string { return later }).Collect()
		}, func() (settings []setting) {
			place := map[string]int{}
			for line := range lines(config) {
				if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
					continue
				}
				key, value, _ := strings.Cut(line, "=")
				*entry(&settings, place, strings.TrimSpace(key)) = strings.TrimSpace(value)
			}
			return settings
		})
	}},
}

func scriptOf(r rune) string {
	switch {
	case unicode.Is(unicode.Latin, r):
		return "Latin"
	case unicode.Is(unicode.Cyrillic, r):
		return "Cyrillic"
	case unicode.Is(unicode.Greek, r):
		return "Greek"
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
		return "CJK"
	}
	return "other"
}
