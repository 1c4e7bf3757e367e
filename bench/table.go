package main

import (
	"fmt"
	"math"
	"strings"
)

// A table prints itself in Markdown, a row at a time. Each row is a name and some figures.
type table struct {
	width   int // of the names
	columns []string
}

func newTable(names string, width int, columns ...string) table {
	t := table{max(width, len(names)), columns}
	t.line(names, func(i int) string { return columns[i] })
	t.line(strings.Repeat("-", t.width), func(i int) string { return strings.Repeat("-", t.cellWidth(i)-1) + ":" })
	return t
}

func (t table) cellWidth(i int) int { return max(len(t.columns[i]), 6) }

func (t table) line(name string, cell func(i int) string) {
	progress("")
	fmt.Printf("| %-*s |", t.width, name)
	for i := range t.columns {
		fmt.Printf(" %*s |", t.cellWidth(i), cell(i))
	}
	fmt.Println()
}

func (t table) row(name string, figures ...float64) {
	t.line(name, func(i int) string { return figure(figures[i]) })
}

// figure writes x in three digits or, if it is NaN, not at all.
func figure(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return fmt.Sprintf("%.*f", 2-int(min(max(math.Floor(math.Log10(math.Abs(x))), -1), 2)), x)
}

func geometricMean(xs []float64) float64 {
	var sum float64
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}
