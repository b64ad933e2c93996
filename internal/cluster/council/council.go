// Package council is one node's part in the Raft group that commits a cluster's [topology.State].
//
// A [Council] reads no clock and does no I/O. After any calls that change it, its shell calls [Council.Flush],
// stores what it is given, and only then acts on the rest.
//
// Up to five nodes vote, and the others learn. Every node sends the voters a slow pulse with its agent's report,
// and another when that changes. Each voter runs a [failover.Controller] for each shard, and the leader commits what
// its own decide. The leader echoes a pulse once a majority has confirmed that it still leads. That echo
// is the read barrier, and the proof that a node is in touch. Raft's heartbeats go only to voters and to learners that lag.
//
// A node starts as a group of one, and joins another's with its shard. Members are known by ID,
// and pass on each other's newer addresses outside the log, so that a majority can form to commit them.
package council

import (
	"cmp"
	"io"
	"time"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/raftlog"
)

const (
	// TickInterval is how often the shell calls [Council.Tick].
	TickInterval = 50 * time.Millisecond
	// MinTimeout is the shortest node timeout. A shorter one is raised to it.
	MinTimeout = 5 * TickInterval
	// From this node timeout on, Raft ticks half as often, and so waits twice as long for a leader.
	calmTimeout = 4 * time.Second
	// resendInterval is how long a request or a barrier waits for its answer before it is sent again.
	resendInterval = 4 * TickInterval
	// memory is how long a report, an opinion or a request counts after it came.
	memory = time.Second

	never = -failover.Forever / 2
)

// Options are what a council needs of its node.
type Options struct {
	Name    string // for a node that has stored nothing; a random one if empty
	Boot    string // names this run of the process
	Address topology.Address
	Timeout time.Duration
	Random  io.Reader // for names and the secret; it must not fail
}

// Output is what a council asks of its shell, in this order.
type Output struct {
	Store    []byte // unless nil, all that [New] needs after a restart
	Send     []Envelope
	Outcomes []Outcome
	Notices  []string // for the log
}

// A Council is not safe for concurrent use.
type Council struct {
	disk
	boot    string
	entropy io.Reader
	dirty   bool // the disk has changed
	out     Output
	ticks   uint64
	pace    pace
	serial  uint64 // of the last ticket, pulse or proposal

	report     *Report // the agent's last
	reportedAt failover.Instant
	touchedAt  failover.Instant // when it sent the last pulse that was echoed
	requests   []*request
	meetings   []*meeting

	group
}

// A group is what a node starts afresh when it founds or joins one.
type group struct {
	log     *raftlog.Log
	machine *machine
	state   *topology.State // the machine's, unless that has forgotten this node
	members map[uint64]*topology.Node
	voters  []failover.Voter
	leader  uint64
	hint    uint64 // whom another node takes for the leader
	peers   map[uint64]*peer
	pulse   pulser
	watch   *watch // nil unless it votes
	chair   *chair // nil unless it leads

	applicants []applicant
	gossiped   int // how often it has asked for addresses
}

// New returns a council that resumes from what it stored. Without that, it founds a group of one.
func New(now failover.Instant, opts Options, stored []byte) (*Council, error) {
	c := &Council{boot: opts.Boot, entropy: opts.Random, touchedAt: never}
	var err error
	if len(stored) == 0 {
		c.startRun(1)
		c.Card.Name = cmp.Or(opts.Name, c.randomName())
		c.Configure(opts.Address, opts.Timeout)
		err = c.found(now, topology.Found(c.Card, c.boot, c.randomName()))
	} else if err = c.resume(now, stored); err == nil {
		c.Configure(opts.Address, opts.Timeout)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Name returns the node's name.
func (c *Council) Name() string { return c.Card.Name }

// Group returns the ID of the node's group, and the secret that its members share.
func (c *Council) Group() (id, secret string) { return c.GroupID, c.Secret }

// State returns the newest committed state. It may not have been stored until the next flush.
func (c *Council) State() *topology.State { return c.state }

// Configure changes the node's address or its timeout.
func (c *Council) Configure(addr topology.Address, timeout time.Duration) {
	if timeout = max(timeout, MinTimeout); addr != c.Card.Address || timeout != c.Card.Timeout {
		c.Card.Address, c.Card.Timeout = addr, timeout
		c.Card.Edition++
		c.dirty, c.pulse.urgent = true, true
	}
}

// Order returns what to tell the node's agent.
func (c *Council) Order() failover.Order {
	return failover.Order{View: c.state.ShardOf(c.Card.Name).View}
}

// Tick moves time on.
func (c *Council) Tick(now failover.Instant) {
	c.ticks++
	c.tickMeetings(now)
	if c.Forgotten != nil {
		return
	}
	beats := c.Card.Timeout < calmTimeout || c.ticks%2 == 0
	if beats && c.pace.allowsBeat(now, c.Card.Timeout) {
		c.log.Tick()
	}
	if c.chair != nil {
		c.chair.review, c.chair.confirm = true, c.chair.confirm || beats
	}
	c.formOpinion(now)
}

// Flush does all that can be done now. An error is the end of the council.
func (c *Council) Flush(now failover.Instant) (Output, error) {
	for busy := true; busy; busy = c.log.HasReady() {
		if err := c.drain(now); err != nil {
			return Output{}, err
		}
		c.pursueRequests(now)
		if c.Forgotten == nil {
			c.sendPulse(now)
			c.preside(now)
		}
	}
	out := c.out
	c.out = Output{}
	if !c.dirty {
		return out, nil
	}
	var err error
	out.Store, err = c.encode()
	c.dirty = false
	return out, err
}

// drain does what Raft has ready, and follows up on it.
func (c *Council) drain(now failover.Instant) error {
	work, err := c.log.Drain()
	if err != nil {
		return err
	}
	c.dirty = c.dirty || work.Changed
	if next := c.machine.state; next != c.state && c.Forgotten == nil {
		c.adopt(now, next)
	}
	if c.Forgotten != nil {
		return nil
	}
	c.followLeader(now)
	c.echo(now, work.Reads)
	c.acceptEcho()
	return c.sendRaft(now, work.Messages)
}

// adopt moves on to a state, unless that has forgotten this node.
func (c *Council) adopt(now failover.Instant, next *topology.State) {
	if self := next.Node(c.Card.Name); self == nil || self.ID != c.Card.ID {
		c.dismiss()
		return
	}
	c.narrate(c.state, next)
	c.state = next
	clear(c.members)
	c.voters = nil
	for _, n := range next.Nodes {
		if c.members[n.ID] = n; n.Voter {
			c.voters = append(c.voters, failover.Voter{ID: n.ID})
		}
	}
	c.makeUpForRollback()
	c.updateWatch(now)
	c.welcomeApplicants(now)
	if c.chair != nil {
		c.chair.review = true
	}
}

// dismiss silences a node that has been forgotten. It keeps its role, as a reset expects.
func (c *Council) dismiss() {
	c.Forgotten, c.dirty = c.state, true
	c.leader, c.watch, c.chair, c.touchedAt = 0, nil, nil, never
	c.notef("The cluster has forgotten this node; CLUSTER RESET lets it join again")
}

func (c *Council) followLeader(now failover.Instant) {
	if leader := c.log.BasicStatus().Lead; leader != c.leader {
		c.leader, c.chair = leader, nil
		c.pulse.urgent = c.pulse.urgent || leader != 0
		if leader == c.Card.ID {
			c.chair = &chair{since: now, review: true}
		}
	}
}

// Resign has another voter lead, if this one does. It spares the cluster an election when the node is about to stop.
func (c *Council) Resign(now failover.Instant) {
	for _, v := range c.voters {
		if c.chair != nil && v.ID != c.Card.ID && c.isFollowing(now, c.members[v.ID]) {
			c.log.TransferLeader(v.ID)
			return
		}
	}
}

func (c *Council) isAlone() bool { return len(c.state.Nodes) == 1 }
