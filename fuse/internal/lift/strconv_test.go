package lift

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

// parsesAlike checks the models on s.
func parsesAlike(t *testing.T, s string) {
	t.Helper()
	n, err := parseInt(s, 10, 64)
	if want, wantErr := strconv.ParseInt(s, 10, 64); n != want || (err == nil) != (wantErr == nil) {
		t.Fatalf("ParseInt of %q: got %d, %v; want %d, %v", s, n, err, want, wantErr)
	}
	for _, size := range []int{8, 32, 64} {
		u, err := parseUint(s, 10, size)
		if want, wantErr := strconv.ParseUint(s, 10, size); u != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("ParseUint of %q in %d bits: got %d, %v; want %d, %v", s, size, u, err, want, wantErr)
		}
		x, err := parseFloat(s, size)
		if want, wantErr := strconv.ParseFloat(s, size); math.Float64bits(x) != math.Float64bits(want) || (err == nil) != (wantErr == nil) {
			t.Fatalf("ParseFloat of %q in %d bits: got %v, %v; want %v, %v", s, size, x, err, want, wantErr)
		}
	}
}

func TestTheModelsOfStrconvAgreeOnEveryShortString(t *testing.T) {
	var try func(s string)
	try = func(s string) {
		parsesAlike(t, s)
		for i := 0; len(s) < 6 && i < 7; i++ {
			try(s + "07+-.:\x00"[i:i+1])
		}
	}
	try("")
}

func TestTheModelsOfStrconvAgreeOnAnyByteInAnyWord(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 25; n++ {
		for trial := range n * 256 * 3 {
			s := make([]byte, n)
			for i, zeros := 0, r.IntN(n); i < n; i++ {
				if s[i] = '0'; i >= zeros {
					s[i] += byte(r.IntN(10))
				}
			}
			s[0] = []byte{s[0], '-', '+'}[r.IntN(3)]
			if r.IntN(2) == 0 {
				s[r.IntN(n)] = '.'
			}
			parsesAlike(t, string(s))
			s[trial%n] = byte(trial / n)
			parsesAlike(t, string(s))
		}
	}
}
