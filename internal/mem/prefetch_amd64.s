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
