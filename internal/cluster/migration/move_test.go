package migration_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
	"github.com/sorrel-db/sorrel/internal/persist/aof"
	"github.com/sorrel-db/sorrel/internal/resptest"
)

// values returns what makes a key of each type with so many elements, and what reads all that there is to know of them.
func values(n int) (makes, reads [][]string) {
	named := func(count int, templates ...string) (requests [][]string) {
		for _, template := range templates {
			template = strings.NewReplacer("@", "{b}"+strconv.Itoa(n), "~", strings.Repeat("x", 100)).Replace(template)
			requests = append(requests, repeat(count, template)...)
		}
		return requests
	}
	makes = slices.Concat(
		named(1, "BF.RESERVE @filter 0.0001 "+strconv.Itoa(n/2), "SET @empty x", "SETRANGE @empty 0 y", "XGROUP CREATE @stream g 0 MKSTREAM",
			"XGROUP CREATE @unacked g 0 MKSTREAM"),
		named(n, "APPEND @string #~", "RPUSH @list #~", "SADD @set #~", "ZADD @zset #.1 #~", "HSET @hash # ~", "HSET @timed # ~",
			"XADD @stream #-1 field ~", "XADD @unacked #-1 f v", "XREADGROUP GROUP g a-consumer STREAMS @unacked >", "BF.ADD @filter #"),
		named(n/4, "SET @plain# #~", "SET @brief# # PXAT 900000000#000"),
		named(1, "ZADD @zset -inf low +inf high", "HPEXPIREAT @timed 9000000000000 FIELDS 2 1 3", "PEXPIREAT @list 9000000000001",
			"PEXPIREAT @string 9000000000002", "XREADGROUP GROUP g reader COUNT 3 STREAMS @stream >", "XDEL @stream 2-1",
			"XNACK @stream g FAIL IDS 1 3-1", "XCFGSET @stream IDMP-DURATION 5000", "XADD @stream IDMP producer message * field last"),
	)
	reads = named(1, "GET @string", "LRANGE @list 0 -1", "SORT_RO @set ALPHA", "ZRANGE @zset 0 -1 WITHSCORES", "HLEN @hash", "HMGET @hash 1 2 3",
		"HLEN @timed", "HPEXPIRETIME @timed FIELDS 3 1 2 3", "PEXPIRETIME @list", "PEXPIRETIME @string", "PEXPIRETIME @set",
		"XRANGE @stream - +", "XINFO GROUPS @stream", "XPENDING @stream g", "XINFO GROUPS @unacked", "XPENDING @unacked g", "XLEN @unacked",
		"BF.SCANDUMP @filter 0", "BF.MEXISTS @filter 1 2 3 x y")
	return makes, slices.Concat(reads, named(n/4, "GET @plain#", "PEXPIRETIME @brief#"))
}

func TestEveryKindOfKeyArrivesWholeAndInShortCommands(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 1, "appendonly yes")
	source, target, sourceReplica, targetReplica := c[0], c[1], c[2], c[3]
	makesSmall, readsSmall := values(4)
	makesLarge, readsLarge := values(3000)
	reads := slices.Concat(readsSmall, readsLarge)
	run(t, source, slices.Concat(makesSmall, makesLarge)...)
	run(t, source, words("SET {f}stays 1"), []string{"SET", "{b}nothing", ""},
		[]string{"FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('seven', function() return 7 end)"})
	own := [][]string{words("XINFO STREAM {b}3000stream FULL COUNT 5"), words("LOCK.ACQUIRE {b}lock owner 100000"), words("FCALL seven 0")}
	want, wantOwn, keys := run(t, source, reads...), run(t, source, own...), source.Ask(countB)

	move(t, source, target)
	require.Equal(t, want, run(t, target, reads...))
	require.Equal(t, wantOwn, run(t, target, own...))
	require.Equal(t, keys, target.Ask("DBSIZE"))
	require.Equal(t, "MOVED 3300 "+target.Addr, source.Ask("GET {b}nothing"))
	targetReplica.Await("DBSIZE", keys)
	require.Equal(t, want, run(t, targetReplica, slices.Concat([][]string{{"READONLY"}}, reads)...)[1:])
	for _, n := range []*clustertest.Node{source, sourceReplica} {
		awaitStored(t, n, func(keys int) bool { return keys == 1 })
	}

	requireReplayable(t, target, reads, func(replies []resptest.Reply) any { return replies })
}

// requireReplayable checks that a node's file has only short commands, after which Redis answers some reads as the node does.
func requireReplayable(t *testing.T, target *clustertest.Node, reads [][]string, essence func([]resptest.Reply) any) {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(target.Dir, "appendonlydir", "*.incr.aof"))
	require.NoError(t, err)
	log, err := os.ReadFile(files[0])
	require.NoError(t, err)
	var journalled [][]string
	for splitter := new(aof.Splitter); len(log) > 0; {
		batch, used, err := splitter.Split(log, 0)
		require.NoError(t, err)
		for _, command := range batch {
			require.Less(t, len(bytes.Join(command.Args, nil)), 100<<10)
			journalled = append(journalled, nil)
			for _, arg := range command.Args {
				journalled[len(journalled)-1] = append(journalled[len(journalled)-1], string(arg))
			}
		}
		log = log[used:]
	}
	t.Run("Redis replays the journal", func(t *testing.T) {
		redis, err := resptest.Dial("tcp", peertest.Start(t, peer.Redis).Addr)
		require.NoError(t, err)
		defer func() { require.NoError(t, redis.Close()) }()
		isForeign := func(args []string) bool { return args[0] == "TRIMSLOTS" || strings.HasPrefix(args[0], "BF.") } // to a lone Redis
		sameReads := slices.DeleteFunc(slices.Clone(reads), isForeign)
		replies, err := redis.Pipeline(slices.Concat(slices.DeleteFunc(journalled, isForeign), sameReads))
		require.NoError(t, err)
		require.Equal(t, essence(run(t, target, sameReads...)), essence(replies[len(replies)-len(sameReads):]))
	})
}

func TestNoWriteIsLostOrRefusedWhileSlotsGoToAndFro(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	run(t, c[0], repeat(2000, "SET {b}# value")...)
	var stop atomic.Bool
	var writers sync.WaitGroup
	for _, template := range []string{"INCR {b}counter", "RPUSH {b}list x", "HINCRBY {b}hash field 1", "INCR {f}stays"} {
		conns := []*resptest.Conn{c[0].Dial(), c[1].Dial()}
		writers.Go(func() {
			for want, at := 1, 0; !stop.Load(); {
				reply, err := conns[at].Do(strings.Fields(template)...)
				if strings.HasPrefix(reply.Text, "MOVED") {
					at = 1 - at
					continue
				}
				if !assert.NoError(t, err) || !assert.Equal(t, strconv.Itoa(want), reply.String(), template) {
					return
				}
				want++
			}
		})
	}
	defer writers.Wait()
	defer stop.Store(true)
	for i := range 6 {
		move(t, c[i%2], c[1-i%2])
	}
	require.Equal(t, "2003", c[0].Ask(countB))
	awaitStored(t, c[1], none)
}

func TestBlockedClientsWatchesAndTokensFollowTheSlot(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	blocked, watcher := c[0].Dial(), c[0].Dial()
	blocked.Queue("BLPOP", "{b}queue", "0")
	require.NoError(t, blocked.Flush())
	c[0].Await("INFO clients", "blocked_clients:1")
	_, err := watcher.Pipeline([][]string{words("WATCH {b}watched"), {"MULTI"}, words("SET {f}x 1")})
	require.NoError(t, err)
	before := run(t, c[0], words("LOCK.ACQUIRE {b}lock first 100000"), words("LOCK.RELEASE {b}lock first"))[0]

	move(t, c[0], c[1])
	reply, err := blocked.Receive()
	require.NoError(t, err)
	require.Equal(t, "MOVED 3300 "+c[1].Addr, reply.Text)
	_, err = watcher.Do("EXEC")
	require.NoError(t, err)
	require.Equal(t, "0", c[0].Ask("EXISTS {f}x"))
	require.Greater(t, c[1].Ask("LOCK.ACQUIRE {b}lock second 100000"), before.String())
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 3, 0)
	const arity = "ERR wrong number of arguments for 'cluster|migration' command"
	for request, want := range map[string]string{
		"IMPORT 1 2 3": arity, "STATUS ID": arity, "STATUS ALL x": arity, "CANCEL ID x y": arity,
		"x y": "ERR unknown argument", "CANCEL x y": "ERR unknown argument",
		"IMPORT 2 1":             "ERR start slot number 2 is greater than end slot number 1",
		"IMPORT 1 16384":         "ERR Invalid or out of range slot",
		"IMPORT 1 5 3 8":         "ERR Slot 3 specified multiple times",
		"IMPORT 9000 9001":       "ERR this node is already the owner of the slot range",
		"IMPORT 1 2 16100 16100": "ERR slots belong to different source nodes",
		"CANCEL ALL":             "0",
	} {
		require.Equal(t, want, c[1].Ask("CLUSTER MIGRATION "+request), request)
	}
	for request, want := range map[string]string{
		"RANGES 1 1 2": "OK", "RANGES 1 7000 7001": "ERR the slot 7000 is served by this node",
		"RANGES 2 1 2": "ERR invalid number of ranges", "x 1 1 2": "ERR missing ranges argument",
	} {
		require.Equal(t, want, c[1].Ask("TRIMSLOTS "+request), request)
	}

	run(t, c[0], repeat(2000, "SET {b}# value")...)
	c[0].OK(slowly)
	start(t, c[1])
	require.Equal(t, "ERR overlapping import exists for slot range: 3299-3301", c[1].Ask("CLUSTER MIGRATION IMPORT 3299 3301"))
	require.Equal(t, "ERR another ASM task is already in progress", c[1].Ask("CLUSTER MIGRATION IMPORT 1 2"))
	require.Equal(t, "ERR the slot 3300 is served by this node", c[1].Ask("TRIMSLOTS RANGES 1 3300 3300"))
	c[2].OK("CLUSTER SETSLOT 1 IMPORTING " + c[0].Name())
	require.Equal(t, "ERR all slot states must be STABLE to start a slot migration task.", c[2].Ask("CLUSTER MIGRATION IMPORT 5 6"))
}
