package streamcmd

import (
	"math"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

var xAck = command.Spec{
	Name:  "XACK",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Acknowledges a group's entries, and returns how many were pending.",
		Syntax:     "key group id...",
		Complexity: "O(log N) for each ID",
		Since:      "5.0.0",
	},
	Run: func(c *command.Call) error {
		s, err := readToEdit(c, 0)
		if err != nil {
			return err
		}
		g, found := s.Group(c.Args[2])
		_, err = countIDs(c, found, c.Args[3:], g.Ack)
		return err
	},
}

var xNack = command.Spec{
	Name:  "XNACK",
	Arity: command.AtLeast(7),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Takes pending entries from their consumers, so that any may claim them at once.",
		Syntax:     "key group <SILENT|FAIL|FATAL> " + idBlockSyntax + " [RETRYCOUNT count:int] [FORCE]",
		Complexity: "O(log N) for each ID",
		Since:      "8.8.0",
	},
	Run: runNack,
}

type nackRequest struct {
	ids     [][]byte
	silent  bool  // the last delivery does not count
	retries int64 // the count of deliveries, unless negative
	force   bool
}

func runNack(c *command.Call) error {
	g, err := openGroup(c, edit)
	if err != nil {
		return err
	}
	req := nackRequest{retries: -1}
	switch mode := c.Args[3]; {
	case command.Is(mode, "SILENT"):
		req.silent = true
	case command.Is(mode, "FATAL"):
		req.retries = math.MaxInt64
	case !command.Is(mode, "FAIL"):
		return resp.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	if err := req.parse(c.Args[4:]); err != nil {
		return err
	}
	c.Tx.Stir()
	_, err = countIDs(c, true, req.ids, func(id stream.ID) bool {
		if g.Release(id, req.revise) {
			return true
		}
		forced := req.force && g.Stream().Has(id)
		if forced {
			g.SetPending(stream.Pending{ID: id, Deliveries: req.revise(0)})
		}
		return forced
	})
	return err
}

func (req *nackRequest) revise(deliveries int64) int64 {
	switch {
	case req.retries >= 0:
		return req.retries
	case req.silent:
		return max(deliveries-1, 0)
	}
	return deliveries
}

func (req *nackRequest) parse(args [][]byte) (err error) {
	for err == nil && len(args) > 0 {
		switch {
		case command.Is(args[0], "FORCE"):
			req.force, args = true, args[1:]
		case len(args) > 1 && command.Is(args[0], "IDS"):
			req.ids, args, err = parseIDBlock(args[1:], math.MaxInt32, resp.Error("ERR numids must be a positive integer"),
				resp.Error("ERR number of IDs doesn't match numids"))
		case len(args) > 1 && command.Is(args[0], "RETRYCOUNT"):
			req.retries, err = intAtLeast(args[1], 0, resp.Error("ERR Invalid RETRYCOUNT value, must be >= 0"))
			args = args[2:]
		default:
			err = resp.Errorf("ERR Unrecognized XNACK option '%s'", command.Quote(args[0]))
		}
	}
	if err == nil && req.ids == nil {
		err = resp.Error("ERR syntax error, expected IDS keyword")
	}
	return err
}
