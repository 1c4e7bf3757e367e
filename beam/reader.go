package rangebeam

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sort"
	"unsafe"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"

	"github.com/rangefuse/rangefuse/internal/prim"
	"github.com/rangefuse/rangefuse/internal/shard"
)

// margin is how many bytes before its shard a reader keeps. Looking back
// seldom goes further, so a file is opened once for each shard.
const margin = 16 << 10

// A reader reads the input for the work on one shard.
type reader struct {
	ctx   context.Context
	files []file

	start  int    // of the shard
	before []byte // the margin, once it is read

	fs   filesystem.Interface
	open io.ReadCloser // is file, and has come to byte next of the input
	file file
	next int
}

// input returns m for package shard, read through r.
func (m *manifest) input(r *reader) shard.Input {
	return shard.Input{Len: m.Len, ShardLen: m.ShardLen, Read: func(dst unsafe.Pointer, at, n int) error {
		return r.readAt(prim.Column[byte](dst, n*m.Size), at*m.Size)
	}}
}

func (r *reader) readAt(dst []byte, at int) error {
	if first := max(r.start-margin, 0); first <= at && at < r.start {
		if r.before == nil {
			r.before = make([]byte, r.start-first)
			if err := r.fetch(r.before, first); err != nil {
				return err
			}
		}
		n := copy(dst, r.before[at-first:])
		dst, at = dst[n:], at+n
	}
	return r.fetch(dst, at)
}

func (r *reader) fetch(dst []byte, at int) error {
	for len(dst) > 0 {
		if r.open == nil || at != r.next || at == r.file.End {
			if err := r.seek(at); err != nil {
				return r.blame(err)
			}
		}
		n, err := io.ReadFull(r.open, dst[:min(len(dst), r.file.End-at)])
		if err != nil {
			return r.blame(err)
		}
		dst, at, r.next = dst[n:], at+n, at+n
	}
	return nil
}

// seek opens the file that has a byte. Beam's filesystems open only at the
// start, so where the file can't seek it is read up to there, as textio does.
func (r *reader) seek(at int) (err error) {
	r.close()
	r.file = r.files[sort.Search(len(r.files), func(i int) bool { return r.files[i].End > at })]
	if r.fs, err = filesystem.New(r.ctx, r.file.Name); err != nil {
		return err
	}
	open, err := r.fs.OpenRead(r.ctx, r.file.Name)
	if err != nil {
		return err
	}
	r.open = open
	if seeker, ok := open.(io.Seeker); ok {
		_, err = seeker.Seek(int64(at-r.file.Start), io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, open, int64(at-r.file.Start))
	}
	return err
}

func (r *reader) blame(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s is shorter than the %d bytes that it had when the pipeline was built", r.file.Name, r.file.End-r.file.Start)
	}
	return fmt.Errorf("reading %s: %w", r.file.Name, err)
}

func (r *reader) close() {
	if r.open != nil {
		r.open.Close()
	}
	if r.fs != nil {
		r.fs.Close()
	}
	r.open, r.fs = nil, nil
}
