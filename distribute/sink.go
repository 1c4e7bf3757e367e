package distribute

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/rangefuse/rangefuse/internal/agree"
	"github.com/rangefuse/rangefuse/internal/kernel"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A Feeding is a [prim.Sink] in one run. It is the carry of the pass that it ends.
type Feeding struct {
	prim.Sink
	Earlier int // the lanes that launches before this one have given it

	// A launch that faults is run again, but what its first tiles have given the sink can't be taken back.
	Taken, Skip int // lanes: those that it has given so far, and those that are to be left out

	mu      sync.Mutex
	feeders []prim.Feeder
	inUse   int
	refused int // 1 more than the first of the launch's lanes that the sink has failed on, or 0

	failed   error
	reserved atomic.Int64
}

// Feeder returns one that no other tile of the launch has.
func (f *Feeding) Feeder() prim.Feeder {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.inUse++; f.inUse > len(f.feeders) {
		f.feeders = append(f.feeders, f.NewFeeder())
	}
	return f.feeders[f.inUse-1]
}

// Refuse notes that the sink has failed on one of the lanes that it has Taken.
func (f *Feeding) Refuse(lane int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refused = min(cmp.Or(f.refused, lane+1), lane+1)
}

// rewind readies f for the same lanes again. One that it has refused is to fail again.
func (f *Feeding) rewind() {
	if f.refused > 0 {
		f.Taken = f.refused - 1
	}
	f.Skip, f.inUse, f.refused = f.Taken, 0, 0
}

// Feeding implements Inputs.
func (r *run) Feeding(a *prim.Algorithm) *Feeding { return r.feedings[a] }

// openSinks readies those of l's pass for a new launch, and begins them if it is the first.
func openSinks(l *launch) error {
	for _, s := range l.pass.Sinks {
		if f := l.feedings[s.Algorithm]; f != nil {
			f.Earlier, f.Taken, f.inUse = f.Earlier+f.Taken, 0, 0
			continue
		}
		f := new(Feeding)
		w := newWork(l.run, s.Algorithm, &f.reserved)
		if w.Lanes, w.Room = l.mostLanes(s.Lanes[0].Domain), l.budget.Left()/16/w.Workers; s.Algorithm.Lanes != nil && l.Streams {
			w.Lanes = s.Algorithm.Lanes[0].Domain.Bound
			w.Out = func(n int) ([]unsafe.Pointer, error) { return extendAll(l.run, s.Out, n) }
		}
		if s.Size != nil {
			w.Size = l.now(s.Size).int
		}
		w.Built = func(built unsafe.Pointer, n int) { l.arrays[s.Out[0]].built = value{int: n, data: built} }
		var err error
		if w.Folding, err = foldingOf(l, s.Func); err != nil {
			return err
		}
		f.Sink = s.Open(w)
		set(&l.feedings, s.Algorithm, f)
	}
	return nil
}

// foldingOf returns what is known of op, if it is an operator.
func foldingOf(l *launch, op *prim.Func) (folding prim.Folding, err error) {
	if op == nil || op.Fold == nil {
		return folding, nil
	}
	g, known := l.Groupings[op], l.Operators[op]
	if known != nil && known.Code != nil {
		args, err := l.bind(&Code{Params: known.Params}, nil)
		if err != nil {
			return folding, err
		}
		folding.Generated = func() prim.FoldAt { return known.Code(args) }
	}
	switch {
	case known != nil && known.Regroups && !l.InOrder:
		if folding.Regroups, folding.Identity = true, known.Identity; g.UnlessNaN {
			folding.HasNaN = op.Out.HasNaN
		}
	case g.Is == prim.Verified || g.Is == prim.Sampled:
		folding.Watch = func() func(int, unsafe.Pointer, unsafe.Pointer) bool { return agree.NewChecker(op, false).Step }
	}
	return folding, nil
}

// extendAll adds n elements to each of arrays, and returns where they are.
func extendAll(r *run, arrays []*prim.Array, n int) (tails []unsafe.Pointer, _ error) {
	for _, a := range arrays {
		tail, err := makeRoom(r, a, n)
		if err != nil {
			return nil, err
		}
		tails, r.arrays[a].Len = append(tails, tail.Data), r.arrays[a].Len+n
	}
	return tails, nil
}

// drain has a sink output what it can, and ends it if that is the last. One that isn't Early has nothing after a failure.
func drain(r *run, a *prim.Algorithm, last bool) (err error) {
	f := r.feedings[a]
	if !last && !a.Early {
		return nil
	}
	defer func() {
		if value := recover(); value != nil {
			err = a.Stage.Recovered(value)
		}
		if _, panicked := errors.AsType[*prim.Panic](err); panicked {
			f.failed, err = err, nil
		}
		if last && err == nil {
			err = end(r, a)
		}
	}()
	if f.failed != nil && !a.Early {
		return nil
	}
	return f.Output()
}

// end gives back the memory of a sink, and ends its outputs with its failure.
func end(r *run, a *prim.Algorithm) error {
	f := r.feedings[a]
	if delete(r.feedings, a); a.Method != kernel.NumberKeys { // whose index lives on
		r.budget.Return(int(f.reserved.Load()))
	}
	if f.failed != nil && (!a.Early || r.arrays[a.Out[0]] == nil) {
		return failAlgorithm(r, a, f.failed)
	}
	for _, out := range a.Out {
		r.arrays[out].cutoff = cutoff{err: f.failed}
	}
	return nil
}

// feedArrays runs a, which is a Sink, on n elements of each of the arrays that are its inputs.
func feedArrays(l *launch, a *prim.Algorithm, n int) error {
	g := &prim.Graph{Stage: a.Stage}
	rank := g.Rank(g.Lanes(g.Int(n)))
	sink := Sink{Algorithm: a}
	for _, in := range a.In {
		sink.Lanes = append(sink.Lanes, g.Load(in, rank, nil))
	}
	own := launch{run: l.run, pass: &Pass{Domains: []*prim.Domain{rank.Domain}, Sinks: []Sink{sink}}}
	if err := own.runLanes(true); err != nil {
		return err
	}
	l.cost.Temporary = int(l.feedings[a].reserved.Load())
	if err := drain(l.run, a, true); err != nil {
		return err
	}
	return l.arrays[a.Out[0]].err
}
