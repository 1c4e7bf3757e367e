package exec

import (
	"math"
	"slices"

	"github.com/rangefuse/rangefuse/internal/ir"
	"github.com/rangefuse/rangefuse/internal/prim"
)

// A streamer runs a plan in rounds. Each round takes a little more of one
// input, and has every pass in turn catch up with what is then known to exist.
//
// So between rounds all is as if the inputs had ended there, but that lengths
// are only lower bounds. Those carry a waiting in place of an error, by the
// rules that a failed pass's lengths follow, and so tell which input is wanted
// next. A pass that needs the true value of one, as Reverse does, is blocked.
type streamer struct {
	*run
	passes []*progress
	makers map[*prim.Array]*progress
	feeds  map[*prim.Array]prim.Feed
	steps  map[*prim.Node]int // by which each meter was last raised
	hurry  bool               // a part of a block is better than waiting for the rest
	busy   bool               // some pass has had a window of full size in this round
}

// waiting says that a length may grow: when stream is read, or else when meter is raised.
type waiting struct {
	stream *prim.Array
	meter  *prim.Node
}

func (waiting) Error() string { return "the length isn't known yet" }

func isWaiting(err error) bool {
	_, ok := err.(waiting) //nolint:errorlint // it is never wrapped
	return ok
}

func (r *run) stream() ([]Result, error) {
	s := &streamer{run: r, makers: map[*prim.Array]*progress{}, feeds: map[*prim.Array]prim.Feed{}, steps: map[*prim.Node]int{}}
	defer func() {
		for _, f := range s.feeds {
			f.Close()
		}
	}()
	if err := s.prepare(); err != nil {
		return nil, err
	}
	for {
		s.busy = false
		for _, p := range s.passes {
			if err := s.advance(p); err != nil {
				return nil, err
			}
		}
		wanted, err := s.wanted()
		switch {
		case err != nil:
		case wanted.meter != nil:
			s.raise(wanted.meter)
			err = r.ctx.Err()
		case wanted.stream != nil:
			err = s.read(wanted.stream, s.feeds[wanted.stream])
		default:
			clear(s.uniforms)
			return r.results()
		}
		if err != nil {
			return nil, err
		}
	}
}

func (s *streamer) prepare() error {
	s.hurry = s.Yield != nil || slices.ContainsFunc(s.Stages, func(s *prim.Stage) bool { return s.Stops }) ||
		!slices.ContainsFunc(s.Passes, roundsByWindow)
	for _, a := range s.Sources {
		if a.Source.Stream == nil {
			continue
		}
		f, err := s.feed(a)
		if err != nil {
			return err
		}
		s.feeds[a] = f
	}
	for _, p := range s.Passes {
		at := s.begin(p)
		s.passes = append(s.passes, at)
		for _, a := range p.Stores {
			s.makers[a], s.arrays[a] = at, &storage{elem: a.Elem, host: a.Elem.Make(0)}
			if dst := a.Into; dst != nil && dst.Buffer == nil && !s.isRead(nil, uintptr(dst.Data), dst.Len*a.Elem.Size) {
				s.arrays[a] = &storage{elem: a.Elem, host: dst.Data, cap: dst.Len, direct: true}
			}
		}
	}
	return nil
}

// roundsByWindow reports whether the results of p depend on where its windows end.
func roundsByWindow(p *Pass) bool {
	folds := func(f *prim.Func) bool {
		inexact := func(f ir.Field) bool { return f.Type.IsFloat() }
		return f != nil && f.Fold != nil && (!f.Out.Flat || slices.ContainsFunc(f.Out.Fields, inexact))
	}
	return p.Algorithm != nil && folds(p.Algorithm.Func) ||
		slices.ContainsFunc(slices.Concat(p.Nodes, p.Totals), func(n *prim.Node) bool { return folds(n.Func) })
}

// largest returns how many elements of a size make a full block or window.
func (r *run) largest(size int) int {
	if r.Tile > 0 {
		return r.Tile + r.Tile/2 + 1
	}
	return max(1, min(MaxWindow, windowBytes/max(size, 1)))
}

// now returns the present value of a uniform.
func (s *streamer) now(n *prim.Node) uniform {
	clear(s.uniforms)
	u, _ := s.evaluate(n)
	return u
}

// advance runs as much of p as can be run.
func (s *streamer) advance(p *progress) error {
	if p.finished {
		return nil
	}
	if _, err := s.unmet(); err != nil {
		return err
	}
	if p.blocked = s.blocker(p); p.blocked != nil {
		s.publish(p, p.blocked)
		return nil
	}
	if p.Algorithm != nil {
		return s.apply(p)
	}
	return s.catchUp(p)
}

// blocker returns the waiting of something that p can't start without.
func (s *streamer) blocker(p *progress) error {
	for _, a := range p.Reads {
		if maker := s.makers[a]; maker != nil && maker.blocked != nil {
			return maker.blocked
		}
	}
	needs := p.Uniforms
	if a := p.Algorithm; a != nil && a.Size != nil {
		needs = []*prim.Node{a.Size}
	}
	clear(s.uniforms)
	for _, n := range needs {
		if u, _ := s.evaluate(n); isWaiting(u.failed) {
			return u.failed
		}
	}
	return nil
}

// incomplete returns the waiting of the shortest of arrays that may yet grow, unless one has failed.
func (s *streamer) incomplete(arrays []*prim.Array) (cause error) {
	shortest := math.MaxInt
	for _, a := range arrays {
		if stored := s.arrays[a]; stored.failed != nil {
			return nil
		} else if stored.waiting != nil && stored.length() < shortest {
			cause, shortest = stored.waiting, stored.length()
		}
	}
	return cause
}

// unmet returns the error of a requirement that is sure to fail, or else the
// waiting of one that only more input can settle.
func (s *streamer) unmet() (open, err error) {
	for _, req := range s.Requires {
		clear(s.uniforms)
		u, ok := s.evaluate(req.Holds)
		switch equates := req.Holds.Op == prim.Calc && req.Holds.Calc == ir.Eq; {
		case !ok:
		case u.failed == nil || !equates: // a length that is too great stays so
			if u.int == 0 && (u.failed == nil || isWaiting(u.failed)) {
				return nil, req.Err
			}
		default:
			x, y := s.now(req.Holds.Args[0]), s.now(req.Holds.Args[1])
			if x.int > y.int || x.int == y.int && x.failed == nil {
				x = y // the shorter
			}
			if x.failed == nil {
				return nil, req.Err
			}
			if !req.Waived {
				open = x.failed
			}
		}
	}
	return open, nil
}

// wanted returns the input that the results wait for, or the zero waiting if
// they are complete. A meter comes before a stream, whose elements would pile up behind it.
func (s *streamer) wanted() (input waiting, err error) {
	open, err := s.unmet()
	var causes []error
	for _, n := range s.Results {
		causes = append(causes, s.now(n).failed)
	}
	for _, cause := range append(causes, open) {
		w, ok := cause.(waiting) //nolint:errorlint // it is never wrapped
		if !ok && cause != nil {
			return input, cause
		}
		if ok && input.meter == nil && (input.stream == nil || w.meter != nil) {
			input = w
		}
	}
	return input, err
}

// raise lets more lanes past a meter. It takes ever longer steps until they
// fill a window, which after a Stride or a Drop takes many more than a window's.
func (s *streamer) raise(meter *prim.Node) {
	step := max(s.steps[meter], prim.FirstBlock/2)
	if !s.busy {
		step += min(step, math.MaxInt-step)
	}
	s.steps[meter] = step
	quota := s.known[meter].int
	s.known[meter] = uniform{int: quota + min(step, math.MaxInt-quota)}
}

// yield hands the consumer what has just been stored for it.
func (s *streamer) yield(stores []*prim.Array) error {
	for _, a := range stores {
		stored := s.arrays[a]
		switch {
		case a.Consumed:
			data, n := stored.host, stored.len
			stored.dropped, stored.len = stored.length(), 0
			if err := s.Yield(data, n); err != nil {
				return err
			}
		case a.Into != nil && stored.len > a.Into.Len:
			return short(a)
		}
	}
	return nil
}
