package everyday

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rangefuse/rangefuse/ranges"
)

// publishing proofreads texts, indexes them, and keeps a site up to date.
var publishing = []Row{
	{"unicode titles written as slugs", func(in *Inputs) Ways {
		titles := in.world()
		plain := map[rune]rune{'é': 'e', 'ñ': 'n', 'ø': 'o', 'æ': 'a', 'ß': 's'}
		slug := func(r rune) rune {
			r = unicode.ToLower(r)
			if p, ok := plain[r]; ok {
				return p
			}
			if r == '\n' || unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '-'
		}
		return written(func(w io.Writer) ranges.Query[int] {
			runes := ranges.Runes(ranges.Text(titles)).Transform(slug)
			squeezed := runes.ChunkBy(func(a, b rune) bool { return a == '-' && b == '-' }).TakeEach(1).Join()
			return ranges.WriteTo(ranges.FlatTransform(squeezed, utf8.AppendRune), w)
		}, func(w io.Writer) error {
			out, prev := bufio.NewWriter(w), rune(0)
			for _, r := range titles {
				if r = slug(r); r != '-' || prev != '-' {
					if _, err := out.WriteRune(r); err != nil {
						return err
					}
				}
				prev = r
			}
			return out.Flush()
		})
	}},
	{"unicode lines too wide for a terminal", func(in *Inputs) Ways {
		text := in.world()
		width := func(r rune) int {
			switch {
			case r < 0x300:
				return 1
			case unicode.Is(unicode.Mn, r):
				return 0
			case r >= 0x1F300, unicode.In(r, unicode.Han, unicode.Hangul, unicode.Katakana):
				return 2
			}
			return 1
		}
		return both(func() ranges.Query[[]int] {
			widths := ranges.TransformEach(ranges.Runes(ranges.Text(text)).Split('\n'), width).Reduce(0, ranges.Add)
			return widths.Indices(func(columns int) bool { return columns > 80 }).Collect()
		}, func() (wide []int) {
			i := 0
			for line := range lines(text) {
				columns := 0
				for _, r := range line {
					columns += width(r)
				}
				if columns > 80 {
					wide = append(wide, i)
				}
				i++
			}
			return wide
		})
	}},
	{"prose words typed twice", func(in *Inputs) Ways {
		book := in.english()
		type slip = ranges.Pair[int, string]
		return both(func() ranges.Query[[]slip] {
			return ranges.Enumerate(wordsOf(book)).Slide(2).
				Filter(func(w []slip) bool { return strings.EqualFold(w[0].Second, w[1].Second) }).
				Transform(func(w []slip) slip { return w[1] }).Collect()
		}, func() (slips []slip) {
			i, prev := 0, ""
			for word := range strings.FieldsSeq(book) {
				if strings.EqualFold(prev, word) {
					slips = append(slips, slip{First: i, Second: word})
				}
				i, prev = i+1, word
			}
			return slips
		})
	}},
	{"prose teaser of each paragraph", func(in *Inputs) Ways {
		const words = 12
		book := in.english()
		return both(func() ranges.Query[[]string] {
			openings := ranges.SplitEach(ranges.Lines(ranges.Text(book)), ' ').TakeEach(words)
			return ranges.TransformGroups(openings, func(opening [][]byte) string {
				return strings.TrimRight(string(bytes.Join(opening, []byte(" "))), ".,?!") + "…"
			}).Collect()
		}, func() (teasers []string) {
			for paragraph := range lines(book) {
				opening := strings.SplitN(paragraph, " ", words+1)
				teasers = append(teasers, strings.TrimRight(strings.Join(opening[:min(words, len(opening))], " "), ".,?!")+"…")
			}
			return teasers
		})
	}},
	{"unicode offset of each page of lines", func(in *Inputs) Ways {
		const perPage = 60
		text := in.world()
		return tryBoth(func() ranges.Query[[]int] {
			return linesRead(text).Sizes().Transform(func(n int) int { return n + 1 }).ExclusiveScan(0, ranges.Add).Stride(perPage).Collect()
		}, func() (offsets []int, _ error) {
			s, offset := scanner(text), 0
			for i := 0; s.Scan(); i++ {
				if i%perPage == 0 {
					offsets = append(offsets, offset)
				}
				offset += len(s.Bytes()) + 1
			}
			return offsets, s.Err()
		})
	}},
	{"ids pages that match a boolean search", func(in *Inputs) Ways {
		tags := list(10*len(in.samples()), func(a author, _ int) [4]bool {
			return [4]bool{a.IntN(5) == 0, a.IntN(10) == 0, a.IntN(3) == 0, a.IntN(8) == 0}
		})()
		var postings [4][]uint32
		for page, has := range tags {
			for word := range has {
				if has[word] {
					postings[word] = append(postings[word], uint32(page))
				}
			}
		}
		// The search is (tea OR coffee) AND recipe AND NOT iced.
		tea, coffee, recipe, iced := postings[0], postings[1], postings[2], postings[3]
		return both(func() ranges.Query[[]uint32] {
			drinks := ranges.Union(ranges.From(tea), ranges.From(coffee))
			return ranges.Difference(ranges.Intersection(drinks, ranges.From(recipe)), ranges.From(iced)).Collect()
		}, func() (pages []uint32) {
			has := func(rest *[]uint32, page uint32) bool {
				for len(*rest) > 0 && (*rest)[0] < page {
					*rest = (*rest)[1:]
				}
				return len(*rest) > 0 && (*rest)[0] == page
			}
			tea, coffee, iced := tea, coffee, iced
			for _, page := range recipe {
				if (has(&tea, page) || has(&coffee, page)) && !has(&iced, page) {
					pages = append(pages, page)
				}
			}
			return pages
		})
	}},
	{"manifests paths to purge from a cache", func(in *Inputs) Ways {
		before, after := manifests(in)
		path := func(line string) string { return line[:strings.LastIndexByte(line, ' ')] }
		return both(func() ranges.Query[[]string] {
			return ranges.Unique(ranges.SymmetricDifference(linesOf(before), linesOf(after)).Transform(path)).Collect()
		}, func() (paths []string) {
			for a, b := slices.Collect(lines(before)), slices.Collect(lines(after)); len(a)+len(b) > 0; {
				switch {
				case len(b) == 0 || len(a) > 0 && a[0] < b[0]:
					paths, a = append(paths, path(a[0])), a[1:]
				case len(a) == 0 || b[0] < a[0]:
					paths, b = append(paths, path(b[0])), b[1:]
				default:
					a, b = a[1:], b[1:]
				}
			}
			return slices.Compact(paths)
		})
	}},
}

// manifests list a site's files in two releases, as sorted lines of a path and a hash. A few files come, go or change.
func manifests(in *Inputs) (before, after string) {
	var releases [2][]string
	for _, file := range list(len(in.samples())/3, func(a author, i int) [2]string {
		path := fmt.Sprintf("/%s/%s/%s-%d.html", a.oneOf("blog", "docs", "shop"), a.word(), a.word(), i)
		line := func() string { return fmt.Sprintf("%s %016x\n", path, a.Uint64()) }
		switch a.IntN(40) {
		case 0:
			return [2]string{line(), ""}
		case 1:
			return [2]string{"", line()}
		case 2, 3:
			return [2]string{line(), line()}
		}
		same := line()
		return [2]string{same, same}
	})() {
		releases[0], releases[1] = append(releases[0], file[0]), append(releases[1], file[1])
	}
	slices.Sort(releases[0])
	slices.Sort(releases[1])
	return strings.Join(releases[0], ""), strings.Join(releases[1], "")
}
