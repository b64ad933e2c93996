package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

const errConditions = resp.Error("ERR Multiple condition flags specified")

// What the commands about deadlines answer for each field.
const (
	noSuchField = -2
	noDeadline  = -1
	refused     = 0
	changed     = 1
	removed     = 2
)

var hExpire = command.Spec{
	Name:   "HEXPIRE",
	Arity:  command.AtLeast(6),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Makes fields expire in so many seconds.",
		Syntax:     "key seconds:int [NX|XX|GT|LT] FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return expireFields(c, command.Seconds) },
}

var hPExpire = command.Spec{
	Name:   "HPEXPIRE",
	Arity:  command.AtLeast(6),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Makes fields expire in so many milliseconds.",
		Syntax:     "key milliseconds:int [NX|XX|GT|LT] FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return expireFields(c, command.Milliseconds) },
}

var hExpireAt = command.Spec{
	Name:   "HEXPIREAT",
	Arity:  command.AtLeast(6),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Makes fields expire at a Unix time in seconds.",
		Syntax:     "key unix-time-seconds:time [NX|XX|GT|LT] FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return expireFields(c, command.UnixSeconds) },
}

var hPExpireAt = command.Spec{
	Name:   "HPEXPIREAT",
	Arity:  command.AtLeast(6),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Makes fields expire at a Unix time in milliseconds.",
		Syntax:     "key unix-time-milliseconds:time [NX|XX|GT|LT] FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: func(c *command.Call) error { return expireFields(c, command.UnixMilliseconds) },
}

// A condition is the keyword that says which fields take a new deadline.
type condition string

const (
	always    condition = ""
	ifNone    condition = "NX"
	ifAny     condition = "XX"
	ifLater   condition = "GT"
	ifEarlier condition = "LT"
)

func parseCondition(word []byte) (condition, bool) {
	for _, when := range [...]condition{ifNone, ifAny, ifLater, ifEarlier} {
		if command.Is(word, string(when)) {
			return when, true
		}
	}
	return always, false
}

// allows takes having no deadline to be later than any.
func (when condition) allows(old, at clock.Time) bool {
	switch timed := old != hash.NoDeadline; when {
	case ifNone:
		return !timed
	case ifAny:
		return timed
	case ifLater:
		return timed && at > old
	case ifEarlier:
		return !timed || at < old
	default:
		return true
	}
}

func parseExpireOptions(words [][]byte) (when condition, names [][]byte, err error) {
	conflict := false
	for len(words) > 0 && err == nil {
		word := words[0]
		words = words[1:]
		switch next, ok := parseCondition(word); {
		case ok:
			when, conflict = next, conflict || when != always && when != next
		case !command.Is(word, "FIELDS"):
			err = errUnknown(word)
		case names != nil:
			err = errFieldsTwice
		case len(words) < 2:
			err = errFieldsCutShort
		default:
			names, words, err = cutFields(words, 1, errCountNotAbove0)
		}
	}
	switch {
	case err != nil:
	case names == nil:
		err = errFieldsMissing
	case conflict:
		err = errConditions
	}
	return when, names, err
}

func expireFields(c *command.Call, form command.TimeForm) error {
	h, err := edit(c)
	if err != nil {
		return err
	}
	at, err := parseDeadline(c, c.Args[2], form)
	if err != nil {
		return err
	}
	when, names, err := parseExpireOptions(c.Args[3:])
	if err != nil && c.Tx.Replays {
		when, names, err = parseJournalled(h, c.Args[3:])
	}
	if err != nil {
		return err
	}
	h.NoteDeadlines()
	var f hash.Field
	rescheduled := false
	for name := range answerEach(c, h, names) {
		switch {
		case !h.Find(name, &f):
			c.Out.Int(noSuchField)
		case !when.allows(f.Deadline, at):
			c.Out.Int(refused)
		case at <= c.Tx.Now() && !c.Tx.Replays:
			expireNow(c, h, &f, name)
			c.Tx.AnnounceField(notify.HDel, c.Keys[0], name)
			c.Out.Int(removed)
		default:
			h.SetDeadline(&f, at)
			c.Tx.AnnounceField(notify.HExpire, c.Keys[0], name)
			rescheduled = true
			c.Out.Int(changed)
		}
	}
	if rescheduled {
		restateDeadline(c, at, when, names)
	}
	return nil
}

// expireNow removes a field that was given a deadline that has passed.
func expireNow(c *command.Call, h hash.Hash, f *hash.Field, name []byte) {
	h.Remove(f)
	restateRemoval(c, name)
	c.Tx.CountExpiredPart()
}

var hPersist = command.Spec{
	Name:   "HPERSIST",
	Arity:  command.AtLeast(5),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Takes away the deadlines of fields.",
		Syntax:     "key FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "7.4.0",
	},
	Run: runHPersist,
}

func runHPersist(c *command.Call) error {
	h, names, err := openFields(c, edit)
	if err != nil {
		return err
	}
	var f hash.Field
	for name := range answerEach(c, h, names) {
		if findTimed(c, h, name, &f) {
			h.SetDeadline(&f, hash.NoDeadline)
			c.Tx.AnnounceField(notify.HPersist, c.Keys[0], name)
			c.Out.Int(changed)
		}
	}
	return nil
}

// findTimed reports whether a field has a deadline. If not, it answers why.
func findTimed(c *command.Call, h hash.Hash, name []byte, f *hash.Field) bool {
	switch {
	case !h.Find(name, f):
		c.Out.Int(noSuchField)
	case f.Deadline == hash.NoDeadline:
		c.Out.Int(noDeadline)
	default:
		return true
	}
	return false
}
