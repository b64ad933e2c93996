package council

import (
	"errors"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// The ways in which a request or a meeting fails, beside a [topology.Refusal].
var (
	ErrNoQuorum        = errors.New("no majority of the cluster's voters can be reached; nothing was changed")
	ErrUncertain       = errors.New("no majority of the cluster's voters answered in time; the change may yet take effect")
	ErrForgotten       = errors.New("the node was forgotten by its cluster, and needs CLUSTER RESET")
	ErrTwoClusters     = errors.New("both nodes already belong to clusters, which cannot be merged")
	ErrSlotsOverlap    = errors.New("both sides have some of the same slots")
	ErrTooManyMeetings = errors.New("too many nodes are being met at once")
	ErrUnanswered      = errors.New("the nodes have not met yet")
)

// A Ticket names a request or a meeting.
type Ticket uint64

// An Outcome is the one answer to a ticket. The state that is out by then reflects it.
type Outcome struct {
	Ticket  Ticket
	Err     error
	Changed bool // false if the change had nothing to do
}

// A request is proposed only when it is the first in the queue, so that one receipt for each node is enough.
type request struct {
	ticket   Ticket // a pulse with a higher serial was sent after it came
	change   topology.Change
	deadline failover.Instant
	serial   uint64 // of its proposal, once that has been sent
	sentAt   failover.Instant
	sentTo   uint64
}

// Submit asks for a change, which takes effect once at most, and after this node's earlier ones.
// A nil change is a read barrier: the state then has all that was committed before the call.
// With no patience, the request waits until its outcome is known.
func (c *Council) Submit(now failover.Instant, change topology.Change, patience time.Duration) Ticket {
	if f, is := change.(topology.Failover); is {
		f.Boot = c.bootOf(f.Node)
		change = f
	}
	r := &request{ticket: Ticket(c.nextSerial()), change: change, deadline: failover.Forever, sentAt: never}
	if patience > 0 {
		r.deadline = now + patience
	}
	c.requests = append(c.requests, r)
	return r.ticket
}

// bootOf names this run of this node, or the run of another that is in sync.
func (c *Council) bootOf(name string) string {
	if name == c.Card.Name {
		return c.boot
	}
	if sh := c.state.ShardOf(name); sh != nil {
		for _, m := range sh.View.InSync {
			if m.Addr == name {
				return m.Boot
			}
		}
	}
	return ""
}

func (c *Council) pursueRequests(now failover.Instant) {
	if c.Forgotten != nil {
		c.abandonRequests(ErrForgotten)
	}
	for len(c.requests) > 0 && c.Intent == nil && c.pursue(now, c.requests[0]) {
		c.requests = slices.Delete(c.requests, 0, 1)
	}
	c.requests = slices.DeleteFunc(c.requests, func(r *request) bool {
		if now >= r.deadline {
			c.abandon(r, ErrNoQuorum)
		}
		return now >= r.deadline
	})
}

// pursue takes a request a step further, and reports whether it has its outcome.
func (c *Council) pursue(now failover.Instant, r *request) bool {
	if receipt := c.members[c.Card.ID].Receipt; r.serial != 0 && receipt.Serial == r.serial {
		c.conclude(Outcome{r.ticket, receipt.Refusal.Err(), receipt.Changed})
		return true
	}
	// What changes nothing needs no entry, only a state that is known to be recent.
	if refusal, changes := c.rehearse(r); !changes {
		if c.pulse.echoed > uint64(r.ticket) {
			c.conclude(Outcome{Ticket: r.ticket, Err: refusal.Err()})
			return true
		}
		if now-r.sentAt >= resendInterval {
			r.sentAt, c.pulse.urgent = now, true
		}
		return false
	}
	if c.leader != 0 && now < c.inTouchUntil() && (r.sentTo != c.leader || now-r.sentAt >= resendInterval) {
		if r.serial == 0 {
			r.serial = c.nextSerial()
		}
		r.sentAt, r.sentTo = now, c.leader
		c.send(now, c.leader, Message{Proposal: &topology.Proposal{Change: r.change, Node: c.Card.Name, ID: c.Card.ID, Serial: r.serial}})
	}
	return false
}

func (c *Council) rehearse(r *request) (refusal topology.Refusal, changes bool) {
	if r.serial != 0 || r.change == nil {
		return "", r.serial != 0
	}
	next, refusal := c.state.Apply(r.change)
	return refusal, next != c.state || refusal == topology.ErrVoter
}

func (c *Council) conclude(o Outcome) { c.out.Outcomes = append(c.out.Outcomes, o) }

func (c *Council) abandon(r *request, ifUnsent error) {
	if r.serial != 0 {
		ifUnsent = ErrUncertain
	}
	c.conclude(Outcome{Ticket: r.ticket, Err: ifUnsent})
}

func (c *Council) abandonRequests(ifUnsent error) {
	for _, r := range c.requests {
		c.abandon(r, ifUnsent)
	}
	c.requests = nil
}
