package lua

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua/syntax"
)

// Chunk is compiled source. It never changes, so any number of machines may run
// it at once.
type Chunk struct {
	name, source string
	main         *proto
	size         int
}

// Compile compiles source text. Messages show a name that starts with '@' or
// '=' without that byte, and any other as [string "name"].
func Compile(name, source string) (*Chunk, error) {
	chunk, _, err := CompileWithSyntax(name, source)
	return chunk, err
}

// CompileWithSyntax also returns the syntax tree, which is many times the size of the code. The chunk does not keep it.
func CompileWithSyntax(name, source string) (*Chunk, *syntax.Function, error) {
	return compile(name, source, func() {})
}

// Compile is the function Compile for use while a script runs: it counts towards
// the memory limit and can be interrupted.
func (m *Machine) Compile(name, source string) (*Chunk, error) {
	const bytesPerSourceByte = 64 // the tree and the code of dense text
	m.Reserve(min(len(source), syntax.MaxSource) * bytesPerSourceByte)
	chunk, _, err := compile(name, source, func() { m.Step(1) })
	return chunk, err
}

func compile(name, source string, progress func()) (*Chunk, *syntax.Function, error) {
	chunk := &Chunk{name: name, source: source, size: len(name) + len(source)}
	tree, err := syntax.Parse(source, progress)
	if err == nil {
		err = chunk.generate(tree)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s:%w", shortName(name, 80), err)
	}
	return chunk, tree, nil
}

func (c *Chunk) generate(tree *syntax.Function) (err error) {
	defer syntax.Catch(&err)
	c.main = compileFunction(c, tree)
	return nil
}

// shortName renders a chunk's name in less than width bytes. Messages are cut
// exactly where Redis cuts them.
func shortName(name string, width int) string {
	name, _, _ = strings.Cut(name, "\x00")
	if rest, ok := strings.CutPrefix(name, "="); ok {
		return rest[:min(len(rest), width-1)]
	}
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		if room := width - 8; len(rest) > room {
			return "..." + rest[len(rest)-room:]
		}
		return rest
	}
	shown := name[:min(len(name), width-17)]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if len(shown) < len(name) {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}

// compiler generates the code of one function. Registers are used as a stack:
// locals first, then temporaries.
type compiler struct {
	*proto
	tree    *syntax.Function
	locals  map[*syntax.Variable]int
	numbers map[float64]*Value
	strings map[string]*Value
	free    int   // the first unused register
	line    int   // of the next instruction
	breaks  []int // the jumps out of the innermost loop
}

func compileFunction(chunk *Chunk, tree *syntax.Function) *proto {
	c := compiler{
		proto:   &proto{chunk: chunk, params: len(tree.Params), isVararg: tree.UsesDots},
		tree:    tree,
		locals:  map[*syntax.Variable]int{},
		numbers: map[float64]*Value{},
		strings: map[string]*Value{},
		line:    max(tree.Line, 1),
	}
	c.declare(c.reserve(c.params), tree.Params...)
	if tree.Arg != nil && tree.Arg.Used {
		if tree.UsesDots {
			c.push(&syntax.Nil{})
		} else {
			c.isVararg = true
			c.emit(opArgTable, c.reserve(1), 0, 0)
		}
		c.declare(c.free-1, tree.Arg)
	}
	c.block(tree.Body)
	c.emit(opReturn, 0, 0, 0)
	chunk.size += protoBytes + cap(c.code)*(instructionBytes+4) + cap(c.names)*nameBytes +
		(len(c.numbers)+len(c.strings))*2*valueBytes
	return c.proto
}

// emit adds an instruction, and returns it for the caller to finish at once.
func (c *compiler) emit(op opcode, ra, rb, rc int) *instruction {
	c.code = append(c.code, instruction{op: op, a: uint8(ra), b: uint8(rb), c: uint8(rc)})
	c.lines = append(c.lines, int32(c.line))
	return &c.code[len(c.code)-1]
}

// jump emits an instruction whose target aim will give, and returns its place.
func (c *compiler) jump(op opcode, ra, rb, rc int) int {
	c.emit(op, ra, rb, rc)
	return len(c.code) - 1
}

func (c *compiler) aim(target int, jumps ...int) {
	for _, pc := range jumps {
		c.code[pc].j = int32(target - pc)
	}
}

// land aims jumps at the next instruction.
func (c *compiler) land(jumps ...int) { c.aim(len(c.code), jumps...) }

// reserve takes n registers and returns the first.
func (c *compiler) reserve(n int) int {
	c.free += n
	if c.free >= maxRegisters {
		panic(&syntax.Error{Line: c.line, Message: "function or expression too complex"})
	}
	c.size = max(c.size, c.free)
	return c.free - n
}

func isBoxed(v *syntax.Variable) bool { return v.Captured && v.Assigned }

// declare names the registers from first on, which hold the initial values.
func (c *compiler) declare(first int, vars ...*syntax.Variable) {
	for i, v := range vars {
		c.locals[v] = first + i
		if isBoxed(v) {
			c.emit(opBox, first+i, 0, 0)
		}
	}
}

// locate returns the register or the upvalue that holds a variable.
func (c *compiler) locate(v *syntax.Variable) (index int, isUpvalue bool) {
	if register, ok := c.locals[v]; ok {
		return register, false
	}
	return slices.Index(c.tree.Upvalues, v), true
}

// number returns a constant. As in Redis, a function's 0 and -0 are one constant.
func (c *compiler) number(f float64) *Value {
	if c.numbers[f] == nil {
		c.numbers[f] = new(Number(f))
	}
	return c.numbers[f]
}

func (c *compiler) string(s string) *Value {
	if c.strings[s] == nil {
		c.strings[s] = new(Key(s))
		c.chunk.size += len(s)
	}
	return c.strings[s]
}

// constant returns the value of a literal, or nil.
func (c *compiler) constant(e syntax.Expr) *Value {
	switch e := e.(type) {
	case *syntax.Nil:
		return &Value{}
	case *syntax.Bool:
		return new(Bool(e.Value))
	case *syntax.Number:
		return c.number(e.Value)
	case *syntax.String:
		return c.string(e.Value)
	}
	return nil
}

// describe records that, for the next instruction, a register holds e.
func (c *compiler) describe(register int, e syntax.Expr) {
	switch e := e.(type) {
	case *syntax.Local:
		kind := roleLocal
		if _, isUpvalue := c.locate(e.Var); isUpvalue {
			kind = roleUpvalue
		}
		c.name(register, kind, e.Var.Name)
	case *syntax.Global:
		c.name(register, roleGlobal, e.Name)
	case *syntax.Index:
		name := "?"
		if key, ok := e.Key.(*syntax.String); ok {
			name = key.Value
		}
		c.name(register, roleField, name)
	}
}

func (c *compiler) name(register int, kind role, name string) {
	c.names = append(c.names, operandName{int32(len(c.code)), uint8(register), kind, name})
}
