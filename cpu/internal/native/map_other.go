//go:build !amd64 || !(unix || windows)

package native

import (
	"errors"
	"fmt"
	"runtime"
)

func mapCode([]byte) (start uintptr, unmap func(), err error) {
	return 0, nil, fmt.Errorf("x86-64 code on %s/%s: %w", runtime.GOOS, runtime.GOARCH, errors.ErrUnsupported)
}
