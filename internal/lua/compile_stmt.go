package lua

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/lua/syntax"
)

func (c *compiler) block(body []syntax.Stmt) {
	free := c.free
	for _, s := range body {
		c.statement(s)
	}
	c.free = free
}

func (c *compiler) statement(s syntax.Stmt) {
	free := c.free
	switch s := s.(type) {
	case *syntax.Declare:
		c.pushExactly(s.Values, len(s.Vars))
		c.declare(free, s.Vars...)
		return
	case *syntax.LocalFunction:
		c.localFunction(s)
		return
	case *syntax.Assign:
		c.assign(s)
	case *syntax.CallStmt:
		c.call(s.Call, opCall, 0)
	case *syntax.Do:
		c.block(s.Body)
	case *syntax.If:
		c.ifStmt(s)
	case *syntax.Return:
		c.returnStmt(s.Values)
	case *syntax.Break:
		c.breaks = append(c.breaks, c.jump(opJump, 0, 0, 0))
	default:
		c.loop(s)
	}
	c.free = free
}

func (c *compiler) localFunction(s *syntax.LocalFunction) {
	register := c.free
	if !isBoxed(s.Var) {
		c.locals[s.Var] = register
		c.push(s.Func)
		return
	}
	c.declare(c.push(&syntax.Nil{}), s.Var)
	c.emit(opSetCell, register, c.push(s.Func), 0)
	c.free--
}

func (c *compiler) ifStmt(s *syntax.If) {
	var exits []int
	for i, clause := range s.Clauses {
		skips := c.branch(clause.Cond, false)
		c.block(clause.Body)
		if i < len(s.Clauses)-1 || len(s.Else) > 0 {
			exits = append(exits, c.jump(opJump, 0, 0, 0))
		}
		c.land(skips...)
	}
	c.block(s.Else)
	c.land(exits...)
}

func (c *compiler) returnStmt(values []syntax.Expr) {
	first := c.free
	if len(values) == 1 {
		if call, ok := values[0].(*syntax.Call); ok {
			c.call(call, opTailCall, multi)
			c.emit(opReturn, first, multi, 0)
			return
		}
		if !syntax.IsMulti(values[0]) {
			c.emit(opReturn, c.operand(values[0]), 1, 0)
			return
		}
	}
	c.emit(opReturn, first, c.pushAll(values), 0)
}

func (c *compiler) loop(s syntax.Stmt) {
	outer, start, base := c.breaks, len(c.code), c.free
	c.breaks = nil
	switch s := s.(type) {
	case *syntax.While:
		c.breaks = c.branch(s.Cond, false)
		c.block(s.Body)
		c.line = s.Line
		c.aim(start, c.jump(opLoop, 0, 0, 0))
	case *syntax.Repeat:
		for _, inner := range s.Body { // not a block: the condition sees its locals
			c.statement(inner)
		}
		c.breaks = append(c.breaks, c.branch(s.Cond, true)...)
		c.line = s.Line
		c.aim(start, c.jump(opLoop, 0, 0, 0))
	case *syntax.NumericFor:
		c.pushExactly([]syntax.Expr{s.Start, s.Limit, s.Step}, 3)
		body := c.forBody(opForPrep, s.Line, s.Body, s.Var)
		c.aim(body, c.jump(opForLoop, base, 0, 0))
	case *syntax.GenericFor:
		c.pushExactly(s.Values, 3)
		body := c.forBody(opJump, s.Line, s.Body, s.Vars...)
		c.aim(body, c.jump(opForCall, base, 0, len(s.Vars)))
	}
	c.land(c.breaks...)
	c.breaks = outer
}

// forBody emits a jump over a loop's body, then the body, whose place it returns.
func (c *compiler) forBody(enter opcode, line int, body []syntax.Stmt, vars ...*syntax.Variable) int {
	c.line = line
	jump := c.jump(enter, c.free-3, 0, 0)
	c.declare(c.reserve(len(vars)), vars...)
	c.block(body)
	c.land(jump)
	c.line = line
	return jump + 1
}

// destination is the target of an assignment, with its parts evaluated.
type destination struct {
	target      syntax.Expr
	object, key int
	field       *Value // in place of key
}

func (c *compiler) assign(s *syntax.Assign) {
	if len(s.Targets) == 1 && len(s.Values) == 1 {
		if register, ok := c.register(s.Targets[0]); ok {
			c.into(register, s.Values[0])
			return
		}
		to := c.destination(s.Targets[0], c.operand)
		c.store(to, c.operand(s.Values[0]), s.Line)
		return
	}
	// One store may change a local that another's target uses, so those are copied.
	targets := make([]destination, len(s.Targets))
	for i, target := range s.Targets {
		targets[i] = c.destination(target, c.push)
	}
	first := c.free
	c.pushExactly(s.Values, len(targets))
	for i, to := range slices.Backward(targets) {
		c.store(to, first+i, s.Line)
	}
}

func (c *compiler) destination(target syntax.Expr, evaluate func(syntax.Expr) int) (to destination) {
	if index, ok := target.(*syntax.Index); ok {
		to = c.entry(evaluate(index.Object), index.Key, evaluate)
	}
	to.target = target
	return to
}

// entry evaluates the key of a store into the table in a register.
func (c *compiler) entry(object int, key syntax.Expr, evaluate func(syntax.Expr) int) destination {
	if name, ok := key.(*syntax.String); ok {
		return destination{object: object, field: c.string(name.Value)}
	}
	return destination{object: object, key: evaluate(key)}
}

func (c *compiler) store(to destination, value, line int) {
	c.line = line
	switch target := to.target.(type) {
	case *syntax.Global:
		c.emit(opSetGlobal, 0, 0, value).k = c.string(target.Name)
	case *syntax.Index:
		c.describe(to.object, target.Object)
		c.storeIndex(to, value)
	case *syntax.Local:
		switch index, isUpvalue := c.locate(target.Var); {
		case isUpvalue:
			c.emit(opSetUpCell, index, value, 0)
		case isBoxed(target.Var):
			c.emit(opSetCell, index, value, 0)
		default:
			c.emit(opMove, index, value, 0)
		}
	}
}

func (c *compiler) storeIndex(to destination, value int) {
	if to.field != nil {
		c.emit(opSetField, to.object, 0, value).k = to.field
	} else {
		c.emit(opSetIndex, to.object, to.key, value)
	}
}
