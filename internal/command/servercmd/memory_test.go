package servercmd_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func memoryStat(t *testing.T, c commandtest.Client, name string) int {
	t.Helper()
	n, err := strconv.Atoi(field(c.Ask("MEMORY", "STATS"), name).Text)
	require.NoError(t, err)
	return n
}

func TestPurgeGivesMemoryBack(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("EVAL", "for i = 1, 10000 do redis.call('SET', i, string.rep('v', 1000)) end", "0")
	full := memoryStat(t, c, "allocator.resident")
	require.InDelta(t, 1100, memoryStat(t, c, "keys.bytes-per-key"), 100)
	c.Ask("EVAL", "for i = 1, 10000 do if i % 10 > 0 then redis.call('DEL', i) end end", "0")
	require.Equal(t, "OK", c.Ask("MEMORY", "PURGE").Text)
	require.Less(t, memoryStat(t, c, "allocator.resident"), full/3)
	require.Equal(t, 1000, memoryStat(t, c, "keys.count"))
	require.Contains(t, c.Ask("MEMORY", "MALLOC-STATS").Text, "in blocks: ")
}

func TestDoctorSeesALimitComing(t *testing.T) {
	c := connect(t, sorrel.Options{Config: "maxmemory 4mb"})
	require.NotContains(t, c.Ask("MEMORY", "DOCTOR").Text, "90%")
	c.Ask("SETRANGE", "k", "3900000", "v")
	require.Contains(t, c.Ask("MEMORY", "DOCTOR").Text, "Over 90% of maxmemory")
}

func TestLazyFreesAreCounted(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("EVAL", "for i = 1, 5000 do redis.call('SADD', 'large', i) end", "0")
	c.Ask("MSET", "a", "1", "b", "2", "c", "3")
	c.Ask("UNLINK", "large", "a")
	c.Ask("FLUSHDB", "ASYNC")
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Contains(t, c.Ask("INFO", "memory").Text, "lazyfree_pending_objects:0\r\nlazyfreed_objects:3\r")
	}, time.Minute, time.Millisecond)
}

func TestAMoveIsOneChange(t *testing.T) {
	c := connect(t, sorrel.Options{})
	c.Ask("LPUSH", "a", "v")
	c.Ask("RPOPLPUSH", "a", "a")
	c.Ask("RPOPLPUSH", "a", "b")
	require.Contains(t, c.Ask("INFO", "persistence").Text, "\nrdb_changes_since_last_save:3\r")
}
