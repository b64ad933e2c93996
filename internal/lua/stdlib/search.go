package stdlib

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/pattern"
)

// searcher is the string functions that take a pattern, for one machine.
type searcher struct {
	m       *lua.Machine
	matcher *pattern.Matcher
}

// search steps through the matches of a pattern in a subject. The captures of a
// match must be read before anything calls into Lua, which may search too.
type search struct {
	*searcher
	program  *pattern.Program
	subject  string
	anchored bool
	from     int          // where the next match may start
	whole    pattern.Span // the current match
}

// patternArg returns the second argument, as far as it counts as a pattern.
func patternArg(m *lua.Machine) string {
	source := cString(m.CheckString(2))
	m.StepBytes(len(source))
	return source
}

func (r *searcher) begin(subject, source string, from int) search {
	source, anchored := strings.CutPrefix(source, "^")
	return search{searcher: r, program: r.matcher.Compile(source), subject: subject, anchored: anchored, from: from}
}

// next moves to the next match, and reports whether there is one.
func (s *search) next() bool {
	whole, found, err := s.matcher.Find(s.program, s.subject, s.from, s.anchored)
	if err != nil {
		s.m.Raisef("%s", err)
	}
	if found {
		s.whole, s.from = whole, max(whole.End, whole.Start+1)
	}
	return found
}

func (s *search) text(span pattern.Span) string { return s.subject[span.Start:span.End] }

// numValues returns how many values a match yields: its captures, or else itself.
func (s *search) numValues() int { return max(s.program.NumCaptures(), 1) }

func (s *search) value(i int) lua.Value {
	if s.program.NumCaptures() == 0 {
		return s.m.NewString(s.text(s.whole))
	}
	span, kind := s.matcher.Capture(s.program, i)
	if kind == pattern.Unclosed {
		s.m.Raisef("unfinished capture")
	}
	if kind == pattern.Position {
		return lua.Int(span.Start + 1)
	}
	return s.m.NewString(s.text(span))
}

// push pushes the first n values of the match, and returns n.
func (s *search) push(n int) int {
	for i := range n {
		s.m.Push(s.value(i))
	}
	return n
}

// startArg returns the offset that the third argument of find and match gives.
func startArg(m *lua.Machine, subject string) int {
	return min(max(position(subject, m.OptInt(3, 1))-1, 0), len(subject))
}

func (r *searcher) find(m *lua.Machine) int {
	subject, source := m.CheckString(1), patternArg(m)
	from := startArg(m, subject)
	if m.Arg(4).Truthy() || !strings.ContainsAny(source, "^$*+?.([%-") {
		return findPlain(m, subject, m.CheckString(2), from)
	}
	s := r.begin(subject, source, from)
	if !s.next() {
		return m.Return(lua.Value{})
	}
	m.Push(lua.Int(s.whole.Start+1), lua.Int(s.whole.End))
	return 2 + s.push(s.program.NumCaptures())
}

// findPlain searches a window at a time, so that it can be interrupted.
func findPlain(m *lua.Machine, subject, text string, from int) int {
	window := max(64<<10, len(text)) // no byte is searched more than twice
	for ; from+len(text) <= len(subject); from += window {
		part := subject[from:min(from+window+len(text), len(subject))]
		if i := strings.Index(part, text); i >= 0 {
			m.StepBytes(i + len(text))
			return m.Return(lua.Int(from+i+1), lua.Int(from+i+len(text)))
		}
		m.StepBytes(len(part))
	}
	return m.Return(lua.Value{})
}

func (r *searcher) match(m *lua.Machine) int {
	subject := m.CheckString(1)
	s := r.begin(subject, patternArg(m), startArg(m, subject))
	if !s.next() {
		return m.Return(lua.Value{})
	}
	return s.push(s.numValues())
}

func (r *searcher) gmatch(m *lua.Machine) int {
	subject, source, from := m.CheckString(1), patternArg(m), 0
	return m.Return(m.NewFunction(func(*lua.Machine) int {
		// The iterator keeps no program, which the memory limit would not see.
		s := search{searcher: r, program: r.matcher.Compile(source), subject: subject, from: from}
		if !s.next() {
			return 0
		}
		from = s.from
		return s.push(s.numValues())
	}, m.Arg(1), m.Arg(2)))
}

func (r *searcher) gsub(m *lua.Machine) int {
	s := r.begin(m.CheckString(1), patternArg(m), 0)
	with, limit := m.Arg(3), OptInt32(m, 4, len(s.subject)+1)
	template, isTemplate := with.ToString()
	if !isTemplate && with.Kind() != lua.KindFunction && with.Kind() != lua.KindTable {
		m.ArgError(3, "string/function/table expected")
	}
	if s.anchored {
		limit = min(limit, 1)
	}
	m.Hold(s.program.Size())
	b := m.NewBuffer()
	count, copied := 0, 0
	for ; count < limit && s.next(); count++ {
		b.Add(s.subject[copied:s.whole.Start])
		copied = s.whole.End
		if isTemplate {
			s.expand(&b, template)
		} else {
			s.substitute(&b, with)
		}
	}
	b.Add(s.subject[copied:])
	m.Release(s.program.Size())
	return m.Return(b.Finish(), lua.Int(count))
}

// expand writes a replacement string, in which %0 to %9 stand for captures.
func (s *search) expand(b *lua.Buffer, template string) {
	for {
		literal, rest, found := strings.Cut(template, "%")
		b.Add(literal)
		switch {
		case !found:
			return
		case rest == "":
			b.AddByte(0) // what Redis makes of a final '%'
			return
		case rest[0] == '0':
			b.Add(s.text(s.whole))
		case !isDigit(rest[0]):
			b.AddByte(rest[0])
		case int(rest[0]-'0') > s.numValues():
			s.m.Raisef("invalid capture index")
		default:
			b.AddText(s.value(int(rest[0] - '1')))
		}
		template = rest[1:]
	}
}

// substitute writes what a table or a function gives for the match.
func (s *search) substitute(b *lua.Buffer, with lua.Value) {
	var v lua.Value
	if with.Kind() == lua.KindTable {
		v = s.m.Index(with, s.value(0))
	} else {
		n := s.push(s.numValues())
		v = s.m.Call(with, s.m.Pushed(n)...)
		s.m.Pop(n)
	}
	if !v.Truthy() {
		b.Add(s.text(s.whole))
	} else if !b.AddText(v) {
		s.m.Raisef("invalid replacement value (a %s)", v.Kind())
	}
}
