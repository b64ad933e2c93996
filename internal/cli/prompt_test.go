//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/peterh/liner"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/all"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	up    = "\x1b[A"
)

func TestEditing(t *testing.T) {
	addr, _ := serve(t, "")
	path := filepath.Join(t.TempDir(), "history")
	require.NoError(t, os.WriteFile(path, []byte("echo earlier\r\n"), 0o644))
	user := onScreen(t, program(t, "", at(addr), "REDISCLI_HISTFILE="+path))
	user.expect(addr + "> ")
	user.press(up+"\r", "\n\"earlier\"\r\n", "> ")
	user.press("auth secret\r", "(error)", "> ")
	user.press("dbs\t\r", "(integer) 0", "> ")
	user.press("help getde\t\r", "GETDEL", "key", "summary:", "string", "> ")
	user.press("quit\r")
	require.Zero(t, user.end().status)

	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "echo earlier\r\necho earlier\ndbsize\nhelp getdel\nquit\n", string(kept))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.EqualValues(t, ownerOnly, info.Mode().Perm())
}

func TestCtrlCReturnsToThePrompt(t *testing.T) {
	for _, protocol := range []string{"-2", "-3"} {
		addr, admin := serve(t, "")
		prompt := addr + "[1]> "
		user := onScreen(t, program(t, "", at(addr, protocol, "-n", "1")))
		user.expect(prompt)

		user.press("subscribe a\r", "(integer) 1", listening)
		admin.Ask("PUBLISH", "a", "first")
		user.expect(`3) "first"`, listening)
		user.press("p", "[1](subscribed mode)> ")
		admin.Ask("PUBLISH", "a", "second")
		user.press("subscribe b*\r", `3) "second"`, `1) "psubscribe"`, listening)
		user.press(ctrlC, prompt)

		user.press("monitor\r", "OK")
		admin.Ask("GET", "watched")
		user.expect(`"GET" "watched"`)
		user.press(ctrlC, prompt)

		user.press("blpop queue 0\r")
		admin.AwaitBlocked(1)
		user.press(ctrlC, prompt)
		user.press("client info\r", " db=1 sub=0 psub=0 ", "resp="+protocol[1:], prompt)
		user.press("reset\r", "RESET", addr+"> ")
		user.press("quit\r")
		require.Zero(t, user.end().status)
	}
}

func TestLostTransactionAtThePrompt(t *testing.T) {
	addr, admin := serve(t, "")
	user := onScreen(t, program(t, "", at(addr, "-n", "99")))
	user.expect("SELECT 99 failed", "not connected> ")
	user.press("select 0\r", "OK", addr+"> ")
	user.press("multi\r", "(TX)> ")
	admin.Ask("CLIENT", "KILL", "TYPE", "normal")
	user.press("set k v\r", "Error: ", "not connected> ")
	user.press("exists k\r", "(integer) 0", addr+"> ")
	user.press("x", "x") // the editor has the terminal
	user.press("\b" + ctrlD)
	require.Zero(t, user.end().status)
}

func TestAskPassShowsNothing(t *testing.T) {
	addr, _ := serve(t, "requirepass secret")
	user := onScreen(t, program(t, "", at(addr, "--askpass", "ping")))
	user.expect("password: ")
	user.press("secret\r")
	require.Equal(t, "Please input password: \nPONG\n", user.end().stdout)
}

func TestServerTextCannotSteerTheTerminal(t *testing.T) {
	const text, tamed = "é\x1b[2J\u009b\x9b\a", `é\x1b[2J\xc2\x9b\x9b\a`
	server := newMock(t, map[string]string{"info": "+" + text + "\r\n", "ping": "+" + text + "\r\n", "get": "-" + text + "\r\n"})
	for line, want := range map[string]string{
		"info": tamed, "ping": tamed + "\n", "get": "(error) " + tamed + "\n", "-e get": tamed + "\n", "--raw ping": text + "\n",
	} {
		require.Equal(t, want, onScreen(t, program(t, "", at(server.addr, strings.Fields(line)...))).end().stdout)
	}
}

func FuzzTame(f *testing.F) {
	f.Add("a\tb\r\n\r\x1b\u0085\xc2\x7f")
	f.Fuzz(func(t *testing.T, text string) {
		tamed := tame(text)
		require.True(t, utf8.ValidString(tamed))
		require.NotRegexp(t, `[^\P{Cc}\t\n]`, strings.ReplaceAll(tamed, "\r\n", "\n"))
	})
}

func TestSecretsStayOutOfTheHistory(t *testing.T) {
	commands := all.Commands()
	for _, line := range []string{
		"AUTH pw", "2 auth u pw", `auth "pw`, "atuh pw", "pw", "hello 3 AUTH u pw", "acl setuser u >pw", "acl setusr u >pw",
		"config set requirepass pw", "config set port 1 masterauth pw", "config set requirepass=pw", "config set tls-key-file-pass pw",
		"migrate h 1 k 0 1 auth pw", "migrate h 1 k 0 1 copy auth2 u pw", "migrate h 1 k auth pw", "sentinel set m auth-pass pw",
	} {
		require.True(t, mayHoldSecret(commands, line), line)
	}
	for _, line := range []string{"get auth", "hello 3", "config set maxmemory 1gb", "migrate h 1 k 0 1", "help auth", "acl whoami"} {
		require.False(t, mayHoldSecret(commands, line), line)
	}
}

func TestHistoryStaysShort(t *testing.T) {
	past := history{path: filepath.Join(t.TempDir(), "history")}
	latest := strings.Repeat("new\n", liner.HistoryLimit)
	require.NoError(t, os.WriteFile(past.path, []byte(strings.Repeat("old\n", liner.HistoryLimit)+latest), ownerOnly))
	require.Equal(t, strings.Fields(latest), past.load())
	kept, err := os.ReadFile(past.path)
	require.NoError(t, err)
	require.Equal(t, latest, string(kept))
}

func TestCompletion(t *testing.T) {
	commands := all.Commands()
	for line, want := range map[string][]string{
		"pfc": {"pfcount"}, "PFC": {"PFCOUNT"}, "confi": {"config"}, "config re": {"config resetstat", "config rewrite"},
		"help @hy": {"help @hyperloglog"}, "HELP PFC": {"HELP PFCOUNT"}, "get k": nil,
	} {
		require.Equal(t, want, complete(commands, line), line)
	}
}
