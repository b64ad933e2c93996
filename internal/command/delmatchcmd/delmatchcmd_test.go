package delmatchcmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
)

func fill(s *commandtest.Stage, prefix string, keys int) {
	request := []string{"MSET"}
	for i := range keys {
		request = append(request, fmt.Sprint(prefix, i), "v")
	}
	s.Ask(request...)
}

func TestItDeletesWhatFitsFromAnyOrigin(t *testing.T) {
	for _, deletion := range []string{
		"DELMATCH a:* => 3000",
		"MULTI => OK\nSET a:new v => QUEUED\nDELMATCH a:* => QUEUED\nDBSIZE => QUEUED\nEXEC => [OK, 3001, 500]",
		"EVAL return(redis.call('DELMATCH',ARGV[1])) 0 a:* => 3000",
	} {
		s := commandtest.NewStage(t, sorrel.Options{Dir: t.TempDir(), Config: "save \"\"\nappendonly yes"})
		s.Converse("SET a:elsewhere v => OK\nSELECT 1 => OK\nSET a:expired v PX 1 => OK")
		s.Advance(2)
		fill(s, "a:", 3000)
		fill(s, "b:", 500)
		s.Converse(deletion + "\nDELMATCH a:* => 0")
		s.Restart()
		s.Converse(`
			DBSIZE => 1
			SELECT 1 => OK
			DBSIZE => 500
			DELMATCH * => 500`)
	}
}

func TestItIsInTheLogAsDeletionsBeforeItReplies(t *testing.T) {
	dir := t.TempDir()
	s := commandtest.NewStage(t, sorrel.Options{Dir: dir})
	fill(s, "k", 1000)
	s.Converse("DELMATCH k*5 => 100")
	parts, err := filepath.Glob(filepath.Join(dir, "*", "*.incr.aof"))
	require.NoError(t, err)
	log, err := os.ReadFile(parts[0])
	require.NoError(t, err)
	require.Equal(t, 100, strings.Count(string(log), "\r\nDEL\r\n"))
	require.NotContains(t, string(log), "DELMATCH")
}

func TestItLeavesWhatTheUserMayNotWrite(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{Config: "user app on nopass +@all ~mine:* %R~read:* (+delmatch %W~also:*) (+get ~not:*)"})
	s.Converse(`
		MSET mine:1 v also:1 v read:1 v not:1 v other v => OK
		AUTH app x => OK
		DELMATCH * => 2
		DBSIZE => 3`)
}

func TestOthersHearOfIt(t *testing.T) {
	s := commandtest.NewStage(t, sorrel.Options{})
	watcher := commandtest.Dial(t, s.Addr())
	watcher.Converse("MSET a v b v => OK\nWATCH a => OK")
	require.Equal(t, "del del", s.Events("CONFIG SET maxmemory 1 => OK\nDELMATCH [ab] => 2"))
	watcher.Converse("MULTI => OK\nEXEC => (nil array)")
}
