package hashcmd

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/hash"
)

const (
	errTimeMissing = resp.Error("ERR missing expire time")
	errPresence    = resp.Error("ERR Only one of FXX or FNX arguments can be specified")
)

// exOptions are those of HGETEX and HSETEX.
type exOptions struct {
	list    [][]byte // the words after FIELDS and its count
	timed   bool
	at      clock.Time
	untimed bool // PERSIST or KEEPTTL, whichever the command has
	// Every field must be missing (FNX), or every field must exist (FXX).
	ifMissing, ifPresent bool
}

// parse takes the command's keyword in place of a time, and the number of words for each field.
func (o *exOptions) parse(c *command.Call, untimed string, perField int) (err error) {
	for words := c.Args[2:]; len(words) > 0 && err == nil; {
		word := words[0]
		words = words[1:]
		form, isTime := command.ParseTimeForm(word)
		switch {
		case command.Is(word, "FIELDS"):
			words, err = o.takeFields(c, words, perField)
		case isTime || command.Is(word, untimed):
			switch {
			case (o.timed || o.untimed) && !c.Tx.Replays: // Valkey journals repeats, of which the last counts
				err = resp.Errorf("ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified", untimed)
			case !isTime:
				o.untimed = true
			case len(words) == 0:
				err = errTimeMissing
			default:
				o.at, err = parseDeadline(c, words[0], form)
				o.timed, words = true, words[1:]
			}
		case perField == 1:
			err = errUnknown(word)
		default:
			err = o.takePresence(word, c.Tx.Replays)
		}
	}
	if err == nil && o.list == nil {
		return errFieldsMissing
	}
	return err
}

func (o *exOptions) takeFields(c *command.Call, words [][]byte, perField int) (rest [][]byte, err error) {
	switch {
	case o.list != nil:
		return nil, errFieldsTwice
	case len(words) == 0:
		return nil, c.Spec.ErrArity()
	}
	o.list, rest, err = cutFields(words, perField, errCountInvalid)
	return rest, err
}

func (o *exOptions) takePresence(word []byte, mayRepeat bool) error {
	ifMissing, ifPresent := command.Is(word, "FNX"), command.Is(word, "FXX")
	switch {
	case !ifMissing && !ifPresent:
		return errUnknown(word)
	case (o.ifMissing || o.ifPresent) && !mayRepeat:
		return errPresence
	}
	o.ifMissing, o.ifPresent = ifMissing, ifPresent
	return nil
}

func (o *exOptions) passed(c *command.Call) bool {
	return o.timed && o.at <= c.Tx.Now() && !c.Tx.Replays
}

var hGetEx = command.Spec{
	Name:   "HGETEX",
	Arity:  command.AtLeast(5),
	Flags:  command.Write | command.Fast,
	Keys:   key(command.RW | command.Access | command.Update),
	Member: -1,
	Doc: command.Doc{
		Summary:    "Returns the values of fields, and can change their deadlines.",
		Syntax:     "key [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|PERSIST] FIELDS numfields:int field...",
		Complexity: "O(N) for N fields named",
		Since:      "8.0.0",
	},
	Run: runHGetEx,
}

func runHGetEx(c *command.Call) error {
	h, err := edit(c)
	if err != nil {
		return err
	}
	var o exOptions
	if err := o.parse(c, "PERSIST", 1); err != nil {
		return err
	}
	if o.timed || o.untimed {
		h.NoteDeadlines()
	}
	var f hash.Field
	rescheduled := false
	for name := range answerEach(c, h, o.list) {
		h.Find(name, &f)
		switch writeValue(c, &f); {
		case !f.Exists:
		case o.passed(c):
			expireNow(c, h, &f, name)
			c.Tx.AnnounceField(notify.HDel, c.Keys[0], name)
		case o.timed:
			h.SetDeadline(&f, o.at)
			c.Tx.AnnounceField(notify.HExpire, c.Keys[0], name)
			rescheduled = true
		case o.untimed && f.Deadline != hash.NoDeadline:
			h.SetDeadline(&f, hash.NoDeadline)
			c.Tx.AnnounceField(notify.HPersist, c.Keys[0], name)
		}
	}
	if rescheduled {
		restateDeadline(c, o.at, always, o.list)
	}
	return nil
}

var hSetEx = command.Spec{
	Name:   "HSETEX",
	Arity:  command.AtLeast(6),
	Flags:  command.Write | command.DenyOOM | command.Fast,
	Keys:   key(command.RW | command.Update),
	Member: -2,
	Doc: command.Doc{
		Summary:    "Sets fields and their deadlines, perhaps only if none or all of them exist.",
		Syntax:     "key [FNX|FXX] [EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time|KEEPTTL] FIELDS numfields:int <field value>...",
		Complexity: "O(N) for N fields named",
		Since:      "8.0.0",
	},
	Run: runHSetEx,
}

func runHSetEx(c *command.Call) error {
	var o exOptions
	if err := o.parse(c, "KEEPTTL", 2); err != nil {
		return err
	}
	h, err := edit(c)
	if err != nil {
		return err
	}
	allowed := o.allows(h)
	if allowed {
		o.setFields(c, h)
	}
	c.Out.Flag(allowed)
	return nil
}

func (o *exOptions) allows(h hash.Hash) bool {
	var f hash.Field
	for i := 0; (o.ifMissing || o.ifPresent) && i < len(o.list); i += 2 {
		if h.LookAhead(o.list, i, 2); h.Find(o.list[i], &f) != o.ifPresent {
			return false
		}
	}
	return true
}

func (o *exOptions) setFields(c *command.Call, h hash.Hash) {
	h.Reserve(len(o.list) / 2)
	var f hash.Field
	for i := 0; i < len(o.list); i += 2 {
		h.LookAhead(o.list, i, 2)
		name, text := o.list[i], o.list[i+1]
		switch h.Find(name, &f); {
		case o.passed(c):
			// As in Redis, the value is set first, and may make the hash large.
			h.Update(&f, text)
			h.Find(name, &f)
			expireNow(c, h, &f, name)
		case o.untimed:
			h.Update(&f, text)
		default:
			h.Set(&f, text, o.at)
		}
	}
	o.announce(c, notify.HSet)
	if o.passed(c) {
		h.NoteDeadlines()
		o.announce(c, notify.HDel)
	} else if o.timed {
		restatePairs(c, o.at, o.list)
		o.announce(c, notify.HExpire)
	}
}

// announce tells of an event of every field that HSETEX names.
func (o *exOptions) announce(c *command.Call, event notify.Event) {
	for i := 0; i < len(o.list); i += 2 {
		c.Tx.AnnounceField(event, c.Keys[0], o.list[i])
	}
}
