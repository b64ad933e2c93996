package cli

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

var errInterrupted = errors.New("interrupted")

// A lostError says why the connection ended. What had been sent on it may or may not have run.
type lostError struct{ cause error }

func (e lostError) Error() string { return "Error: " + reason(e.cause) }

// A setupError says that a new connection cannot be what was asked for, so that no command may run on it.
type setupError struct{ error }

type client struct {
	process
	opts     *options
	input    *bufio.Reader
	out, log *printer
	tls      *tls.Config     // nil for none
	ctx      context.Context // at a prompt, Ctrl-C ends it
	chatty   bool            // commands come from lines of input

	server address
	conn   *conn // nil while there is none
	session
}

func newClient(opts *options, sys process) *client {
	return &client{
		process: sys, opts: opts, input: bufio.NewReaderSize(sys.stdin, bufferSize), ctx: context.Background(),
		out:    &printer{to: sys.stdout, tames: isTerminal(sys.stdout) && opts.style.format != raw},
		log:    &printer{to: sys.stderr, tames: isTerminal(sys.stderr)},
		server: opts.server, session: session{settings: settings{db: opts.db, protocol: opts.protocol, name: opts.name}},
	}
}

// connect makes a connection with the session's settings, unless there is one.
func (c *client) connect() (err error) {
	if c.conn != nil {
		return nil
	}
	if c.conn, err = dial(c.ctx, c.server, c.opts.timeout, c.tls); err != nil {
		return err
	}
	if c.login == nil {
		return c.settle()
	}
	reply, err := c.ask(append([]string{"AUTH"}, c.login...)...)
	if err != nil {
		return err
	}
	if reply.Err() != nil {
		c.log.printf("AUTH failed: %s\n", reply.Text)
	}
	return c.settle()
}

// settle applies the settings other than the login. A server that wants a login first runs no other
// command either, so they can wait for one. Any other refusal of the database would send commands to the wrong one.
func (c *client) settle() error {
	var requests [][]string
	if c.db != 0 {
		requests = append(requests, []string{"SELECT", strconv.Itoa(c.db)})
	}
	if c.protocol == resp.RESP3 {
		requests = append(requests, []string{"HELLO", "3"})
	}
	if c.name != "" {
		requests = append(requests, []string{"CLIENT", "SETNAME", c.name})
	}
	c.awaitsLogin = false
	for _, request := range requests {
		reply, err := c.ask(request...)
		if err != nil {
			return err
		}
		if reply.Err() == nil {
			continue
		}
		refusal := failf("%s %s failed: %s", request[0], request[1], reply.Text)
		c.awaitsLogin = strings.HasPrefix(reply.Text, "NOAUTH")
		switch {
		case c.awaitsLogin && c.login != nil: // its failure has been reported
			return nil
		case c.awaitsLogin:
			c.report(refusal)
			return nil
		case request[0] == "SELECT":
			c.hangUp()
			return setupError{refusal}
		case request[0] == "HELLO":
			c.protocol = resp.RESP2
		}
		c.report(refusal)
	}
	return nil
}

func (c *client) hangUp() {
	if c.conn != nil {
		_ = c.conn.Close() // nothing more is wanted of it
	}
	c.conn, c.session = nil, session{settings: c.settings}
}

func (c *client) lose(cause error) error {
	c.hangUp()
	if c.ctx.Err() != nil {
		return errInterrupted
	}
	return lostError{cause}
}

func (c *client) send(args ...string) error { return c.write(resp.AppendRequest(nil, args...)) }

func (c *client) write(requests []byte) error {
	conn := c.conn
	defer context.AfterFunc(c.ctx, func() { _ = conn.Close() })()
	if _, err := conn.Write(requests); err != nil {
		return c.lose(err)
	}
	return nil
}

// receive waits for whatever the server sends next.
func (c *client) receive() (resp.Reply, error) {
	select {
	case got := <-c.conn.next():
		return c.accept(got)
	case <-c.ctx.Done():
		return resp.Reply{}, c.lose(c.ctx.Err())
	}
}

func (c *client) accept(got arrival) (resp.Reply, error) {
	if c.conn.reading = nil; got.err != nil {
		return resp.Reply{}, c.lose(got.err)
	}
	return got.Reply, nil
}

// answer waits for the reply to a command, and shows the messages that come before it.
func (c *client) answer() (resp.Reply, error) {
	for {
		reply, err := c.receive()
		if err != nil || !c.isUnasked(reply) {
			return reply, err
		}
		c.showUnasked(reply)
	}
}

func (c *client) ask(args ...string) (resp.Reply, error) {
	if err := c.send(args...); err != nil {
		return resp.Reply{}, err
	}
	return c.answer()
}

// query runs commands for a tool, in one round trip, and fails if any of them does.
func (c *client) query(requests ...[]string) ([]resp.Reply, error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	var encoded []byte
	for _, request := range requests {
		encoded = resp.AppendRequest(encoded, request...)
	}
	if err := c.write(encoded); err != nil {
		return nil, err
	}
	replies := make([]resp.Reply, len(requests))
	for i, request := range requests {
		var err error
		if replies[i], err = c.answer(); err != nil {
			return nil, err
		}
		if replies[i].Err() != nil {
			return nil, failf("%s error: %s", request[0], replies[i].Text)
		}
	}
	return replies, c.out.err
}

// is reports whether a request begins with the words of one of the names, in any letter case.
func is(args []string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		want := strings.Fields(name)
		return len(args) >= len(want) && slices.EqualFunc(want, args[:len(want)], strings.EqualFold)
	})
}
