// Package syntax parses Lua 5.1 into a tree.
//
// Names are resolved while parsing: each is a *Global or a *Local, and all the
// uses of one local share a *Variable. So a reader of the tree needs no notion
// of scope. Arithmetic on literals is already folded. A Line is the one that a
// run-time error in that node reports. Trees are never changed after Parse,
// and their height is bounded, so it is safe to recurse over them.
package syntax

// Node is an Expr or a Stmt.
type Node interface{ node() }

// Expr is an expression.
type Expr interface {
	Node
	expr()
}

// Stmt is a statement.
type Stmt interface {
	Node
	stmt()
}

type (
	isExpr struct{}
	isStmt struct{}
)

func (isExpr) node() {}
func (isExpr) expr() {}
func (isStmt) node() {}
func (isStmt) stmt() {}

// Variable is one declaration of a local.
type Variable struct {
	Name     string
	Used     bool // some expression names it
	Assigned bool // it is assigned to after its declaration
	Captured bool // an inner function uses it
}

// Op is an operator.
type Op uint8

// The binary operators, then the unary ones.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Mod
	Pow
	Concat
	Eq
	Ne
	Lt
	Le
	Gt
	Ge
	And
	Or
	Neg
	Not
	Len
)

type (
	// Nil is the literal nil.
	Nil struct{ isExpr }
	// Bool is true or false.
	Bool struct {
		isExpr
		Value bool
	}
	// Number is a numeric literal.
	Number struct {
		isExpr
		Value float64
	}
	// String is a string literal, or the name in a.name.
	String struct {
		isExpr
		Value string
	}
	// Vararg is "...".
	Vararg struct{ isExpr }
	// Local is a use of a local of this function or an enclosing one.
	Local struct {
		isExpr
		Var *Variable
	}
	// Global is a use of a global.
	Global struct {
		isExpr
		Name string
		Line int
	}
	// Index is Object[Key].
	Index struct {
		isExpr
		Object, Key Expr
		Line        int
	}
	// Call is Func(Args), or Func:Method(Args) if Method is not empty.
	Call struct {
		isExpr
		Func   Expr
		Method string
		Args   []Expr
		Line   int
	}
	// Binary is Left Op Right.
	Binary struct {
		isExpr
		Op          Op
		Left, Right Expr
		Line        int
	}
	// Unary is Op Operand.
	Unary struct {
		isExpr
		Op      Op
		Operand Expr
		Line    int
	}
	// Paren is a *Call or *Vararg cut to one value. Other parentheses leave no node.
	Paren struct {
		isExpr
		Inner Expr
	}
	// Table is a table constructor.
	Table struct {
		isExpr
		Fields []Field
	}
	// Field is an entry of a Table. Key is nil for a positional one.
	Field struct {
		Key, Value Expr
		Line       int
	}
	// Function is a function body, or a whole chunk.
	Function struct {
		isExpr
		Params   []*Variable
		IsVararg bool
		Arg      *Variable   // the implicit "arg" of a vararg function
		UsesDots bool        // the body mentions "...", which leaves Arg nil
		Upvalues []*Variable // the outer locals that it or its inner functions use
		Body     []Stmt
		Line     int // 0 for a chunk
	}
)

type (
	// Declare is "local Vars = Values".
	Declare struct {
		isStmt
		Vars   []*Variable
		Values []Expr
	}
	// LocalFunction is "local function Var".
	LocalFunction struct {
		isStmt
		Var  *Variable
		Func *Function
	}
	// Assign is "Targets = Values", or a function statement.
	Assign struct {
		isStmt
		Targets, Values []Expr
		Line            int
	}
	// CallStmt is a call whose results are dropped.
	CallStmt struct {
		isStmt
		Call *Call
	}
	// Do is a block.
	Do struct {
		isStmt
		Body []Stmt
	}
	// If holds a Clause for the if and for each elseif.
	If struct {
		isStmt
		Clauses []Clause
		Else    []Stmt
	}
	// Clause is one arm of an If.
	Clause struct {
		Cond Expr
		Body []Stmt
	}
	// While is a while loop.
	While struct {
		isStmt
		Cond Expr
		Body []Stmt
		Line int
	}
	// Repeat is a repeat loop.
	Repeat struct {
		isStmt
		Body []Stmt
		Cond Expr
		Line int
	}
	// NumericFor is a counting loop. An omitted Step is the Number 1.
	NumericFor struct {
		isStmt
		Var                *Variable
		Start, Limit, Step Expr
		Body               []Stmt
		Line               int
	}
	// GenericFor is "for Vars in Values".
	GenericFor struct {
		isStmt
		Vars   []*Variable
		Values []Expr
		Body   []Stmt
		Line   int
	}
	// Return is a return statement.
	Return struct {
		isStmt
		Values []Expr
	}
	// Break is a break statement.
	Break struct{ isStmt }
)
