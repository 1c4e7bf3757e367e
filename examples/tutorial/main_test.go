package main

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rangefuse/rangefuse/examples/internal/demotest"
	"github.com/rangefuse/rangefuse/gpu"
	"github.com/rangefuse/rangefuse/ranges"
)

func TestMatchesAPlainLoop(t *testing.T) {
	words, firsts := strings.Fields(text), []byte{}
	for _, w := range words {
		firsts = append(firsts, w[0])
	}
	joined := strings.Join(words, "")
	demotest.Check(t, letters().Collect(), 1, demotest.Equal([]byte(joined)))
	demotest.Check(t, initials().Collect(), 1, demotest.Equal(firsts))
	demotest.Check(t, meanLength(), 1, demotest.Equal(float64(len(joined))/float64(len(words))))
}

func TestExplainsItself(t *testing.T) { demotest.Explains(t, run, "ChunkBy") }

func read(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func blocksOf(language string) *regexp.Regexp {
	return regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
}

func TestTheTutorialsCodeIsThisProgram(t *testing.T) {
	blocks := blocksOf("go").FindAllStringSubmatch(read(t, "../../docs/tutorial.md"), -1)
	if len(blocks) == 0 {
		t.Error("the tutorial has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(read(t, "main.go"), block[1]) {
			t.Errorf("main.go doesn't have\n%s", block[1])
		}
	}
}

// shows checks that the blocks of text in a page of the docs are outputs.
func shows(t *testing.T, name string, outputs ...string) {
	t.Helper()
	page, blocks := read(t, name), blocksOf("text")
	if n := len(blocks.FindAllString(page, -1)); n != len(outputs) {
		t.Fatalf("%s has %d blocks of text, want %d", name, n, len(outputs))
	}
	want := blocks.ReplaceAllStringFunc(page, func(string) (block string) {
		block, outputs = "```text\n"+strings.Trim(outputs[0], "\n")+"\n```", outputs[1:]
		return block
	})
	tile := regexp.MustCompile(`tiles? of [\d,]+`) // which is tuned
	if os.Getenv("RANGEFUSE_UPDATE") == "1" {
		if err := os.WriteFile(name, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if tile.ReplaceAllString(page, "") != tile.ReplaceAllString(want, "") {
		t.Errorf("%s is out of date; run this test with RANGEFUSE_UPDATE=1 to make it\n%s", name, want)
	}
}

func TestTheDocsShowWhatIsPrinted(t *testing.T) {
	if plan, err := meanLength().Plan(); err != nil || strings.Contains(plan.String(), "Go loops") {
		t.Skip("there is no generated code here")
	}
	printed, err := demotest.Output(t, run, nil)
	if err != nil {
		t.Fatal(err)
	}
	printed = regexp.MustCompile(`plan for [^:]+`).ReplaceAllString(printed, "plan for AVX2")
	var outputs []string
	for _, step := range strings.Split(printed, "== ")[1:] {
		_, step, _ = strings.Cut(step, "\n")
		plan, trace, _ := strings.Cut(step, "trace of ")
		_, trace, _ = strings.Cut(trace, "\n")
		outputs = append(outputs, plan, trace)
	}
	shows(t, "../../docs/tutorial.md", outputs...)

	plan, err := meanLength().Plan(ranges.On(gpu.Offline{}))
	if err != nil {
		t.Fatal(err)
	}
	shows(t, "../../docs/plans.md", plan.Verbose())
}
