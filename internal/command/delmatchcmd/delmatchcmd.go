// Package delmatchcmd has DELMATCH, which deletes the keys that fit a pattern.
//
// It leaves its event loop, and then takes turns: it scans a few keys while it holds none, and deletes
// those that fit in a short transaction of their own. So it has the guarantee of SCAN, and nobody
// waits for more than one step. Within MULTI or a script it is atomic, and so holds every key.
package delmatchcmd

import (
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Family returns the command.
func Family() command.Family {
	return command.Family{Group: command.Recipes, Specs: []command.Spec{delMatch}}
}

var delMatch = command.Spec{
	Name:  "DELMATCH",
	Arity: command.Exactly(2),
	Flags: command.Write | command.Roams,
	ACL:   command.ACLKeyspace | command.ACLDangerous,
	Tips:  "request_policy:all_shards response_policy:agg_sum",
	Doc: command.Doc{
		Summary:    "Deletes the keys whose names fit a glob, a few at a time, and counts them.",
		Syntax:     "pattern:pattern",
		Complexity: "O(N) for N keys in the database",
		Since:      command.RecipesSince,
	},
	Run: runDelMatch,
}

const (
	// stepKeys is how many keys a step looks at.
	stepKeys = 128
	// deleteCost is about what it costs to delete one, in bytes copied.
	deleteCost = 256
)

// A purge is one run of DELMATCH.
type purge struct {
	*command.Call
	filter  command.Filter
	names   []byte
	found   []keyspace.Key
	deleted int64
}

func runDelMatch(c *command.Call) error {
	p := purge{Call: c, filter: command.NewFilter(c.Args[1])}
	for cursor := keyspace.Cursor(0); ; {
		p.names, p.found = p.names[:0], p.found[:0]
		cursor = c.Tx.Scan(cursor, stepKeys, p.consider)
		if c.Origin != command.Direct {
			p.deleteFound()
		} else if err := p.deleteApart(); err != nil {
			return err
		}
		if cursor == 0 {
			c.Out.Int(p.deleted)
			return nil
		}
	}
}

func (p *purge) consider(name []byte, _ value.Kind) {
	if p.filter.Admits(p.Tx, name) && p.MayWriteKey(name) {
		p.names = append(p.names, name...)
		p.found = append(p.found, p.Server.Keyspace.Key(p.names[len(p.names)-len(name):]))
	}
}

// deleteApart deletes in a transaction of its own. It fails if the server has stopped taking writes meanwhile.
func (p *purge) deleteApart() error {
	if len(p.found) == 0 {
		return nil
	}
	if err := p.Screen(p.Spec.Flags); err != nil {
		return err
	}
	p.Tx.Host.Leave()
	db := p.Client.DB
	if err := p.ProceedThawed(keyspace.Request{DB: db, Keys: p.found, Writes: true}); err != nil {
		return err
	}
	p.deleteFound()
	p.Tx.Proceed(keyspace.Request{DB: db})
	return nil
}

func (p *purge) deleteFound() {
	for _, key := range p.found {
		if p.Tx.Spend(deleteCost + len(key.Name)); p.Tx.Delete(key) {
			p.deleted++
		}
	}
	p.Tx.EndCommand() // the next step reuses the names' bytes
}
