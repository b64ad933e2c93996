package cli

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

// maxRedirects ends the chase between nodes that each name another.
const maxRedirects = 16

// execute runs a user's command, and prints all that answers it.
func (c *client) execute(args []string) error {
	if is(args, "sync", "psync") {
		return failf("%s is for replicas. To fetch a snapshot, use --rdb.", strings.ToUpper(args[0]))
	}
	reply, err := c.route(args)
	if lost, ok := errors.AsType[lostError](err); ok && is(args, "shutdown") && errors.Is(lost.cause, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	if reply.Err() != nil && c.opts.failOnError && !c.chatty {
		return reply.Err()
	}
	c.note(args, reply)
	switch {
	case reply.Kind == resp.KindStatus && reply.Text == "QUEUED":
		c.show(reply)
	case reply.Err() == nil && isSubscription(args):
		err = c.confirm(args, reply)
	case reply.Err() == nil && is(args, "monitor"):
		err = c.monitor(reply)
	case isReport(args):
		c.out.print(string(style{between: c.opts.style.between}.appendRaw(nil, reply)))
	default:
		c.show(reply)
	}
	if c.awaitsLogin && reply.Err() == nil && is(args, "auth", "hello") {
		err = c.settle()
	}
	return cmp.Or(err, c.out.err)
}

// isReport reports whether a command's reply is text for people, which no format changes.
func isReport(args []string) bool {
	return is(args, "info", "lolwut", "client list", "client info", "cluster nodes", "cluster info", "memory doctor",
		"memory malloc-stats", "latency doctor", "latency graph", "debug htstats", "debug htstats-key")
}

func (c *client) show(reply resp.Reply) { c.out.print(c.opts.style.render(reply)) }

// route sends a command, follows its redirects, and returns its first reply. A transaction
// cannot move to another connection, so within one a redirect is an error like any other.
func (c *client) route(args []string) (resp.Reply, error) {
	var last redirect
	for hops := 0; ; hops++ {
		reply, err := c.attempt(args, last.asking)
		if err != nil || !c.opts.followRedirects || c.inTransaction() {
			return reply, err
		}
		var ok bool
		if last, ok = parseRedirect(reply, c.server); !ok {
			return reply, nil
		}
		if hops == maxRedirects {
			return reply, failf("Gave up after %d redirects: %s", maxRedirects, reply.Text)
		}
		if c.chatty {
			c.out.printf("-> Redirected to slot [%s] located at %s\n", last.slot, last.to)
		}
		c.hangUp()
		c.server = last.to
	}
}

func (c *client) attempt(args []string, asking bool) (resp.Reply, error) {
	if err := c.connect(); err != nil {
		return resp.Reply{}, err
	}
	if asking {
		if reply, err := c.ask("ASKING"); err != nil || reply.Err() != nil {
			return reply, err
		}
	}
	if err := c.send(args...); err != nil {
		return resp.Reply{}, err
	}
	if isSubscription(args) {
		return c.confirmation(args)
	}
	return c.answer()
}

type redirect struct {
	slot   string
	to     address
	asking bool
}

func parseRedirect(reply resp.Reply, from address) (r redirect, ok bool) {
	if reply.Err() == nil {
		return r, false
	}
	parts := strings.Fields(reply.Text)
	if len(parts) != 3 || parts[0] != "MOVED" && parts[0] != "ASK" {
		return r, false
	}
	colon := strings.LastIndexByte(parts[2], ':') // an IPv6 address comes without brackets
	if colon < 0 {
		return r, false
	}
	r = redirect{slot: parts[1], asking: parts[0] == "ASK", to: address{host: cmp.Or(parts[2][:colon], from.host)}}
	err := r.to.setPort(parts[2][colon+1:])
	return r, err == nil && r.to.host != "?"
}

// monitor prints the commands that the server runs, until the connection ends.
func (c *client) monitor(reply resp.Reply) (err error) {
	lines := c.opts.style
	if lines.format == formatted {
		lines.format = raw
	}
	for ; err == nil && c.out.err == nil; reply, err = c.receive() {
		c.out.print(lines.render(reply))
	}
	return err
}
