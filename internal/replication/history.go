package replication

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/hexid"
	"github.com/sorrel-db/sorrel/internal/snapshot"
)

// The names under which Redis's snapshots say where in a history they were made.
const factID, factOffset, factDB = "repl-id", "repl-offset", "repl-stream-db"

// A history is an unbroken stream of changes. One that began with a promotion continues its parent.
type history struct {
	id, parent string
	forkedAt   int64 // the last offset that it has in common with the parent
}

func newHistory() history { return history{id: hexid.New()} }

func (h history) fork(id string, at int64) history { return history{id, h.id, at} }

// includes reports whether a place is on the way to this history's present.
func (h history) includes(p place) bool {
	return p.id == h.id || h.parent != "" && p.id == h.parent && p.offset <= h.forkedAt
}

// A place is how much of a history some data has.
type place struct {
	id     string
	offset int64
}

// parsePlace checks what a primary or a snapshot says. It leaves room for offsets to grow.
func parsePlace(id, offset string) (place, bool) {
	at, err := strconv.ParseUint(offset, 10, 62)
	return place{id, int64(at)}, err == nil && hexid.IsValid(id)
}

// The methods from here to Steady are for a caller that holds mu.

// offset returns how far the data is in the history.
func (n *Node) offset() int64 {
	switch {
	case n.leads:
		return n.base + n.Journal.Position(false).Relayed
	case n.backlog != nil:
		return n.backlog.end.Load()
	}
	return n.base
}

// enter says that the data is at a place, with nothing known of what came before.
func (n *Node) enter(p place) {
	n.forgetHistory()
	n.history, n.backlog = history{id: p.id}, newBacklog(n.buffers, p.offset, n.settings().BacklogSize)
}

// forgetHistory is for data that is about to change in ways that no backlog will have.
func (n *Node) forgetHistory() {
	n.stopLeading()
	n.history, n.base = newHistory(), n.offset()
	if n.backlog != nil {
		n.backlog.resize(0)
		n.backlog = nil
	}
}

// lead sends the journal to the backlog. No transaction may be writing.
func (n *Node) lead() {
	if n.ctx.Err() == nil {
		n.leads, n.base, n.chatterTo, n.streamDB = true, n.backlog.end.Load(), -1, 0
		n.Keyspace.SetReplicating(true)
		n.Journal.Follow(n.backlog)
	}
}

func (n *Node) stopLeading() {
	if n.leads {
		n.Journal.Follow(nil)
		n.leads = false
	}
}

// cut returns the present place, from which the stream can be read. Every shard is held, and so is applying.
func (n *Node) cut() place {
	if n.leads {
		return place{n.history.id, n.base + n.Journal.Position(true).Relayed}
	}
	return place{n.history.id, n.offset()}
}

// Steady implements [persist.Replication].
func (n *Node) Steady() (release func()) {
	n.applying.Lock()
	return n.applying.Unlock
}

// Facts implements [persist.Replication].
func (n *Node) Facts() []snapshot.Aux {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.backlog == nil || !n.leads && n.ctx.Err() != nil {
		return nil // a primary that has halted may have changed since its backlog did
	}
	at := n.cut()
	return []snapshot.Aux{
		{Name: factDB, Value: strconv.Itoa(n.streamDB)},
		{Name: factID, Value: at.id},
		{Name: factOffset, Value: strconv.FormatInt(at.offset, 10)},
	}
}

// parseDB takes a snapshot that names no database to be followed by a SELECT.
func (n *Node) parseDB(text string) (int, bool) {
	db, err := strconv.Atoi(text)
	return max(db, 0), text == "" || err == nil && db < n.Keyspace.Databases()
}

// Knows implements [persist.Replication].
func (n *Node) Knows(facts map[string]string) bool {
	_, hasPlace := parsePlace(facts[factID], facts[factOffset])
	_, hasDB := n.parseDB(facts[factDB])
	return hasPlace && hasDB
}

// Resume implements [persist.Replication]. A primary forks, since it may have sent more than it saved.
func (n *Node) Resume(facts map[string]string) {
	if !n.Knows(facts) {
		return
	}
	at, _ := parsePlace(facts[factID], facts[factOffset])
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.enter(at); n.primary.IsSet() {
		n.streamDB, _ = n.parseDB(facts[factDB])
	} else {
		n.fork()
	}
}
