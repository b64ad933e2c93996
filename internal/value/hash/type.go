package hash

import (
	"github.com/sorrel-db/sorrel/internal/clock"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/value"
)

// Type describes hashes to the keyspace.
func Type() *value.Type {
	return &value.Type{
		Kind:          value.Hash,
		Encoding:      encoding,
		Bytes:         func(c *value.Cell) int { return In(c).large().bytes() },
		Clone:         func(c *value.Cell) mem.Ref { return In(c).large().clone() },
		Free:          func(c *value.Cell) { In(c).large().free() },
		Format:        savedAs,
		Save:          save,
		Freeze:        freeze,
		Relocate:      relocate,
		Expire:        expire,
		ExpireCommand: "HDEL",
	}
}

func encoding(c *value.Cell) string {
	switch h := In(c); {
	case h.isLarge():
		return "hashtable"
	case h.small().header()&extended != 0:
		return "listpackex"
	}
	return "listpack"
}

func expire(c *value.Cell, now clock.Time, limit int, expired func(name []byte)) {
	if h := In(c); h.isLarge() {
		h.large().expire(now, limit, expired)
	} else {
		h.small().expire(now, limit, expired)
	}
}
