package command

import "github.com/sorrel-db/sorrel/internal/resp"

// A topic is what one command says of another, or of nothing in particular.
type topic struct{ asker, subject *Spec }

// Recall writes a reply that follows from the command table alone: from the call's command, and from a subject,
// which may be nil. Clients ask for these as they connect, so each is composed only once.
func (c *Call) Recall(subject *Spec, compose func(out *resp.Writer)) {
	c.Tx.Spend(c.Server.memos.Write(c.Out, topic{c.Spec, subject}, compose))
}
