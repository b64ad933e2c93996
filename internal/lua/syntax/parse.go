package syntax

import (
	"fmt"
	"slices"
)

// The limits of a source text.
const (
	MaxSource   = 16 << 20 // bytes
	MaxNesting  = 200      // blocks and expressions inside one another
	MaxHeight   = 10_000   // of the tree, which a chain such as a+b+c+... raises too
	MaxLocals   = 200      // in scope in one function
	MaxUpvalues = 60       // of one function
)

// Error is a fault in a source text.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("%d: %s", e.Line, e.Message) }

// Catch turns a panic with an *Error into *err. It must be deferred.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// Parse parses a chunk, calling progress for each token. It fails with an *Error.
func Parse(source string, progress func()) (main *Function, err error) {
	if len(source) > MaxSource {
		return nil, &Error{Line: 1, Message: fmt.Sprintf("chunk is longer than %d bytes", MaxSource)}
	}
	defer Catch(&err)
	fn := &Function{IsVararg: true}
	p := parser{scanner: scanner{src: source, line: 1, progress: progress}, scope: &scope{fn: fn}}
	p.visible = map[string]*binding{}
	p.next()
	fn.Body = p.block()
	p.check(kindEOF)
	return fn, nil
}

type parser struct {
	scanner
	scope   *scope
	visible map[string]*binding // so that a name costs the same however many locals there are
	nesting int
	height  int // at least that of the tallest tree finished at this nesting
}

// scope is the state of one function being parsed.
type scope struct {
	outer  *scope
	fn     *Function
	locals []*binding
	loops  int
}

// binding is a local that is in scope.
type binding struct {
	*Variable
	owner    *scope
	shadowed *binding
}

// enter begins a nested construct. Its result is for leave.
func (p *parser) enter() (outerHeight int) {
	p.nesting++
	outerHeight, p.height = p.height, 0
	p.grow()
	return outerHeight
}

func (p *parser) leave(outerHeight int) {
	p.nesting--
	p.height = max(outerHeight, p.height+1)
}

// grow notes that what has been parsed becomes the child of a new node.
func (p *parser) grow() {
	if p.height++; p.height > MaxHeight || p.nesting > MaxNesting {
		panic(&Error{Line: p.line, Message: "chunk has too many syntax levels"})
	}
}

func (p *parser) checkLimit(fn *Function, n, limit int, what string) {
	if n <= limit {
		return
	}
	who := "main function"
	if fn.Line != 0 {
		who = fmt.Sprintf("function at line %d", fn.Line)
	}
	panic(&Error{Line: p.line, Message: fmt.Sprintf("%s has more than %d %s", who, limit, what)})
}

func (p *parser) check(kind string) {
	if p.tok.kind != kind {
		p.fail("'" + kind + "' expected")
	}
}

func (p *parser) accept(kind string) bool {
	if p.tok.kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(kind string) {
	p.check(kind)
	p.next()
}

// closing expects the token that ends what opener began on the given line.
func (p *parser) closing(kind, opener string, line int) {
	if p.tok.kind != kind && line != p.line {
		p.fail(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", kind, opener, line))
	}
	p.expect(kind)
}

func (p *parser) name() string {
	name := p.tok.text
	p.expect(kindName)
	return name
}

// newVariable appends a variable to a list that is not yet in scope.
func (p *parser) newVariable(list []*Variable, name string) []*Variable {
	p.checkLimit(p.scope.fn, len(p.scope.locals)+len(list)+1, MaxLocals, "local variables")
	return append(list, &Variable{Name: name})
}

func (p *parser) variables() []*Variable {
	list := p.newVariable(nil, p.name())
	for p.accept(",") {
		list = p.newVariable(list, p.name())
	}
	return list
}

func (p *parser) declare(vars ...*Variable) {
	for _, v := range vars {
		b := &binding{Variable: v, owner: p.scope, shadowed: p.visible[v.Name]}
		p.visible[v.Name], p.scope.locals = b, append(p.scope.locals, b)
	}
}

// forget ends the scope of all but the function's first locals.
func (p *parser) forget(keep int) {
	for _, b := range slices.Backward(p.scope.locals[keep:]) {
		p.visible[b.Name] = b.shadowed
	}
	p.scope.locals = p.scope.locals[:keep]
}

// resolve returns the local that a name means, or nil for a global.
func (p *parser) resolve(name string) *Variable {
	b := p.visible[name]
	if b == nil {
		return nil
	}
	b.Used = true
	p.capture(p.scope, b)
	return b.Variable
}

// capture makes b an upvalue of every function from its owner in to s.
func (p *parser) capture(s *scope, b *binding) {
	if s == b.owner || slices.Contains(s.fn.Upvalues, b.Variable) {
		return
	}
	p.capture(s.outer, b)
	b.Captured, s.fn.Upvalues = true, append(s.fn.Upvalues, b.Variable)
	p.checkLimit(s.fn, len(s.fn.Upvalues), MaxUpvalues, "upvalues")
}
