package failover

import (
	"cmp"
	"slices"
)

// A candidate is a node that has reported under the newest view.
type candidate struct {
	*Report
	addr string
	// whole says that it is a member, or has restarted from a member's append-only file.
	whole bool
	// proven says that it is whole, and that no loss of power can have cut its file short.
	proven bool
}

func (c candidate) member() Member { return Member{c.Peer, c.addr} }

// replacePrimary appoints a successor if one is called for and there is one.
func (c *Controller) replacePrimary(now Instant, next *View) bool {
	heir, found := c.heir(now)
	if c.IsAgreedDown(now) {
		if !found {
			heir, found = c.survivor(now)
		}
		if found {
			c.appoint(now, next, heir.member())
		}
		return found
	}
	if !next.Handover {
		return false
	}
	found = found && (next.Successor == "" || next.Successor == heir.addr)
	old, overdue := c.running(now, next.Primary), now-c.since > handoverPatience
	switch level := found && old != nil && heir.Offset >= old.Offset && c.haveMembersReported(now); {
	case level, found && overdue:
		c.appoint(now, next, heir.member())
	case overdue:
		next.Handover = false
	default:
		return false
	}
	return true
}

// appoint starts an epoch.
func (c *Controller) appoint(now Instant, next *View, heir Member) {
	// A lease need not be waited out if its holder has stood down or restarted, and inherited none.
	old := c.current(now, next.Primary.Addr)
	ended := old != nil && old.Node == next.Primary.Node && (next.Handover || old.Boot != next.Primary.Boot)
	inherited := next.Wait != 0
	if next.Appoint(heir); ended && !inherited {
		next.Wait = 0
	}
}

func (c *Controller) haveMembersReported(now Instant) bool {
	return !slices.ContainsFunc(c.view.InSync, func(m Member) bool { return c.current(now, m.Addr) == nil })
}

// heir returns the best replica of the set that has not restarted. One that was asked for is the best.
func (c *Controller) heir(now Instant) (best candidate, found bool) {
	for _, m := range c.view.InSync {
		r := c.running(now, m)
		if r != nil && m.Addr == c.view.Successor {
			return candidate{Report: r, addr: m.Addr}, true
		}
		if r == nil || m.Peer == c.view.Primary.Peer || r.Priority == 0 {
			continue
		}
		if !found || cmp.Or(cmp.Compare(r.Priority, best.Priority), cmp.Compare(best.Offset, r.Offset)) < 0 {
			best, found = candidate{Report: r, addr: m.Addr}, true
		}
	}
	return best, found
}

// survivor returns the fullest member, once all have reported and the primary has restarted.
// It returns none that would overwrite a fuller copy.
func (c *Controller) survivor(now Instant) (best candidate, found bool) {
	if !c.haveMembersReported(now) || c.running(now, c.view.Primary) != nil {
		return best, false
	}
	var members, barred []candidate
	for _, m := range c.view.InSync {
		r := c.current(now, m.Addr)
		running, logged := r.Peer == m.Peer, r.Node == m.Node && r.Logged && !r.Lapsed
		members = append(members, candidate{r, m.Addr, running || logged, running || logged && !r.Rebooted})
	}
	anyProven := slices.ContainsFunc(members, func(m candidate) bool { return m.proven })
	for _, next := range members {
		wasPrimary := next.addr == c.view.Primary.Addr
		if wasPrimary && next.whole && next.proven == anyProven && next.Offset == 0 {
			return next, true // its file does not say how long it is, but had each write before the client did
		}
		if next.Priority == 0 && !wasPrimary {
			barred = append(barred, next)
		} else if !found || next.isFuller(best) || wasPrimary && !best.isFuller(next) {
			best, found = next, true
		}
	}
	if !best.whole {
		if slices.ContainsFunc(c.view.Nodes, func(addr string) bool { return c.current(now, addr) == nil && !c.IsDown(now, addr) }) {
			return best, false // it may be fuller, and about to say so
		}
		barred = append(barred, c.reachable(now)...)
	}
	return best, !slices.ContainsFunc(barred, func(other candidate) bool { return other.isFuller(best) })
}

func (c candidate) isFuller(other candidate) bool {
	if c.whole != other.whole {
		return c.whole
	}
	if c.proven != other.proven && min(c.Offset, other.Offset) == 0 {
		return c.proven
	}
	return c.Offset > other.Offset || c.Offset == other.Offset && c.Logged && !other.Logged
}

func (c *Controller) reachable(now Instant) (all []candidate) {
	for _, addr := range c.view.Nodes {
		if r := c.current(now, addr); r != nil {
			all = append(all, candidate{Report: r, addr: addr})
		}
	}
	return all
}

// HasHeir reports whether a replica could succeed the primary with nothing lost.
func (c *Controller) HasHeir(now Instant) bool {
	_, found := c.heir(now)
	return found
}

// IsStranded reports whether the primary is down and nobody can safely succeed it.
func (c *Controller) IsStranded(now Instant) bool {
	_, found := c.survivor(now)
	return !found && c.IsAgreedDown(now) && !c.HasHeir(now)
}

// Force appoints the fullest node that can be reached, whatever it lacks. It reports whether there is one.
func (c *Controller) Force(now Instant, next *View) bool {
	var best candidate
	for _, other := range c.reachable(now) {
		if other.Priority != 0 && (best.Report == nil || other.isFuller(best)) {
			best = other
		}
	}
	if best.Report == nil {
		return false
	}
	next.InSync = nil
	c.appoint(now, next, best.member())
	return true
}
