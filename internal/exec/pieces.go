package exec

import (
	"cmp"
	"math"

	"github.com/rangefuse/rangefuse/internal/prim"
)

// pieces are the outputs of an algorithm for each stretch of its input so far.
// With them a table of keys takes the memory of its keys, and not of its input.
type pieces struct {
	taken    int           // elements of each input
	outputs  []*prim.Array // laid end to end
	combined int           // their length when they were last combined
}

// apply runs p, an algorithm, on as much of its input as is worth it.
func (s *streamer) apply(p *progress) error {
	a, incomplete := p.Algorithm, s.incomplete(p.Reads)
	if incomplete == nil && p.taken == 0 {
		p.finished = true
		return s.probed(p.Pass)
	}
	end, worthwhile := math.MaxInt, 0
	for _, in := range a.In {
		end, worthwhile = min(end, s.arrays[in].length()), max(worthwhile, s.largest(in.Elem.Size))
	}
	if a.Size != nil {
		worthwhile = max(worthwhile, s.now(a.Size).int)
	}
	if incomplete == nil || a.Combine != nil && end-p.taken >= worthwhile {
		failed, err := s.piece(p, end)
		if err == nil && failed == nil && (incomplete == nil || s.arrays[p.outputs[0]].len > 2*p.combined+worthwhile) {
			failed, err = s.combine(p)
		}
		if err != nil {
			return err
		}
		if p.finished = failed != nil || incomplete == nil; failed != nil {
			return s.fail(a, failed)
		}
	}
	if p.finished {
		for i, out := range a.Out {
			s.arrays[out], s.arrays[p.outputs[i]] = s.arrays[p.outputs[i]], s.arrays[out]
		}
		return nil
	}
	p.blocked = incomplete
	s.publish(p, incomplete)
	return nil
}

// piece runs p on its input up to end, and adds what that gives to its outputs.
func (s *streamer) piece(p *progress, end int) (failed, err error) {
	a := *p.Algorithm
	a.In, a.Out = s.temporaries(a.In), s.temporaries(a.Out)
	defer s.forget(a.In)
	defer s.forget(a.Out)
	for i, in := range p.Algorithm.In {
		whole := s.arrays[in]
		if err := s.bring(whole, nil); err != nil {
			return nil, blame(in, err)
		}
		*s.arrays[a.In[i]] = storage{elem: in.Elem, host: whole.at(p.taken - whole.dropped), len: end - p.taken, failed: whole.failed}
	}
	if err := s.probed(&Pass{Algorithm: &a, Reads: a.In, Stores: a.Out, Code: p.Code, Label: p.Label}); err != nil {
		return nil, err
	}
	if p.taken = end; p.outputs == nil {
		p.outputs = s.temporaries(a.Out)
	}
	for i, out := range a.Out {
		part := s.arrays[out]
		if err := s.bring(part, nil); err != nil {
			return nil, blame(out, err)
		}
		if err := s.append(p.outputs[i], part.host, part.len); err != nil {
			return nil, err
		}
		failed = cmp.Or(failed, part.failed)
	}
	return failed, nil
}

// combine replaces the outputs of p's pieces with those of all of them at once.
func (s *streamer) combine(p *progress) (failed, err error) {
	a := *p.Algorithm
	a.Go, a.In, a.Out = a.Combine, p.outputs, s.temporaries(a.Out)
	defer s.forget(a.In)
	p.outputs = a.Out
	if err := s.algorithm(&Pass{Algorithm: &a}); err != nil {
		return nil, err
	}
	p.combined = s.arrays[a.Out[0]].len
	return s.arrays[a.Out[0]].failed, nil
}

// temporaries returns new, empty arrays like those given, of which nothing is dropped.
func (s *streamer) temporaries(like []*prim.Array) (arrays []*prim.Array) {
	for _, a := range like {
		made := &prim.Array{Elem: a.Elem, Stage: a.Stage, Result: true}
		s.arrays[made], arrays = &storage{elem: a.Elem}, append(arrays, made)
	}
	return arrays
}
