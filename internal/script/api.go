package script

import (
	"context"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
	"github.com/sorrel-db/sorrel/internal/lua/stdlib"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/version"
)

// The targets of redis.set_repl.
const (
	toAOF     = 1
	toReplica = 2
)

// maxLogged is the most of a message that redis.log writes.
const maxLogged = 1024

// newAPI returns a redis table of some functions, and of what every such table has.
func (m *machine) newAPI(funcs []stdlib.Func) *lua.Table {
	api := m.NewTable(0, 0)
	stdlib.SetFuncs(m.Machine, api, append(funcs, stdlib.Func{Name: "log", Run: m.log}))
	for level, name := range []string{"LOG_DEBUG", "LOG_VERBOSE", "LOG_NOTICE", "LOG_WARNING"} {
		m.set(api, name, lua.Int(level))
	}
	packed := 0
	for part := range strings.SplitSeq(version.Redis, ".") {
		n, _ := strconv.Atoi(part)
		packed = packed<<8 | n
	}
	m.set(api, "REDIS_VERSION", lua.String(version.Redis))
	m.set(api, "REDIS_VERSION_NUM", lua.Int(packed))
	return api
}

// runtimeAPI returns the redis table of a running script or function.
func (m *machine) runtimeAPI() *lua.Table {
	api := m.newAPI([]stdlib.Func{
		{Name: "call", Run: func(*lua.Machine) int { return m.callCommand(true) }},
		{Name: "pcall", Run: func(*lua.Machine) int { return m.callCommand(false) }},
		{Name: "acl_check_cmd", Run: m.checkACL},
		{Name: "error_reply", Run: m.errorReply},
		{Name: "status_reply", Run: m.statusReply},
		{Name: "setresp", Run: m.setProtocol},
		{Name: "set_repl", Run: m.setReplication},
		{Name: "sha1hex", Run: m.sha1Hex},
	})
	m.set(api, "REPL_NONE", lua.Int(0))
	m.set(api, "REPL_AOF", lua.Int(toAOF))
	m.set(api, "REPL_SLAVE", lua.Int(toReplica))
	m.set(api, "REPL_REPLICA", lua.Int(toReplica))
	m.set(api, "REPL_ALL", lua.Int(toAOF|toReplica))
	return api
}

// legacyAPI returns what only scripts have. They answer as Redis does outside its debugger.
func legacyAPI() []stdlib.Func {
	return []stdlib.Func{
		{Name: "replicate_commands", Run: func(m *lua.Machine) int { return m.Return(lua.Bool(true)) }},
		{Name: "breakpoint", Run: func(m *lua.Machine) int { return m.Return(lua.Bool(false)) }},
		{Name: "debug", Run: func(*lua.Machine) int { return 0 }},
	}
}

// wrap returns a table of one field.
func (m *machine) wrap(name, v lua.Value) lua.Value {
	t := m.NewTable(0, 1)
	m.RawSet(t, name, v)
	return t.Value()
}

func (m *machine) errorTable(text string) lua.Value { return m.wrap(m.names.err, m.NewString(text)) }

// fail raises an error reply. It does not return.
func (m *machine) fail(err error) { m.Raise(m.errorTable(err.Error())) }

// require raises an error reply unless a condition holds.
func (m *machine) require(condition bool, otherwise resp.Error) {
	if !condition {
		m.fail(otherwise)
	}
}

// intArg reads an argument as C does, for which anything but a number is 0.
func (m *machine) intArg(i int) int64 {
	f, _ := m.ToNumber(m.Arg(i))
	return number.Int(f)
}

func (m *machine) hasOneString() bool { return m.NumArgs() == 1 && m.Arg(1).Kind() == lua.KindString }

const notOneString = "ERR wrong number or type of arguments"

func (m *machine) statusReply(*lua.Machine) int {
	if !m.hasOneString() {
		return m.Return(m.errorTable(notOneString))
	}
	return m.Return(m.wrap(m.names.ok, m.Arg(1)))
}

// errorReply takes the first word for the error's code, unless it is the only one.
func (m *machine) errorReply(*lua.Machine) int {
	if !m.hasOneString() {
		return m.Return(m.errorTable(notOneString))
	}
	m.StepText(m.Arg(1))
	code, text, ok := strings.Cut(strings.TrimPrefix(untilNUL(m.CheckString(1)), "-"), " ")
	if !ok {
		code, text = "ERR", code
	}
	return m.Return(m.errorTable(code + " " + strings.Trim(text, "\r\n")))
}

func (m *machine) setProtocol(*lua.Machine) int {
	m.require(m.NumArgs() == 1, "ERR redis.setresp() requires one argument.")
	protocol := resp.Protocol(m.intArg(1))
	m.require(protocol == resp.RESP2 || protocol == resp.RESP3, "ERR RESP version must be 2 or 3.")
	m.replies.Protocol = protocol
	return 0
}

func (m *machine) setReplication(*lua.Machine) int {
	m.require(m.NumArgs() == 1, "ERR redis.set_repl() requires one argument.")
	targets := m.intArg(1)
	m.require(targets&^(toAOF|toReplica) == 0, "ERR Invalid replication flags. Use REPL_AOF, REPL_REPLICA, REPL_ALL or REPL_NONE.")
	m.run.Host.SetJournalled(targets&toAOF != 0)
	return 0
}

func (m *machine) sha1Hex(*lua.Machine) int {
	m.require(m.NumArgs() == 1, "ERR wrong number of arguments")
	text, _ := m.Arg(1).ToString()
	m.StepBytes(len(text))
	d := digestOf(lua.String(text).Bytes())
	return m.Return(m.NewString(hex.EncodeToString(d[:])))
}

func (m *machine) checkACL(*lua.Machine) int {
	words, err := m.command()
	permitted := false
	if err == nil {
		permitted, err = m.run.Host.Permits(words)
	}
	if err != nil {
		m.fail(err)
	}
	return m.Return(lua.Bool(permitted))
}

func (m *machine) log(*lua.Machine) int {
	levels := [...]config.LogLevel{config.LogDebug, config.LogVerbose, config.LogNotice, config.LogWarning}
	m.require(m.NumArgs() >= 2, "ERR redis.log() requires two arguments or more.")
	_, isNumber := m.ToNumber(m.Arg(1))
	m.require(isNumber, "ERR First argument must be a number (log level).")
	level := m.intArg(1)
	m.require(level >= 0 && level < int64(len(levels)), "ERR Invalid log level.")

	log, ctx := m.engine.opts.Log, context.Background()
	if !log.Enabled(ctx, levels[level].Level()) {
		return 0
	}
	var message []byte
	for i, arg := range m.Args()[1:] {
		if text, ok := arg.ToString(); ok && len(message) < maxLogged {
			if i > 0 {
				message = append(message, ' ')
			}
			message = append(message, text[:min(len(text), maxLogged-len(message))]...)
		}
	}
	m.Step(lua.HookInterval / 10)
	log.Log(ctx, levels[level].Level(), "A script logged a message", "message", string(message))
	return 0
}
