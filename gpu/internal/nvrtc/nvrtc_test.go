package nvrtc

import (
	"strings"
	"testing"
)

func TestErrorsSayWhatIsWrong(t *testing.T) {
	if _, err := Open(90, 11); err == nil || !strings.Contains(err.Error(), "CUDA 12 or later") {
		t.Errorf("got %v for an old driver", err)
	}
	c, err := Open(90, Newest)
	if err != nil {
		if !strings.Contains(err.Error(), "install NVRTC 13") {
			t.Errorf("got %v without NVRTC", err)
		}
		return
	}
	if err := c.Check("__global__ void f() { missing(); }"); err == nil || !strings.Contains(err.Error(), `"missing" is undefined`) {
		t.Errorf("got %v for a source that is wrong", err)
	}
}
