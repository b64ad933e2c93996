package migration_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/cluster/clustertest"
)

// hold starts a move whose snapshot has been cut, and is not applied until the result is called.
func hold(t *testing.T, source, target *clustertest.Node) (finish func()) {
	t.Helper()
	target.OK("CLIENT PAUSE 100000 WRITE")
	status := start(t, target)
	source.Await(status, "send-")
	return func() {
		t.Helper()
		target.OK("CLIENT UNPAUSE")
		target.Await(status, "completed")
		source.Await(status, "completed")
	}
}

func TestWhatTheSourceRemovesMeanwhileStaysGone(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0)
	source, target := c[0], c[1]
	for _, tag := range []string{"{b}", "{f}"} {
		run(t, source, slices.Concat(repeat(20, "SET "+tag+"evicted# 1 EX 1000"), repeat(20, "SET "+tag+"matched# 1"),
			repeat(3, "HSET "+tag+"hash # 1"), repeat(1, "SET "+tag+"expired 1"))...)
	}
	finish := hold(t, source, target)
	run(t, source, words("DELMATCH *matched*"), words("PEXPIRE {b}expired 1"), words("HPEXPIRE {b}hash 1 FIELDS 1 1"),
		words("MULTI"), words("HPEXPIRE {b}hash 1 FIELDS 1 2"), words("HPERSIST {b}hash FIELDS 1 2"), words("EXEC"))
	source.Await("HLEN {b}hash", "2")
	source.Await("EXISTS {b}expired", "0")
	source.OK("CONFIG SET maxmemory-policy volatile-random maxmemory 1")
	source.Await("DBSIZE", "3")
	source.OK("CONFIG SET maxmemory 0")
	finish()
	require.Equal(t, 1, stored(target))
	require.Equal(t, []string{"2", "1"}, []string{target.Ask("HLEN {b}hash"), target.Ask("HGET {b}hash 2")})
}

func TestATargetWithoutALogSavesWhatHasCome(t *testing.T) {
	t.Parallel()
	c := clustertest.Create(t, 2, 0, "appendonly no", "save 3600 1")
	source, target := c[0], c[1]
	source.OK("SET {b}old value")
	move(t, source, target)
	target.Await("INFO persistence", "rdb_changes_since_last_save:0\r")
	target.Stop()
	target.Restart()
	target.Await("GET {b}old", "value")
}
