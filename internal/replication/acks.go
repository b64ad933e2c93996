package replication

import "time"

// Acknowledge takes a replica's word for how much of the stream it has applied, and how much it has synced to its disk.
func (r *Replica) Acknowledge(applied, synced int64) {
	n := r.node
	n.mu.Lock()
	r.acked, r.synced, r.ackedAt = max(r.acked, applied), max(r.synced, synced), time.Now()
	if r.hasAcked = true; n.restrictions.TooFewReplicas {
		n.restrict()
	}
	online := r.stage == Online
	n.mu.Unlock()
	if online && r.Ticket != "" {
		n.steward.Acknowledged(r.ward, applied)
	}
	n.waiters.Check()
}

// SetPromptAcks ends each batch of writes with a request for acknowledgement, in the same write to each
// replica, or stops doing so. Sorrel's replicas answer once for all that one read has brought.
func (n *Node) SetPromptAcks(on bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var trailer []byte
	if n.prompt = on; on {
		trailer = []byte(getAck)
	}
	n.Journal.SetTrailer(trailer)
	for _, r := range n.replicas {
		r.prompt.Store(on)
	}
}

// chatter adds an aside that only serves the links, unless the end of the stream must stay where it is. The caller holds mu.
func (n *Node) chatter(command string) {
	if !n.leads || n.primary.IsSet() || n.failover != nil || n.draining != nil {
		return
	}
	from := n.offset()
	if from != n.chatterTo {
		n.chatterFrom = from
	}
	n.Journal.Aside([]byte(command))
	n.chatterTo = from + int64(len(command)) // if a write slipped in, the end is not here
}

// Written returns the offset that a replica must reach to have every write and message so far.
func (n *Node) Written() int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	if end := n.offset(); end != n.chatterTo {
		return end
	}
	return n.chatterFrom
}

// Holders counts replicas.
type Holders struct{ Applied, Synced int }

// Holders counts those that have applied the stream up to an offset, and those that have synced that much to disk.
func (n *Node) Holders(offset int64) (h Holders) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.replicas {
		if r.holds(offset) {
			h.Applied++
		}
		if r.holds(offset) && r.synced >= offset {
			h.Synced++
		}
	}
	return h
}

func (r *Replica) holds(offset int64) bool {
	return r.stage == Online && r.hasAcked && r.acked >= offset
}

// When asks the replicas to acknowledge, and is [await.Set.When] for a test that is tried after each answer.
func (n *Node) When(test func() bool, end func()) (cancel func()) {
	n.mu.Lock()
	n.chatter(getAck)
	for _, r := range n.replicas {
		r.awaited.Store(true)
	}
	n.mu.Unlock()
	return n.waiters.When(test, end)
}
