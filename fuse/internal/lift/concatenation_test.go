package lift

import "testing"

func glue[T ~string](a, b T) T { return a + b }

var replaceable = glue[string]

func TestOnlyAConcatenationInOrderIsKnownAsOne(t *testing.T) {
	if unavailable != nil {
		t.Skip(unavailable)
	}
	type name string
	separator, calls := t.Name()[:1], 0
	for i, op := range []any{
		glue[string], glue[name],
		func(a, b string) string { return a + ", " + b },
		func(a, b string) string { return a + separator + b },
	} {
		if !Concatenates(op) {
			t.Errorf("concatenation %d isn't known as one", i)
		}
	}
	for i, op := range []any{
		func(a, b int) int { return a + b },
		func(a, _ string) string { return a },
		func(a, b string) string { return b + a },
		func(a, b string) string { return a + b + "\n" },
		func(a, b string) string { return a + a + b },
		func(a, b string) string { return a + b[1:] },
		func(a, b string) string { return (a + b)[:len(a)] },
		func(a, b string) string { return a + separator[:len(a)&1] + b },
		func(a, b string) string { calls++; return a + b },
		func(a, b string) string { return replaceable(a, b) },
		func(a, b string) string {
			if b == "" {
				return "none"
			}
			return a + b
		},
	} {
		if Concatenates(op) {
			t.Errorf("operator %d is taken for a concatenation", i)
		}
	}
}
