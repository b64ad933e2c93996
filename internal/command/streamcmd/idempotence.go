package streamcmd

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	maxWindowSeconds = 86400
	maxWindowEntries = 10000
)

// digestOf returns the message ID of IDMPAUTO, which does not depend on the order of the fields.
func digestOf(pairs [][]byte) (digest [16]byte) {
	var low, high uint64
	for i := 0; i < len(pairs); i += 2 {
		name := xxh3.Hash128(pairs[i])
		field := xxh3.Hash128Seed(pairs[i+1], name.Lo)
		low, high = low+field.Lo, high+(field.Hi^name.Hi)
	}
	binary.LittleEndian.PutUint64(digest[:], low)
	binary.LittleEndian.PutUint64(digest[8:], high)
	return digest
}

var xCfgSet = command.Spec{
	Name:  "XCFGSET",
	Arity: command.AtLeast(2),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Sets how long and how many idempotent adds a stream remembers. A change forgets them all.",
		Syntax:     "key [IDMP-DURATION idmp-duration:int] [IDMP-MAXSIZE idmp-maxsize:int]",
		Complexity: "O(N) for N adds forgotten",
		Since:      "8.6.0",
	},
	Run: runCfgSet,
}

func runCfgSet(c *command.Call) error {
	s, err := existing(edit(c, 0))
	if err != nil {
		return err
	}
	if len(c.Args) == 2 {
		return resp.Error("ERR At least one parameter must be specified")
	}
	window := s.Idempotence().Window
	seconds := windowSetting{name: "IDMP-DURATION", unit: "seconds", most: maxWindowSeconds, value: &window.Seconds}
	entries := windowSetting{name: "IDMP-MAXSIZE", unit: "entries", most: maxWindowEntries, value: &window.Entries}
	for args := c.Args[2:]; len(args) > 0; args = args[2:] {
		switch {
		case len(args) > 1 && command.Is(args[0], seconds.name):
			err = seconds.set(args[1])
		case len(args) > 1 && command.Is(args[0], entries.name):
			err = entries.set(args[1])
		default:
			err = command.ErrSyntax
		}
		if err != nil {
			return err
		}
	}
	s.SetWindow(window)
	c.Out.OK()
	return nil
}

type windowSetting struct {
	name, unit string
	most       int64
	value      *int
	given      bool
}

func (w *windowSetting) set(arg []byte) error {
	n, err := command.Int(arg)
	switch {
	case w.given:
		return resp.Errorf("ERR %s specified multiple times", w.name)
	case err != nil:
		return err
	case n < 1 || n > w.most:
		return resp.Errorf("ERR %s must be between 1 and %d %s", w.name, w.most, w.unit)
	}
	*w.value, w.given = int(n), true
	return nil
}

var xIdmpRecord = command.Spec{
	Name:  "XIDMPRECORD",
	Arity: command.Exactly(5),
	Flags: command.Write | command.DenyOOM | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Records that an entry came from an idempotent add, as a journal does.",
		Syntax:     "key pid iid stream-id",
		Complexity: "O(log N)",
		Since:      "8.6.2",
	},
	Run: runIdmpRecord,
}

func runIdmpRecord(c *command.Call) error {
	producer, message := c.Args[2], c.Args[3]
	id, err := parseID(c.Args[4])
	switch {
	case err != nil:
		return err
	case len(producer) == 0:
		return resp.Error("ERR producer ID must be non-empty")
	case len(message) == 0:
		return resp.Error("ERR idempotent ID must be non-empty")
	}
	s, err := existing(edit(c, 0))
	if err != nil {
		return err
	}
	if c.Tx.Replays {
		s.Forget(producer, message) // as the journal's writer had, by its own clock
	}
	switch known, seen := s.Recall(producer, message); {
	case !s.Has(id):
		return resp.Error("ERR No such message in stream")
	case !seen:
		s.Remember(producer, message, id)
	case known != id:
		return resp.Error("ERR IID already exists for this producer with a different stream ID")
	}
	c.Out.OK()
	return nil
}
