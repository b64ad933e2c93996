package council

import (
	"maps"
	"slices"

	"github.com/sorrel-db/sorrel/internal/cluster/topology"
	"github.com/sorrel-db/sorrel/internal/failover"
)

// An Opinion is what one voter finds wrong.
type Opinion struct {
	Silent []uint64          `json:",omitempty"` // nodes
	Down   map[string]uint64 `json:",omitempty"` // for each shard, the epoch whose primary is down
}

// A watch is a voter's eye on the nodes and the shards.
type watch struct {
	since    failover.Instant
	shards   map[string]*watchedShard
	own      *Opinion
	opinions map[uint64]*Opinion // the other voters' last
}

type watchedShard struct {
	*failover.Controller
	soundAt failover.Instant // when the leader last found it not stranded
}

// updateWatch follows a new state.
func (c *Council) updateWatch(now failover.Instant) {
	if !c.isVoter(c.Card.ID) {
		c.watch = nil
		return
	}
	if c.watch == nil {
		c.watch = &watch{since: now, shards: map[string]*watchedShard{}, own: new(Opinion), opinions: map[uint64]*Opinion{}}
	}
	w := c.watch
	maps.DeleteFunc(w.shards, func(id string, _ *watchedShard) bool { return c.state.Shard(id) == nil })
	maps.DeleteFunc(w.opinions, func(id uint64, _ *Opinion) bool { return !c.isVoter(id) })
	for _, sh := range c.state.Shards {
		if w.shards[sh.ID()] == nil {
			w.shards[sh.ID()] = &watchedShard{failover.NewController(now, failover.Voter{ID: c.Card.ID}), now}
		}
		w.shards[sh.ID()].Learn(now, sh.View)
		w.shards[sh.ID()].SetVoters(c.voters)
	}
	for _, n := range c.state.Nodes {
		p := c.peer(n.ID)
		if p.watchedAt < w.since {
			p.watchedAt = now
		}
	}
}

func (c *Council) observe(now failover.Instant, from uint64, p *Pulse) {
	if n, r := c.members[from], p.Report; n != nil && r != nil && c.watch.shards[r.Shard] != nil {
		c.watch.shards[r.Shard].See(now, n.Name, failover.Report{
			Peer: failover.Peer{Node: n.Name, Boot: r.Boot}, Facts: r.Facts, Wish: r.Wish, Settled: r.Settled,
			View: failover.View{Group: r.Shard, Version: r.Version},
		})
	}
	if p.Opinion == nil || from == c.Card.ID || !c.isVoter(from) {
		return
	}
	old := c.watch.opinions[from]
	c.watch.opinions[from] = p.Opinion
	for _, o := range [...]*Opinion{old, p.Opinion} {
		if o == nil {
			continue
		}
		for id := range o.Down {
			if sh := c.watch.shards[id]; sh != nil {
				sh.Consider(now, failover.Opinion{From: failover.Voter{ID: from}, Down: p.Opinion.Down[id]})
			}
		}
	}
}

// isSilent reports whether this voter has heard nothing from a node for its timeout.
func (c *Council) isSilent(now failover.Instant, n *topology.Node) bool {
	p := c.peer(n.ID)
	return n.ID != c.Card.ID && now-max(p.heardAt, p.watchedAt) > n.Timeout
}

// isPresent reports whether a node has missed one pulse at most.
func (c *Council) isPresent(now failover.Instant, n *topology.Node) bool {
	return n.ID == c.Card.ID || now-c.peer(n.ID).heardAt <= 2*min(n.Timeout/pulsesPerTimeout, maxPulseInterval)+TickInterval
}

// formOpinion has the other voters told at once if this one's mind has changed.
func (c *Council) formOpinion(now failover.Instant) {
	if c.watch == nil {
		return
	}
	var o Opinion
	for _, n := range c.state.Nodes {
		if c.isSilent(now, n) {
			o.Silent = append(o.Silent, n.ID)
		}
	}
	for id, sh := range c.watch.shards {
		if epoch := sh.Opinion(now).Down; epoch != 0 {
			if o.Down == nil {
				o.Down = map[string]uint64{}
			}
			o.Down[id] = epoch
		}
	}
	if own := c.watch.own; !slices.Equal(o.Silent, own.Silent) || !maps.Equal(o.Down, own.Down) {
		c.watch.own, c.pulse.urgent = new(o), true
	}
}

// isAgreedSilent reports whether a majority of the voters have lost touch with a node.
func (c *Council) isAgreedSilent(now failover.Instant, n *topology.Node) bool {
	agreed := c.accusations(now)[n.ID]
	if c.isSilent(now, n) {
		agreed++
	}
	return 2*agreed > len(c.voters)
}

// accusations counts, for each node, the other voters that have lately found it silent.
func (c *Council) accusations(now failover.Instant) map[uint64]int {
	against := map[uint64]int{}
	for voter, o := range c.watch.opinions {
		if now-c.peer(voter).heardAt <= memory {
			for _, id := range o.Silent {
				against[id]++
			}
		}
	}
	return against
}
