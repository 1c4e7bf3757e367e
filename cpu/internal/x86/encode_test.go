package x86

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"
)

// samples returns every form at every size, with operands that set each bit of its encodings.
func samples() (insts []Inst) {
	general := func(n int32) Reg { return Reg{General, n} }
	maskable := regexp.MustCompile("^(vmovdqu|vpblendm|vpcompress)")
	memories := []Mem{
		{Base: RDI}, {Base: general(12), Disp: -8}, {Base: general(13)},
		{Base: general(3), Index: general(12), Scale: 4, Disp: 64},
		{Base: general(9), Index: general(1), Scale: 8, Disp: 0x12340},
	}
	for _, op := range ops {
		for _, size := range sizes(op) {
			for round := range 2 * len(memories) {
				in := Inst{Op: op, Size: size}
				for i, s := range op.slots {
					n := int32(7*round+11*i+6) % map[Class]int32{General: 16, Vector: 32, Mask: 8}[s.class()]
					if !op.evex {
						n %= 16
					}
					switch {
					case s.place == 'j':
						in.Args = append(in.Args, Label(1))
					case s.place == 'i':
						in.Args = append(in.Args, Imm(0x63))
					case s.place == 'g':
						in.Args = append(in.Args, Mem{Base: memories[round/2].Base, Index: Reg{Vector, n}, Scale: 1})
					case s.place == 'a' || s.place == 'm' && round%2 == 1:
						in.Args = append(in.Args, memories[round/2])
					default:
						in.Args = append(in.Args, Reg{s.class(), n})
					}
				}
				if maskable.MatchString(op.name) {
					in.Mask, in.Zero = Reg{Mask, int32(1 + round%7)}, round%2 == 0
				}
				if op.evex && strings.HasPrefix(op.name, "vpgather") {
					in.Mask = Reg{Mask, int32(1 + round%7)}
				}
				insts = append(insts, in)
			}
		}
	}
	return insts
}

func sizes(op *Op) []int {
	for _, s := range op.slots {
		switch {
		case s.kind == 'G' && op == MOVABS:
		case s.kind == 'G':
			return []int{4, 8}
		case s.kind == 'V' && (op == VINSERTI64X4 || op == VEXTRACTI64X4):
			return []int{64}
		case s.kind == 'V' && op.evex:
			return []int{32, 64}
		case s.kind == 'V':
			return []int{32}
		}
	}
	return []int{8}
}

func TestEveryFormDecodesToItsListing(t *testing.T) {
	insts := samples()
	code, _ := Assemble(append([]Inst{{Op: LABEL, Args: []Operand{Label(1)}}}, insts...))
	file := filepath.Join(t.TempDir(), "code")
	if err := os.WriteFile(file, code, 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("objdump", "-D", "-b", "binary", "-m", "i386:x86-64", "-M", "intel", "--no-show-raw-insn", file).Output()
	if err != nil {
		t.Skipf("no GNU objdump for x86-64: %v", err)
	}
	lines := regexp.MustCompile(`(?m)^ *[0-9a-f]+:\t(.*)$`).FindAllStringSubmatch(string(out), -1)
	noise := regexp.MustCompile(`\w+ PTR|\{evex\}|\+0x0\b|\s`)
	for i, in := range insts {
		got, want := noise.ReplaceAllString(lines[i][1], ""), noise.ReplaceAllString(in.String(), "")
		if got != strings.ReplaceAll(want, "L1", "0x0") {
			t.Fatalf("%s decodes as %s", &in, lines[i][1])
		}
	}
}

// This much is checked even where there is no objdump.
func TestLegacyFormsDecodeToTheirNames(t *testing.T) {
	for _, in := range samples() {
		if in.Op.vex || in.Op.evex {
			continue
		}
		code, _ := Assemble([]Inst{in})
		got, err := x86asm.Decode(code, 64)
		if err != nil || got.Len != len(code) || strings.ToLower(got.Op.String()) != strings.TrimSuffix(in.Op.name, "abs") {
			t.Errorf("%s is % x, which decodes as %v, %v", &in, code, got, err)
		}
	}
}

func TestLabelsCountFromTheEndOfTheInstruction(t *testing.T) {
	code, at := Assemble([]Inst{
		{Op: RORX, Size: 4, Args: []Operand{RAX, Mem{Label: 1, Disp: 2}, Imm(3)}},
		{Op: LABEL, Size: 16, Args: []Operand{Label(1)}},
		{Op: JMP, Args: []Operand{Label(1)}},
	})
	const want = "c4e37bf0050800000003" + "909090909090" + "e9fbffffff"
	if got := fmt.Sprintf("%x", code); got != want || at[1] != 16 {
		t.Errorf("got %s with the label at %d, want %s and 16", got, at[1], want)
	}
}
