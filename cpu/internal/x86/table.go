package x86

import (
	"github.com/rangefuse/rangefuse/cpu/internal/asm"
)

// General registers.
var (
	MOV    = copying(def("mov", "=rG mG", "8B"))
	MOVI   = def("mov", "=uG iD", "/0 C7")
	MOVABS = def("movabs", "=oG iQ", "B8")
	STORE  = &asm.Family{def("mov", "=aB rB", "88"), def("mov", "=aW rW", "66 89"), def("mov", "=aD rD", "89"), def("mov", "=aQ rQ", "W1 89")}
	MOVZX  = &asm.Family{def("movzx", "=rD mB", "0F B6"), def("movzx", "=rD mW", "0F B7"), def("mov", "=rD mD", "8B"), def("mov", "=rQ mQ", "W1 8B")}
	MOVSX  = &asm.Family{def("movsx", "=rQ mB", "W1 0F BE"), def("movsx", "=rQ mW", "W1 0F BF"), def("movsxd", "=rQ mD", "W1 63"), MOVZX[3]}
	LEA    = def("lea", "=rG aG", "8D")

	ADD, ADDI   = def("add", "+rG mG", "03"), def("add", "+uG iD", "/0 81")
	OR, ORI     = def("or", "+rG mG", "0B"), def("or", "+uG iD", "/1 81")
	AND, ANDI   = def("and", "+rG mG", "23"), def("and", "+uG iD", "/4 81")
	SUB, SUBI   = def("sub", "+rG mG", "2B"), def("sub", "+uG iD", "/5 81")
	XOR, XORI   = def("xor", "+rG mG", "33"), def("xor", "+uG iD", "/6 81")
	CMP, CMPI   = def("cmp", "rG mG", "3B"), def("cmp", "uG iD", "/7 81")
	SHLX, SHLI  = def("shlx", "=rG mG vG", "V 66 0F38 F7"), def("shl", "+uG iB", "/4 C1")
	SHRX, SHRI  = def("shrx", "=rG mG vG", "V F2 0F38 F7"), def("shr", "+uG iB", "/5 C1")
	SARX, SARI  = def("sarx", "=rG mG vG", "V F3 0F38 F7"), def("sar", "+uG iB", "/7 C1")
	RORX        = def("rorx", "=rG mG iB", "V F2 0F3A F0")
	ANDN        = def("andn", "=rG vG mG", "V 0F38 F2")
	PEXT        = def("pext", "=rG vG mG", "V F3 0F38 F5")
	PDEP        = def("pdep", "=rG vG mG", "V F2 0F38 F5")
	IMUL        = def("imul", "+rG mG", "0F AF")
	TEST        = def("test", "uG rG", "85")
	NEG         = def("neg", "+uG", "/3 F7")
	MULW, IMULW = def("mul", "uG", "/4 F7"), def("imul", "uG", "/5 F7") // into RDX:RAX
	DIV, IDIV   = def("div", "uG", "/6 F7"), def("idiv", "uG", "/7 F7") // of RDX:RAX
	POPCNT      = def("popcnt", "=rG mG", "F3 0F B8")
	TZCNT       = def("tzcnt", "=rG mG", "F3 0F BC")
	LZCNT       = def("lzcnt", "=rG mG", "F3 0F BD")

	CMOV = conditional("cmov", "+rG mG", "4")
	SET  = conditional("set", "=uB", "9")
	J    = conditional("j", "jD", "8")

	JMP        = def("jmp", "jD", "E9")
	JMPR       = def("jmp", "uQ", "/4 FF")
	CALL       = def("call", "jD", "E8")
	POP        = def("pop", "=aQ", "/0 8F")
	RET        = def("ret", "", "C3")
	PREFETCHT0 = def("prefetcht0", "aB", "0F /1 18")
)

const (
	unary  = "=rV mV"
	binary = "=rV vV mV"
)

// Moves and shuffles.
var (
	VMOVUPS  = copying(def("vmovups", unary, "VE 0F 10"))
	VSTORE   = def("vmovups", "=aV rV", "VE 0F 11")
	VMOVNT   = def("vmovntps", "=aV rV", "VE 0F 2B")
	VMOVDQU  = &asm.Family{def("vmovdqu8", unary, "E F2 0F 6F"), def("vmovdqu16", unary, "E F2 0F W1 6F"), def("vmovdqu32", unary, "E F3 0F 6F"), def("vmovdqu64", unary, "E F3 0F W1 6F")}
	VMOVTO   = &asm.Family{2: def("vmovd", "=rX mD", "VE 66 0F 6E"), 3: def("vmovq", "=rX mQ", "VE 66 0F W1 6E")}
	VMOVFROM = &asm.Family{2: def("vmovd", "=mD rX", "VE 66 0F 7E"), 3: def("vmovq", "=mQ rX", "VE 66 0F W1 7E")}
	VPINSR   = ints("vpinsr", "=rX vX aX iB", "VE 66 0F3A 20", "VE 66 0F C4", "VE 66 0F3A 22", "VE 66 0F3A W1 22")
	VPEXTR   = ints("vpextr", "=aX rX iB", "VE 66 0F3A 14", "VE 66 0F3A 15", "VE 66 0F3A 16", "VE 66 0F3A W1 16")

	VPBROADCAST   = ints("vpbroadcast", "=rV mX", "VE 66 0F38 78", "VE 66 0F38 79", "VE 66 0F38 58", "VE 66 0F38 w1 59")
	VINSERTI128   = def("vinserti128 vinserti32x4", "=rV vV mX iB", "VE 66 0F3A 38")
	VEXTRACTI128  = def("vextracti128 vextracti32x4", "=mX rV iB", "VE 66 0F3A 39")
	VINSERTI64X4  = def("vinserti64x4", "=rV vV m2 iB", "E 66 0F3A W1 3A")
	VEXTRACTI64X4 = def("vextracti64x4", "=m2 rV iB", "E 66 0F3A W1 3B")
	VPERMD        = def("vpermd", binary, "VE 66 0F38 36")
	VPERMQ        = def("vpermq", "=rV mV iB", "VE 66 0F3A W1 00")
	VPERM2I128    = def("vperm2i128", binary+" iB", "V 66 0F3A 46")
	VSHUFI64X2    = def("vshufi64x2", binary+" iB", "E 66 0F3A W1 43")
	VPERMT2       = ints("vpermt2", "+rV vV mV", "E 66 0F38 7D", "E 66 0F38 W1 7D", "E 66 0F38 7E", "E 66 0F38 W1 7E")
	VPSHUFB       = def("vpshufb", binary, "VE 66 0F38 00")
	VSHUFPS       = def("vshufps", binary+" iB", "VE 0F C6")
	VPSRLDQ       = def("vpsrldq", "=vV uV iB", "VE 66 0F /3 73")
	VPCOMPRESS    = ints("vpcompress", "=uV rV", "E 66 0F38 63", "E 66 0F38 W1 63", "E 66 0F38 8B", "E 66 0F38 W1 8B")
	VPBLENDD      = def("vpblendd", binary+" iB", "V 66 0F3A 02")
	VPBLENDVB     = def("vpblendvb", binary+" xV", "V 66 0F3A 4C")
	VPBLENDM      = ints("vpblendm", binary, "E 66 0F38 66", "E 66 0F38 W1 66", "E 66 0F38 64", "E 66 0F38 W1 64")
)

// Gathers, whose address has a vector for an index. VPGATHER[index].Of(element)
// takes indices and gives elements of so many bytes. VPGATHERK has a mask register.
var (
	VPGATHER = [...]*asm.Family{
		4: {2: def("vpgatherdd", "+rV gV +vV", "V 66 0F38 90")},
		8: {2: def("vpgatherqd", "+r2 gV +v2", "V 66 0F38 91"), def("vpgatherqq", "+rV gV +vV", "V 66 0F38 W1 91")},
	}
	VPGATHERK = [...]*asm.Family{
		4: {2: def("vpgatherdd", "+rV gV", "E 66 0F38 90")},
		8: {2: def("vpgatherqd", "+r2 gV", "E 66 0F38 91"), def("vpgatherqq", "+rV gV", "E 66 0F38 W1 91")},
	}
)

// Changes of width. VPMOVSX[from].Of(to) widens elements of from bytes.
var (
	VPMOVSX = [...]*asm.Family{
		1: {1: def("vpmovsxbw", "=rV m2", "VE 66 0F38 20"), def("vpmovsxbd", "=rV m4", "VE 66 0F38 21"), def("vpmovsxbq", "=rV m8", "VE 66 0F38 22")},
		2: {2: def("vpmovsxwd", "=rV m2", "VE 66 0F38 23"), def("vpmovsxwq", "=rV m4", "VE 66 0F38 24")},
		4: {3: def("vpmovsxdq", "=rV m2", "VE 66 0F38 25")},
	}
	VPMOVZX = [...]*asm.Family{
		1: {1: def("vpmovzxbw", "=rV m2", "VE 66 0F38 30"), def("vpmovzxbd", "=rV m4", "VE 66 0F38 31"), def("vpmovzxbq", "=rV m8", "VE 66 0F38 32")},
		2: {2: def("vpmovzxwd", "=rV m2", "VE 66 0F38 33"), def("vpmovzxwq", "=rV m4", "VE 66 0F38 34")},
		4: {3: def("vpmovzxdq", "=rV m2", "VE 66 0F38 35")},
	}
	VPMOVWB = def("vpmovwb", "=u2 rV", "E F3 0F38 30")
	VPMOVD  = &asm.Family{def("vpmovdb", "=u4 rV", "E F3 0F38 31"), def("vpmovdw", "=u2 rV", "E F3 0F38 33")}
	VPACKSS = &asm.Family{1: def("vpacksswb", binary, "V 66 0F 63"), def("vpackssdw", binary, "V 66 0F 6B")}
	VPACKUS = &asm.Family{1: def("vpackuswb", binary, "V 66 0F 67"), def("vpackusdw", binary, "V 66 0F38 2B")}
)

// Integer arithmetic.
var (
	VPADD  = ints("vpadd", binary, "VE 66 0F FC", "VE 66 0F FD", "VE 66 0F FE", "VE 66 0F w1 D4")
	VPSUB  = ints("vpsub", binary, "VE 66 0F F8", "VE 66 0F F9", "VE 66 0F FA", "VE 66 0F w1 FB")
	VPMULL = ints("vpmull", binary, "", "VE 66 0F D5", "VE 66 0F38 40", "E 66 0F38 W1 40")
	VPMINS = ints("vpmins", binary, "VE 66 0F38 38", "VE 66 0F EA", "VE 66 0F38 39", "E 66 0F38 W1 39")
	VPMINU = ints("vpminu", binary, "VE 66 0F DA", "VE 66 0F38 3A", "VE 66 0F38 3B", "E 66 0F38 W1 3B")
	VPMAXS = ints("vpmaxs", binary, "VE 66 0F38 3C", "VE 66 0F EE", "VE 66 0F38 3D", "E 66 0F38 W1 3D")
	VPMAXU = ints("vpmaxu", binary, "VE 66 0F DE", "VE 66 0F38 3E", "VE 66 0F38 3F", "E 66 0F38 W1 3F")
	VPSLL  = ints("vpsll", "=vV uV iB", "", "VE 66 0F /6 71", "VE 66 0F /6 72", "VE 66 0F w1 /6 73")
	VPSRL  = ints("vpsrl", "=vV uV iB", "", "VE 66 0F /2 71", "VE 66 0F /2 72", "VE 66 0F w1 /2 73")
	VPSRA  = ints("vpsra", "=vV uV iB", "", "VE 66 0F /4 71", "VE 66 0F /4 72", "E 66 0F W1 /4 72")
	VPSLLV = ints("vpsllv", binary, "", "E 66 0F38 W1 12", "VE 66 0F38 47", "VE 66 0F38 W1 47")
	VPSRLV = ints("vpsrlv", binary, "", "E 66 0F38 W1 10", "VE 66 0F38 45", "VE 66 0F38 W1 45")
	VPSRAV = ints("vpsrav", binary, "", "E 66 0F38 W1 11", "VE 66 0F38 46", "E 66 0F38 W1 46")

	VPLZCNT    = ints("vplzcnt", unary, "", "", "E 66 0F38 44", "E 66 0F38 W1 44")
	VPMULHW    = def("vpmulhw", binary, "VE 66 0F E5")
	VPMULHUW   = def("vpmulhuw", binary, "VE 66 0F E4")
	VPMULDQ    = def("vpmuldq", binary, "VE 66 0F38 w1 28")
	VPMULUDQ   = def("vpmuludq", binary, "VE 66 0F w1 F4")
	VPMADDUBSW = def("vpmaddubsw", binary, "VE 66 0F38 04")
	VPMADDWD   = def("vpmaddwd", binary, "VE 66 0F F5")
	VPSADBW    = def("vpsadbw", binary, "VE 66 0F F6")
	VPAND      = def("vpand vpandd", binary, "VE 66 0F DB")
	VPANDN     = def("vpandn vpandnd", binary, "VE 66 0F DF")
	VPOR       = def("vpor vpord", binary, "VE 66 0F EB")
	VPXOR      = def("vpxor vpxord", binary, "VE 66 0F EF")
)

// Comparisons, and the masks that they make.
var (
	VPCMPEQ  = ints("vpcmpeq", binary, "V 66 0F 74", "V 66 0F 75", "V 66 0F 76", "V 66 0F38 29")
	VPCMPGT  = ints("vpcmpgt", binary, "V 66 0F 64", "V 66 0F 65", "V 66 0F 66", "V 66 0F38 37")
	VCMP     = &asm.Family{2: def("vcmpps", binary+" iB", "V 0F C2"), def("vcmppd", binary+" iB", "V 66 0F C2")}
	VMOVMSK  = &asm.Family{0: def("vpmovmskb", "=rD uV", "V 66 0F D7"), 2: def("vmovmskps", "=rD uV", "V 0F 50"), def("vmovmskpd", "=rD uV", "V 66 0F 50")}
	VPCMPK   = ints("vpcmp", "=rK vV mV iB", "E 66 0F3A 3F", "E 66 0F3A W1 3F", "E 66 0F3A 1F", "E 66 0F3A W1 1F")
	VPCMPUK  = ints("vpcmpu", "=rK vV mV iB", "E 66 0F3A 3E", "E 66 0F3A W1 3E", "E 66 0F3A 1E", "E 66 0F3A W1 1E")
	VCMPK    = &asm.Family{2: def("vcmpps", "=rK vV mV iB", "E 0F C2"), def("vcmppd", "=rK vV mV iB", "E 66 0F W1 C2")}
	VUCOMIS  = &asm.Family{2: def("vucomiss", "rX mX", "VE 0F 2E"), def("vucomisd", "rX mX", "VE 66 0F w1 2E")}
	KMOV     = copying(def("kmovq", "=rK mK", "V 0F W1 90"))
	KSTORE   = def("kmovq", "=aK rK", "V 0F W1 91")
	KMOVTO   = def("kmovq", "=rK uQ", "V F2 0F W1 92")
	KMOVFROM = &asm.Family{def("kmovb", "=rD uK", "V 66 0F 93"), def("kmovw", "=rD uK", "V 0F 93"), def("kmovd", "=rD uK", "V F2 0F 93"), def("kmovq", "=rQ uK", "V F2 0F W1 93")}
	KUNPCK   = &asm.Family{def("kunpckbw", "=rK vK uK", "V L1 66 0F 4B"), def("kunpckwd", "=rK vK uK", "V L1 0F 4B"), def("kunpckdq", "=rK vK uK", "V L1 0F W1 4B")}
	KAND     = def("kandq", "=rK vK uK", "V L1 0F W1 41")
	KANDN    = def("kandnq", "=rK vK uK", "V L1 0F W1 42")
	KOR      = def("korq", "=rK vK uK", "V L1 0F W1 45")
	KXOR     = def("kxorq", "=rK vK uK", "V L1 0F W1 47")
	KNOT     = def("knotq", "=rK uK", "V 0F W1 44")
	KSHIFTR  = def("kshiftrq", "=rK uK iB", "V 66 0F3A W1 31")
)

// Floating point, on whole vectors (P) and on their first element (S).
var (
	VADDP, VADDS   = packed("vadd", binary, "58"), single("vadd", "58")
	VMULP, VMULS   = packed("vmul", binary, "59"), single("vmul", "59")
	VSUBP, VSUBS   = packed("vsub", binary, "5C"), single("vsub", "5C")
	VMINP, VMINS   = packed("vmin", binary, "5D"), single("vmin", "5D")
	VDIVP, VDIVS   = packed("vdiv", binary, "5E"), single("vdiv", "5E")
	VSQRTP, VSQRTS = packed("vsqrt", unary, "51"), single("vsqrt", "51")

	VMAXP      = packed("vmax", binary, "5F")
	VFMADDP    = &asm.Family{2: def("vfmadd231ps", "+rV vV mV", "VE 66 0F38 B8"), def("vfmadd231pd", "+rV vV mV", "VE 66 0F38 W1 B8")}
	VFMADDS    = &asm.Family{2: def("vfmadd231ss", "+rX vX mX", "VE 66 0F38 B9"), def("vfmadd231sd", "+rX vX mX", "VE 66 0F38 W1 B9")}
	VFMADD213P = &asm.Family{2: def("vfmadd213ps", "+rV vV mV", "VE 66 0F38 A8"), def("vfmadd213pd", "+rV vV mV", "VE 66 0F38 W1 A8")}
	VROUNDP    = &asm.Family{2: def("vroundps vrndscaleps", unary+" iB", "VE 66 0F3A 08"), def("vroundpd vrndscalepd", unary+" iB", "VE 66 0F3A w1 09")}

	VCVTDQ2PS  = def("vcvtdq2ps", unary, "VE 0F 5B")
	VCVTDQ2PD  = def("vcvtdq2pd", "=rV m2", "VE F3 0F E6")
	VCVTQQ2PS  = def("vcvtqq2ps", "=r2 uV", "E 0F W1 5B")
	VCVTQQ2PD  = def("vcvtqq2pd", unary, "E F3 0F W1 E6")
	VCVTTPS2DQ = def("vcvttps2dq", unary, "VE F3 0F 5B")
	VCVTTPS2QQ = def("vcvttps2qq", "=rV m2", "E 66 0F 7A")
	VCVTTPD2DQ = def("vcvttpd2dq", "=r2 uV", "VE 66 0F w1 E6")
	VCVTTPD2QQ = def("vcvttpd2qq", unary, "E 66 0F W1 7A")
	VCVTPS2PD  = def("vcvtps2pd", "=rV m2", "VE 0F 5A")
	VCVTPD2PS  = def("vcvtpd2ps", "=r2 uV", "VE 66 0F w1 5A")
	VCVTS2S    = &asm.Family{2: def("vcvtss2sd", "=rX vX mX", "VE F3 0F 5A"), def("vcvtsd2ss", "=rX vX mX", "VE F2 0F w1 5A")}
	VCVTSI2S   = &asm.Family{2: def("vcvtsi2ss", "=rX vX uG", "VE F3 0F 2A"), def("vcvtsi2sd", "=rX vX uG", "VE F2 0F 2A")}
	VCVTTS2SI  = &asm.Family{2: def("vcvttss2si", "=rG mX", "VE F3 0F 2C"), def("vcvttsd2si", "=rG mX", "VE F2 0F 2C")}
)
