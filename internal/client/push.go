package client

import (
	"github.com/sorrel-db/sorrel/internal/tracking"
)

// IsSubscriber reports whether the client has a subscription. Any goroutine may call it.
func (c *Client) IsSubscriber() bool { return c.Subscriber.Active.Load() }

// Address returns where invalidations for the client go.
func (c *Client) Address() tracking.Address {
	return tracking.Address{ID: c.ID, Inbox: &c.Inbox, Subscribed: &c.Subscriber.Active}
}

// Detach ends all messages to a client that is about to be closed. Only its session may call it, and may do so again.
func (c *Client) Detach() {
	c.stopListening()
	c.Tracker.Stop()
}

// stopListening is the part of Detach that any goroutine may do.
func (c *Client) stopListening() {
	c.Inbox.Close()
	c.Monitor.Stop()
	c.Subscriber.Clear(nil)
}
