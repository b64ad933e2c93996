package syntax

func (p *parser) atBlockEnd() bool {
	switch p.tok.kind {
	case "else", "elseif", "end", "until", kindEOF:
		return true
	}
	return false
}

// block parses statements in a scope of their own, which begins with vars.
func (p *parser) block(vars ...*Variable) []Stmt {
	outer := len(p.scope.locals)
	p.declare(vars...)
	body := p.statements()
	p.forget(outer)
	return body
}

func (p *parser) statements() (body []Stmt) {
	outer, tallest := p.enter(), 0
	for last := false; !last && !p.atBlockEnd(); p.accept(";") {
		last = p.tok.kind == "return" || p.tok.kind == "break"
		body = append(body, p.statement())
		tallest, p.height = max(tallest, p.height), 0
	}
	p.height = tallest
	p.leave(outer)
	return body
}

func (p *parser) statement() Stmt {
	line := p.line
	switch {
	case p.accept("if"):
		return p.ifStmt(line)
	case p.accept("while"):
		s := &While{Cond: p.expr(), Line: line}
		p.expect("do")
		s.Body = p.loopBody("while", line)
		return s
	case p.accept("do"):
		s := &Do{Body: p.block()}
		p.closing("end", "do", line)
		return s
	case p.accept("for"):
		return p.forStmt(line)
	case p.accept("repeat"):
		return p.repeatStmt(line)
	case p.accept("function"):
		return p.functionStmt(line)
	case p.accept("local"):
		return p.localStmt()
	case p.accept("return"):
		if p.atBlockEnd() || p.tok.kind == ";" {
			return &Return{}
		}
		return &Return{Values: p.exprs()}
	case p.accept("break"):
		if p.scope.loops == 0 {
			p.fail("no loop to break")
		}
		return &Break{}
	}
	return p.callOrAssignment()
}

func (p *parser) ifStmt(line int) Stmt {
	s := &If{}
	for more := true; more; more = p.accept("elseif") {
		cond := p.expr()
		p.expect("then")
		s.Clauses = append(s.Clauses, Clause{Cond: cond, Body: p.block()})
	}
	if p.accept("else") {
		s.Else = p.block()
	}
	p.closing("end", "if", line)
	return s
}

func (p *parser) loopBody(opener string, line int, vars ...*Variable) []Stmt {
	p.scope.loops++
	body := p.block(vars...)
	p.scope.loops--
	p.closing("end", opener, line)
	return body
}

func (p *parser) repeatStmt(line int) Stmt {
	outer := len(p.scope.locals)
	p.scope.loops++
	s := &Repeat{Body: p.statements(), Line: line}
	p.scope.loops--
	p.closing("until", "repeat", line)
	s.Cond = p.expr()
	p.forget(outer)
	return s
}

func (p *parser) forStmt(line int) Stmt {
	vars := p.variables()
	if len(vars) == 1 && p.accept("=") {
		s := &NumericFor{Var: vars[0], Start: p.expr(), Step: &Number{Value: 1}}
		p.expect(",")
		s.Limit = p.expr()
		if p.accept(",") {
			s.Step = p.expr()
		}
		p.expect("do")
		s.Line = p.lastLine
		s.Body = p.loopBody("for", line, vars...)
		return s
	}
	if len(vars) == 1 && p.tok.kind != "in" {
		p.fail("'=' or 'in' expected")
	}
	p.expect("in")
	s := &GenericFor{Vars: vars, Line: p.line}
	s.Values = p.exprs()
	p.expect("do")
	s.Body = p.loopBody("for", line, vars...)
	return s
}

func (p *parser) functionStmt(line int) Stmt {
	target := p.variable()
	for p.accept(".") {
		p.grow()
		target = p.field(target)
	}
	isMethod := p.accept(":")
	if isMethod {
		target = p.field(target)
	}
	p.assignTo(target)
	return &Assign{Targets: []Expr{target}, Values: []Expr{p.function(isMethod, line)}, Line: line}
}

func (p *parser) localStmt() Stmt {
	if p.accept("function") {
		v := p.newVariable(nil, p.name())[0]
		p.declare(v)
		return &LocalFunction{Var: v, Func: p.function(false, p.line)}
	}
	s := &Declare{Vars: p.variables()}
	if p.accept("=") {
		s.Values = p.exprs()
	}
	p.declare(s.Vars...)
	return s
}

func (p *parser) callOrAssignment() Stmt {
	target := p.target()
	if call, ok := target.(*Call); ok {
		return &CallStmt{Call: call}
	}
	s := &Assign{}
	for {
		p.assignTo(target)
		s.Targets = append(s.Targets, target)
		if !p.accept(",") {
			break
		}
		target = p.target()
		p.checkLimit(p.scope.fn, len(s.Targets), MaxNesting-p.nesting, "variables in assignment")
	}
	p.expect("=")
	s.Values = p.exprs()
	s.Line = p.lastLine
	return s
}

// target parses what may begin a statement. It is nil if in parentheses.
func (p *parser) target() Expr {
	e, parenthesized := p.suffixed()
	if parenthesized {
		return nil
	}
	return e
}

func (p *parser) assignTo(target Expr) {
	switch target := target.(type) {
	case *Local:
		target.Var.Assigned = true
	case *Global, *Index:
	default:
		p.fail("syntax error")
	}
}
