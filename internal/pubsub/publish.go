package pubsub

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// An audience is a topic's subscribers at some moment.
type audience struct {
	head          *push.Head
	subscriptions []*subscription
}

// Publish posts a message to the subscribers of a Channel and of the patterns that match it, or to those of a
// ShardChannel, and counts them. It reaches none before the journal is safe up to an offset. The meter may be nil.
func (h *Hub) Publish(kind Kind, channel, payload []byte, needs journal.Offset, meter Meter) int {
	var room [4]audience
	audiences, _ := h.address(room[:0], kind, channel, payload, meter)
	if len(audiences) == 0 {
		return 0
	}
	return send(audiences, h.encode(channel, payload), needs)
}

// A Parcel is a message that has been addressed, and waits for its transaction to commit.
type Parcel struct {
	// Receivers counts the subscribers that it is for. Unless there are none, Post must be called once.
	Receivers int

	audiences []audience
	body      *push.Body
}

// Prepare is Publish but for the posting. It does all the spending.
func (h *Hub) Prepare(kind Kind, channel, payload []byte, meter Meter) (p Parcel) {
	if p.audiences, p.Receivers = h.address(nil, kind, channel, payload, meter); p.Receivers > 0 {
		p.body = h.encode(channel, payload)
	}
	return p
}

// Size returns about how much memory a parcel that has receivers holds.
func (p Parcel) Size() int {
	const overhead, perAudience = 256, 32
	return overhead + len(p.body.Bytes) + cap(p.audiences)*perAudience
}

// Post reaches those of the receivers that are still subscribed.
func (p Parcel) Post(needs journal.Offset) { send(p.audiences, p.body, needs) }

// address appends a channel's audiences, counts their members, and charges for the whole delivery.
func (h *Hub) address(audiences []audience, kind Kind, channel, payload []byte, meter Meter) (_ []audience, receivers int) {
	spend := func(bytes int) {
		if meter != nil {
			meter.Spend(bytes)
		}
	}
	include := func(t *topic) {
		if n := t.subscriptions.Len(); n > 0 {
			spend(len(t.name))
			audiences, receivers = append(audiences, audience{h.headOf(t), t.subscriptions.Members()}), receivers+n
		}
	}
	if t := h.find(kind, channel); t != nil {
		include(t)
	}
	if kind == Channel {
		for _, t := range h.patterns.Members() {
			if spend(visitCost + t.matchCost(channel)); t.matches(channel) {
				include(t)
			}
		}
	}
	if receivers > 0 {
		spend(len(channel) + len(payload) + receivers*postCost)
	}
	return audiences, receivers
}

func (h *Hub) encode(channel, payload []byte) *push.Body {
	body := h.press.NewBody(len(channel) + len(payload) + 2*resp.BulkOverhead)
	body.Bytes = resp.AppendBulk(resp.AppendBulk(body.Bytes, channel), payload)
	return body
}

// send releases the body.
func send(audiences []audience, body *push.Body, needs journal.Offset) (receivers int) {
	for _, a := range audiences {
		for _, sub := range a.subscriptions {
			if sub.inbox.PostWhile(&sub.wanted, push.Message{Head: a.head, Body: body}, needs) {
				receivers++
			}
		}
	}
	body.Release()
	return receivers
}
