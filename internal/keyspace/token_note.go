package keyspace

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/rdb"
)

// tokenChannel carries "token key", after the SET that the token belongs to.
const tokenChannel = journal.ReservedChannels + "token"

var errBadNote = errors.New("ERR malformed fencing token")

func (tx *Tx) noteToken(k Key, token Token) {
	if !tx.effects.on.Load() {
		return
	}
	record := &tx.effects.record
	record.Command(tx.dbOf(k), "PUBLISH", 2)
	record.Word(tokenChannel)
	note := appendTokenNote(tx.effects.note[:0], k.Name, token)
	if record.Arg(note); cap(note) <= maxInline {
		tx.effects.note = note
	}
}

func appendTokenNote(dst, name []byte, token Token) []byte {
	return append(append(strconv.AppendInt(dst, int64(token), 10), ' '), name...)
}

// TokenNote returns the message by which a journal gives a key's string its token.
func TokenNote(name []byte, token Token) (channel, message []byte) {
	return []byte(tokenChannel), appendTokenNote(nil, name, token)
}

// KeyOfNote returns the key that a message on a reserved channel is about, if there is one.
func KeyOfNote(channel, message []byte) (name []byte, found bool) {
	_, name, found = bytes.Cut(message, []byte{' '})
	return name, found && string(channel) == tokenChannel
}

// ApplyNote takes in a message that a journal has on a reserved channel, and passes over one that is not for the keyspace.
// Alone says that the transaction has no other command. Otherwise an earlier one has declared the key that the note is about.
func (tx *Tx) ApplyNote(channel, message []byte, alone bool) error {
	if string(channel) == floorChannel {
		return tx.applyFloor(message, alone)
	}
	if string(channel) != tokenChannel {
		return nil
	}
	digits, name, found := bytes.Cut(message, []byte{' '})
	token, ok := rdb.ParseToken(digits)
	if !found || !ok {
		return errBadNote
	}
	keys := []Key{tx.ks.Key(name)}
	if alone {
		tx.Restart(Request{DB: tx.DB, Keys: keys, Writes: true, Args: tx.Args})
	} else {
		tx.Claim(keys)
	}
	tx.restoreToken(keys[0], Token(token))
	return nil
}
