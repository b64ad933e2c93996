// Package lockcmd has locks with leases, fencing tokens and a queue.
//
// A lock is a string that holds its owner and has a deadline, just as SET NX PX makes one, so each
// kind of user excludes the other. Its token is the keyspace's business: see [keyspace.Token].
// A counter in a key for each lock would be simpler, but could never be deleted.
//
// A waiter needs no alarm, since the keyspace removes a key on time and tells those who wait for that.
package lockcmd

import (
	"bytes"

	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/notify"
	"github.com/sorrel-db/sorrel/internal/resp"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: command.Recipes, ACL: command.ACLString, Specs: []command.Spec{acquire, extend, release}}
}

// The words of a request.
const (
	ownerAt = iota + 2
	leaseAt
	optionsAt
)

var acquire = command.Spec{
	Name:  "LOCK.ACQUIRE",
	Arity: command.AtLeast(4),
	Flags: command.Write | command.DenyOOM | command.Blocking | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Takes or renews a lock and returns its fencing token, or waits in turn for it.",
		Syntax:     "key owner lease-ms:int [WAIT ms:int]",
		Complexity: "O(1)",
		Since:      command.RecipesSince,
	},
	Run: runAcquire,
}

func runAcquire(c *command.Call) error {
	wait := command.Wait{Keys: 1, Line: keyspace.ForLock, ServeMissing: true, Serve: serve, Answer: refuse}
	options := c.Args[optionsAt:]
	if len(options) > 0 {
		if len(options) != 2 || !command.Is(options[0], "WAIT") {
			return command.ErrSyntax
		}
		var err error
		if wait.Timeout, err = c.ParseTimeoutMillis(options[1]); err != nil {
			return err
		}
	}
	if granted, err := grant(c, newcomer); granted || err != nil {
		return err
	}
	if len(options) == 0 || c.Origin != command.Direct {
		return refuse(c.Out)
	}
	c.Block(wait)
	return nil
}

func refuse(out *resp.Writer) error {
	out.Null()
	return nil
}

func serve(c *command.Call, _ int) (bool, error) {
	granted, err := grant(c, inTurn)
	if !granted && err == nil {
		c.Tx.HoldLine()
	}
	return granted, err
}

// A standing says whether a caller must give way to those who are waiting.
type standing bool

const (
	newcomer standing = false
	inTurn   standing = true
)

// grant replies with a token if the caller holds the lock or may take it.
func grant(c *command.Call, caller standing) (bool, error) {
	end, err := leaseEnd(c)
	if err != nil {
		return false, err
	}
	key, owner := c.Keys[0], c.Args[ownerAt]
	holder, held, err := c.Tx.StringToUpdate(key)
	if err != nil || held && !bytes.Equal(holder, owner) || !held && caller == newcomer && c.Tx.IsPromised(key) {
		return false, err
	}
	token := c.Tx.Token(key)
	if token != 0 {
		c.Tx.SetExpiry(key, end)
	} else { // the lock is free, or its owner took it with SET
		if token, err = c.Tx.SetFenced(key, owner, end); err != nil {
			return false, err
		}
		if router := c.Server.Cluster; router != nil {
			router.NoteToken(key.Slot())
		}
		c.Tx.Announce(notify.Set, key)
		c.Tx.Announce(notify.Expire, key)
	}
	c.Out.Int(int64(token))
	return true, nil
}

var extend = command.Spec{
	Name:  "LOCK.EXTEND",
	Arity: command.Exactly(4),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Update)},
	Doc: command.Doc{
		Summary:    "Starts a new lease on a lock, if the owner still holds it.",
		Syntax:     "key owner lease-ms:int",
		Complexity: "O(1)",
		Since:      command.RecipesSince,
	},
	Run: runExtend,
}

func runExtend(c *command.Call) error {
	end, err := leaseEnd(c)
	if err != nil {
		return err
	}
	holds, err := answerWhetherHeld(c)
	if holds {
		c.Tx.SetExpiry(c.Keys[0], end)
	}
	return err
}

var release = command.Spec{
	Name:  "LOCK.RELEASE",
	Arity: command.Exactly(3),
	Flags: command.Write | command.Fast,
	Keys:  []command.KeySpec{command.KeyAt(1, command.RW|command.Delete)},
	Doc: command.Doc{
		Summary:    "Gives up a lock, if the owner still holds it.",
		Syntax:     "key owner",
		Complexity: "O(1)",
		Since:      command.RecipesSince,
	},
	Run: runRelease,
}

func runRelease(c *command.Call) error {
	holds, err := answerWhetherHeld(c)
	if holds {
		c.Tx.Delete(c.Keys[0])
	}
	return err
}

// answerWhetherHeld replies with, and reports, whether the request's owner holds the lock.
func answerWhetherHeld(c *command.Call) (bool, error) {
	holder, held, err := c.Tx.StringToUpdate(c.Keys[0])
	if err != nil {
		return false, err
	}
	holds := held && bytes.Equal(holder, c.Args[ownerAt])
	c.Out.Flag(holds)
	return holds, nil
}

func leaseEnd(c *command.Call) (keyspace.Expiry, error) {
	lease, err := command.IntWithin(c.Args[leaseAt], "lease-ms", 1, command.MaxMillis)
	return keyspace.ExpireAt(c.Tx.Now() + clock.Time(lease)), err
}
