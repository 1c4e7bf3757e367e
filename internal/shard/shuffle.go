package shard

import (
	"bytes"
	"cmp"
	"context"
	"hash/crc32"
	"slices"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// buckets is how many shares a table of keys is shuffled in. A share is one
// element to whoever moves it, so a key costs no more than its bytes.
const buckets = 64

// A Piece is some rows of a table: those of one bucket, from one shard or merged from all.
type Piece struct {
	Bucket  int // of all the query's tables
	Shard   int
	Columns [][]byte
	Seen    []int64 // for each row, where its key was first seen: the shard, then the row in its table
}

const rowBits = 40

// split shares out a shard's table for a, the query's nth. A histogram stays whole.
func split(a *prim.Algorithm, nth, shard int, table []exec.Part) []Piece {
	pieces := make([]Piece, buckets)
	var key []byte
	for row := range table[0].Count {
		piece := &pieces[0]
		if t := a.Out[0].Elem; a.Method == kernel.ReduceByKey {
			key = encodeKey(key[:0], t, t.At(table[0].Data, row))
			piece = &pieces[crc32.ChecksumIEEE(key)%buckets]
		}
		if piece.Columns == nil {
			piece.Columns = make([][]byte, len(table))
		}
		for i, out := range a.Out {
			piece.Columns[i] = encode(piece.Columns[i], out.Elem, out.Elem.At(table[i].Data, row), 1)
		}
		piece.Seen = append(piece.Seen, int64(shard)<<rowBits|int64(row))
	}
	for i := range pieces {
		pieces[i].Bucket, pieces[i].Shard = nth*buckets+i, shard
	}
	return slices.DeleteFunc(pieces, func(p Piece) bool { return p.Seen == nil })
}

// Merge returns one piece for all those of a bucket, which may come in any order
// and more than once. It folds a key's values in the order of their shards.
func (p *Plan) Merge(ctx context.Context, pieces []Piece) (Piece, error) {
	pieces = oneEach(pieces, func(p Piece) int { return p.Shard })
	merged := Piece{Bucket: pieces[0].Bucket}
	a := p.tallies()[merged.Bucket/buckets]
	all, seen, err := endToEnd(a, pieces)
	if err != nil {
		return merged, err
	}
	table, err := p.rest.Combine(ctx, a, all)
	if err != nil {
		return merged, err
	}
	for i, out := range a.Out {
		merged.Columns = append(merged.Columns, encode(nil, out.Elem, table[i].Data, table[i].Count))
	}
	// The merged keys are the first of each, bit for bit and in order, so one walk finds their rows.
	var key []byte
	for row, left := 0, merged.Columns[0]; len(merged.Seen) < table[0].Count; row++ {
		t := a.Out[0].Elem
		if key = encode(key[:0], t, t.At(all[0].Data, row), 1); a.Method != kernel.ReduceByKey || bytes.HasPrefix(left, key) {
			merged.Seen, left = append(merged.Seen, seen[row]), left[len(key):]
		}
	}
	return merged, nil
}

// endToEnd returns the columns of some pieces of a table for a.
func endToEnd(a *prim.Algorithm, pieces []Piece) (table []exec.Part, seen []int64, err error) {
	for _, piece := range pieces {
		seen = append(seen, piece.Seen...)
	}
	for i, out := range a.Out {
		var column []byte
		for _, piece := range pieces {
			column = append(column, piece.Columns[i]...)
		}
		data, err := decode(out.Elem, column, len(seen))
		if err != nil {
			return nil, nil, err
		}
		table = append(table, exec.Part{Count: len(seen), Data: data, Closed: true})
	}
	return table, seen, nil
}

// join returns the whole table for a, the query's nth, with its keys as they were first seen.
func join(a *prim.Algorithm, nth int, merged []Piece) ([]exec.Part, error) {
	merged = slices.DeleteFunc(slices.Clone(merged), func(p Piece) bool { return p.Bucket/buckets != nth })
	table, seen, err := endToEnd(a, oneEach(merged, func(p Piece) int { return p.Bucket }))
	if err != nil {
		return nil, err
	}
	order := make([]int, len(seen))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(seen[i], seen[j]) })
	for i, out := range a.Out {
		sorted := out.Elem.Make(len(order))
		out.Elem.Gather(sorted, table[i].Data, order)
		table[i].Data = sorted
	}
	return table, nil
}
