package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	ellipsis = "..."
	maxDepth = 16
)

var (
	lexeme  = regexp.MustCompile(`[\w:-]+|\.\.\.|\S`)
	keyword = regexp.MustCompile(`^([A-Z][A-Z0-9_-]*|[*$=~])$`)
	value   = regexp.MustCompile(`^([a-z][a-z0-9_-]*)(?::([a-z]+))?$`)
)

// Parse returns the arguments that a line of notation describes.
func Parse(notation string) ([]Arg, error) {
	p := parser{rest: lexeme.FindAllString(notation, -1)}
	args, err := p.sequence(0)
	if err == nil && len(p.rest) > 0 {
		err = p.unexpected()
	}
	if err != nil {
		return nil, fmt.Errorf("syntax %q: %w", notation, err)
	}
	return args, nil
}

// MustParse is Parse for a declaration, where a mistake is a bug.
func MustParse(notation string) []Arg {
	args, err := Parse(notation)
	if err != nil {
		panic(err)
	}
	return args
}

type parser struct{ rest []string }

// peek returns the next lexeme, or "" at the end.
func (p *parser) peek() string {
	if len(p.rest) == 0 {
		return ""
	}
	return p.rest[0]
}

func (p *parser) next() string {
	first := p.rest[0]
	p.rest = p.rest[1:]
	return first
}

func (p *parser) accept(want string) bool {
	if p.peek() != want {
		return false
	}
	p.next()
	return true
}

func (p *parser) unexpected() error {
	if len(p.rest) == 0 {
		return errors.New("unexpected end")
	}
	return fmt.Errorf("unexpected %q", p.peek())
}

func (p *parser) sequence(depth int) ([]Arg, error) {
	var args []Arg
	for !slices.Contains([]string{"", "|", "]", ">"}, p.peek()) {
		arg, err := p.argument(depth)
		if err != nil {
			return nil, err
		}
		if last := len(args) - 1; last >= 0 && isTokenOf(args[last], arg) {
			arg.Token, args = args[last].Token, args[:last]
		}
		args = append(args, arg)
	}
	return args, nil
}

// isTokenOf reports whether word is a keyword that always comes once, directly before a bare value.
func isTokenOf(word, next Arg) bool {
	return word.Kind == Keyword && !word.Optional && !word.Repeats &&
		next.Kind < Keyword && !next.Optional && next.Token == ""
}

func (p *parser) argument(depth int) (Arg, error) {
	switch {
	case p.accept("["):
		return p.group("]", depth+1)
	case p.accept("<"):
		return p.group(">", depth+1)
	case keyword.MatchString(p.peek()):
		return Arg{Kind: Keyword, Token: p.next()}, nil
	case value.MatchString(p.peek()):
		return p.value()
	}
	return Arg{}, p.unexpected()
}

func (p *parser) value() (Arg, error) {
	name, typeName, typed := strings.Cut(p.next(), ":")
	arg := Arg{Name: name, Repeats: p.accept(ellipsis)}
	switch {
	case typed:
		kind := slices.Index([]string{
			String: "string", Key: "key", Int: "int", Float: "float", Time: "time", Pattern: "pattern",
		}, typeName)
		if kind < 0 {
			return Arg{}, fmt.Errorf("unknown type %q", typeName)
		}
		arg.Kind = Kind(kind)
	case name == "key":
		arg.Kind = Key
	}
	return arg, nil
}

// group reads what follows an opening bracket.
func (p *parser) group(closer string, depth int) (Arg, error) {
	if depth > maxDepth {
		return Arg{}, fmt.Errorf("groups nest more than %d deep", maxDepth)
	}
	var choices []Arg
	for more := true; more; more = p.accept("|") {
		parts, err := p.sequence(depth)
		if err != nil {
			return Arg{}, err
		}
		if len(parts) == 0 {
			return Arg{}, p.unexpected()
		}
		choices = append(choices, combine(Block, parts))
	}
	if !p.accept(closer) {
		return Arg{}, p.unexpected()
	}

	arg := combine(OneOf, choices)
	if p.accept(ellipsis) {
		if arg.Repeats {
			arg = Arg{Kind: Block, Args: []Arg{arg}}
		}
		arg.Repeats, arg.TokenRepeats = true, arg.Token != ""
	}
	arg.Optional = arg.Optional || closer == "]"
	return arg, nil
}

// combine groups parts, unless there is only one.
func combine(kind Kind, parts []Arg) Arg {
	if len(parts) == 1 {
		return parts[0]
	}
	return Arg{Kind: kind, Args: parts}
}
