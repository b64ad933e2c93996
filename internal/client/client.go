// Package client holds what is known about each connection, and the list of them all.
//
// A client's own state belongs to the goroutine that runs its commands, and
// needs no lock. What others may see is copied out once for each batch.
package client

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/acl"
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/monitor"
	"github.com/sorrel-db/sorrel/internal/pause"
	"github.com/sorrel-db/sorrel/internal/pubsub"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/tracking"
)

// An Identity is what never changes about a connection.
type Identity struct {
	ID        int64
	Addr      string // as CLIENT LIST shows it: "host:port", or "path:0" for a Unix socket
	LocalAddr string
	Loop      int // the event loop that serves it
	FD        int // -1 if unknown
	Unix      bool
	Local     bool // on a Unix socket or loopback
	Created   clock.Time
}

// Labels are what a client says about itself.
type Labels struct{ Name, LibName, LibVersion string }

// Activity is what a client has been doing, as of its last batch.
type Activity struct {
	LastActive  clock.Time
	LastCommand string // its full name, or "" if there was none or it was unknown
	DB          int
	Protocol    resp.Protocol
	Blocked     bool // in a blocking command
	Closing     bool // once its replies are sent
	Busy        bool // in a long command, or waiting for one

	Multi Multi

	Commands, BytesIn, BytesOut int64
	Reads, Writes               int64 // that moved any bytes
	Batches, Requests           int64 // that were parsed
	// Bytes received but not yet run, the room beside them, and replies not yet sent.
	Input, InputFree, Output int
}

// Memory returns the bytes in the client's buffers.
func (a *Activity) Memory() int { return a.Input + a.InputFree + a.Multi.Bytes + a.Output }

// Multi is the state of a client's MULTI and WATCH.
type Multi struct {
	Open, WatchBroken      bool
	Queued, Bytes, Watched int
}

// A ReplyMode says which replies a client wants.
type ReplyMode uint8

// The modes of CLIENT REPLY. The session moves from SkipNext through SkipThis to ReplyOn.
const (
	ReplyOn ReplyMode = iota
	ReplyOff
	SkipNext
	SkipThis
)

// A Client is one connection.
type Client struct {
	Identity

	// These are for the client's own commands only.
	DB            int
	Authenticated bool
	Replies       ReplyMode // its value when a command ends decides whether that command's reply is sent
	Quitting      bool      // close once the replies so far are sent
	// Seen is how far the journal must be safe for all the replies so far.
	Seen journal.Offset

	// Greeting is nil until the client has sent REPLCONF, and Feed until it has asked to replicate.
	Greeting *Greeting
	Feed     Feed
	Waker    Waker

	Routing    Routing
	Inbox      push.Inbox
	Subscriber pubsub.Subscriber
	Tracker    tracking.Tracker
	Postponed  pause.Ticket
	// What CLIENT NO-EVICT and NO-TOUCH have asked for.
	NoEvict, NoTouch atomic.Bool
	Monitor          monitor.Watcher

	disconnect func()
	killed     atomic.Bool
	role       atomic.Uint32
	user       atomic.Pointer[acl.User]

	mu       sync.Mutex
	labels   Labels
	activity Activity
	wait     Wait
}

// Labels returns what the client has said about itself.
func (c *Client) Labels() Labels {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.labels
}

// SetLabels replaces the client's labels.
func (c *Client) SetLabels(l Labels) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.labels = l
}

// Activity returns what was last published.
func (c *Client) Activity() Activity {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.activity
}

// Publish replaces the activity that others see.
func (c *Client) Publish(a *Activity) {
	c.mu.Lock()
	c.activity = *a
	c.mu.Unlock()
}

// A Wait is a client's blocking command. Any goroutine may call its methods.
type Wait interface {
	// Unblock does the work of [Client.Unblock].
	Unblock(err error) bool
	// Review does that of [Client.ReviewWait].
	Review()
}

// SetWait says what the client is blocked in, or nil for nothing.
func (c *Client) SetWait(wait Wait) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wait = wait
}

func (c *Client) currentWait() Wait {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wait
}

// IsBlocked reports whether the client is waiting at this instant. Its Activity tells of the end a turn later.
func (c *Client) IsBlocked() bool { return c.currentWait() != nil }

// Unblock ends a blocking command with an error, or if that is nil as if its time
// were up. It reports whether the client was blocked, and waits if it is being served.
func (c *Client) Unblock(err error) bool {
	wait := c.currentWait()
	return wait != nil && wait.Unblock(err)
}
