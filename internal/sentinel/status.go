package sentinel

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sorrel-db/sorrel/internal/failover"
)

// A status is a watch at one instant, for commands and couriers. It is never changed.
type status struct {
	name    string
	order   failover.Order
	login   login
	view    failover.View // empty until there is a group
	quorum  int
	timeout time.Duration

	primary              instance
	replicas, peers      []instance
	agreedDown, stranded bool
	isVoter              bool
}

// An instance is a node or another sentinel.
type instance struct {
	failover.Facts
	addr, id string
	silence  time.Duration
	down     bool
	inSync   bool
	trouble  error
}

func (w *watch) survey(now failover.Instant) *status {
	r, view := w.record, w.seat.View()
	s := &status{
		name: w.name, order: w.seat.Order(), login: r.Settings.Login, view: view, isVoter: view.HasVoter(r.Self.ID),
		quorum: cmp.Or(view.Quorum, r.Wanted.Quorum, r.Settings.Quorum), timeout: cmp.Or(view.Timeout, r.Wanted.Timeout, r.Settings.Timeout),
	}
	if view.Group == "" {
		addr := w.seat.Nodes()[0]
		s.primary = instance{addr: addr, silence: now, trouble: w.troubles[addr]}
		return s
	}
	s.agreedDown, s.stranded = w.seat.IsAgreedDown(now), w.seat.IsStranded(now)
	for _, addr := range view.Nodes {
		seen := w.seat.Sighting(addr)
		node := instance{
			Facts: seen.Facts, addr: addr, id: seen.Boot, silence: now - seen.At,
			down: w.seat.IsDown(now, addr), inSync: view.IsInSync(seen.Peer) && seen.Following != "", trouble: w.troubles[addr],
		}
		if addr == view.Primary.Addr {
			s.primary = node
		} else if seen.Peer != view.Primary.Peer { // or it is the primary under another address
			s.replicas = append(s.replicas, node)
		}
	}
	for _, v := range view.Voters {
		if v.ID != r.Self.ID {
			s.peers = append(s.peers, instance{
				addr: v.Addr, id: v.Name, silence: w.seat.Silence(now, v.ID), down: w.seat.IsAbsent(now, v.ID), trouble: w.troubles[v.Addr],
			})
		}
	}
	return s
}

func spaced(addr string) string {
	host, port := splitAddr(addr)
	return host + " " + port
}

func (s *status) describePrimary() string {
	return fmt.Sprintf("master %s %s", s.name, spaced(s.primary.addr))
}

func (s *status) describe(kind, name, addr string) string {
	return fmt.Sprintf("%s %s %s @ %s %s", kind, name, spaced(addr), s.name, spaced(s.primary.addr))
}

// changesSince names the events that lead from another status to this one.
func (s *status) changesSince(old *status, announce func(event, detail string)) {
	toggle := func(event string, was, is bool, detail string) {
		if is && !was {
			announce("+"+event, detail)
		} else if was && !is {
			announce("-"+event, detail)
		}
	}
	if s.view.Epoch != old.view.Epoch {
		announce("+new-epoch", fmt.Sprint(s.view.Epoch))
	}
	if s.primary.addr != old.primary.addr {
		announce("+switch-master", fmt.Sprintf("%s %s %s", s.name, spaced(old.primary.addr), spaced(s.primary.addr)))
	} else {
		primary := s.describePrimary()
		toggle("sdown", old.primary.down, s.primary.down, primary)
		toggle("odown", old.agreedDown, s.agreedDown, primary)
		if s.view.Handover && !old.view.Handover {
			announce("+try-failover", primary)
		}
		if s.stranded && !old.stranded || old.view.Handover && !s.view.Handover && s.view.Epoch == old.view.Epoch {
			announce("-failover-abort-no-good-slave", primary)
		}
	}
	for _, r := range s.replicas {
		detail := s.describe("slave", r.addr, r.addr)
		was, known := findInstance(old.replicas, r.addr)
		toggle("slave", known, true, detail)
		toggle("reboot", false, was.id != "" && was.id != r.id, detail)
		toggle("sdown", was.down, r.down, detail)
		toggle("in-sync", was.inSync, r.inSync, detail)
	}
	for _, p := range s.peers {
		detail := s.describe("sentinel", p.id, p.addr)
		was, known := findInstance(old.peers, p.addr)
		toggle("sentinel", known, true, detail)
		toggle("sdown", was.down, p.down, detail)
	}
}

func findInstance(all []instance, addr string) (instance, bool) {
	if i := slices.IndexFunc(all, func(in instance) bool { return in.addr == addr }); i >= 0 {
		return all[i], true
	}
	return instance{}, false
}
