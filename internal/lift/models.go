package lift

// A model is plain Go that is lifted in place of a function whose own code is
// vector assembly. It returns one word.
type model struct {
	fn      any
	words   []int // which words of the function's arguments are the model's
	onStack bool  // the function has assembly's old convention, and its result follows the last of words
}

var models = map[string]model{
	"runtime.memequal":                 {equalBytes, []int{0, 2, 1, 2}, false},
	"runtime.cmpstring":                {compareBytes, []int{0, 1, 2, 3}, false},
	"internal/bytealg.Compare":         {compareBytes, []int{0, 1, 3, 4}, false},
	"internal/bytealg.IndexByte":       {indexByte, []int{0, 1, 3}, true},
	"internal/bytealg.IndexByteString": {indexByte, []int{0, 1, 2}, true},
	"internal/bytealg.Count":           {countByte, []int{0, 1, 3}, true},
	"internal/bytealg.CountString":     {countByte, []int{0, 1, 2}, true},
	"internal/stringslite.Index":       {indexBytes, []int{0, 1, 2, 3}, false},
	"bytes.Index":                      {indexBytes, []int{0, 1, 3, 4}, false},
}

func equalBytes(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) {
		if a[i] != b[i] {
			return false
		}
	}
	return true
}

func compareBytes(a, b string) int {
	for i := 0; i < len(a) && i < len(b); i++ {
		if a[i] < b[i] {
			return -1
		}
		if a[i] > b[i] {
			return 1
		}
	}
	return max(-1, min(len(a)-len(b), 1))
}

func indexByte(s string, c byte) int {
	for i := range len(s) {
		if s[i] == c {
			return i
		}
	}
	return -1
}

func countByte(s string, c byte) (n int) {
	for i := range len(s) {
		if s[i] == c {
			n++
		}
	}
	return n
}

func indexBytes(s, part string) int {
starts:
	for i := 0; i+len(part) <= len(s); i++ {
		for j := range len(part) {
			if s[i+j] != part[j] {
				continue starts
			}
		}
		return i
	}
	return -1
}
