package everyday

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/rangefuse/rangefuse/ranges"
)

// compositions are cliffs that a search among pairs of adaptors, and among shapes of data, has found.
var compositions = []Row{
	{"cliff errors in rotated logs", func(in *Inputs) Ways {
		var logs []string
		all := slices.Collect(strings.Lines(in.log()))
		for part := range slices.Chunk(all, len(all)/8+1) {
			logs = append(logs, strings.Join(part, ""))
		}
		return tryBoth(func() ranges.Query[int] {
			var lines ranges.Groups[byte]
			for _, log := range logs {
				lines = lines.Concat(linesRead(log))
			}
			return lines.Filter(isError).Count()
		}, func() (n int, _ error) {
			for _, log := range logs {
				s := scanner(log)
				for s.Scan() {
					if isError(s.Bytes()) {
						n++
					}
				}
				if s.Err() != nil {
					return 0, s.Err()
				}
			}
			return n, nil
		})
	}},
	{"cliff checksums of a few lines", func(in *Inputs) Ways {
		log := []byte(in.log())
		return both(func() ranges.Query[[]int] {
			codes := ranges.TransformEach(ranges.Lines(ranges.From(log)).Filter(isError), func(c byte) int { return int(c) })
			return codes.Reduce(0, ranges.Add).Collect()
		}, func() (sums []int) {
			for line := range byteLines(log) {
				if isError(line) {
					sum := 0
					for _, c := range line {
						sum += int(c)
					}
					sums = append(sums, sum)
				}
			}
			return sums
		})
	}},
	{"cliff lines written with tabs", func(in *Inputs) Ways {
		log := in.log()
		tab := func(c byte) byte {
			if c == ' ' {
				return '\t'
			}
			return c
		}
		return written(func(w io.Writer) ranges.Query[int] {
			return ranges.WriteTo(ranges.TransformEach(linesRead(log), tab).JoinWith('\n').Concat(ranges.Text("\n")), w)
		}, func(w io.Writer) error {
			s, out := scanner(log), bufio.NewWriter(w)
			for s.Scan() {
				line := out.AvailableBuffer()
				for _, c := range s.Bytes() {
					line = append(line, tab(c))
				}
				if _, err := out.Write(append(line, '\n')); err != nil {
					return err
				}
			}
			return out.Flush()
		})
	}},
	{"cliff a few records collected", func(in *Inputs) Ways {
		sales := in.csv()
		wanted := func(fields []string) bool { return fields[3] == "7" }
		return tryBoth(func() ranges.Query[[][]string] {
			return ranges.CSV(ranges.FromReader(strings.NewReader(sales)), ',').Filter(wanted).Collect()
		}, func() (kept [][]string, _ error) {
			for fields, err := range csvRecords(sales) {
				if err != nil {
					return nil, err
				}
				if wanted(fields) {
					kept = append(kept, slices.Clone(fields))
				}
			}
			return kept, nil
		})
	}},
	{"cliff the sum of each row's fields", func(in *Inputs) Ways {
		sheet := []byte(markSheet(in))
		mark := func(field []byte) int {
			n, _ := strconv.Atoi(string(field))
			return n
		}
		return both(func() ranges.Query[[]int] {
			return ranges.TransformEach(ranges.SplitEach(ranges.Lines(ranges.From(sheet)), ',').DropEach(2), mark).Reduce(0, ranges.Add).Collect()
		}, func() (sums []int) {
			for line := range byteLines(sheet) {
				sum := 0
				for _, field := range bytes.Split(line, []byte(","))[2:] {
					sum += mark(field)
				}
				sums = append(sums, sum)
			}
			return sums
		})
	}},
	{"cliff embeddings as arrays", func(in *Inputs) Ways {
		type embedding = [128]float32
		all := list(len(in.samples())/16, func(a author, _ int) (e embedding) {
			for i := range e {
				e[i] = a.Float32()
			}
			return e
		})()
		query := all[0]
		likeness := func(e embedding) (dot float32) {
			for i, x := range e {
				dot += x * query[i]
			}
			return dot
		}
		return both(func() ranges.Query[float32] { return ranges.Max(ranges.Transform(ranges.From(all[1:]), likeness)) }, func() (best float32) {
			for _, e := range all[1:] {
				best = max(best, likeness(e))
			}
			return best
		})
	}},
	{"cliff smoothed twice", func(in *Inputs) Ways {
		const width = 20
		ids := in.ids()
		smoothed := func(xs []int) []int {
			sums, sum := make([]int, 0, len(xs)), 0
			for i, x := range xs {
				if sum += x; i >= width-1 {
					sums, sum = append(sums, sum), sum-xs[i-width+1]
				}
			}
			return sums
		}
		return both(func() ranges.Query[[]int] {
			return ranges.From(ids).Slide(width).Reduce1(ranges.Add).Slide(width).Reduce1(ranges.Add).Collect()
		}, func() []int { return smoothed(smoothed(ids)) })
	}},
	{"cliff a hash of each chunk", func(in *Inputs) Ways {
		ids := in.ids()
		mix := func(hash, id int) int { return 31*hash + id }
		return both(func() ranges.Query[[]int] { return ranges.From(ids).Chunk(8).Reduce(17, mix).Collect() }, func() (hashes []int) {
			for chunk := range slices.Chunk(ids, 8) {
				hash := 17
				for _, id := range chunk {
					hash = mix(hash, id)
				}
				hashes = append(hashes, hash)
			}
			return hashes
		})
	}},
	{"cliff a bare loop over Values", func(in *Inputs) Ways {
		orders := in.orders()
		dear := func(o order) bool { return o.cents > 1000 }
		return iterated(func() ranges.Range[order] { return ranges.From(orders).Filter(dear) }, func(visit func(order)) error {
			for _, o := range orders {
				if dear(o) {
					visit(o)
				}
			}
			return nil
		}, func(pieces *int, o order) { *pieces += o.pieces }, func(pieces *int) int { return *pieces })
	}},
	{"cliff the pieces of all lines", func(in *Inputs) Ways {
		log := []byte(in.log())
		short := func(word []byte) bool { return len(word) < 4 }
		return both(func() ranges.Query[int] {
			return ranges.SplitEach(ranges.Lines(ranges.From(log)), ' ').Join().Filter(short).Count()
		}, func() (n int) {
			for line := range byteLines(log) {
				for word := range bytes.SplitSeq(line, []byte(" ")) {
					if short(word) {
						n++
					}
				}
			}
			return n
		})
	}},
}

func isError(line []byte) bool { return bytes.Contains(line, []byte(" ERROR ")) }
