package script

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// callSteps is about what the simplest command costs, in the machine's steps.
	callSteps = 50
	// digitsBlock is how much room for the text of numbers is allocated at once.
	digitsBlock = 1024

	errNoCommand = resp.Error("ERR Please specify at least one argument for this redis lib call")
	errNotText   = resp.Error("ERR Lua redis lib command arguments must be strings or integers")
)

// callCommand is redis.call, or redis.pcall if it does not raise errors.
func (m *machine) callCommand(raises bool) int {
	m.Step(callSteps)
	m.values.Reset(m.engine.memoryLimit)
	words, err := m.command()
	if err == nil {
		err = m.run.Host.Call(&m.run, words, &m.replies)
	}
	if m.run.Host.IsLong() { // one command may take any time, which steps do not show
		if err := m.check(); err != nil {
			m.Abort(err)
		}
	}
	switch {
	case err != nil:
		m.values.Reset(m.engine.memoryLimit)
		m.replies.Error(err.Error())
	case m.values.Overflowed():
		m.values.Reset(0)
		m.Raise(lua.String("not enough memory"))
	}
	failed := m.values.List[0].Kind == resp.KindError
	m.pushReply(m.values.List)
	m.values.Reset(0)
	if failed && raises {
		m.Raise(m.Pushed(1)[0])
	}
	return 1
}

// command returns the running function's arguments as a request.
func (m *machine) command() ([][]byte, error) {
	if m.NumArgs() == 0 {
		return nil, errNoCommand
	}
	m.words = m.words[:0]
	for _, arg := range m.Args() {
		switch arg.Kind() {
		case lua.KindString:
			m.words = append(m.words, arg.Bytes())
		case lua.KindNumber:
			f, _ := arg.ToNumber()
			m.words = append(m.words, m.spell(f))
		default:
			return nil, errNotText
		}
		m.wordsUsed = max(m.wordsUsed, len(m.words))
	}
	return m.words, nil
}

// spell returns a number with all its digits. The bytes are never reused, since a
// transaction may refer to the name of a key until it ends.
func (m *machine) spell(f float64) []byte {
	if cap(m.digits) < num.MaxFloatLen {
		m.digits = make([]byte, 0, digitsBlock)
	}
	var text []byte
	switch {
	case math.IsNaN(f):
		text = number.Append(m.digits, f)
	case f == 0:
		text = num.AppendInt(m.digits, 0) // without a sign
	default:
		text = num.AppendFloat(m.digits, f)
	}
	m.digits = text[len(text):]
	return text[:len(text):len(text)]
}

// pushReply pushes the reply that a list starts with, and returns the rest of the list.
func (m *machine) pushReply(list []resp.Value) []resp.Value {
	v, rest := &list[0], list[1:]
	m.Reserve(len(v.Text))
	m.Step(1)
	switch text := lua.String(v.Text); v.Kind {
	case resp.KindBulk:
		m.Push(text)
	case resp.KindInt:
		m.Push(lua.Number(float64(v.N)))
	case resp.KindNull:
		if m.replies.Protocol == resp.RESP3 {
			m.Push(lua.Value{})
		} else {
			m.Push(lua.Bool(false))
		}
	case resp.KindBool:
		m.Push(lua.Bool(v.N != 0))
	case resp.KindStatus:
		m.Push(m.wrap(m.names.ok, text))
	case resp.KindError:
		failure := m.wrap(m.names.err, text)
		m.set(failure.Table(), "ignore_error_stats_update", lua.Bool(true))
		m.Push(failure)
	case resp.KindDouble:
		f, _ := number.Parse(v.Text)
		m.Push(m.wrap(m.names.double, lua.Number(f)))
	case resp.KindVerbatim:
		verbatim := m.wrap(lua.String("string"), text)
		m.set(verbatim.Table(), "format", lua.String(resp.PlainText))
		m.Push(m.wrap(m.names.verbatim, verbatim))
	case resp.KindArray:
		for range v.N {
			rest = m.pushReply(rest)
		}
		m.Push(m.collect(int(v.N)))
	case resp.KindMap, resp.KindSet:
		return m.pushEntries(v, rest)
	case resp.KindBigNumber, resp.KindPush: // a writer never gives these as values
	}
	return rest
}

// pushEntries is pushReply for a map or a set.
func (m *machine) pushEntries(header *resp.Value, rest []resp.Value) []resp.Value {
	name, entries := m.names.mapTag, m.NewTable(0, 0)
	if header.Kind == resp.KindSet {
		name = m.names.setTag
	}
	m.Push(m.wrap(name, entries.Value()))
	for range header.N {
		if rest = m.pushReply(rest); header.Kind == resp.KindMap {
			rest = m.pushReply(rest)
		} else {
			m.Push(lua.Bool(true))
		}
		entry := m.Pushed(2)
		m.RawSet(entries, entry[0], entry[1])
		m.Pop(2)
	}
	return rest
}
