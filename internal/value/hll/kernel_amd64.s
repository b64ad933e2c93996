//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SPLAT fills a vector, named as X and as Y, with a doubleword.
#define SPLAT(doubleword, x, y) \
	MOVL         $doubleword, AX; \
	VMOVD        AX, x; \
	VPBROADCASTD x, y

// spread turns each three bytes a b c into a b b c. The high lane is loaded four bytes early.
DATA  spread<>+0(SB)/8, $0x0504040302010100
DATA  spread<>+8(SB)/8, $0x0b0a0a0908070706
DATA  spread<>+16(SB)/8, $0x0908080706050504
DATA  spread<>+24(SB)/8, $0x0f0e0e0d0c0b0b0a
GLOBL spread<>(SB), RODATA|NOPTR, $32

// func mergeAVX2(r *registers, d *denseRegisters)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-16
	MOVQ    r+0(FP), DI
	MOVQ    d+8(FP), SI
	LEAQ    const_numRegisters(DI), CX
	VMOVDQU spread<>(SB), Y4
	SPLAT(0x00010010, X5, Y5)
	SPLAT(0x003f003f, X6, Y6)
	VPSLLW  $8, Y6, Y7

	PCALIGN $32
loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 8(SI), Y0, Y0
	VPSHUFB     Y4, Y0, Y0
	VPMULLW     Y5, Y0, Y0        // two registers in the top 12 bits of each word
	VPSRLW      $2, Y0, Y1
	VPSRLW      $4, Y0, Y0
	VPAND       Y7, Y1, Y1
	VPAND       Y6, Y0, Y0
	VPOR        Y1, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	CMPQ        DI, CX
	JNE         loop

	VZEROUPPER
	RET

// sixes starts each quadword with the next six bytes, which are eight registers.
DATA  sixes<>+0(SB)/8, $0x0000050403020100
DATA  sixes<>+8(SB)/8, $0x00000b0a09080706
DATA  sixes<>+16(SB)/8, $0x000011100f0e0d0c
DATA  sixes<>+24(SB)/8, $0x0000171615141312
DATA  sixes<>+32(SB)/8, $0x00001d1c1b1a1918
DATA  sixes<>+40(SB)/8, $0x0000232221201f1e
DATA  sixes<>+48(SB)/8, $0x0000292827262524
DATA  sixes<>+56(SB)/8, $0x00002f2e2d2c2b2a
GLOBL sixes<>(SB), RODATA|NOPTR, $64

// func mergeAVX512(r *registers, d *denseRegisters)
TEXT ·mergeAVX512(SB), NOSPLIT, $0-16
	MOVQ         r+0(FP), DI
	MOVQ         d+8(FP), SI
	LEAQ         const_numRegisters(DI), CX
	VMOVDQU64    sixes<>(SB), Z4
	MOVQ         $0x2a241e18120c0600, AX // the bit at which each register starts
	VPBROADCASTQ AX, Z5
	MOVL         $0x3f, AX
	VPBROADCASTB AX, Z6
	MOVL         $0x3f, AX               // six quadwords, so that the last load ends with the sketch
	KMOVW        AX, K1

	PCALIGN $32
loop:
	VMOVDQU64.Z    (SI), K1, Z0
	VPERMB         Z0, Z4, Z0
	VPMULTISHIFTQB Z0, Z5, Z0
	VPANDQ         Z6, Z0, Z0
	VPMAXUB        (DI), Z0, Z0
	VMOVDQU64      Z0, (DI)
	ADDQ           $48, SI
	ADDQ           $64, DI
	CMPQ           DI, CX
	JNE            loop

	VZEROUPPER
	RET

// squeeze drops each fourth byte. The 12 that are left start the low lane; in the high
// lane the first four go last, to be blended into the low one.
DATA  squeeze<>+0(SB)/8, $0x0908060504020100
DATA  squeeze<>+8(SB)/8, $0x808080800e0d0c0a
DATA  squeeze<>+16(SB)/8, $0x0e0d0c0a09080605
DATA  squeeze<>+24(SB)/8, $0x0402010080808080
GLOBL squeeze<>(SB), RODATA|NOPTR, $32

// func packAVX2(r *registers, d *denseRegisters)
TEXT ·packAVX2(SB), NOSPLIT, $0-16
	MOVQ    r+0(FP), SI
	MOVQ    d+8(FP), DI
	LEAQ    const_numRegisters(SI), CX
	VMOVDQU squeeze<>(SB), Y4
	SPLAT(0x40014001, X5, Y5)
	SPLAT(0x10000001, X6, Y6)

	PCALIGN $32
loop:
	VMOVDQU      (SI), Y0
	VPMADDUBSW   Y5, Y0, Y0     // 12 bits in each word
	VPMADDWD     Y6, Y0, Y0     // 24 bits in each doubleword
	VPSHUFB      Y4, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPBLENDD     $8, X1, X0, X0
	VMOVDQU      X0, (DI)
	VMOVQ        X1, 16(DI)
	ADDQ         $32, SI
	ADDQ         $24, DI
	CMPQ         SI, CX
	JNE          loop

	VZEROUPPER
	RET

// Shuffled by a nibble, these give 128>>n for n and for 8+n, and otherwise 0.
DATA  weights<>+0(SB)/8, $0x0102040810204080
DATA  weights<>+8(SB)/8, $0
DATA  weights<>+16(SB)/8, $0x0102040810204080
GLOBL weights<>(SB), RODATA|NOPTR, $24

// WEIGH adds to the quadwords of sum the weights that the bytes of index select. Y8 is zero.
#define WEIGH(index, table, sum) \
	VPSHUFB index, table, Y12; \
	VPSADBW Y8, Y12, Y12; \
	VPADDQ  Y12, sum, sum

// func weighAVX2(r *registers) (weight uint64, zeros int, ok bool)
TEXT ·weighAVX2(SB), NOSPLIT, $0-25
	MOVQ           r+0(FP), SI
	LEAQ           const_numRegisters(SI), CX
	VBROADCASTI128 weights<>+0(SB), Y4
	VBROADCASTI128 weights<>+8(SB), Y5
	SPLAT(0x70707070, X6, Y6)
	SPLAT(0x10101010, X7, Y7)
	VPXOR          X8, X8, X8
	VPXOR          X0, X0, X0          // ranks 0 to 7, and so on
	VPXOR          X1, X1, X1
	VPXOR          X2, X2, X2
	VPXOR          X3, X3, X3
	VPXOR          X9, X9, X9          // every bit that any rank has
	XORL           DX, DX

	PCALIGN $32
loop:
	VMOVDQU   (SI), Y10
	VPOR      Y10, Y9, Y9
	VPADDB    Y6, Y10, Y11 // negative from rank 16 up, which selects nothing
	WEIGH(Y11, Y4, Y0)
	WEIGH(Y11, Y5, Y1)
	VPSUBB    Y7, Y10, Y11 // negative below rank 16
	WEIGH(Y11, Y4, Y2)
	WEIGH(Y11, Y5, Y3)
	VPCMPEQB  Y8, Y10, Y10
	VPMOVMSKB Y10, AX
	POPCNTL   AX, AX
	ADDQ      AX, DX
	ADDQ      $32, SI
	CMPQ      SI, CX
	JNE       loop

	VPSLLQ       $24, Y0, Y0
	VPSLLQ       $16, Y1, Y1
	VPSLLQ       $8, Y2, Y2
	VPADDQ       Y1, Y0, Y0
	VPADDQ       Y3, Y2, Y2
	VPADDQ       Y2, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDQ       X1, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, weight+8(FP)
	MOVQ         DX, zeros+16(FP)
	VPADDB       Y7, Y7, Y7
	VPTEST       Y7, Y9
	SETEQ        ok+24(FP)
	VZEROUPPER
	RET
