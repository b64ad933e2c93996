package client

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// A Registry lists the connected clients. It is safe for concurrent use, and its zero value is empty.
type Registry struct {
	mu      sync.Mutex
	clients map[int64]*Client
	lastID  int64
}

// Add registers a connection under a new ID, unless there are limit already, when it returns nil.
// Disconnect must close the connection without blocking, from any goroutine.
func (r *Registry) Add(id Identity, user *acl.User, disconnect func(), limit int) *Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.clients) >= limit {
		return nil
	}
	if r.clients == nil {
		r.clients = make(map[int64]*Client)
	}
	r.lastID++
	id.ID = r.lastID
	c := &Client{Identity: id, disconnect: disconnect, activity: Activity{LastActive: id.Created, Protocol: resp.RESP2}}
	c.SetUser(user)
	r.clients[id.ID] = c
	return c
}

// Remove takes a client off the list, and reports whether it was on it.
func (r *Registry) Remove(c *Client) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, listed := r.clients[c.ID]
	delete(r.clients, c.ID)
	return listed
}

// Kill takes a client off the list and closes its connection, dropping unsent
// replies. It reports whether the client was still there.
func (r *Registry) Kill(c *Client) bool {
	c.killed.Store(true)
	listed := r.Remove(c)
	if listed {
		c.stopListening()
		c.disconnect()
	}
	return listed
}

// IsKilled reports whether Kill has been called, which is before the connection closes.
func (c *Client) IsKilled() bool { return c.killed.Load() }

// Len returns the number of clients.
func (r *Registry) Len() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.clients)
}

// Find returns the client with an ID, or nil.
func (r *Registry) Find(id int64) *Client {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.clients[id]
}

// All returns the clients, oldest first.
func (r *Registry) All() []*Client {
	r.mu.Lock()
	all := slices.Collect(maps.Values(r.clients))
	r.mu.Unlock()
	slices.SortFunc(all, func(a, b *Client) int { return cmp.Compare(a.ID, b.ID) })
	return all
}
