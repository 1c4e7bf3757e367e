package ranges

import (
	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/inside"
)

func init() {
	inside.Open = func(q any) (inside.Query, error) { return q.(opener).open() }
	inside.Settings = func(on exec.Target) (exec.Settings, error) { return configure([]Option{On(on)}).settings() }
}

type opener interface{ open() (inside.Query, error) }

func (q Query[R]) open() (inside.Query, error) {
	primitives, err := q.core.primitives()
	return inside.Query{Query: primitives, Finish: func(results []exec.Result) (any, error) { return q.finish(results) }}, err
}
