package lockcmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

const hour = 3_600_000

func TestATokenLastsAsLongAsItsValue(t *testing.T) {
	for _, owner := range []string{"a", strings.Repeat("a", 70_000)} {
		for meddling, keeps := range map[string]bool{
			"PEXPIRE k 5": true, "PERSIST k": true, "GETEX k EX 5": true, "COPY k other REPLACE": true, "SWAPDB 0 1; SWAPDB 0 1": true,
			"SET k OWNER": false, "SET k OWNER KEEPTTL": false, "SETRANGE k 0 a": false, "APPEND k b; SET k OWNER": false,
			"RENAME k other; RENAME other k": false, "COPY k other; COPY other k REPLACE": false, "SADD s x; RENAME s k; DEL k": false,
		} {
			s := commandtest.NewStage(t, sorrel.Options{})
			before := acquire(t, s, "k", owner)
			for request := range strings.SplitSeq(meddling, ";") {
				s.Ask(strings.Fields(strings.ReplaceAll(request, "OWNER", owner))...)
			}
			after := acquire(t, s, "k", owner)
			require.GreaterOrEqual(t, after, before, meddling)
			require.Equal(t, keeps, after == before, meddling)
			require.Equal(t, owner, s.Ask("GET", "k").Text)
		}
	}
}

func TestTokensSurviveARestartWithTheClockSetBack(t *testing.T) {
	for name, files := range map[string]struct{ config, atRest string }{
		"log":      {`save ""` + "\nappendonly yes", ""},
		"snapshot": {"appendonly no", ""},
		"base":     {"appendonly no", "CONFIG SET appendonly yes"},
	} {
		t.Run(name, func(t *testing.T) {
			s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir(), Config: files.config})
			s.Converse("SELECT 3 => OK\nSET adopted a => OK")
			held := map[string]int64{}
			for _, key := range []string{"adopted", "two words", ""} {
				held[key] = acquire(t, s, key, "a")
			}
			nameless := acquire(t, s, "nameless", "")
			s.Advance(5)
			released := acquire(t, s, "released", "a")
			s.Converse("LOCK.RELEASE released a => 1")
			if files.atRest != "" {
				s.Converse(files.atRest + " => OK")
				s.AwaitInfo("aof_rewrites:1", "aof_rewrite_in_progress:0")
				s.Reconfigure("appendonly yes")
			}
			for range 2 {
				s.Advance(-hour)
				s.Restart()
				s.Converse("SELECT 3 => OK\nDBSIZE => 4")
				for key, token := range held {
					require.Equal(t, token, acquire(t, s, key, "a"))
				}
				require.Equal(t, nameless, acquire(t, s, "nameless", ""))
				next := acquire(t, s, "released", "a")
				require.Greater(t, next, released)
				released = next
				s.Converse("LOCK.RELEASE released a => 1")
			}
		})
	}
}

func TestTokensRiseWithoutFiles(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	last := int64(0)
	for _, event := range []func(){
		func() {},
		func() { s.Clock.Advance(10 * time.Microsecond); s.Restart() },
		func() { s.Advance(hour); s.Restart() },
		func() { s.Advance(-hour); s.Converse("FLUSHALL => OK") },
		func() { s.Advance(200 * 365 * 24 * hour) },
	} {
		event()
		for range 3 {
			token := acquire(t, s, "k", "a")
			require.Greater(t, token, last)
			last = token
			s.Converse("LOCK.RELEASE k a => 1")
		}
	}
}

func TestClientsCannotForgeAToken(t *testing.T) {
	const refusal = "ERR channels that start with __sorrel__: are reserved"
	s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir()})
	token := acquire(t, s, "k", "a")
	forgery := fmt.Sprint(token+1000, " k")
	require.Equal(t, refusal, s.Ask("PUBLISH", "__sorrel__:token", forgery).Text)
	require.Contains(t, s.Ask("EVAL", "redis.call('PUBLISH', '__sorrel__:token', ARGV[1])", "0", forgery).Text, refusal)
	s.Ask("MULTI")
	s.Ask("PUBLISH", "__sorrel__:token", forgery)
	require.Equal(t, refusal, s.Ask("EXEC").Elems[0].Text)
	s.Restart()
	require.Equal(t, token, acquire(t, s, "k", "a"))
}

func TestRedisLoadsFilesWithTokens(t *testing.T) {
	peertest.Require(t)
	for _, appendOnly := range []string{"yes", "no"} {
		s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir(), Config: "appendonly " + appendOnly})
		acquire(t, s, "k", "a")
		s.HandToRedis("--appendonly", appendOnly).Converse(fmt.Sprintf(`
			KEYS * => ["k"]
			GET k => "a"
			PEXPIRETIME k => %d`, commandtest.StageStart+60000))
	}
}

func TestALogsNotesAreChecked(t *testing.T) {
	for note, sound := range map[string]bool{"9007199254740991 k": true, "9007199254740992 k": false, "0 k": false, "5": false} {
		dir := t.TempDir()
		log := fmt.Sprintf("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$1\r\na\r\n*3\r\n$7\r\nPUBLISH\r\n$16\r\n__sorrel__:token\r\n$%d\r\n%s\r\n", len(note), note)
		require.NoError(t, os.WriteFile(filepath.Join(dir, "appendonly.aof"), []byte(log), 0o600))
		if !sound {
			_, err := sorrel.Start(sorrel.Options{Dir: dir})
			require.ErrorContains(t, err, "malformed fencing token")
			continue
		}
		commandtest.NewStage(t, sorrel.Options{Dir: dir}).Converse(`
			LOCK.ACQUIRE k a 1 => 9007199254740991
			LOCK.RELEASE k a => 1
			LOCK.ACQUIRE k a 1 => (error) ERR fencing tokens are exhausted`)
	}
}
