package failover

import (
	"maps"
	"slices"
	"time"
)

const (
	// PollInterval is how often a controller sends each node an order, and each voter its opinion.
	PollInterval = 100 * time.Millisecond
	// freshness is how long a report or an opinion says that its sender is there.
	freshness = time.Second
	// handoverPatience is how long a shard stands still for a replica to draw level.
	handoverPatience = 2 * time.Second
)

// An Opinion is what one controller tells the others. It also asks for a place among the voters.
type Opinion struct {
	From Voter
	// Down is the epoch whose primary it finds down, or 0.
	Down uint64
}

// A Controller watches one shard. It is not safe for concurrent use.
type Controller struct {
	self     Voter
	view     View
	since    Instant // when it learned of the epoch, or of the handover
	started  Instant
	nodes    map[string]*Sighting
	opinions map[uint64]heardOpinion
}

// A Sighting is a node's last report. Until there is one, At is when the watch began.
type Sighting struct {
	Report
	At Instant
}

type heardOpinion struct {
	Opinion
	at Instant
}

// NewController returns a controller that knows no view.
func NewController(now Instant, self Voter) *Controller {
	return &Controller{self: self, started: now, nodes: map[string]*Sighting{}, opinions: map[uint64]heardOpinion{}}
}

// View returns the newest view that the controller knows.
func (c *Controller) View() View { return c.view }

// Learn takes note of a committed view, unless it is old.
func (c *Controller) Learn(now Instant, view View) {
	if view.Version <= c.view.Version {
		return
	}
	if view.Epoch != c.view.Epoch || view.Handover != c.view.Handover {
		c.since = now
	}
	c.view = view
	maps.DeleteFunc(c.nodes, func(addr string, _ *Sighting) bool { return !slices.Contains(view.Nodes, addr) })
	for _, addr := range view.Nodes {
		if c.nodes[addr] == nil {
			c.nodes[addr] = &Sighting{At: now}
		}
	}
}

// Hear takes a node's report, and learns the view in it. A node of another group is as good as silent.
func (c *Controller) Hear(now Instant, addr string, r Report) {
	if r.View.Group != c.view.Group {
		return
	}
	c.Learn(now, r.View)
	c.See(now, addr, r)
}

// See takes a report whose view has only its group and its version.
func (c *Controller) See(now Instant, addr string, r Report) {
	if s := c.nodes[addr]; s != nil && r.View.Group == c.view.Group {
		*s = Sighting{r, now}
	}
}

// SetVoters gives a managed view its voters, of whom a majority is the quorum. It follows each [Controller.Learn].
func (c *Controller) SetVoters(voters []Voter) {
	c.view.Voters, c.view.Quorum = voters, len(voters)/2+1
}

// Sighting returns what was last heard from one of the view's nodes.
func (c *Controller) Sighting(addr string) Sighting { return *c.nodes[addr] }

// Consider takes another controller's opinion.
func (c *Controller) Consider(now Instant, o Opinion) {
	maps.DeleteFunc(c.opinions, func(id uint64, h heardOpinion) bool { return !c.view.HasVoter(id) && now-h.at > freshness })
	c.opinions[o.From.ID] = heardOpinion{o, now}
}

// Opinion returns this controller's.
func (c *Controller) Opinion(now Instant) Opinion {
	if c.IsDown(now, c.view.Primary.Addr) {
		return Opinion{From: c.self, Down: c.view.Epoch}
	}
	return Opinion{From: c.self}
}

// IsDown reports whether a node has been silent for the timeout, or is the primary and has restarted.
func (c *Controller) IsDown(now Instant, addr string) bool {
	if r := c.current(now, addr); r != nil && addr == c.view.Primary.Addr && r.Peer != c.view.Primary.Peer {
		return true
	}
	s := c.nodes[addr]
	return s != nil && now-s.At > c.view.Timeout
}

// Silence returns how long ago a voter was last heard.
func (c *Controller) Silence(now Instant, id uint64) time.Duration {
	if id == c.self.ID {
		return 0
	}
	return now - max(c.started, c.opinions[id].at)
}

// IsAbsent reports whether a voter has been silent for the timeout.
func (c *Controller) IsAbsent(now Instant, id uint64) bool {
	return c.Silence(now, id) > max(c.view.Timeout, freshness)
}

// IsAgreedDown reports whether a quorum finds the primary down, this controller among them.
func (c *Controller) IsAgreedDown(now Instant) bool {
	if !c.IsDown(now, c.view.Primary.Addr) {
		return false
	}
	agreed := 1
	for id, h := range c.opinions {
		if h.Down == c.view.Epoch && now-h.at <= freshness && c.view.HasVoter(id) {
			agreed++
		}
	}
	return agreed >= c.view.Quorum
}

// current returns a node's report if it is fresh and was made under the newest view. Only such
// a report shows that its sender came after any other run that the view names at that address.
func (c *Controller) current(now Instant, addr string) *Report {
	if s := c.nodes[addr]; s != nil && s.View.Version == c.view.Version && now-s.At <= min(freshness, c.view.Timeout) {
		return &s.Report
	}
	return nil
}

// running returns a member's current report, unless it has restarted.
func (c *Controller) running(now Instant, m Member) *Report {
	if r := c.current(now, m.Addr); r != nil && r.Peer == m.Peer {
		return r
	}
	return nil
}

// Decide returns what should follow the view, if anything. It changes the voters by one at most.
func (c *Controller) Decide(now Instant) (next View, changed bool) {
	next = c.view
	changed = c.replacePrimary(now, &next) || c.heedPrimary(now, &next) || !next.Managed && c.seatVoter(now, &next)
	return next, changed
}

// heedPrimary grants the primary's wish, and notes the replicas that it has found.
func (c *Controller) heedPrimary(now Instant, next *View) (changed bool) {
	r := c.running(now, next.Primary)
	if r == nil {
		return false
	}
	if r.Wish != nil {
		next.InSync, changed = r.Wish, true
	}
	if r.Settled && (next.Wait != 0 || next.Lease != next.Timeout) {
		next.Wait, next.Lease, changed = 0, next.Timeout, true
	}
	found := slices.Clone(r.Replicas)
	for _, m := range r.Wish {
		found = append(found, m.Addr)
	}
	for _, addr := range found {
		if !next.Managed && !slices.Contains(next.Nodes, addr) {
			next.Nodes, changed = append(slices.Clip(next.Nodes), addr), true
		}
	}
	return changed
}

// seatVoter admits a controller that has called. One that it replaces at its address goes first.
func (c *Controller) seatVoter(now Instant, next *View) bool {
	callers := []Voter{c.self}
	for _, id := range slices.Sorted(maps.Keys(c.opinions)) {
		if h := c.opinions[id]; now-h.at <= freshness {
			callers = append(callers, h.From)
		}
	}
	for _, v := range callers {
		seat := slices.IndexFunc(next.Voters, func(old Voter) bool { return old.ID == v.ID })
		rival := slices.IndexFunc(next.Voters, func(old Voter) bool { return old.ID != v.ID && old.Addr == v.Addr })
		switch {
		case rival >= 0 && c.IsAbsent(now, next.Voters[rival].ID):
			next.Voters = slices.Delete(slices.Clone(next.Voters), rival, rival+1)
		case rival < 0 && seat < 0:
			next.Voters = append(slices.Clip(next.Voters), v)
		case seat >= 0 && next.Voters[seat] != v:
			next.Voters = slices.Replace(slices.Clone(next.Voters), seat, seat+1, v)
		default:
			continue
		}
		return true
	}
	return false
}

// Forget drops the nodes that are down and not in sync, and one absent voter. It reports whether there were any.
func (c *Controller) Forget(now Instant, next *View) bool {
	before := len(next.Nodes)
	next.Nodes = slices.DeleteFunc(slices.Clone(next.Nodes), func(addr string) bool {
		return c.IsDown(now, addr) && !slices.ContainsFunc(next.InSync, func(m Member) bool { return m.Addr == addr })
	})
	absent := slices.DeleteFunc(slices.Clone(next.Voters), func(v Voter) bool { return !c.IsAbsent(now, v.ID) })
	// One that hears no majority cannot tell who is gone, and might drop a voter that the rest depend on.
	if len(absent) == 0 || 2*len(absent) >= len(next.Voters) {
		return len(next.Nodes) < before
	}
	next.Voters = slices.DeleteFunc(slices.Clone(next.Voters), func(v Voter) bool { return v == absent[0] })
	return true
}
