package ir

import "reflect"

// MaxFields is the most scalars that a Go value may be taken apart into.
const MaxFields = 64

// A Field is one scalar inside a Go value.
type Field struct {
	Offset int
	Type   Type
	Blank  bool // it lies in a struct field named _, which == ignores
}

// Fields takes t apart, in order of address. It fails if t holds a pointer or
// more than MaxFields scalars.
func Fields(t reflect.Type) (fields []Field, ok bool) {
	var add func(t reflect.Type, at int, blank bool) bool
	add = func(t reflect.Type, at int, blank bool) bool {
		if t.Size() == 0 {
			return true
		}
		switch t.Kind() {
		case reflect.Struct:
			for f := range t.Fields() {
				if !add(f.Type, at+int(f.Offset), blank || f.Name == "_") {
					return false
				}
			}
		case reflect.Array:
			for i := range t.Len() {
				if !add(t.Elem(), at+i*int(t.Elem().Size()), blank) {
					return false
				}
			}
		case reflect.Complex64:
			fields = append(fields, Field{at, F32, blank}, Field{at + 4, F32, blank})
		case reflect.Complex128:
			fields = append(fields, Field{at, F64, blank}, Field{at + 8, F64, blank})
		default:
			scalar, ok := scalarOf(t)
			if !ok {
				return false
			}
			fields = append(fields, Field{at, scalar, blank})
		}
		return len(fields) <= MaxFields
	}
	if !add(t, 0, false) {
		return nil, false
	}
	return fields, true
}

func scalarOf(t reflect.Type) (Type, bool) {
	switch k := t.Kind(); {
	case k == reflect.Bool:
		return Bool, true
	case k == reflect.Float32:
		return F32, true
	case k == reflect.Float64:
		return F64, true
	case reflect.Int <= k && k <= reflect.Uintptr:
		return [...]Type{1: I8, 2: I16, 4: I32, 8: I64}[t.Size()], true
	}
	return 0, false
}
