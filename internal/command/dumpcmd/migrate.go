package dumpcmd

import (
	"cmp"
	"context"
	"math"
	"net"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const (
	errKeyAndKeys = resp.Error("ERR When using MIGRATE KEYS option, the key argument must be set to the empty string")
	errReplayed   = resp.Error("ERR MIGRATE has no place in an append-only file")

	keyWord, firstOption = 3, 6
	moved                = command.RW | command.Access | command.Delete
)

var migrate = command.Spec{
	Name:  "MIGRATE",
	Arity: command.AtLeast(firstOption),
	Flags: command.Write,
	ACL:   command.ACLDangerous,
	Keys: []command.KeySpec{
		{Flags: moved, Index: keyWord, Step: 1, Find: findLoneKey, Indexed: true},
		{
			Flags: moved | command.Incomplete, FlagsFor: func([][]byte) command.KeyFlags { return moved },
			Keyword: "KEYS", Index: -2, Last: -1, Step: 1, Find: findListedKeys,
		},
	},
	Secrets: migrateSecrets,
	Tips:    "nondeterministic_output",
	Doc: command.Doc{
		Summary: "Moves keys to another server. Only clients that need those keys wait for it.",
		Syntax: "host port:int key destination-db:int timeout:int [COPY] [REPLACE] " +
			"[AUTH password|AUTH2 username password] [KEYS key...]",
		Complexity: "O(N) for N bytes", Since: "2.6.0",
	},
	Run: runMigrate,
}

type migrateOptions struct {
	copy, replace, malformed bool
	login                    [][]byte // the arguments of AUTH
	listedAt                 int      // the word after KEYS, or 0
}

// parseMigrateOptions reads on past a mistake, as Redis does when it looks for the keys.
func parseMigrateOptions(args [][]byte) (opts migrateOptions) {
	for at := firstOption; at < len(args) && opts.listedAt == 0; at++ {
		switch values := loginWords(args[at]); {
		case values > 0:
			opts.login = args[at+1 : min(at+1+values, len(args))]
			opts.malformed = opts.malformed || len(opts.login) < values
			at += values
		case command.Is(args[at], "COPY"):
			opts.copy = true
		case command.Is(args[at], "REPLACE"):
			opts.replace = true
		case command.Is(args[at], "KEYS"):
			opts.listedAt = at + 1
		default:
			opts.malformed = true
		}
	}
	return opts
}

func loginWords(option []byte) int {
	switch {
	case command.Is(option, "AUTH"):
		return 1
	case command.Is(option, "AUTH2"):
		return 2
	}
	return 0
}

func findLoneKey(args [][]byte) (first, end int, ok bool) {
	if parseMigrateOptions(args).listedAt > 0 {
		return 0, 0, true
	}
	return keyWord, keyWord + 1, true
}

func findListedKeys(args [][]byte) (first, end int, ok bool) {
	if at := parseMigrateOptions(args).listedAt; at > 0 {
		return at, len(args), true
	}
	return 0, 0, true
}

func migrateSecrets(args [][]byte, hide func(int)) {
	for at := firstOption; at < len(args) && !command.Is(args[at], "KEYS"); at++ {
		for values := loginWords(args[at]); values > 0 && at+1 < len(args); values-- {
			at++
			hide(at)
		}
	}
}

func runMigrate(c *command.Call) error {
	opts := parseMigrateOptions(c.Args)
	millis, timeoutErr := command.Int(c.Args[5])
	_, dbErr := command.Int(c.Args[4])
	switch {
	case opts.malformed:
		return command.ErrSyntax
	case opts.listedAt > 0 && len(c.Args[keyWord]) > 0:
		return errKeyAndKeys
	case timeoutErr != nil || dbErr != nil:
		return cmp.Or(timeoutErr, dbErr)
	case c.Tx.Replays:
		return errReplayed
	case millis <= 0:
		millis = 1000
	}

	c.Tx.StepAside()
	var keys []keyspace.Key
	for _, key := range c.Keys {
		if c.Tx.Exists(key) {
			keys = append(keys, key)
		}
	}
	if len(keys) == 0 {
		c.Out.Status("NOKEY")
		return nil
	}
	timeout := time.Duration(min(millis, math.MaxInt32)) * time.Millisecond
	ctx, cancel := whileWanted(c, keys[0])
	defer cancel()
	to, err := dialTarget(ctx, c.Server.Config.Current(), net.JoinHostPort(string(c.Args[1]), string(c.Args[2])), timeout)
	if err != nil {
		return err
	}
	defer to.close()
	// Each answer is awaited, or a refused SELECT would leave the keys in the wrong database.
	if opts.login != nil {
		if err := to.ask("AUTH", opts.login...); err != nil {
			return err
		}
	}
	if err := to.ask("SELECT", c.Args[4]); err != nil {
		return err
	}
	if err := (&transfer{Call: c, migrateOptions: opts, to: to}).run(keys); err != nil {
		return err
	}
	c.Out.OK()
	return nil
}

// whileWanted ends when the server stops, or a cluster has failed over at either end of a key's migration.
func whileWanted(c *command.Call, key keyspace.Key) (context.Context, context.CancelFunc) {
	router := c.Server.Cluster
	if router == nil {
		return context.WithCancel(c.Server.Stopping)
	}
	t := router.Table()
	return router.WhileInTerm(c.Server.Stopping, t, t.Shard.Migrating[key.Slot()])
}
