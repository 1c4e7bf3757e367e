package schedule

import (
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
)

// To go across a walk is to give each lane of a vector its own group, and to make the same trip
// on all. Each group keeps its order of operations, so this suits hashes and floats. A lane reads
// a Piece of its group at a time, and those of all lanes are transposed:
//
//	to be or  ->  t b o, o e r
const (
	roundTrips = 4  // between tests of whether enough lanes are left
	pieceSize  = 16 // bytes
	longGroup  = 256
	mostTrips  = 1 << 30
)

// goesAcross reports whether w can, and may have the trips for a round.
func goesAcross(w *walk) bool {
	const mostStreams, mostOperations = 4, 256
	for _, s := range w.Streams {
		low, _ := span(s, roundTrips)
		for i, load := range s.Loads {
			if size := load.Type.Size(); s.Step%size != 0 || (s.Offsets[i]-low)%size != 0 {
				return false
			}
		}
	}
	fits := func(v *ir.Value) bool {
		return vectorizesInLoop(w.builder, v) || v.Op == ir.Load && !slices.Contains(w.Others, v)
	}
	return ir.Upper(w.trips) >= roundTrips && len(w.Vars) <= mostVars && len(w.Streams) <= mostStreams && len(w.Body) <= mostOperations &&
		!slices.ContainsFunc(w.Body, func(v *ir.Value) bool { return !fits(v) })
}

// A progress is how far the lanes of a vector have come. All are I32s or wider.
type progress struct {
	done  *ir.Value // trips
	left  *ir.Value // those that it may still make here, or -1 once a test has failed
	state []*ir.Value
}

func progressOf(vars []*ir.Value, state int) (p progress, rest []*ir.Value) {
	return progress{vars[0], vars[1], vars[2:][:state]}, vars[2+state:]
}

func (p progress) and(rest ...*ir.Value) []*ir.Value {
	return slices.Concat([]*ir.Value{p.done, p.left}, p.state, rest)
}

// across returns the variables after a vector loop, and which lanes that has left unfinished.
func across(f *frame, w *walk) (vars []*ir.Value, unfinished *ir.Value) {
	joins := f.valid()
	if w.goesAlong() {
		joins = w.and(joins, w.Op(ir.LtS, w.trips, w.Int(longGroup)))
	}
	left := w.Op(ir.Select, joins, w.Resize(ir.I32, w.OpConst(ir.MinS, w.trips, mostTrips)), w.int32(0))
	like := w.state(w.init)
	start := progress{w.int32(0), left, widened(w.builder, like)}
	p, _ := progressOf(w.builder.Loop(start.and(w.int32(0)), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		p, rest := progressOf(vars, len(like))
		next, trips := readPieces(f, w, p, rest[0])
		return w.Op(ir.LtS, w.int32(0), p.left), next.and(w.plus(rest[0], w.int32(trips)))
	}), len(like))
	unfinished = w.and(w.Op(ir.LtS, w.int32(-1), p.left), w.Op(ir.LtS, w.Resize(ir.I64, p.done), w.trips))
	return w.vars(p.done, narrowedLike(w.builder, like, p.state)), unfinished
}

// readPieces reads more of each stream, and makes the trips that that allows. A lane that
// can't read so far leaves the vector. Every lane that is still in it has done so many trips.
func readPieces(f *frame, w *walk, p progress, done *ir.Value) (_ progress, trips int) {
	ofBytes := !slices.ContainsFunc(w.Streams, func(s *ir.Stream) bool { return s.Step != 1 })
	if trips = roundTrips; ofBytes || isLong(w) {
		trips = pieceSize
	}
	pieces := make([]func(t ir.Type, offset int) *ir.Value, len(w.Streams))
	going, state := w.Op(ir.LtS, w.int32(0), p.left), narrowedLike(w.builder, w.state(w.init), p.state)
	for i, s := range w.Streams {
		low, high := span(s, trips)
		if !ofBytes {
			high += -(high - low) & (pieceSize - 1)
		}
		piece := Piece{Spare: w.reserve(8 * MaxStep), Shared: w.uniforms.Has(w.starts[i]) && memoryOf(w.builder, s) != nil}
		safe, at := w.and(going, w.readable(i, p.done, state, low, high)), p.done
		if piece.Shared {
			safe, at = w.readable(i, done, state, low, high), done
		} else if f.parent == nil { // so no earlier loop has brought it into the cache
			piece.Prefetch = trips * s.Step
		}
		address := w.Op(ir.Select, safe, w.plus(w.address(i, at), w.Int(low)), w.Input(ir.I64, Scratch{}, 0))
		p.left = w.Op(ir.Select, safe, p.left, w.Op(ir.MinS, p.left, w.int32(0)))
		pieces[i] = func(t ir.Type, offset int) *ir.Value {
			within := (offset - low) % pieceSize
			if ofBytes {
				within = 0
			}
			piece := piece
			piece.Offset = offset - low - within
			return w.Input(t, piece, uint64(within/t.Size()), address, w.OpConst(ir.Mul, done, uint64(s.Step)))
		}
	}
	if ofBytes {
		return roundsOfBytes(w, p, pieces), trips
	}
	for first := 0; first < trips; first += roundTrips {
		p = round(w, p, func(stream, load, trip int) *ir.Value {
			s := w.Streams[stream]
			low, _ := span(s, trips)
			t, offset := s.Loads[load].Type, s.Offsets[load]+(first+trip)*s.Step
			within := (offset - low) % 4
			return cutFrom(w.builder, pieces[stream](max(intOfSize(t.Size()), ir.I32), offset-within), t, within)
		})
	}
	return p, trips
}

// isLong reports whether the groups of w seem to be long, as those of a Chunk show by its
// size. Several rounds can then share the work of finding the lanes' addresses.
func isLong(w *walk) bool {
	const fewOperations = 32
	return len(w.Body) <= fewOperations && uses(func(v *ir.Value) bool {
		_, size, ok := v.WithConst(ir.MinS)
		return ok && size >= 4*pieceSize && size < mostTrips
	}, w.trips)
}

// roundsOfBytes makes a round for each I32 of a piece. Each load has a piece of its own.
func roundsOfBytes(w *walk, p progress, pieces []func(t ir.Type, offset int) *ir.Value) progress {
	const rounds = pieceSize / roundTrips
	words, firstWord := []*ir.Value{}, make([]int, len(w.Streams))
	for i, s := range w.Streams {
		firstWord[i] = len(words)
		for _, offset := range s.Offsets {
			first := pieces[i](ir.I32, offset)
			for j := range rounds {
				words = append(words, w.Input(ir.I32, first.Ref, uint64(j), first.Args...))
			}
		}
	}
	p, _ = progressOf(w.builder.Loop(p.and(append(words, w.int32(0))...), func(vars []*ir.Value) (*ir.Value, []*ir.Value) {
		p, rest := progressOf(vars, len(p.state))
		made := rest[len(words)]
		next := round(w, p, func(stream, load, trip int) *ir.Value {
			return cutFrom(w.builder, rest[firstWord[stream]+load*rounds], w.Streams[stream].Loads[load].Type, trip)
		}).and()
		for piece := range slices.Chunk(rest[:len(words)], rounds) {
			next = append(append(next, piece[1:]...), piece[rounds-1])
		}
		return w.and(w.Op(ir.LtS, w.int32(0), p.left), w.Op(ir.LtS, made, w.int32(rounds))), append(next, w.plus(made, w.int32(1)))
	}), len(p.state))
	return p
}

// cutFrom returns the t that lies so many bytes into an integer.
func cutFrom(b *builder, word *ir.Value, t ir.Type, offset int) *ir.Value {
	bits := b.Resize(intOfSize(t.Size()), b.OpConst(ir.ShrU, word, uint64(8*offset)))
	if t == ir.Bool {
		return b.loaded(t, bits)
	}
	return b.Convert(ir.Bitcast, t, bits)
}

// round makes roundTrips trips on the lanes that go on.
func round(w *walk, p progress, element func(stream, load, trip int) *ir.Value) progress {
	like, passed, made := w.state(w.init), w.Bool(true), w.int32(0)
	for trip := range roundTrips {
		r := w.trip(w.plus(p.done, w.int32(trip)), narrowedLike(w.builder, like, p.state))
		r.Guard = w.and(passed, w.Op(ir.LtS, w.int32(trip), p.left))
		for i, s := range w.Streams {
			for j, load := range s.Loads {
				r.Set(load, element(i, j, trip))
			}
		}
		goesOn := w.and(r.Guard, w.passes(r))
		p.state = w.choose(goesOn, widened(w.builder, r.Values(w.state(w.Next))), p.state)
		if len(w.Tests) > 0 {
			passed, made = goesOn, w.Op(ir.Select, goesOn, w.int32(trip+1), made)
		}
	}
	allowed := w.Op(ir.MinS, p.left, w.int32(roundTrips))
	if len(w.Tests) == 0 {
		return progress{w.plus(p.done, allowed), w.minus(p.left, allowed), p.state}
	}
	return progress{w.plus(p.done, made), w.Op(ir.Select, w.Op(ir.LtS, made, allowed), w.int32(-1), w.minus(p.left, made)), p.state}
}
