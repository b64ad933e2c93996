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

// COUNT adds one to each byte of counts where Y8 holds rank.
#define COUNT(rank, counts) \
	VPCMPEQB rank, Y8, Y9; \
	VPSUBB   Y9, counts, counts

// GATHER sums the bytes of each quadword of counts into the low 16 bits of that of Y8, shifted up to make room.
#define GATHER(counts) \
	VPSADBW Y9, counts, counts; \
	VPSLLQ  $16, Y8, Y8; \
	VPOR    counts, Y8, Y8

// func countFourAVX2(block *[tallyBlock]uint8, rank uint8) uint64
TEXT ·countFourAVX2(SB), NOSPLIT, $0-24
	MOVQ         block+0(FP), SI
	LEAQ         const_tallyBlock(SI), CX
	MOVBLZX      rank+8(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	VPCMPEQB     Y9, Y9, Y9
	VPSUBB       Y9, Y4, Y5
	VPSUBB       Y9, Y5, Y6
	VPSUBB       Y9, Y6, Y7
	VPXOR        X0, X0, X0
	VPXOR        X1, X1, X1
	VPXOR        X2, X2, X2
	VPXOR        X3, X3, X3

	PCALIGN $32
loop:
	VMOVDQU (SI), Y8
	COUNT(Y4, Y0)
	COUNT(Y5, Y1)
	COUNT(Y6, Y2)
	COUNT(Y7, Y3)
	ADDQ    $32, SI
	CMPQ    SI, CX
	JNE     loop

	VPXOR        X9, X9, X9
	VPSADBW      Y9, Y3, Y8
	GATHER(Y2)
	GATHER(Y1)
	GATHER(Y0)
	VEXTRACTI128 $1, Y8, X0
	VPADDQ       X8, X0, X0
	VPSRLDQ      $8, X0, X1
	VPADDQ       X1, X0, X0
	VMOVQ        X0, ret+16(FP)
	VZEROUPPER
	RET
