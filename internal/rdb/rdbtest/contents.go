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

func ask(tb testing.TB, c *resptest.Conn, args ...string) resptest.Reply {
	tb.Helper()
	reply, err := c.Do(args...)
	require.NoError(tb, err)
	require.NotEqual(tb, resptest.Error, reply.Kind, "%.40q: %s", args, reply.Text)
	return reply
}

// EachKey visits every key, with the connection in the key's database. It ends in database 0.
func EachKey(tb testing.TB, c *resptest.Conn, visit func(db, key string)) {
	tb.Helper()
	for db := Databases - 1; db >= 0; db-- {
		ask(tb, c, "SELECT", strconv.Itoa(db))
		for _, key := range ask(tb, c, "KEYS", "*").Elems {
			visit(strconv.Itoa(db), key.Text)
		}
	}
}

// Contents describes each key's type, deadline and value, in the same words for every server. The connection speaks RESP2.
// It leaves out any of the named fields of a stream's description.
func Contents(tb testing.TB, c *resptest.Conn, omit ...string) map[string]string {
	tb.Helper()
	contents := map[string]string{}
	EachKey(tb, c, func(db, key string) {
		kind := ask(tb, c, "TYPE", key).Text
		if kind == "none" {
			return // it has just expired
		}
		text := valueOf(tb, c, kind, key, omit).String()
		contents[fmt.Sprintf("%s:%.40q", db, key)] = fmt.Sprintf("%s, expires %s, sha256 %.8x: %.60s",
			kind, ask(tb, c, "PEXPIRETIME", key), sha256.Sum256([]byte(text)), text)
	})
	return contents
}

// RequireSame fails the test unless two results of [Contents] are the same, and not empty. It names each key that differs.
func RequireSame(tb testing.TB, want, got map[string]string) {
	tb.Helper()
	require.NotEmpty(tb, want)
	require.ElementsMatch(tb, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	same := true
	for key := range want {
		same = assert.Equal(tb, want[key], got[key], key) && same
	}
	require.True(tb, same)
}

func valueOf(tb testing.TB, c *resptest.Conn, kind, key string, omit []string) resptest.Reply {
	tb.Helper()
	switch kind {
	case "string":
		return ask(tb, c, "GET", key)
	case "list":
		return ask(tb, c, "LRANGE", key, "0", "-1")
	case "set":
		return ask(tb, c, "SMEMBERS", key).Sorted(1)
	case "zset":
		return ask(tb, c, "ZRANGE", key, "0", "-1", "WITHSCORES")
	case "hash":
		pairs := ask(tb, c, "HGETALL", key).Sorted(2)
		if len(pairs.Elems) == 0 {
			return pairs // it has just expired
		}
		deadlines := []string{"HPEXPIRETIME", key, "FIELDS", strconv.Itoa(len(pairs.Elems) / 2)}
		for pair := range slices.Chunk(pairs.Elems, 2) {
			deadlines = append(deadlines, pair[0].Text)
		}
		pairs.Elems = append(pairs.Elems, ask(tb, c, deadlines...))
		return pairs
	case "stream":
		return portable(ask(tb, c, "XINFO", "STREAM", key, "FULL", "COUNT", "0"), omit)
	}
	chunks := resptest.Reply{Kind: resptest.Array}
	for at := "0"; len(chunks.Elems) == 0 || at != "0"; {
		chunk := ask(tb, c, "BF.SCANDUMP", key, at)
		at, chunks.Elems = chunk.Elems[0].Text, append(chunks.Elems, chunk)
	}
	return chunks
}

// portable leaves out of a stream's or a group's description how it is stored, and the fields that Valkey lacks if they say nothing.
func portable(info resptest.Reply, omit []string) resptest.Reply {
	const maxID = "18446744073709551615-18446744073709551615"
	kept := resptest.Reply{Kind: resptest.Array}
	for field := range slices.Chunk(info.Elems, 2) {
		if slices.Contains(omit, field[0].Text) {
			continue
		}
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
		case "groups", "consumers":
			for i, group := range field[1].Elems {
				field[1].Elems[i] = portable(group, omit)
			}
		}
		kept.Elems = append(kept.Elems, field...)
	}
	return kept
}
