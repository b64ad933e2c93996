package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

var hTTL = command.Spec{
	Name:   "HTTL",
	Arity:  command.AtLeast(5),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: -1,
	Tips:   "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns the seconds that fields have left.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return writeDeadlines(c, command.Seconds) },
}

var hPTTL = command.Spec{
	Name:   "HPTTL",
	Arity:  command.AtLeast(5),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: -1,
	Tips:   "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Returns the milliseconds that fields have left.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return writeDeadlines(c, command.Milliseconds) },
}

var hExpireTime = command.Spec{
	Name:   "HEXPIRETIME",
	Arity:  command.AtLeast(5),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Returns the deadlines of fields as Unix times in seconds.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return writeDeadlines(c, command.UnixSeconds) },
}

var hPExpireTime = command.Spec{
	Name:   "HPEXPIRETIME",
	Arity:  command.AtLeast(5),
	Flags:  command.ReadOnly | command.Fast,
	Keys:   key(command.RO | command.Access),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Returns the deadlines of fields as Unix times in milliseconds.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return writeDeadlines(c, command.UnixMilliseconds) },
}

func writeDeadlines(c *command.Call, form command.TimeForm) error {
	h, names, err := openFields(c, read)
	if err != nil {
		return err
	}
	var f hash.Field
	for name := range answerEach(c, h, names) {
		if findTimed(c, h, name, &f) {
			c.Out.Int(form.ExpressRoundedUp(f.Deadline, c.Tx.Now()))
		}
	}
	return nil
}
