package aclcmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/sorrel-db/sorrel"
	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/peer"
	"github.com/sorrel-db/sorrel/internal/peer/peertest"
)

func TestRandomRulesMeanWhatTheyDoInRedis(t *testing.T) {
	theirs := commandtest.Dial(t, peertest.Start(t, peer.Redis).Addr)
	ours := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	signed := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"+", "+", "-"}).Draw(t, "sign") + rapid.SampledFrom(strings.Fields(
			"@all @read @Write @slow @fast @admin @string @pubsub @connection @dangerous @scripting @array get SET select select|1 "+
				"select|A get|a1 config config|get client client|id acl|whoami publish eval_ro copy config|none")).Draw(t, "name")
	})
	rule := rapid.OneOf(signed, signed, rapid.SampledFrom(strings.Fields(
		"on off nopass resetpass >a >b <a reset clearselectors allkeys resetkeys allchannels resetchannels allcommands nocommands "+
			"skip-sanitize-payload ~* ~a* ~b? %R~a* %W~a* %R~b* %w~b1 %RW~[ab]2 %R~* &* &a* &b1 (+@all (+get (~a* ~b*) &a*) -set) ()")))
	requests := []string{
		"GET a1", "GET b1", "SET a1 v", "SET b1 v GET", "STRLEN b2", "MGET a1 b1 c", "COPY a2 b2", "LMOVE b1 a1 LEFT LEFT", "SELECT 1", "SELECT a",
		"CONFIG GET x", "CONFIG SET x y", "CLIENT ID", "ACL WHOAMI", "AUTH x", "PUBLISH a1 m", "SUBSCRIBE b1 a1", "PSUBSCRIBE a*", "SPUBLISH b1 m",
		"SUNSUBSCRIBE c", "EVAL_RO s 1 a1", "EVAL s 2 a1 b1", "SORT a1 STORE b1", "BITFIELD a1 GET u1 0", "XREAD STREAMS a1 b1 0 0", "WATCH c",
	}
	rapid.Check(t, func(t *rapid.T) {
		agree := func(request ...string) {
			require.Equal(t, theirs.Ask(request...), ours.Ask(request...), request)
		}
		agree("ACL", "DELUSER", "u")
		for range 4 {
			agree(append([]string{"ACL", "SETUSER", "u"}, rapid.SliceOfN(rule, 1, 6).Draw(t, "rules")...)...)
		}
		agree("ACL", "GETUSER", "u")
		agree("ACL", "LIST")
		for _, request := range requests {
			agree(strings.Fields("ACL DRYRUN u " + request)...)
		}
	})
	categories := ours.Ask("ACL", "CAT").Elems
	require.Equal(t, theirs.Ask("ACL", "CAT").Elems, categories[:len(categories)-1], "all but bloom")
}

func TestABlockedCommandEndsWithItsRight(t *testing.T) {
	addr := commandtest.Start(t, sorrel.Options{Config: "user app on nopass +@all ~q"}).Addr()
	admin, app := commandtest.Dial(t, addr), commandtest.Dial(t, addr)
	app.Ask("AUTH", "app", "x")
	app.Queue("BLPOP", "q", "0")
	require.NoError(t, app.Flush())
	admin.AwaitBlocked(1)

	admin.Ask("ACL", "SETUSER", "app", "-get")
	require.True(t, admin.Shows("blocked_clients:1"))
	admin.Ask("ACL", "SETUSER", "app", "resetkeys")
	reply, err := app.Receive()
	require.NoError(t, err)
	require.Equal(t, "NOPERM No permissions to access a key", reply.Text)

	require.Contains(t, admin.Ask("INFO", "stats").Text, "acl_access_denied_key:1\r\n")
	require.Contains(t, admin.Ask("CLIENT", "LIST").Text, " user=app ")
	require.Equal(t, "1", admin.Ask("CLIENT", "KILL", "USER", "app").Text)
	app.RequireClosed()
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.acl")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o640)) }
	write("user stays on >a +@all ~*\nuser goes on >b +@all\n")
	opts := sorrel.Options{Config: fmt.Sprintf("aclfile %q", path)}
	addr := commandtest.Start(t, opts).Addr()
	admin, stays, goes := commandtest.Dial(t, addr), commandtest.Dial(t, addr), commandtest.Dial(t, addr)
	require.Equal(t, "OK", stays.Ask("AUTH", "stays", "a").Text)
	require.Equal(t, "OK", goes.Ask("AUTH", "goes", "b").Text)

	write("user stays on -@all\nuser new bad\n")
	require.Contains(t, admin.Ask("ACL", "LOAD").Text, "users.acl:2: Syntax error in word 1 after the user's name. WARNING: ACL errors detected")
	require.Equal(t, "PONG", stays.Ask("PING").Text)
	_, err := sorrel.Start(opts)
	require.ErrorContains(t, err, "users.acl:2: Syntax error")

	write("user stays on -@all\n")
	require.Equal(t, "OK", admin.Ask("ACL", "LOAD").Text)
	require.Contains(t, stays.Ask("PING").Text, "NOPERM")
	goes.RequireClosed()

	admin.Ask("ACL", "SETUSER", "new", "on", ">hunter2", "(+get ~a)")
	require.Equal(t, "OK", admin.Ask("ACL", "SAVE").Text)
	restarted := commandtest.Dial(t, commandtest.Start(t, opts).Addr())
	require.Equal(t, admin.Ask("ACL", "LIST"), restarted.Ask("ACL", "LIST"))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	if info, err := entries[0].Info(); runtime.GOOS != "windows" {
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o640), info.Mode())
	}
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for text, want := range map[string]string{
		"\nuser a +nosuch":                               "Options.Config:2: Error in applying operation '+nosuch'",
		"user a\naclfile users.acl":                      "not in both",
		"aclfile missing.acl":                            "aclfile: open missing.acl",
		"rename-command nosuch x":                        "Options.Config:1: rename-command: there is no such command",
		"rename-command get set":                         "the new name is taken",
		"rename-command get":                             "expected a command and a name",
		"rename-command get " + strings.Repeat("x", 129): "longer than 128",
	} {
		_, err := sorrel.Start(sorrel.Options{Config: text})
		require.ErrorContains(t, err, want)
	}
}

func TestGenPass(t *testing.T) {
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{}).Addr())
	first := c.Ask("ACL", "GENPASS").Text
	require.Regexp(t, "^[0-9a-f]{64}$", first)
	require.NotEqual(t, first, c.Ask("ACL", "GENPASS").Text)
	require.Len(t, c.Ask("ACL", "GENPASS", "9").Text, 3)
}

func TestRenamedCommandsSurviveARestart(t *testing.T) {
	opts := sorrel.Options{Dir: t.TempDir(), Config: "appendonly yes\nsave ''\nrename-command RPUSH add\nrename-command LPUSH rpush\n" +
		"rename-command SET ''\nuser default on nopass ~* +@all -del"}
	server := commandtest.Start(t, opts)
	c := commandtest.Dial(t, server.Addr())
	c.Ask("ADD", "list", "b")
	c.Ask("RPUSH", "list", "a")
	c.Ask("GETSET", "text", "c")
	require.NoError(t, server.Close())

	c = commandtest.Dial(t, commandtest.Start(t, opts).Addr())
	require.Equal(t, `["a", "b"]`, c.Ask("LRANGE", "list", "0", "-1").String())
	require.Equal(t, "c", c.Ask("GET", "text").Text)
}

func TestSnapshotsFollowProtectedSettings(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	c := commandtest.Dial(t, commandtest.Start(t, sorrel.Options{Dir: first, Config: "enable-protected-configs local\nappendonly no"}).Addr())
	require.Equal(t, "OK", c.Ask("CONFIG", "SET", "dir", second, "dbfilename", "moved.rdb").Text)
	require.Equal(t, "OK", c.Ask("SAVE").Text)
	require.FileExists(t, filepath.Join(second, "moved.rdb"))
	require.NoFileExists(t, filepath.Join(first, "dump.rdb"))
}
