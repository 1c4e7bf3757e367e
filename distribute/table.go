package distribute

import (
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/rangefuse/rangefuse/distribute/memory"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// On a device a pass's own code fills its hash table, which can't grow while thousands of threads
// use it. One that is full is made larger and begun again. Keys mostly come early, so that costs little.

const (
	firstTableBytes = 16 << 20 // of keys, folds and positions, which take microseconds to clear
	tableGrowth     = 4
)

// tabulates reports whether p's code has a Table, in place of its Sink.
func (p *Pass) tabulates() bool {
	return p.Code != nil && len(p.Sinks) > 0 && p.Code.Backend.Memory() != nil
}

// tabulate runs such a pass.
func (l *launch) tabulate() error {
	s := l.pass.Sinks[0]
	row := 16
	for _, out := range s.Out {
		row += out.Elem.Size
	}
	l.table = &Table{Room: min(l.mostLanes(s.Lanes[0].Domain), 1<<(bits.Len(uint(firstTableBytes/row))-1))}
	most := l.table.Room
	if s.FewKeys { // which are fastest where they are very few
		l.table.Room = 1
	} else if l.Tile > 0 {
		l.table.Room = min(l.table.Room, l.Tile)
	}
	l.table.Out = l.deviceOut(s.Out)
	if !s.Out[0].Elem.Flat {
		l.table.Strings = func(text memory.Block, bytes int) error { return bringStrings(l.run, s.Out[0], text, bytes) }
	}
	for {
		err := l.generated()
		switch {
		case !errors.Is(err, ErrTableFull):
			return err
		case !s.FewKeys:
			l.table.Room *= tableGrowth
		case l.table.Room < most:
			l.table.Room = most
		default:
			if s.ManyKeys.Store(true); l.calledGo && slices.ContainsFunc(l.Lifts, (*Lift).Opaque) { // whose effects mustn't come twice
				return ErrFault
			}
			return ErrWrongGuess
		}
	}
}

// bringStrings moves keys to the host, where their strings are made from text.
func bringStrings(r *run, keys *prim.Array, text memory.Block, bytes int) error {
	a := r.arrays[keys]
	defer a.Evict()
	if err := r.budget.Take(bytes); err != nil {
		return keys.Stage.Errorf("its keys are %w", err)
	}
	letters, words := make([]byte, bytes), make([]uint64, a.Len*a.Elem.Size/8)
	raw := unsafe.Pointer(&words[0])
	if err := errors.Join(text.Download(letters), a.Block.Download(prim.Column[byte](raw, 8*len(words))), a.Allocate(nil, a.Len)); err != nil {
		return blame(keys, err)
	}
	i := 0
	for key := range slices.Chunk(words, a.Elem.Size/8) {
		for j := 0; j < len(key); j++ {
			if field := unsafe.Add(a.At(i), 8*j); slices.Contains(a.Elem.Strings, 8*j) {
				*(*string)(field) = unsafe.String(unsafe.SliceData(letters[key[j]:]), key[j+1])
				j++
			} else {
				*(*uint64)(field) = key[j]
			}
		}
		i++
	}
	a.Elem.Own(a.Host, a.Len)
	return nil
}
