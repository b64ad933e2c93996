package keycmd

import (
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	policyNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

	errNoFrequency = resp.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policyNote)
	errNoIdleTime  = resp.Error("ERR An LFU maxmemory policy is selected, idle time not tracked." + policyNote)
)

func object() command.Spec {
	help := command.Help(command.Loading | command.Stale)
	help.Doc.Since = "6.2.0"
	return command.Spec{
		Name:  "OBJECT",
		Arity: command.AtLeast(2),
		Doc:   command.Doc{Summary: "Tells how a key is stored and used.", Complexity: "Depends on the subcommand", Since: "2.2.3"},
		Subcommands: inKeyspaceCategory([]command.Spec{
			inspector("ENCODING", "2.2.3", "Returns the name that Redis has for the way it would store a key's value.", tellEncoding),
			inspector("FREQ", "4.0.0", "Returns a key's logarithmic count of uses, under an LFU policy.", tellFrequency),
			inspector("IDLETIME", "2.2.3", "Returns the seconds since a key was last used.", tellIdleTime),
			inspector("REFCOUNT", "2.2.3", "Returns 1 for any key, since keys share no values.", tellReferences),
			help,
		}),
	}
}

// inspector declares a subcommand that tells one fact about a key, or replies with a null if it is missing.
func inspector(name, since, summary string, tell func(*resp.Writer, keyspace.Object) error) command.Spec {
	return command.Spec{
		Name:  name,
		Arity: command.Exactly(3),
		Flags: command.ReadOnly,
		Keys:  []command.KeySpec{command.KeyAt(2, command.RO)},
		Tips:  "nondeterministic_output",
		Doc:   command.Doc{Summary: summary, Syntax: "key", Complexity: "O(1)", Since: since},
		Run: func(c *command.Call) error {
			if o, found := c.Tx.InspectUnannounced(c.Keys[0]); found {
				return tell(c.Out, o)
			}
			c.Out.Null()
			return nil
		},
	}
}

func tellEncoding(out *resp.Writer, o keyspace.Object) error {
	out.BulkString(o.Encoding())
	return nil
}

func tellFrequency(out *resp.Writer, o keyspace.Object) error {
	count, tracked := o.Frequency()
	if !tracked {
		return errNoFrequency
	}
	out.Int(int64(count))
	return nil
}

func tellIdleTime(out *resp.Writer, o keyspace.Object) error {
	idle, tracked := o.Idle()
	if !tracked {
		return errNoIdleTime
	}
	out.Int(int64(idle / time.Second))
	return nil
}

func tellReferences(out *resp.Writer, _ keyspace.Object) error {
	out.Int(1)
	return nil
}
