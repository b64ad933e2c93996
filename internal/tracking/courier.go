package tracking

import (
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/push"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// channel is the one that invalidations seem to come from in RESP2.
const channel = "__redis__:invalidate"

// A courier encodes invalidations, and takes them to where their followers want them.
type courier struct {
	press            *push.Press
	keys, everything notice
	brokenRedirect   push.Head
}

// A notice is the start of an invalidation. RESP2 can carry one only to a subscriber that it was redirected to.
type notice struct{ toSubscriber, toOther push.Head }

func newNotice(asMessage, asPush *push.Head) notice {
	return notice{push.Head{RESP2: asMessage.RESP2, RESP3: asPush.RESP3}, push.Head{RESP3: asPush.RESP3}}
}

func newCourier(press *push.Press) courier {
	asMessage, asPush := push.NewHead(3, "message", channel), push.NewHead(2, "invalidate")
	return courier{
		press:          press,
		keys:           newNotice(asMessage, asPush),
		everything:     newNotice(asMessage.WithNull(), asPush.WithNull()),
		brokenRedirect: push.Head{RESP3: push.NewHead(2, "tracking-redir-broken").RESP3},
	}
}

// invalidate tells followers that a client, or none if by is 0, has changed a key.
func (c *courier) invalidate(name []byte, followers []*Follower, by int64, needs journal.Offset) {
	body := c.list(name)
	defer body.Release()
	for _, f := range followers {
		if !f.ignores(by) {
			c.send(f, &c.keys, body, needs)
		}
	}
}

func (c *courier) list(names ...[]byte) *push.Body {
	size := resp.BulkOverhead
	for _, name := range names {
		size += len(name) + resp.BulkOverhead
	}
	body := c.press.NewBody(size)
	body.Bytes = resp.AppendArray(body.Bytes, len(names))
	for _, name := range names {
		body.Bytes = resp.AppendBulk(body.Bytes, name)
	}
	return body
}

func (c *courier) send(f *Follower, n *notice, body *push.Body, needs journal.Offset) {
	if f.HasLeft() {
		return
	}
	to := f.options.Load().Redirect
	switch {
	case to.ID == 0:
		f.self.Inbox.Post(push.Message{Head: &n.toOther, Body: body}, needs)
	case to.Inbox.PostWhile(to.Subscribed, push.Message{Head: &n.toSubscriber, Body: body}, needs):
	case to.Inbox.Post(push.Message{Head: &n.toOther, Body: body}, needs):
	default:
		f.broken.Store(true)
		id := c.press.NewBody(resp.BulkOverhead)
		defer id.Release()
		id.Bytes = resp.AppendInt(id.Bytes, to.ID)
		f.self.Inbox.Post(push.Message{Head: &c.brokenRedirect, Body: id}, needs)
	}
}
