package script

import (
	"errors"
	"strings"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Meter hears of work before it is done, in bytes copied or their like.
type Meter interface{ Spend(bytes int) }

// A Host is the transaction that a script runs in.
type Host interface {
	Meter
	// Call runs a command, which writes one reply to out or returns an error.
	Call(run *Run, args [][]byte, out *resp.Writer) error
	// Permits reports whether the caller has the right to run a command.
	Permits(args [][]byte) (bool, error)
	// CountError is told of each error within the script's reply.
	CountError(text string)
	// SetJournalled decides whether the effects of the commands that follow are recorded.
	SetJournalled(bool)
	// IsLong reports whether the transaction has done too much to stay on its event loop.
	IsLong() bool
	// Uncommitted returns about how much memory the transaction must hold until it ends.
	Uncommitted() int
}

// Traits are what is known of a script or function before it runs.
type Traits struct {
	Name  string
	Flags Flags
	Roams bool // it may touch keys that its caller did not declare
}

// A Request asks for a run of a script or function.
type Request struct {
	Host Host
	// Command is the whole request: two words and the number of keys, then the keys and the other arguments.
	Command  [][]byte
	Keys     int
	ReadOnly bool
	Started  clock.Time
	Out      *resp.Writer
}

// FirstKey is the word of a Request's Command at which its keys start.
const FirstKey = 3

// A Run is a script or function in progress.
type Run struct {
	Request
	*Traits
	kind    Kind
	wrote   bool
	watched *watched // nil until it has turned out long
}

// Wrote reports whether the run has called a command that writes.
func (r *Run) Wrote() bool { return r.wrote }

// BeginWrite must come before each command that writes. From then on the run
// cannot be killed. It fails if that has happened already.
func (r *Run) BeginWrite() error {
	if !r.wrote && r.watched != nil && !r.watched.state.CompareAndSwap(harmless, hasWritten) {
		return errKilled
	}
	r.wrote = true
	return nil
}

// Eval runs a script. It writes one reply or returns an error.
func (e *Engine) Eval(s *Script, r *Request) error {
	pool := e.machines.Load()
	m, _ := pool.Get().(*machine)
	m.run.Request, m.run.Traits, m.run.kind = *r, &s.Traits, KindScript
	err := m.execute(m.Load(s.chunk))
	*m.keys, *m.argv = lua.Value{}, lua.Value{}
	pool.Put(m) // but not after a panic
	return err
}

// maxBorrowed is how much of its replies a run may read in place. A key that it then changes has to be copied.
const maxBorrowed = 4 << 20

// execute carries out m.run. Its error refers to none of the run's strings.
func (m *machine) execute(fn lua.Value) error {
	defer m.endRun()
	m.replies.Protocol = resp.RESP2
	if m.forgets {
		m.values.Borrow(maxBorrowed)
	}
	out := m.run.Out
	start := out.Len()
	_, err := m.Run(m.entry, fn)
	if err == nil {
		return m.failure
	}
	out.Truncate(min(start, out.Len()))
	text, at := describe(err)
	if at.Line == 0 {
		return resp.Error(strings.Clone(text))
	}
	return resp.Errorf("%s script: %s, on %s:%d.", text, m.run.Name, at.Chunk, at.Line)
}

func (m *machine) endRun() {
	if m.run.watched != nil {
		m.engine.unwatch(m.run.watched)
	}
	m.run, m.failure = Run{}, nil
	clear(m.words[:m.wordsUsed])
	m.wordsUsed = 0
	if m.forgets {
		m.values.GiveBack(m.engine.opts.Buffers)
		m.Recycle()
	}
}

// enter calls its argument and replies with the result. All of that is inside the
// machine, so that its limits cover the arguments and the reply too.
func (m *machine) enter(*lua.Machine) int {
	keys, args := m.arguments()
	var result lua.Value
	if m.run.kind == KindScript {
		*m.keys, *m.argv = keys, args
		result = m.Call(m.Arg(1))
	} else {
		result = m.Call(m.Arg(1), keys, args)
	}
	m.Push(result)
	m.failure = m.reply(result)
	return 0
}

// arguments returns the tables of keys and of other arguments, whose strings share one allocation if they need any.
func (m *machine) arguments() (keys, args lua.Value) {
	words, size := m.run.Command[FirstKey:], 0
	for _, word := range words {
		size += len(word)
	}
	m.Reserve(size)
	var text strings.Builder
	if !m.forgets {
		text.Grow(size)
	}
	list := func(words [][]byte) lua.Value {
		for _, word := range words {
			if m.forgets {
				m.Push(lua.Alias(word))
				continue
			}
			start := text.Len()
			text.Write(word)
			m.Push(lua.String(text.String()[start:]))
		}
		return m.collect(len(words))
	}
	keys = list(words[:m.run.Keys])
	m.Push(keys)
	return keys, list(words[m.run.Keys:])
}

// collect pops n values, and returns them as a list.
func (m *machine) collect(n int) lua.Value {
	list := m.NewList(m.Pushed(n)...)
	m.Pop(n)
	return list.Value()
}

// describe returns the reply for what ended a script, and where that happened.
func describe(err error) (text string, at lua.Position) {
	raised, _ := errors.AsType[*lua.Error](err)
	switch table := raised.Value.Table(); {
	case raised.Cause != nil:
		text = raised.Cause.Error()
	case table == nil:
		text = "ERR " + raised.Value.String()
	default:
		var ok bool
		if text, ok = table.Get(lua.String("err")).ToString(); !ok {
			text = "ERR unknown error"
		}
	}
	return untilNUL(text), raised.Position
}

// untilNUL cuts text where Redis, which holds it as a C string, would.
func untilNUL(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
