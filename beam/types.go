package rangebeam

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"
)

// encodeParams returns what params points to as JSON, unless that would lose some of it.
func encodeParams(params any) (string, error) {
	encoded, err := json.Marshal(params)
	back := reflect.New(reflect.TypeOf(params).Elem())
	if err == nil {
		err = json.Unmarshal(encoded, back.Interface())
	}
	if err != nil {
		return "", fmt.Errorf("the parameters can't be serialised: %w", err)
	}
	if !reflect.DeepEqual(params, back.Interface()) {
		return "", fmt.Errorf("the parameters can't be serialised: as JSON, %+v comes back as %+v", reflect.ValueOf(params).Elem(), back.Elem())
	}
	return string(encoded), nil
}

// registerType tells Beam of the named types in t, if it can carry them.
func registerType(t reflect.Type) {
	if carried(t) != nil {
		return
	}
	for t.Name() == "" && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Pointer) {
		t = t.Elem()
	}
	if t.PkgPath() != "" {
		beam.RegisterType(t)
	}
}

// carried returns why a PCollection can't hold values of t, if it can't.
func carried(t reflect.Type) error {
	if ok, err := typex.CheckConcrete(t); !ok {
		return fmt.Errorf("a PCollection can't hold %v: %w", t, err)
	}
	return whole(t, map[reflect.Type]bool{})
}

// whole refuses unexported fields, which Beam's own coders silently leave behind.
func whole(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || coder.LookupCustomCoder(t) != nil {
		return nil
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Pointer, reflect.Map:
		return whole(t.Elem(), seen)
	case reflect.Struct:
		for f := range t.Fields() {
			if !f.IsExported() {
				return fmt.Errorf("a PCollection would lose field %s of %v: export it, or call beam.RegisterCoder", f.Name, t)
			}
			if err := whole(f.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// isRecord reports whether t is numbers alone, with no padding, so that its bytes can be a file's.
func isRecord(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && isRecord(t.Elem())
	case reflect.Struct:
		var size uintptr
		for f := range t.Fields() {
			if size += f.Type.Size(); !isRecord(f.Type) {
				return false
			}
		}
		return size > 0 && size == t.Size()
	}
	return reflect.Int <= t.Kind() && t.Kind() <= reflect.Complex128
}

func notRecord(t reflect.Type) error {
	return fmt.Errorf("%v isn't a record: a number, or an array or struct of records with no padding", t)
}
