package exec

import "math"

// looksTooLarge reports whether out, at its rate on the lanes done so far, will
// come near what memory holds. Growing that far takes many seconds, most of them
// in page faults, and each step needs room for the old elements and the new.
func (r *run) looksTooLarge(out output, done, all int) bool {
	const small, near = 16 << 20, 3
	if !out.grows || out.len*out.elem.Size < small {
		return false
	}
	foretold := min(float64(out.len)*float64(all)/float64(done), float64(out.most))
	return !r.fits(int(min(near*foretold*float64(out.elem.Size), math.MaxInt/2)))
}

// census runs the generated code of p once more, storing nothing, and gives each
// output that grows just the room that it needs. It fails as soon as one can't have that.
func (r *run) census(p *Pass, c course, outs []output, lanes int) error {
	const tiles = 256 // between looks
	sweep, err := r.start(p, c.args)
	if err != nil {
		return err
	}
	defer sweep.Close()
	var progress Progress
	for w := (Window{Counting: true, Outputs: make([]Output, len(outs))}); !progress.Finished; w.From = w.To {
		w.To += min(lanes-w.From, tiles*c.tile)
		w.Last = w.To == lanes
		if progress, err = sweep.Advance(r.ctx, w); err != nil {
			return err
		}
		for i, out := range outs {
			if n := progress.Stored[i]; out.grows && !r.fits(n*out.elem.Size) {
				return out.array.Stage.Errorf("at least %d elements of %v are %w", n, out.elem.Go, ErrTooLarge)
			}
		}
	}
	for i, out := range outs {
		if out.grows {
			outs[i].grows = false
			if err := r.resize(out.storage, nil, progress.Stored[i]); err != nil {
				return blame(out.array, err)
			}
		}
	}
	return nil
}
