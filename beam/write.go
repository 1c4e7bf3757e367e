package rangebeam

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/rangefuse/rangefuse/internal/exec"
	"github.com/rangefuse/rangefuse/internal/prim"
	"github.com/rangefuse/rangefuse/internal/shard"
)

func init() {
	register.DoFn4x1[context.Context, int, func(*[]byte) bool, func([]byte), error](&draftFn{})
	register.DoFn4x1[context.Context, []byte, func(*[]byte) bool, func(string), error](&commitFn{})
	register.Emitter1[string]()
}

func (j *job) write(ctx context.Context, prefix string) (beam.PCollection, error) {
	if err := checkOutput(ctx, j.recipe.out, prefix); err != nil {
		return beam.PCollection{}, j.recipe.blame(err)
	}
	// Drafts are hidden beside the files, so that renaming moves no data and prefix* matches none.
	dir := prefix[:strings.LastIndexAny(prefix, `/\`)+1]
	w := writer{j.worker, prefix, dir + ".draft-" + rand.Text() + "-"}
	var reports beam.SideInput
	if j.Spec.Shape.Spread {
		carries := j.rounds()
		reports.Input = beam.ParDo(j.scope, &draftFn{w}, j.each, carries)
	} else {
		reports = j.run()
	}
	return beam.ParDo(j.scope, &commitFn{w}, j.once, reports), nil
}

func checkOutput(ctx context.Context, elem reflect.Type, prefix string) error {
	if elem.Kind() != reflect.String && !isRecord(elem) {
		return fmt.Errorf("only strings and records can be written, and %w", notRecord(elem))
	}
	if prefix == "" {
		return errors.New("the prefix of the output is empty")
	}
	fs, err := filesystem.New(ctx, prefix)
	if err != nil {
		return err
	}
	defer fs.Close()
	if _, ok := fs.(filesystem.Remover); !ok {
		return fmt.Errorf("the filesystem of %s can't remove files, so it can't commit them", prefix)
	}
	return nil
}

// A writer writes files in two steps. Each attempt at a shard writes a draft of
// its own, and when all shards have one, those are renamed.
type writer struct {
	worker
	Prefix, Drafts string // of the names of each
}

// A draft is a complete file that doesn't have its name yet.
type draft struct {
	Name  string
	Index int
	Size  int64
}

func (w *writer) draft(ctx context.Context, index int, found exec.Result) (d draft, err error) {
	d = draft{Name: w.Drafts + rand.Text(), Index: index}
	fs, err := filesystem.New(ctx, d.Name)
	if err != nil {
		return d, err
	}
	defer fs.Close()
	f, err := fs.OpenWrite(ctx, d.Name)
	if err != nil {
		return d, fmt.Errorf("writing %s: %w", w.Prefix, err)
	}
	out := bufio.NewWriter(f) // which keeps its first error for Flush
	if elem := w.recipe.out; elem.Kind() == reflect.String {
		for _, line := range prim.Column[string](found.Data, found.Len) {
			_, _ = out.WriteString(line)
			_ = out.WriteByte('\n')
			d.Size += int64(len(line)) + 1
		}
	} else {
		n, _ := out.Write(prim.Column[byte](found.Data, found.Len*int(elem.Size())))
		d.Size = int64(n)
	}
	if err := errors.Join(out.Flush(), f.Close()); err != nil {
		return d, fmt.Errorf("writing %s: %w", w.Prefix, err)
	}
	return d, nil
}

// commit gives a draft for each of n files its name. It can be repeated, whether or not it got to the end.
func (w *writer) commit(ctx context.Context, fs filesystem.Interface, drafts []draft, n int) (names []string, err error) {
	slices.SortFunc(drafts, func(a, b draft) int { return cmp.Or(a.Index-b.Index, strings.Compare(a.Name, b.Name)) })
	digits := max(5, len(strconv.Itoa(n)))
	for _, d := range slices.CompactFunc(drafts, func(a, b draft) bool { return a.Index == b.Index }) {
		name := fmt.Sprintf("%s-%0*d-of-%0*d", w.Prefix, digits, d.Index, digits, n)
		if err := filesystem.Rename(ctx, fs, d.Name, name); err != nil && !renamed(ctx, fs, d, name) {
			return nil, fmt.Errorf("writing %s: %w", name, err)
		}
		names = append(names, name)
	}
	return names, nil
}

// renamed reports whether an earlier attempt has given d its name.
func renamed(ctx context.Context, fs filesystem.Interface, d draft, name string) bool {
	_, gone := fs.Size(ctx, d.Name)
	size, err := fs.Size(ctx, name)
	return gone != nil && err == nil && size == d.Size
}

// tidy removes what other attempts have left. Another commit may be doing so
// too, and a stray draft does no harm, so it doesn't mind errors.
func (w *writer) tidy(ctx context.Context, fs filesystem.Interface) {
	strays, _ := fs.List(ctx, w.Drafts+"*")
	for _, name := range strays {
		_ = fs.(filesystem.Remover).Remove(ctx, name)
	}
}

// draftFn runs the last round on a shard, and writes its elements.
type draftFn struct{ writer }

func (fn *draftFn) ProcessElement(ctx context.Context, index int, carries func(*[]byte) bool, emit func([]byte)) error {
	return fn.onShard(ctx, index, carries, func(in shard.Input, carries shard.Carries) error {
		summary, found, err := fn.program.Collect(ctx, in, index, carries)
		if err != nil {
			return err
		}
		d, err := fn.draft(ctx, index, found)
		if err != nil {
			return err
		}
		return send(emit, report{Summary: &summary, Draft: d})
	})
}

// commitFn names the files, unless the query has failed. Elements that no shard
// could find alone go in one file.
type commitFn struct{ writer }

func (fn *commitFn) ProcessElement(ctx context.Context, _ []byte, reports func(*[]byte) bool, emit func(string)) (err error) {
	defer func() { err = fn.recipe.blame(err) }()
	fs, err := filesystem.New(ctx, fn.Prefix)
	if err != nil {
		return err
	}
	defer fs.Close()
	results, all, err := fn.finish(ctx, reports)
	if err != nil {
		if ctx.Err() == nil { // so it is the query's own error, which a retry would meet again
			fn.tidy(ctx, fs)
		}
		return err
	}
	drafts, n := all.drafts, fn.shards()
	if !fn.Spec.Shape.Spread {
		d, err := fn.draft(ctx, 0, results[0])
		if err != nil {
			return err
		}
		drafts, n = []draft{d}, 1
	}
	names, err := fn.commit(ctx, fs, drafts, n)
	if err != nil {
		return err
	}
	fn.tidy(ctx, fs)
	for _, name := range names {
		emit(name)
	}
	return nil
}
