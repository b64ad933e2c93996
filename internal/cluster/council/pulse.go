package council

import (
	"encoding/binary"
	"slices"
	"time"

	"go.etcd.io/raft/v3"

	"github.com/sorrel-db/sorrel/internal/failover"
)

const (
	pulsesPerTimeout = 4
	// maxPulseInterval keeps a report fresh enough for a controller.
	maxPulseInterval = 750 * time.Millisecond
)

// A Pulse tells a voter that a node is there, and asks the leader for an [Echo].
type Pulse struct {
	Serial  uint64
	Sent    failover.Instant
	Urgent  bool     `json:",omitzero"`
	Report  *Report  `json:",omitzero"`
	Opinion *Opinion `json:",omitzero"` // a voter's
}

// An Echo says that the newest state, at some time after a pulse was sent, had a version.
type Echo struct {
	Serial  uint64
	Sent    failover.Instant
	Version uint64
}

// A Report is a [failover.Report] without what a voter knows anyway.
type Report struct {
	Boot    string
	Shard   string
	Version uint64
	failover.Facts
	Wish    []failover.Member `json:",omitzero"`
	Settled bool              `json:",omitzero"`
}

type pulser struct {
	at       failover.Instant // of the last pulse
	urgent   bool             // the next is due at once
	gossipAt failover.Instant
	echo     Echo   // one that waits for the state to catch up
	echoed   uint64 // the serial of the last pulse whose echo the state has reached
}

// Report takes the agent's answer to the [Council.Order].
func (c *Council) Report(now failover.Instant, r failover.Report) {
	next := &Report{r.Boot, r.View.Group, r.View.Version, r.Facts, r.Wish, r.Settled}
	next.Following, next.Replicas = "", nil
	// What it has brought from another shard must not pass for a fuller copy of this one's data.
	isMember := slices.ContainsFunc(r.View.InSync, func(m failover.Member) bool { return m.Addr == c.Card.Name })
	switch {
	case c.Home == next.Shard || next.Shard == "":
	case isMember || next.Linked:
		c.Home, c.dirty = next.Shard, true
	default:
		next.Offset, next.Logged = 0, false
	}
	// An offset is news only while a replica draws level.
	if old := c.report; old == nil || old.Shard != next.Shard || old.Version != next.Version || old.Settled != next.Settled ||
		len(old.Wish) != len(next.Wish) || old.Linked != next.Linked || old.Priority != next.Priority || r.View.Handover && old.Offset != next.Offset {
		c.pulse.urgent = true
	}
	c.report, c.reportedAt = next, now
}

func (c *Council) pulseInterval() time.Duration {
	return min(min(c.Card.Timeout, c.Order().View.Timeout)/pulsesPerTimeout, maxPulseInterval)
}

// isAdrift reports whether the last few pulses have had no echo.
func (c *Council) isAdrift(now failover.Instant) bool {
	return now-c.touchedAt > 2*c.pulseInterval()+resendInterval
}

func (c *Council) sendPulse(now failover.Instant) {
	// Half a tick early is nearer the mark than the next tick.
	if !c.pulse.urgent && now-c.pulse.at < c.pulseInterval()-TickInterval/2 {
		return
	}
	adrift := c.isAdrift(now)
	p := &Pulse{Serial: c.nextSerial(), Sent: now, Urgent: c.pulse.urgent || adrift}
	if now-c.reportedAt <= memory/2 {
		p.Report = c.report
	}
	if c.watch != nil {
		p.Opinion = c.watch.own
	}
	c.pulse.at, c.pulse.urgent = now, false
	var to []uint64
	for _, v := range c.voters {
		to = append(to, v.ID)
	}
	for _, id := range [...]uint64{c.leader, c.hint} {
		if id != 0 && !slices.Contains(to, id) {
			to = append(to, id)
		}
	}
	for _, id := range to {
		c.send(now, id, Message{Pulse: p})
	}
	if adrift && now >= c.pulse.gossipAt {
		c.pulse.gossipAt = now + resendInterval
		c.gossip(now)
	}
}

func (c *Council) hearPulse(now failover.Instant, from uint64, p *Pulse) {
	if c.watch != nil {
		c.observe(now, from, p)
	}
	if ch := c.chair; ch != nil {
		if ch.unconfirmed = append(ch.unconfirmed, owed{from, Echo{Serial: p.Serial, Sent: p.Sent}}); p.Urgent {
			ch.review, ch.confirm = true, true
		}
	}
}

// An owed is an echo that the leader has yet to send.
type owed struct {
	to uint64
	Echo
}

// confirmLead asks a majority whether this node still leads, for all the pulses that have come since it last did.
func (c *Council) confirmLead(now failover.Instant) {
	ch := c.chair
	if !ch.confirm || len(ch.unconfirmed) == 0 || len(ch.confirming) > 0 && now-ch.askedAt < memory {
		return
	}
	ch.question = c.nextSerial()
	ch.confirming, ch.unconfirmed, ch.confirm, ch.askedAt = ch.unconfirmed, nil, false, now
	c.log.ReadIndex(binary.BigEndian.AppendUint64(nil, ch.question))
}

func (c *Council) echo(now failover.Instant, confirmed []raft.ReadState) {
	for _, read := range confirmed {
		if ch := c.chair; ch != nil && len(read.RequestCtx) == 8 && binary.BigEndian.Uint64(read.RequestCtx) == ch.question {
			for _, o := range ch.confirming {
				o.Version = c.state.Version
				c.send(now, o.to, Message{Echo: &o.Echo})
			}
			ch.confirming = nil
		}
	}
}

func (c *Council) hearEcho(e Echo) {
	if e.Serial>>runShift == c.Run && e.Serial > c.pulse.echo.Serial {
		c.pulse.echo = e
		c.acceptEcho()
	}
}

func (c *Council) acceptEcho() {
	if e := c.pulse.echo; e.Serial > c.pulse.echoed && e.Version <= c.state.Version {
		c.pulse.echoed, c.touchedAt = e.Serial, e.Sent
		c.prune()
	}
}
