// Wordstats prints the word count, mean word length and commonest words of some
// files, found by Apache Beam.
//
//	wordstats [Beam's flags] [-top N] [-output FILE] GLOB...
//
// Words lie between ASCII white space. The files are read once. With no flags it
// runs on Prism, within this process.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/textio"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/x/beamx"

	rangebeam "github.com/rangefuse/rangefuse/beam"
	"github.com/rangefuse/rangefuse/ranges"
)

var (
	top    = flag.Int("top", 5, "how many of the commonest words to print")
	output = flag.String("output", "", "where workers write the report; the default is a temporary file on this machine")
)

type (
	tally = ranges.Pair[string, int]
	stats = ranges.Pair[ranges.Pair[int, int], []tally]
)

func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

var wordStats = rangebeam.RegisterQuery("wordStats", func(text ranges.Range[byte], top int) ranges.Query[stats] {
	words := text.FieldsFunc(isSpace)
	counts := ranges.CountBy(ranges.Strings(words), func(w string) string { return w })
	commonest := ranges.SortBy(counts, func(t tally) int { return -t.Second }).Take(top)
	return ranges.Both(ranges.Both(words.Count(), ranges.Sum(words.Sizes())), commonest.Collect())
})

func init() { register.Function1x1(format) }

func format(s stats) string {
	words, letters := s.First.First, s.First.Second
	lines := []string{fmt.Sprintf("%d words, of mean length %.3f bytes", words, float64(letters)/float64(max(words, 1)))}
	for _, t := range s.Second {
		lines = append(lines, fmt.Sprintf("%10d  %s", t.Second, t.First))
	}
	return strings.Join(lines, "\n")
}

// run returns the plan, and the report that it has written to a file.
func run(ctx context.Context, globs []string, file string) (string, error) {
	plan, err := wordStats.Plan(*top)
	if err != nil {
		return "", err
	}
	p, s := beam.NewPipelineWithRoot()
	found, err := wordStats.Reduce(ctx, s, rangebeam.Text(globs...), *top)
	if err != nil {
		return "", err
	}
	fs, err := filesystem.New(ctx, file)
	if err != nil {
		return "", err
	}
	defer fs.Close()
	textio.Write(s, file, beam.ParDo(s, format, found))
	if err := beamx.Run(ctx, p); err != nil {
		return "", err
	}
	report, err := filesystem.Read(ctx, fs, file)
	return plan + "\n" + string(report), err
}

func start() error {
	if flag.NArg() == 0 {
		return errors.New("usage: wordstats [Beam's flags] [-top N] [-output FILE] GLOB")
	}
	if *output == "" {
		dir, err := os.MkdirTemp("", "wordstats")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		*output = filepath.Join(dir, "report")
	}
	report, err := run(context.Background(), flag.Args(), *output)
	fmt.Print(report)
	return err
}

func main() {
	flag.StringVar(&log.LogLevel, "log_level", "warn", "the least that Beam logs: debug, info, warn or error")
	flag.Parse()
	beam.Init()
	if err := start(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
