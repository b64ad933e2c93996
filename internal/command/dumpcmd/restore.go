package dumpcmd

import (
	"errors"
	"math"
	"sync"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errBusyKey = resp.Error("BUSYKEY Target key name already exists.")
	errFooter  = resp.Error("ERR DUMP payload version or checksum are wrong")
	errBadData = resp.Error("ERR Bad data format")
)

// A restorer reuses the memory that payloads are read with.
type restorer struct{ payloads sync.Pool }

func newRestorer() *restorer {
	return &restorer{sync.Pool{New: func() any { return new(load.Payload) }}}
}

func (r *restorer) restore() command.Spec {
	return command.Spec{
		Name:  "RESTORE",
		Arity: command.AtLeast(4),
		Flags: command.Write | command.DenyOOM,
		ACL:   command.ACLDangerous,
		Keys:  []command.KeySpec{command.KeyAt(1, command.OW|command.Update)},
		Doc: command.Doc{
			Summary:    "Makes a key out of what DUMP gave, here or on Redis or Valkey.",
			Syntax:     "key ttl:int serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds:int] [FREQ frequency:int]",
			Complexity: "O(N) for N bytes, and O(M log M) for a sorted set of M members that are out of order",
			Since:      "2.6.0",
		},
		Run: func(c *command.Call) error { return r.run(c, c.Args[4:], 0) },
	}
}

// run gives the key a fencing token, unless that is 0.
func (r *restorer) run(c *command.Call, options [][]byte, token keyspace.Token) error {
	payload := r.payloads.Get().(*load.Payload) //nolint:forcetypeassert // the pool holds nothing else
	err := restoreWith(c, payload, options, token)
	if len(c.Args[3])+payload.Room() <= maxPooled {
		r.payloads.Put(payload)
	}
	return err
}

func restoreWith(c *command.Call, payload *load.Payload, options [][]byte, token keyspace.Token) error {
	opts, err := parseRestoreOptions(options)
	if err != nil {
		return err
	}
	key := c.Keys[0]
	if c.Tx.Exists(key) && !opts.replace {
		return errBusyKey
	}
	payload.Whole = keyspace.Whole{IdleSeconds: opts.idle, Frequency: int(opts.frequency)}
	if payload.Expiry, err = parseTTL(c, opts.form); err != nil {
		return err
	}
	if err := payload.Read(c.Tx.Scratch(), c.Args[3]); err != nil {
		return refusal(err)
	}
	if c.Tx.Restore(key, &payload.Whole) {
		if restate(c, options, payload.Expiry); token != 0 {
			c.Tx.RestoreToken(key, token)
		}
	} else {
		payload.Discard()
	}
	c.Out.OK()
	return nil
}

type restoreOptions struct {
	replace         bool
	form            command.TimeForm
	idle, frequency int64 // negative if not given
}

func parseRestoreOptions(args [][]byte) (opts restoreOptions, err error) {
	opts = restoreOptions{form: command.Milliseconds, idle: -1, frequency: -1}
	for ; len(args) > 0 && err == nil; args = args[1:] {
		switch {
		case command.Is(args[0], "REPLACE"):
			opts.replace = true
		case command.Is(args[0], "ABSTTL"):
			opts.form = command.UnixMilliseconds
		case command.Is(args[0], "IDLETIME") && len(args) > 1 && opts.frequency < 0:
			args = args[1:]
			opts.idle, err = intUpTo(args[0], math.MaxInt64, "ERR Invalid IDLETIME value, must be >= 0")
		case command.Is(args[0], "FREQ") && len(args) > 1 && opts.idle < 0:
			args = args[1:]
			opts.frequency, err = intUpTo(args[0], math.MaxUint8, "ERR Invalid FREQ value, must be >= 0 and <= 255")
		default:
			err = command.ErrSyntax
		}
	}
	return opts, err
}

// intUpTo parses a number from zero to most.
func intUpTo(arg []byte, most int64, outOfRange resp.Error) (int64, error) {
	n, err := command.Int(arg)
	if err == nil && (n < 0 || n > most) {
		err = outOfRange
	}
	return n, err
}

func parseTTL(c *command.Call, form command.TimeForm) (keyspace.Expiry, error) {
	if ttl, err := intUpTo(c.Args[2], math.MaxInt64, "ERR Invalid TTL value, must be >= 0"); err != nil || ttl == 0 {
		return keyspace.NoExpiry, err
	}
	return c.ParseExpiry(c.Args[2], form)
}

// refusal says more than Redis only where the payload may be sound.
func refusal(err error) error {
	switch {
	case errors.Is(err, rdb.ErrFooter):
		return errFooter
	case errors.Is(err, rdb.ErrUnsupported):
		return resp.Errorf("%s: %v", errBadData, errors.Unwrap(err))
	}
	return errBadData
}

// restate journals the request with an absolute deadline.
func restate(c *command.Call, options [][]byte, expiry keyspace.Expiry) {
	record := c.Tx.Restate()
	if record == nil {
		return
	}
	record.Command(c.Tx.DB, "RESTORE", 4+len(options))
	record.Arg(c.Args[1])
	record.Int(int64(expiry))
	record.Arg(c.Args[3])
	for _, option := range options {
		record.Arg(option)
	}
	record.Word("ABSTTL")
}
