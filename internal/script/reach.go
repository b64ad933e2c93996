package script

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua/syntax"
)

// A Usage is a call of a command, as far as the text of a script shows it.
type Usage struct {
	Words []Word
	// Spreads is set if the last word stands for any number of words like it.
	Spreads bool
}

// A Word is an argument in a Usage.
type Word struct {
	Literal []byte // nil unless it is a string literal
	IsKey   bool   // it is certain to be a declared key, if it is text at all
}

// A survey finds whether a chunk may roam. Globals and libraries are read-only, so a
// command can only be called through the global "redis", and the table of keys
// changes only if the script assigns to it or passes it on. The survey knows a few
// uses of each that do neither, and takes any other for roaming.
type survey struct {
	judge func(Usage) bool
	roams bool
	// isLibrary is set if locals may outlive a call, when the keys in them are no longer declared.
	isLibrary bool
	roles     map[*syntax.Variable]role
}

// A role is what a local is known to hold for all its life.
type role uint8

const (
	keyTable role = 1 + iota
	declaredKey
	commandCaller // redis.call or redis.pcall
)

func scriptRoams(chunk *syntax.Function, judge func(Usage) bool) bool {
	s := survey{judge: judge, roles: map[*syntax.Variable]role{}}
	s.inspect(chunk)
	return s.roams
}

func libraryRoams(chunk *syntax.Function, judge func(Usage) bool) bool {
	s := survey{judge: judge, roles: map[*syntax.Variable]role{}, isLibrary: true}
	for _, callback := range soleCallbacks(chunk) {
		if len(callback.Params) > 0 {
			s.assign(callback.Params[0], keyTable)
		}
	}
	s.inspect(chunk)
	return s.roams
}

// assign gives a local a role, and reports false if it may not keep it.
func (s *survey) assign(v *syntax.Variable, r role) bool {
	if r == 0 || v.Assigned || s.isLibrary && v.Captured && r != commandCaller {
		return false
	}
	s.roles[v] = r
	return true
}

func (s *survey) roleOf(e syntax.Expr) role {
	switch e := e.(type) {
	case *syntax.Local:
		return s.roles[e.Var]
	case *syntax.Global:
		if e.Name == "KEYS" && !s.isLibrary {
			return keyTable
		}
	case *syntax.Index:
		if member := redisMember(e); member == "call" || member == "pcall" {
			return commandCaller
		}
		if s.roleOf(e.Object) == keyTable {
			return declaredKey
		}
	}
	return 0
}

func (s *survey) inspect(n syntax.Node) { syntax.Inspect(n, s.visit) }

func (s *survey) inspectAll(list []syntax.Expr) {
	for _, e := range list {
		s.inspect(e)
	}
}

// visit passes over the harmless uses, so that the others are met on their own.
func (s *survey) visit(n syntax.Node) bool {
	switch n := n.(type) {
	case *syntax.Global:
		switch n.Name {
		case "KEYS", "redis", "_G", "load", "loadstring":
			s.roams = true
		}
	case *syntax.Local:
		if r := s.roles[n.Var]; r == keyTable || r == commandCaller {
			s.roams = true
		}
	case *syntax.Index:
		if s.roleOf(n.Object) == keyTable {
			s.inspect(n.Key)
			return false
		}
		return redisMember(n) == "" || s.roleOf(n) == commandCaller
	case *syntax.Unary:
		return n.Op != syntax.Len || s.roleOf(n.Operand) != keyTable
	case *syntax.Assign:
		for _, target := range n.Targets {
			if s.roleOf(target) == declaredKey {
				s.roams = true
			}
		}
	case *syntax.Declare:
		s.declare(n)
		return false
	case *syntax.GenericFor:
		return s.visitLoop(n)
	case *syntax.Call:
		return s.visitCall(n)
	}
	return !s.roams
}

func (s *survey) declare(n *syntax.Declare) {
	for i, value := range n.Values {
		r := s.roleOf(value)
		if known := i < len(n.Vars) && s.assign(n.Vars[i], r); !known || r == declaredKey {
			s.inspect(value)
		}
	}
}

func (s *survey) visitLoop(n *syntax.GenericFor) bool {
	if len(n.Values) != 1 || !s.appliesToKeys(n.Values[0], "ipairs") && !s.appliesToKeys(n.Values[0], "pairs") {
		return true
	}
	if len(n.Vars) > 1 {
		s.assign(n.Vars[1], declaredKey)
	}
	for _, statement := range n.Body {
		s.inspect(statement)
	}
	return false
}

func (s *survey) visitCall(n *syntax.Call) bool {
	if s.appliesToKeys(n, "unpack") {
		return false
	}
	if n.Method != "" || s.roleOf(n.Func) != commandCaller {
		return true
	}
	var usage Usage
	for _, arg := range n.Args {
		word := Word{IsKey: s.roleOf(arg) == declaredKey || s.appliesToKeys(arg, "unpack")}
		usage.Spreads = false
		switch arg := arg.(type) {
		case *syntax.String:
			word.Literal = []byte(arg.Value)
		case *syntax.Call, *syntax.Vararg:
			usage.Spreads = true
		}
		usage.Words = append(usage.Words, word)
	}
	s.roams = s.roams || s.judge(usage)
	s.inspectAll(n.Args)
	return false
}

// appliesToKeys reports whether e calls a global function on the table of keys alone.
func (s *survey) appliesToKeys(e syntax.Expr, function string) bool {
	call, ok := e.(*syntax.Call)
	return ok && call.Method == "" && isGlobal(call.Func, function) && len(call.Args) == 1 && s.roleOf(call.Args[0]) == keyTable
}

func isGlobal(e syntax.Expr, name string) bool {
	global, ok := e.(*syntax.Global)
	return ok && global.Name == name
}

// redisMember returns the name in redis.name, or "" for any other expression.
func redisMember(e syntax.Expr) string {
	if index, ok := e.(*syntax.Index); ok && isGlobal(index.Object, "redis") {
		if name, ok := index.Key.(*syntax.String); ok {
			return name.Value
		}
	}
	return ""
}

// soleCallbacks returns the functions that nothing but FCALL can call: those that
// are written in a registration, and local ones that are named only in registrations.
func soleCallbacks(chunk *syntax.Function) []*syntax.Function {
	var callbacks []*syntax.Function
	defined, otherUses := map[*syntax.Variable]*syntax.Function{}, map[*syntax.Variable]int{}
	registered := map[*syntax.Variable]bool{}
	syntax.Inspect(chunk, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.LocalFunction:
			defined[n.Var] = n.Func
		case *syntax.Local:
			otherUses[n.Var]++
		case *syntax.Call:
			switch callback := callbackOf(n).(type) {
			case *syntax.Function:
				callbacks = append(callbacks, callback)
			case *syntax.Local:
				registered[callback.Var] = true
				otherUses[callback.Var]--
			}
		}
		return true
	})
	for v, function := range defined {
		if registered[v] && otherUses[v] == 0 {
			callbacks = append(callbacks, function)
		}
	}
	return callbacks
}

// callbackOf returns what a call of redis.register_function registers, or nil.
func callbackOf(call *syntax.Call) syntax.Expr {
	if call.Method != "" || redisMember(call.Func) != "register_function" || len(call.Args) == 0 {
		return nil
	}
	if table, ok := call.Args[0].(*syntax.Table); ok {
		for _, field := range table.Fields {
			if key, ok := field.Key.(*syntax.String); ok && strings.EqualFold(key.Value, "callback") {
				return field.Value
			}
		}
	}
	return call.Args[len(call.Args)-1]
}
