package cli

import (
	"strings"

	"github.com/sorrel-db/sorrel/internal/resp"
)

func isSubscription(args []string) bool {
	return is(args, "subscribe", "psubscribe", "ssubscribe", "unsubscribe", "punsubscribe", "sunsubscribe")
}

// familyOf returns the prefix that a command which subscribes shares with the one that undoes it.
func familyOf(name string) (family string, subscribes bool) {
	family, undoes := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(name), "subscribe"), "un")
	return family, !undoes
}

// topicOf returns the first word of a message or push, which says what it is.
func topicOf(reply resp.Reply) []string {
	if len(reply.Elems) == 0 {
		return nil
	}
	return []string{reply.Elems[0].Text}
}

func isPubSub(reply resp.Reply) bool {
	return len(reply.Elems) >= 3 && (is(topicOf(reply), "message", "pmessage", "smessage") || isSubscription(topicOf(reply)))
}

// isUnasked reports whether the server sent something of its own accord. In RESP2 only its shape tells.
func (c *client) isUnasked(reply resp.Reply) bool {
	return reply.Kind == resp.KindPush || c.protocol != resp.RESP3 && len(c.subscriptions) > 0 && isPubSub(reply)
}

// showUnasked prints a message or push, and follows what it says of the subscriptions.
func (c *client) showUnasked(reply resp.Reply) {
	switch topic := topicOf(reply); {
	case isPubSub(reply):
		if isSubscription(topic) {
			c.noteSubscription(topic[0], reply.Elems[1].Text)
		}
		c.show(reply)
	case reply.Kind == resp.KindPush && !c.opts.showPushes:
	case c.opts.style.format == formatted && is(topic, "invalidate") && len(reply.Elems) == 2 && len(reply.Elems[1].Elems) > 0:
		var keys []string
		for _, key := range reply.Elems[1].Elems {
			keys = append(keys, "'"+key.Text+"'")
		}
		c.out.printf("-> invalidate: %s\n", strings.Join(keys, ", "))
	default:
		c.show(reply)
	}
}

func (c *client) showNext() error {
	reply, err := c.receive()
	if err != nil {
		return err
	}
	c.showUnasked(reply)
	return c.out.err
}

func (s *session) noteSubscription(command, channel string) {
	family, subscribes := familyOf(command)
	if !subscribes {
		if delete(s.subscriptions[family], channel); len(s.subscriptions[family]) == 0 {
			delete(s.subscriptions, family)
		}
		return
	}
	if s.subscriptions == nil {
		s.subscriptions = map[string]map[string]bool{}
	}
	if s.subscriptions[family] == nil {
		s.subscriptions[family] = map[string]bool{}
	}
	s.subscriptions[family][channel] = true
}

// confirmation waits for the next answer to a command that changes the subscriptions.
func (c *client) confirmation(args []string) (resp.Reply, error) {
	for {
		reply, err := c.receive()
		if err != nil || is(topicOf(reply), args[0]) || !c.isUnasked(reply) {
			return reply, err
		}
		c.showUnasked(reply)
	}
}

// confirm prints the answers to such a command, from its first on: one for each channel that it names, or else ends.
func (c *client) confirm(args []string, reply resp.Reply) (err error) {
	missing := len(args) - 1
	if family, _ := familyOf(args[0]); missing == 0 {
		missing = len(c.subscriptions[family])
	}
	for err == nil {
		c.showUnasked(reply)
		if missing--; missing <= 0 {
			break
		}
		reply, err = c.confirmation(args)
	}
	return err
}
