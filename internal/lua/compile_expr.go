package lua

import "github.com/sorrel-db/sorrel/internal/lua/syntax"

// push evaluates e into a new register.
func (c *compiler) push(e syntax.Expr) int {
	c.into(c.free, e)
	return c.reserve(1)
}

// register returns the register of e, if e is a local that lives in one.
func (c *compiler) register(e syntax.Expr) (int, bool) {
	local, ok := e.(*syntax.Local)
	if !ok || isBoxed(local.Var) {
		return 0, false
	}
	register, ok := c.locals[local.Var]
	return register, ok
}

// operand returns a register that holds e, a new one only if need be.
func (c *compiler) operand(e syntax.Expr) int {
	if register, ok := c.register(e); ok {
		return register
	}
	return c.push(e)
}

// operands is operand for a pair. As in Redis, a local on the left is read only
// after the right has had its chance to change it.
func (c *compiler) operands(left, right syntax.Expr) (l, r int) {
	if local, ok := left.(*syntax.Local); ok {
		if _, isUpvalue := c.locate(local.Var); !isUpvalue {
			r = c.operand(right)
			return c.operand(left), r
		}
	}
	l = c.operand(left)
	return l, c.operand(right)
}

// pushAll evaluates a list into new registers, and returns its length or multi.
func (c *compiler) pushAll(list []syntax.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && syntax.IsMulti(e) {
			c.spread(e, multi)
			return multi
		}
		c.push(e)
	}
	return len(list)
}

// pushExactly evaluates a list, cut or padded to n new registers.
func (c *compiler) pushExactly(list []syntax.Expr, n int) {
	end := c.free + n
	for i, e := range list {
		if i == len(list)-1 && i < n && syntax.IsMulti(e) {
			c.spread(e, n-i)
			c.reserve(n - i)
		} else {
			c.push(e)
		}
	}
	for c.free < end {
		c.push(&syntax.Nil{})
	}
	c.free = end
}

// spread puts n values of a call or "..." in the free registers, and leaves them free.
func (c *compiler) spread(e syntax.Expr, n int) {
	if call, ok := e.(*syntax.Call); ok {
		c.call(call, opCall, n)
	} else {
		c.emit(opVararg, c.free, 0, n)
	}
}

func (c *compiler) call(e *syntax.Call, op opcode, results int) {
	base := c.free
	if e.Method == "" {
		c.push(e.Func)
	} else {
		object := c.operand(e.Func)
		c.free, c.line = base, e.Line
		c.describe(object, e.Func)
		c.emit(opMethod, c.reserve(2), object, 0).k = c.string(e.Method)
	}
	args := c.pushAll(e.Args)
	if args != multi {
		args = c.free - base - 1
	}
	if e.Method == "" {
		c.describe(base, e.Func)
	} else {
		c.name(base, roleMethod, e.Method)
	}
	c.free, c.line = base, e.Line
	c.emit(op, base, args, results)
}

// into evaluates e into dst, which is a local or the first free register. As e
// may read that local, only its last instruction may write there.
func (c *compiler) into(dst int, e syntax.Expr) {
	free := c.free
	switch e := e.(type) {
	case *syntax.Local:
		c.load(dst, e.Var)
	case *syntax.Global:
		c.line = e.Line
		c.emit(opGetGlobal, dst, 0, 0).k = c.string(e.Name)
	case *syntax.Index:
		c.index(dst, e)
	case *syntax.Paren:
		c.into(dst, e.Inner)
	case *syntax.Unary:
		operand := c.operand(e.Operand)
		c.line = e.Line
		c.describe(operand, e.Operand)
		c.emit(opNegate+opcode(e.Op-syntax.Neg), dst, operand, 0)
	case *syntax.Binary:
		c.binary(dst, e)
	case *syntax.Call, *syntax.Vararg:
		c.spread(e, 1)
		c.moveFromFree(dst, free)
	case *syntax.Table:
		c.table(e)
		c.moveFromFree(dst, free)
	case *syntax.Function:
		c.closure(dst, e)
	default:
		c.emit(opConstant, dst, 0, 0).k = c.constant(e)
	}
	c.free = free
}

func (c *compiler) moveFromFree(dst, free int) {
	if dst != free {
		c.size = max(c.size, free+1)
		c.emit(opMove, dst, free, 0)
	}
}

func (c *compiler) load(dst int, v *syntax.Variable) {
	index, isUpvalue := c.locate(v)
	op := opMove
	switch {
	case isUpvalue && isBoxed(v):
		op = opGetUpCell
	case isUpvalue:
		op = opUpvalue
	case isBoxed(v):
		op = opGetCell
	}
	c.emit(op, dst, index, 0)
}

func (c *compiler) index(dst int, e *syntax.Index) {
	var object, key int
	var k *Value
	op := opGetIndex
	switch literal := e.Key.(type) {
	case *syntax.String:
		op, object, k = opGetField, c.operand(e.Object), c.string(literal.Value)
	case *syntax.Number:
		op, object, k = opGetIndexK, c.operand(e.Object), c.number(literal.Value)
	default:
		object, key = c.operands(e.Object, e.Key)
	}
	c.line = e.Line
	c.describe(object, e.Object)
	c.emit(op, dst, object, key).k = k
}

func (c *compiler) closure(dst int, e *syntax.Function) {
	inner := compileFunction(c.chunk, e)
	for _, v := range e.Upvalues {
		index, isUpvalue := c.locate(v)
		inner.captures = append(inner.captures, capture{uint8(index), isUpvalue})
	}
	c.emit(opClosure, dst, 0, 0).j = int32(len(c.inner))
	c.inner = append(c.inner, inner)
}

func (c *compiler) binary(dst int, e *syntax.Binary) {
	switch free := c.free; {
	case e.Op <= syntax.Pow:
		c.arithmetic(dst, e)
	case e.Op == syntax.Concat:
		c.concat(dst, e)
	case e.Op == syntax.And || e.Op == syntax.Or:
		c.into(free, e.Left)
		decided := c.jump(opTest, free, 0, flag(e.Op == syntax.Or))
		c.push(e.Right)
		c.land(decided)
		c.moveFromFree(dst, free)
	default:
		holds := c.compare(e, true)
		c.into(dst, &syntax.Bool{Value: false})
		done := c.jump(opJump, 0, 0, 0)
		c.land(holds)
		c.into(dst, &syntax.Bool{Value: true})
		c.land(done)
	}
}

func (c *compiler) arithmetic(dst int, e *syntax.Binary) {
	if literal, ok := e.Right.(*syntax.Number); ok {
		left := c.operand(e.Left)
		c.line = e.Line
		c.describe(left, e.Left)
		c.emit(opAddK+opcode(e.Op), dst, left, 0).k = c.number(literal.Value)
		return
	}
	left, right := c.operands(e.Left, e.Right)
	c.line = e.Line
	c.describe(left, e.Left)
	c.describe(right, e.Right)
	c.emit(opAdd+opcode(e.Op), dst, left, right)
}

// concat joins a whole chain a..b..c in one instruction.
func (c *compiler) concat(dst int, e *syntax.Binary) {
	parts := []syntax.Expr{e.Left, e.Right}
	for {
		rest, ok := parts[len(parts)-1].(*syntax.Binary)
		if !ok || rest.Op != syntax.Concat {
			break
		}
		parts = append(parts[:len(parts)-1], rest.Left, rest.Right)
	}
	first := c.free
	c.pushExactly(parts, len(parts))
	for i, part := range parts {
		c.describe(first+i, part)
	}
	c.line = e.Line
	c.emit(opConcat, dst, first, c.free-1)
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// branch emits code that jumps if the truth of e is when, and returns the jumps.
func (c *compiler) branch(e syntax.Expr, when bool) []int {
	switch e := e.(type) {
	case *syntax.Bool:
		if e.Value != when {
			return nil
		}
	case *syntax.Unary:
		if e.Op == syntax.Not {
			return c.branch(e.Operand, !when)
		}
	case *syntax.Binary:
		if e.Op == syntax.And || e.Op == syntax.Or {
			decisive := e.Op == syntax.Or
			left, right := c.branch(e.Left, decisive), c.branch(e.Right, when)
			if decisive == when {
				return append(left, right...)
			}
			c.land(left...)
			return right
		}
		if e.Op >= syntax.Eq {
			return []int{c.compare(e, when)}
		}
	}
	free := c.free
	jump := c.jump(opTest, c.operand(e), 0, flag(when))
	c.free = free
	return []int{jump}
}

func (c *compiler) compare(e *syntax.Binary, when bool) (jump int) {
	free, op := c.free, e.Op
	if op == syntax.Ne {
		op, when = syntax.Eq, !when
	}
	if _, isNumber := e.Right.(*syntax.Number); isNumber || op == syntax.Eq && c.constant(e.Right) != nil {
		code := opEqK
		if op != syntax.Eq {
			code = opLtK + opcode(op-syntax.Lt)
		}
		left := c.operand(e.Left)
		c.free, c.line = free, e.Line
		jump = c.jump(code, left, 0, flag(when))
		c.code[jump].k = c.constant(e.Right)
		return jump
	}
	left, right := c.operands(e.Left, e.Right)
	c.free, c.line = free, e.Line
	switch op {
	case syntax.Eq:
		return c.jump(opEq, left, right, flag(when))
	case syntax.Lt, syntax.Le:
		return c.jump(opLt+opcode(op-syntax.Lt), left, right, flag(when))
	default:
		return c.jump(opLt+opcode(op-syntax.Gt), right, left, flag(when))
	}
}

// table builds a table in a new register, storing its items a batch at a time.
func (c *compiler) table(e *syntax.Table) {
	const batch = 50
	t := c.reserve(1)
	create := c.jump(opNewTable, t, 0, 0)
	stored, pending, keyed := 0, 0, 0
	flush := func(count int) {
		c.emit(opSetList, t, count, 0).j = int32(stored)
		stored, pending, c.free = stored+pending, 0, t+1
	}
	for i, field := range e.Fields {
		if pending == batch {
			flush(pending)
		}
		switch {
		case field.Key != nil:
			to := c.entry(t, field.Key, c.operand)
			value := c.operand(field.Value)
			c.line = field.Line
			c.storeIndex(to, value)
			c.free = t + 1 + pending
			keyed++
		case i == len(e.Fields)-1 && syntax.IsMulti(field.Value):
			c.spread(field.Value, multi)
			flush(multi)
		default:
			c.push(field.Value)
			pending++
		}
	}
	if pending > 0 {
		flush(pending)
	}
	c.code[create].j, c.code[create].k = int32(constructorSize(stored)), new(Int(constructorSize(keyed)))
}
