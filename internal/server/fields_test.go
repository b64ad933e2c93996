package server

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/keyspace"
)

// onEachEncoding runs a test with the directive that keeps its hashes small, or makes them large.
func onEachEncoding(t *testing.T, test func(t *testing.T, directive string)) {
	t.Helper()
	t.Run("small", func(t *testing.T) { test(t, "hash-max-listpack-entries 512") })
	t.Run("large", func(t *testing.T) { test(t, "hash-max-listpack-entries 0") })
}

// run sends commands that are separated by semicolons, all of which must succeed.
func (c testConn) run(commands string) {
	c.t.Helper()
	for command := range strings.SplitSeq(commands, ";") {
		require.NotContains(c.t, c.do(strings.Fields(command)...).String(), "(error)", command)
	}
}

// expireIn gives a hash so many numbered fields with one lifetime.
func (c testConn) expireIn(lifetime time.Duration, key, prefix string, fields int) {
	c.t.Helper()
	request := []string{"HSETEX", key, "PX", fmt.Sprint(lifetime.Milliseconds()), "FIELDS", strconv.Itoa(fields)}
	c.expect("1", append(request, numbered(prefix, fields, "v")...)...)
}

func TestFieldsGoUnreadWhereverTheirKeyWent(t *testing.T) {
	onEachEncoding(t, func(t *testing.T, directive string) {
		t.Helper()
		for commands, keys := range map[string]int{
			"PING":                        1,
			"RENAME h other":              1,
			"SET other x; RENAME h other": 1,
			"COPY h other":                2,
			"COPY h h DB 1; DEL h":        1,
			"MOVE h 1":                    1,
			"SWAPDB 0 1":                  1,
			"PEXPIRE h 5000":              1,
			"PEXPIRE h 5; PERSIST h":      1,
			"HSETEX g EX 9 FIELDS 1 f v; COPY h g REPLACE": 2,
		} {
			t.Run(commands, func(t *testing.T) {
				f := start(t, Options{}, directive)
				c, ks := f.dial(), f.shared.Keyspace
				expect := func(keys, expired int) {
					t.Helper()
					a, b := ks.Summarize(0), ks.Summarize(1)
					require.Equal(t, []int{keys, keys, expired}, []int{a.Keys + b.Keys, a.Timed + b.Timed, int(ks.ExpiredParts())})
				}
				c.expireIn(20*time.Millisecond, "h", "late", 300) // too big to be in its key's block
				c.expireIn(10*time.Millisecond, "h", "early", 1)
				c.run(commands)
				f.clock.Advance(10 * time.Millisecond)
				expect(keys, 0)
				f.clock.Advance(time.Millisecond)
				expect(keys, keys)
				f.clock.Advance(9 * time.Millisecond)
				expect(keys, keys)
				f.clock.Advance(time.Millisecond)
				expect(0, keys*301)
			})
		}
	})
}

func TestFieldsOfManyHashesGoOnTime(t *testing.T) {
	onEachEncoding(t, func(t *testing.T, directive string) {
		t.Helper()
		const hashes, fields, lastTick = 8000, 2, 50
		f := start(t, Options{}, directive)
		random := rand.New(rand.NewPCG(1, 2))
		var commands [][]string
		var fieldsDue, keysDue [lastTick + 1]int
		for _, key := range numbered("hash", hashes) {
			latest := 0
			for _, name := range numbered("field", fields) {
				// About half of the deadlines move later, and half earlier.
				first, tick := 1+random.IntN(lastTick), 1+random.IntN(lastTick)
				commands = append(commands,
					[]string{"HSETEX", key, "PX", strconv.Itoa(first), "FIELDS", "1", name, "v"},
					[]string{"HPEXPIRE", key, strconv.Itoa(tick), "FIELDS", "1", name})
				fieldsDue[tick]++
				latest = max(latest, tick)
			}
			keysDue[latest]++
		}
		_, err := f.dial().Pipeline(commands)
		require.NoError(t, err)

		keys, expired := hashes, 0
		for tick := range fieldsDue {
			f.clock.Advance(time.Millisecond)
			keys, expired = keys-keysDue[tick], expired+fieldsDue[tick]
			require.Equal(t, keyspace.Summary{Keys: keys, Timed: keys}, f.shared.Keyspace.Summarize(0), "after tick %d", tick)
			require.EqualValues(t, expired, f.shared.Keyspace.ExpiredParts(), "after tick %d", tick)
		}
	})
}

func TestInfoCountsFieldDeadlines(t *testing.T) {
	onEachEncoding(t, func(t *testing.T, directive string) {
		t.Helper()
		f := start(t, Options{}, directive)
		c := f.dial()
		for _, key := range []string{"kept", "persisted", "overwritten", "string", "deleted"} {
			c.run("HSETEX " + key + " EX 100 FIELDS 1 f v")
		}
		c.run("HSETEX kept PX 1 FIELDS 2 a 1 b 2; HPERSIST persisted FIELDS 1 f; HSET overwritten f w; SET string x; DEL deleted")
		f.clock.Advance(time.Second)
		require.Subset(t, strings.Fields(c.do("INFO").Text), []string{"expired_subkeys:2", "db0:keys=4,expires=0,avg_ttl=0,subexpiry=1"})
	})
}

// In a write, K is a key, F a field, N a number, T a lifetime and D a database.
var fieldWrites = strings.Split("HSET K F N F N|HSETNX K F N|HDEL K F|HGETDEL K FIELDS 1 F|HINCRBY K F N|HINCRBYFLOAT K F 0.1|"+
	"HPEXPIRE K T FIELDS 2 F F|HPEXPIRE K T GT FIELDS 2 F F|HPEXPIRE K T LT FIELDS 2 F F|HPEXPIRE K 0 XX FIELDS 2 F F|HPERSIST K FIELDS 1 F|"+
	"HSETEX K PX T FIELDS 3 F N F N F N|HSETEX K FNX PX T FIELDS 1 F N|HSETEX K PX 0 FIELDS 1 F N|HSETEX K KEEPTTL FIELDS 1 F N|"+
	"HGETEX K PX T FIELDS 2 F F|HGETEX K PX 0 FIELDS 1 F|HGETEX K PERSIST FIELDS 1 F|HGETALL K|"+
	"RENAME K K|COPY K K DB D REPLACE|MOVE K D|SELECT D|SWAPDB D D|PEXPIRE K N", "|")

const fieldNames = 8

func randomFieldWrite(random *rand.Rand) []string {
	words := strings.Fields(fieldWrites[random.IntN(len(fieldWrites))])
	for i, word := range words {
		switch word {
		case "K":
			words[i] = fmt.Sprint("key", random.IntN(12))
		case "F":
			words[i] = fmt.Sprint("f", random.IntN(fieldNames))
		case "N":
			words[i] = strconv.Itoa(1 + random.IntN(300))
		case "T":
			words[i] = strconv.Itoa(1 + random.IntN(100))
		case "D":
			words[i] = strconv.Itoa(random.IntN(journalledDBs))
		}
	}
	return words
}

func TestReplayingTheJournalGivesTheSameHashes(t *testing.T) {
	onEachEncoding(t, func(t *testing.T, directive string) {
		t.Helper()
		primary := requireSameReplay(t, Options{}, randomFieldWrite, directive)
		require.Positive(t, primary.shared.Keyspace.ExpiredParts())
	})
}
