package streamcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value/stream"
)

const (
	policySyntax = "[KEEPREF|DELREF|ACKED]"
	trimSyntax   = "<MAXLEN|MINID> [=|~] threshold [LIMIT count:int]"

	errTwoThresholds  = resp.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
	errNoThreshold    = resp.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	errLimitAlone     = resp.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	errLimitExact     = resp.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	errNegativeMaxLen = resp.Error("ERR The MAXLEN argument must be >= 0.")
	errNegativeLimit  = resp.Error("ERR The LIMIT argument must be >= 0.")

	// An approximate trim with no LIMIT removes so many full nodes, within bounds.
	defaultLimitNodes   = 100
	usualNodeEntries    = 100
	greatestNodeEntries = 10_000
)

var xTrim = command.Spec{
	Name:  "XTRIM",
	Arity: command.AtLeast(4),
	Flags: command.Write,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary:    "Removes a stream's oldest entries, down to a length or up to an ID.",
		Syntax:     "key " + trimSyntax + " " + policySyntax,
		Complexity: "O(N) for N entries removed",
		Since:      "5.0.0",
	},
	Run: runTrim,
}

func runTrim(c *command.Call) error {
	var options trimOptions
	for args := c.Args[2:]; len(args) > 0; {
		used, err := options.take(args)
		if err != nil {
			return err
		}
		if used == 0 {
			return command.ErrSyntax
		}
		args = args[used:]
	}
	if !options.trims && options.trim.Limit == 0 {
		return errNoThreshold
	}
	if err := options.finish(c); err != nil {
		return err
	}
	s, err := edit(c, 0)
	if err != nil {
		return err
	}
	var removed int64
	if s.Exists() {
		removed = options.apply(c, s, restate(c, 0))
	}
	if removed > 0 {
		c.Tx.Signal(c.Keys[0])
	}
	c.Out.Int(removed)
	return nil
}

// trimOptions are those that XADD and XTRIM share.
type trimOptions struct {
	trim           stream.Trim
	refs           policyOption
	trims, limited bool
}

// take returns how many arguments make the option that they start with, or 0.
func (o *trimOptions) take(args [][]byte) (used int, err error) {
	switch {
	case o.refs.take(args[0]):
		return 1, nil
	case len(args) == 1:
	case command.Is(args[0], "MAXLEN"), command.Is(args[0], "MINID"):
		return o.takeThreshold(args)
	case command.Is(args[0], "LIMIT"):
		o.limited = true
		o.trim.Limit, err = intAtLeast(args[1], 0, errNegativeLimit)
		return 2, err
	}
	return 0, nil
}

func (o *trimOptions) takeThreshold(args [][]byte) (used int, err error) {
	if o.trims {
		return 0, errTwoThresholds
	}
	o.trims, used = true, 2
	if len(args) > 2 && (isSymbol(args[1], '~') || isSymbol(args[1], '=')) {
		o.trim.Approximate, used = isSymbol(args[1], '~'), 3
	}
	if o.trim.ByID = command.Is(args[0], "MINID"); o.trim.ByID {
		o.trim.MinID, err = parseID(args[used-1])
	} else {
		o.trim.MaxLen, err = intAtLeast(args[used-1], 0, errNegativeMaxLen)
	}
	return used, err
}

// finish checks the options together, and fills in defaults.
func (o *trimOptions) finish(c *command.Call) error {
	switch {
	case c.Tx.Replays && !o.trim.Approximate:
		o.trim.Limit = 0 // Redis journals an approximate trim as the exact one that it came to, LIMIT and all
	case o.trim.Limit != 0 && !o.trims:
		return errLimitAlone
	case o.limited && !o.trim.Approximate:
		return errLimitExact
	case !o.limited && o.trim.Approximate:
		entries := min(c.Server.Config.Current().Values.StreamNodeEntries, greatestNodeEntries)
		if entries == 0 {
			entries = usualNodeEntries
		}
		o.trim.Limit = defaultLimitNodes * int64(entries)
	}
	o.trim.Policy = o.refs.policy
	return nil
}

func (o *trimOptions) apply(c *command.Call, s stream.Stream, log restatement) int64 {
	removed, through := s.Trim(&o.trim)
	log.trimmed(through, o.trim.Policy)
	if removed > 0 {
		c.Tx.Announce(notify.XTrim, c.Keys[0])
	}
	return removed
}
