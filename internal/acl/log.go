package acl

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sorrel-db/sorrel/internal/clock"
)

// A Reason is what was refused.
type Reason uint8

// The reasons. Of a request's several selectors, the one that got furthest down this list explains the refusal.
const (
	DeniedCommand Reason = iota + 1
	DeniedKey
	DeniedChannel
	DeniedAuth
	DeniedCertificate
)

func (r Reason) String() string {
	return [...]string{
		DeniedCommand: "command", DeniedKey: "key", DeniedChannel: "channel", DeniedAuth: "auth", DeniedCertificate: "tls-cert",
	}[r]
}

// TopLevel is the context of a request outside MULTI and scripts.
const TopLevel = "toplevel"

// An Incident is a refusal. Those that are equal, and close in time, share an entry of the log.
type Incident struct {
	Reason   Reason
	Context  string // TopLevel, "multi" or "lua"
	Object   string // the command, key or channel
	Username string
}

// An Entry is a run of equal incidents.
type Entry struct {
	Incident
	ID, Count        int64
	Client           string // the last to cause one, as CLIENT INFO describes it
	Created, Updated clock.Time
}

const (
	// An incident joins one of the latest groupDepth entries, if that was updated within groupTime.
	groupDepth = 10
	groupTime  = time.Minute

	// MaxLogged is how much of a name the log keeps.
	MaxLogged = 4 << 10
)

// A Log holds the latest refusals. It is safe for concurrent use, and its zero value is empty.
type Log struct {
	mu      sync.Mutex
	entries []Entry // oldest first
	nextID  int64
}

// Add records an incident, and keeps at most limit entries.
func (l *Log) Add(incident Incident, client string, now clock.Time, limit int) {
	incident.Object, incident.Username, client = clip(incident.Object), clip(incident.Username), clip(client)
	l.mu.Lock()
	defer l.mu.Unlock()
	entry := Entry{Incident: incident, ID: l.nextID, Created: now}
	recent := max(0, len(l.entries)-groupDepth)
	if at := slices.IndexFunc(l.entries[recent:], func(e Entry) bool {
		return e.Incident == incident && now.Sub(e.Updated) <= groupTime
	}); at >= 0 {
		entry = l.entries[recent+at]
		l.entries = slices.Delete(l.entries, recent+at, recent+at+1)
	} else {
		l.nextID++
	}
	entry.Count, entry.Client, entry.Updated = entry.Count+1, client, now
	l.entries = append(l.entries, entry)
	dropped := max(0, len(l.entries)-limit)
	clear(l.entries[:dropped])
	l.entries = l.entries[dropped:]
}

func clip(text string) string { return strings.Clone(text[:min(len(text), MaxLogged)]) }

// Latest returns up to n entries, newest first.
func (l *Log) Latest(n int) []Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	latest := slices.Clone(l.entries[max(0, len(l.entries)-n):])
	slices.Reverse(latest)
	return latest
}

// Reset forgets every entry.
func (l *Log) Reset() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = nil
}
