package server

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/client"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/keyspace"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

func journalled(opts Options, maxUnsafe int) Options {
	opts.Journal = func(heap *mem.Heap) *journal.Journal { return journal.New(buffer.NewPool(heap), maxUnsafe) }
	return opts
}

// A consumer plays the part of the append-only file.
type consumer struct {
	journal *journal.Journal
	taken   buffer.Queue
	stream  []byte
}

func (f *fixture) newConsumer() *consumer {
	return &consumer{journal: f.journal, taken: buffer.NewQueue(buffer.NewPool(f.shared.Heap))}
}

// take returns the offset up to which the stream now reaches.
func (c *consumer) take() journal.Offset {
	end := c.journal.Take(&c.taken)
	c.stream = append(c.stream, bytes.Join(c.taken.Front(nil, c.taken.Len()), nil)...)
	c.taken.Truncate(0)
	return end
}

// follow makes everything safe as it comes, until stop is called.
func (c *consumer) follow() (stop func()) {
	stopped := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-c.journal.Ready():
				c.journal.MarkSafe(c.take())
			case <-stopped:
				c.journal.MarkSafe(c.take())
				return
			}
		}
	})
	return sync.OnceFunc(func() { close(stopped); running.Wait() })
}

// replay sends the stream's commands, all of which must succeed. With one client, MULTI and EXEC change nothing.
func (c *consumer) replay(tb testing.TB, to testConn) {
	tb.Helper()
	sent := 0
	for rest := c.stream; len(rest) > 0; {
		args, size, err := new(resp.Parser).Next(nil, rest, resp.Limits{MaxBulk: len(rest)})
		require.NoError(tb, err)
		require.Positive(tb, size)
		if name := string(args[0]); name != "MULTI" && name != "EXEC" {
			to.QueueRaw(string(rest[:size]))
			sent++
		}
		rest = rest[size:]
	}
	c.stream = nil
	require.NoError(tb, to.Flush())
	for range sent {
		reply := to.receive()
		require.NotEqual(tb, resptest.Error, reply.Kind, reply.Text)
	}
}

// In a write, K is a key, N a number and D a database.
var writes = strings.Split("SET K N|SET K N|SET K N PX N|SET K N EX N NX|SET K N KEEPTTL GET|PSETEX K N N|SETNX K N|GETSET K N|"+
	"MSET K N K N|MSETNX K N K N|MSETEX 2 K N K N PX N|GETEX K PX N|GETEX K PERSIST|GETDEL K|DEL K K|DELEX K IFNE N|"+
	"INCR K|DECRBY K N|INCRBYFLOAT K 0.1|INCREX K PX N|APPEND K N|SETRANGE K N N|SETBIT K N 1|BITFIELD K INCRBY u8 N N|"+
	"BITOP XOR K K K|PEXPIRE K N|PEXPIRE K N GT|EXPIRE K -1|PERSIST K|RENAME K K|RENAMENX K K|COPY K K DB D REPLACE|"+
	"MOVE K D|SELECT D|SWAPDB D D|MGET K K", "|")

func randomWrite(random *rand.Rand) []string {
	words := strings.Fields(writes[random.IntN(len(writes))])
	switch random.IntN(1000) {
	case 0:
		words = []string{"FLUSHDB"}
	case 1, 2, 3:
		words = []string{"SETRANGE", "K", "L", "N"}
	}
	for i, word := range words {
		words[i] = cmp.Or(map[string]string{
			"K": fmt.Sprint("key", random.IntN(40)), "N": strconv.Itoa(1 + random.IntN(300)),
			"D": strconv.Itoa(random.IntN(journalledDBs)), "L": strconv.Itoa(keyspace.LongJob),
		}[word], word)
	}
	return words
}

func TestReplayingTheJournalGivesTheSameData(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		requireSameReplay(t, opts, randomWrite)
	})
}

// requireSameReplay has several clients write while time passes, and checks that the journal
// brings another server to the same data. It returns the first server.
func requireSameReplay(t *testing.T, opts Options, write func(*rand.Rand) []string, directives ...string) *fixture {
	t.Helper()
	const writers, rounds, pipelines, depth = 4, 10, 8, 10
	primary, replica := start(t, journalled(opts, 4<<10), directives...), start(t, opts, directives...)
	started := primary.clock.Now()
	consumer := primary.newConsumer()
	// The replica's clock stays behind, so that keys go only when the journal says so.
	checker, replayer, replicaChecker := primary.dial(), replica.dial(), replica.dial()
	for round := range rounds {
		stop := consumer.follow()
		t.Cleanup(stop)
		var running sync.WaitGroup
		for id := range writers {
			c, random := primary.dial(), rand.New(rand.NewPCG(uint64(round), uint64(id)))
			running.Go(func() {
				for range pipelines {
					commands := make([][]string, depth)
					for i := range commands {
						commands[i] = write(random)
					}
					_, err := c.Pipeline(commands)
					assert.NoError(t, err)
					primary.clock.Advance(5 * time.Millisecond)
				}
			})
		}
		running.Wait()
		primary.clock.Advance(time.Millisecond)
		want := checker.dump()
		stop()

		consumer.replay(t, replayer)
		require.NotEmpty(t, want)
		require.Equal(t, want, replicaChecker.dump(), "round %d", round)
	}
	require.Positive(t, primary.shared.Keyspace.Expired())
	require.Equal(t, started, replica.clock.Now())
	return primary
}

// expectHeld checks that the server has run a client's commands up to a count, and keeps back a reply.
func (f *fixture) expectHeld(c testConn, known *client.Client, commands int64) {
	f.t.Helper()
	f.await("the command to run", func() bool { return known.Activity().Commands == commands })
	c.SetTimeout(20 * time.Millisecond)
	_, err := c.Receive()
	require.ErrorIs(f.t, err, os.ErrDeadlineExceeded)
	c.SetTimeout(patience)
}

func TestGateHoldsRepliesThatSawAnUnsafeWrite(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		f := start(t, journalled(opts, 1<<20))
		consumer := f.newConsumer()
		writer, reader, counter, bystander := f.dial(), f.dial(), f.dial(), f.dial()
		knownWriter, knownReader, knownCounter := f.identify(writer), f.identify(reader), f.identify(counter)

		writer.Queue("PING")
		writer.send("SET", "k", "1")
		require.Equal(t, "PONG", writer.receive().Text)
		f.expectHeld(writer, knownWriter, 3)
		first := consumer.take()
		reader.send("GET", "k")
		f.expectHeld(reader, knownReader, 2)
		counter.send("DBSIZE")
		f.expectHeld(counter, knownCounter, 2)
		bystander.expect("PONG", "PING")

		writer.send("INCR", "k")
		f.expectHeld(writer, knownWriter, 4)
		f.journal.MarkSafe(first)
		require.Equal(t, "OK", writer.receive().Text)
		require.Equal(t, "1", reader.receive().Text)
		require.Equal(t, "1", counter.receive().Text)
		f.expectHeld(writer, knownWriter, 4)

		writer.send("QUIT")
		f.expectHeld(writer, knownWriter, 5)
		f.journal.MarkSafe(consumer.take())
		require.Equal(t, "2", writer.receive().Text)
		require.Equal(t, "OK", writer.receive().Text)
		writer.expectClosed()
	})
}

func TestGateLetsReadsOfOtherShardsPass(t *testing.T) {
	f := start(t, journalled(Options{}, 1<<20))
	f.openSession(t).exchange("SET k v\r\n")
	passed := 0
	for _, name := range numbered("other", 20) {
		if f.openSession(t).exchange("GET "+name+"\r\n") != "" {
			passed++
		}
	}
	require.Greater(t, passed, 10, "only about one key in 256 shares the shard")
}

func TestWritersAreParkedPastTheBound(t *testing.T) {
	onEachTransport(t, func(t *testing.T, opts Options) {
		t.Helper()
		const bound = 1000
		f := start(t, journalled(opts, bound))
		consumer := f.newConsumer()
		writer := f.dial()
		known := f.identify(writer)
		park := func(name string) {
			writer.Queue("SET", "long", strings.Repeat("v", bound))
			writer.send("SET", name, "v")
			f.await("the writer to be parked", func() bool { return known.Activity().Busy })
		}

		park("parked")
		for range f.lanes {
			f.dial().expect("PONG", "PING")
		}
		end := consumer.take()
		require.NotContains(t, string(consumer.stream), "parked")
		f.journal.MarkSafe(end)
		stop := consumer.follow()
		t.Cleanup(stop)
		require.Equal(t, "OK", writer.receive().Text)
		require.Equal(t, "OK", writer.receive().Text)
		stop()
		require.Contains(t, string(consumer.stream), "parked")

		park("for ever")
		require.NoError(t, f.Close())
		_, err := writer.Receive()
		require.ErrorIs(t, err, resptest.ErrClosed, "an unsafe write is never acknowledged")
	})
}
