package council

import (
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

const (
	maxVoters = 5
	// maxLag is by how many versions a learner may trail and yet be made a voter.
	maxLag = 8
)

// What speaks against a voter. Each outweighs all those after it.
const (
	costFailed    = 10000
	costLeaving   = 1000
	costSameHost  = 100
	costSameShard = 10
	costNoSlots   = 1 // so that a cluster outlives the loss of all its replicas, as Redis's does
)

// seat takes one step towards an odd number of voters that are alive, and spread over hosts and shards.
// A voter is replaced by seating a better one first, after which it is the worst of too many.
func (a *agenda) seat(now failover.Instant) {
	var voters []*topology.Node
	for _, n := range a.next.Nodes {
		if n.Voter {
			voters = append(voters, n)
		}
	}
	wanted := (min(len(a.next.Nodes)-len(a.leaving), maxVoters) - 1) | 1
	worst := a.worstVoter(voters)
	rest := slices.DeleteFunc(slices.Clone(voters), func(n *topology.Node) bool { return n == worst })
	switch {
	case len(voters) < wanted:
		if best := a.bestLearner(now, voters); best != nil {
			a.decide(topology.Seat{Node: best.Name, Voter: true})
			return
		}
	case len(voters) == wanted:
		if best := a.bestLearner(now, rest); best != nil && a.cost(best, rest) < a.cost(worst, rest) {
			a.decide(topology.Seat{Node: best.Name, Voter: true})
			return
		}
	}
	if len(voters) > wanted || slices.ContainsFunc(voters, a.isLeaving) {
		a.unseat(now, worst, rest)
	}
}

// unseat makes a voter a learner, if a majority of the rest are there. The leader hands over to one of them first.
func (a *agenda) unseat(now failover.Instant, voter *topology.Node, rest []*topology.Node) {
	present := slices.DeleteFunc(slices.Clone(rest), func(n *topology.Node) bool { return !a.isFollowing(now, n) })
	switch {
	case 2*len(present) <= len(rest):
	case voter.ID != a.Card.ID:
		a.decide(topology.Seat{Node: voter.Name})
	case a.next == a.state:
		a.log.TransferLeader(present[0].ID)
	}
}

func (a *agenda) isLeaving(n *topology.Node) bool { return slices.Contains(a.leaving, n.Name) }

func (c *Council) isFollowing(now failover.Instant, n *topology.Node) bool {
	p := c.peer(n.ID)
	return n.ID == c.Card.ID || c.isPresent(now, n) && p.leader == c.Card.ID && p.version+maxLag >= c.state.Version
}

func (a *agenda) cost(n *topology.Node, beside []*topology.Node) (cost int) {
	if n.Failed {
		cost += costFailed
	}
	if a.isLeaving(n) {
		cost += costLeaving
	}
	if sh := a.next.Shard(n.Shard); sh.Primary() != n.Name || sh.Slots.Empty() {
		cost += costNoSlots
	}
	for _, other := range beside {
		if other != n && other.IP == n.IP {
			cost += costSameHost
		}
		if other != n && other.Shard == n.Shard {
			cost += costSameShard
		}
	}
	return cost
}

// worstVoter is the leader only if no other is as bad.
func (a *agenda) worstVoter(voters []*topology.Node) (worst *topology.Node) {
	most := -1
	for _, n := range voters {
		if cost := a.cost(n, voters); cost > most || cost == most && worst.ID == a.Card.ID {
			worst, most = n, cost
		}
	}
	return worst
}

func (a *agenda) bestLearner(now failover.Instant, beside []*topology.Node) (best *topology.Node) {
	least := costLeaving
	for _, n := range a.next.Nodes {
		if cost := a.cost(n, beside); !n.Voter && cost < least && a.isFollowing(now, n) {
			best, least = n, cost
		}
	}
	return best
}
