package fuse_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/ranges"
)

// The rules are read from the package's source, so that a new one can't be left off a list.
func TestEveryRuleNamesATheoremInProofs(t *testing.T) {
	proved, rules := theorems(t), 0
	files := token.NewFileSet()
	for _, path := range glob(t, "*.go") {
		file, err := parser.ParseFile(files, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if literal, ok := n.(*ast.CompositeLit); ok && isRule(literal.Type) {
				if rules++; !proved[theoremOf(literal)] {
					t.Errorf("%v: the rule names %q, which is no Theorem in proofs/", files.Position(n.Pos()), theoremOf(literal))
				}
			}
		}
	}
	if rules == 0 {
		t.Error("found no rules")
	}
}

func isRule(typ ast.Expr) bool {
	switch typ := typ.(type) {
	case *ast.Ident:
		return typ.Name == "rule"
	case *ast.SelectorExpr:
		return typ.Sel.Name == "Rule"
	}
	return false
}

// theoremOf returns "" if the rule has none.
func theoremOf(rule *ast.CompositeLit) (theorem string) {
	for i, field := range rule.Elts {
		isTheorem := i == 1
		if keyed, ok := field.(*ast.KeyValueExpr); ok {
			field, isTheorem = keyed.Value, keyed.Key.(*ast.Ident).Name == "Theorem"
		}
		if text, ok := field.(*ast.BasicLit); ok && isTheorem {
			theorem, _ = strconv.Unquote(text.Value)
		}
	}
	return theorem
}

// theorems returns those whose assumptions proofs/Makefile checks.
func theorems(t *testing.T) map[string]bool {
	t.Helper()
	statement := regexp.MustCompile(`(?m)^\s*Theorem (\w+)`)
	all := map[string]bool{}
	for _, path := range glob(t, "../proofs/*.v") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range statement.FindAllSubmatch(text, -1) {
			all[string(match[1])] = true
		}
	}
	return all
}

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files match %s: %v", pattern, err)
	}
	return paths
}

func TestProofsReadmeListsEveryTheorem(t *testing.T) {
	readme, err := os.ReadFile("../proofs/README.md")
	if err != nil {
		t.Fatal(err)
	}
	for theorem := range theorems(t) {
		if !strings.Contains(string(readme), "`"+theorem+"`") {
			t.Errorf("proofs/README.md doesn't list %s", theorem)
		}
	}
}

// The cases in proofs/testdata show the same of the other rules.
func TestVerbosePlanNamesTheTheorem(t *testing.T) {
	xs := ranges.Iota(0, 64)
	rows := xs.Chunk(8)
	shares := ranges.ZipEach(rows, rows.Reduce1(ranges.Add[int]), func(x, sum int) int { return sum - x })
	for _, test := range []struct {
		want      string
		r         ranges.Range[int]
		needsCode bool
	}{
		{"Stride: fold into the index map (theorem gather_needs_no_pass)", xs.Stride(3), false},
		{"Sort: top k (theorem top_k_needs_no_full_sort)", ranges.Sort(xs).Take(3), false},
		{"ReplicateBy: write copies in place (theorem one_pass_is_replicate)", ranges.ReplicateBy(xs, xs), true},
		{"ZipEach: align tiles to rows (theorem rows_need_no_carry)", shares.Join(), true},
	} {
		if test.needsCode && planOf(t, xs).Passes[0].Source() == "" {
			continue // this build runs only Go loops
		}
		if got := planOf(t, test.r).Verbose(); !strings.Contains(got, test.want) {
			t.Errorf("got plan:\n%s\nwant it to say %q", got, test.want)
		}
	}
}

func planOf(t *testing.T, r ranges.Range[int]) *fuse.Plan {
	t.Helper()
	plan, err := r.Collect().Plan()
	if err != nil {
		t.Fatal(err)
	}
	return plan
}
