package keyspace

import (
	"strconv"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/slot"
)

// floorChannel carries a token that all later ones must be above, in a record of its own.
const floorChannel = journal.ReservedChannels + "token-floor"

// RestoreToken gives a string that has come from another server the token that it had there.
func (tx *Tx) RestoreToken(k Key, token Token) { tx.restoreToken(k, token) }

// LastToken returns a token that none given to a slot's keys is above, or 0. The transaction holds the slot.
func (tx *Tx) LastToken(s slot.Slot) Token {
	shard := startOfSlot(s).shard()
	tx.visit(shard)
	defer tx.depart()
	return tx.ks.shards[shard].lastToken
}

// RaiseTokens makes all later tokens higher than one, which may be 0, and journals that.
// The transaction has called HoldSlots, and does nothing else.
func (tx *Tx) RaiseTokens(last Token) {
	for i := range tx.ks.shards {
		tx.visit(i)
		tx.ks.shards[i].lastToken = max(tx.ks.shards[i].lastToken, last)
		tx.depart()
	}
	if last > 0 && tx.effects.on.Load() {
		tx.effects.record.Command(tx.DB, "PUBLISH", 2)
		tx.effects.record.Word(floorChannel)
		tx.effects.record.Word(strconv.FormatInt(int64(last), 10))
	}
}

func (tx *Tx) applyFloor(message []byte, alone bool) error {
	last, ok := rdb.ParseToken(message)
	if !ok || !alone {
		return errBadNote
	}
	tx.HoldSlots(slot.Set{})
	tx.RaiseTokens(Token(last))
	return nil
}
