// Package rdbtest fills a server with data of every type and encoding, and reads all that
// a server holds. So a test can move data between Sorrel, Redis and Valkey, and compare it key by key.
package rdbtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/resptest"
)

// Databases is how many databases, from 0, the package uses.
const Databases = 3

func ask(t testing.TB, c *resptest.Conn, args ...string) resptest.Reply {
	t.Helper()
	reply, err := c.Do(args...)
	require.NoError(t, err)
	require.NotEqual(t, resptest.Error, reply.Kind, "%.40q: %s", args, reply.Text)
	return reply
}

// EachKey visits every key, with the connection in the key's database. It ends in database 0.
func EachKey(t testing.TB, c *resptest.Conn, visit func(db, key string)) {
	t.Helper()
	for db := Databases - 1; db >= 0; db-- {
		ask(t, c, "SELECT", strconv.Itoa(db))
		for _, key := range ask(t, c, "KEYS", "*").Elems {
			visit(strconv.Itoa(db), key.Text)
		}
	}
}

// Contents describes each key's type, deadline and value, in the same words for every server. The connection speaks RESP2.
func Contents(t testing.TB, c *resptest.Conn) map[string]string {
	t.Helper()
	contents := map[string]string{}
	EachKey(t, c, func(db, key string) {
		kind := ask(t, c, "TYPE", key).Text
		text := valueOf(t, c, kind, key).String()
		contents[fmt.Sprintf("%s:%.40q", db, key)] = fmt.Sprintf("%s, expires %s, sha256 %.8x: %.60s",
			kind, ask(t, c, "PEXPIRETIME", key), sha256.Sum256([]byte(text)), text)
	})
	return contents
}

// RequireSame fails the test unless two results of [Contents] are the same, and not empty. It names each key that differs.
func RequireSame(t testing.TB, want, got map[string]string) {
	t.Helper()
	require.NotEmpty(t, want)
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	same := true
	for key := range want {
		same = assert.Equal(t, want[key], got[key], key) && same
	}
	require.True(t, same)
}

func valueOf(t testing.TB, c *resptest.Conn, kind, key string) resptest.Reply {
	t.Helper()
	switch kind {
	case "string":
		return ask(t, c, "GET", key)
	case "list":
		return ask(t, c, "LRANGE", key, "0", "-1")
	case "set":
		return ask(t, c, "SMEMBERS", key).Sorted(1)
	case "zset":
		return ask(t, c, "ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		pairs := ask(t, c, "HGETALL", key).Sorted(2)
		deadlines := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Elems) / 2)}
		for pair := range slices.Chunk(pairs.Elems, 2) {
			deadlines = append(deadlines, pair[0].Text)
		}
		pairs.Elems = append(pairs.Elems, ask(t, c, deadlines...))
		return pairs
	case "stream":
		return portable(ask(t, c, "XINFO", "STREAM", key, "FULL", "COUNT", "0"))
	}
	chunks := resptest.Reply{Kind: resptest.Array}
	for at := "0"; len(chunks.Elems) == 0 || at != "0"; {
		chunk := ask(t, c, "BF.SCANDUMP", key, at)
		at, chunks.Elems = chunk.Elems[0].Text, append(chunks.Elems, chunk)
	}
	return chunks
}

// portable leaves out of a stream's or a group's description how it is stored, and the fields that Valkey lacks if they say nothing.
func portable(info resptest.Reply) resptest.Reply {
	const maxID = "18446744073709551615-18446744073709551615"
	kept := resptest.Reply{Kind: resptest.Array}
	for field := range slices.Chunk(info.Elems, 2) {
		switch name, value := field[0].Text, field[1].Text; name {
		case "radix-tree-keys", "radix-tree-nodes":
			continue
		case "recorded-first-entry-id":
			if value == "0-0" || value == maxID { // Redis gives the latter to an empty stream of the oldest type
				continue
			}
		case "idmp-duration", "idmp-maxsize":
			if value == "100" {
				continue
			}
		case "pids-tracked", "iids-tracked", "iids-added", "iids-duplicates", "nacked-count":
			if value == "0" {
				continue
			}
		case "groups":
			for i, group := range field[1].Elems {
				field[1].Elems[i] = portable(group)
			}
		}
		kept.Elems = append(kept.Elems, field...)
	}
	return kept
}
