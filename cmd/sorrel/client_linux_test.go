package main

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// A client keeps a connection for as long as that gives it no error.
type client struct {
	connect  func() *resptest.Conn            // gives nil if it cannot
	redirect func(addr string) *resptest.Conn // likewise; it is nil in a client that follows neither MOVED nor ASK
	conn     *resptest.Conn
}

// A fate is what a client knows of a request.
type fate int

const (
	refused fate = iota // it did not run
	unanswered
	acknowledged
)

func (c *client) replace(conn *resptest.Conn) {
	if c.conn != nil {
		_ = c.conn.Close() // nothing more is wanted of it
	}
	c.conn = conn
}

func (c *client) do(request ...string) (resptest.Reply, fate) {
	if c.conn == nil {
		c.conn = c.connect()
	}
	batch := [][]string{request}
	for redirects := 0; c.conn != nil && redirects < 4; redirects++ {
		replies, err := c.conn.Pipeline(batch)
		if err != nil {
			c.replace(nil)
			return resptest.Reply{}, unanswered
		}
		reply := replies[len(batch)-1]
		if reply.Kind != resptest.Error {
			return reply, acknowledged
		}
		switch words := strings.Fields(reply.Text); {
		case words[0] != "MOVED" && words[0] != "ASK":
			c.replace(nil)
		case c.redirect == nil:
			return reply, refused
		default:
			if batch = [][]string{request}; words[0] == "ASK" {
				batch = [][]string{{"ASKING"}, request}
			}
			c.replace(c.redirect(words[2]))
		}
	}
	return resptest.Reply{}, refused
}
