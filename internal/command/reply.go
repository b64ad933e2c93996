package command

import (
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Tally replies with how many elements of the first key an event befell, and announces it if there were any.
func (c *Call) Tally(count int, event notify.Event) {
	if count > 0 {
		c.Tx.Announce(event, c.Keys[0])
	}
	c.Out.Int(int64(count))
}

// maxDraft is the most room for text that a call keeps for the next.
const maxDraft = 32 << 10

// Draft returns empty room in which to compose a text for [Call.Verbatim]. Monitoring asks for such texts without end,
// and collecting new room would cost more than filling it.
func (c *Call) Draft() []byte { return c.draft[:0] }

// Verbatim replies with a text, which it takes over.
func (c *Call) Verbatim(text []byte) {
	if c.Out.Verbatim(text); cap(text) <= maxDraft {
		c.draft = text
	}
}

// A topic is what one command says of another, or of nothing in particular.
type topic struct{ asker, subject *Spec }

// Recall writes a reply that follows from the command table alone: from the call's command, and from a subject,
// which may be nil. Clients ask for these as they connect, so each is composed only once.
func (c *Call) Recall(subject *Spec, compose func(out *resp.Writer)) {
	c.Tx.Spend(c.Server.memos.Write(c.Out, topic{c.Spec, subject}, compose))
}
