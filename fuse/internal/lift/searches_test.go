package lift

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestSlicingAtAPositionCannotFault(t *testing.T) {
	third := func(line string) int {
		_, line, _ = strings.Cut(line, ",")
		_, line, _ = strings.Cut(line, "::")
		field, _, _ := strings.Cut(line, ",")
		return len(field)
	}
	if !mustLift(t, third).IR.Fault.IsConst(0) {
		t.Error("its bounds are still checked")
	}
}

func TestSlicingNearAPositionStillFaults(t *testing.T) {
	after := func(s, t string, use func(i int) int) int {
		if i := strings.Index(s, t); i >= 0 {
			return use(i)
		}
		return -1
	}
	texts := func(r *rand.Rand) [2]string {
		return [2]string{madeOf(r, []string{",", "::", "a"}, 4), madeOf(r, []string{",", "a"}, 2)}
	}
	for name, fn := range map[string]func(s, t string) int{
		"unchecked":   func(s, _ string) int { return len(s[:strings.IndexByte(s, ',')]) },
		"past":        func(s, _ string) int { return after(s, ",", func(i int) int { return len(s[i+2:]) }) },
		"the next":    func(s, _ string) int { return after(s, "::", func(i int) int { return int(s[i+2]) }) },
		"before":      func(s, _ string) int { return after(s, ",", func(i int) int { return int(s[i-1]) }) },
		"of the part": func(s, t string) int { return after(s, t, func(i int) int { return len(s[i+len(t):]) + len(t[i:]) }) },
	} {
		t.Run(name, func(t *testing.T) { fuzz(t, fn, texts) })
	}
}
