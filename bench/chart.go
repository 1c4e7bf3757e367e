package main

import (
	"errors"
	"fmt"
	"html"
	"math"
	"os"
	"slices"
	"strings"
)

// A chart is a group of horizontal bars for each row. A value that is NaN is left out.
type chart struct {
	title, subtitle string
	rows            []string
	bars            []series // at most four; the last is ours, and stands out
	limit           series   // drawn as a tick across the group, if it has values
}

// A series has a value for each row.
type series struct {
	name   string
	values []float64
}

func (s series) missing() bool { return len(s.known()) == 0 }

func (s series) known() []float64 { return slices.DeleteFunc(slices.Clone(s.values), math.IsNaN) }

// The chart has a background of its own, since a page's theme need not be the system's.
const chartStyle = `<style>
svg { font: 13px system-ui, sans-serif; --paper: #fff; --ink: #1f2328; --faint: #59636e; --b0: #0969da; --b1: #d4890b; --b2: #afb8c1; --b3: #6e7781 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --b0: #4493f8; --b1: #d29922; --b2: #545d68; --b3: #909dab }
}
text { fill: var(--ink); dominant-baseline: central }
line { stroke: var(--ink); stroke-width: 2 }
.paper { fill: var(--paper) } .faint { fill: var(--faint) } .title { font-size: 16px; font-weight: 600 } .row { text-anchor: end }
.value { font-size: 11px; paint-order: stroke; stroke: var(--paper); stroke-width: 4 }
.b0 { fill: var(--b0) } .b1 { fill: var(--b1) } .b2 { fill: var(--b2) } .b3 { fill: var(--b3) }
</style>
`

func (c chart) save(file string) error {
	if !slices.ContainsFunc(c.bars, func(s series) bool { return !s.missing() }) {
		return errors.New("there is nothing to chart without the times that it compares")
	}
	return os.WriteFile(file, []byte(c.svg()), 0o644)
}

func (c chart) svg() string {
	const (
		width, margin, top = 760, 16, 92
		bar, gap           = 12, 12
		letter             = 7 // about how wide one is
	)
	bars, left, most := slices.DeleteFunc(slices.Clone(c.bars), series.missing), 0, 0.0
	for _, name := range c.rows {
		left = max(left, 2*margin+letter*len(name))
	}
	for _, s := range append(slices.Clip(bars), c.limit) {
		if !s.missing() {
			most = max(most, slices.Max(s.known()))
		}
	}
	length := func(x float64) int { return int(x / most * float64(width-left-3*margin)) }
	group := len(bars)*bar + gap

	var b strings.Builder
	text := func(x, y int, class, s string) {
		fmt.Fprintf(&b, `<text x="%d" y="%d" class="%s">%s</text>`+"\n", x, y, class, html.EscapeString(s))
	}
	box := func(x, y, w, series int) {
		fmt.Fprintf(&b, `<rect x="%d" y="%d" width="%d" height="%d" class="b%d"/>`+"\n", x, y, w, bar-1, len(bars)-1-series)
	}
	tick := func(x, y, h int) { fmt.Fprintf(&b, `<line x1="%d" x2="%[1]d" y1="%d" y2="%d"/>`+"\n", x, y, y+h) }

	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">`+"\n", width, top+len(c.rows)*group)
	fmt.Fprintf(&b, "<title>%s</title>\n%s"+`<rect width="100%%" height="100%%" rx="6" class="paper"/>`+"\n", html.EscapeString(c.title), chartStyle)
	text(margin, 22, "title", c.title)
	text(margin, 43, "faint", c.subtitle)
	x := margin
	for i, s := range bars {
		box(x, 62, bar, i)
		text(x+bar+5, 67, "key", s.name)
		x += letter*len(s.name) + 3*bar
	}
	if !c.limit.missing() {
		tick(x+bar/2, 60, 15)
		text(x+bar+5, 67, "key", c.limit.name)
	}
	for row, name := range c.rows {
		y := top + row*group
		text(left-margin/2, y+len(bars)*bar/2, "row", name)
		for i, s := range bars {
			if !math.IsNaN(s.values[row]) {
				box(left, y+i*bar, length(s.values[row]), i)
			}
		}
		if !c.limit.missing() {
			tick(left+length(c.limit.values[row]), y, len(bars)*bar)
		}
		for i, s := range bars {
			if x := s.values[row]; !math.IsNaN(x) {
				text(left+length(x)+4, y+i*bar+bar/2, "value", figure(x))
			}
		}
	}
	return b.String() + "</svg>\n"
}
