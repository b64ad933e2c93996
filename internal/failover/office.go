package failover

import (
	"slices"
	"time"
)

const (
	// relinkGrace is how long a member may be without a link, as it is just after an appointment.
	relinkGrace = 250 * time.Millisecond
	// A lease is short of the timeout by one part in driftShare, for clocks that run at different rates.
	driftShare      = 16
	beatsPerTimeout = 8
	maxBeatInterval = time.Second
)

// An office is what a primary knows during one epoch.
type office struct {
	view      View
	followers []*follower
	beats     []beat // oldest first
	// wish is fixed until the view changes, since any controller that has heard it may yet commit it.
	wish []Member
}

// A beat is a heartbeat in the journal. Whoever acknowledges it was still following when it was written.
type beat struct {
	at     Instant
	offset int64
}

type follower struct {
	Member
	linked     bool
	unlinkedAt Instant
	acked      int64
	confirmed  Instant // of the last beat that it acknowledged
	// counted says that writes wait for it. It holds all that did not once it reaches proof.
	counted bool
	proof   int64
}

func newOffice(now Instant, view View) *office {
	o := new(office)
	for _, m := range view.InSync {
		if m.Peer != view.Primary.Peer {
			o.followers = append(o.followers, &follower{Member: m, unlinkedAt: now, confirmed: never, counted: true})
		}
	}
	return o
}

func (o *office) adopt(view View) {
	for _, f := range o.followers {
		if o.view.IsInSync(f.Peer) && !view.IsInSync(f.Peer) {
			f.counted = false
		}
	}
	o.view, o.wish = view, nil
}

func (o *office) find(p Peer) *follower {
	if i := slices.IndexFunc(o.followers, func(f *follower) bool { return f.Peer == p }); i >= 0 {
		return o.followers[i]
	}
	return nil
}

func (o *office) acknowledged(m Member, offset int64) {
	f := o.find(m.Peer)
	if f == nil {
		f = &follower{Member: m, confirmed: never}
		o.followers = append(o.followers, f)
	}
	f.linked, f.acked = true, max(f.acked, offset)
	for _, b := range slices.Backward(o.beats) {
		if b.offset <= f.acked {
			f.confirmed = b.at
			break
		}
	}
}

func (o *office) unlinked(now Instant, p Peer) {
	if f := o.find(p); f != nil && f.linked {
		f.linked, f.unlinkedAt = false, now
	}
}

// mayBeMember reports whether a follower is in the set, or may be without the primary knowing.
func (o *office) mayBeMember(f *follower) bool {
	return o.view.IsInSync(f.Peer) || includes(o.wish, f.Peer)
}

func (o *office) leaseLength() time.Duration { return o.view.Timeout - o.view.Timeout/driftShare }

// lag returns the age of the oldest beat that a follower has not acknowledged.
func (o *office) lag(now Instant, f *follower) time.Duration {
	for _, b := range o.beats {
		if b.offset > f.acked {
			return now - b.at
		}
	}
	return 0
}

// hasFailed gives up on a follower early enough for it to be dropped before the lease ends.
func (o *office) hasFailed(now Instant, f *follower) bool {
	return !f.linked && now-f.unlinkedAt > relinkGrace || o.lag(now, f) > o.view.Timeout/2
}

func (o *office) tick(now Instant) (beat bool) {
	interval := min(o.view.Timeout/beatsPerTimeout, maxBeatInterval)
	for _, f := range o.followers {
		switch {
		case o.mayBeMember(f):
		case !f.linked || o.hasFailed(now, f) || !o.view.admits(f.Addr):
			f.counted = false
		case !f.counted && o.lag(now, f) <= interval:
			f.counted, f.proof = true, Unlimited
		}
		beat = beat || f.counted && f.proof == Unlimited
	}
	o.followers = slices.DeleteFunc(o.followers, func(f *follower) bool { return !f.linked && !f.counted })
	if o.view.Handover || len(o.followers) == 0 {
		return false
	}
	return beat || len(o.beats) == 0 || now-o.beats[len(o.beats)-1].at >= interval
}

func (o *office) beat(at Instant, offset int64) {
	for len(o.beats) > 1 && at-o.beats[1].at > o.view.Timeout {
		o.beats = o.beats[1:]
	}
	o.beats = append(o.beats, beat{at, offset})
	for _, f := range o.followers {
		f.proof = min(f.proof, offset)
	}
}

// limit is the in-sync rule.
func (o *office) limit() int64 {
	limit := int64(Unlimited)
	for _, f := range o.followers {
		if f.counted {
			limit = min(limit, f.acked)
		}
	}
	return limit
}

func (o *office) leaseEnd() Instant {
	end := Forever
	for _, f := range o.followers {
		if o.mayBeMember(f) {
			end = min(end, f.confirmed+o.leaseLength())
		}
	}
	return end
}

func (o *office) makeWish(now Instant) []Member {
	if o.wish != nil {
		return o.wish
	}
	wish, differs := []Member{o.view.Primary}, false
	for _, f := range o.followers {
		belongs := f.counted && f.acked >= f.proof && !o.hasFailed(now, f) && o.view.admits(f.Addr)
		if belongs {
			wish = append(wish, f.Member)
		}
		differs = differs || belongs != o.view.IsInSync(f.Peer)
	}
	if differs {
		o.wish = wish
	}
	return o.wish
}
