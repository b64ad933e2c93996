package replication

import (
	"net"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errNoLink      = resp.Error("NOMASTERLINK Can't SYNC while not connected with my master")
	errSyncRefused = resp.Error("NOMASTERLINK Can't SYNC while failing over")

	ping   = "*1\r\n$4\r\nPING\r\n"
	getAck = "*3\r\n$8\r\nREPLCONF\r\n$6\r\nGETACK\r\n$1\r\n*\r\n"
)

// A Request is what PSYNC asks for: the stream of a history from a byte on, counting from 1. The ID "?" asks for a full sync.
type Request struct {
	ID   string
	From int64
}

// Serve makes a client a replica, whose feed has the answer. The request is nil for SYNC.
func (n *Node) Serve(c *client.Client, request *Request) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case n.failover != nil:
		return errSyncRefused
	case n.primary.IsSet() && n.link.State != Connected:
		return errNoLink
	}
	now := time.Now()
	r := &Replica{
		node: n, client: c, acks: request != nil, synced: -1, ackedAt: now, heardAt: now, users: 1,
		drained: make(chan struct{}, 1), closed: make(chan struct{}),
	}
	if c.Greeting != nil {
		r.Greeting = *c.Greeting
	}
	if r.Host == "" {
		r.Host, _, _ = net.SplitHostPort(c.Addr) // the server wrote it
	}
	r.ward = Ward{r.Ticket, r.BootID, r.endpoint().String()}
	r.prompt.Store(n.prompt)
	c.Feed, c.Replies = r, client.ReplyOff
	c.SetRole(client.Replica)
	if len(n.replicas) == 0 {
		n.pinged = now
	}
	n.replicas = append(n.replicas, r)
	if request == nil || !n.resume(r, request) {
		n.Syncs.Full.Add(1)
		n.Log.Info("A replica needs a full sync", "replica", c.Addr)
		r.patient = true
		n.syncing = n.syncing || n.spawn(n.syncAll)
	}
	n.restrict()
	return nil
}

// resume reports whether the backlog has all that a replica lacks, and if so sends it.
func (n *Node) resume(r *Replica, request *Request) bool {
	at := place{request.ID, request.From - 1}
	if n.backlog == nil || r.SnapshotOnly || !n.history.includes(at) || at.offset > n.offset() || !r.attach(n.backlog, at.offset, 0) {
		if request.ID != "?" {
			n.Syncs.Refused.Add(1)
		}
		return false
	}
	n.Syncs.Partial.Add(1)
	n.Log.Info("A replica resumes", "replica", r.client.Addr, "behind", n.offset()-at.offset)
	answer := "+CONTINUE"
	if r.TakesNewID {
		answer += " " + n.history.id
	}
	r.stage = Online
	r.lend([]byte(answer + "\r\n"))
	r.stream()
	return true
}

func (n *Node) remove(r *Replica) {
	n.mu.Lock()
	n.replicas = slices.DeleteFunc(n.replicas, func(other *Replica) bool { return other == r })
	n.lastReplica = time.Now()
	n.restrict()
	n.mu.Unlock()
	if r.Ticket != "" {
		n.steward.Unlinked(r.ward)
	}
	n.Log.Info("A replica has gone", "replica", r.client.Addr)
	n.waiters.Check()
}

func (n *Node) dropReplicas() {
	for _, r := range n.replicas {
		r.drop()
	}
}

// Replicas returns how many are connected.
func (n *Node) Replicas() int {
	n.mu.Lock()
	defer n.mu.Unlock()
	return len(n.replicas)
}

// lag returns the whole seconds since the replica last acknowledged.
func (r *Replica) lag() time.Duration { return time.Since(r.ackedAt).Truncate(time.Second) }

func (n *Node) goodReplicas() (good int) {
	for _, r := range n.replicas {
		if r.stage == Online && r.lag() <= n.settings().MaxLag {
			good++
		}
	}
	return min(good, n.mostGood)
}

// Tend pings, drops the replicas that have stalled, and gives back memory. It is called a few times a second.
func (n *Node) Tend() {
	if n.tend() {
		n.whileUnwritten(func() {
			if n.isBacklogUnused() {
				n.Log.Info("Freeing the backlog, which no replica has used")
				n.forgetHistory()
			}
		})
	}
	if n.Journal.IsFollowed() {
		n.Journal.Relay() // in case the journal's consumer is held up by the disk
	}
	if err := n.heap.Trim(); err != nil {
		n.Log.Debug("Cannot give memory back to the system", "error", err)
	}
}

func (n *Node) tend() (backlogUnused bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	cfg := n.settings()
	if len(n.replicas) > 0 && time.Since(n.pinged) >= time.Duration(cfg.PingSeconds)*time.Second {
		n.pinged = time.Now()
		n.chatter(ping)
	}
	for _, r := range n.replicas {
		if r.reassure(); r.isSilentFor(cfg.Timeout()) {
			r.dropFor("it has been silent for longer than repl-timeout")
		} else if r.staysOverSoftLimit() {
			r.dropFor("it has stayed over the soft client-output-buffer-limit")
		}
	}
	if n.backlog != nil {
		n.backlog.resize(cfg.BacklogSize)
	} else {
		n.buffers.Drain()
	}
	n.restrict()
	return n.isBacklogUnused()
}

func (n *Node) isBacklogUnused() bool {
	limit := n.settings().BacklogSeconds
	return n.leads && !n.primary.IsSet() && len(n.replicas) == 0 && limit > 0 && time.Since(n.lastReplica).Seconds() > float64(limit)
}

// isSilentFor counts anything that a replica sends, since one that is loading sends only newlines.
func (r *Replica) isSilentFor(limit time.Duration) bool {
	if sent := r.client.Activity().BytesIn; sent != r.heard || r.stage != Online || !r.acks {
		r.heard, r.heardAt = sent, time.Now()
	}
	stalled, waiting := r.stalledFor()
	return time.Since(r.heardAt) > limit || waiting && stalled > limit
}

func (r *Replica) staysOverSoftLimit() bool {
	limit := r.node.Config.Current().ClientOutputBufferLimit.Replica
	switch {
	case limit.Soft == 0 || !r.caughtUp.Load() || r.cursor.lag() < limit.Soft:
		r.overSince = time.Time{}
		return false
	case r.overSince.IsZero():
		r.overSince = time.Now()
	}
	return time.Since(r.overSince) > limit.SoftFor
}
