#include "textflag.h"

// FOLD moves a lane on by the factors in X4, and adds the lane that it meets there.
#define FOLD(lane, next) \
	MOVO      lane, X5;        \
	PCLMULQDQ $0x00, X4, lane; \
	PCLMULQDQ $0x11, X4, X5;   \
	MOVOU     next, X6;        \
	PXOR      X5, lane;        \
	PXOR      X6, lane

// func foldLanes(lane *[16]byte, c Checksum, p []byte, factors *[4]uint64)
TEXT ·foldLanes(SB), NOSPLIT, $0-48
	MOVQ  p_base+16(FP), SI
	MOVQ  p_len+24(FP), CX
	MOVQ  factors+40(FP), DX
	MOVQ  c+8(FP), X4
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	PXOR  X4, X0
	MOVOU (DX), X4

four:
	ADDQ $64, SI
	SUBQ $64, CX
	CMPQ CX, $64
	JB   merge
	FOLD(X0, (SI))
	FOLD(X1, 16(SI))
	FOLD(X2, 32(SI))
	FOLD(X3, 48(SI))
	JMP  four

merge:
	MOVOU 16(DX), X4
	FOLD(X0, X1)
	FOLD(X0, X2)
	FOLD(X0, X3)

one:
	TESTQ CX, CX
	JZ    done
	FOLD(X0, (SI))
	ADDQ  $16, SI
	SUBQ  $16, CX
	JMP   one

done:
	MOVQ  lane+0(FP), DI
	MOVOU X0, (DI)
	RET
