package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

func TestReportsOnAText(t *testing.T) {
	log.LogLevel = "error"
	beam.Init()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "hamlet.txt"), []byte("to be or\nnot to be\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	*top = 3
	got, err := run(t.Context(), []string{filepath.Join(dir, "*.txt")}, filepath.Join(dir, "report"))
	const want = "6 words, of mean length 2.167 bytes\n         2  to\n         2  be\n         1  or\n"
	if err != nil || !strings.Contains(got, "round 1 of 1") || !strings.HasSuffix(got, want) {
		t.Errorf("got error %v and:\n%s\nwant one round and:\n%s", err, got, want)
	}
}
