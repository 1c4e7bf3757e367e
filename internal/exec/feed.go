package exec

import (
	"io"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// feed begins to read the stream a.
func (r *run) feed(a *prim.Array) (prim.Feed, error) {
	f, err := a.Source.Stream(prim.Blocks{Size: prim.FirstBlock, Largest: r.largest(a.Elem.Size)})
	r.arrays[a].waiting = waiting{stream: a}
	return f, blame(a, err)
}

// read adds the next block of f to a.
func (s *streamer) read(a *prim.Array, f prim.Feed) error {
	data, n, end := f.Next(s.ctx, s.hurry)
	if err := s.ctx.Err(); err != nil {
		return err
	}
	if stored := s.arrays[a]; end != nil {
		if stored.waiting = nil; end != io.EOF { //nolint:errorlint // a Feed ends with EOF itself
			stored.failed = end
		}
	}
	return s.append(a, data, n)
}

// buffer reads all of the stream a, unless an earlier run of the job has.
func (r *run) buffer(a *prim.Array) error {
	if read, ok := r.streams[a.Source]; ok {
		*r.arrays[a] = read
		return nil
	}
	f, err := r.feed(a)
	if err != nil {
		return err
	}
	defer f.Close()
	for s := (streamer{run: r}); r.arrays[a].waiting != nil; {
		if err := s.read(a, f); err != nil {
			return err
		}
	}
	read := *r.arrays[a]
	read.owned = 0
	set(&r.streams, a.Source, read)
	return nil
}
