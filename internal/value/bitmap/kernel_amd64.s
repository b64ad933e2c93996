//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// SUM_LANES adds up the four quadwords of Y0 in AX.
#define SUM_LANES \
	VEXTRACTI128 $1, Y0, X1; \
	VPADDQ       X1, X0, X0; \
	VPSRLDQ      $8, X0, X1; \
	VPADDQ       X1, X0, X0; \
	VMOVQ        X0, AX

// func countOnesAVX512(b []byte) uint64
TEXT ·countOnesAVX512(SB), NOSPLIT, $0-32
	MOVQ  b_base+0(FP), SI
	MOVQ  b_len+8(FP), CX
	VPXOR X0, X0, X0
	VPXOR X1, X1, X1

	PCALIGN $32
loop:
	VPOPCNTQ (SI), Z2
	VPOPCNTQ 64(SI), Z3
	VPADDQ   Z2, Z0, Z0
	VPADDQ   Z3, Z1, Z1
	ADDQ     $const_stride, SI
	SUBQ     $const_stride, CX
	JNZ      loop

	VPADDQ        Z1, Z0, Z0
	VEXTRACTI64X4 $1, Z0, Y1
	VPADDQ        Y1, Y0, Y0
	SUM_LANES
	VZEROUPPER
	MOVQ          AX, ret+24(FP)
	RET

// How many bits are set in each value of a nibble.
DATA  nibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA  nibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleOnes<>(SB), RODATA|NOPTR, $16

// COUNT_BYTES leaves in out the count for each of 32 bytes, by looking up both
// nibbles in Y6. Y7 masks a nibble.
#define COUNT_BYTES(at, out) \
	VMOVDQU at(SI), out; \
	VPSRLW  $4, out, Y5; \
	VPAND   Y7, out, out; \
	VPAND   Y7, Y5, Y5; \
	VPSHUFB out, Y6, out; \
	VPSHUFB Y5, Y6, Y5; \
	VPADDB  Y5, out, out

// func countOnesAVX2(b []byte) uint64
TEXT ·countOnesAVX2(SB), NOSPLIT, $0-32
	MOVQ           b_base+0(FP), SI
	MOVQ           b_len+8(FP), CX
	VBROADCASTI128 nibbleOnes<>(SB), Y6
	MOVQ           $0x0f, AX
	VMOVQ          AX, X7
	VPBROADCASTB   X7, Y7
	VPXOR          X0, X0, X0
	VPXOR          X8, X8, X8

	PCALIGN $32
loop:
	COUNT_BYTES(0, Y1)
	COUNT_BYTES(32, Y2)
	COUNT_BYTES(64, Y3)
	COUNT_BYTES(96, Y4)
	VPADDB  Y2, Y1, Y1
	VPADDB  Y4, Y3, Y3
	VPADDB  Y3, Y1, Y1
	VPSADBW Y8, Y1, Y1
	VPADDQ  Y1, Y0, Y0
	ADDQ    $const_stride, SI
	SUBQ    $const_stride, CX
	JNZ     loop

	SUM_LANES
	VZEROUPPER
	MOVQ AX, ret+24(FP)
	RET

// func runLengthAVX2(b []byte, c byte) int
TEXT ·runLengthAVX2(SB), NOSPLIT, $0-40
	MOVQ         b_base+0(FP), SI
	MOVQ         b_len+8(FP), CX
	MOVBQZX      c+24(FP), AX
	VMOVQ        AX, X0
	VPBROADCASTB X0, Y0
	XORQ         AX, AX

	PCALIGN $32
loop:
	VPXOR  (SI)(AX*1), Y0, Y1
	VPXOR  32(SI)(AX*1), Y0, Y2
	VPXOR  64(SI)(AX*1), Y0, Y3
	VPXOR  96(SI)(AX*1), Y0, Y4
	VPOR   Y2, Y1, Y1
	VPOR   Y4, Y3, Y3
	VPOR   Y3, Y1, Y1
	VPTEST Y1, Y1
	JNZ    done
	ADDQ   $const_stride, AX
	CMPQ   AX, CX
	JB     loop

done:
	VZEROUPPER
	MOVQ AX, ret+32(FP)
	RET

// Each gate takes a in Y0 and b in Y1, and answers in Y0. Y2 is all ones.
#define AND VPAND Y0, Y1, Y0
#define OR VPOR Y0, Y1, Y0
#define XOR VPXOR Y0, Y1, Y0
#define AND_NOT VPANDN Y0, Y1, Y0
#define NAND AND; VPXOR Y0, Y2, Y0

#define MERGE_VECTOR(GATE, at) \
	VMOVDQU at(SI)(AX*1), Y0; \
	VMOVDQU at(DX)(AX*1), Y1; \
	GATE; \
	VMOVDQU Y0, at(DI)(AX*1)

// MERGE_LOOP is the whole of the work for one gate.
#define MERGE_LOOP(label, GATE) \
	PCALIGN $32; \
label: \
	MERGE_VECTOR(GATE, 0); \
	MERGE_VECTOR(GATE, 32); \
	MERGE_VECTOR(GATE, 64); \
	MERGE_VECTOR(GATE, 96); \
	ADDQ $const_stride, AX; \
	CMPQ AX, CX; \
	JB   label; \
	VZEROUPPER; \
	RET

// func mergeAVX2(which gate, dst, a, b []byte)
TEXT ·mergeAVX2(SB), NOSPLIT, $0-80
	MOVBQZX which+0(FP), BX
	MOVQ    dst_base+8(FP), DI
	MOVQ    dst_len+16(FP), CX
	MOVQ    a_base+32(FP), SI
	MOVQ    b_base+56(FP), DX
	XORQ    AX, AX

	CMPQ     BX, $const_gateAnd
	JEQ      and
	CMPQ     BX, $const_gateOr
	JEQ      or
	CMPQ     BX, $const_gateXor
	JEQ      xor
	CMPQ     BX, $const_gateAndNot
	JEQ      andNot
	VPCMPEQB Y2, Y2, Y2

	MERGE_LOOP(nand, NAND)
	MERGE_LOOP(and, AND)
	MERGE_LOOP(or, OR)
	MERGE_LOOP(xor, XOR)
	MERGE_LOOP(andNot, AND_NOT)

#define TALLY_VECTOR(at) \
	VMOVDQU at(R8)(AX*1), Y0; \
	VMOVDQU at(R10)(AX*1), Y1; \
	VMOVDQU at(R11)(AX*1), Y2; \
	VPXOR   Y1, Y2, Y3; \
	VPAND   Y1, Y2, Y1; \
	VPAND   Y0, Y3, Y2; \
	VPXOR   Y0, Y3, Y0; \
	VPOR    Y1, Y2, Y1; \
	VPOR    at(R9)(AX*1), Y1, Y1; \
	VPANDN  Y0, Y1, Y0; \
	VMOVDQU Y0, at(DI)(AX*1); \
	VMOVDQU Y1, at(SI)(AX*1)

// func addToTallyAVX2(dstOnce, dstTwice, once, twice, x, y []byte)
TEXT ·addToTallyAVX2(SB), NOSPLIT, $0-144
	MOVQ dstOnce_base+0(FP), DI
	MOVQ dstOnce_len+8(FP), CX
	MOVQ dstTwice_base+24(FP), SI
	MOVQ once_base+48(FP), R8
	MOVQ twice_base+72(FP), R9
	MOVQ x_base+96(FP), R10
	MOVQ y_base+120(FP), R11
	XORQ AX, AX

	PCALIGN $32
loop:
	TALLY_VECTOR(0)
	TALLY_VECTOR(32)
	TALLY_VECTOR(64)
	TALLY_VECTOR(96)
	ADDQ $const_stride, AX
	CMPQ AX, CX
	JB   loop

	VZEROUPPER
	RET
