package config_test

import (
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/value"
)

// values returns what CONFIG GET shows of c.
func values(c *config.Config, patterns ...string) map[string]string {
	return maps.Collect(config.NewStore(c).Get(byteArgs(patterns...)))
}

func byteArgs(args ...string) [][]byte {
	out := make([][]byte, len(args))
	for i, arg := range args {
		out[i] = []byte(arg)
	}
	return out
}

func read(text string) (*config.Config, error) {
	c := config.Default()
	return c, c.Read("test.conf", strings.NewReader(text))
}

// enterTree makes a temporary working directory that holds the given files.
func enterTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	t.Chdir(root)
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	return root
}

func TestReadQuotingAndCase(t *testing.T) {
	const text = "# a comment\n\n  dbfilename \"night #2.rdb\"\nMaxMemory-Policy AllKeys-LRU\nsave \"\"\n" +
		"timeout 30\ntimeout\t45\nappendfilename 'log.aof'\n"
	for name, form := range map[string]string{
		"plain":           text,
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"byte order mark": "\ufeff" + text,
		"no last newline": strings.TrimSpace(text),
		"long line":       "#" + strings.Repeat("it's ", 1<<18) + "\n" + text,
	} {
		c, err := read(form)
		require.NoError(t, err, name)
		require.Equal(t, map[string]string{
			"dbfilename": "night #2.rdb", "maxmemory-policy": "allkeys-lru", "save": "", "timeout": "45", "appendfilename": "log.aof",
		}, values(c, "dbfilename", "maxmemory-policy", "save", "timeout", "appendfilename"), name)
	}
}

func TestReadFillsEveryField(t *testing.T) {
	dir := t.TempDir()
	c, err := read(fmt.Sprintf(`
		port 7000
		bind 127.0.0.1 -::1
		protected-mode NO
		unixsocket s.sock
		unixsocketperm 0770
		tcp-backlog 5
		tcp-keepalive 6
		timeout 7
		maxclients 8
		requirepass "#\x00 x"
		databases 9
		event-loops 3
		dir %q
		dbfilename a
		appendfilename b
		appenddirname c
		loglevel warning
		logfile d
		pidfile e
		proto-max-bulk-len 2MB
		client-query-buffer-limit 3m
		client-output-buffer-limit normal 1k 1kb 1 slave 3 2 1
		client-output-buffer-limit "pubsub 1g 1gb 0"
		tracking-table-max-keys 25
		maxmemory-policy volatile-lfu
		lfu-log-factor 11
		lfu-decay-time 12
		hash-max-listpack-entries 13
		hash-max-listpack-value 14
		set-max-intset-entries 15
		set-max-listpack-entries 16
		set-max-listpack-value 17
		zset-max-listpack-entries 18
		zset-max-listpack-value 19
		hll-sparse-max-bytes 20
		stream-node-max-bytes 21
		stream-node-max-entries 22
		stream-idmp-duration 23
		stream-idmp-maxsize 24`, dir))
	require.NoError(t, err)
	require.Equal(t, &config.Config{
		Process: config.Default().Process, Cluster: config.Default().Cluster,
		Port: 7000, Bind: []string{"127.0.0.1", "-::1"}, UnixSocket: "s.sock", UnixSocketPerm: 0o770,
		TCPBacklog: 5, TCPKeepalive: 6 * time.Second, Timeout: 7 * time.Second, MaxClients: 8,
		RequirePass: "#\x00 x", Databases: 9, EventLoops: 3,
		Dir: dir, DBFilename: "a", AppendFilename: "b", AppendDirname: "c", Persistence: config.Default().Persistence,
		Access: config.Default().Access, TLS: config.Default().TLS, Replication: config.Default().Replication,
		LogLevel: config.LogWarning, LogFile: "d", PidFile: "e",
		ProtoMaxBulkLen: 2 << 20, ClientQueryBufferLimit: 3e6,
		ClientOutputBufferLimit: config.OutputLimits{
			Normal:  config.OutputLimit{Hard: 1000, Soft: 1024, SoftFor: time.Second},
			Replica: config.OutputLimit{Hard: 3, Soft: 2, SoftFor: time.Second},
			PubSub:  config.OutputLimit{Hard: 1e9, Soft: 1 << 30},
		},
		TrackingTableMaxKeys: 25,
		BusyReplyMillis:      5000,
		Observation:          config.Default().Observation,
		Memory:               config.Memory{MaxMemorySamples: 5, MaxMemoryPolicy: config.VolatileLFU, LFULogFactor: 11, LFUDecayTime: 12},
		Values: value.Limits{
			HashEntries: 13, HashValue: 14, IntSetEntries: 15, SetEntries: 16, SetValue: 17, SortedSetEntries: 18, SortedSetValue: 19,
			HLLSparseBytes: 20, StreamNodeBytes: 21, StreamNodeEntries: 22, StreamIdempotenceSeconds: 23, StreamIdempotenceEntries: 24,
		},
	}, c)
	require.Equal(t, slog.LevelWarn, c.LogLevel.Level())
	require.Equal(t, filepath.Join(dir, "e"), c.Path(c.PidFile))
}

var badLines = map[string]string{
	"maxmemroy 0":             `unknown directive "maxmemroy"; did you mean "maxmemory"?`,
	"requirepas secret":       `unknown directive "requirepas"; did you mean "requirepass"?`,
	"requirepass=secret":      `requirepass: expected a space after the name, not "="`,
	"port\u00a01":             `port: expected a space after the name, not "\u00a0"`,
	"; port 1":                `the name of a directive cannot start with ";"`,
	"secret":                  `unknown directive; the nearest is "port"`,
	"requirepass my secret":   "requirepass: wrong number of arguments: expected one value, found 2",
	`requirepass "secret`:     "unbalanced quotes",
	"port":                    "port: wrong number of arguments: expected one value, found 0",
	"bind ::1 # local":        "bind: a comment must be on a line of its own",
	"databases 65537":         "databases: argument must be between 1 and 65536 inclusive",
	"event-loops 1025":        "event-loops: argument must be between 0 and 1024 inclusive",
	"unixsocketperm 9":        "unixsocketperm: argument couldn't be parsed as an octal number",
	"unixsocketperm 1777":     "unixsocketperm: argument must be between 0 and 777 inclusive",
	"dbfilename ../x":         "dbfilename: dbfilename can't be a path, just a filename",
	`appenddirname ""`:        "appenddirname: appenddirname can't be empty",
	"hz fast":                 "hz: argument couldn't be parsed into an integer",
	"maxmemory 1.5gb":         "maxmemory: argument must be a memory value",
	"maxmemory 17179869184gb": "maxmemory: argument must be between 0 and 9223372036854775807 inclusive",
	"supervised upstart":      "supervised: upstart is not supported by Sorrel",
	"SlaveOf primary port":    "slaveof: the primary's port must be a number from 0 to 65535",
	"#\rrequirepass secret":   "the line has a carriage return within it; end lines with LF or CRLF",
	"\xff\xfe#\x00":           "the line has a NUL byte; save the file as UTF-8",
}

func TestReadErrors(t *testing.T) {
	for line, want := range badLines {
		c, err := read("timeout 5\n\n" + line)
		require.EqualError(t, err, "test.conf:3: "+want)
		require.Equal(t, config.Default(), c, "a failed Read must change nothing")
	}
}

func TestOnlyWhatStaysOnIsRefused(t *testing.T) {
	_, err := read("hide-user-data-from-log yes\nhide-user-data-from-log no\n")
	require.NoError(t, err)

	_, err = read("hide-user-data-from-log yes\noom-score-adj no\noom-score-adj yes\n")
	require.EqualError(t, err, `test.conf:1: hide-user-data-from-log: not supported by Sorrel, which accepts only "no"`+"\n"+
		`test.conf:3: oom-score-adj: not supported by Sorrel, which accepts only "no"`)
}

func TestReadRefusesHugeText(t *testing.T) {
	_, err := read(strings.Repeat("\n", 16<<20+1))
	require.EqualError(t, err, "test.conf: the configuration is larger than 16 MiB")
}

func TestInclude(t *testing.T) {
	root := enterTree(t, map[string]string{
		"top.conf":            "hz 20\nport 1",
		"data[1]/d/a.conf":    "port 2\ntimeout 2",
		"data[1]/d/b.conf":    "timeout 3",
		"data[1]/d/.#b.conf":  "nonsense",
		"data[1]/nested.conf": "include d/*.conf\ninclude none/*.conf",
	})
	c, err := read("include top.conf\ninclude top.conf\ndir data[1]\ninclude nested.conf\ndatabases 4")
	require.NoError(t, err)
	require.Equal(t,
		map[string]string{"hz": "20", "port": "2", "timeout": "3", "databases": "4", "dir": filepath.Join(root, "data[1]")},
		values(c, "hz", "port", "timeout", "databases", "dir"))
}

func TestPathErrors(t *testing.T) {
	files := map[string]string{
		"ping": "include pong", "pong": "include ./ping", "bad": "\nport x",
		"wide0": strings.Repeat("include wide1\n", 40), "wide1": strings.Repeat("include empty\n", 40), "empty": "",
	}
	for i := range 17 {
		files[fmt.Sprint("deep", i)] = fmt.Sprint("include deep", i+1)
	}
	enterTree(t, files)
	for line, want := range map[string]string{
		"include ping":    `pong:1: include: "ping" includes itself`,
		"include bad":     "test.conf:1: include: bad:2: port: argument couldn't",
		"include deep0":   "nested more than 16 deep",
		"include wide0":   "more than 1024 files",
		"include missing": `test.conf:1: include: "missing": `,
		"include [":       "syntax error in pattern",
		"dir missing":     `missing": `,
		"dir empty":       "is not a directory",
	} {
		_, err := read(line)
		require.ErrorContains(t, err, want)
	}
}

func TestFromArgs(t *testing.T) {
	root := enterTree(t, map[string]string{"r.conf": "port 1\ntimeout 1\nhz 1\nsave 60 1"})
	const stdin = "timeout 2\nhz 2"
	for _, tc := range []struct {
		args       []string
		name, want string
	}{
		{nil, "port", "6379"},
		{[]string{"-"}, "hz", "2"},
		{[]string{"-", "--hz", "3"}, "hz", "3"},
		{[]string{"r.conf", "--save", ""}, "hz", "1"},
		{[]string{"r.conf", "--save", "-"}, "hz", "2"},
		{[]string{"r.conf", "--SAVE", "--hz", "3", "-"}, "hz", "3"},
		{[]string{"--port 1234", "--hz 5"}, "port", "1234"},
		{[]string{"--requirepass", "--odd"}, "requirepass", "--odd"},
		{[]string{"--requirepass", `a "b`}, "requirepass", `a "b`},
		{[]string{`--requirepass "a b"`}, "requirepass", "a b"},
		{[]string{"--bind", "127.0.0.1", "-::1", "--hz", "5"}, "bind", "127.0.0.1 -::1"},
		{[]string{"--bind", "127.0.0.1 -::1"}, "bind", "127.0.0.1 -::1"},
		{[]string{"--bind", ""}, "bind", ""},
		{[]string{"--oom-score-adj-values 1", "2", "3"}, "oom-score-adj-values", "1 2 3"},
	} {
		c, err := config.FromArgs(tc.args, strings.NewReader(stdin))
		require.NoError(t, err, "%q", tc.args)
		require.Equal(t, tc.want, values(c, tc.name)[tc.name], "%q", tc.args)
	}

	c, err := config.FromArgs([]string{"r.conf", "--save"}, nil)
	require.NoError(t, err)
	require.Equal(t, filepath.Join(root, "r.conf"), c.File)

	for want, args := range map[string][]string{
		`missing.conf": `:                                {"missing.conf"},
		"argument 1: expected an option":                 {"-p", "1"},
		"argument 2: expected an option":                 {"r.conf", "other.conf"},
		"argument 1: hz: wrong number of arguments":      {"--hz 5", "6"},
		"argument 3: port: wrong number of arguments":    {"--hz", "5", "--port"},
		`argument 1: unknown directive "prot"; did you`:  {"--prot", "1"},
		"argument 1: port: expected a space after the n": {"--port=1"},
		"argument 1: unbalanced quotes":                  {`--requirepass "a`},
	} {
		_, err := config.FromArgs(args, nil)
		require.ErrorContains(t, err, want)
	}
}

// FuzzRead checks that text is either refused by line and changes nothing, or
// gives values that can be read back in.
func FuzzRead(f *testing.F) {
	for line := range badLines {
		f.Add(line)
	}
	f.Add("hz 0\nbind a 'b'\nshutdown-on-sigint NOSAVE\nlatency-tracking-info-percentiles 1e1 .5\nmaxmemory-clients 0%")
	f.Fuzz(func(t *testing.T, text string) {
		if lower := strings.ToLower(text); strings.Contains(lower, "include") || strings.Contains(lower, "dir") {
			t.Skip("would reach the file system")
		}
		c, err := read(text)
		if err != nil {
			require.Regexp(t, `^test\.conf:\d+: `, err.Error())
			require.Equal(t, config.Default(), c)
			return
		}
		shown := values(c, "*")
		var args []string
		for name, value := range shown {
			args = append(args, "--"+name, value)
		}
		again, err := config.FromArgs(args, nil)
		require.NoError(t, err)
		require.Equal(t, shown, values(again, "*"))
	})
}
