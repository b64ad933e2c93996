package servercmd

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"

	"github.com/sorrel-db/sorrel/internal/command"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/value"
	"github.com/sorrel-db/sorrel/internal/value/hash"
	"github.com/sorrel-db/sorrel/internal/value/list"
	"github.com/sorrel-db/sorrel/internal/value/set"
	"github.com/sorrel-db/sorrel/internal/value/zset"
)

// To keep histograms of sizes up to date would tax every write. So the section is
// given only when it is named, from a walk that holds a few keys at a time.
const keysPerStep = 128

var distributions = [...]struct {
	kind value.Kind
	name string
	size func(keyspace.Object) int
}{
	{value.String, "strings_sizes", keyspace.Object.StringLength},
	{value.List, "lists_items", func(o keyspace.Object) int { return list.Of(o.Collection()).Len() }},
	{value.Set, "sets_items", func(o keyspace.Object) int { return set.Of(o.Collection()).Len() }},
	{value.SortedSet, "zsets_items", func(o keyspace.Object) int { return zset.Of(o.Collection()).Len() }},
	{value.Hash, "hashes_items", func(o keyspace.Object) int { return hash.In(o.Collection()).Len() }},
}

// A histogram counts sizes by their length in bits.
type histogram [bits.UintSize]int

// admitKeySizes returns why a call that asks for the section cannot walk the keys, or nil.
func admitKeySizes(c *command.Call) error {
	if c.Origin != command.Direct {
		return resp.Error("ERR INFO keysizes is not allowed inside a transaction or a script")
	}
	return c.Screen(0)
}

func (r *report) keySizes() {
	r.Tx.Host.Leave()
	for db := range r.Server.Keyspace.Databases() {
		if r.Server.Keyspace.Summarize(db).Keys == 0 {
			continue
		}
		for i, counts := range r.measureKeys(db) {
			if text := counts.String(); text != "" {
				r.field(fmt.Sprintf("db%d_distrib_%s", db, distributions[i].name), text)
			}
		}
	}
	r.Tx.Proceed(keyspace.Request{DB: r.Client.DB})
}

func (r *report) measureKeys(db int) (counts [len(distributions)]histogram) {
	var keys []keyspace.Key
	note := func(name []byte, _ value.Kind) { keys = append(keys, r.Server.Keyspace.Key(bytes.Clone(name))) }
	r.Tx.Proceed(keyspace.Request{DB: db})
	for cursor := keyspace.Cursor(0); ; {
		keys = keys[:0]
		cursor = r.Tx.Scan(cursor, keysPerStep, note)
		r.Tx.Proceed(keyspace.Request{DB: db, Keys: keys})
		for _, key := range keys {
			object, found := r.Tx.InspectUncounted(key)
			for i, d := range distributions {
				if found && object.Kind() == d.kind {
					counts[i][bits.Len(uint(d.size(object)))]++
				}
			}
		}
		r.Tx.Proceed(keyspace.Request{DB: db}) // neither Scan nor Summarize may find a shard held
		if cursor == 0 || r.Server.Stopping.Err() != nil {
			return counts
		}
	}
}

// String lists the bins that are in use, each by the least size in it, as in "0=1,512=2,8K=1".
func (h histogram) String() string {
	var bins []string
	for length, count := range h {
		if count == 0 {
			continue
		}
		thousands := max(length-1, 0) / 10
		unit := [...]string{"", "K", "M", "G", "T", "P", "E"}[thousands]
		bins = append(bins, fmt.Sprintf("%d%s=%d", uint64(1)<<length>>1>>(10*thousands), unit, count))
	}
	return strings.Join(bins, ",")
}
