package listcmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/list"
)

func moveKeys() []command.KeySpec {
	return []command.KeySpec{command.KeyAt(1, takes), command.KeyAt(2, adds)}
}

var lMove = command.Spec{
	Name:  "LMOVE",
	Arity: command.Exactly(5),
	Flags: command.Write | command.DenyOOM,
	Keys:  moveKeys(),
	Doc: command.Doc{
		Summary:    "Moves an element from an end of one list to an end of another, and returns it.",
		Syntax:     "source:key destination:key <LEFT|RIGHT> <LEFT|RIGHT>",
		Complexity: "O(1)",
		Since:      "6.2.0",
	},
	Run: runLMove,
}

func runLMove(c *command.Call) error {
	way, err := parseRoute(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return way.moveOrNull(c)
}

var rPopLPush = command.Spec{
	Name:  "RPOPLPUSH",
	Arity: command.Exactly(3),
	Flags: command.Write | command.DenyOOM,
	Keys:  moveKeys(),
	Doc: command.Doc{
		Summary:         "Moves the last element of one list to the left of another, and returns it.",
		Syntax:          "source:key destination:key",
		Complexity:      "O(1)",
		Since:           "1.2.0",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "LMOVE with RIGHT LEFT",
	},
	Run: route{list.Right, list.Left}.moveOrNull,
}

var bLMove = command.Spec{
	Name:  "BLMOVE",
	Arity: command.Exactly(6),
	Flags: command.Write | command.DenyOOM | command.Blocking,
	Keys:  moveKeys(),
	Doc: command.Doc{
		Summary:    "Moves an element from an end of one list to an end of another, and waits if there is none.",
		Syntax:     "source:key destination:key <LEFT|RIGHT> <LEFT|RIGHT> timeout:float",
		Complexity: "O(1)",
		Since:      "6.2.0",
	},
	Run: runBLMove,
}

func runBLMove(c *command.Call) error {
	way, err := parseRoute(c.Args[3], c.Args[4])
	if err != nil {
		return err
	}
	return way.moveOrBlock(c)
}

var bRPopLPush = command.Spec{
	Name:  "BRPOPLPUSH",
	Arity: command.Exactly(4),
	Flags: command.Write | command.DenyOOM | command.Blocking,
	Keys:  moveKeys(),
	Doc: command.Doc{
		Summary:         "Moves the last element of one list to the left of another, and waits if there is none.",
		Syntax:          "source:key destination:key timeout:float",
		Complexity:      "O(1)",
		Since:           "2.2.0",
		DeprecatedSince: "6.2.0",
		ReplacedBy:      "BLMOVE with RIGHT LEFT",
	},
	Run: route{list.Right, list.Left}.moveOrBlock,
}

// A route is the ends that an element moves between, from the first key to the second.
type route struct{ from, to list.End }

func parseRoute(from, to []byte) (route, error) {
	fromRight, err := command.IsSecond(from, "LEFT", "RIGHT")
	if err != nil {
		return route{}, err
	}
	toRight, err := command.IsSecond(to, "LEFT", "RIGHT")
	return route{list.End(fromRight), list.End(toRight)}, err
}

func (r route) moveOrNull(c *command.Call) error {
	moved, err := r.move(c)
	if !moved && err == nil {
		c.Out.Null()
	}
	return err
}

func (r route) moveOrBlock(c *command.Call) error {
	request := command.Pop{Kind: value.List, Back: bool(r.from), Take: moveToLeft}
	if r.to == list.Right {
		request.Take = moveToRight
	}
	return c.PopOrBlock(1, c.Args[len(c.Args)-1], request)
}

func moveToLeft(c *command.Call, _ keyspace.Key, request command.Pop) (bool, error) {
	return route{list.End(request.Back), list.Left}.move(c)
}

func moveToRight(c *command.Call, _ keyspace.Key, request command.Pop) (bool, error) {
	return route{list.End(request.Back), list.Right}.move(c)
}

// move replies with the element, or reports false if there is none.
func (r route) move(c *command.Call) (bool, error) {
	source, err := edit(c, c.Keys[0])
	if err != nil || source.Len() == 0 {
		return false, err
	}
	target, err := edit(c, c.Keys[1])
	if err != nil {
		return false, err
	}
	var moved list.Cursor
	c.Out.Bulk(moved.SeekEnd(source, r.from))
	moved.MoveTo(target, r.to)
	if !bytes.Equal(c.Keys[0].Name, c.Keys[1].Name) {
		c.Tx.CountMove()
	}
	c.Tx.Announce(byEnd(r.to, notify.LPush, notify.RPush), c.Keys[1])
	announcePop(c, c.Keys[0], r.from)
	if record := c.Tx.Restate(); record != nil {
		record.Command(c.Tx.DB, "LMOVE", 4)
		record.Arg(c.Keys[0].Name)
		record.Arg(c.Keys[1].Name)
		record.Word(byEnd(r.from, "LEFT", "RIGHT"))
		record.Word(byEnd(r.to, "LEFT", "RIGHT"))
	}
	return true, nil
}
