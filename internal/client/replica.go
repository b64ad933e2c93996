package client

// A Role is a connection's part in replication.
type Role uint32

// The roles.
const (
	Ordinary Role = iota
	Replica       // it replicates this server
	Primary       // this server replicates it
)

// Role may be called from any goroutine.
func (c *Client) Role() Role { return Role(c.role.Load()) }

// SetRole changes how the client is listed.
func (c *Client) SetRole(r Role) { c.role.Store(uint32(r)) }

// A Greeting is what a replica says of itself with REPLCONF, before it asks for data.
type Greeting struct {
	Host   string // if it is not the one that the connection comes from
	Port   int
	BootID string // a Sorrel process's; it changes with each start
	Ticket string // from its sentinels, if this server has accepted one
	// It can take a snapshot of unknown length, and a new history ID with a partial resync.
	TakesMarks, TakesNewID bool
	SnapshotOnly           bool
}

// A Feed is a replica's output, in place of replies. Only the client's session may use it.
type Feed interface {
	// Output appends up to limit unsent bytes, which stay valid until Sent or Close.
	Output(parts [][]byte, limit int) [][]byte
	Sent(n int)
	Close()
}

// A Waker asks for a turn of a client's session, at once or soon. Any goroutine may use it.
type Waker interface {
	Wake()
	Nudge()
}
