//go:build unix

package cli

import (
	"crypto/tls"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/tlsconfig/tlstest"
)

func TestRefusals(t *testing.T) {
	server := newMock(t, nil)
	for line, want := range map[string]string{
		"--cluster create":                    "Unrecognized option or bad number of args for: '--cluster'",
		"-n one ping":                         "Invalid database for -n.",
		"-i nan ping":                         "Invalid interval for -i.",
		"--scan --pipe":                       "Options --scan and --pipe are mutually exclusive.",
		"--scan user:*":                       "Option --scan takes no command, but 'user:*' follows it.",
		"--cacert ca.pem ping":                "The options of TLS need --tls.",
		"--tls --cert c.pem ping":             "Options --cert and --key go together.",
		"--tls --cacert none ping":            "Could not set up TLS: --cacert: open none: no such file or directory",
		"-u redis://u:se#cret@" + server.addr: "Invalid URI. In a password, write characters such as / ? # % with percent-encoding.",
		"sync":                                "SYNC is for replicas. To fetch a snapshot, use --rdb.",
	} {
		require.Equal(t, outcome{stderr: want + "\n", status: 1}, runWith("", at(server.addr, strings.Fields(line)...)))
	}
	require.Equal(t, outcome{stdout: "Invalid argument(s)\n"}, runWith("del a\x00b\n", at(server.addr)))
	require.Empty(t, server.requests())
}

func TestUsageListsEveryOption(t *testing.T) {
	listed := strings.FieldsFunc(usage, func(r rune) bool { return strings.ContainsRune(" ,\n", r) })
	var o options
	for name := range o.switches() {
		require.Contains(t, append(listed, "-v"), name)
	}
	for name := range o.valued() {
		require.Contains(t, listed, name)
	}
}

func TestNothingRunsInTheWrongDatabase(t *testing.T) {
	addr, admin := serve(t, "")
	admin.Ask("SET", "k", "v")
	want := outcome{stderr: "SELECT 99 failed: ERR DB index is out of range\n", status: 1}
	require.Equal(t, want, runWith("", at(addr, "-n", "99", "flushdb")))
	require.Equal(t, want, runWith("flushdb\n", at(addr, "-n", "99")))
	require.Equal(t, "v", admin.Ask("GET", "k").Text)
}

func TestPasswordFromTheEnvironment(t *testing.T) {
	addr, _ := serve(t, "requirepass secret")
	out, err := program(t, "", at(addr, "ping"), "REDISCLI_AUTH=secret").CombinedOutput()
	require.NoError(t, err)
	require.Equal(t, "PONG\n", string(out))
}

func TestInputAsEditorsSaveIt(t *testing.T) {
	addr, _ := serve(t, "")
	const input = byteOrderMark + "SET k v\r\n\r\nGET k"
	require.Equal(t, outcome{stdout: "OK\nv\n"}, runWith(input, at(addr)))
	require.Contains(t, runWith(input, at(addr, "--pipe")).stdout, "errors: 0, replies: 2\n")

	locked, _ := serve(t, "requirepass secret")
	require.Equal(t, outcome{stdout: "PONG\n"}, runWith(byteOrderMark+"secret\r\n", at(locked, "--askpass", "ping")))
}

func TestNewConnectionHasTheSettingsAndNoRepeat(t *testing.T) {
	server := newMock(t, map[string]string{"incr n": hangUp, "select 3": "+QUEUED\r\n", "exec": "*1\r\n+OK\r\n", "auth wrong": "-WRONGPASS\r\n"})
	got := runWith("hello 3 auth u p setname me\nauth wrong\nmulti\nselect 3\nexec\nincr n\nping\n", at(server.addr))
	require.Equal(t, "Error: Server closed the connection\n", got.stderr)
	require.Equal(t, []string{"incr n", "AUTH u p", "SELECT 3", "HELLO 3", "CLIENT SETNAME me", "ping"}, server.requests()[5:])
}

func TestScriptStopsWhenItsTransactionIsLost(t *testing.T) {
	for _, opening := range []string{"multi", "watch k"} {
		server := newMock(t, map[string]string{"get k": hangUp})
		got := runWith(opening+"\nget k\nset k v\nexec\n", at(server.addr))
		require.Equal(t, outcome{"OK\n", "Error: Server closed the connection\n" + string(errTransactionLost) + "\n", 1}, got)
		require.Equal(t, []string{opening, "get k"}, server.requests())
	}
}

func TestEndOfTheConnection(t *testing.T) {
	const closed = "Error: Server closed the connection\n"
	server := newMock(t, map[string]string{
		"shutdown": hangUp, "get k": "$9\r\nab" + hangUp, "monitor": "+OK\r\n+1.5 \"get\"\r\n" + hangUp, "ping": "HTTP/1.1 400\r\n",
		"subscribe c": "*3\r\n+subscribe\r\n+c\r\n:1\r\n*3\r\n+message\r\n+c\r\n+hi\r\n" + hangUp,
	})
	for line, want := range map[string]outcome{
		"shutdown":      {},
		"-r 2 get k":    {"", closed, 1},
		"ping":          {"", "Error: unexpected reply \"HTTP/1.1 400\"\n", 1},
		"monitor":       {"OK\n1.5 \"get\"\n", closed, 1},
		"--csv monitor": {`"OK"` + "\n" + `"1.5 \"get\""` + "\n", closed, 1},
		"subscribe c":   {"subscribe\nc\n1\nmessage\nc\nhi\n", closed, 1},
	} {
		require.Equal(t, want, runWith("", at(server.addr, strings.Fields(line)...)), line)
	}
}

func TestRedirects(t *testing.T) {
	owner := newMock(t, nil)
	first := newMock(t, map[string]string{
		"get moved": "-MOVED 5 " + owner.addr + "\r\n", "get asked": "-ASK 6 " + strings.TrimPrefix(owner.addr, "127.0.0.1") + "\r\n",
		"get round": "-MOVED 7 SELF\r\n", "get unknown": "-MOVED 8 ?:1\r\n",
	})
	refused := "MOVED 5 " + owner.addr + "\n\n"
	require.Equal(t, outcome{stdout: refused}, runWith("", at(first.addr, "get", "moved")))
	require.Equal(t, outcome{stdout: "OK\n" + refused}, runWith("multi\nget moved\n", at(first.addr, "-c")))
	require.Equal(t, outcome{stdout: "MOVED 8 ?:1\n\n"}, runWith("", at(first.addr, "-c", "get", "unknown")))
	require.Equal(t, outcome{"", "Gave up after 16 redirects: MOVED 7 " + first.addr + "\n", 1}, runWith("", at(first.addr, "-c", "get", "round")))
	require.Empty(t, owner.requests())

	require.Equal(t, outcome{stdout: "OK\n"}, runWith("", at(first.addr, "-c", "get", "asked")))
	got := runWith("auth p\nget moved\nping\n", at(first.addr, "-c"))
	require.Equal(t, outcome{stdout: "OK\n-> Redirected to slot [5] located at " + owner.addr + "\nOK\nOK\n"}, got)
	require.Equal(t, []string{"ASKING", "get asked", "AUTH p", "get moved", "ping"}, owner.requests())
}

func TestTLS(t *testing.T) {
	dir := t.TempDir()
	identity := func(name string, issuer *tlstest.Identity) *tlstest.Identity {
		id, err := tlstest.New(dir, name, issuer)
		require.NoError(t, err)
		return id
	}
	ca, stranger := identity("ca", nil), identity("stranger", nil)
	own := identity("own", ca)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	_, admin := serve(t, "")
	require.Equal(t, "OK", admin.Ask("CONFIG", "SET", "tls-port", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port),
		"tls-cert-file", own.CertFile, "tls-key-file", own.KeyFile, "tls-ca-cert-file", ca.CertFile).Text)

	ping := func(args ...string) outcome {
		return runWith("", at(listener.Addr().String(), append(args, "--cert", own.CertFile, "--key", own.KeyFile, "ping")...))
	}
	pong := outcome{stdout: "PONG\n"}
	require.Equal(t, pong, ping("--tls", "--cacert", ca.CertFile))
	require.Equal(t, pong, ping("-u", "rediss://"+listener.Addr().String(), "--insecure"))
	require.Contains(t, ping("--tls", "--cacert", stranger.CertFile).stderr, "x509: ")
	require.Contains(t, ping("--tls").stderr, "x509: ")

	folder := t.TempDir()
	require.Contains(t, ping("--tls", "--cacertdir", folder).stderr, "--cacertdir: "+folder+" has no certificate")
	require.NoError(t, os.Symlink(stranger.CertFile, filepath.Join(folder, "1a2b3c4d.0")))
	require.Contains(t, ping("--tls", "--cacertdir", folder).stderr, "x509: ")
	require.NoError(t, os.Symlink(ca.CertFile, filepath.Join(folder, "1a2b3c4d.1")))
	require.Equal(t, pong, ping("--tls", "--cacertdir", folder))
}

func TestServerName(t *testing.T) {
	id, err := tlstest.New(t.TempDir(), "server", nil)
	require.NoError(t, err)
	names := make(chan string, 1)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		names <- hello.ServerName
		return &id.Certificate, nil
	}})
	require.NoError(t, err)
	addr := mockOn(t, listener, nil).addr
	ping := func(args ...string) outcome {
		got := runWith("", at(addr, append(args, "--tls", "--sni", "cache.example", "ping")...))
		require.Equal(t, "cache.example", <-names)
		return got
	}
	require.Equal(t, outcome{stdout: "OK\n"}, ping("--cacert", id.CertFile))
	require.Equal(t, outcome{stdout: "OK\n"}, ping("--insecure"))
	require.Contains(t, ping().stderr, "cache.example", "the system's authorities vouch for a name")
}

func TestTimeoutCoversTheHandshake(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { require.NoError(t, silent.Close()) }()
	addr := silent.Addr().String()
	require.Equal(t, outcome{stderr: "Could not connect to Redis at " + addr + ": Connection timed out\n", status: 1},
		runWith("", at(addr, "-t", "0.01", "--tls", "--insecure", "ping")))
}

func TestSnapshot(t *testing.T) {
	addr, admin := serve(t, "repl-diskless-sync-delay 0")
	admin.Ask("SET", "key", "value")
	path := filepath.Join(t.TempDir(), "copy.rdb")
	got := runWith("", at(addr, "--rdb", path))
	require.Zero(t, got.status, got.stderr)
	saved, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Regexp(t, `(?s)^REDIS.*key.value`, string(saved))
	require.EqualValues(t, 0xff, saved[len(saved)-9], "the end, and then only the checksum")

	mark, data := strings.Repeat("m", 40), strings.Repeat("data", bufferSize/2-5)
	for _, whole := range []string{"\n\n$EOF:" + mark + "\r\n" + data + mark, "$" + strconv.Itoa(len(data)) + "\r\n" + data} {
		require.Equal(t, data, runWith("", at(newMock(t, map[string]string{"SYNC": whole}).addr, "--rdb", "-")).stdout)
		cut := newMock(t, map[string]string{"SYNC": whole[:len(whole)-1] + hangUp})
		require.Equal(t, 1, runWith("", at(cut.addr, "--rdb", path)).status)
	}
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, saved, kept)
	files, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	require.Len(t, files, 1)
}

func TestTools(t *testing.T) {
	addr, admin := serve(t, "")
	require.Zero(t, runWith("mset a 1 b 12345\nrpush list x y\nbf.add filter x\n", at(addr, "--pipe")).status)
	require.ElementsMatch(t, []string{"a", "b", "list", "filter"}, strings.Fields(runWith("", at(addr, "--scan", "--count", "1")).stdout))

	census := runWith("", at(addr, "--bigkeys", "--count", "2")).stdout
	for _, line := range []string{
		"Sampled 4 keys in the keyspace!", "Total key length in bytes is 12 (avg len 3.00)", `Biggest string found "b" has 5 bytes`,
		`Biggest   list found "list" has 2 items`, "2 strings with 6 bytes (50.00% of keys, avg size 3.00)",
	} {
		require.Contains(t, census, "\n"+line+"\n")
	}
	require.Regexp(t, `^\d+,\d+,\d+\.\d\d,\d+\n$`, runWith("", at(addr, "--latency", "--csv", "-i", "0.001")).stdout)
	require.Equal(t, outcome{allSent + "errors: 1, replies: 0\n", "No replies for 0.01 seconds: exiting.\n", 1},
		runWith("*1\r\n$999\r\n", at(addr, "--pipe", "--pipe-timeout", "0.01")))

	admin.Ask("SELECT", "1")
	admin.Ask("SET", "fifth", "key")
	onScreen(t, program(t, "", at(addr, "--stat", "-i", "0.001"))).expect("keys       mem ", "\n5          ", "(+0)", "\n5          ")
}

func TestOutputThatFails(t *testing.T) {
	addr, _ := serve(t, "")
	reader, full := io.Pipe()
	require.NoError(t, reader.Close())
	require.Equal(t, 1, run(at(addr, "-r", "-1", "ping"), process{strings.NewReader(""), full, io.Discard, noEnv}))
}
