//go:build go1.27

package ranges

import "github.com/rangefuse/rangefuse/internal/prim"

// Transform is the func [Transform], for use in a chain. Call it directly:
// before Go 1.27 it can't change the type, and a method value differs between the two.
func (r Range[T]) Transform[U any](f func(T) U) Range[U] {
	return transform(prim.Called("Transform"), r, f)
}

// Transform is [TransformGroups], for use in a chain. Call it directly:
// before Go 1.27 it can't change the type, and a method value differs between the two.
func (g Groups[T]) Transform[U any](f func([]T) U) Range[U] {
	return transformGroups(prim.Called("Transform"), g, f)
}
