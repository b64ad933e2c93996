package replication

import (
	"context"
	"errors"
	"sync"
)

var errShutdownAborted = errors.New("the shutdown was aborted")

// A drain is the start of a shutdown.
type drain struct {
	abort  context.CancelFunc // nil once the wait is over
	hurry  context.CancelFunc
	resume func()
}

// Drain stops the data from changing, so that the last snapshot is where the links can resume after a restart.
// Unless it is told not to, a primary then waits for its replicas to catch up. If the shutdown fails, the caller resumes.
func (n *Node) Drain(now bool) (resume func(), err error) {
	aborted, abort := context.WithCancel(context.Background())
	defer abort()
	ctx, hurry := context.WithTimeout(aborted, n.settings().ShutdownTimeout)
	defer hurry()
	d := &drain{abort: abort, hurry: hurry}
	if n.startDrain(d, now) {
		n.awaitReplicas(ctx, func() bool { return n.laggards() == 0 })
	}
	n.mu.Lock()
	d.abort = nil
	if laggards := n.laggards(); laggards > 0 && aborted.Err() == nil {
		n.Log.Warn("Shutting down before some replicas have caught up", "replicas", laggards)
	}
	n.mu.Unlock()
	resume = sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if d.resume(); n.draining == d {
			n.draining = nil
		}
	})
	if aborted.Err() != nil {
		resume()
		return resume, errShutdownAborted
	}
	return resume, nil
}

// startDrain reports whether there are replicas to wait for.
func (n *Node) startDrain(d *drain, now bool) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if now && n.draining != nil {
		n.draining.hurry()
	}
	switch t := n.term; {
	case n.primary.IsSet() && t != nil && t.primary.IsSet() && n.link.State != Stopped:
		t.cancel()
		n.draining = d // so that it is not made a primary meanwhile
		d.resume = func() {
			if n.term == t {
				n.follow(t.primary)
			}
		}
	case n.leads:
		n.draining, d.resume = d, n.Host.HoldWrites()
		return !now && n.laggards() > 0
	default:
		d.resume = func() {}
	}
	return false
}

func (n *Node) laggards() (count int) {
	for _, r := range n.replicas {
		if n.leads && r.acks && r.stage == Online && !r.holds(n.offset()) {
			count++
		}
	}
	return count
}

// AbortShutdown calls off a shutdown that is waiting for replicas, and reports whether there was one.
func (n *Node) AbortShutdown() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	waits := n.draining != nil && n.draining.abort != nil
	if waits {
		n.draining.abort()
	}
	return waits
}
