package streamcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

// A delivery hands a group's entries to one consumer, and journals that.
type delivery struct {
	group    stream.Group
	consumer stream.Consumer
	now      clock.Time
	log      restatement
}

// deliverTo notes that a consumer was seen, and makes it if it is new.
func deliverTo(c *command.Call, key int, g stream.Group, name []byte) delivery {
	d := delivery{group: g, now: c.Tx.Now(), log: restate(c, key)}
	var found bool
	if d.consumer, found = g.Consumer(name); !found {
		d.consumer = g.AddConsumer(name, d.now)
		d.log.joined(g, name)
		c.Tx.Announce(notify.XGroupCreateConsumer, c.Keys[key])
	}
	d.consumer.SetSeen(d.now)
	return d
}

// assign makes an entry pending with the consumer.
func (d *delivery) assign(id stream.ID, at clock.Time, deliveries int64) {
	p := stream.Pending{ID: id, Owner: d.consumer, Time: at, Deliveries: deliveries}
	d.group.SetPending(p)
	d.log.delivered(d.group, p)
}

// claim is assign for an entry that the consumer did not have before, which counts as activity.
func (d *delivery) claim(id stream.ID, at clock.Time, deliveries int64) {
	d.assign(id, at, deliveries)
	d.consumer.SetActive(d.now)
}

// dropIfGone reports whether an entry has left the stream, and if so ends its being pending.
func (d *delivery) dropIfGone(id stream.ID) bool {
	if d.group.Stream().Has(id) {
		return false
	}
	if d.group.Ack(id) {
		d.log.acknowledged(d.group, id)
	}
	return true
}

// oneMore counts a delivery. The greatest count marks an entry as fatal, and stays.
func oneMore(deliveries int64) int64 { return min(deliveries, math.MaxInt64-1) + 1 }

func idleTime(p stream.Pending, now clock.Time) int64 { return max(int64(now-p.Time), 0) }

// isIdle reports whether an entry has waited long enough, as one that was released always has.
func isIdle(p stream.Pending, now clock.Time, minIdle int64) bool {
	return !p.Owner.Exists() || idleTime(p, now) >= minIdle
}
