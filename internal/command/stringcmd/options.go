package stringcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// An option is a keyword of SET or of a command like it, or a set of them.
type option uint32

const (
	optNX option = 1 << iota
	optXX
	optEX
	optPX
	optIfEq
	optGet
	optKeepTTL
	optEXAT
	optPXAT
	optPersist
	optIfNe
	optIfDEq
	optIfDNe
	optByInt
	optByFloat
	optLBound
	optUBound
	optSaturate
	optENX

	presences   = optNX | optXX
	comparisons = optIfEq | optIfNe | optIfDEq | optIfDNe
	deadlines   = optEX | optPX | optEXAT | optPXAT
	lifetimes   = deadlines | optKeepTTL | optPersist
	increments  = optByInt | optByFloat

	// withValue are the options that take the next word.
	withValue = comparisons | deadlines | increments | optLBound | optUBound
)

// optionNames are in the order of the options' bits, which puts the commonest first.
var optionNames = [...]string{
	"NX", "XX", "EX", "PX", "IFEQ", "GET", "KEEPTTL", "EXAT", "PXAT", "PERSIST",
	"IFNE", "IFDEQ", "IFDNE", "BYINT", "BYFLOAT", "LBOUND", "UBOUND", "SATURATE", "ENX",
}

// optionNamed returns the option that a word names, or none.
func optionNamed(word []byte) option {
	for bit := range optionNames {
		if command.Is(word, optionNames[bit]) {
			return 1 << bit
		}
	}
	return 0
}

// optionsAmong returns all that the words name, whether or not they stand where an option could.
func optionsAmong(words [][]byte) (named option) {
	for _, word := range words {
		named |= optionNamed(word)
	}
	return named
}

func (o option) has(some option) bool { return o&some != 0 }

// rivals returns the options that may not come before this one. As in Redis, NX and XX
// may follow a comparison, though they may not precede it. Both must then hold.
func (o option) rivals() option {
	switch {
	case o.has(presences):
		return presences &^ o
	case o.has(comparisons):
		return (presences | comparisons) &^ o
	case o.has(lifetimes):
		return lifetimes &^ o
	case o.has(increments):
		return increments &^ o
	}
	return 0
}

// options are what a request's keywords say.
type options struct {
	given option
	match []byte // the value of the comparison
	time  []byte // the value of the deadline
	// journalled lets a deadline replace one of another form. Given two, Redis journals only the last as PXAT.
	journalled bool
}

// parse takes all of args as options. A repeat replaces the earlier value.
func (o *options) parse(args [][]byte, allowed option) (err error) {
	for len(args) > 0 && err == nil {
		_, _, args, err = o.take(args, allowed)
	}
	return err
}

// take notes the first option in args, and returns it with its value, if it has one.
func (o *options) take(args [][]byte, allowed option) (opt option, value []byte, rest [][]byte, err error) {
	opt, rest = optionNamed(args[0]), args[1:]
	if o.journalled && opt.has(deadlines) {
		o.given &^= deadlines
	}
	if !opt.has(allowed) || o.given.has(opt.rivals()) || opt.has(withValue) && len(rest) == 0 {
		return 0, nil, nil, command.ErrSyntax
	}
	o.given |= opt
	if opt.has(withValue) {
		value, rest = rest[0], rest[1:]
	}
	switch {
	case opt.has(comparisons):
		o.match = value
	case opt.has(deadlines):
		o.time = value
	}
	return opt, value, rest, nil
}

// expiry returns the expiry that the options ask for, or else the usual one.
func (o *options) expiry(c *command.Call, usual keyspace.Expiry) (keyspace.Expiry, error) {
	switch o.given & lifetimes {
	case optEX:
		return c.ParseExpiry(o.time, command.Seconds)
	case optPX:
		return c.ParseExpiry(o.time, command.Milliseconds)
	case optEXAT:
		return c.ParseExpiry(o.time, command.UnixSeconds)
	case optPXAT:
		return c.ParseExpiry(o.time, command.UnixMilliseconds)
	case optKeepTTL:
		return keyspace.KeepExpiry, nil
	case optPersist:
		return keyspace.NoExpiry, nil
	default:
		return usual, nil
	}
}

// The notation of options that several commands have.
const deadlineSyntax = "EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time|PXAT unix-time-milliseconds:time"

const comparisonSyntax = "IFEQ ifeq-value|IFNE ifne-value|IFDEQ ifdeq-digest|IFDNE ifdne-digest"
