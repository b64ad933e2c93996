package keyspace

import (
	"hash/maphash"

	"github.com/sorrel-db/sorrel/internal/slot"
	"github.com/sorrel-db/sorrel/internal/table"
)

// A position says where a key is: from the top, its bay, its shard and its hash in that part's table.
// The first two together are its slot. Unless keys are kept by slot, the bay is 0.
type position uint64

const (
	positionBits          = bayBits + shardBits + table.HashBits
	endPosition  position = 1 << positionBits
)

// startOf returns the first position in a part.
func startOf(shard, bay int) position { return position(bay<<shardBits|shard) << table.HashBits }

func (p position) slot() slot.Slot  { return slot.Slot(p >> table.HashBits) }
func (p position) bay() int         { return int(p >> (table.HashBits + shardBits)) }
func (p position) shard() int       { return int(p >> table.HashBits % numShards) }
func (p position) hash() table.Hash { return table.Hash(p) % table.End }

// with returns another position in the same part.
func (p position) with(hash table.Hash) position { return p&^position(table.End-1) | position(hash) }

// A Key is a name that has been hashed.
type Key struct {
	Name []byte
	// id is the position, below 1 + the database if that is not the transaction's own.
	id uint64
}

// Key hashes a name.
func (ks *Keyspace) Key(name []byte) Key {
	hash := maphash.Bytes(ks.seed, name)
	if ks.BySlot() {
		return Key{name, uint64(slot.Of(name))<<table.HashBits | hash>>(64-table.HashBits)}
	}
	return Key{name, hash >> (64 - shardBits - table.HashBits)}
}

// Slot returns the key's hash slot, if its keyspace is by slot.
func (k Key) Slot() slot.Slot { return k.position().slot() }

// In returns the same name in another database. To declare a key declares it in all of them.
func (k Key) In(db int) Key {
	return Key{k.Name, uint64(db+1)<<positionBits | uint64(k.position())}
}

func (k Key) position() position { return position(k.id) % endPosition }

// is reports whether two keys were made from the very same argument.
func (k Key) is(other Key) bool {
	return k.id == other.id && len(k.Name) == len(other.Name) && (len(k.Name) == 0 || &k.Name[0] == &other.Name[0])
}
