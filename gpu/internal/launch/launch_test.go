package launch

import (
	"errors"
	"testing"

	"github.com/rangefuse/rangefuse/internal/kernel/kerneltest"
)

// open returns a device of the test's own.
func open(t testing.TB) *Device {
	t.Helper()
	d, err := Open()
	if errors.Is(err, ErrNoDevice) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
	})
	return d
}

func TestKernelsMeanWhatTheySay(t *testing.T) { kerneltest.Check(t, open(t)) }

func TestCarriesAreHandedFromLaunchToLaunch(t *testing.T) {
	d := open(t)
	d.maxTiles = 2
	kerneltest.Check(t, d)
}
