package everyday

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/rangefuse/rangefuse/ranges"
)

// telecoms asks about the records of phone calls, numbers as people type them, and a mailbox.
var telecoms = []Row{
	{"calls rated by the longest prefix", func(in *Inputs) Ways {
		calls := callsOf(in)
		centsPerMinute := map[string]int{"1": 2, "1876": 21, "44": 3, "447": 9, "4470": 45, "49": 3, "4915": 11, "254": 19, "2547": 24, "51": 12}
		price := func(c phoneCall) int {
			digits := strings.TrimPrefix(c.dialled, "+")
			minutes := int((c.length + time.Minute - 1) / time.Minute)
			for n := min(4, len(digits)); n > 0; n-- {
				if cents, ok := centsPerMinute[digits[:n]]; ok {
					return cents * minutes
				}
			}
			return 99 * minutes
		}
		type bill = ranges.Pair[uint64, int]
		return both(func() ranges.Query[[]bill] {
			return ranges.ReduceByKey(ranges.From(calls).Filter(phoneCall.answered), func(c phoneCall) uint64 { return c.subscriber }, price, ranges.Add).Collect()
		}, func() (bills []bill) {
			place := map[uint64]int{}
			for _, c := range calls {
				if c.answered() {
					*entry(&bills, place, c.subscriber) += price(c)
				}
			}
			return bills
		})
	}},
	{"calls to many different numbers", func(in *Inputs) Ways {
		type link struct {
			from uint64
			to   string
		}
		type row = ranges.Pair[uint64, int]
		calls, limit := callsOf(in), 20
		return both(func() ranges.Query[[]row] {
			brief := ranges.From(calls).Filter(func(c phoneCall) bool { return c.length < time.Minute })
			links := ranges.DistinctBy(brief, func(c phoneCall) link { return link{c.subscriber, c.dialled} })
			return ranges.CountBy(links, func(c phoneCall) uint64 { return c.subscriber }).Filter(func(r row) bool { return r.Second >= limit }).Collect()
		}, func() (rows []row) {
			seen, place := map[link]struct{}{}, map[uint64]int{}
			for _, c := range calls {
				if c.length >= time.Minute {
					continue
				}
				l := link{c.subscriber, c.dialled}
				if _, ok := seen[l]; !ok {
					seen[l] = struct{}{}
					*entry(&rows, place, c.subscriber)++
				}
			}
			return slices.DeleteFunc(rows, func(r row) bool { return r.Second < limit })
		})
	}},
	{"calls redialled after a drop", func(in *Inputs) Ways {
		type row = ranges.Pair[mast, int]
		calls := callsOf(in)
		redialled := func(c, next phoneCall) bool {
			return c.end == callDropped && next.dialled == c.dialled && next.start.Sub(c.start.Add(c.length)) < 2*time.Minute
		}
		byMast := func(a, b row) int {
			return cmp.Or(cmp.Compare(a.First.area, b.First.area), cmp.Compare(a.First.cell, b.First.cell))
		}
		return both(func() ranges.Query[[]row] {
			sorted := ranges.SortBy(ranges.From(calls), func(c phoneCall) uint64 { return c.subscriber })
			again := sorted.Slide(2).Filter(func(w []phoneCall) bool { return w[0].subscriber == w[1].subscriber && redialled(w[0], w[1]) })
			masts := ranges.TransformGroups(again, func(w []phoneCall) mast { return w[0].mast })
			return ranges.CountBy(masts, func(m mast) mast { return m }).SortFunc(byMast).Collect()
		}, func() (rows []row) {
			latest, place := map[uint64]int{}, map[mast]int{}
			for i, c := range calls {
				if j, ok := latest[c.subscriber]; ok && redialled(calls[j], c) {
					*entry(&rows, place, calls[j].mast)++
				}
				latest[c.subscriber] = i
			}
			slices.SortFunc(rows, byMast)
			return rows
		})
	}},
	{"strings phone numbers not opted out", func(in *Inputs) Ways {
		typed, optedOut := typedNumbers(in), map[string]bool{}
		international := func(number string) string {
			var b strings.Builder
			for _, r := range number {
				if r == '+' || '0' <= r && r <= '9' {
					b.WriteRune(r)
				}
			}
			switch s := b.String(); {
			case strings.HasPrefix(s, "00"):
				return "+" + s[2:]
			case strings.HasPrefix(s, "0"):
				return "+44" + s[1:]
			default:
				return s
			}
		}
		for _, number := range typed[:len(typed)/20] {
			optedOut[international(number)] = true
		}
		return both(func() ranges.Query[[]string] {
			return ranges.From(typed).Transform(international).Filter(func(n string) bool { return len(n) == 13 && !optedOut[n] }).Collect()
		}, func() (numbers []string) {
			for _, number := range typed {
				if n := international(number); len(n) == 13 && !optedOut[n] {
					numbers = append(numbers, n)
				}
			}
			return numbers
		})
	}},
	{"strings IMEIs that fail Luhn's check", func(in *Inputs) Ways {
		imeis := list(len(in.samples()), func(a author, _ int) string {
			body := fmt.Sprintf("35%012d", a.Int64N(1e12))
			check := (10 - luhnSum(body+"0")%10) % 10
			if a.IntN(50) == 0 {
				check = a.IntN(10)
			}
			return fmt.Sprint(body, check)
		})()
		return both(func() ranges.Query[[]int] {
			return ranges.From(imeis).Indices(func(imei string) bool { return len(imei) != 15 || luhnSum(imei)%10 != 0 }).Collect()
		}, func() (bad []int) {
			for i, imei := range imeis {
				if len(imei) != 15 || luhnSum(imei)%10 != 0 {
					bad = append(bad, i)
				}
			}
			return bad
		})
	}},
	{"mbox longest threads", func(in *Inputs) Ways {
		box := mailbox(in)
		isSubject := func(line string) bool { return len(line) >= 8 && strings.EqualFold(line[:8], "subject:") }
		thread := func(line string) string {
			subject := strings.ToLower(strings.TrimSpace(line[8:]))
			for {
				switch prefix, rest, _ := strings.Cut(subject, ": "); prefix {
				case "re", "fw", "fwd":
					subject = rest
				default:
					return subject
				}
			}
		}
		return tryBoth(func() ranges.Query[[]tally] {
			return ranges.CountBy(ranges.Strings(linesRead(box)).Filter(isSubject), thread).SortFunc(commonestFirst).Take(15).Collect()
		}, func() ([]tally, error) {
			s, counts := scanner(box), map[string]int{}
			for s.Scan() {
				if line := s.Text(); isSubject(line) {
					counts[thread(line)]++
				}
			}
			return commonest(counts, 15), s.Err()
		})
	}},
	{"mbox sent by hour, in UTC", func(in *Inputs) Ways {
		box := mailbox(in)
		return tryBoth(func() ranges.Query[[]int] {
			dates := linesOf(box).Filter(func(line string) bool { return strings.HasPrefix(line, "Date: ") })
			sent := ranges.TryTransform(dates.Transform(func(line string) string { return line[len("Date: "):] }), mail.ParseDate)
			return ranges.Histogram(ranges.Transform(sent, func(t time.Time) int { return t.UTC().Hour() }), 24).Collect()
		}, func() ([]int, error) {
			counts := make([]int, 24)
			for line := range lines(box) {
				if date, ok := strings.CutPrefix(line, "Date: "); ok {
					sent, err := mail.ParseDate(date)
					if err != nil {
						return nil, err
					}
					counts[sent.UTC().Hour()]++
				}
			}
			return counts, nil
		})
	}},
	{"mbox spam score of each message", func(in *Inputs) Ways {
		box, weights := mailbox(in), map[string]float64{}
		for i, word := range vocabulary()[:2000] {
			weights[word] = float64(i%17-8) / 4
		}
		score := func(message string) (sum float64) {
			_, body, _ := strings.Cut(message, "\n\n")
			for word := range strings.FieldsFuncSeq(body, func(r rune) bool { return !unicode.IsLetter(r) }) {
				sum += weights[strings.ToLower(word)]
			}
			return sum
		}
		return both(func() ranges.Query[[]float64] {
			return ranges.Transform(ranges.Strings(ranges.Text(box).Split([]byte("\nFrom ")...)), score).Collect()
		}, func() (scores []float64) {
			for message := range strings.SplitSeq(box, "\nFrom ") {
				scores = append(scores, score(message))
			}
			return scores
		})
	}},
}

type phoneCall struct {
	subscriber uint64
	dialled    string
	start      time.Time
	length     time.Duration
	mast       mast
	end        callEnd
}

type mast struct{ area, cell uint16 }

type callEnd uint8

const (
	callEnded callEnd = iota
	callMissed
	callDropped
)

func (c phoneCall) answered() bool { return c.end != callMissed }

func luhnSum(digits string) (sum int) {
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			if d *= 2; d > 9 {
				d -= 9
			}
		}
		sum += d
	}
	return sum
}

// callsOf is in the order of time. A few subscribers make most of the calls, and half of those that drop are made again.
func callsOf(in *Inputs) []phoneCall {
	n := len(in.samples()) / 2
	var last phoneCall
	return list(n, func(a author, i int) phoneCall {
		who := a.skewed(1 + n/8)
		country := a.oneOf("447", "4420", "1212", "4915", "4930", "2547", "511", "1876", "618")
		c := phoneCall{
			subscriber: 234_150_000_000_000 + uint64(userID(who)),
			dialled:    fmt.Sprintf("+%s%08d", country, (7919*who+104_729*a.skewed(200))%100_000_000),
			start:      newYear.Add(time.Duration(3*i+a.IntN(3)) * time.Second),
			length:     time.Duration(1+150*a.ExpFloat64()) * time.Second,
			mast:       mast{uint16(100 + a.IntN(40)), uint16(a.skewed(100))},
		}
		if last.end == callDropped && a.IntN(2) == 0 {
			c.subscriber, c.dialled = last.subscriber, last.dialled
		}
		switch r := a.IntN(25); {
		case r == 0:
			c.end = callDropped
		case r < 6:
			c.end, c.length = callMissed, 0
		}
		last = c
		return c
	})()
}

// typedNumbers are British mobile numbers in several styles. Some lack a digit.
func typedNumbers(in *Inputs) []string {
	return list(len(in.samples()), func(a author, _ int) string {
		style := a.oneOf("07%03d %06d", "+44 7%03d %06d", "07%03d%06d", "(07%03d) %06d", "0044-7%03d-%06d", "07%03d %05d")
		return fmt.Sprintf(style, a.IntN(1000), a.IntN(1_000_000))
	})()
}

// mailbox is in the mbox format: each message begins with a line "From ...", and a blank line ends its headers.
func mailbox(in *Inputs) string {
	return text(32*len(in.samples()), func(a author, i int) string {
		var b strings.Builder
		from, sent := a.word()+"@example.org", a.moment().In(time.FixedZone("", 3600*(a.IntN(18)-8)))
		fmt.Fprintf(&b, "From %s %s\nFrom: <%s>\nTo: <%s@example.com>\n", from, sent.UTC().Format(time.ANSIC), from, a.word())
		fmt.Fprintf(&b, "Date: %s\nMessage-ID: <%d.%x@example.org>\n", sent.Format(time.RFC1123Z), i, a.Uint32())
		fmt.Fprintf(&b, "Subject: %s%s\n\n", a.oneOf("", "Re: ", "RE: ", "Fwd: ", "Re: Fwd: "), a.phrase(1, 3))
		for range 2 + a.IntN(20) {
			fmt.Fprintf(&b, "%s%s%s\n", a.oneOf("", "", "> ", "The "), a.phrase(4, 10), a.oneOf("", ",", ".", "?"))
		}
		return b.String()
	})()
}
