package hash

import (
	"cmp"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/members"
)

func savedAs(c *value.Cell, dialect rdb.Dialect) value.Format {
	switch isLarge := In(c).isLarge(); {
	case c.Due == NoDeadline && isLarge:
		return value.Common(rdb.TypeHash)
	case c.Due == NoDeadline:
		return value.Common(rdb.TypeHashListpack)
	case dialect == rdb.Valkey:
		return value.Format{Type: rdb.TypeValkeyHashTTL, Since: rdb.Version80}
	case isLarge:
		return value.Format{Type: rdb.TypeHashTTL, Since: rdb.Version12}
	}
	return value.Format{Type: rdb.TypeHashListpackTTL, Since: rdb.Version12}
}

func save(c *value.Cell, e *value.Encoder, as rdb.Type) {
	s, index := In(c).small(), 0
	if as == rdb.TypeValkeyHashTTL {
		e.Length(s.len())
		s.visit(s.pairs(), func(name, text []byte) {
			layout{as: as}.saveField(e, name, text, s.deadline(index))
			index++
		})
		return
	}
	if as == rdb.TypeHashListpackTTL {
		e.Out = rdb.AppendMillis(e.Out, int64(c.Due))
	}
	s.visit(s.pairs(), func(name, text []byte) {
		e.Listpack.Add(name)
		e.Listpack.Add(text)
		if as == rdb.TypeHashListpackTTL {
			e.Listpack.AddInt(int64(s.deadline(index)))
			index++
		}
	})
	e.EndListpack()
}

func freeze(c *value.Cell, as rdb.Type) value.Writer {
	l := layout{as, c.Due}
	fields := In(c).large().fields.Freeze(c, func(e *value.Encoder, it *members.Item) {
		l.saveField(e, it.Name(), valueOf(it), deadlineOf(it))
	})
	return func(c *value.Cell, e *value.Encoder) {
		if as == rdb.TypeHashTTL {
			e.Out = rdb.AppendMillis(e.Out, int64(l.earliest))
		}
		fields(c, e)
	}
}

// A layout is how fields are written outside a listpack.
type layout struct {
	as       rdb.Type
	earliest clock.Time // what Redis's deadlines count from, starting at 1
}

func (l layout) saveField(e *value.Encoder, name, text []byte, at clock.Time) {
	if l.as == rdb.TypeHashTTL {
		e.Length(int(max(0, at-l.earliest+1)))
	}
	e.String(name)
	e.String(text)
	if l.as == rdb.TypeValkeyHashTTL {
		e.Out = rdb.AppendMillis(e.Out, int64(cmp.Or(at, -1)))
	}
}
