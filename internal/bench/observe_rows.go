//go:build linux

package bench

import (
	"context"
	"errors"
)

// configured is a dataset on a server with a setting changed.
type configured struct {
	contents
	setting, value string
}

func (c configured) fill(ctx context.Context, s *server, keys int) error {
	return errors.Join(c.contents.fill(ctx, s, keys), s.control.ConfigSet(ctx, c.setting, c.value).Err())
}

// timedRow shows what it costs to time every command, which a low threshold for the slow log asks for.
func timedRow() speedRow {
	op := onStrings("GET", usualSize, get)
	op.name, op.data = op.name+", slow log from 500 µs", configured{op.data, "slowlog-log-slower-than", "500"}
	return speedRow{operation: op, conns: usualConns, depth: 16}
}
