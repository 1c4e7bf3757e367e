package launch

import (
	"cmp"
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/rangefuse/rangefuse/distribute"
	"github.com/rangefuse/rangefuse/gpu/internal/algorithms"
	"github.com/rangefuse/rangefuse/gpu/internal/driver"
	"github.com/rangefuse/rangefuse/gpu/internal/emit"
)

// A table is the memory of an execution's [kernel.Table].
type table struct {
	emit.Table
	layout      *emit.TableLayout
	block       *Block
	keys, bytes int // so far, and of their strings
}

// mostRoom keeps slots, and the count of keys as it overshoots, within 32 bits.
const mostRoom = 1 << 30

// openTable makes an empty table for at least so many keys as to asks, or for all that the kernel can fold in order.
func (e *execution) openTable(to *distribute.Table) (err error) {
	const align = 256
	if most := e.code.Table.MostKeys; most > 0 && most < to.Room {
		roomy, err := e.with(func(o *emit.Options) { o.Roomy = true })
		if err != nil {
			return distribute.ErrTableFull
		} else if err := roomy.load(); err != nil {
			return err
		}
		e.program = roomy
		e.tiles = e.maxTiles()
	}
	l := e.code.Table
	room := cmp.Or(l.MostKeys, to.Room, 1)
	if e.kernel.Table.Bins != nil {
		room = 1
	} else if room > mostRoom {
		return distribute.ErrFault // which leaves the pass to the CPU
	}
	t := &table{layout: l, Table: emit.Table{Bits: bits.Len(uint(2*room - 1)), Seed: rand.Uint64()}}
	t.Room = 1 << (t.Bits - 1)
	zeros := align + (1<<t.Bits+1)*l.RowBytes
	partials := zeros + 4*t.Room
	if t.block, err = NewBlock(e.device, partials+(1+l.Blocks)*l.PartialBytes); err != nil {
		return err
	}
	start := t.block.Addr()
	e.table, t.Counts, t.Rows, t.Slots, t.Partials = t, start, start+align, start+uintptr(zeros), start+uintptr(partials)
	if err := e.device.zero(start, zeros); err != nil || e.kernel.Table.Bins == nil {
		return err
	}
	t.Room = int(e.uniform(e.kernel.Table.Bins))
	bins, err := to.Out(t.Room)
	if err != nil || t.Room == 0 {
		return err
	}
	t.Rows = bins[0]
	return e.device.zero(t.Rows, 8*t.Room)
}

func (d *Device) zero(addr uintptr, size int) error {
	return d.do(func(t driver.Thread) error { return t.Zero(addr, size) })
}

// shareOut returns the blocks that take so many tiles, and their argument.
func (t *table) shareOut(tiles int) (blocks int, _ emit.Table) {
	t.Rounds = (tiles + t.layout.Blocks - 1) / t.layout.Blocks
	return (tiles + t.Rounds - 1) / t.Rounds, t.Table
}

// count notes what a launch has found, and reports whether there was room for that.
func (t *table) count(r *emit.Report) bool {
	t.keys, t.bytes = int(r.Results[t.layout.Keys]), int(r.Results[t.layout.KeysBytes])
	return t.keys <= t.Room
}

func (e *execution) outputTable(ctx context.Context, to *distribute.Table) error {
	if e.kernel.Table.Bins != nil { // which the kernel has filled itself
		return nil
	}
	return e.readout().Run(ctx, algorithms.Rows{Table: e.table.Table, Keys: e.table.keys, Bytes: e.table.bytes}, to)
}

func (t *table) release() {
	if t != nil {
		t.block.Release()
	}
}
