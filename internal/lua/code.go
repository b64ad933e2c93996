package lua

import "unsafe"

type opcode uint8

// In the comments, A, B and C are the registers that an instruction names, and
// K is its constant. A count of "multi" means all values up to the stack's top.
const (
	opMove      opcode = iota // A = B
	opConstant                // A = K
	opUpvalue                 // A = upvalue b
	opBox                     // A = a new cell that holds A
	opGetCell                 // A = the content of cell B
	opSetCell                 // the content of cell A = B
	opGetUpCell               // A = the content of the cell in upvalue b
	opSetUpCell               // the content of the cell in upvalue a = B
	opGetGlobal               // A = globals[K]
	opSetGlobal               // globals[K] = C
	opGetIndex                // A = B[C]
	opGetIndexK               // A = B[K], for a number K
	opGetField                // A = B[K], for a string K
	opSetIndex                // A[B] = C
	opSetField                // A[K] = C, for a string K
	opMethod                  // A, A+1 = B[K], B
	opNewTable                // A = a table sized for j items and K other fields
	opSetList                 // A[j+1], ... = the b registers after A
	opArgTable                // A = the extra arguments as a table
	opClosure                 // A = a closure of inner function j
	opVararg                  // c registers from A = the extra arguments
	opAdd                     // A = B + C; these six are in syntax.Op's order
	opSub
	opMul
	opDiv
	opMod
	opPow
	opAddK // A = B + K, and so on likewise
	opSubK
	opMulK
	opDivK
	opModK
	opPowK
	opNegate // A = -B
	opNot    // A = not B
	opLength // A = #B
	opConcat // A = B .. ... .. C
	opJump   // skip j instructions
	opLoop   // the same backwards, which counts as a step
	opTest   // jump if the truth of A is c
	opEq     // jump if the truth of A == B is c, and so on likewise
	opLt
	opLe
	opEqK // the same against K
	opLtK
	opLeK
	opGtK
	opGeK
	opForPrep  // begin a loop with counter A, limit A+1 and step A+2, and jump
	opForLoop  // advance the counter; unless done, copy it to A+3 and jump
	opForCall  // c registers from A+3 = A(A+1, A+2); jump unless the first is nil
	opCall     // c registers from A = A(the b registers after A)
	opTailCall // the same, in place of the running function
	opReturn   // return b registers from A
)

const (
	multi        = 255
	maxRegisters = 250

	// instructionsPerStep makes a long body count for more than a short one.
	instructionsPerStep = 16
)

type instruction struct {
	op      opcode
	a, b, c uint8
	j       int32
	k       *Value
}

// skip returns the instruction n after in.
func (in *instruction) skip(n int32) *instruction {
	return (*instruction)(unsafe.Add(unsafe.Pointer(in), int(n)*instructionBytes))
}

// registers is a function's window on the stack. No uint8 is out of its bounds.
type registers [256]Value

// proto is a compiled function.
type proto struct {
	code     []instruction
	lines    []int32
	names    []operandName // ordered by pc
	inner    []*proto
	captures []capture
	chunk    *Chunk
	params   int
	size     int // registers used
	isVararg bool
}

// capture says where the enclosing function keeps an upvalue of a new closure.
type capture struct {
	index     uint8
	isUpvalue bool
}

// operandName is what error messages call a register at one instruction.
type operandName struct {
	pc       int32
	register uint8
	role     role
	name     string
}

// role is the word before a name in a message, as in: local 'x'.
type role uint8

const (
	roleLocal role = iota
	roleUpvalue
	roleGlobal
	roleField
	roleMethod
)

func (r role) String() string { return [...]string{"local", "upvalue", "global", "field", "method"}[r] }

func (p *proto) pc(in *instruction) int {
	return int(uintptr(unsafe.Pointer(in))-uintptr(unsafe.Pointer(&p.code[0]))) / instructionBytes
}

// function is a closure or a Go function.
//
// A closure holds its own copy of each variable that is never assigned to. Any
// other captured variable lives in a cell from its declaration on, so nothing
// points into the stack and leaving a scope costs nothing.
type function struct {
	proto    *proto
	native   GoFunc
	upvalues []Value
	mark     uint32
}

type cell struct {
	value Value
	mark  uint32
}
