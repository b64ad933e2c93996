package persist_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/persist/disk/disktest"
)

const library = "#!lua name=lib\nredis.register_function('seven', function() return 7 end)"

func TestABackgroundSaveIsOfTheMomentOfItsReply(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendonly no")
	_, release := stall(d, dump, disktest.Write)
	s.expect("SET a 1", "OK", "BGSAVE", `+"Background saving started"`, "SET a 2", "OK",
		"BGSAVE SCHEDULE", "(error) ERR Background save already in progress",
		"SAVE", "(error) ERR Background save already in progress")
	f.clock.Advance(time.Second)
	release()
	s.await("rdb_bgsave_in_progress:0", "rdb_changes_since_last_save:1")
	s.expect("LASTSAVE", fmt.Sprint(f.clock.Now().Unix()))
	s.stop()
	f.start().expect("GET a", `"1"`)
}

func TestJobsTakeTurns(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start()
	_, release := stall(d, ".rdb", disktest.Write)
	s.expect("BGREWRITEAOF", `+"Background append only file rewriting started"`,
		"BGREWRITEAOF", "(error) ERR Background append only file rewriting already in progress",
		"BGSAVE SCHEDULE", `+"Background saving scheduled"`)
	require.Contains(t, s.do("BGSAVE"), "Another child process is active")
	release()
	s.await("aof_rewrites:1", "rdb_saves:1", "rdb_bgsave_in_progress:0")
	s.expect("MULTI", "OK", "BGSAVE", "QUEUED", "BGREWRITEAOF", "QUEUED", "SET a 1", "QUEUED",
		"EXEC", `[+"Background saving scheduled", +"Background append only file rewriting scheduled", OK]`)
	s.awaitIdle()
	require.Equal(t, []string{"appendonly.aof.3.base.rdb", "appendonly.aof.3.incr.aof", "appendonly.aof.manifest", "appendonly.aof.saved"},
		f.list("appendonlydir"))
}

func TestRulesSaveWhenBothTimeAndChangesAreDue(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start("save 60 2 600 1")
	const look = "CONFIG SET timeout 0" // any change of settings has the rules looked at
	s.expect("SET a 1", "OK")
	f.clock.Advance(time.Minute)
	s.expect(look, "OK")
	require.True(t, s.shows("rdb_saves:0"))
	s.expect("SET a 2", "OK")
	s.await("rdb_saves:1", "rdb_changes_since_last_save:0")
	s.expect("MSET a 3 b 3", "OK", look, "OK")
	require.True(t, s.shows("rdb_saves:1"))
}

func TestTheLogIsRewrittenWhenItHasGrown(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start("auto-aof-rewrite-min-size 10kb")
	for range 11 {
		require.True(t, s.shows("aof_rewrites:0"))
		s.expect("SET a "+strings.Repeat("v", 910), "OK")
	}
	s.await("aof_rewrites:1", "aof_rewrite_in_progress:0")
	require.Empty(t, f.read("appendonlydir/appendonly.aof.2.incr.aof"))
}

func TestTheLogIsSwitchedOnAndOffAtRunTime(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendonly no")
	for round := 1; round <= 2; round++ {
		s.do("INCR a")
		s.expect("SAVE", "OK", "CONFIG SET appendonly yes", "OK", "INCR a", fmt.Sprint(2*round), "WAITAOF 1 0 0", "[1, 0]")
		s.expect("INCR b", fmt.Sprint(round))
		f.on(d.AfterKill()).start().expect("MGET a b", fmt.Sprintf(`["%d", "%d"]`, 2*round, round))
		s.expect("CONFIG SET appendonly no", "OK")
	}
	s.expect("SAVE", "OK", "SET unlogged 1", "OK")
	f.on(d.AfterKill()).start("load-from aof").expect("EXISTS a unlogged", "1")
}

func TestFlushAllEmptiesTheDumpBeforeItReplies(t *testing.T) {
	t.Parallel()
	f, d := inMemory(t)
	s := f.start("appendonly no")
	s.expect("SET a 1", "OK", "SAVE", "OK", "FLUSHALL", "OK")
	afterPowerCut(f, d).start().expect("DBSIZE", "0")
}

func TestFunctionsAreKeptInBothFormats(t *testing.T) {
	t.Parallel()
	for _, appendOnly := range []string{"appendonly yes", "appendonly no"} {
		f, _ := inMemory(t)
		s := f.start(appendOnly)
		_, err := s.Do("FUNCTION", "LOAD", library)
		require.NoError(t, err)
		s.saveAndStop()
		f.start(appendOnly).expect("FCALL seven 0", "7")
	}
}

func TestAScriptThatIsCutShortLeavesNothing(t *testing.T) {
	t.Parallel()
	f, _ := inMemory(t)
	s := f.start("busy-reply-threshold 1")
	s.expect("SET before 1", "OK")
	s.Queue("EVAL", "redis.call('SET', 'half', 1) while true do end", "0")
	require.NoError(t, s.Flush())
	for other := dial(t, s.addr); !strings.Contains(other.do("PING"), "BUSY"); {
		f.clock.Advance(time.Millisecond)
	}
	require.ErrorContains(t, s.Close(), "a script that had written was cut short")
	f.start().expect("KEYS *", `["before"]`)
}
