package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var xSetID = command.Spec{
	Name:  "XSETID",
	Arity: command.AtLeast(3),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Sets the last ID that a stream has given out, and what else it remembers of past entries.",
		Syntax:     "key last-id [ENTRIESADDED entries-added:int] [MAXDELETEDID max-deleted-id]",
		Complexity: "O(log N)",
		Since:      "5.0.0",
	},
	Run: runSetID,
}

func runSetID(c *command.Call) error {
	h, err := parseHistory(c.Args[2:])
	if err != nil {
		return err
	}
	s, err := existing(edit(c, 0))
	if err != nil {
		return err
	}
	old := s.History()
	switch {
	case h.LastID.Less(old.MaxDeleted):
		return resp.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case h.LastID.Less(s.TopID()):
		return resp.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case h.Added == stream.Unknown:
		h.Added = old.Added
	case h.Added < s.Len():
		return resp.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	if h.MaxDeleted == (stream.ID{}) {
		h.MaxDeleted = old.MaxDeleted
	}
	s.SetHistory(h)
	c.Tx.Announce(notify.XSetID, c.Keys[0])
	c.Out.OK()
	return nil
}

func parseHistory(args [][]byte) (h stream.History, err error) {
	h.Added = stream.Unknown
	h.LastID, err = parseID(args[0])
	for args = args[1:]; err == nil && len(args) > 0; args = args[2:] {
		switch {
		case len(args) > 1 && command.Is(args[0], "ENTRIESADDED"):
			h.Added, err = intAtLeast(args[1], 0, resp.Error("ERR entries_added must be positive"))
		case len(args) > 1 && command.Is(args[0], "MAXDELETEDID"):
			if h.MaxDeleted, err = parseID(args[1]); err == nil && h.LastID.Less(h.MaxDeleted) {
				err = resp.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
		default:
			return h, command.ErrSyntax
		}
	}
	return h, err
}
