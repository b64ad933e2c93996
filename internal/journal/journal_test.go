package journal_test

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/buffer"
	"github.com/sorrel-db/sorrel/internal/journal"
	"github.com/sorrel-db/sorrel/internal/mem"
	"github.com/sorrel-db/sorrel/internal/resp"
)

const maxUnsafe = 100

func newJournal(t *testing.T) (*journal.Journal, *buffer.Pool) {
	t.Helper()
	heap := mem.NewHeap()
	pool := buffer.NewPool(heap)
	j := journal.New(pool, maxUnsafe)
	t.Cleanup(func() {
		j.Close()
		require.NoError(t, heap.Close())
	})
	return j, pool
}

func TestStreamSelectsDatabasesAndWrapsTransactions(t *testing.T) {
	j, pool := newJournal(t)
	long := strings.Repeat("v", 3*buffer.ChunkSize)
	r := journal.NewRecord(pool)
	del := func(db int, name string) { r.Request(db, [][]byte{[]byte("DEL"), []byte(name)}) }

	del(0, "a")
	j.Append(&r)
	del(5, "dropped")
	r.Reset()
	r.Command(0, "SET", 4)
	r.Arg([]byte("b"))
	r.Arg([]byte(long))
	r.Word("PXAT")
	r.Int(12)
	j.Append(&r)
	del(1, "c")
	del(2, "d")
	j.Append(&r)
	del(2, "e")
	end := j.Append(&r)
	require.True(t, r.Empty())
	require.Empty(t, j.Ready(), "nobody waits yet")
	j.WhenSafe(end, func() {})
	require.Len(t, j.Ready(), 1)

	taken := buffer.NewQueue(pool)
	defer taken.Truncate(0)
	require.Equal(t, end, j.Take(&taken))
	require.EqualValues(t, end, taken.Len())

	var commands []string
	for stream := bytes.Join(taken.Front(nil, taken.Len()), nil); len(stream) > 0; {
		args, size, err := new(resp.Parser).Next(nil, stream, resp.Limits{MaxBulk: len(long)})
		require.NoError(t, err)
		require.Positive(t, size)
		commands, stream = append(commands, string(bytes.Join(args, []byte(" ")))), stream[size:]
	}
	require.Equal(t, []string{
		"SELECT 0", "DEL a", "SET b " + long + " PXAT 12", "SELECT 1", "MULTI", "DEL c", "SELECT 2", "DEL d", "EXEC", "DEL e",
	}, commands)
	require.Equal(t, end-maxUnsafe, j.WritersNeed())
}

func TestWaitersWakeOnceTheirOffsetIsSafe(t *testing.T) {
	j, _ := newJournal(t)
	var woken []journal.Offset
	wait := func(offset journal.Offset) { j.WhenSafe(offset, func() { woken = append(woken, offset) }) }
	wait(30)
	wait(10)
	wait(20)
	require.Empty(t, woken)

	j.MarkSafe(20)
	require.Equal(t, []journal.Offset{10, 20}, woken)
	j.MarkSafe(5)
	require.EqualValues(t, 20, j.Safe(), "the mark never goes back")
	wait(15)
	j.MarkSafe(30)
	require.Equal(t, []journal.Offset{10, 20, 15, 30}, woken)
}

func TestAFailureOpensTheGateButNotForWrites(t *testing.T) {
	j, _ := newJournal(t)
	woken := false
	j.MarkSafe(10)
	j.WhenSafe(20, func() { woken = true })
	j.MarkFailed(20, io.ErrShortWrite)
	require.True(t, woken)
	require.EqualValues(t, 20, j.Safe())
	require.NoError(t, j.Failure(10))
	require.ErrorIs(t, j.Failure(11), io.ErrShortWrite)
	j.MarkSafe(20)
	require.NoError(t, j.Failure(20))
}
