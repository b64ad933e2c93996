package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

// A restatement journals a command's changes to one key, in place of the request.
type restatement struct {
	record *journal.Record // nil if there is no journal
	db     int
	key    []byte
}

func restate(c *command.Call, key int) restatement {
	return restatement{c.Tx.Restate(), c.Tx.DB, c.Keys[key].Name}
}

// start begins a command, to which the caller adds args arguments after the key. It reports whether there is a journal.
func (r restatement) start(name, subcommand string, args int) bool {
	switch {
	case r.record == nil:
		return false
	case subcommand == "":
		r.record.Command(r.db, name, 1+args)
	default:
		r.record.Command(r.db, name, 2+args)
		r.record.Word(subcommand)
	}
	r.record.Arg(r.key)
	return true
}

func (r restatement) id(id stream.ID) {
	var p stream.Printer
	r.record.Arg(p.Text(id))
}

func (r restatement) added(id stream.ID, pairs [][]byte) {
	if r.start("XADD", "", 1+len(pairs)) {
		r.id(id)
		for _, word := range pairs {
			r.record.Arg(word)
		}
	}
}

func (r restatement) remembered(producer, message []byte, id stream.ID) {
	if r.start("XIDMPRECORD", "", 3) {
		r.record.Arg(producer)
		r.record.Arg(message)
		r.id(id)
	}
}

// trimmed states a trim by ID, since under ACKED a length does not say how far it went.
func (r restatement) trimmed(through stream.ID, policy stream.Policy) {
	args := 2
	if policy != stream.KeepRefs { // Valkey knows no policy, and would skip the command
		args++
	}
	if through == (stream.ID{}) || !r.start("XTRIM", "", args) {
		return
	}
	if kept, ok := through.Next(); ok {
		r.record.Word("MINID")
		r.id(kept)
	} else {
		r.record.Word("MAXLEN")
		r.record.Int(0)
	}
	if policy != stream.KeepRefs {
		r.record.Word(policyWords[policy])
	}
}

func (r restatement) joined(g stream.Group, consumer []byte) {
	if r.start("XGROUP", "CREATECONSUMER", 2) {
		r.record.Arg(g.Name())
		r.record.Arg(consumer)
	}
}

func (r restatement) moved(g stream.Group) {
	if r.start("XGROUP", "SETID", 4) {
		r.record.Arg(g.Name())
		r.id(g.Position().LastID)
		r.record.Word("ENTRIESREAD")
		r.record.Int(g.Position().Read)
	}
}

func (r restatement) delivered(g stream.Group, p stream.Pending) {
	if r.start("XCLAIM", "", 10) {
		r.record.Arg(g.Name())
		r.record.Arg(p.Owner.Name())
		r.record.Int(0)
		r.id(p.ID)
		r.record.Word("TIME")
		r.record.Int(int64(p.Time))
		r.record.Word("RETRYCOUNT")
		r.record.Int(p.Deliveries)
		r.record.Word("FORCE")
		r.record.Word("JUSTID")
	}
}

func (r restatement) acknowledged(g stream.Group, id stream.ID) {
	if r.start("XACK", "", 2) {
		r.record.Arg(g.Name())
		r.id(id)
	}
}
