package rangebeam

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
)

const (
	shardBytes = 64 << 20 // unless the user says otherwise
	maxShards  = 1 << 20  // every worker holds the carries of all
)

// An Input is the elements in some files, laid end to end as cat would. So
// groups and patterns run on from one file to the next, as they do across shards.
//
// The files are listed when the Beam pipeline is built, and must not change until it has run.
type Input[T any] struct {
	globs    []string
	shardLen *int
}

// Text returns the bytes of the files that match each glob in turn, in the order
// of their names. A glob may be of any filesystem that is registered with Beam.
// One that matches nothing is an error.
func Text(globs ...string) Input[byte] { return Records[byte](globs...) }

// Records is [Text] for files of values of T, each as it lies in memory. T is a
// number, or an array or struct of such with no padding. It is an error if a file ends within a record.
func Records[T any](globs ...string) Input[T] { return Input[T]{globs: slices.Clone(globs)} }

// ShardLen returns in with shards of n elements. The default is as many as make 64 MiB.
// It has no effect on results, but for the rounding of floating-point folds.
func (in Input[T]) ShardLen(n int) Input[T] {
	in.shardLen = &n
	return in
}

// A source is an Input without its type.
type source struct {
	elem     reflect.Type
	globs    []string
	shardLen *int
}

func (in Input[T]) source() source { return source{reflect.TypeFor[T](), in.globs, in.shardLen} }

// A manifest is a source as it was when the pipeline was built.
type manifest struct {
	Files         []file
	Size          int // of an element
	Len, ShardLen int
}

// A file has the input's bytes from Start to End.
type file struct {
	Name       string
	Start, End int
}

func (s source) list(ctx context.Context) (m manifest, err error) {
	if !isRecord(s.elem) {
		return m, notRecord(s.elem)
	}
	if len(s.globs) == 0 {
		return m, errors.New("the input names no files")
	}
	m.Size = int(s.elem.Size())
	if m.ShardLen = max(shardBytes/m.Size, 1); s.shardLen != nil {
		m.ShardLen = *s.shardLen
	}
	if m.ShardLen < 1 {
		return m, fmt.Errorf("ShardLen is %d, want at least 1", m.ShardLen)
	}
	for _, glob := range s.globs {
		if err := m.add(ctx, glob); err != nil {
			return m, err
		}
	}
	if shards := m.input(nil).Shards(); shards > maxShards {
		return m, fmt.Errorf("a ShardLen of %d makes %d shards, want at most %d", m.ShardLen, shards, maxShards)
	}
	return m, nil
}

func (m *manifest) add(ctx context.Context, glob string) error {
	fs, err := filesystem.New(ctx, glob)
	if err != nil {
		return err
	}
	defer fs.Close()
	names, err := fs.List(ctx, glob)
	if err != nil {
		return fmt.Errorf("listing %s: %w", glob, err)
	}
	if len(names) == 0 {
		return fmt.Errorf("no file matches %q", glob)
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		size, err := fs.Size(ctx, name)
		if err != nil {
			return fmt.Errorf("measuring %s: %w", name, err)
		}
		if int(size)%m.Size != 0 {
			return fmt.Errorf("%s has %d bytes, which isn't a whole number of records of %d", name, size, m.Size)
		}
		start := m.Len * m.Size
		m.Files, m.Len = append(m.Files, file{name, start, start + int(size)}), m.Len+int(size)/m.Size
	}
	return nil
}
