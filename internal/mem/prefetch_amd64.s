//go:build !purego

#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVQ       addr+0(FP), AX
	PREFETCHT0 (AX)
	PREFETCHT0 63(AX)
	RET

TEXT ·prefetchEvery(SB), NOSPLIT, $0-24
	MOVQ from+0(FP), AX
	MOVQ to+8(FP), BX
	MOVQ step+16(FP), CX

next:
	PREFETCHT0 (AX)
	ADDQ       CX, AX
	CMPQ       AX, BX
	JB         next
	RET

TEXT ·prefetchEach(SB), NOSPLIT, $0-16
	MOVQ spots+0(FP), BX
	MOVQ count+8(FP), CX

next:
	MOVQ       (BX), AX
	PREFETCHT0 (AX)
	PREFETCHT0 63(AX)
	ADDQ       $8, BX
	DECQ       CX
	JNZ        next
	RET
