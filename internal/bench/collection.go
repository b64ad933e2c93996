//go:build linux

package bench

import (
	"context"
	"fmt"
	"strings"
)

// smallSize is the number of elements in a small collection.
const smallSize = 8

// Element i is named by item(i) and holds value(i). Nine digits let a step name
// one element as "0{key}", or ten in a row as "{key}0" to "{key}9".
const itemBytes, valueBytes = 14, 15

func item(i int) string    { return fmt.Sprintf("item:%09d", i) }
func value(i int) string   { return fmt.Sprintf("value:%09d", i) }
func entryID(i int) string { return fmt.Sprintf("1%09d-0", i) }

// kind is a type of collection, and the way to fill one.
type kind struct {
	name     string
	add      string            // a command; the key follows its first word
	element  func(i int) []any // the arguments of add for one element
	ownBytes int               // of an element, for the rows that weigh it
	oneByOne bool              // add takes only one element
}

func justItem(i int) []any { return []any{item(i)} }

func lists() kind { return kind{name: "list", add: "RPUSH", element: justItem, ownBytes: itemBytes} }
func sets() kind  { return kind{name: "set", add: "SADD", element: justItem, ownBytes: itemBytes} }

func hyperLogLogs() kind { return kind{add: "PFADD", element: justItem} }

func bloomFilters(capacity int) kind {
	return kind{add: fmt.Sprintf("BF.INSERT CAPACITY %d ITEMS", capacity), element: justItem}
}

func integerSets() kind {
	return kind{name: "integer set", add: "SADD", ownBytes: 4, element: func(i int) []any { return []any{1_000_003 * (i + 1)} }}
}

func hashes() kind {
	return kind{name: "hash", add: "HSET", ownBytes: itemBytes + valueBytes, element: func(i int) []any { return []any{item(i), value(i)} }}
}

func counterHashes() kind {
	return kind{add: "HSET", element: func(i int) []any { return []any{item(i), 1000} }}
}

func sortedSets() kind {
	return kind{name: "sorted set", add: "ZADD", ownBytes: itemBytes + 8, element: func(i int) []any { return []any{i, item(i)} }}
}

func streams() kind {
	return kind{name: "stream", add: "XADD", ownBytes: valueBytes, oneByOne: true, element: func(i int) []any {
		return []any{entryID(i), "field", value(i)}
	}}
}

// bitmaps have a byte for an element, with its odd bits set.
func bitmaps() kind {
	return kind{add: "BITFIELD", element: func(i int) []any { return []any{"SET", "u8", 8 * i, 0b01010101} }}
}

// places lie on a grid that starts at 13° E, 20° N, about 100 m apart.
func places() kind {
	const columns, perDegree = 250, 1000
	return kind{add: "GEOADD", element: func(i int) []any {
		return []any{13 + float64(i%columns)/perDegree, 20 + float64(i/columns)/perDegree, item(i)}
	}}
}

// collection is one key, or many numbered keys with the same elements.
type collection struct {
	kind
	key        string // or the prefix of many
	keys, size int
	from       int    // the first element
	finish     string // a command to run once on each key, which stands in for KEY
}

// single is one collection, at the key "first".
func (k kind) single(size int) collection {
	return collection{kind: k, key: "first", keys: 1, size: size}
}

// spread divides elements among collections of one size, at "first:{key}".
func (k kind) spread(elements, size int) collection {
	return collection{kind: k, key: "first", keys: elements / size, size: size}
}

// commands yields those that create the collection.
func (c collection) commands(yield func(args []any) bool) {
	perCommand := 256
	if c.oneByOne {
		perCommand = 1
	}
	add := strings.Replace(c.add+" ", " ", " KEY ", 1)
	for n := range c.keys {
		key := c.key
		if c.keys > 1 {
			key = fmt.Sprintf("%s:%08d", key, n)
		}
		for done := 0; done < c.size; done += perCommand {
			args := arguments(add, key)
			for i := range min(perCommand, c.size-done) {
				args = append(args, c.element(c.from+done+i)...)
			}
			if !yield(args) {
				return
			}
		}
		if c.finish != "" && !yield(arguments(c.finish, key)) {
			return
		}
	}
}

func arguments(command, key string) (args []any) {
	for word := range strings.FieldsSeq(command) {
		if word == "KEY" {
			word = key
		}
		args = append(args, word)
	}
	return args
}

// collections is a keyspace. Rows draw the numbers of its first collection's
// keys or, if that has only one, of its elements.
type collections struct {
	all []collection
}

func holding(all ...collection) *collections { return &collections{all} }

// overlapping adds a twin named "other", which shares the later half of c's elements.
func overlapping(c collection) *collections {
	twin := c
	twin.key, twin.from = "other", c.size/2
	return holding(c, twin)
}

func (cs *collections) used(int) int {
	if first := cs.all[0]; first.keys == 1 {
		return first.size
	}
	return cs.all[0].keys
}

func (cs *collections) fill(ctx context.Context, s *server, _ int) error {
	const argsInFlight = 2048 // few, so that no server's buffers grow
	pipe, queued, keys := s.control.Pipeline(), 0, 0
	for _, c := range cs.all {
		keys += c.keys
		for args := range c.commands {
			pipe.Do(ctx, args...)
			if queued += len(args); queued < argsInFlight {
				continue
			}
			if _, err := pipe.Exec(ctx); err != nil {
				return err
			}
			queued = 0
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	return s.expectKeys(ctx, keys)
}
