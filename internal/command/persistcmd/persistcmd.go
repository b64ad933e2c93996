// Package persistcmd holds the commands that save data, or wait until it is safe.
//
// The work is package persist's. A command that waits for a write to be safe is
// parked like a blocking one, and has no goroutine. SAVE keeps only its own client waiting.
package persistcmd

import "github.com/sorrel-db/sorrel/internal/command"

// Families returns the commands.
func Families() []command.Family {
	return []command.Family{
		{Group: "server", Specs: []command.Spec{save, bgSave, lastSave, bgRewriteAOF, shutdown}},
		{Group: "generic", ACL: command.ACLConnection, Specs: []command.Spec{wait, waitAOF}},
	}
}

const (
	job        = command.Admin | command.NoScript | command.NoAsyncLoading
	ofSnapshot = "O(N) for N keys, which no other client waits for"
)

var save = command.Spec{
	Name:  "SAVE",
	Arity: command.Exactly(1),
	Flags: job | command.NoMulti,
	Doc:   command.Doc{Summary: "Writes a snapshot, and replies when it is on disk.", Complexity: ofSnapshot, Since: "1.0.0"},
	Run:   runSave,
}

func runSave(c *command.Call) error {
	prepareToWait(c)
	err := c.Server.Persistence.Save()
	if err == nil {
		c.Out.OK()
	}
	return err
}

// prepareToWait also has the client's own last changes counted, so that a snapshot is known to have them.
func prepareToWait(c *command.Call) {
	c.Tx.TallyChanges()
	c.Tx.StepAside()
}

var bgSave = command.Spec{
	Name:  "BGSAVE",
	Arity: command.AtLeast(1),
	Flags: job,
	Doc: command.Doc{
		Summary: "Starts to write a snapshot of this moment. With SCHEDULE, it may follow a rewrite that is running.",
		Syntax:  "[SCHEDULE]", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runBgSave,
}

func runBgSave(c *command.Call) error {
	p, mayWait := c.Server.Persistence, len(c.Args) == 2 && command.Is(c.Args[1], "SCHEDULE")
	if len(c.Args) > 1 && !mayWait {
		return command.ErrSyntax
	}
	start, reply := p.ScheduleSave, "Background saving scheduled"
	if c.Origin == command.Direct && (!mayWait || !p.Status().Rewrite.Running) {
		prepareToWait(c)
		start, reply = p.StartSave, "Background saving started"
	}
	err := start()
	if err == nil {
		c.Out.Status(reply)
	}
	return err
}

var lastSave = command.Spec{
	Name:  "LASTSAVE",
	Arity: command.Exactly(1),
	Flags: command.Loading | command.Stale | command.Fast,
	ACL:   command.ACLAdmin | command.ACLDangerous,
	Tips:  "nondeterministic_output",
	Doc: command.Doc{
		Summary: "Gives the Unix time at which the last snapshot was finished, or else the server started.", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runLastSave,
}

func runLastSave(c *command.Call) error {
	c.Out.Int(c.Server.Persistence.Status().LastSave.Unix())
	return nil
}

var bgRewriteAOF = command.Spec{
	Name:  "BGREWRITEAOF",
	Arity: command.Exactly(1),
	Flags: job,
	Doc: command.Doc{
		Summary: "Starts to replace the append-only file with a snapshot and the changes after it.", Complexity: "O(1)", Since: "1.0.0",
	},
	Run: runBgRewriteAOF,
}

func runBgRewriteAOF(c *command.Call) error {
	switch started, err := c.Server.Persistence.Rewrite(); {
	case err != nil:
		return err
	case started && c.Origin == command.Direct:
		c.Out.Status("Background append only file rewriting started")
	default:
		c.Out.Status("Background append only file rewriting scheduled")
	}
	return nil
}
