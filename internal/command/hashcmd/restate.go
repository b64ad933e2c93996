package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/journal"
)

// restate starts a command on the call's key, with so many more arguments. It returns nil if there is no journal.
func restate(c *command.Call, name string, args int) *journal.Record {
	r := c.Tx.Restate()
	if r != nil {
		r.Command(c.Tx.DB, name, 1+args)
		r.Arg(c.Args[1])
	}
	return r
}

func restateRemoval(c *command.Call, name []byte) {
	if r := restate(c, "HDEL", 1); r != nil {
		r.Arg(name)
	}
}

func restateDeadline(c *command.Call, at clock.Time, when condition, names [][]byte) {
	args := 3 + len(names)
	if when != always {
		args++
	}
	if r := restate(c, "HPEXPIREAT", args); r != nil {
		if r.Int(int64(at)); when != always {
			r.Word(string(when))
		}
		addFields(r, names, 1)
	}
}

func restatePairs(c *command.Call, at clock.Time, pairs [][]byte) {
	if r := restate(c, "HSETEX", 4+len(pairs)); r != nil {
		r.Word("PXAT")
		r.Int(int64(at))
		addFields(r, pairs, 2)
	}
}

// restateValue is for a field that keeps its deadline.
func restateValue(c *command.Call, name, text []byte) {
	if r := restate(c, "HSETEX", 5); r != nil {
		r.Word("KEEPTTL")
		addFields(r, [][]byte{name, text}, 2)
	}
}

func addFields(r *journal.Record, list [][]byte, perField int) {
	r.Word("FIELDS")
	r.Int(int64(len(list) / perField))
	for _, word := range list {
		r.Arg(word)
	}
}
