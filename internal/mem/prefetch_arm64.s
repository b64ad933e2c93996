//go:build !purego

#include "textflag.h"

TEXT ·prefetch(SB), NOSPLIT, $0-8
	MOVD addr+0(FP), R0
	PRFM (R0), PLDL1KEEP
	ADD  $63, R0
	PRFM (R0), PLDL1KEEP
	RET

TEXT ·prefetchEvery(SB), NOSPLIT, $0-24
	MOVD from+0(FP), R0
	MOVD to+8(FP), R1
	MOVD step+16(FP), R2

next:
	PRFM (R0), PLDL1KEEP
	ADD  R2, R0
	CMP  R1, R0
	BLO  next
	RET

TEXT ·prefetchEach(SB), NOSPLIT, $0-16
	MOVD spots+0(FP), R1
	MOVD count+8(FP), R2

next:
	MOVD.P 8(R1), R0
	PRFM   (R0), PLDL1KEEP
	ADD    $63, R0
	PRFM   (R0), PLDL1KEEP
	SUBS   $1, R2
	BNE    next
	RET
