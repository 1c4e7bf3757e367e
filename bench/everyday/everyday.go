// Package everyday has short pipelines over text and records, each beside the one
// plain loop that it replaces. A model wrote them from the user docs, as a newcomer
// would. Where one is slow, the library should change, and the pipeline stay.
package everyday

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/rangefuse/rangefuse/fuse"
	"github.com/rangefuse/rangefuse/ranges"
)

// A Row is a task that is written twice. The first word of its name says what it reads,
// or is "cliff" for a pipeline that is here because it was found to be slow.
type Row struct {
	Name    string
	Prepare func(*Inputs) Ways
}

// Rows has every row.
var Rows = slices.Concat(cliffs, compositions, logs, tables, prose, genes, records, groups, joins, sorts, series, exports, fleet, oncall, editing, ledger,
	hospital, energy, builds, telecoms, audits, spreadsheets, markets, publishing)

// Ways give results that have the same Checksum. Each run of the pipeline builds it anew.
type Ways struct {
	Loop     func() (any, error)
	Pipeline func(...ranges.Option) (any, error)
	Plan     func(...ranges.Option) (*fuse.Plan, error)
}

func tryBoth[R any](query func() ranges.Query[R], loop func() (R, error)) Ways {
	return Ways{
		Loop:     func() (any, error) { return loop() },
		Pipeline: func(opts ...ranges.Option) (any, error) { return query().Run(context.Background(), opts...) },
		Plan:     func(opts ...ranges.Option) (*fuse.Plan, error) { return query().Plan(opts...) },
	}
}

func both[R any](query func() ranges.Query[R], loop func() R) Ways {
	return tryBoth(query, func() (R, error) { return loop(), nil })
}

// written is tryBoth for tasks that write. The result is the CRC of what they wrote.
func written(query func(io.Writer) ranges.Query[int], loop func(io.Writer) error) Ways {
	return Ways{
		Loop: func() (any, error) {
			h := crc32.NewIEEE()
			err := loop(h)
			return h.Sum32(), err
		},
		Pipeline: func(opts ...ranges.Option) (any, error) {
			h := crc32.NewIEEE()
			_, err := query(h).Run(context.Background(), opts...)
			return h.Sum32(), err
		},
		Plan: func(opts ...ranges.Option) (*fuse.Plan, error) { return query(io.Discard).Plan(opts...) },
	}
}

// Checksum hashes a result. It rounds a float64 to 33 bits, since sums differ with their order.
func Checksum(result any) uint64 {
	h := fnv.New64a()
	switch result := result.(type) {
	case float64:
		return rounded(result)
	case []byte:
		_, _ = h.Write(result)
	case []float64:
		var word [8]byte
		for _, x := range result {
			_, _ = h.Write(binary.LittleEndian.AppendUint64(word[:0], rounded(x)))
		}
	case []int:
		var word [binary.MaxVarintLen64]byte
		for _, x := range result {
			_, _ = h.Write(binary.AppendVarint(word[:0], int64(x)))
		}
	case []string:
		for _, s := range result {
			_, _ = fmt.Fprint(h, len(s), ":", s)
		}
	default:
		_, _ = fmt.Fprint(h, result)
	}
	return h.Sum64()
}

func rounded(x float64) uint64 { return (math.Float64bits(x) + 1<<19) >> 20 }

// lines and byteLines are for the loops. They drop each newline, as ranges.Lines does.
func lines(text string) iter.Seq[string] {
	return strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n")
}

func byteLines(text []byte) iter.Seq[[]byte] {
	return bytes.SplitSeq(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))
}

func scanner(text string) *bufio.Scanner {
	s := bufio.NewScanner(strings.NewReader(text))
	s.Buffer(make([]byte, 64<<10), 1<<20)
	return s
}

// linesOf and linesRead are for the pipelines: the lines of text in place, and through an io.Reader.
func linesOf(text string) ranges.Range[string] {
	return ranges.Strings(ranges.Lines(ranges.Text(text)))
}

func linesRead(text string) ranges.Groups[byte] {
	return ranges.Lines(ranges.FromReader(strings.NewReader(text)))
}
