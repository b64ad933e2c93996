package httpport

import (
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sorrel-db/sorrel/internal/command/commandtest"
	"github.com/sorrel-db/sorrel/internal/config"
	"github.com/sorrel-db/sorrel/internal/persist/disk"
	"github.com/sorrel-db/sorrel/internal/server"
)

func open(t *testing.T) *Port {
	t.Helper()
	p, err := Open(netip.MustParseAddrPort("127.0.0.1:0"), slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, p.Close()) })
	return p
}

func attach(t *testing.T, p *Port, settings string) (*server.Server, commandtest.Client) {
	t.Helper()
	cfg := config.Default()
	cfg.Dir = t.TempDir()
	require.NoError(t, cfg.Read("test", strings.NewReader("save \"\"\n"+settings)))
	l, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s, err := server.Start(server.Options{Config: cfg, Listeners: []net.Listener{l}, Disk: disk.System{}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	p.Attach(s)
	return s, commandtest.Dial(t, l.Addr().String())
}

// get sends a login of the form "user:password@", or none.
func get(t *testing.T, p *Port, login, path string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+login+p.Addr().String()+path, nil)
	require.NoError(t, err)
	response, err := new(http.Client).Do(request)
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(text)
}

func statuses(t *testing.T, p *Port, paths ...string) (all []int) {
	t.Helper()
	for _, path := range paths {
		status, _ := get(t, p, "", path)
		all = append(all, status)
	}
	return all
}

func TestHealthFollowsTheServer(t *testing.T) {
	p, paths := open(t), []string{"/healthz", "/readyz", "/metrics", "/other"}
	require.Equal(t, []int{200, 503, 503, 404}, statuses(t, p, paths...), "while loading")
	s, _ := attach(t, p, "")
	require.Equal(t, []int{200, 200, 200, 404}, statuses(t, p, paths...))
	require.NoError(t, s.Close())
	require.Equal(t, []int{200, 503, 503, 404}, statuses(t, p, paths...), "once it stops")
}

func TestLongHeadersAreRefused(t *testing.T) {
	conn, err := net.Dial("tcp", open(t).Addr().String())
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()
	_, err = io.WriteString(conn, "GET /healthz?"+strings.Repeat("x", 2*maxHeaderBytes)+" HTTP/1.0\r\n\r\n")
	require.NoError(t, err)
	answer, _ := io.ReadAll(conn) // it may end in a reset
	require.Contains(t, string(answer), " 431 ")
}

func TestNotReadyWhileTheDiskFails(t *testing.T) {
	p := open(t)
	s, c := attach(t, p, "appendonly no\nsave 3600 1")
	require.NoError(t, os.Mkdir(s.Config().Path("dump.rdb"), 0o700))
	c.Ask("BGSAVE")
	require.Eventually(t, func() bool { return s.Ready() != nil }, time.Minute, time.Millisecond)
	status, body := get(t, p, "", "/readyz")
	require.Equal(t, http.StatusServiceUnavailable, status)
	require.Contains(t, body, "MISCONF")
	_, body = get(t, p, "", "/metrics")
	require.Contains(t, body, "\nsorrel_snapshot_failed 1\n")
	require.NoError(t, os.Remove(s.Config().Path("dump.rdb")))
}

func TestMetrics(t *testing.T) {
	p := open(t)
	_, c := attach(t, p, "appendonly yes")
	c.Ask("SET", "k", "v", "EX", "1000")
	c.Ask("INCR", "k")
	c.Ask("PING")
	_, page := get(t, p, "", "/metrics")
	require.Subset(t, strings.Split(page, "\n"), []string{
		"sorrel_connected_clients 1", `sorrel_db_keys_expiring{db="0"} 1`, "sorrel_aof_write_failed 0",
		"# TYPE sorrel_command_calls_total counter", `sorrel_command_calls_total{command="set"} 1`,
		`sorrel_command_failures_total{command="incr"} 1`, `sorrel_command_failures_total{command="set"} 0`, `sorrel_errors_total{code="ERR"} 1`,
	})
	for _, m := range metrics {
		if m.field != "used_memory_rss" || runtime.GOOS == "linux" {
			assert.Contains(t, page, "\nsorrel_"+m.name, "INFO lacks %s", m.field)
		}
	}
}

func TestLabelsStayText(t *testing.T) {
	page := string(expose("errorstat_a\"} 1\\\xff:count=2\r\ncmdstat_get:calls=1,usec=1500\r\n"))
	require.Contains(t, page, "\n"+`sorrel_errors_total{code="a\\\"} 1\\\\\\xff"} 2`+"\n")
	require.Contains(t, page, "\n"+`sorrel_command_seconds_total{command="get"} 0.0015`+"\n")
}

func TestProfilesNeedAnAdminsPassword(t *testing.T) {
	p := open(t)
	_, c := attach(t, p, "user admin on >pw +@admin\nuser app on >pw +@all -config|set\nuser retired off >pw +@all")
	for login, want := range map[string]int{
		"": 401, "default:any@": 401, "admin:wrong@": 401, "app:pw@": 401, "retired:pw@": 401, "admin:pw@": 200,
	} {
		status, _ := get(t, p, login, "/debug/pprof/heap")
		assert.Equal(t, want, status, login)
	}
	require.Len(t, c.Ask("ACL", "LOG").Elems, 2)
	for path, want := range map[string]int{"": 200, "cmdline": 404, "profile?seconds=61": 400, "trace?seconds=inf": 400} {
		status, _ := get(t, p, "admin:pw@", "/debug/pprof/"+path)
		assert.Equal(t, want, status, path)
	}
}
