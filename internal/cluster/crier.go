package cluster

import (
	"context"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/cluster/bus"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/pubsub"
)

// A crier takes published messages to the other nodes, in order, and each only once the gate would let it out.
// A publisher pays for one copy, however many nodes there are.
type crier struct {
	*node
	journal *journal.Journal
	queue   *bus.Outbox[cry]
	era     atomic.Uint64 // only the cries of the present one are sent
}

type cry struct {
	message bus.Message
	sharded bool
	needs   journal.Offset
	era     uint64
}

func newCrier(n *node, j *journal.Journal) *crier {
	return &crier{node: n, journal: j, queue: bus.NewOutbox[cry]()}
}

// DropMessages implements [server.ClusterNode].
func (n *node) DropMessages() { n.crier.era.Add(1) }

// prepare implements [command.Server.Broadcast].
func (c *crier) prepare(kind pubsub.Kind, channel, payload []byte) (post func(journal.Offset)) {
	o, sharded := c.outlook.Load(), kind == pubsub.ShardChannel
	if len(o.state.Nodes) == 1 || o.Forgotten || sharded && len(o.state.ShardOf(o.self).Nodes()) == 1 {
		return func(journal.Offset) {}
	}
	message, era := bus.NewMessage(kind, channel, payload), c.era.Load()
	return func(needs journal.Offset) { c.put(cry{message, sharded, needs, era}) }
}

func (c *crier) put(next cry) {
	if !c.queue.Put(next, len(next.message), c.links.Load().MessageLimit) {
		c.bus.Counts.MessagesDropped.Add(1)
	}
}

func (c *crier) run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.queue.Filled():
		}
		for cries := c.queue.Take(); len(cries) > 0; cries = c.sendSafe(cries) {
			// A failed disk holds back no message.
			if _ = c.router.AwaitSafety(ctx, cries[0].needs); ctx.Err() != nil {
				return
			}
		}
	}
}

// sendSafe returns the cries from the first that must still wait.
func (c *crier) sendSafe(cries []cry) (rest []cry) {
	var forAll, forShard []bus.Message
	for safe := c.journal.Safe(); len(cries) > 0 && cries[0].needs <= safe; cries = cries[1:] {
		if cries[0].era != c.era.Load() {
			continue
		}
		if forShard = append(forShard, cries[0].message); !cries[0].sharded {
			forAll = append(forAll, cries[0].message)
		}
	}
	o := c.outlook.Load()
	own := o.state.Node(o.self)
	for _, other := range o.state.Nodes {
		switch {
		case other == own || other.Failed:
		case other.Shard == own.Shard:
			c.bus.Publish(peerAt(other.Name, other.Address), forShard)
		default:
			c.bus.Publish(peerAt(other.Name, other.Address), forAll)
		}
	}
	return cries
}
