package proofs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/ranges"
)

// The funcs of Cases.v.
var (
	transforms = map[string]func(int) int{
		"next":   func(x int) int { return x + 1 },
		"square": func(x int) int { return x * x % 5 },
	}
	tests = map[string]func(int) bool{
		"odd":      func(x int) bool { return x%2 == 1 },
		"zero":     func(x int) bool { return x == 0 },
		"positive": func(x int) bool { return x > 0 },
		"small":    func(x int) bool { return x < 3 },
	}
	relations = map[string]func(a, b int) bool{
		"equal":  func(a, b int) bool { return a == b },
		"rising": func(a, b int) bool { return a <= b },
	}
	operators = map[string]func(a, b int) int{
		"add": func(a, b int) int { return a + b },
		"lastPositive": func(a, b int) int {
			if b == 0 {
				return a
			}
			return b
		},
	}
	groupTests = map[string]func([]int) bool{
		"hasOne":   func(g []int) bool { return slices.Contains(g, 1) },
		"endsRise": func(g []int) bool { return len(g) > 0 && g[0] <= g[len(g)-1] },
	}
	groupTransforms = map[string]func([]int) int{
		"digest": func(g []int) (h int) {
			for _, x := range g {
				h = (3*h + x + 1) % 7
			}
			return h
		},
		"ends": func(g []int) int {
			if len(g) == 0 {
				return 0
			}
			return len(g) + 2*g[0] + g[len(g)-1]
		},
	}
)

// build returns the query that collects a pipeline such as "From 1 2 3, Chunk 2, Reduce add".
// An unknown func is nil, which the query reports.
func build(t *testing.T, pipeline string) ranges.Query[[]int] {
	t.Helper()
	var r ranges.Range[int]
	var g *ranges.Groups[int] // set from a cut until the groups are elements again
	for stage := range strings.SplitSeq(pipeline, ", ") {
		name, arg, _ := strings.Cut(stage, " ")
		if g == nil {
			r, g = onRange(t, r, name, arg)
		} else {
			r, g = onGroups(t, *g, name, arg)
		}
	}
	return r.Collect()
}

func onRange(t *testing.T, r ranges.Range[int], name, arg string) (ranges.Range[int], *ranges.Groups[int]) {
	t.Helper()
	switch name {
	case "From":
		return ranges.From(numbers(t, arg)), nil
	case "Transform":
		return ranges.Transform(r, transforms[arg]), nil
	case "Filter":
		return r.Filter(tests[arg]), nil
	case "Stride":
		return r.Stride(numbers(t, arg)[0]), nil
	case "Take":
		return r.Take(numbers(t, arg)[0]), nil
	case "Drop":
		return r.Drop(numbers(t, arg)[0]), nil
	case "Chunk":
		return r, new(r.Chunk(numbers(t, arg)[0]))
	case "ChunkBy":
		return r, new(r.ChunkBy(relations[arg]))
	case "SplitFunc":
		return r, new(r.SplitFunc(tests[arg]))
	case "Split":
		return r, new(r.Split(numbers(t, arg)...))
	}
	t.Fatalf("a range has no %s", name)
	return r, nil
}

func onGroups(t *testing.T, g ranges.Groups[int], name, arg string) (r ranges.Range[int], _ *ranges.Groups[int]) {
	t.Helper()
	switch name {
	case "Filter":
		return r, new(g.Filter(groupTests[arg]))
	case "Stride":
		return r, new(g.Stride(numbers(t, arg)[0]))
	case "Take":
		return r, new(g.Take(numbers(t, arg)[0]))
	case "Drop":
		return r, new(g.Drop(numbers(t, arg)[0]))
	case "Sizes":
		return g.Sizes(), nil
	case "Reduce":
		return g.Reduce(1, operators[arg]), nil
	case "TransformGroups":
		return ranges.TransformGroups(g, groupTransforms[arg]), nil
	}
	t.Fatalf("groups have no %s", name)
	return r, nil
}
