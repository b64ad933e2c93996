package script

import (
	"math"
	"strings"

	"github.com/sorrel-db/sorrel/internal/lua"
	"github.com/sorrel-db/sorrel/internal/lua/number"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// maxReplyDepth is how deep Redis nests arrays. It is what ends a table that holds itself.
	maxReplyDepth = 7995
	// replyOverhead is about the most that a value adds to a reply beside its text.
	replyOverhead = 24
)

// reply writes a script's result, or returns it if it is an error.
func (m *machine) reply(v lua.Value) error {
	if t := v.Table(); t != nil {
		if text, ok := m.errorOf(t); ok {
			return resp.Error(strings.Clone(text))
		}
	}
	r := replier{machine: m, out: m.run.Out}
	r.write(v, 0)
	m.Release(r.held)
	return nil
}

func (m *machine) errorOf(t *lua.Table) (string, bool) {
	text, ok := stringOf(t.Get(m.names.err))
	return strings.TrimRight(untilNUL(text), "\r\n"), ok
}

func stringOf(v lua.Value) (string, bool) {
	if v.Kind() != lua.KindString {
		return "", false
	}
	return v.ToString()
}

// A replier counts what it writes against the memory limit, since a small table
// that names another twice, and so on, stands for a reply of any size.
type replier struct {
	*machine
	out  *resp.Writer
	held int
}

func (r *replier) charge(bytes int) {
	r.Hold(bytes)
	r.held += bytes
	r.Step(1)
}

func (r *replier) write(v lua.Value, depth int) {
	r.charge(replyOverhead + len(v.Bytes()))
	switch kind := v.Kind(); {
	case depth >= maxReplyDepth:
		r.out.Error("ERR reached lua stack limit")
	case kind == lua.KindString:
		r.out.Bulk(v.Bytes())
	case kind == lua.KindNumber:
		f, _ := v.ToNumber()
		r.out.Int(number.Int(f))
	case kind == lua.KindBool && r.replies.Protocol == resp.RESP3:
		r.out.Bool(v.Truthy())
	case kind == lua.KindBool && v.Truthy():
		r.out.Int(1)
	case kind != lua.KindTable:
		r.out.Null()
	case !r.writeTagged(v.Table(), depth):
		r.writeArray(v.Table(), depth)
	}
}

func (r *replier) writeArray(t *lua.Table, depth int) {
	n := 0
	for !t.GetInt(n + 1).IsNil() {
		n++
	}
	r.out.Array(n)
	for i := range n {
		r.write(t.GetInt(i+1), depth+1)
	}
}

// text returns a field if it is a string.
func (r *replier) text(t *lua.Table, name lua.Value) (string, bool) {
	text, ok := stringOf(t.Get(name))
	r.charge(len(text))
	return text, ok
}

// writeTagged reports whether a table has a field that makes it another type of reply than an array.
func (r *replier) writeTagged(t *lua.Table, depth int) bool {
	if text, ok := r.errorOf(t); ok {
		r.charge(len(text))
		r.out.Error(text)
		r.run.Host.CountError(text)
	} else if text, ok := r.text(t, r.names.ok); ok {
		r.out.Status(untilNUL(text))
	} else if double := t.Get(r.names.double); double.Kind() == lua.KindNumber {
		r.writeDouble(double)
	} else if digits, ok := r.text(t, r.names.bigNumber); ok {
		r.out.BigNumber(digits)
	} else if r.writeVerbatim(t.Get(r.names.verbatim).Table()) {
		return true
	} else if entries := t.Get(r.names.mapTag).Table(); entries != nil {
		r.out.Map(countEntries(entries))
		for key, value, next := entries.Entry(0); next != 0; key, value, next = entries.Entry(next) {
			r.write(key, depth+1)
			r.write(value, depth+1)
		}
	} else if members := t.Get(r.names.setTag).Table(); members != nil {
		r.out.Set(countEntries(members))
		for key, _, next := members.Entry(0); next != 0; key, _, next = members.Entry(next) {
			r.write(key, depth+1)
		}
	} else {
		return false
	}
	return true
}

func (r *replier) writeDouble(v lua.Value) {
	if f, _ := v.ToNumber(); math.IsNaN(f) {
		r.out.Double([]byte("nan"))
	} else {
		r.out.Float(f)
	}
}

func (r *replier) writeVerbatim(t *lua.Table) bool {
	if t == nil {
		return false
	}
	format, hasFormat := r.text(t, lua.String("format"))
	text, hasText := r.text(t, lua.String("string"))
	if hasFormat && hasText {
		r.out.VerbatimAs(untilNUL(format), lua.String(text).Bytes())
	}
	return hasFormat && hasText
}

func countEntries(t *lua.Table) (n int) {
	for _, _, next := t.Entry(0); next != 0; _, _, next = t.Entry(next) {
		n++
	}
	return n
}
