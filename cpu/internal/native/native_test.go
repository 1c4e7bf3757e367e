package native

import (
	"bytes"
	"testing"
	"unsafe"

	"github.com/klauspost/cpuid/v2"
)

func needAVX(t *testing.T) {
	if !Allowed() || !cpuid.CPU.Supports(cpuid.AVX) {
		t.Skip("this machine can't run generated code")
	}
}

func TestARoutineGetsItsFrame(t *testing.T) {
	needAVX(t)
	const trap, incrementAtRDI, ret = "\xcc", "\x48\xff\x07", "\xc3"
	code, err := Load([]byte(trap + incrementAtRDI + ret))
	if err != nil {
		t.Fatal(err)
	}
	n := int64(41)
	if code.Call(len(trap), unsafe.Pointer(&n)); n != 42 {
		t.Errorf("got %d, want 42", n)
	}
}

func TestStreamCopiesExactlyAtAnyAlignment(t *testing.T) {
	needAVX(t)
	src := bytes.Repeat([]byte("0123456"), 40)
	for start := range line + 1 {
		for _, n := range []int{0, 1, line - 1, line, 2*line + 1, len(src)} {
			got, want := make([]byte, 400), make([]byte, 400)
			Stream(got[start:start+n], src[:n])
			if copy(want[start:], src[:n]); !bytes.Equal(got, want) {
				t.Fatalf("%d bytes to %d: got %q", n, start, got)
			}
		}
	}
}
