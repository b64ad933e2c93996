package push

import (
	"sync"
	"sync/atomic"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	// worthAWrite is the size beyond which it saves little to wait for more.
	worthAWrite = 16 << 10
	// uncheckedSize is how much may wait before senders look at the owner's limit, which the owner enforces exactly.
	uncheckedSize = 256 << 10
	// maxSpareMessages is the most that an inbox keeps room for once it is empty.
	maxSpareMessages = 1024
)

// An Owner is the session that collects from an inbox. Any goroutine may call its methods.
type Owner interface {
	// Nudge asks it to collect soon, and Wake at once.
	Nudge()
	Wake()
	// OutputLimit returns how many bytes may wait for its client.
	OutputLimit() int64
}

// An Inbox holds one client's messages until its session collects them. It is safe for concurrent use.
type Inbox struct {
	hasMail atomic.Bool

	mu    sync.Mutex
	owner Owner // nil unless it is open
	mail  Mail

	spare []Message // the owner's
}

// Mail is the messages that were in an inbox, oldest first.
type Mail struct {
	// Size is their length in bytes.
	Size int
	// Needs is how far the journal must be safe before they leave.
	Needs journal.Offset
	// BrokenLimit is not 0 if they passed this limit. Later ones were then refused, so the client must be closed.
	BrokenLimit int64

	messages []Message
}

// Open lets the inbox take messages.
func (in *Inbox) Open(owner Owner) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.owner = owner
}

// Close drops the messages, and refuses any more.
func (in *Inbox) Close() {
	in.Open(nil)
	in.Clear()
}

// Clear drops the messages.
func (in *Inbox) Clear() {
	in.mu.Lock()
	dropped := in.mail.messages
	in.mail = Mail{BrokenLimit: in.mail.BrokenLimit}
	in.hasMail.Store(in.mail.BrokenLimit != 0)
	in.mu.Unlock()
	for _, m := range dropped {
		m.Body.Release()
	}
}

// Post adds a message that may leave once the journal is safe up to an offset,
// and reports whether the inbox was open. It never blocks. The caller keeps its hold on the body.
func (in *Inbox) Post(m Message, needs journal.Offset) bool { return in.PostWhile(nil, m, needs) }

// PostWhile is Post unless a flag has been cleared. Whoever clears it and then
// posts can rely on no message that depends on it coming later.
func (in *Inbox) PostWhile(wanted *atomic.Bool, m Message, needs journal.Offset) bool {
	in.mu.Lock()
	owner, mail := in.owner, &in.mail
	if owner == nil || mail.BrokenLimit != 0 || wanted != nil && !wanted.Load() {
		in.mu.Unlock()
		return false
	}
	m.Body.hold()
	first, before := len(mail.messages) == 0, mail.Size
	mail.messages, mail.Size, mail.Needs = append(mail.messages, m), mail.Size+m.size(), max(mail.Needs, needs)
	if mail.Size > uncheckedSize {
		if limit := owner.OutputLimit(); int64(mail.Size) > limit {
			mail.BrokenLimit = limit
		}
	}
	if first {
		in.hasMail.Store(true)
	}
	urgent := before < worthAWrite && mail.Size >= worthAWrite
	in.mu.Unlock()
	if urgent {
		owner.Wake()
	} else if first {
		owner.Nudge()
	}
	return true
}

// HasMail reports whether there is anything to take.
func (in *Inbox) HasMail() bool { return in.hasMail.Load() }

// IsEmpty is the opposite of HasMail, but allows for a post that is under way.
func (in *Inbox) IsEmpty() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return !in.HasMail()
}

// Size returns the bytes that are waiting.
func (in *Inbox) Size() int {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.mail.Size
}

// Take empties the inbox. Only the owner may call it, and Deliver must follow.
func (in *Inbox) Take() Mail {
	in.mu.Lock()
	defer in.mu.Unlock()
	mail := in.mail
	in.mail, in.spare = Mail{messages: in.spare}, nil
	in.hasMail.Store(false)
	return mail
}

// Deliver writes what was taken to the owner's output.
func (in *Inbox) Deliver(mail Mail, out *resp.Writer) {
	for _, m := range mail.messages {
		m.Write(out)
		m.Body.Release()
	}
	if cap(mail.messages) <= maxSpareMessages {
		clear(mail.messages)
		in.spare = mail.messages[:0]
	}
}
