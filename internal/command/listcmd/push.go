package listcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

var lPush = command.Spec{
	Name:  "LPUSH",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  firstKey(adds),
	Doc: command.Doc{
		Summary:    "Adds elements, one by one, at the left of a list.",
		Syntax:     "key element...",
		Complexity: "O(N) for N elements",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return push(c, list.Left, always) },
}

var rPush = command.Spec{
	Name:  "RPUSH",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  firstKey(adds),
	Doc: command.Doc{
		Summary:    "Adds elements at the right of a list.",
		Syntax:     "key element...",
		Complexity: "O(N) for N elements",
		Since:      "1.0.0",
	},
	Run: func(c *command.Call) error { return push(c, list.Right, always) },
}

var lPushX = command.Spec{
	Name:  "LPUSHX",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  firstKey(adds),
	Doc: command.Doc{
		Summary:    "Adds elements, one by one, at the left of a list that exists.",
		Syntax:     "key element...",
		Complexity: "O(N) for N elements",
		Since:      "2.2.0",
	},
	Run: func(c *command.Call) error { return push(c, list.Left, ifExists) },
}

var rPushX = command.Spec{
	Name:  "RPUSHX",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  firstKey(adds),
	Doc: command.Doc{
		Summary:    "Adds elements at the right of a list that exists.",
		Syntax:     "key element...",
		Complexity: "O(N) for N elements",
		Since:      "2.2.0",
	},
	Run: func(c *command.Call) error { return push(c, list.Right, ifExists) },
}

type condition bool

const (
	always   condition = false
	ifExists condition = true
)

func push(c *command.Call, end list.End, when condition) error {
	l, err := edit(c, c.Keys[0])
	if err != nil {
		return err
	}
	if when == always || l.Len() > 0 {
		c.Tx.Spend(len(c.Args) * value.ElementCost)
		l.PushAll(end, c.Args[2:])
		c.Tx.Announce(byEnd(end, notify.LPush, notify.RPush), c.Keys[0])
	}
	c.Out.Int(int64(l.Len()))
	return nil
}
