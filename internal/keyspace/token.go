package keyspace

import (
	"encoding/binary"
	"time"

	"github.com/sorrel-db/sorrel/internal/rdb"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
)

// A Token is a lock's fencing token, from 1 to [rdb.MaxToken], or 0 for none.
//
// A string that has one is kept in an extent however short it is, and the token follows
// the extent in its entry. So it is counted and freed with the key, it lasts through
// a change of expiry, any write of the value drops it, and no reader has to know of it.
//
// Each shard remembers only the last token that it gave. The next is above that, and
// no less than the clock, which is all that is left after a restart without files.
type Token int64

const (
	tokenSize = 8
	// tokensPerMilli is how fast one shard can give tokens without getting ahead of the clock.
	tokensPerMilli = 2048
	// lastTokenMilli, in the year 2106, is where tokens stop following the clock, so that a wild one cannot use them up.
	lastTokenMilli = 1000 << 32

	errNoTokens = resp.Error("ERR fencing tokens are exhausted")
)

func tokenAt(milli int64) Token { return Token(min(milli, lastTokenMilli) * tokensPerMilli) }

// firstToken counts parts of a millisecond too, since a server can restart within one.
func firstToken(start time.Time) Token {
	within := time.Duration(start.Nanosecond()) % time.Millisecond
	return tokenAt(start.UnixMilli()) + Token(within*tokensPerMilli/time.Millisecond)
}

// token returns 0 unless the key exists and has one.
func (e *entry) token() Token {
	if !e.exists() || e.traits()&valueTraits != traits(value.String)|external || len(e.payload()) == extentSize {
		return 0
	}
	return Token(binary.LittleEndian.Uint64(e.payload()[extentSize:]))
}

// barePayload returns the payload without a token, which holds for one name only.
func (e *entry) barePayload() []byte {
	if e.token() != 0 {
		return e.payload()[:extentSize]
	}
	return e.payload()
}

// fencedPayload copies a string to a new extent.
func fencedPayload(env *value.Env, s []byte, token Token) (payload [extentSize + tokenSize]byte) {
	x := newExtent(env.Mem, len(s), max(len(s), 1))
	copy(x.bytes(env.Heap), s)
	*(*[extentSize]byte)(payload[:]) = x.encode()
	binary.LittleEndian.PutUint64(payload[extentSize:], uint64(token))
	return payload
}

// Token returns that of a key's string, or 0.
func (tx *Tx) Token(k Key) Token { return tx.find(k).token() }

// SetFenced stores a string with a token above all that its key has had. The key must be
// missing or hold that same string, and the expiry must not have passed.
func (tx *Tx) SetFenced(k Key, s []byte, expiry Expiry) (Token, error) {
	token := tx.raiseToken(k, 1, max(tx.ks.firstToken, tokenAt(int64(tx.now))))
	if token > rdb.MaxToken {
		return 0, errNoTokens
	}
	tx.announceIfNew(k, tx.use(k))
	tx.announceOverwrite(k, value.String)
	tx.effects.set(tx.dbOf(k), k.Name, s, expiry)
	tx.putFenced(k, s, token, expiry)
	tx.changed(k)
	return token, nil
}

// restoreToken gives a key's string the token that a journal says it has.
func (tx *Tx) restoreToken(k Key, token Token) {
	tx.raiseToken(k, 0, token)
	if e := tx.find(k); e.exists() && e.kind() == value.String {
		tx.putFenced(k, e.content(tx.heap), token, e.expiry())
	}
}

func (tx *Tx) putFenced(k Key, s []byte, token Token, expiry Expiry) {
	tx.Spend(len(s))
	old, payload := tx.find(k).extent(), fencedPayload(tx.env, s, token)
	tx.put(k, traits(value.String)|external, payload[:], expiry)
	old.free(tx.cache)
	tx.noteToken(k, token)
}

// raiseToken returns the greater of a floor and a step past the last token of a key's shard, and makes that the last.
func (tx *Tx) raiseToken(k Key, step, floor Token) Token {
	s := &tx.ks.shards[k.position().shard()]
	tx.visit(k.position().shard())
	token := max(s.lastToken+step, floor)
	s.lastToken = min(token, rdb.MaxToken)
	tx.depart()
	return token
}

// lastToken returns the highest that any key has had. The caller holds every shard.
func (ks *Keyspace) lastToken() (last Token) {
	for i := range ks.shards {
		last = max(last, ks.shards[i].lastToken)
	}
	return last
}

// raiseTokens makes all later tokens higher than one. The caller holds every shard.
func (ks *Keyspace) raiseTokens(last Token) {
	for i := range ks.shards {
		ks.shards[i].lastToken = max(ks.shards[i].lastToken, last)
	}
}
