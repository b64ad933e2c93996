package client

import (
	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// User returns whom the client acts as. It is nil only for the server's own clients, which are not listed.
func (c *Client) User() *acl.User { return c.user.Load() }

// SetUser changes whom the client acts as.
func (c *Client) SetUser(user *acl.User) { c.user.Store(user) }

// LogIn makes the client a user who has proved to be it. Only its own commands may call it.
func (c *Client) LogIn(user *acl.User) {
	c.SetUser(user)
	c.Authenticated = true
	// Whoever has just deleted the user may have missed this client.
	c.Quitting = c.Quitting || user.IsDeleted()
}

// IsUnrestricted reports whether the client is logged in, and may do everything. Only its own commands may call it.
func (c *Client) IsUnrestricted() bool {
	user := c.user.Load()
	return c.Authenticated && (user == nil || user.IsUnrestricted())
}

// MayStay reports whether the client's user still exists, and has a right to all of its subscriptions.
func (c *Client) MayStay() bool {
	user := c.User()
	if user.IsUnrestricted() || !c.IsSubscriber() {
		return !user.IsDeleted()
	}
	rules := user.Rules()
	for _, kind := range []pubsub.Kind{pubsub.Channel, pubsub.Pattern, pubsub.ShardChannel} {
		for _, name := range c.Subscriber.Names(kind) {
			if !rules.AllowsChannel([]byte(name), kind == pubsub.Pattern) {
				return false
			}
		}
	}
	return !user.IsDeleted()
}

// ReviewWait ends the client's blocking command, if it has one that its user may run no longer.
func (c *Client) ReviewWait() {
	if wait := c.currentWait(); wait != nil {
		wait.Review()
	}
}

// Of returns the clients whose users pass a quick test, in no order.
func (r *Registry) Of(passes func(*acl.User) bool) (found []*Client) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		if passes(c.User()) {
			found = append(found, c)
		}
	}
	return found
}
