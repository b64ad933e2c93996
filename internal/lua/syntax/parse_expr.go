package syntax

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/lua/number"
)

const unaryPrecedence = 7

// binaryOp returns the operator for a token. Precedence 0 means none.
func binaryOp(kind string) (op Op, precedence int) {
	switch kind {
	case "or":
		return Or, 1
	case "and":
		return And, 2
	case "==":
		return Eq, 3
	case "~=":
		return Ne, 3
	case "<":
		return Lt, 3
	case "<=":
		return Le, 3
	case ">":
		return Gt, 3
	case ">=":
		return Ge, 3
	case "..":
		return Concat, 4
	case "+":
		return Add, 5
	case "-":
		return Sub, 5
	case "*":
		return Mul, 6
	case "/":
		return Div, 6
	case "%":
		return Mod, 6
	case "^":
		return Pow, 8
	}
	return 0, 0
}

// Apply computes an arithmetic operator: Add to Pow, or Neg, which ignores b.
func (op Op) Apply(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Mod:
		return number.Mod(a, b)
	case Pow:
		return number.Pow(a, b)
	default:
		return -a
	}
}

func (p *parser) exprs() []Expr {
	list := []Expr{p.expr()}
	for p.accept(",") {
		list = append(list, p.expr())
	}
	return list
}

func (p *parser) expr() Expr { return p.exprAbove(0) }

// exprAbove parses an expression whose operators bind tighter than floor.
func (p *parser) exprAbove(floor int) Expr {
	outer := p.enter()
	left := p.operand()
	for {
		op, precedence := binaryOp(p.tok.kind)
		if precedence <= floor {
			p.leave(outer)
			return left
		}
		if op == Concat || op == Pow {
			precedence-- // they group to the right
		}
		p.next()
		left = p.binary(op, left, p.exprAbove(precedence))
	}
}

func (p *parser) binary(op Op, left, right Expr) Expr {
	a, _ := left.(*Number)
	b, _ := right.(*Number)
	if op <= Pow && a != nil && b != nil && (op != Div || b.Value != 0) {
		if f := op.Apply(a.Value, b.Value); !math.IsNaN(f) {
			return &Number{Value: f}
		}
	}
	p.grow()
	return &Binary{Op: op, Left: left, Right: right, Line: p.lastLine}
}

func (p *parser) unary(op Op) Expr {
	operand := p.exprAbove(unaryPrecedence)
	if n, ok := operand.(*Number); ok && op == Neg {
		return &Number{Value: -n.Value}
	}
	return &Unary{Op: op, Operand: operand, Line: p.lastLine}
}

func (p *parser) operand() Expr {
	switch tok := p.tok; {
	case p.accept(kindNumber):
		return &Number{Value: tok.number}
	case p.accept(kindString):
		return &String{Value: tok.str}
	case p.accept("nil"):
		return &Nil{}
	case p.accept("true"), p.accept("false"):
		return &Bool{Value: tok.kind == "true"}
	case p.accept("not"):
		return p.unary(Not)
	case p.accept("-"):
		return p.unary(Neg)
	case p.accept("#"):
		return p.unary(Len)
	case p.accept("function"):
		return p.function(false, p.line)
	case tok.kind == "{":
		return p.table()
	case tok.kind == "...":
		if !p.scope.fn.IsVararg {
			p.fail("cannot use '...' outside a vararg function")
		}
		p.scope.fn.UsesDots = true
		p.next()
		return &Vararg{}
	}
	e, _ := p.suffixed()
	return e
}

func (p *parser) variable() Expr {
	name := p.name()
	if v := p.resolve(name); v != nil {
		return &Local{Var: v}
	}
	return &Global{Name: name, Line: p.lastLine}
}

func (p *parser) field(object Expr) Expr {
	key := &String{Value: p.name()}
	return &Index{Object: object, Key: key, Line: p.lastLine}
}

func (p *parser) prefix() Expr {
	if p.tok.kind == kindName {
		return p.variable()
	}
	line := p.line
	if !p.accept("(") {
		p.fail("unexpected symbol")
	}
	e := p.expr()
	p.closing(")", "(", line)
	if IsMulti(e) {
		return &Paren{Inner: e}
	}
	return e
}

// IsMulti reports whether e gives any number of values at the end of a list.
func IsMulti(e Expr) bool {
	switch e.(type) {
	case *Call, *Vararg:
		return true
	}
	return false
}

// suffixed parses a name or parentheses, and the indexes and calls that follow.
func (p *parser) suffixed() (e Expr, parenthesized bool) {
	parenthesized = p.tok.kind == "("
	for e = p.prefix(); ; parenthesized = false {
		switch kind := p.tok.kind; {
		case p.accept("."):
			e = p.field(e)
		case p.accept("["):
			key := p.expr()
			p.expect("]")
			e = &Index{Object: e, Key: key, Line: p.lastLine}
		case p.accept(":"):
			e = p.call(e, p.name())
		case kind == "(" || kind == "{" || kind == kindString:
			e = p.call(e, "")
		default:
			return e, parenthesized
		}
		p.grow()
	}
}

func (p *parser) call(fn Expr, method string) Expr {
	call := &Call{Func: fn, Method: method, Line: p.line}
	switch p.tok.kind {
	case "{", kindString:
		call.Args = []Expr{p.operand()}
	case "(":
		if p.line != p.lastLine {
			p.fail("ambiguous syntax (function call x new statement)")
		}
		if p.next(); p.tok.kind != ")" {
			call.Args = p.exprs()
		}
		p.closing(")", "(", call.Line)
	default:
		p.fail("function arguments expected")
	}
	return call
}

func (p *parser) table() Expr {
	t, line := &Table{}, p.line
	p.expect("{")
	for p.tok.kind != "}" {
		var field Field
		if p.accept("[") {
			field.Key = p.expr()
			p.expect("]")
			p.expect("=")
		} else if p.tok.kind == kindName && p.nextKind() == "=" {
			field.Key = &String{Value: p.name()}
			p.next()
		}
		field.Value = p.expr()
		field.Line = p.lastLine
		t.Fields = append(t.Fields, field)
		if !p.accept(",") && !p.accept(";") {
			break
		}
	}
	p.closing("}", "{", line)
	return t
}

func (p *parser) nextKind() string {
	ahead := p.scanner
	ahead.next()
	return ahead.tok.kind
}

func (p *parser) function(isMethod bool, line int) *Function {
	fn := &Function{Line: line}
	p.scope = &scope{outer: p.scope, fn: fn}
	if isMethod {
		fn.Params = p.newVariable(nil, "self")
	}
	p.expect("(")
	for more := p.tok.kind != ")"; more; more = !fn.IsVararg && p.accept(",") {
		switch {
		case p.accept("..."):
			fn.IsVararg, fn.Arg = true, &Variable{Name: "arg"}
		case p.tok.kind == kindName:
			fn.Params = p.newVariable(fn.Params, p.name())
		default:
			p.fail("<name> or '...' expected")
		}
	}
	p.expect(")")
	p.declare(fn.Params...)
	if fn.IsVararg {
		p.declare(fn.Arg)
	}
	fn.Body = p.block()
	p.closing("end", "function", line)
	p.forget(0)
	p.scope = p.scope.outer
	return fn
}
