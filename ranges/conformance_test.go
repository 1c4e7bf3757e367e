package ranges_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/rangefuse/rangefuse/internal/conformance"
	"github.com/rangefuse/rangefuse/ranges"
)

type conformanceCase struct {
	conformance.Case
	streamed bool
}

var exhaustive = flag.Bool("exhaustive", false, "stream every conformance case, not a tenth")

func TestPromise1ConformsToTheViewsOfCxx23(t *testing.T) {
	cases := conformance.Cases(t, "..")
	eachWay(t, func(t *testing.T, w way) {
		// NVRTC compiles one kernel at a time, so for a GPU give each part a process: -run Conforms/gpu/^3$
		for part := range parts {
			t.Run(fmt.Sprint(part), func(t *testing.T) {
				for i := part; i < len(cases); i += parts {
					c := conformanceCase{Case: cases[i]}
					w := way{c.Name, w.strictly().opts}
					if i%orIfShort(1, 10) == 0 {
						c.check(t, w)
					}
					if c.streamed = true; i%orIfShort(10, 50) == 5 || *exhaustive {
						c.check(t, w)
					}
				}
			})
		}
	})
}

const parts = 39

func (c conformanceCase) check(t *testing.T, w way) {
	input := c.Elements()
	r := ranges.From(input)
	if c.streamed {
		r, w.name = ranges.FromSeq(slices.Values(input)), w.name+", streamed"
	}
	switch p := conformance.Build(r, c.Stages); {
	case p.Grouped:
		expect(t, w, p.Groups.Collect(), c.Groups)
	case c.N == 0:
		expect(t, w, p.Range.Collect(), c.Want)
	default:
		got, err := p.Range.Collect().Run(context.Background(), w.opts...)
		if digest := conformance.Digest(got); err != nil || len(got) != c.Length || digest != c.Digest {
			t.Errorf("%s: got %d elements with digest %d, error %v; want %d with %d", w.name, len(got), digest, err, c.Length, c.Digest)
		}
	}
}

var splitmix64 = conformance.Splitmix64
