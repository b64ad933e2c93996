// Package debugcmd holds DEBUG, which is off unless enable-debug-command says otherwise.
//
// It has the few subcommands that make sense outside Redis's own internals. As in Redis
// they are words of one command, so COMMAND does not list them.
package debugcmd

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/num"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Family returns the command.
func Family() command.Family {
	return command.Family{Group: "server", Specs: []command.Spec{{
		Name:  "DEBUG",
		Arity: command.AtLeast(2),
		Flags: command.Admin | command.NoScript | command.Loading | command.Stale | command.Roams,
		Doc: command.Doc{
			Summary: "Helps with tests, if enable-debug-command allows it. The subcommands are OBJECT, RELOAD, SLEEP, LOG and HELP.",
			Syntax:  "subcommand [arg]", Complexity: "That of the subcommand.", Since: "1.0.0",
		},
		Run: run,
	}}}
}

var subcommands = [...]struct {
	usage, summary string
	run            command.Handler
}{
	{"OBJECT key", "Describes how a key is stored.", runObject},
	{"RELOAD", "Rebuilds every key from its form in a snapshot, and saves one.", runReload},
	{"SLEEP seconds", "Waits before it replies. Other clients go on.", runSleep},
	{"LOG message", "Writes a warning to the log.", runLog},
}

func run(c *command.Call) error {
	for _, sub := range subcommands {
		if words := strings.Fields(sub.usage); command.Is(c.Args[1], words[0]) && len(c.Args) == 1+len(words) {
			return sub.run(c)
		}
	}
	if len(c.Args) > 2 || !command.Is(c.Args[1], "HELP") {
		return c.ErrSubcommandUsage()
	}
	c.Out.Array(1 + 2*len(subcommands))
	c.Out.Status("DEBUG <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range subcommands {
		c.Out.Status(sub.usage)
		c.Out.Status("    " + sub.summary)
	}
	return nil
}

// lruClockRange is where Redis's clock of last uses, in seconds, wraps.
const lruClockRange = 1 << 24

func runObject(c *command.Call) error {
	if !c.MayReadAnyKey() {
		return resp.Error("NOPERM No permissions to access a key")
	}
	c.Tx.Roam()
	c.Keys = append(c.Keys[:0:0], c.Server.Keyspace.Key(c.Args[2]))
	c.Tx.Claim(c.Keys)
	object, found := c.Tx.InspectUncounted(c.Keys[0])
	if !found {
		return resp.Error("ERR no such key")
	}
	idle, _ := object.Idle() // it is 0 under an LFU policy
	encoding, lastUse := object.Encoding(), c.Server.Clock.Now().Add(-idle).Unix()
	var e value.Encoder
	if _, _, err := c.Tx.DumpUnused(c.Keys[0], &e, c.Server.Config.Current().RDBDialect); err != nil {
		return resp.Errorf("ERR %v", err)
	}
	const typeBytes = 1
	c.Out.Status(fmt.Sprintf("Value at:0x0 refcount:1 encoding:%s serializedlength:%d lru:%d lru_seconds_idle:%d",
		encoding, len(e.Out)-typeBytes, lastUse%lruClockRange, idle/time.Second))
	return nil
}

func runSleep(c *command.Call) error {
	seconds, ok := num.ParseFloat(c.Args[2])
	if !ok {
		seconds = 0 // as in Redis
	}
	c.Tx.StepAside()
	select {
	case <-time.After(time.Duration(min(max(seconds, 0), math.MaxInt32) * float64(time.Second))):
	case <-c.Server.Stopping.Done():
	}
	c.Out.OK()
	return nil
}

func runLog(c *command.Call) error {
	c.Tx.StepAside()
	c.Server.Log.Warn("DEBUG LOG", "message", string(command.Quote(c.Args[2])))
	c.Out.OK()
	return nil
}
