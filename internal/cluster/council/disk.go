package council

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
	"github.com/sorrel-db/sorrel/internal/failover/raftlog"
)

const (
	diskFormat = 1
	// logSlack is how many entries a member may lag by without needing a snapshot.
	logSlack = 32
	// A serial number has the run above this bit, so that it rises across restarts.
	runShift = 40
)

// A disk is what a node keeps across restarts.
type disk struct {
	Format          int
	Card            topology.Card
	Run             uint64 // counts the starts
	GroupID, Secret string
	Home            string `json:",omitzero"` // the shard whose data the node last had
	Log             []byte
	Book            []topology.Card `json:",omitempty"` // cards that are newer than the state's
	Intent          *intent         `json:",omitzero"`
	Forgotten       *topology.State `json:",omitzero"` // the last state that had the node, once the cluster has not
}

func (c *Council) encode() (data []byte, err error) {
	stored := c.disk
	stored.Format = diskFormat
	if stored.Log, err = c.log.Record(); err != nil {
		return nil, err
	}
	return json.Marshal(stored)
}

func (c *Council) resume(now failover.Instant, stored []byte) error {
	if err := json.Unmarshal(stored, &c.disk); err != nil {
		return fmt.Errorf("the cluster's state is damaged: %w", err)
	}
	if c.Format != diskFormat {
		return fmt.Errorf("the cluster's state has format %d, and this version reads %d", c.Format, diskFormat)
	}
	g, err := c.openGroup(c.Log)
	if err != nil {
		return err
	}
	c.Log = nil
	c.startRun(c.Run + 1)
	if c.Intent != nil {
		c.Intent.since = now
	}
	return c.enter(now, g)
}

// openGroup replays a record, whose state must have this node.
func (c *Council) openGroup(record []byte) (g group, err error) {
	g = group{machine: new(machine), members: map[uint64]*topology.Node{}, peers: map[uint64]*peer{}, pulse: pulser{at: never}}
	if c.Card.ID == 0 {
		return g, errors.New("the cluster's state has no ID for this node")
	}
	if g.log, err = raftlog.Open(c.Card.ID, g.machine, logSlack, record); err != nil {
		return g, err
	}
	if g.machine.state != nil {
		_, err = g.log.Drain()
	}
	if g.state = c.Forgotten; g.state == nil {
		g.state = g.machine.state
	}
	if err == nil && (g.state == nil || g.state.Node(c.Card.Name) == nil || g.state.Node(c.Card.Name).ID != c.Card.ID) {
		err = errors.New("the cluster's state lacks this node")
	}
	return g, err
}

func (c *Council) enter(now failover.Instant, g group) error {
	c.group, c.dirty = g, true
	if c.Forgotten != nil {
		return nil
	}
	if c.adopt(now, g.state); len(c.voters) == 1 && c.watch != nil {
		return c.log.Campaign()
	}
	return nil
}

// makeUpForRollback moves the node's counters past those in the state, which are ahead if its disk came from a backup.
func (c *Council) makeUpForRollback() {
	self := c.members[c.Card.ID]
	if self.Receipt.Serial > c.serial {
		c.startRun(self.Receipt.Serial>>runShift + 1)
	}
	if self.Edition >= c.Card.Edition && self.Card != c.Card && c.Card.IP != "" {
		c.Card.Edition, c.dirty = self.Edition+1, true
	}
}

func (c *Council) startRun(run uint64) { c.Run, c.serial, c.dirty = run, run<<runShift, true }

// reopen starts over from the log as a restart would, and so ends a term as the leader.
func (c *Council) reopen(now failover.Instant) error {
	record, err := c.log.Record()
	if err != nil {
		return err
	}
	g, err := c.openGroup(record)
	if err != nil {
		return err
	}
	return c.enter(now, g)
}

// found starts a group of one under a fresh ID, from a state that has only this node.
func (c *Council) found(now failover.Instant, from *topology.State) error {
	c.Card.ID = binary.BigEndian.Uint64(c.random(8))>>11 + 1 // exact in any reader of JSON
	c.Card.Edition++
	c.GroupID, c.Secret = hex.EncodeToString(c.random(8)), hex.EncodeToString(c.random(32))
	c.Book, c.Intent, c.Forgotten = nil, nil, nil
	state := *from
	state.Nodes = []*topology.Node{{Card: c.Card, Shard: from.Shards[0].ID(), Voter: true}}
	g, err := c.openGroup(raftlog.Founding((&machine{&state}).Snapshot(), c.Card.ID))
	if err != nil {
		return err
	}
	return c.enter(now, g)
}

// Reset makes the node a group of one, without slots. A hard reset also gives it a new name, and zero epochs.
// To the group that it leaves, it has died.
func (c *Council) Reset(now failover.Instant, hard bool) error {
	current, own := c.state.CurrentEpoch, c.state.ShardOf(c.Card.Name).ConfigEpoch
	if hard {
		c.Card.Name, current, own = c.randomName(), 0, 0
	}
	state := topology.Found(c.Card, c.boot, c.randomName())
	state.CurrentEpoch, state.Shards[0].ConfigEpoch = current, own
	c.abandonRequests(ErrNoQuorum)
	for _, m := range slices.Clone(c.meetings) {
		c.endMeeting(m, ErrUnanswered)
	}
	c.out.Send, c.report = nil, nil
	return c.found(now, state)
}

func (c *Council) random(n int) []byte {
	b := make([]byte, n)
	_, _ = io.ReadFull(c.entropy, b)
	return b
}

func (c *Council) randomName() string { return hex.EncodeToString(c.random(20)) }

func (c *Council) nextSerial() uint64 {
	c.serial++
	return c.serial
}

// A machine is the state that the log replicates.
type machine struct{ state *topology.State }

// Snapshot implements [raftlog.Machine].
func (m *machine) Snapshot() []byte {
	data, _ := json.Marshal(m.state) // it has only strings and numbers
	return data
}

// Restore implements [raftlog.Machine].
func (m *machine) Restore(snapshot []byte) error {
	m.state = new(topology.State)
	if err := json.Unmarshal(snapshot, m.state); err != nil {
		return err
	}
	return m.state.Check()
}

// Apply implements [raftlog.Machine]. The leader knew what each entry would do to the members, so each takes effect.
func (m *machine) Apply(entry []byte) (bool, error) {
	var p topology.Proposal
	if err := json.Unmarshal(entry, &p); err != nil {
		return false, err
	}
	m.state = m.state.Commit(p)
	return true, nil
}
