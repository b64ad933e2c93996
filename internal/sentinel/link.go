package sentinel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tlsconfig"
)

const (
	// linkPatience bounds a connection and its exchange. Past it, a new connection is likelier to get through.
	linkPatience = 2 * time.Second
	maxReply     = 1 << 20
)

// A route is how nodes and sentinels are reached.
type route struct {
	source net.Addr    // nil for any
	tls    *tls.Config // nil for none
}

// A link is a connection to a node or a sentinel, which is made again whenever it is needed.
type link struct {
	addr string
	route

	conn   net.Conn
	in     *bufio.Reader
	login  login
	unhook func() bool
}

// call sends a command whose reply is a string. The other side's refusal is a [resp.Error].
func (l *link) call(ctx context.Context, as login, args ...string) (reply []byte, err error) {
	deadline := time.Now().Add(linkPatience)
	if l.conn == nil || as != l.login {
		err = l.connect(ctx, deadline, as)
	}
	// The other side may have yet to be given its password, and need none.
	var refusal error
	if _, refused := errors.AsType[resp.Error](err); refused {
		refusal, err = err, nil
	}
	if err == nil {
		reply, err = l.exchange(deadline, args)
	}
	if err != nil {
		l.close()
		return nil, cmp.Or(refusal, err)
	}
	return reply, nil
}

func (l *link) connect(ctx context.Context, deadline time.Time, as login) error {
	l.close()
	conn, err := tlsconfig.Dial(ctx, &net.Dialer{Deadline: deadline, LocalAddr: l.source}, "tcp", l.addr, l.tls)
	if err != nil {
		return err
	}
	l.conn, l.unhook, l.login = conn, context.AfterFunc(ctx, func() { _ = conn.Close() }), as
	l.in = bufio.NewReader(l.conn)
	switch {
	case as.User != "":
		_, err = l.exchange(deadline, []string{"AUTH", as.User, as.Password})
	case as.Password != "":
		_, err = l.exchange(deadline, []string{"AUTH", as.Password})
	}
	return err
}

func (l *link) exchange(deadline time.Time, args []string) ([]byte, error) {
	if err := l.conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	if _, err := l.conn.Write(resp.AppendRequest(nil, args...)); err != nil {
		return nil, err
	}
	switch reply, err := resp.ReadReply(l.in, maxReply); {
	case err != nil:
		return nil, err
	case reply.Kind == resp.KindStatus, reply.Kind == resp.KindBulk:
		return []byte(reply.Text), nil
	default:
		return nil, cmp.Or(reply.Err(), errors.New("the reply is not a string"))
	}
}

func (l *link) close() {
	if l.conn != nil {
		l.unhook()
		_ = l.conn.Close()
		l.conn = nil
	}
}
