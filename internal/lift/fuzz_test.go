package lift

import (
	"encoding/json"
	flagpkg "flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	fuzzSeed  = flagpkg.Uint64("seed", 0, "the seed of the first generated func")
	fuzzFuncs = flagpkg.Int("funcs", 200, "how many funcs to generate")
	fuzzBuild = flagpkg.String("build", "", "a flag for building them, such as -race")
)

// generated is filled by the file that TestGeneratedFuncs lays over this package.
var generated []named

// TestGeneratedFuncs writes random funcs, and runs itself in a build that has
// them. There it compares each with its lift, panics included.
func TestGeneratedFuncs(t *testing.T) {
	skipIfUnavailable(t)
	if generated != nil {
		compareGenerated(t)
		return
	}
	if testing.Short() {
		t.Skip("it builds a program")
	}
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	source, overlay := filepath.Join(t.TempDir(), "funcs.go"), filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(map[string]any{"Replace": map[string]string{filepath.Join(here, "generated_test.go"): source}})
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range map[string]string{source: writeFuncs(*fuzzSeed, *fuzzFuncs), overlay: string(replace)} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	args := []string{"test", "-overlay", overlay, "-vet=off", "-count=1", "-v", "-run", "^TestGeneratedFuncs$"}
	if *fuzzBuild != "" {
		args = append(args, *fuzzBuild)
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
}

func compareGenerated(t *testing.T) {
	lifted, refusals := 0, map[string]int{}
	for _, g := range generated {
		f, err := Of(g.fn)
		if err == nil {
			lifted++
			err = agree(f, g.fn, 150)
		} else if reason := refusalOf(t, g.fn).Reason; !hasAnyPrefix(reason, internalError, mismatch) {
			refusals[reason]++
			continue
		}
		if err != nil {
			t.Errorf("%v in\n%s", err, g.name)
		}
	}
	var why strings.Builder
	for reason, n := range refusals {
		fmt.Fprintf(&why, "\n%d: %s", n, reason)
	}
	if t.Logf("%d of %d lifted%s", lifted, len(generated), &why); lifted < len(generated)*9/10 {
		t.Error("too few lifted")
	}
}
