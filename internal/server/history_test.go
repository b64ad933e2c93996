package server

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// A history abbreviates what makes a command a job.
const (
	// The key "crowd" stands for crowdSize keys, which always change together.
	crowd     = "crowd"
	crowdSize = 2100
	// A value that starts with longMark stands for itself, repeated.
	longMark = "long:"
)

func lengthen(value string) string {
	if !strings.HasPrefix(value, longMark) {
		return value
	}
	return strings.Repeat(value, keyspace.LongJob/len(value)+1)
}

// spellOut undoes a command's abbreviations. The crowd comes last in it.
func spellOut(command []string) []string {
	var args []string
	for i, word := range command {
		if word == crowd {
			return append(args, numbered(crowd, crowdSize, command[i+1:]...)...)
		}
		args = append(args, lengthen(word))
	}
	return args
}

// abbreviate renders a reply as the model does. It leaves a torn value or crowd unlike any reply of the model.
func abbreviate(command []string, reply resptest.Reply) string {
	switch {
	case reply.Kind == resptest.Error:
		return "error"
	case reply.Kind != resptest.Array:
		return reply.Text
	}
	var values []string
	for _, elem := range reply.Elems {
		value := elem.Text
		if end := strings.IndexByte(value, ';') + 1; end > 0 && value == lengthen(value[:end]) {
			value = value[:end]
		}
		values = append(values, value)
	}
	last := len(command) - 2
	return strings.Join(append(values[:last], slices.Compact(values[last:])...), ",")
}

// apply is the model: it runs a command on a map, and returns the reply.
func apply(db map[string]string, command []string) string {
	args, count := command[1:], 0
	weigh := func(name string) {
		if db[name] != "" {
			count += max(1, crowdSize*strings.Count(name, crowd))
		}
	}
	switch command[0] {
	case "MGET":
		var values []string
		for _, name := range args {
			values = append(values, db[name])
		}
		return strings.Join(values, ",")
	case "MSET":
		for pair := range slices.Chunk(args, 2) {
			db[pair[0]] = pair[1]
		}
		return "OK"
	case "MSETNX":
		for pair := range slices.Chunk(args, 2) {
			weigh(pair[0])
		}
		if count > 0 {
			return "0"
		}
		apply(db, append([]string{"MSET"}, args...))
		return "1"
	case "RENAME":
		value, exists := db[args[0]]
		if !exists {
			return "error"
		}
		delete(db, args[0])
		db[args[1]] = value
		return "OK"
	case "INCR":
		n, err := strconv.Atoi(cmp.Or(db[args[0]], "0"))
		if err != nil {
			return "error"
		}
		db[args[0]] = strconv.Itoa(n + 1)
		return db[args[0]]
	case "FLUSHDB":
		clear(db)
		return "OK"
	case "DEL":
		for _, name := range args {
			weigh(name)
			delete(db, name)
		}
	case "DBSIZE":
		for name := range db {
			weigh(name)
		}
	}
	return strconv.Itoa(count)
}

var model = porcupine.Model{
	Init:  func() any { return map[string]string{} },
	Equal: func(a, b any) bool { return maps.Equal(a.(map[string]string), b.(map[string]string)) },
	Step: func(state, input, output any) (bool, any) {
		db := maps.Clone(state.(map[string]string))
		var replies []string
		for _, command := range input.(step).commands {
			replies = append(replies, apply(db, command))
		}
		return slices.Equal(replies, output.([]string)), db
	},
}

func randomCommand(random *rand.Rand) []string {
	key := func() string { return string(rune('a' + random.IntN(4))) }
	lastKey := key()
	if random.IntN(12) == 0 {
		lastKey = crowd
	}
	value := strconv.Itoa(1 + random.IntN(1e6))
	firstValue := value
	if random.IntN(10) == 0 {
		firstValue = longMark + value + ";"
	}
	switch n := random.IntN(20); {
	case n < 5:
		return []string{"MGET", key(), key(), key(), lastKey}
	case n < 9:
		return []string{"MSET", key(), firstValue, lastKey, value}
	case n < 11:
		return []string{"MSETNX", key(), firstValue, lastKey, value}
	case n < 13:
		return []string{"RENAME", key(), key()}
	case n < 15:
		return []string{"DEL", key(), lastKey}
	case n < 17:
		return []string{"INCR", key()}
	case n < 19:
		return []string{"DBSIZE"}
	}
	return []string{"FLUSHDB", []string{"SYNC", "ASYNC"}[random.IntN(2)]}
}

// A step is one command, or two that happen together by some means.
type step struct {
	means    string
	commands [][]string
}

// together runs the two commands in its arguments, and idles between them for as long as the first says.
const together = `local first = redis.pcall(unpack(ARGV, 3, ARGV[2])) for _ = 1, ARGV[1] do end
	return {first, redis.pcall(unpack(ARGV, ARGV[2] + 1))}`

// swapIn is RENAME and INCR, in a script that keeps to its declared keys.
const swapIn = `local first = redis.pcall('rename', KEYS[1], KEYS[2]) for _ = 1, ARGV[1] do end
	return {first, redis.pcall('incr', KEYS[1])}`

func randomStep(random *rand.Rand) step {
	first, second := randomCommand(random), randomCommand(random)
	switch n := random.IntN(8); {
	case first[0] == "RENAME" && n < 4:
		return step{swapIn, [][]string{first, {"INCR", first[1]}}}
	case n == 0:
		return step{together, [][]string{first, second}}
	case n == 1:
		return step{"MULTI", [][]string{first, second}}
	}
	return step{"", [][]string{first}}
}

// requests returns those of which the last gets the commands' replies.
func (s step) requests(idle string) [][]string {
	first := spellOut(s.commands[0])
	switch s.means {
	case "":
		return [][]string{first}
	case swapIn:
		return [][]string{{"EVAL", swapIn, "2", first[1], first[2], idle}}
	case together:
		return [][]string{slices.Concat([]string{"EVAL", together, "0", idle, strconv.Itoa(2 + len(first))}, first, spellOut(s.commands[1]))}
	}
	return [][]string{{"MULTI"}, first, spellOut(s.commands[1]), {"EXEC"}}
}

func (s step) abbreviate(reply resptest.Reply) []string {
	if s.means == "" {
		return []string{abbreviate(s.commands[0], reply)}
	}
	var replies []string
	for i, elem := range reply.Elems {
		replies = append(replies, abbreviate(s.commands[i], elem))
	}
	return replies
}

func TestHistoriesAreLinearizable(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		const clients, commands = 6, 300
		f := start(t, opts)
		histories := make([][]porcupine.Operation, clients)
		var ticks atomic.Int64
		var running sync.WaitGroup
		for id := range clients {
			c, random := f.dial(), rand.New(rand.NewPCG(1, uint64(id)))
			running.Go(func() {
				for range commands {
					step, idle := randomStep(random), "0"
					if random.IntN(10) == 0 {
						idle = "200000" // which makes a script a job
					}
					requests, called := step.requests(idle), ticks.Add(1)
					replies, err := c.Pipeline(requests)
					if !assert.NoError(t, err) {
						return
					}
					histories[id] = append(histories[id], porcupine.Operation{
						ClientId: id, Input: step, Call: called, Return: ticks.Add(1), Output: step.abbreviate(replies[len(replies)-1]),
					})
				}
			})
		}
		running.Wait()
		require.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(model, slices.Concat(histories...), patience))
	})
}

func TestScanReturnsEachStableKeyOnceWhileTablesResize(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		const stable, wave, wavesPerTide = 2000, 5000, 8
		f := start(t, opts)
		scanner, churner := f.dial(), f.dial()
		scanner.expect("OK", append([]string{"MSET"}, numbered("stable", stable, "v")...)...)

		// Between the steps of the scan, and during them, the keyspace swells twentyfold and ebbs again.
		var seen []string
		steps := 0
		for cursor := "0"; cursor != "0" || steps == 0; steps++ {
			prefix := fmt.Sprint("passing", steps%wavesPerTide, ":")
			if steps/wavesPerTide%2 == 0 {
				churner.send(append([]string{"MSET"}, numbered(prefix, wave, "v")...)...)
			} else {
				churner.send(append([]string{"DEL"}, numbered(prefix, wave)...)...)
			}
			reply := scanner.do("SCAN", cursor, "COUNT", "400", "MATCH", "stable*")
			require.NotEqual(t, resptest.Error, churner.receive().Kind)
			cursor = reply.Elems[0].Text
			for _, name := range reply.Elems[1].Elems {
				seen = append(seen, name.Text)
			}
		}
		require.Greater(t, steps, 2*wavesPerTide)
		require.Equal(t, slices.Sorted(slices.Values(numbered("stable", stable))), slices.Sorted(slices.Values(seen)))
	})
}
