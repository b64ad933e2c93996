package keyspace

import (
	"hash/maphash"

	"github.com/sorrel-db/sorrel/internal/table"
)

// A position is a key's place in the order of a scan: its shard, then its hash in that shard's table.
type position uint64

const (
	positionBits          = shardBits + table.HashBits
	endPosition  position = 1 << positionBits
)

func positionOf(shard int, hash table.Hash) position {
	return position(shard)<<table.HashBits + position(hash)
}

func (p position) shard() int       { return int(p >> table.HashBits % numShards) }
func (p position) hash() table.Hash { return table.Hash(p) % table.End }

// A Key is a name that has been hashed.
type Key struct {
	Name []byte
	// id is the position, below 1 + the database if that is not the transaction's own.
	id uint64
}

// Key hashes a name.
func (ks *Keyspace) Key(name []byte) Key {
	return Key{name, maphash.Bytes(ks.seed, name) >> (64 - positionBits)}
}

// In returns the same name in another database. To declare a key declares it in all of them.
func (k Key) In(db int) Key {
	return Key{k.Name, uint64(db+1)<<positionBits | uint64(k.position())}
}

func (k Key) position() position { return position(k.id) % endPosition }

// is reports whether two keys were made from the very same argument.
func (k Key) is(other Key) bool {
	return k.id == other.id && len(k.Name) == len(other.Name) && (len(k.Name) == 0 || &k.Name[0] == &other.Name[0])
}
