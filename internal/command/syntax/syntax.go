// Package syntax reads the notation in which a command declares its arguments.
// One line of it serves COMMAND DOCS, HELP and the generator of random requests.
//
//	name        a value: any string, or a key if the name is "key"
//	name:type   a value of type string, key, int, float, time or pattern
//	WORD        a keyword, which is the token of a value that directly follows it
//	* $ = ~     keywords too
//	[a b]       an optional group
//	<a b>       a required group
//	[a|b c]     alternatives, in either kind of group
//	a...        one or more of a value or group
//
// So "[ID id...]" has its token once, and "[GET pattern]..." before each value.
// Spelling out the tree in Go would need no parser, but ten times the lines.
package syntax

import "strings"

// A Kind is what an argument is made of.
type Kind uint8

// The kinds of value come first.
const (
	String Kind = iota
	Key
	Int
	Float
	Time // a Unix time
	Pattern

	Keyword // its Token alone
	OneOf   // one of its Args
	Block   // all of its Args, in order
)

// An Arg is a part of a request.
type Arg struct {
	Kind  Kind
	Name  string // a value's
	Token string // a keyword, or the one that comes before a value
	Args  []Arg  // the parts of a OneOf or Block

	Optional bool
	Repeats  bool // whether it may come several times in a row
	// TokenRepeats says that Token comes before each repetition, and not only the first.
	TokenRepeats bool
}

// Format returns arguments as people read them: in the notation, without the types.
func Format(args []Arg) string { return join(args, " ", Arg.format) }

func (a Arg) format() string {
	text, more := a.content(), ""
	if a.Repeats {
		more = ellipsis
	}
	switch {
	case a.Kind < Keyword && !a.TokenRepeats && a.Optional:
		return "[" + text + more + "]"
	case a.Optional:
		return "[" + text + "]" + more
	case a.Kind > Keyword || a.TokenRepeats:
		return "<" + text + ">" + more
	}
	return text + more
}

// content is what goes between an argument's brackets.
func (a Arg) content() string {
	switch a.Kind {
	case Block:
		return Format(a.Args)
	case OneOf:
		return join(a.Args, "|", Arg.formatChoice)
	default:
		return strings.TrimSpace(a.Token + " " + a.Name)
	}
}

func (a Arg) formatChoice() string {
	if a.Kind == Block && !a.Optional && !a.Repeats {
		return a.content()
	}
	return a.format()
}

func join(args []Arg, separator string, format func(Arg) string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = format(arg)
	}
	return strings.Join(parts, separator)
}
