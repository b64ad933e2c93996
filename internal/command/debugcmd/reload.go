package debugcmd

import (
	"bytes"
	"errors"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/persist"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/rdb/load"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

const keysPerPage = 256

// runReload goes key by key, each in a transaction of its own. To load the
// file instead would lose what other clients write while that is being saved.
func runReload(c *command.Call) error {
	if c.Origin != command.Direct {
		return resp.Error("ERR DEBUG RELOAD is not allowed inside a transaction")
	}
	if err := c.Screen(0); err != nil { // unlike the other subcommands, it cannot run during a load
		return err
	}
	c.Tx.TallyChanges()
	c.Tx.StepAside()
	if err := rebuildAll(c); err != nil {
		return resp.Errorf("ERR %v", err)
	}
	if err := c.Server.Persistence.Save(); err != nil && !errors.Is(err, persist.ErrNoDisk) {
		return err
	}
	c.Out.OK()
	return nil
}

func rebuildAll(c *command.Call) error {
	ks := c.Server.Keyspace
	tx := ks.NewTx(buffer.NewPool(ks.Heap()))
	defer tx.Drain()
	tx.Host = c.Tx.Host
	for db := range ks.Databases() {
		for cursor, first := keyspace.Cursor(0), true; first || cursor != 0; first = false {
			var page []keyspace.Key
			tx.Request = keyspace.Request{DB: db}
			tx.Begin()
			cursor = tx.Scan(cursor, keysPerPage, func(name []byte, _ value.Kind) { page = append(page, ks.Key(bytes.Clone(name))) })
			tx.End()
			for _, key := range page {
				tx.Request = keyspace.Request{DB: db, Keys: []keyspace.Key{key}, Writes: true}
				if err := errors.Join(rebuild(tx, key), c.Server.Stopping.Err()); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func rebuild(tx *keyspace.Tx, key keyspace.Key) error {
	tx.Begin()
	defer tx.End()
	var e value.Encoder
	version, found, err := tx.DumpUnused(key, &e, rdb.Redis)
	if err != nil || !found {
		return err
	}
	payload := load.Payload{Whole: keyspace.Whole{IdleSeconds: -1, Frequency: -1}}
	payload.Expiry, _ = tx.Expiry(key)
	if err := payload.Read(tx.Scratch(), rdb.AppendFooter(e.Out, version)); err != nil {
		return err
	}
	if !tx.Restore(key, &payload.Whole) {
		payload.Discard()
		return nil
	}
	tx.Restate() // as nothing, since the key holds what it held
	return nil
}
