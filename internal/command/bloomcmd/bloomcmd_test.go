package bloomcmd_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func connect(t *testing.T) commandtest.Client {
	t.Helper()
	return commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
}

// The replies cannot be recorded, since Redis alone has no Bloom filters.
func TestReplies(t *testing.T) {
	c := connect(t)
	c.Converse(`
		BF.EXISTS f a => 0
		BF.MEXISTS f a b => [0, 0]
		BF.CARD f => 0
		BF.INFO f => (error) ERR not found
		BF.INSERT f NOCREATE ITEMS a => (error) ERR not found
		BF.ADD f a => 1
		BF.MADD f a b b => [0, 1, 0]
		BF.INSERT f nocreate CAPACITY 5 ITEMS ITEMS a => [1, 0]
		BF.MEXISTS f a z => [1, 0]
		BF.CARD f => 3
		BF.INFO f => [Capacity, 100, Size, 240, +"Number of filters", 1, +"Number of items inserted", 3, +"Expansion rate", 2]
		BF.INFO f items => [3]
		BF.RESERVE f 0.1 1 => (error) ERR item exists
		BF.INSERT fixed CAPACITY 2 NONSCALING ITEMS a b a c d => [1, 1, 0, (error) "ERR non scaling filter is full"]
		BF.ADD fixed c => (error) ERR non scaling filter is full
		BF.INFO fixed EXPANSION => [(nil)]
		BF.RESERVE flat 0.9 1000 EXPANSION 0 => OK
		BF.INFO flat SIZE => [536]`)
	c.Ask("HELLO", "3")
	c.Converse(`
		BF.ADD f c => (boolean) t
		BF.MADD f c d => [(boolean) f, (boolean) t]
		BF.EXISTS f z => (boolean) f
		BF.MEXISTS f d => [(boolean) t]
		BF.INFO f CAPACITY => {Capacity: 100}
		BF.INFO flat => {Capacity: 1000, Size: 536, +"Number of filters": 1, +"Number of items inserted": 0, +"Expansion rate": (null)}`)
}

func TestRefusals(t *testing.T) {
	connect(t).Converse(`
		BF.RESERVE f x 1 => (error) ERR bad error rate
		BF.RESERVE f 1 1 => (error) ERR error rate must be in the range (0.000000, 1.000000)
		BF.RESERVE f 0.1 1.5 => (error) ERR bad capacity
		BF.RESERVE f 0.1 1000000000000 => (error) ERR capacity must be in the range [1, 1073741824]
		BF.RESERVE f 1e-300 1000000000 => (error) ERR filter would exceed the limit of 4 GiB or 1000 sub-filters
		BF.RESERVE f 0.1 1 EXPANSION => (error) ERR no expansion
		BF.RESERVE f 0.1 1 EXPANSION x => (error) ERR bad expansion
		BF.RESERVE f 0.1 1 EXPANSION -1 => (error) ERR expansion must be in the range [0, 32768]
		BF.RESERVE f 0.1 1 EXPANSION 2 NONSCALING => (error) Nonscaling filters cannot expand
		BF.RESERVE f 0.1 1 NONSCALNG => (error) ERR syntax error
		BF.INSERT f ERROR 0 ITEMS a => (error) Bad error rate
		BF.INSERT f CAPACITY 0 ITEMS a => (error) Bad capacity
		BF.INSERT f EXPANSION x ITEMS a => (error) Bad expansion
		BF.INSERT f bogus ITEMS a => (error) Unknown argument received
		BF.INSERT f NONSCALING ITEMS => (error) ERR wrong number of arguments for 'bf.insert' command
		BF.INSERT f NONSCALING ERROR => (error) ERR wrong number of arguments for 'bf.insert' command
		BF.SCANDUMP f 0 => (error) ERR not found
		BF.LOADCHUNK f 1 x => (error) ERR received bad data
		BF.LOADCHUNK f 2 x => (error) ERR not found
		EXISTS f => 0
		BF.RESERVE f 0.1 10 => OK
		BF.INFO f bogus => (error) Invalid information value
		BF.SCANDUMP f x => (error) Second argument must be numeric
		BF.SCANDUMP f -1 => [0, ""]
		BF.SCANDUMP f -9223372036854775808 => [0, ""]
		BF.LOADCHUNK f x x => (error) ERR Second argument must be numeric
		BF.LOADCHUNK f 1 xx => (error) ERR received bad data
		BF.LOADCHUNK f 10 x => (error) ERR invalid offset - no link found
		BF.LOADCHUNK f 10 xx => (error) ERR invalid chunk - Too big for current filter
		SET s x => OK
		BF.EXISTS s a => 0
		BF.ADD s a => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		BF.CARD s => (error) WRONGTYPE Operation against a key holding the wrong kind of value
		GET f => (error) WRONGTYPE Operation against a key holding the wrong kind of value`)
}

func TestGenericCommands(t *testing.T) {
	for _, capacity := range []string{"1", "10000000"} {
		connect(t).Converse(`
			BF.INSERT f CAPACITY ` + capacity + ` EXPANSION 5000 ITEMS a => [1]
			TYPE f => MBbloom--
			OBJECT ENCODING f => "raw"
			EXPIRE f 100 => 1
			COPY f copy => 1
			BF.ADD f b => 1
			RENAME f moved => OK
			PERSIST moved => 1
			BF.MEXISTS moved a b => [1, 1]
			BF.MEXISTS copy a b => [1, 0]
			SET copy x => OK
			DEL moved => 1`)
	}
}

// This is the dump that RedisBloom's manual shows for BF.SCANDUMP.
func TestDumpIsRedisBlooms(t *testing.T) {
	const (
		header = "\x01\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x05\x00\x00\x00\x02\x00\x00\x00" +
			"\b\x00\x00\x00\x00\x00\x00\x00@\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00" +
			"\x9a\x99\x99\x99\x99\x99\xa9?J\xf7\xd4\x9e\xde\xf0\x18@\x05\x00\x00\x00\n\x00\x00\x00\x00\x00\x00\x00\x00"
		bits = "\x01\b\x00\x80\x00\x04 \x00"
	)
	c := connect(t)
	c.Ask("BF.RESERVE", "made", "0.1", "10")
	c.Ask("BF.ADD", "made", "item1")
	iterator := "0"
	for _, want := range [][2]string{{"1", header}, {"9", bits}, {"0", ""}} {
		reply := c.Ask("BF.SCANDUMP", "made", iterator)
		iterator = reply.Elems[0].String()
		require.Equal(t, want, [2]string{iterator, reply.Elems[1].Text})
	}
	c.Ask("BF.LOADCHUNK", "loaded", "1", header)
	c.Ask("BF.LOADCHUNK", "loaded", "9", bits)
	c.Converse("BF.MEXISTS loaded item1 item2 => [1, 0]")
}

func result[T any](t *testing.T, cmd interface{ Result() (T, error) }) T {
	t.Helper()
	v, err := cmd.Result()
	require.NoError(t, err)
	return v
}

func TestGoRedis(t *testing.T) {
	items := make([]any, 70_000)
	for i := range items {
		items[i] = i
	}
	for _, protocol := range []int{2, 3} {
		t.Run(fmt.Sprint("resp", protocol), func(t *testing.T) {
			ctx := t.Context()
			r := redis.NewClient(&redis.Options{Addr: commandtest.Start(t, sorrel.Options{}).Addr(), Protocol: protocol})
			defer func() { require.NoError(t, r.Close()) }()

			require.Equal(t, "OK", result(t, r.BFReserveExpansion(ctx, "f", 1e-4, 1000, 4)))
			require.True(t, result(t, r.BFAdd(ctx, "f", "a")))
			require.True(t, result(t, r.BFExists(ctx, "f", "a")))
			added := slices.DeleteFunc(result(t, r.BFMAdd(ctx, "f", items...)), func(isNew bool) bool { return !isNew })
			require.InEpsilon(t, len(items), len(added), 1e-4)
			require.EqualValues(t, len(added)+1, result(t, r.BFCard(ctx, "f")))
			require.EqualValues(t, 4, result(t, r.BFInfoFilters(ctx, "f")).Filters)

			for chunk := result(t, r.BFScanDump(ctx, "f", 0)); chunk.Iter != 0; chunk = result(t, r.BFScanDump(ctx, "f", chunk.Iter)) {
				require.Equal(t, "OK", result(t, r.BFLoadChunk(ctx, "copy", chunk.Iter, chunk.Data)))
			}
			require.Equal(t, result(t, r.BFInfo(ctx, "f")), result(t, r.BFInfo(ctx, "copy")))
			require.Equal(t, len(items), slices.Index(result(t, r.BFMExists(ctx, "copy", append(items, "absent")...)), false))

			options := &redis.BFInsertOptions{Capacity: 2000, Error: 0.001, NonScaling: true}
			require.Equal(t, []bool{true, false}, result(t, r.BFInsert(ctx, "fixed", options, "a", "a")))
			require.Equal(t, redis.BFInfo{Capacity: 2000, Size: 3768, Filters: 1, ItemsInserted: 1}, result(t, r.BFInfo(ctx, "fixed")))
		})
	}
}
